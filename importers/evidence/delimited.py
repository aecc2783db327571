"""CSV and TSV, with any usual separator, and perhaps a title above the header."""

import csv
import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from epistemic.importers.evidence.cell_types import CellType, cell_type_of
from epistemic.importers.evidence.duckdb_connection import Database
from epistemic.importers.evidence.number_formats import Mark, is_number
from epistemic.importers.evidence.table import MAX_LINE_BYTES, cut_off, not_utf8
from epistemic.importers.evidence.text_tables import Record, TextTable
from epistemic.model.diagnostics import EpistemicError

# In order of preference: a comma is the likeliest to be there for another reason.
_USUAL_MARKS: dict[str, Mark | None] = {"\t": None, ";": ",", "|": ".", ",": "."}
_NO_SEPARATOR = "\x1f"
_OPENING_RECORDS = 50


class DelimitedTable(TextTable):
    suffix = ".csv"

    def __init__(self, database: Database, file: str, path: str) -> None:
        super().__init__(database, file, path)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES // 4))
        self._separator = max((*_USUAL_MARKS, _NO_SEPARATOR), key=self._fitness)
        self.usual_mark = _USUAL_MARKS.get(self._separator)
        opening = self._opening(self._separator)
        if not opening:
            raise self.refusal("no-table", "this file is empty.")
        self._header_line, self.columns = _header_among(opening)
        if all(map(is_number, filter(None, self.columns))):
            message = "the first row holds numbers, not the names of columns."
            raise self.refusal("no-header", message, "Add a header row.", self._header_line)
        if self._header_line > opening[0][0]:
            self.warn(
                "title-rows", "this is the header; what is above it is left out.", self._header_line, "note"
            )

    def records(self) -> Iterator[Record]:
        width = len(self.columns)
        first_short = line = 0
        for line, cells in self._parse(self._separator):
            if line <= self._header_line:
                continue
            if len(cells) != width:
                if cells[0].startswith(("#", "```")) and (len(cells) < width or any(cells[width:])):
                    continue
                if any(cells[width:]):
                    message = f"this row has {len(cells)} cells, but the header has {width}."
                    raise self.refusal(
                        "ragged-row", message, "Quote any cell that holds the separator.", line
                    )
                if any(self.columns[len(cells) :]):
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
        with open(self.path, encoding="utf-8-sig", newline="") as text:
            ended = False

            def lines() -> Iterator[str]:
                nonlocal ended
                yield from text
                ended = True

            reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
            line, watching = 1, bool(self.columns)  # once the header is known
            try:
                for record in reader:
                    if ended:
                        message = "a quote opens here and is never closed."
                        raise self.refusal("cut-off", message, "Close it, or remove the line.", line)
                    if reader.line_num > line and watching and self._reads_as_rows(separator.join(record)):
                        message = (
                            f"a quote joins lines {line} to {reader.line_num} into one row, "
                            "though they look like rows of their own. If they are, remove it."
                        )
                        self.warn("stray-quote", message, line)
                        watching = False
                    cells = list(map(str.strip, record))
                    if any(cells):
                        yield line, cells
                    line = reader.line_num + 1
            except UnicodeDecodeError:
                raise not_utf8(self.file, self.path) from None
            except csv.Error as error:
                raise self.refusal("unreadable-evidence", f"{error}.", line=line) from None

    def _reads_as_rows(self, record: str) -> bool:
        """Without its quotes, nearly every line of it is as wide as the header."""
        widths = [line.count(self._separator) + 1 for line in record.splitlines() if line.strip()]
        return len(widths) > 1 and 4 * widths.count(len(self.columns)) >= 3 * len(widths)

    def _opening(self, separator: str) -> list[Record]:
        records = list(islice(self._parse(separator), _OPENING_RECORDS))
        return [record for record in records if not _is_remark(record[1])] or records

    def _fitness(self, separator: str) -> float:
        """The share of the opening records that this separator cuts as it cuts the header."""
        try:
            opening = self._opening(separator)
        except EpistemicError:
            return 0.02  # as yet the likeliest separator, if no other fits: reading will tell the fault
        if separator == _NO_SEPARATOR or not opening:
            return 0.01
        line, header = _header_among(opening)
        if len(header) == 1 or all(map(is_number, filter(None, header))):
            return 0.015 * (len(header) > 1 and line == opening[0][0])
        widths = Counter(len(cells) for at, cells in opening if at >= line)
        return (widths[len(header)] + (widths.total() - widths[1])) / len(opening)

    def _ends_its_last_line(self) -> bool:
        with open(self.path, "rb") as data:
            data.seek(-1, os.SEEK_END)
            return data.read() in b"\r\n"


def _is_remark(cells: list[str]) -> bool:
    """A comment, or the `sep=;` line that Excel understands."""
    return cells[0].startswith(("#", "sep=")) and sum(map(bool, cells)) == 1


def _header_among(opening: list[Record]) -> Record:
    """The fullest record before the data starts. Titles above it are shorter, or set apart."""
    lines = [line for line, _ in opening]
    fullness = [1 + sum(map(bool, cells[1:])) for _, cells in opening]  # the first name is often blank
    valued = [
        any(cell and cell_type_of(cell) in (CellType.NUMBER, None) for cell in cells) for _, cells in opening
    ]
    fullest, count = max(fullness), len(opening)

    def starts_data(n: int) -> bool:
        under_names = 0 < n < count - 1 and not valued[n - 1] and valued[n + 1] and fullness[n - 1] > 1
        return valued[n] and (fullness[n] * 2 > fullest + (fullest > 2) or under_names)

    def is_set_apart(n: int) -> bool:
        """It has an empty line above, and values straight below."""
        between = 0 < n < count - 1 and lines[n - 1] + 1 < lines[n] == lines[n + 1] - 1
        return between and not valued[n] and valued[n + 1] and fullness[n] == fullest

    start = next(filter(starts_data, range(count)), count)
    most = max(fullness[:start], default=0)
    if start < count and most <= 1 < fullest:  # lines such as `Seeds,3`, or a header such as `model,2025`
        return opening[next(filter(is_set_apart, range(start, count)), start)]
    candidates = [n for n in range(start) if fullness[n] == most] or [0]
    candidates = [n for n in candidates if not opening[n][1][0].startswith("#")] or candidates
    return opening[candidates[1] if len(candidates) == 2 and is_set_apart(candidates[1]) else candidates[0]]
