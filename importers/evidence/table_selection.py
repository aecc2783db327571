"""Opens evidence files, and picks the tables in them that have the columns of a clause."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.file_discovery import EvidenceFile, names_in
from epistemic.importers.evidence.file_formats import read_layouts
from epistemic.importers.evidence.folder_contents import FileRole
from epistemic.importers.evidence.number_formats import Mark
from epistemic.importers.evidence.open_files import OpenFile, lacking_columns
from epistemic.importers.evidence.run_folders import JoinedTable, RunFolder, folder_of, joined_tables
from epistemic.importers.evidence.table import Layouts, Table, alternatives_of, column_key
from epistemic.importers.evidence.trackers.detection import is_settings_file
from epistemic.model.diagnostics import Diagnostic, EpistemicError, nearest
from epistemic.query.language.unparse import unparse_column

FILE = "file"
"""A column of every table, unless it has its own."""
_READ_FIRST = (FileRole.MAIN, FileRole.ARTIFACT)


@dataclass
class TableSelection:
    """The tables that a clause runs on."""

    tables: list[Table] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each other file is left out, by its name."""
    why_none: str = "the evidence has no rows"
    """The nearest miss, with a hint, for when there are no tables."""


class _Miss(NamedTuple):
    """A table, and the columns that it lacks among those of a clause."""

    table: Table
    lacking: list[str]
    names: Sequence[str]
    unread_settings: str | None = None
    """A file such as config.json that lies beside the table's, and is not among the evidence."""

    @property
    def file(self) -> str:
        return self.table.file

    @property
    def problem(self) -> str:
        spelt = (" or ".join(map(unparse_column, alternatives_of(name))) for name in self.lacking)
        return f"no column {', '.join(spelt)}"

    @property
    def hint(self) -> str:
        hint = _column_hint(self.lacking[0], self.table, self.names)
        return hint + f" To join {self.unread_settings} to it, name their folder." * bool(
            self.unread_settings
        )

    def as_error(self) -> EpistemicError:
        return EpistemicError("unknown-column", f"there is {self.problem}.", self.hint, file=self.file)


