"""Reads each table of a markdown file."""

import html
import re
from collections.abc import Iterator
from itertools import islice

from epistemic.importers.evidence.cell_types import CellType, cell_type_of
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.header_rows import OPENING_RECORDS, Record, header_starting_at
from epistemic.importers.evidence.table import read_document
from epistemic.importers.evidence.text_tables import TextTable
from epistemic.importers.markdown_tables import is_rule, split_row
from epistemic.model.diagnostics import EpistemicError

_MARKUP = re.compile(
    r"(\*{1,3}|`|\$)(?=\S)([^*`$]+)\1|(?<!\w)(_{1,3})([^_].*?)\3(?!\w)|</?(?:b|i|u|em|strong)>"
)
_BOLD = re.compile(r"\*\*|__|<b>|<strong>")
_FENCE = re.compile(r"\s*(```+|~~~+)[^`]*$")
_COMMENT = re.compile(r"^[ \t]*<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_BLOCK = re.compile(r"\s*(#{1,6} |[-*+] |>)")
_LONGEST_MARKED_CELL = 1000


class MarkdownTable(TextTable):
    suffix = ".md"
    percent_is_a_unit = True

    def __init__(self, database: DuckDB, file: str, path: str, line: int, header: str) -> None:
        super().__init__(database, file, path)
        self.use_header([(line, _cells(header))], line)
        self._closed = header.rstrip().endswith("|")
        self.source: dict[int, str] = {}
        """Its rows as written, by line."""

    def find_more_header_rows(self) -> None:
        """Markdown has one header row, so authors put a second one first among the rows."""
        opening = [(self.header_end, self.columns), *islice(self.records(), OPENING_RECORDS)]
        self.use_header(header_starting_at(opening, 0), self.header_end)

    def rows(self) -> Iterator[Record]:
        """A blank label in the first column repeats the one above."""
        label = ""
        for line, cells in super().rows():
            if cells[0] or split_row(self.source[line])[0]:
                label = (
                    cells[0] if cells[0].isdigit() or cell_type_of(cells[0]) is not CellType.NUMBER else ""
                )
            elif label:
                cells[0] = label
                self.warn("blank-label", "a blank label repeats the one above it.", self.header_end, "note")
            yield line, cells

    def records(self) -> Iterator[Record]:
        width = len(self.columns)
        for line, text in self.source.items():
            if line <= self.header_end:
                continue
            cells = ["" if cell in ("—", "–") else cell for cell in _cells(text)]
            if any(cells[width:]):
                message = f"this row has {len(cells)} cells, but the header has {width}."
                raise self.refusal("ragged-row", message, r"Write a bar within a cell as \|.", line)
            if self._closed and not text.rstrip().endswith("|") and self._is_cut_off(line, len(cells)):
                raise self.refusal(
                    "cut-off", "this row is cut off.", "End it with a bar, or remove it.", line
                )
            if any(cells):
                yield line, (cells + [""] * width)[:width]

    def is_bold(self, line: int, at: int) -> bool:
        return bool(_BOLD.match(split_row(self.source[line])[at].lstrip()))

    def _is_cut_off(self, line: int, width: int) -> bool:
        return width < len(self.columns) or line == next(reversed(self.source))


def markdown_tables(database: DuckDB, file: str, path: str) -> list[MarkdownTable]:
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), read_document(file, path))
    lines = [line.lstrip("> \t") for line in text.split("\n")]
    tables: list[MarkdownTable] = []
    table: MarkdownTable | None = None
    fence, after_gap = "", False
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if marker := _FENCE.match(line):
            fence, table = ("" if marker[1].startswith(fence) else fence) if fence else marker[1], None
        elif fence or not line.strip():
            after_gap = True
        elif "|" not in line or (_BLOCK.match(line) and not table):
            table = None
        elif "|" in following and is_rule(following) and (after_gap or not table or "---" in following):
            tables.append(table := MarkdownTable(database, file, path, number, line))
            if len(table.columns) != len(split_row(following)):
                message = "this header and the rule under it have different numbers of cells."
                table.warn("ragged-row", message, number)
            after_gap, rule = False, number + 1
        elif table and (line.startswith("|") or not after_gap):
            # A blank line within a table ends it on the page, but its author still means the rows.
            if number != rule and not (is_rule(line) and "---" in line):
                table.source[number] = line
            after_gap = False
        else:
            table = None
    if not tables:
        hint = "A table needs a header row, and a rule such as |---|---| under it."
        raise EpistemicError("no-table", "there is no table in this file.", hint, file=file)
    for table in tables:
        table.find_more_header_rows()
    return tables


def _cells(row: str) -> list[str]:
    return [_unmarked(cell) for cell in split_row(row)]


def _unmarked(cell: str) -> str:
    if len(cell) <= _LONGEST_MARKED_CELL:
        for _ in range(2):  # bold around code, at most
            cell = _MARKUP.sub(lambda marked: marked[2] or marked[4] or "", cell)
    return html.unescape(re.sub(r"\\([_*%#])", r"\1", cell)).strip()
