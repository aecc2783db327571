"""Joins the files of one run's folder, such as `config.json` and `metrics.json`, into one table."""

import os
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from epistemic.importers.evidence.cell_types import CellType, TypedColumn
from epistemic.importers.evidence.json_records import JsonTable
from epistemic.importers.evidence.printed_numbers import PrintedColumn
from epistemic.importers.evidence.row_places import Place
from epistemic.importers.evidence.table import Table, alternatives_of, column_key, select_cells
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language.syntax import Either

RUN = "run"


class RunFolder(NamedTuple):
    path: str
    records: list[JsonTable]
    """Its files of one record."""
    tables: list[Table]
    """Its longer tables."""


def folder_of(file: str) -> str:
    """The run folder that a file belongs to. Hydra keeps a run's settings one level down."""
    folder = os.path.dirname(os.path.abspath(file))
    return os.path.dirname(folder) if os.path.basename(folder) == ".hydra" else folder


def joined_tables(folders: Sequence[RunFolder], names: Sequence[str]) -> list["JoinedTable"]:
    """The tables that have these columns once each folder's records are joined to them.

    A folder that has only some of the same files, as a run that crashed does, has the rest missing.
    """
    by_folder = {folder.path: _complete_joins(folder, names, len(folders) > 1) for folder in folders}
    complete = [table for tables in by_folder.values() for table in tables]
    file_names = {os.path.basename(part.file) for table in complete for part in table.parts}
    for folder in folders:
        records, tables = (
            [each for each in part if os.path.basename(each.file) in file_names]
            for part in (folder.records, folder.tables)
        )
        if not by_folder[folder.path] and (records or tables):
            bases: Sequence[Table] = tables or records[-1:]
            by_folder[folder.path] = [JoinedTable(base, records) for base in bases]  # type: ignore[arg-type]
    runs = {path: tables for path, tables in by_folder.items() if tables}
    if len(runs) > 1 and all(len(tables) == 1 for tables in runs.values()):
        top = os.path.commonpath(list(runs))
        for path, (table,) in runs.items():
            table.name_run(os.path.relpath(path, top).replace(os.sep, "/"))
    if not any(all(table.spellings(name) for name in names) for table in complete):
        return []  # the clause names `run`, and the folders are not one run each
    joined = [table for tables in runs.values() for table in tables]
    for table in joined:
        table.add_missing_columns(names)
    return joined


def _complete_joins(folder: RunFolder, names: Sequence[str], can_name_run: bool) -> list["JoinedTable"]:
    """One row if the records have all the columns. Otherwise each longer table that has the rest."""
    needed = [name for name in names if not (can_name_run and column_key(name) == RUN)]
    records = [record for record in folder.records if any(_keys_in(record, name) for name in names)]
    rest = [name for name in needed if not any(_keys_in(record, name) for record in records)]
    if records and not rest:
        # A clause ends with its outcome, so the row is placed in the file of the last column named.
        base = next(record for name in reversed(names) for record in records if _keys_in(record, name))
        return [JoinedTable(base, records)]
    return [
        JoinedTable(table, [each for each in records if any(_lends(each, table, name) for name in names)])
        for table in folder.tables
        if rest and all(table.spellings(name) for name in rest)
    ]


def _lends(record: Table, table: Table, name: str) -> bool:
    return not table.spellings(name) and bool(_keys_in(record, name))


def _keys_in(record: Table, name: str) -> list[str]:
    """The record's columns for a name, which may start with the file's own name, as `config.seed` does."""
    if isinstance(name, Either):
        return next(filter(None, (_keys_in(record, each) for each in name.names)), [])
    stem, _, key = name.partition(".")
    return record.spellings(name) or (record.spellings(key) if column_key(stem) in _prefixes(record) else [])


def _prefixes(record: Table) -> set[str]:
    stem = column_key(os.path.basename(record.file).partition(".")[0])
    return {stem, "params"} if stem in ("config", "hparams", "args") else {stem}


