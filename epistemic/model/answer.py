"""What a query gives back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from epistemic.model.diagnostics import Diagnostic

Row: TypeAlias = dict[str, Any]
RowKey: TypeAlias = tuple[str, str, int, str]


def key_of(row: Row) -> RowKey:
    """What tells a row of grounds from the others. Its `ara` and `file` may yet be rewritten for display."""
    return row["role"], row["title"], row["line"], row["id"]


@dataclass
class Answer:
    """Rows of JSON values. Iterating, indexing and `len` go to the rows."""

    rows: list[Row]
    columns: tuple[str, ...]
    """The keys that a table should show, in order. Rows may hold more."""
    summary: str = ""
    """The answer in a line, such as "9 claims: 6 directly, 3 through others"."""
    notes: list[str] = field(default_factory=list)
    """Why an answer is empty or partial, and what to ask instead."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """What could not be read, and which ids among the rows are duplicates."""
    form: str = "table"
    """How the rows read best: as a `table`, as whole `entries`, as `grounds`, as `passages`, or as `sql`."""
    coverage: str | None = None
    """For `predict`, how much of the question the ARA speaks to: `in-artifact`, `edge` or `thin`."""
    understood_as: str = ""
    """The query in plain form."""
    reworded: bool = False
    """It was asked in other words, so the text of the answer shows `understood_as`."""
    folded: dict[RowKey, str] = field(default_factory=dict)
    """Rows that the text gives briefly: by id, in a line with this label; or with no label, by title."""

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]

    @property
    def ids(self) -> list[str]:
        return [row["id"] for row in self.rows if "id" in row]

    def _repr_html_(self) -> str:
        from epistemic.model.notebook_table import notebook_table

        held = dict.fromkeys(key for row in self.rows for key in row if row[key] not in (None, "", []))
        columns = [*dict.fromkeys((*self.columns, *held))] if self.form == "entries" else self.columns
        reading = f"Understood as: {self.understood_as}" * self.reworded
        return notebook_table(
            columns, self.rows, [reading, self.summary, *self.notes, *map(str, self.diagnostics)]
        )

    def to_json(self) -> dict[str, Any]:
        diagnostics = [diagnostic.to_json() for diagnostic in self.diagnostics]
        reply = {"rows": self.rows, "diagnostics": diagnostics, "summary": self.summary, "notes": self.notes}
        if self.understood_as:
            reply["understood_as"] = self.understood_as
        return {**reply, "coverage": self.coverage} if self.coverage else reply
