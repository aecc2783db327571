"""What a write gives back."""

from typing import Any, NamedTuple

from epistemic.model.diagnostics import Diagnostic


class Receipt(NamedTuple):
    ids: list[str]
    """For each operation, the id that it made, or else that of the entry concerned."""
    diagnostics: list[Diagnostic]
    diff: str | None = None
    """For a dry run, what would change, as a unified diff."""

    @property
    def id(self) -> str:
        """The last operation's."""
        return self.ids[-1]

    def to_json(self) -> dict[str, Any]:
        reply = {"ids": self.ids, "diagnostics": [found.to_json() for found in self.diagnostics]}
        return reply if self.diff is None else {**reply, "diff": self.diff}


class FixReport(NamedTuple):
    """What `check --fix` did."""

    fixed: list[Diagnostic]
    diagnostics: list[Diagnostic]
    """The findings that remain."""
    diff: str | None = None
    """For a dry run, what would change, as a unified diff."""

    def to_json(self) -> dict[str, Any]:
        reply = {
            name: [found.to_json() for found in getattr(self, name)] for name in ("fixed", "diagnostics")
        }
        return reply if self.diff is None else {**reply, "diff": self.diff}
