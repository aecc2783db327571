"""Where a row of evidence is."""

from typing import Any, NamedTuple

from epistemic.model.diagnostics import EpistemicError


class Place(NamedTuple):
    """In a format without lines, `line` is the row's number, from 1."""

    file: str
    line: int
    run: str | None = None
    step: int | None = None
    sheet: str | None = None

    def __str__(self) -> str:
        if self.run is not None:
            return f"{self.file}, run {self.run}" + f", step {self.step}" * (self.step is not None)
        return f"{self.file}:{self.line}" + f" (sheet {self.sheet})" * (self.sheet is not None)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def error(self, code: str, message: str, hint: str | None = None) -> EpistemicError:
        if self.run is not None:
            step = f", step {self.step}" * (self.step is not None)
            return EpistemicError(code, f"in run {self.run}{step}, {message}", hint, file=self.file)
        in_sheet = f"in sheet {self.sheet}, " * (self.sheet is not None)
        return EpistemicError(code, in_sheet + message, hint, file=self.file, line=self.line)