class JoinedTable(Table):
    """The rows of a base table, each with the values of some records. The base's own columns come first."""

    def __init__(self, base: Table, records: Sequence[JsonTable]) -> None:
        super().__init__(base.database, base.file, base.path)
        self.suffix = base.suffix
        self._base = base
        self._longer = None if base in records else base
        self.is_one_row = self._longer is None
        self.parts: list[Table] = list(dict.fromkeys([base, *records]))
        self.source_paths = list(dict.fromkeys(path for part in self.parts for path in part.source_paths))
        self.columns = list(self._longer.columns) if self._longer else []
        self.unnamed = base.unnamed
        self._constants: dict[str, dict[str, str]] = {}  # by column: each value, and a file that has it
        self._qualified: dict[str, list[str]] = {}
        own = set(map(column_key, self.columns))
        for record in records:
            for name, value in record.first_record():
                if column_key(name) not in own:
                    self._add_constant(name, value, record.file)
                for full in (f"{prefix}.{name}" for prefix in _prefixes(record)):
                    self._qualified[column_key(full)] = [full]
                    self._constants.setdefault(full, {}).setdefault(value, record.file)
        for part in self.parts:
            self.textual |= part.textual if part is base else part.textual - set(base.columns)
            self.nested |= part.nested if part is base else part.nested - set(base.columns)

    def name_run(self, name: str) -> None:
        if not self.spellings(RUN):
            self._add_constant(RUN, name, self.file)
            self.textual.add(RUN)

    def add_missing_columns(self, names: Iterable[str]) -> None:
        for name in names:
            if not self.spellings(name):
                self._add_constant(alternatives_of(name)[0], "", self.file)

    def _add_constant(self, column: str, value: str, file: str) -> None:
        if column not in self.columns:
            self.columns.append(column)
        self._constants.setdefault(column, {}).setdefault(value, file)

    def columns_with_short_name(self, name: str) -> list[str]:
        own = self._longer.spellings(name) if self._longer else []
        return own or self._qualified.get(column_key(name)) or super().columns_with_short_name(name)

    def column(self, name: str) -> str:
        found = self.spellings(name)
        if self._longer and not any(column in self._constants for column in found):
            return self._longer.column(name)
        return super().column(name)

    def cells(self, wanted: Sequence[TypedColumn]) -> str:
        wanted = [each._replace(column=self.column(each.column)) for each in wanted]
        own = [each for each in wanted if each.column not in self._constants]
        cells = select_cells(
            f"c{own.index(c)}" if c in own else self.database.text(self.constant_cell(c)) for c in wanted
        )
        if not self._longer:
            return cells
        self._longer.columns_no_clause_names = self.columns_no_clause_names
        rows = self._longer.cells_with_plain_numbers(own)
        self.empty_lines = self._longer.empty_lines
        self.printed |= self._longer.printed
        return f"{cells} FROM ({rows})"

    def cells_with_plain_numbers(self, wanted: Sequence[TypedColumn]) -> str:
        return self.cells(wanted)

    def constant_cell(self, wanted: TypedColumn) -> str:
        """The text of a column that comes from a record."""
        wanted = wanted._replace(column=self.column(wanted.column))
        values = {value: file for value, file in self._constants[wanted.column].items() if value}
        if len(values) > 1 and wanted.column not in self.columns_no_clause_names:
            (first, file), (second, other) = list(values.items())[:2]
            message = f"{wanted.column} is {first} here, and {second} in {other}."
            stem = os.path.basename(file).partition(".")[0]
            hint = f"Put the file's name first, as in {stem}.{wanted.column}."
            raise EpistemicError("ambiguous-column", message, hint, file=file)
        value = next(iter(values)) if len(values) == 1 else ""
        if wanted.kind is CellType.NUMBER:
            printed = self.printed.setdefault(wanted.column, PrintedColumn())
            printed.is_constant, value = True, printed.reader(wanted.spread)(0, value)
        return value

    def places(self, rows: Collection[int]) -> dict[int, Place]:
        return self._base.places(rows)

    def first_values(self, column: str) -> list[str]:
        if column in self._constants:
            return list(filter(None, self._constants[column]))
        return self._base.first_values(column)

    def sample(self, column: str) -> list[str]:
        return self.first_values(column) if column in self._constants else self._base.sample(column)

    def switch_to_slower_reader(self) -> bool:
        return self._base.switch_to_slower_reader()

    def fault(self, complaint: str) -> EpistemicError:
        return self._base.fault(complaint)