class EvidenceReader:
    """Holds the open files of one validation or measurement.

    `copy` gives the path of a private copy of a file, which is then read in its place.
    """

    def __init__(
        self,
        database: DuckDB,
        decimal: Mark | None = None,
        copy: Callable[[EvidenceFile], str] | None = None,
    ) -> None:
        self._database, self._decimal, self._copy = database, decimal, copy
        self._files: dict[str, OpenFile] = {}
        self._selected: dict[Table, None] = {}
        self._joins: dict[tuple[object, ...], JoinedTable] = {}

    def open(self, file: EvidenceFile) -> OpenFile:
        def layouts() -> Layouts:
            copy = self._copy(file) if self._copy and not file.is_tracker else None
            yield from read_layouts(self._database, file, self._decimal, copy)

        return self._files.setdefault(file.path, OpenFile(file, layouts()))

    def open_all(self, files: Sequence[EvidenceFile], progress: Callable[[str, int, int], None]) -> None:
        """Opens those that are always read, so that their columns and errors are known without a clause."""
        for done, file in enumerate(files):
            if file.role in _READ_FIRST and file.path not in self._files:
                progress(f"opening {file.name}", done, len(files))
                next(self.open(file).layouts(), None)

    def select(
        self, files: Sequence[EvidenceFile], names: Sequence[str], bound: bool = False
    ) -> TableSelection:
        """The tables that have all these columns. Raises if a file can't be read.

        Ordinary tables come first. Only if none has the columns are trackers found beside them, JSON keyed
        by name and short names tried; and after those, the files of each folder are joined.
        With `bound`, it is an error for a file to lack a column.
        """
        names = [name for name in names if column_key(name) != FILE]
        matches = self._matches([file for file in files if file.role in _READ_FIRST], names)
        if not any(_is_ordinary(file, tables, names) for file, tables in matches.items()):
            matches |= self._matches([file for file in files if file.role is FileRole.FALLBACK], names)
            chosen = [file for file, tables in matches.items() if tables]
        else:
            chosen = [
                file
                for file, tables in matches.items()
                if tables and (bound or file.is_tracker or _is_ordinary(file, tables, names))
            ]
        tables = [table for file in chosen for table in matches[file]] or self._joined(files, names)
        # Where an artifact is evidence, an unreadable one may be too.
        if any(file.role is FileRole.ARTIFACT for file in chosen):
            for error in (self.open(file).error for file in matches):
                if error and error.code != "no-table":
                    raise error
        self._selected.update(dict.fromkeys(tables))
        selection = TableSelection(tables)
        used = {path for table in tables for path in table.source_paths}
        # The other files of a run's folder, or those beside a tracker, need not have the columns.
        are_runs = not chosen or any(file.is_tracker for file in chosen)
        for file in (file for file in files if file.path not in used):
            if matches.get(file) or (file not in matches and file.is_tracker):
                what = "the tracker's runs in it, since " if file.members else ""
                selection.skipped[file.name] = f"{what}a plain table has the columns"
            elif file in matches and (miss := self._nearest_miss(file, names)):
                if bound and file.role is FileRole.MAIN and tables and not (are_runs and file.found):
                    raise miss.as_error()
                if file.role is not FileRole.ARTIFACT:
                    selection.skipped[file.name] = f"it has {miss.problem}"
        if not tables and (miss := self._best_explanation(files, names)):
            if bound or column_spelt_as_arithmetic(miss.table, names):
                raise miss.as_error()
            selection.why_none = f"{miss.file} has {miss.problem}. {miss.hint}"
        return selection

    def tables(self) -> list[Table]:
        """Every table that was selected, and the usual tables of the other files that were opened."""
        used = {path for table in self._selected for path in table.source_paths}
        tables = dict.fromkeys(
            table
            for path, file in self._files.items()
            for position, layout in enumerate(file.read_so_far)
            for table in layout
            if table in self._selected
            or (position == 0 and (path not in used or not self._selected.keys().isdisjoint(layout)))
        )
        return list(tables | self._selected)

    def diagnostics(self) -> list[Diagnostic]:
        errors = [
            error.as_diagnostic("error" if each.is_unusable else "warning")
            for each in self._files.values()
            if (error := each.error) and not (error.code == "no-table" and each.file.found)
        ]
        parts = (
            part for t in self.tables() for part in (t, *(t.parts if isinstance(t, JoinedTable) else ()))
        )
        return [*errors, *dict.fromkeys(diagnostic for part in parts for diagnostic in part.diagnostics)]

    def _matches(
        self, files: Sequence[EvidenceFile], names: Sequence[str]
    ) -> dict[EvidenceFile, list[Table]]:
        matches = {}
        for file in files:
            opened = self.open(file)
            matches[file] = opened.tables_with(names)
            if opened.error and opened.is_unusable:
                raise opened.error
        return matches

    def _joined(self, files: Sequence[EvidenceFile], names: Sequence[str]) -> list[Table]:
        folders: dict[str, RunFolder] = {}
        for file in files:
            if not file.is_tracker and os.path.isfile(file.path):
                records, longer = self.open(file).parts_to_join(names)
                folder = folders.setdefault(path := folder_of(file.name), RunFolder(path, [], []))
                folder.records.extend(records)
                folder.tables.extend(longer)
        # Clauses that join the same files share a table, which is then loaded once.
        return [
            self._joins.setdefault((*table.parts, *table.columns), table)
            for table in joined_tables(list(folders.values()), names)
        ]

    def _nearest_miss(self, file: EvidenceFile, names: Sequence[str]) -> _Miss | None:
        """For the file's table that lacks the fewest of these columns."""
        tables = [table for layout in self.open(file).read_so_far for table in layout]
        table = min(tables, key=lambda table: len(lacking_columns(table, names)), default=None)
        lacking = lacking_columns(table, names) if table else []
        return _Miss(table, lacking, names) if table and lacking else None

    def _best_explanation(self, files: Sequence[EvidenceFile], names: Sequence[str]) -> _Miss | None:
        """Why no table has these columns. A name that is in no file at all is the likeliest cause."""
        tables = [table for file in files for layout in self.open(file).read_so_far for table in layout]
        nowhere = [name for name in names if not any(table.spellings(name) for table in tables)]
        for table in tables:
            if (lacking := lacking_columns(table, names)) and column_spelt_as_arithmetic(table, names):
                return _Miss(table, lacking, names)
        misses = list(filter(None, (self._nearest_miss(file, names) for file in files)))
        best = min(misses, key=lambda miss: len(miss.lacking), default=None)
        if best and nowhere and not nearest(nowhere[0], best.table.columns):
            alike = nearest(nowhere[0], {column for table in tables for column in table.columns})
            best = next((miss for miss in misses if alike in miss.table.columns), best)
        if not best:
            return None
        return best._replace(
            lacking=nowhere or best.lacking, unread_settings=_settings_beside(best.file, files)
        )


def has_column(table: Table, name: str) -> bool:
    return column_key(name) == FILE or bool(table.spellings(name))


def column_spelt_as_arithmetic(table: Table, names: Sequence[str]) -> str | None:
    """A column such as `val/loss`, if a clause names its parts, and so takes it for a division."""
    keys = set(map(column_key, names))
    for column in table.columns:
        parts = column_key(column).replace("*", "/").replace("+", "/").split("/")
        if len(parts) > 1 and keys.issuperset(parts):
            return column
    return None


def _is_ordinary(file: EvidenceFile, tables: Sequence[Table], names: Sequence[str]) -> bool:
    """Whether the file has these columns as it stands: under their full names, and not in a tracker."""
    return not file.is_tracker and any(
        not table.is_fallback and all(any(map(table.columns_named, alternatives_of(name))) for name in names)
        for table in tables
    )


def _settings_beside(name: str, files: Sequence[EvidenceFile]) -> str | None:
    paths = {file.path for file in files}
    folder = next(
        (os.path.dirname(file.path) for file in files if file.name == name and not file.is_tracker), ""
    )
    settings = filter(is_settings_file, names_in(folder))
    return next((each for each in settings if os.path.join(folder, each) not in paths), None)


def _column_hint(name: str, table: Table, names: Sequence[str]) -> str:
    if column := column_spelt_as_arithmetic(table, names):
        return f"{column} is taken for arithmetic. For the column, write {unparse_column(column)}."
    name = alternatives_of(name)[0]
    if match := nearest(name, table.columns):
        return f"Did you mean {unparse_column(match)}?"
    if "-" in name and has_column(table, name.partition("-")[0]):
        return f"To subtract, write {name.replace('-', ' - ')}."
    for column in table.columns:
        if name.casefold() in map(str.casefold, table.example_values(column)):
            return f'If you mean the value of {unparse_column(column)}, write "{name}".'
    listed = [unparse_column(column) for column in table.columns if column]
    return f"Its columns are {', '.join(listed[:12])}{', …' * (len(listed) > 12)}."
