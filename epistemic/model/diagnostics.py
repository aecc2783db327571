"""Problems as data, and the one exception that a refusal raises."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning", "note"]

FAULTS = (
    "invalid-yaml", "invalid-json", "duplicate-key", "not-utf8", "past-limit", "conflict-marker",
    "unclosed-block", "unread-file", "link-not-followed",
)  # fmt: skip
"""The codes that mean a file did not parse, and so must not be written to."""


class Span(NamedTuple):
    """The characters of a query or clause that a message is about."""

    start: int
    end: int


class Diagnostic(NamedTuple):
    """A finding that does not stop the work. `code` is a stable word."""

    code: str
    message: str
    file: str | None = None
    line: int | None = None
    severity: Severity = "warning"
    hint: str | None = None
    ara: str | None = None

    def to_json(self) -> dict[str, object]:
        return self._asdict()

    def __str__(self) -> str:
        advice = f" {self.hint}" if self.hint else ""
        return f"{_place(self.file, self.line)}{self.severity} {self.code}: {self.message}{advice}"


class EpistemicError(Exception):
    """A refusal: nothing was changed. It says what is wrong, where, and the way forward."""

    def __init__(
        self,
        code: str,
        message: str,
        hint: str | None = None,
        *,
        span: Span | None = None,
        file: str | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(code, message, hint)
        self.code, self.message, self.hint = code, message, hint
        self.span, self.file, self.line = span, file, line
        self.suggestions: list[str] | None = None
        """If a query is refused: whole queries that run on this ARA, best first."""
        self.passages: list[dict[str, Any]] | None = None
        """If a query is refused: the first rows that `find` gives for its words."""

    def to_json(self) -> dict[str, object]:
        where = {"file": self.file, "line": self.line, "span": self.span}
        leads = {"suggestions": self.suggestions, "passages": self.passages}
        known: dict[str, object] = {key: value for key, value in (where | leads).items() if value is not None}
        return {"code": self.code, "message": self.message, "hint": self.hint or "", **known}

    def as_diagnostic(self, severity: Severity) -> Diagnostic:
        return Diagnostic(self.code, self.message, self.file, self.line, severity, self.hint)

    def __str__(self) -> str:
        advice = f" {self.hint}" if self.hint else ""
        return f"{_place(self.file, self.line)}{self.code}: {self.message}{advice}"


def _place(file: str | None, line: int | None) -> str:
    if file is None:
        return ""
    return f"{file}: " if line is None else f"{file}:{line}: "


def not_utf8(file: str, line: int | None = None) -> EpistemicError:
    return EpistemicError("not-utf8", "this is not UTF-8 text.", "Save it as UTF-8.", file=file, line=line)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a slip for."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str], otherwise: str | None = None) -> str | None:
    """A hint that names the nearest choice, or `otherwise` when none is near."""
    match = nearest(word, choices)
    return f"Did you mean {match}?" if match else otherwise
