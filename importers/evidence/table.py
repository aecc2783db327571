"""The interface that every format of evidence implements."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias
from unicodedata import normalize

from epistemic.importers.evidence.cell_types import CellType, TypedColumn
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.printed_numbers import PrintedColumn, is_printed_number
from epistemic.importers.evidence.row_places import Place
from epistemic.model.diagnostics import Diagnostic, EpistemicError, Severity, not_utf8
from epistemic.query.language.syntax import Either

SAMPLE_ROWS = 500
MAX_DOCUMENT_BYTES = 256 << 20  # for the formats that are read whole
_TRACKER_PREFIX = re.compile(r"(?:params|metrics)\.")

Layouts: TypeAlias = Iterator[Sequence["Table"]]
"""The ways in which one file can be read, the usual one first. Each way gives one or more tables."""


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """A column's name without the differences that are ignored: letter case, spacing and character width."""
    return " ".join(normalize("NFKC", name).replace("−", "-").casefold().split())


def alternatives_of(name: str) -> Sequence[str]:
    """The names in `either(…)`, or else the one name."""
    return name.names if isinstance(name, Either) else [name]


def cell_text(value: object) -> str:
    """A Python value as the text of a cell. Empty if it is missing."""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def select_cells(values: Iterable[str]) -> str:
    """The SELECT list for `Table.cells`. A spare column ends it, so that it may select no cell at all."""
    return f"SELECT {''.join(f'{value} AS c{n}, ' for n, value in enumerate(values))} 1"


