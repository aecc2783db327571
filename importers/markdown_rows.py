"""Finds and reads the table rows that are entries."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from epistemic.importers.markdown_headings import is_own_id, split_heading
from epistemic.importers.markdown_outline import Outline
from epistemic.importers.markdown_tables import is_rule, split_row
from epistemic.importers.markdown_values import FieldCollector
from epistemic.importers.source_text import Source
from epistemic.model.fields import Field, field_name, labelled_field

ESSENTIAL_FIELDS = frozenset({"status", "depends_on"})
_TITLE_COLUMNS = ("title", "name", "标题", "名称", "título")


class Column(NamedTuple):
    name: str
    known: Field | None


class Row(NamedTuple):
    """A row that has an id. `line` counts from 1, and `table` is the same for all rows of one table."""

    line: int
    table: int
    columns: list[Column]
    cells: list[str]
    id_column: int
    id: str
    title: str
    """What follows the id in its own cell."""


def rows_in(outline: Outline, prefix: str, indexes: Iterable[int]) -> Iterator[Row]:
    """The rows on these lines that have an id of the file's own series."""
    header: list[Column] = []
    table = 0
    for index in indexes:
        line = outline.lines[index]
        if index in outline.fenced or (line.strip() and "|" not in line):
            header = []
        elif is_rule(line):
            header, table = columns_in(outline.lines[index - 1]), index
        elif line.strip() and not header:  # the rule under a header is sometimes left out
            header, table = columns_in(line), index + 1
            header = header if any(column.known for column in header) else []
        elif line.strip() and (named := _id_cell(prefix, header, cells := split_row(line))):
            yield Row(index + 1, table, header, cells, *named)


def warn_of_unread_table(source: Source, outline: Outline, indexes: range, values: FieldCollector) -> None:
    """Warns of a one-row table with a Status column inside an entry: it may be the entry's or a run's."""
    lines = outline.lines
    for rule in indexes[1:-1]:
        if "|" not in lines[rule] or rule in outline.fenced or not is_rule(lines[rule]):
            continue
        if "|" in lines[rule + 1] and not (rule + 2 in indexes and "|" in lines[rule + 2]):
            columns = (column.known for column in columns_in(lines[rule - 1]) if column.known)
            for known in (c for c in columns if c.name in ESSENTIAL_FIELDS and c.name not in values.fields):
                message = f"this table's {known.label} is kept as text, and not read as the entry's."
                source.warn("unread-table", message, rule, f"If it is, write `- **{known.label}**: …`.")


def columns_in(line: str) -> list[Column]:
    """The fields that a table's header names."""
    columns = []
    for label in split_row(line):
        known = labelled_field(label) or labelled_field(re.split(r"[(（]", label)[0])
        columns.append(Column(known.name if known else field_name(label), known))
    return columns


def read_row(source: Source, row: Row) -> tuple[str, FieldCollector]:
    """Its title and its fields."""
    if len(row.cells) > len(row.columns):
        message = f"the row of {row.id} has more cells than the header, so its fields may be misplaced."
        source.warn("ragged-row", message, row.line, r"Write a bar within a cell as `\|`.")
    title, values = row.title, FieldCollector(source)
    for number, (column, cell) in enumerate(zip(row.columns, row.cells, strict=False)):
        if number != row.id_column and column.name in _TITLE_COLUMNS:
            title = cell
        elif number != row.id_column and cell and column.name:
            values.add(column.name, column.known, cell, row.line, cell)
    return title, values


def _id_cell(prefix: str, header: list[Column], cells: list[str]) -> tuple[int, str, str] | None:
    """The column of the row's id, the id, and any title in the same cell."""
    for number, (column, cell) in enumerate(zip(header, cells, strict=False)):
        may_hold_it = number < 3 or column.name.endswith("id")
        names_others = column.known is not None and column.known.link is not None
        split = split_heading(cell, prefix) if may_hold_it and not names_others else None
        if split and is_own_id(split[0], prefix):
            return number, *split
    return None
