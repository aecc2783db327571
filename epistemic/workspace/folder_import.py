"""Makes an ARA in a store the same as a folder, reading only the files that changed."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

from epistemic.importers.folder import UNSURE
from epistemic.model.ara_files import File
from epistemic.store.database import Database
from epistemic.store.view import View
from epistemic.workspace.ara_source import Origin, digest_of

if TYPE_CHECKING:
    from epistemic.store.writer import Writer

Progress: TypeAlias = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is."""

_LONG_FILE = 2**16  # bytes; a shorter one is simply read again


def is_current(db: Database, name: str, origin: Origin) -> bool:
    known = dict(db.rows("SELECT path, stamp FROM file WHERE ara = ?", (name,)))
    stamps = origin.stamps(known)
    return stamps == known and UNSURE not in stamps.values()


def mirror(db: Database, name: str, origin: Origin, progress: Progress | None, *, trust_stamps: bool) -> None:
    """Within the caller's transaction. A file that was only touched costs a hash, and no parse."""
    rows = db.rows("SELECT path, stamp, digest FROM file WHERE ara = ?", (name,))
    known = {path: stamp if trust_stamps else None for path, stamp, _ in rows}
    digests = {path: digest for path, _, digest in rows}
    stamps = origin.stamps(known)
    suspects = {path for path, stamp in stamps.items() if stamp == UNSURE or stamp != known.get(path)}
    gone = (known.keys() - stamps.keys()) | suspects
    loader = _Loader(db, name, progress, origin.size_of(suspects) if progress else 0)
    with no_collection():
        for file in origin.read(suspects):
            gone.remove(file.path)
            stamp, digest = stamps[file.path] if trust_stamps else None, digest_of(file)
            if digest == digests.get(file.path):
                db.run("UPDATE file SET stamp = ? WHERE ara = ? AND path = ?", (stamp, name, file.path))
            elif not (file.path in digests and loader.amend(file, digest, stamp)):
                loader.load(file, digest, stamp)
        loader.finish(gone & known.keys())


class _Loader:
    """Loads the parsers and the schema only once there is a file for them."""

    def __init__(self, db: Database, name: str, progress: Progress | None, size: int) -> None:
        self._db, self._name, self._progress, self._size = db, name, progress, size
        self._done = 0.0
        self._writer: Writer | None = None

    def load(self, file: File, digest: str, stamp: str | None) -> None:
        """Reading a file counts for half of its size, and storing it for the other half."""
        from epistemic.importers.ara_file import read_chunks

        half = len(file.data) / 2
        self._report(f"reading {file.path}")
        chunks = read_chunks(file, lambda share: self._report(f"reading {file.path}", share * half))
        self._done += half

        def on_stored(size: int) -> None:
            self._done += size / 2
            self._report(f"storing {file.path}")

        self._open().put_file(file.path, file.mode, chunks, digest, stamp, on_stored)

    def amend(self, file: File, digest: str, stamp: str | None) -> bool:
        """Stores only the entry that changed in a long file, if that is all that did."""
        from epistemic.workspace.incremental_reload import local_edit

        edit = local_edit(View(self._db, [self._name]), file) if len(file.data) > _LONG_FILE else None
        if edit is None:
            return False
        position, chunk = edit
        self._open().splice(file.path, position, position + 1, [chunk])
        sql = "UPDATE file SET digest = ?, stamp = ? WHERE ara = ? AND path = ?"
        self._db.run(sql, (digest, stamp, self._name, file.path))
        self._done += len(file.data)
        return True

    def finish(self, gone: set[str]) -> None:
        for path in gone:
            self._open().remove_file(path)
        if self._writer:
            self._report("linking")
            self._writer.finish()

    def _open(self) -> "Writer":
        from epistemic.store.writer import Writer, add_ara

        if not self._writer:
            add_ara(self._db, self._name)
            self._writer = Writer(self._db, self._name)
        return self._writer

    def _report(self, doing: str, under_way: float = 0) -> None:
        if self._progress:
            done = int(self._done + under_way)
            self._progress(doing, done, max(done, self._size))


@contextmanager
def no_collection() -> Iterator[None]:
    """A large ARA makes millions of objects and no cycles; the collector would scan them over and over."""
    if was_enabled := gc.isenabled():  # else it is another thread's to switch on, perhaps at this instant
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