class Table(ABC):
    """Rows under named columns. A row is identified by its position, from 0."""

    suffix: str
    """The usual file suffix of its format."""
    is_fallback = False
    """Whether to leave it out when some ordinary table has all the columns of a clause."""

    def __init__(self, database: DuckDB, file: str, path: str) -> None:
        self.database = database
        self.file = file
        """Its file's name as the user knows it."""
        self.path = path
        """The file that its rows are read from, which may be a temporary copy."""
        self.source_paths: list[str] = []
        """The paths of the evidence files that it comes from, as `EvidenceFile.path` gives them."""
        self.columns: list[str] = []
        self.textual: set[str] = set()
        """The columns that the format itself marks as text, though they may hold only digits."""
        self.nested: set[str] = set()
        """The columns that hold lists or objects."""
        self.unnamed: set[str] = set()
        """The columns with a blank header, which are called `column1` and so on."""
        self.diagnostics: dict[Diagnostic, None] = {}
        self.columns_no_clause_names: set[str] = set()
        """The columns that are loaded only to explain counterexamples. They cause no warnings."""
        self.printed: dict[str, PrintedColumn] = {}
        """After loading: what was dropped from the cells of each column that was read as numbers."""
        self.empty_lines: list[int] = []
        """After loading: the lines of the rows that have no value at all. They are not among the rows."""
        self._by_key: dict[str, list[str]] = {}
        self._indexed = 0

    @abstractmethod
    def cells(self, wanted: Sequence[TypedColumn]) -> str:
        """SQL for all rows in order, with the text of each wanted column as `c0`, `c1`, …."""

    @abstractmethod
    def places(self, rows: Collection[int]) -> dict[int, Place]:
        """Where each of these rows starts."""

    @abstractmethod
    def first_values(self, column: str) -> list[str]:
        """The column's values in the first rows."""

    @property
    def size_in_bytes(self) -> int:
        """Roughly how much there is to read, if every column is."""
        return os.path.getsize(self.path)

    def place_of_line(self, line: int) -> Place:
        return Place(self.file, line)

    def cells_with_plain_numbers(self, wanted: Sequence[TypedColumn]) -> str:
        """Like `cells`, but a cell such as `0.19 ± 0.26` gives its number where a number is wanted."""
        printed = {
            n: each
            for n, each in enumerate(wanted)
            if each.kind is CellType.NUMBER and (each.spread or self._has_printed_numbers(each.column))
        }
        if not printed:
            return self.cells(wanted)
        readers = {n: self.printed_column(each).reader(each.spread) for n, each in printed.items()}
        rows = (
            [readers[n](row, cell or "") if n in readers else cell for n, cell in enumerate(cells[:-1])]
            for row, cells in enumerate(self.database.stream(self.cells(wanted)))
        )
        return self.database.stage(rows, len(wanted))

    def printed_column(self, wanted: TypedColumn) -> PrintedColumn:
        return self.printed.setdefault(self.column(wanted.column), PrintedColumn())

    def _has_printed_numbers(self, name: str) -> bool:
        column = self.column(name)
        return column in self.textual and any(map(is_printed_number, set(self.sample(column))))

    def sample(self, column: str) -> list[str]:
        """The column's first values, however far down they are."""
        return self.first_values(column)

    def example_values(self, column: str) -> list[str]:
        """A few different values, to show what the column holds."""
        return list(dict.fromkeys(self.first_values(column)))[:6]

    def find_late_columns(self, names: Iterable[str]) -> None:  # noqa: B027
        """Searches the whole file for these columns, in a format where a column may first appear late."""

    def switch_to_slower_reader(self) -> bool:
        """Called when the SQL from `cells` has failed. True if it is worth calling `cells` again."""
        return False

    def fault(self, complaint: str) -> EpistemicError:
        """Turns DuckDB's complaint about this table into an error for the user."""
        return self.refusal("unreadable-evidence", complaint.partition("\n")[0].replace(self.path, self.file))

    def spellings(self, name: str) -> list[str]:
        """The columns that this name could mean."""
        if isinstance(name, Either):
            return next(filter(None, map(self.spellings, name.names)), [])
        return self.columns_named(name) or self.columns_with_short_name(name)

    def columns_named(self, name: str) -> list[str]:
        """The columns whose full name this is."""
        for column in self.columns[self._indexed :]:
            self._by_key.setdefault(column_key(column), []).append(column)
        self._indexed = len(self.columns)
        return self._by_key.get(column_key(name), [])

    def columns_with_short_name(self, name: str) -> list[str]:
        """`acc` is short for `metrics.acc` or `params.acc`, as in a tracker's export."""
        return [*self.columns_named(f"params.{name}"), *self.columns_named(f"metrics.{name}")]

    def column(self, name: str) -> str:
        """The one column of this name. Letter case counts only where it tells two apart."""
        if isinstance(name, Either):
            return self.column(next(filter(self.spellings, name.names)))
        found = self.spellings(name)
        if len(found) == 1:
            return found[0]
        if found.count(name) == 1:
            self.warn("similar-columns", f"{' and '.join(found)} are different columns; {name} is used.")
            return name
        exact = [column for column in found if _TRACKER_PREFIX.sub("", column, 1) == name]
        if len(exact) == 1:
            return exact[0]
        message = f"{name} could be any of the columns {', '.join(found)}."
        hint = "Give each column its own name." if self.columns_named(name) else "Write one of those in full."
        raise self.refusal("ambiguous-column", message, hint)

    def warn(self, code: str, message: str, line: int | None = None, severity: Severity = "warning") -> None:
        self.diagnostics[Diagnostic(code, message, self.file, line, severity)] = None

    def refusal(
        self, code: str, message: str, hint: str | None = None, line: int | None = None
    ) -> EpistemicError:
        return EpistemicError(code, message, hint, file=self.file, line=line)


def cut_off(file: str, line: int, how: str = "") -> EpistemicError:
    hint = "If the run is over, mend or remove that line."
    return EpistemicError("cut-off", f"the last line is cut off{how}.", hint, file=file, line=line)


def decoding_error(file: str, path: str) -> EpistemicError:
    """The error for a file that failed to decode, with the line at fault."""
    with open(path, encoding="utf-8", errors="replace") as lines:
        line = next((number for number, text in enumerate(lines, 1) if "\ufffd" in text), None)
    return not_utf8(file, line)


def read_document(file: str, path: str) -> str:
    """The whole text of a file, within the limit on size."""
    with open(path, encoding="utf-8-sig") as document:
        text = document.read(MAX_DOCUMENT_BYTES + 1)
    if len(text) > MAX_DOCUMENT_BYTES:
        message = f"this format is read whole, up to {MAX_DOCUMENT_BYTES >> 20} MB."
        raise EpistemicError("too-large", message, "Use JSON Lines, CSV or Parquet.", file=file)
    return text
