"""Says what evidence holds: its tables, their columns and types, and their first rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import duckdb

from epistemic.export.table_rendering import Paint, as_table, cell, cut, unpainted
from epistemic.falsify.evidence_table import EvidenceTable
from epistemic.importers.evidence.cell_types import CellType, TypedColumn
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.file_discovery import EvidenceFile
from epistemic.importers.evidence.folder_contents import FileRole
from epistemic.importers.evidence.printed_numbers import is_printed_number
from epistemic.importers.evidence.table import Table
from epistemic.importers.evidence.table_selection import EvidenceReader
from epistemic.model.answer import Answer, Row
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import counted, some_of
from epistemic.query.language.unparse import unparse_column

_FIRST_ROWS = 3
_COLUMNS_IN_FIRST_ROWS = 12
_LONGEST_EXAMPLE = 40


class TableDescription(NamedTuple):
    """The tables that have one set of columns, taken together."""

    files: list[str]
    rows: int
    runs: int | None
    """How many runs a tracker's rows come from."""
    columns: list[Row]
    first_rows: list[Row]


@dataclass
class Description(Answer):
    """An answer with a row for each column of the evidence."""

    tables: list[TableDescription] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"tables": [table._asdict() for table in self.tables]}

    def as_text(self, width: int | None = None, paint: Paint = unpainted) -> str:
        blocks = []
        for table in self.tables:
            size = counted(table.rows, "row")
            size += f" of {counted(table.runs, 'run')}" if table.runs is not None else ""
            lines = [paint(cell(f"{some_of(table.files, 2)}: {size}"), "heading")]
            lines.append(as_table(("column", "type", "examples"), table.columns, width=width, paint=paint))
            if table.first_rows:
                lines += ["", as_table(list(table.first_rows[0]), table.first_rows, width=width, paint=paint)]
            blocks.append("\n".join(lines))
        return "\n\n".join((*blocks, "\n".join((paint(self.summary, "aside"), *self.notes))))


def describe_sources(database: DuckDB, reader: EvidenceReader, files: Sequence[EvidenceFile]) -> Description:
    """Each way of reading a file is described: a tracker has a table of runs, and one of steps."""
    alike: dict[tuple[bool, frozenset[str]], list[Table]] = {}
    errors = []
    for file in (file for file in files if file.role is not FileRole.ARTIFACT):
        opened = reader.open(file)
        for table in (table for layout in opened.layouts() for table in layout if table.columns):
            alike.setdefault((file.is_tracker, frozenset(table.columns)), []).append(table)
        errors += [opened.error] if opened.error else []
    if not alike:
        raise next(iter(errors), EpistemicError("no-evidence", "the evidence holds no table."))
    evidence = EvidenceTable(database, [])
    tables = [_describe(evidence, group, is_tracker) for (is_tracker, _), group in alike.items()]
    tables = tables[:1] + [table for table in tables[1:] if not _lacks_steps(table)]
    rows = [
        {"table": number, "source": some_of(table.files, 1), **column}
        for number, table in enumerate(tables, 1)
        for column in table.columns
    ]
    summary = f"{counted(len(tables), 'table')}, {counted(len(rows), 'column')}"
    return Description(rows, ("table", "source", "column", "type", "examples"), summary, tables=tables)


def _lacks_steps(table: TableDescription) -> bool:
    """A tracker's table of steps adds nothing if none was given. MLflow then logs each metric at step 0."""
    steps = [column["examples"] for column in table.columns if column["column"] == "step"]
    return table.runs is not None and (not table.rows or (table.rows == table.runs and steps == [["0"]]))


def _describe(evidence: EvidenceTable, tables: Sequence[Table], is_tracker: bool) -> TableDescription:
    # A clause can't name a column that the header has twice.
    names = [name for name in tables[0].columns if name and tables[0].columns.count(name) == 1]
    columns = [
        {
            "column": unparse_column(name),
            "type": _type_of(evidence, tables, name),
            "examples": _examples(tables, name),
        }
        if name in names
        else {"column": unparse_column(name), "type": "named twice", "examples": []}
        for name in dict.fromkeys(filter(None, tables[0].columns))
    ]
    shown = names[:_COLUMNS_IN_FIRST_ROWS]
    rows, runs, first_rows = 0, 0, list[Row]()
    for table in tables if shown else ():
        count, different, first = _read(table, shown)
        rows, runs = rows + count, runs + different
        first_rows += [dict(zip(shown, map(_shortened, values), strict=False)) for values in first]
    files = list(dict.fromkeys(table.file for table in tables))
    return TableDescription(files, rows, runs if is_tracker else None, columns, first_rows[:_FIRST_ROWS])


def _read(table: Table, columns: Sequence[str]) -> tuple[int, int, list[Any]]:
    """How many rows there are, how many different values the first column has, and the first rows."""
    try:
        cells = table.cells([TypedColumn(column, CellType.TEXT) for column in columns])
        count, different = table.database.row(f"SELECT count(*), count(DISTINCT c0) FROM ({cells})")
        return count, different, table.database.rows(f"SELECT * FROM ({cells}) LIMIT {_FIRST_ROWS}")
    except duckdb.Error as error:
        if table.switch_to_slower_reader():
            return _read(table, columns)
        raise table.fault(str(error)) from None


def _type_of(evidence: EvidenceTable, tables: Sequence[Table], name: str) -> str:
    """The types that its first values have, the commonest first."""
    if any(name in table.nested for table in tables):
        return "list"
    kinds = [kind.name.lower() for kind, _ in evidence.profile(name, tables).kinds.most_common()]
    if "text" in kinds and any(map(is_printed_number, tables[0].example_values(name))):
        kinds[kinds.index("text")] = "printed number"
    return " or ".join(kinds) or "empty"


def _examples(tables: Sequence[Table], name: str) -> list[str]:
    values = dict.fromkeys(value for table in tables[:100] for value in table.example_values(name))
    return [_shortened(value) for value in list(values)[:4]]


def _shortened(value: object) -> str:
    return cut(cell(value), _LONGEST_EXAMPLE)
