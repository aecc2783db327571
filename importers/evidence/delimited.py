"""Reads CSV and TSV, with any usual separator, and perhaps a title above the header."""

import csv
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice

from epistemic.importers.evidence.cell_types import CellType, TypedColumn, cell_type_of
from epistemic.importers.evidence.clean_csv import clean_cells, clean_line_end, clean_source
from epistemic.importers.evidence.duckdb_connection import MAX_LINE_BYTES, DuckDB
from epistemic.importers.evidence.header_rows import (
    OPENING_RECORDS,
    Record,
    header_candidates,
    main_header_row,
)
from epistemic.importers.evidence.number_formats import Mark, is_number
from epistemic.importers.evidence.row_places import Place
from epistemic.importers.evidence.table import Layouts, cut_off, decoding_error
from epistemic.importers.evidence.text_tables import TextTable
from epistemic.model.diagnostics import EpistemicError

# In order of preference: a comma is the likeliest to be there for another reason.
_USUAL_MARKS: dict[str, Mark | None] = {"\t": None, ";": ",", "|": ".", ",": "."}
SMALLEST_FOR_DUCKDB = 256 << 10  # bytes; Python reads a smaller file as fast
_NO_SEPARATOR = "\x1f"
_NUMBERED_NAME = re.compile(r"#\d")


def delimited_layouts(database: DuckDB, file: str, path: str) -> Layouts:
    """One table for each row that could be the header."""
    yield [table := DelimitedTable(database, file, path)]
    if table.has_another_header:
        yield [DelimitedTable(database, file, path, header_choice=1)]


