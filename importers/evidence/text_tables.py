"""What CSV, markdown and workbook tables share: headers, rows that are not data, and decimal marks."""

import re
from abc import abstractmethod
from array import array
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice

from epistemic.importers.evidence.cell_types import CellType, TypedColumn, cell_type_of
from epistemic.importers.evidence.header_rows import Record, has_a_value, header_levels
from epistemic.importers.evidence.non_data_rows import RowFilter
from epistemic.importers.evidence.number_formats import Mark, is_number, marks_that_fit, plain_number
from epistemic.importers.evidence.printed_numbers import split_printed
from epistemic.importers.evidence.row_places import Place
from epistemic.importers.evidence.table import SAMPLE_ROWS, Table, column_key

_AMBIGUOUS = "?"  # replaces a number that could be read two ways, so that it is unparsable
_PLAIN = re.compile(r"-?[0-9]*(\.([0-9]{1,2}|[0-9]{4,}))?")  # means the same under either decimal mark
_MARK_NAMES = {".": "point", ",": "comma"}


class ExactNumber(str):
    """A cell that the format stores as a number, so that its point is known to be a decimal point."""


class TextTable(Table):
    """A table that Python reads row by row, because DuckDB keeps no line numbers."""

    usual_mark: Mark | None = "."
    """The decimal mark that this kind of file usually has, if there is such a thing."""
    stated_mark: Mark | None = None
    """The decimal mark according to the user."""
    percent_is_a_unit = False
    """A spreadsheet writes 0.76 as 76%; an author who writes 76% means 76."""

    @abstractmethod
    def records(self) -> Iterator[Record]:
        """The records under the header, each as wide as it."""

    def is_bold(self, line: int, at: int) -> bool:
        return False

    def use_header(self, header: Sequence[Record], first_line: int) -> None:
        """Names the columns. `first_line` is that of the first record in the file, which may be a title."""
        self._levels = header_levels(header)
        self._header_rows = [list(map(column_key, cells)) for _, cells in header]
        self.header_names = {name for row in self._header_rows for name in row}
        self.header_end = header[-1][0]
        self.columns = [".".join(parts) for parts in self._levels]
        if header[0][0] > first_line:
            self.warn("title-rows", "this is the header; what is above it is left out.", header[0][0], "note")
        if len(header) > 1:
            message = f"the header has {len(header)} rows, which give names such as {self.columns[-1]}."
            self.warn("header-rows", message, header[0][0], "note")

    def refuse_numbers_as_header(self) -> None:
        if all(map(is_number, filter(None, self.columns))):
            message = "the first row holds numbers, not the names of columns."
            raise self.refusal("no-header", message, "Add a header row.", self.header_end)

    def read_first_rows(self, stated_mark: Mark | None) -> None:
        """Finishes opening the table. A column with values under a blank header gets a name."""
        self.stated_mark = stated_mark
        self._first_rows = list(islice(self.rows(), SAMPLE_ROWS))
        taken = set(map(column_key, self.columns))
        for at, name in enumerate(self.columns):
            if not name and f"column{at + 1}" not in taken and any(row[at] for _, row in self._first_rows):
                self.columns[at] = f"column{at + 1}"
                self.unnamed.add(self.columns[at])

    def columns_with_short_name(self, name: str) -> list[str]:
        """Under a header of several rows, any one part of a name is short for the whole."""
        key = column_key(name)
        found = [".".join(parts) for parts in self._levels if key in map(column_key, parts)]
        return found or super().columns_with_short_name(name)

    def rows(self) -> Iterator[Record]:
        """The records that are data: no summary rows, empty rows or repeats of the header."""
        is_not_data = RowFilter(self, self.is_bold).is_not_data
        names = self.header_names
        previous: list[str] | None = None  # the record before, if it was data
        empty_lines: list[int] = []
        pending: list[int] = []
        for line, cells in self.records():
            if not (cells[0] or any(cells)):
                # pandas writes a row of NaN so. Spreadsheets pad a table so, but never one of one column.
                if len(cells) == 1:
                    empty_lines.append(line)
                elif previous:
                    pending.append(line)
                continue
            is_header = cells[0].lower() in names and self._repeats_header(line, cells, previous)
            if is_header or is_not_data(line, cells):
                previous, pending = None, []
                continue
            if pending:
                empty_lines += pending
                pending = []
            previous = cells
            yield line, cells
        self.empty_lines = empty_lines
        if empty_lines:
            others = f", and so do {len(empty_lines) - 1:,} more" * (len(empty_lines) > 1)
            self.warn("empty-row", f"this row has no values{others}. It counts as undecided.", empty_lines[0])

    def _repeats_header(self, line: int, cells: list[str], previous: list[str] | None) -> bool:
        """Whether this record is the header again. A different header is refused."""
        keys = list(map(column_key, cells))
        if keys in self._header_rows:
            return True
        if sorted(keys) == sorted(self._header_rows[0]):
            difference = "its columns in another order"
        elif previous and _looks_like_a_header(keys, previous, self.header_names):
            difference = "other columns"
        else:
            return False
        message = f"the header comes again here, with {difference}."
        raise self.refusal("header-changed", message, "Give each table its own file.", line)

    def first_values(self, column: str) -> list[str]:
        at = self.columns.index(column)
        return [cells[at] for _, cells in self._first_rows if cells[at]]

    def sample(self, column: str) -> list[str]:
        at = self.columns.index(column)
        return self.first_values(column) or list(
            islice(filter(None, (cells[at] for _, cells in self.rows())), SAMPLE_ROWS)
        )

    def cells(self, wanted: Sequence[TypedColumn]) -> str:
        positions = [self.columns.index(self.column(each.column)) for each in wanted]
        numeric = [
            (n, each.spread, self._number_reader(each, positions[n]))
            for n, each in enumerate(wanted)
            if each.kind is CellType.NUMBER
        ]
        self._lines, is_plain = array("Q"), _PLAIN.fullmatch

        def converted_rows() -> Iterator[list[str]]:
            for row, (line, cells) in enumerate(self.rows()):
                self._lines.append(line)
                chosen = [cells[at] for at in positions]
                for n, spread, read in numeric:
                    if spread or not (is_plain(chosen[n]) or isinstance(chosen[n], ExactNumber)):
                        chosen[n] = read(row, chosen[n])
                yield chosen

        return self.database.stage(converted_rows(), len(wanted))

    def cells_with_plain_numbers(self, wanted: Sequence[TypedColumn]) -> str:
        return self.cells(wanted)

    def places(self, rows: Collection[int]) -> dict[int, Place]:
        return {row: self.place_of_line(self._lines[row]) for row in rows}

    def _number_reader(self, wanted: TypedColumn, at: int) -> Callable[[int, str], str]:
        """Rewrites the numbers of one column as a program writes them. Other cells stay as they are."""
        chosen_mark: list[Mark | None] = []

        @lru_cache(maxsize=4096)
        def respell(number: str) -> str:
            by_point, by_comma = plain_number(number, "."), plain_number(number, ",")
            if by_point is None or by_comma is None or by_point == by_comma:
                return by_point or by_comma or number
            if not chosen_mark:
                chosen_mark.append(self._mark_of(at, number))
            return {".": by_point, ",": by_comma, None: _AMBIGUOUS}[chosen_mark[0]]

        column = self.printed_column(wanted)
        read = column.reader(wanted.spread, respell, self.percent_is_a_unit)
        if not self.percent_is_a_unit or self.columns[at] in self.columns_no_clause_names:
            return read

        def read_and_note_percent(row: int, cell: str) -> str:
            if cell.endswith("%"):
                self.warn("percent", f"in {self.columns[at]}, 50% is read as 50.", severity="note")
            return read(row, cell)

        return read_and_note_percent

    def _mark_of(self, at: int, cell: str) -> Mark | None:
        """How to read a cell such as 1,234: as its column shows, or else its table, or else its format."""
        if self.stated_mark:
            return self.stated_mark
        shown = self._marks_shown[at] or set().union(*self._marks_shown)
        if len(shown) == 1:
            return next(iter(shown))
        mark = None if self._marks_shown[at] else self.usual_mark
        if "." in cell and not shown:
            if self.usual_mark != ",":
                return "."
            mark = "."  # as a program writes it; but a spreadsheet that saves semicolons groups thousands so
        if mark and self.columns[at] not in self.columns_no_clause_names:
            line = next(line for line, cells in self.records() if cell in _numbers_in(cells[at]))
            value = plain_number(cell, mark)
            other = _MARK_NAMES["," if mark == "." else "."]
            message = (
                f"{self.columns[at]} could be read two ways: {cell} is taken as {value}. "
                f"If that is wrong, add --decimal {other}."
            )
            self.warn("ambiguous-number", message, line)
        return mark

    @cached_property
    def _marks_shown(self) -> list[set[Mark]]:
        """For each column, the decimal marks that its unambiguous numbers use."""
        shown: list[set[Mark]] = [set() for _ in self.columns]
        for _, cells in self.records():
            for marks, cell in zip(shown, cells, strict=False):  # a sheet adds a column to its rows
                if "," in cell or ("." in cell and "." not in marks):
                    for fitting in map(marks_that_fit, _numbers_in(cell)):
                        marks.update(fitting if len(fitting) == 1 else ())
        return shown


def _numbers_in(cell: str) -> tuple[str, ...]:
    parts = split_printed(cell)
    return (parts.number, parts.spread) if parts else (cell,)


def _looks_like_a_header(keys: list[str], previous: list[str], names: set[str]) -> bool:
    """It has no values, and it has two of the header's names, or one and text under a number."""
    shared = len(names.intersection(filter(None, keys)))
    under_a_number = any(
        key and cell_type_of(above) is CellType.NUMBER and not split_printed(key)
        for key, above in zip(keys, previous, strict=True)
    )
    return not has_a_value(keys) and (shared > 1 or (shared == 1 and under_a_number))
