"""An evidence file that is open, with the layouts in which it has been read."""

from collections.abc import Sequence
from typing import TypeGuard

from epistemic.importers.evidence.file_discovery import EvidenceFile
from epistemic.importers.evidence.folder_contents import FileRole
from epistemic.importers.evidence.json_records import JsonTable
from epistemic.importers.evidence.table import Layouts, Table, alternatives_of
from epistemic.importers.evidence.trackers.run_tables import names_a_step
from epistemic.model.diagnostics import EpistemicError


class OpenFile:
    """One evidence file. Its layouts are read as they are needed, and each only once."""

    def __init__(self, file: EvidenceFile, layouts: Layouts) -> None:
        self.file = file
        self.read_so_far: list[Sequence[Table]] = []
        self.error: EpistemicError | None = None
        self._unread = layouts
        self._searched_for: dict[Table, set[str]] = {}

    @property
    def is_unusable(self) -> bool:
        """Whether its error must stop a clause. A file that holds no table, or a stray artifact, does not."""
        is_optional = self.file.role in (FileRole.ARTIFACT, FileRole.SETTINGS)
        return self.error is not None and self.error.code != "no-table" and not is_optional

    def layouts(self) -> Layouts:
        position = 0
        while position < len(self.read_so_far) or self._read_another():
            yield self.read_so_far[position]
            position += 1

    def tables_with(self, names: Sequence[str]) -> list[Table]:
        """From the first layout that has these columns; if possible, one in which none holds lists."""
        with_lists: list[Table] = []
        for layout in self.layouts():
            self._find_late_columns(layout, names)
            tables = [table for table in layout if not lacking_columns(table, names)]
            if tables and all(_has_plain_column(table, name) for table in tables for name in names):
                return tables
            with_lists = with_lists or tables
            if self.file.is_tracker and not names_a_step(each for n in names for each in alternatives_of(n)):
                break  # its other layout is every step of every run
        return with_lists

    def parts_to_join(self, names: Sequence[str]) -> tuple[list[JsonTable], list[Table]]:
        """Its one record, if it is one, and its longer tables, such as those that lists of values make."""
        self.tables_with(names)  # reads the other layouts, and finds the columns that first appear late
        layouts = [[table for table in layout if not _is_one_record(table)] for layout in self.read_so_far]
        records = [table for layout in self.read_so_far for table in layout if _is_one_record(table)]
        if layouts and layouts[0]:
            return records, layouts[0]
        others = [name for name in names if not any(_has_plain_column(record, name) for record in records)]
        for layout in layouts:
            if longer := [table for table in layout if any(_has_plain_column(table, n) for n in others)]:
                return [], longer
        return records, []

    def _read_another(self) -> bool:
        try:
            self.read_so_far.append(next(self._unread))
        except StopIteration:
            return False
        except EpistemicError as error:
            # The other layouts of a file are guesses, so one that fails says nothing against the file.
            if self.file.is_tracker or not self.read_so_far:
                self.error = error
            return False
        return True

    def _find_late_columns(self, layout: Sequence[Table], names: Sequence[str]) -> None:
        for table in layout:
            searched = self._searched_for.setdefault(table, set())
            try:
                if new := [name for name in names if name not in searched]:
                    searched.update(new)
                    table.find_late_columns(new)
            except EpistemicError as error:
                self.error = error


def lacking_columns(table: Table, names: Sequence[str]) -> list[str]:
    return [name for name in names if not table.spellings(name)]


def _is_one_record(table: Table) -> TypeGuard[JsonTable]:
    return isinstance(table, JsonTable) and table.is_one_record


def _has_plain_column(table: Table, name: str) -> bool:
    """Whether it has this column, and that holds no lists or objects."""
    return bool(columns := table.spellings(name)) and table.nested.isdisjoint(columns)
