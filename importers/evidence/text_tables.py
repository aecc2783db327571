"""Tables that people write and spreadsheets save. Python reads them, since DuckDB keeps no line numbers."""

import csv
import re
from abc import abstractmethod
from array import array
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import TypeAlias

from epistemic.importers.evidence.cell_types import CellType, TypedColumn
from epistemic.importers.evidence.non_data_rows import RowFilter
from epistemic.importers.evidence.number_formats import Mark, marks_that_fit, plain_number
from epistemic.importers.evidence.table import MAX_LINE_BYTES, SAMPLE_ROWS, Table, column_key

Record: TypeAlias = tuple[int, list[str]]
"""A line number, and the cells that start on that line."""

UNSETTLED = "?"  # stands for a number that could be read two ways, and so is a stray
_PLAIN = re.compile(r"-?[0-9]*(\.([0-9]{1,2}|[0-9]{4,}))?")  # means the same under either mark
_MARK_NAMES = {".": "point", ",": "comma"}


class TextTable(Table):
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

    def rows(self) -> Iterator[Record]:
        """The records that are data: no summary rows, and no repeats of the header."""
        is_not_data = RowFilter(self, self.is_bold).is_not_data
        names, openers = list(map(column_key, self.columns)), set(map(str.lower, self.columns))
        for line, cells in self.records():
            if cells[0].lower() in openers and sorted(keys := list(map(column_key, cells))) == sorted(names):
                if keys == names:
                    continue
                message = "the header comes again here, with its columns in another order."
                raise self.refusal("header-changed", message, "Give each table its own file.", line)
            if not is_not_data(line, cells):
                yield line, cells

    def read_head(self) -> None:
        self._head = list(islice(self.rows(), SAMPLE_ROWS))

    def first_values(self, column: str) -> list[str]:
        at = self.columns.index(column)
        return [cells[at] for _, cells in self._head if cells[at]]

    def sample(self, column: str) -> list[str]:
        at = self.columns.index(column)
        return self.first_values(column) or list(
            islice(filter(None, (cells[at] for _, cells in self.rows())), SAMPLE_ROWS)
        )

    def cells(self, readings: Sequence[TypedColumn]) -> str:
        places = [self.columns.index(self.column(reading.column)) for reading in readings]
        numeric = [
            (n, self._number_reader(places[n]))
            for n, reading in enumerate(readings)
            if reading.kind is CellType.NUMBER
        ]
        staged = self.database.scratch_file()
        self._lines, is_plain = array("Q"), _PLAIN.fullmatch
        with open(staged, "w", encoding="utf-8", newline="") as out:
            write = csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow
            for line, cells in self.rows():
                self._lines.append(line)
                chosen = [cells[at] for at in places]
                for n, read in numeric:
                    if not is_plain(chosen[n]):
                        chosen[n] = read(chosen[n])
                write([*chosen, "."])
        types = ", ".join(f"c{n}: 'VARCHAR'" for n in range(len(places) + 1))
        return (
            f"SELECT * FROM read_csv({self.database.path(staged)}, columns = {{{types}}}, "
            f"""auto_detect = false, header = false, delim = ',', quote = '"', escape = '"', """
            f"new_line = '\\n', max_line_size = {MAX_LINE_BYTES}, buffer_size = {MAX_LINE_BYTES * 2})"
        )

    def lines(self, rows: Collection[int]) -> dict[int, int]:
        return {row: self._lines[row] for row in rows}

    def _number_reader(self, at: int) -> Callable[[str], str]:
        """Respells the numbers of one column. What is no number is left for the clause to stumble on."""
        settled: list[Mark | None] = []

        @lru_cache(maxsize=4096)
        def read(cell: str) -> str:
            text = cell
            if self.percent_is_a_unit and cell.endswith("%"):
                if self.columns[at] not in self.columns_no_clause_names:
                    self.warn("percent", f"in {self.columns[at]}, 50% is read as 50.", severity="note")
                text = cell[:-1].rstrip()
            by_point, by_comma = plain_number(text, "."), plain_number(text, ",")
            if by_point is None or by_comma is None or by_point == by_comma:
                return by_point or by_comma or cell
            if not settled:
                settled.append(self._mark_of(at, cell))
            return {".": by_point, ",": by_comma, None: UNSETTLED}[settled[0]]

        return read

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
            line = next(line for line, cells in self.records() if cells[at] == cell)
            value = plain_number(cell.rstrip("% "), mark)
            other = _MARK_NAMES["," if mark == "." else "."]
            message = (
                f"{self.columns[at]} could be read two ways: {cell} is taken as {value}. "
                f"If that is wrong, add --decimal {other}."
            )
            self.warn("ambiguous-number", message, line)
        return mark

    @cached_property
    def _marks_shown(self) -> list[set[Mark]]:
        """For each column, the decimal marks that some cell of it can only be read by."""
        shown: list[set[Mark]] = [set() for _ in self.columns]
        for _, cells in self.records():
            for marks, cell in zip(shown, cells, strict=True):
                if "," in cell or ("." in cell and "." not in marks):
                    fitting = marks_that_fit(cell.rstrip("% "))
                    marks.update(fitting if len(fitting) == 1 else ())
        return shown
