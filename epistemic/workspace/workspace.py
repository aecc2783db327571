"""A store, and the folder that it mirrors if it is a cache."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from epistemic.model.diagnostics import Diagnostic, EpistemicError, did_you_mean
from epistemic.store.connect import connect
from epistemic.store.database import Database
from epistemic.store.view import View
from epistemic.workspace import journal
from epistemic.workspace.ara_source import Origin, digest_of
from epistemic.workspace.folder_cache import is_damaged, open_cache
from epistemic.workspace.folder_import import Progress, is_current, mirror


class Workspace:
    """Threads may share one: they take turns."""

    def __init__(
        self, db: Database, origin: Origin | None, name: str | None, progress: Progress | None
    ) -> None:
        self.db, self.origin, self.name, self.progress = db, origin, name, progress
        self.root: str | None = None
        self.turn = threading.RLock()

    @classmethod
    def for_ara(cls, path: str | os.PathLike[str] | None, progress: Progress | None = None) -> "Workspace":
        origin = Origin(path)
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
        names = self.db.column("SELECT name FROM ara ORDER BY name")
        if self.name is not None and self.name not in names:
            hint = did_you_mean(self.name, names, f"It holds {', '.join(names) or 'none'}.")
            raise EpistemicError("unknown-ara", f"this store holds no ARA named {self.name}.", hint)
        return View(self.db, names if self.name is None else [self.name], root=self.root)

    def import_ara(self, path: str | os.PathLike[str], name: str | None, replace: bool) -> list[Diagnostic]:
        from epistemic.store.sync_base import Bases
        from epistemic.store.writer import add_ara
        from epistemic.workspace.sync_state import Sharing

        if self.origin:
            hint = "Give one with --store PATH. To ask a folder, --ara is enough."
            raise EpistemicError("no-store", "an import needs a store to go into.", hint)
        origin = Origin(path)
        name = name or self.name or origin.name
        if os.path.realpath(self.db.location).startswith(origin.path + os.sep):
            raise EpistemicError("store-in-ara", "the store is inside the ARA.", "Keep it beside the ARA.")
        with self.turn, journal.settled(origin.path, shared=True), self.db.writing():
            add_ara(self.db, name)
            self.db.lock_ara(name)
            view = View(self.db, [name])
            differs = _differs(view, origin)
            if differs and not replace:
                hint = "Use `sync` to merge the two, --name to keep both, or --replace to drop the store's."
                raise EpistemicError("ara-exists", f"this store already holds a different {name}.", hint)
            mirror(self.db, name, origin, self.progress, trust_stamps=False)
            refuse_unread(view)
            if differs:  # other folders now share nothing with it, so a sync can't drop their entries
                Bases(self.db, name).forget_all()
            Sharing(self.db, name, origin.path).record(view.files())
            return view.diagnostics() + view.duplicates()

    def interrupt(self) -> None:
        self.db.interrupt()

    def close(self) -> None:
        self.db.close()

    def _refresh(self) -> None:
        origin = self.origin
        if origin and (journal.is_pending(origin.path) or not is_current(self.db, origin.name, origin)):
            with journal.settled(origin.path, shared=True), self.db.writing():
                mirror(self.db, origin.name, origin, self.progress, trust_stamps=True)


def refuse_unread(view: View) -> None:
    """A copy that lacks a file is no copy."""
    for found in view.diagnostics():
        if found.code == "unread-file":
            hint = "Move it out of the ARA; nothing was copied."
            raise EpistemicError(found.code, found.message, hint, file=found.file)


def _differs(view: View, origin: Origin) -> bool:
    held = {file.path: digest_of(file) for file in view.files()}
    return bool(held) and held != {file.path: digest_of(file) for file in origin.read()}
