"""Reads each sheet of an `.xlsx` or `.ods` workbook as a table."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from xml.parsers import expat

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.header_rows import OPENING_RECORDS, Record, header_candidates
from epistemic.importers.evidence.row_places import Place
from epistemic.importers.evidence.table import MAX_DOCUMENT_BYTES, Layouts, cell_text, column_key
from epistemic.importers.evidence.text_tables import ExactNumber, TextTable
from epistemic.model.diagnostics import EpistemicError, Severity

MAX_CELLS = 20_000_000  # of a sheet, counting the empty ones up to its last row and column
SHEET = "sheet"
_ODS_SHEETS = "content.xml"
_CellRange = tuple[tuple[int, int], tuple[int, int]]  # the row and column of two corners, from 0
_DAMAGED = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    expat.ExpatError,
    EOFError,
    RuntimeError,
    ValueError,
)
_CELL_WITH_CONTENT = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def workbook_layouts(database: DuckDB, file: str, path: str) -> Layouts:
    """The sheets; then, where some sheet could have another header, the sheets with that one."""
    sheets = {name: rows for name, rows in _read_sheets(file, path) if rows}
    if not sheets:
        raise EpistemicError("no-table", "this workbook is empty.", file=file)
    headers = {
        name: header_candidates(list(islice((row for row in rows if any(row[1])), OPENING_RECORDS)))
        for name, rows in sheets.items()
    }
    for choice in range(max(map(len, headers.values()))):
        tables = [
            SheetTable(database, file, path, name, rows, headers[name][: choice + 1][-1])
            for name, rows in sheets.items()
        ]
        if len(tables) == 1:
            tables[0].refuse_numbers_as_header()
        for table in tables:
            table.add_sheet_column()
        yield tables


class SheetTable(TextTable):
    """A row's line is its number in the sheet."""

    suffix = ".xlsx"

    def __init__(
        self,
        database: DuckDB,
        file: str,
        path: str,
        sheet: str,
        rows: list[Record],
        header: Sequence[Record],
    ) -> None:
        super().__init__(database, file, path)
        self._sheet, self._rows = sheet, rows
        self._sheet_cell: list[str] = []
        self.use_header(header, rows[0][0])

    def add_sheet_column(self) -> None:
        if SHEET not in map(column_key, self.columns):
            self.columns.append(SHEET)
            self._sheet_cell = [self._sheet]

    def records(self) -> Iterator[Record]:
        return (row for row in self._rows if row[0] > self.header_end)

    def rows(self) -> Iterator[Record]:
        return ((line, cells + self._sheet_cell) for line, cells in super().rows())

    def place_of_line(self, line: int) -> Place:
        return Place(self.file, line, sheet=self._sheet)

    def warn(self, code: str, message: str, line: int | None = None, severity: Severity = "warning") -> None:
        super().warn(code, f"in sheet {self._sheet}, {message}", line, severity)

    def refusal(
        self, code: str, message: str, hint: str | None = None, line: int | None = None
    ) -> EpistemicError:
        return super().refusal(code, f"in sheet {self._sheet}, {message}", hint, line)


def _read_sheets(file: str, path: str) -> list[tuple[str, list[Record]]]:
    try:
        _refuse_if_too_large(file, path)
        with open(path, "rb") as data, CalamineWorkbook.from_filelike(data) as workbook:
            ods, sheets = _outline_if_ods(path), []
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=ods is None)
                merged = ods.merged.get(name) if ods else sheet.merged_cell_ranges
                sheets.append((name, _rows_of(sheet, merged or ())))
            return sheets
    except _DAMAGED as error:
        message = f"this is not a workbook that can be read ({error})."
        raise EpistemicError("unreadable-evidence", message, "Save it as .xlsx or CSV.", file=file) from None


def _refuse_if_too_large(file: str, path: str) -> None:
    """The library reserves memory for a sheet's whole rectangle, however few cells in it are filled."""
    hint = "Delete any stray cell far from the table, or save the sheet as CSV."
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        if sum(part.file_size for part in parts) > MAX_DOCUMENT_BYTES:
            message = f"a workbook is read whole, up to {MAX_DOCUMENT_BYTES >> 20} MB unpacked."
            raise EpistemicError("too-large", message, hint, file=file)
        for part in parts:
            data = archive.read(part)
            cells = (
                _OdsOutline(data).most_cells if part.filename == _ODS_SHEETS else _cells_spanned_in_xlsx(data)
            )
            if cells > MAX_CELLS:
                raise EpistemicError("too-large", f"a sheet may span {MAX_CELLS:,} cells.", hint, file=file)


def _cells_spanned_in_xlsx(sheet: bytes) -> int:
    cells = _CELL_WITH_CONTENT.findall(sheet)
    width = max(map(_column_number, {letters for letters, _ in cells}), default=0)
    return width * max((int(row) for _, row in cells), default=0)


class _OdsOutline:
    """What the library does not tell of an `.ods` file. Rows and cells there have repeats, not addresses."""

    def __init__(self, sheets: bytes) -> None:
        self.most_cells = 0
        """The number that the largest sheet spans."""
        self.merged: dict[str, list[_CellRange]] = {}
        """By sheet: the cells of one column that are merged over several rows."""
        self._sheet, self._row, self._column, self._width = "", 0, 0, 0
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.Parse(sheets, True)

    def _start(self, element: str, attributes: dict[str, str]) -> None:
        def number(name: str) -> int:
            return int(attributes.get(f"table:number-{name}", 1))

        if element == "table:table":
            self._sheet, self._row, self._width = attributes.get("table:name", ""), 0, 0
        elif element == "table:table-row":
            self._row, self._column = self._row + number("rows-repeated"), 0
        elif element.endswith("table-cell"):
            if number("rows-spanned") > 1 and number("columns-spanned") <= 1:
                first, last = self._row - 1, self._row - 2 + number("rows-spanned")
                self.merged.setdefault(self._sheet, []).append(((first, self._column), (last, self._column)))
            self._column += number("columns-repeated")
            if "office:value-type" in attributes:
                self._width = max(self._width, self._column)
                self.most_cells = max(self.most_cells, self._row * self._width)


def _outline_if_ods(path: str) -> _OdsOutline | None:
    with zipfile.ZipFile(path) as archive:
        return _OdsOutline(archive.read(_ODS_SHEETS)) if _ODS_SHEETS in archive.namelist() else None


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _rows_of(sheet: CalamineSheet, merged: Sequence[_CellRange]) -> list[Record]:
    """From the first filled row and column. A label merged over several rows is given to each."""
    top, left = sheet.start or (0, 0)
    grid = [list(map(_cell, row)) for row in sheet.to_python()]
    for (first_row, column), (last_row, _) in merged:
        rows = grid[first_row - top : last_row - top + 1] if first_row >= top else []
        for row in rows[1:] if 0 <= column - left < sheet.width else ():
            if row[column - left]:  # in .ods, pandas gives spans that reach into the next label's
                break
            if any(row):
                row[column - left] = rows[0][column - left]
    return list(enumerate(grid, top + 1)) if any(map(any, grid)) else []


def _cell(value: object) -> str:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return ExactNumber(int(value) if value.is_integer() and abs(value) < 2**53 else value)
    return cell_text(value).strip()
