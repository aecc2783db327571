"""A store, and the folder that it mirrors if it is a cache."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from epistemic.model.diagnostics import Diagnostic, EpistemicError, did_you_mean
from epistemic.model.upstream_names import KEY_SEPARATOR, is_pin_key
from epistemic.store.connect import connect
from epistemic.store.database import Database
from epistemic.store.view import View
from epistemic.workspace import journal
from epistemic.workspace.ara_source import AraSource, digest_of
from epistemic.workspace.folder_cache import is_damaged, open_cache
from epistemic.workspace.folder_import import Progress, import_files, is_current, refresh_cache


class Workspace:
    """Threads may share one: they take turns."""

    def __init__(
        self, db: Database, origin: AraSource | None, name: str | None, progress: Progress | None
    ) -> None:
        self.db, self.origin, self.name, self.progress = db, origin, name, progress
        self.root: str | None = None
        self.turn = threading.RLock()
        self._ignore_rules_checked = False

    @classmethod
    def for_ara(cls, path: str | os.PathLike[str] | None, progress: Progress | None = None) -> "Workspace":
        origin = AraSource(path)
        return cls(open_cache(origin.path), origin, origin.name, progress)

    @classmethod
    def at(
        cls, location: str, name: str | None, create: bool, progress: Progress | None = None
    ) -> "Workspace":
        return cls(connect(location, create=create), None, name, progress)

    @property
    def folder(self) -> str | None:
        return self.origin.path if self.origin and not self.origin.is_archive else None

    @contextmanager
    def reading(self) -> Iterator[View]:
        """One snapshot, as fresh as the folder."""
        with self.turn:
            try:
                self._refresh()
                with self.db.reading():
                    yield self.view()
            except EpistemicError as error:
                if self.origin and is_damaged(error):
                    self.db = open_cache(self.origin.path, afresh=True)
                    error.hint = "The cache was damaged and has been dropped. Ask again."
                raise

    def view(self) -> View:
        """For use within a transaction."""
        if self.origin:
            return View(self.db, [self.origin.name], self.folder, self.root)
        if self.name is not None and not is_pin_key(self.name) and self.db.has_ara(self.name):
            return View(self.db, [self.name], root=self.root)
        names = self.db.ara_names()
        if self.name is not None:
            hint = did_you_mean(self.name, names, f"It holds {', '.join(names) or 'none'}.")
            raise EpistemicError("unknown-ara", f"this store holds no ARA named {self.name}.", hint)
        return View(self.db, names, root=self.root)

    def import_ara(
        self, path: str | os.PathLike[str], name: str | None, replace: bool, include_ignored: bool = False
    ) -> list[Diagnostic]:
        from epistemic.store.sync_tables import SyncTables
        from epistemic.store.writer import add_ara
        from epistemic.workspace.ignored_files import IgnoredFiles, apply_ignore_rules
        from epistemic.workspace.sync_base import SyncBase

        if self.origin:
            hint = "Give one with --store PATH. To ask a folder, --ara is enough."
            raise EpistemicError("no-store", "an import needs a store to go into.", hint)
        origin = AraSource(path)
        name = name or self.name or origin.name
        if is_pin_key(name):
            raise EpistemicError("invalid-name", f"a name may not hold {KEY_SEPARATOR}.", "Give another.")
        self.refuse_store_inside(origin)
        locked = journal.locked_and_recovered(origin.path, shared=True)
        with self.turn, locked, self.db.writing(), self.db.sparing_memory():
            add_ara(self.db, name)
            self.db.lock_ara(name)
            view = View(self.db, [name])
            ignored, modes = IgnoredFiles.in_origin(origin), origin.modes()
            left_out = ignored.left_out_of(modes)
            paths = set(modes) if include_ignored else modes.keys() - left_out
            ignored_in_store = IgnoredFiles.in_store(view).left_out_of(view.paths())
            differs = _differs(view, origin, paths, left_out | ignored_in_store)
            if differs and not replace:
                hint = "Use `sync` to merge the two, --name to keep both, or --replace to drop the store's."
                raise EpistemicError("ara-exists", f"this store already holds a different {name}.", hint)
            import_files(self.db, name, origin, self.progress, paths, set() if differs else ignored_in_store)
            refuse_unread(view)
            apply_ignore_rules(view)
            if differs:  # other folders now share nothing with it, so a sync can't drop their entries
                SyncTables(self.db, name).forget_all()
            SyncBase(self.db, name, origin.path).record(view.files())
            return view.diagnostics() + view.duplicates() + ignored.note(left_out - paths)

    def refuse_store_inside(self, origin: AraSource) -> None:
        if os.path.realpath(self.db.location).startswith(origin.path + os.sep):
            raise EpistemicError("store-in-ara", "the store is inside the ARA.", "Keep it beside the ARA.")

    def interrupt(self) -> None:
        self.db.interrupt()

    def close(self) -> None:
        self.db.close()

    def _refresh(self) -> None:
        origin = self.origin
        if origin and (journal.is_pending(origin.path) or not is_current(self.db, origin.name, origin)):
            with journal.locked_and_recovered(origin.path, shared=True), self.db.writing():
                refresh_cache(self.db, origin.name, origin, self.progress)
        elif not origin and not self._ignore_rules_checked:
            self._apply_new_ignore_rules()
            self._ignore_rules_checked = True

    def _apply_new_ignore_rules(self) -> None:
        """A store that an earlier release filled holds entries from ignored files, which this drops."""
        with self.db.reading():
            names = self.view().aras_with_unstamped_gitignore()
        for name in names:
            from epistemic.workspace.ignored_files import apply_ignore_rules

            with suppress(EpistemicError), self.db.writing():  # someone who may only read still gets answers
                self.db.lock_ara(name)
                apply_ignore_rules(View(self.db, [name]))


def refuse_unread(view: View) -> None:
    """Refuses to copy an ARA of which a file could not be read."""
    for found in view.diagnostics():
        if found.code == "unread-file":
            hint = "Move it out of the ARA; nothing was copied."
            raise EpistemicError(found.code, found.message, hint, file=found.file)


def _differs(view: View, origin: AraSource, paths: set[str], ignored: set[str]) -> bool:
    """Whether importing these paths would change what the store holds. Either may lack an ignored file."""
    held = {file.path: digest_of(file) for file in view.files()}
    if not held:
        return False
    incoming = {file.path: digest_of(file) for file in origin.read(paths)}
    compared = {*held, *incoming} - (ignored & (held.keys() ^ incoming.keys()))
    return any(held.get(path) != incoming.get(path) for path in compared)