class DelimitedTable(TextTable):
    suffix = ".csv"

    def __init__(self, database: DuckDB, file: str, path: str, header_choice: int = 0) -> None:
        super().__init__(database, file, path)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES // 4))
        self._separator = max((*_USUAL_MARKS, _NO_SEPARATOR), key=self._fitness)
        self.usual_mark = _USUAL_MARKS.get(self._separator)
        opening = self._opening(self._separator)
        if not opening:
            raise self.refusal("no-table", "this file is empty.")
        headers = header_candidates(opening)
        self.has_another_header = len(headers) > 1
        self.use_header(headers[header_choice], opening[0][0])
        self.refuse_numbers_as_header()
        self._needs_python = False

    def cells(self, wanted: Sequence[TypedColumn]) -> str:
        self._needs_python |= any(each.spread for each in wanted)
        if self._needs_python or not self._clean_source:
            self._needs_python = True
            return super().cells(wanted)
        positions = [self.columns.index(self.column(each.column)) for each in wanted]
        numeric = {at for at, each in zip(positions, wanted, strict=True) if each.kind is CellType.NUMBER}
        return clean_cells(
            self.database, self._clean_source, len(self.columns), positions, numeric, self.header_names
        )

    def switch_to_slower_reader(self) -> bool:
        was_duckdb, self._needs_python = not self._needs_python, True
        return was_duckdb

    def places(self, rows: Collection[int]) -> dict[int, Place]:
        return (
            super().places(rows) if self._needs_python else {row: Place(self.file, row + 2) for row in rows}
        )

    @cached_property
    def _clean_source(self) -> str | None:
        """SQL by which DuckDB reads the file itself, if its bytes allow that."""
        is_simple = self.header_end == 1 and len(self.columns) > 1 and self._separator in ",\t"
        if (
            not is_simple
            or self.size_in_bytes < SMALLEST_FOR_DUCKDB
            or self.stated_mark == ","
            or self._quotes_all_text
        ):
            return None
        layout = self.path, self._separator, len(self.columns)
        line_end = clean_line_end(*layout)
        return clean_source(self.database, *layout, line_end) if line_end else None

    def records(self) -> Iterator[Record]:
        width = len(self.columns)
        first_short = line = 0
        for line, cells in self._parse(self._separator):
            if line <= self.header_end:
                continue
            if len(cells) != width:
                if _is_comment(cells) and (len(cells) < width or any(cells[width:])):
                    continue
                if any(cells[width:]):
                    message = f"this row has {len(cells)} cells, but the header has {width}."
                    hint = "Quote any cell that holds the separator. Give a second table its own file."
                    raise self.refusal("ragged-row", message, hint, line)
                if any(cells) and set(self.columns[len(cells) :]) - self.unnamed - {""}:
                    first_short = first_short or line
                cells = (cells + [""] * width)[:width]
            yield line, cells
        if first_short and first_short == line and not self._ends_its_last_line():
            raise cut_off(self.file, line, ": it has fewer cells than the header")
        if first_short:
            self.warn(
                "short-row", "this row is the first to end early; the rest of it is missing.", first_short
            )

    def _parse(self, separator: str) -> Iterator[Record]:
        """Every record but blank lines."""
        header_is_known = check_quotes = bool(self.columns)
        with open(self.path, encoding="utf-8-sig", newline="") as text:
            ended, last_line = False, ""

            def lines() -> Iterator[str]:
                nonlocal ended, last_line
                is_from_r = header_is_known and self._quotes_all_text
                for each in _with_bare_na_as_nan(text, separator) if is_from_r else text:
                    yield (last_line := each)
                ended = True

            reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
            line = 1
            try:
                for record in reader:
                    if ended:
                        message = "a quote opens here and is never closed."
                        raise self.refusal("cut-off", message, "Close it, or remove the line.", line)
                    if (
                        reader.line_num > line
                        and check_quotes
                        and self._reads_as_rows(separator.join(record))
                    ):
                        message = (
                            f"a quote joins lines {line} to {reader.line_num} into one row, "
                            "though they look like rows of their own. If they are, remove it."
                        )
                        self.warn("stray-quote", message, line)
                        check_quotes = False
                    cells = list(map(str.strip, record))
                    if any(cells) or (header_is_known and (len(cells) > 1 or last_line.strip())):
                        yield line, cells
                    line = reader.line_num + 1
            except UnicodeDecodeError:
                raise decoding_error(self.file, self.path) from None
            except csv.Error as error:
                raise self.refusal("unreadable-evidence", f"{error}.", line=line) from None

    @cached_property
    def _quotes_all_text(self) -> bool:
        """Whether the header and all text are in quotes, as R writes them. A bare NA is then no value."""
        with open(self.path, encoding="utf-8-sig", errors="replace") as text:
            opening = "".join(islice(text, self.header_end - 1, self.header_end + OPENING_RECORDS))
        unquoted = re.split(f"[{self._separator}\n]", "".join(opening.split('"')[::2]))
        return opening.startswith('"') and CellType.TEXT not in map(cell_type_of, unquoted)

    def _reads_as_rows(self, record: str) -> bool:
        """Whether, without its quotes, nearly every line of it is as wide as the header."""
        widths = [line.count(self._separator) + 1 for line in record.splitlines() if line.strip()]
        return len(widths) > 1 and 4 * widths.count(len(self.columns)) >= 3 * len(widths)

    def _opening(self, separator: str) -> list[Record]:
        records = list(islice(self._parse(separator), OPENING_RECORDS))
        return [record for record in records if not _is_preamble(record[1])] or records

    def _fitness(self, separator: str) -> float:
        """The share of the opening records that this separator splits into as many cells as the header."""
        try:
            opening = self._opening(separator)
        except EpistemicError:
            return 0.02  # chosen only if no other fits, and then reading the rows reports the error
        if separator == _NO_SEPARATOR or not opening:
            return 0.01
        line, header = main_header_row(opening)
        if len(header) == 1 or all(map(is_number, filter(None, header))):
            return 0.015 * (len(header) > 1 and line == opening[0][0])
        widths = Counter(len(cells) for at, cells in opening if at >= line)
        return (widths[len(header)] + (widths.total() - widths[1])) / len(opening)

    def _ends_its_last_line(self) -> bool:
        with open(self.path, "rb") as data:
            data.seek(-1, os.SEEK_END)
            return data.read() in b"\r\n"


def _is_preamble(cells: list[str]) -> bool:
    """A comment, or the `sep=;` line that Excel understands."""
    return cells[0].startswith(("#", "sep=")) and sum(map(bool, cells)) == 1


def _is_comment(cells: list[str]) -> bool:
    """For a record that is not as wide as the header. One called `#2`, or with a number in it, is a row."""
    is_a_row = _NUMBERED_NAME.match(cells[0]) or any(map(is_number, cells[1:]))
    return cells[0].startswith("```") or (cells[0].startswith("#") and not is_a_row)


def _with_bare_na_as_nan(lines: Iterator[str], separator: str) -> Iterator[str]:
    """The csv module does not tell which cells had quotes, so a bare NA is replaced before it parses."""
    bare_na = re.compile(f"(?<![^{separator}])NA(?![^{separator}\r\n])")
    in_quotes = False
    for line in lines:
        parts = line.split('"')
        if "NA" in line:
            parts[in_quotes::2] = [bare_na.sub("NaN", part) for part in parts[in_quotes::2]]
        in_quotes ^= len(parts) % 2 == 0
        yield '"'.join(parts)
