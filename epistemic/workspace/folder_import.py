"""Makes an ARA in a store the same as a folder, reading only the files that changed."""

import gc
import os
import re
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from epistemic.importers.folder import SKIPPED, UNSURE
from epistemic.importers.gitignore import is_gitignore
from epistemic.model.ara_files import Chunk, File
from epistemic.model.kinds import KINDS, TREE
from epistemic.model.upstream_names import PIN_FILE, UPSTREAM
from epistemic.store.database import Database
from epistemic.store.file_reads import FileState
from epistemic.store.view import View
from epistemic.workspace.ara_source import AraSource, digest_of

if TYPE_CHECKING:
    from epistemic.store.writer import Writer

Progress: TypeAlias = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is."""

_LONG_FILE = 2**16  # bytes; a shorter one is simply read again
_Value = TypeVar("_Value")
# These are read even if ignored, since a write may add to them or quote from them.
_NEVER_SKIPPED = re.compile(r"(logic|trace|staging|evidence)(/.*)?|src|src/world|upstream", re.IGNORECASE)


def is_current(db: Database, name: str, origin: AraSource) -> bool:
    """Whether the cache matches the folder. No .gitignore is parsed: the cache knows what it skipped."""
    known = {path: stamp for path, (_, stamp) in View(db, [name]).file_states().items()}
    stamps = origin.stamps(known, lambda path: known.get(path) == SKIPPED)
    return stamps == known and UNSURE not in stamps.values()


def refresh_cache(db: Database, name: str, origin: AraSource, progress: Progress | None) -> None:
    """Brings a folder's cache up to date, within the caller's transaction.

    An ignored file is cached with no entries. An ignored folder is not looked into, and is cached as empty.
    """
    from epistemic.workspace.ignored_files import IgnoredFiles, apply_ignore_rules

    view = View(db, [name])
    known = view.file_states()
    ignored = IgnoredFiles(origin.file_reader(), view.entries_naming_files)

    def can_skip(folder: str) -> bool:
        if _NEVER_SKIPPED.fullmatch(folder) or not ignored.is_ignored(folder, is_folder=True):
            return False
        top = folder.split("/")[:2]
        return top[0] != UPSTREAM or not os.path.exists(os.path.join(origin.path, *top, PIN_FILE))

    stamps = origin.stamps({}, can_skip)
    if not any(map(is_gitignore, (*known, *stamps))):
        _Loader(db, name, origin, progress).update(known, stamps)
        return
    # The other files come first, since their entries say which of the ignored ones are cited.
    first = {
        path for path in {*known, *stamps} if stamps.get(path) != SKIPPED and not ignored.is_ignored(path)
    }
    _Loader(db, name, origin, progress).update(_only(first, known), _only(first, stamps))
    if any(stamp == SKIPPED and ignored.may_be_cited_within(path) for path, stamp in stamps.items()):
        stamps = origin.stamps({}, lambda path: can_skip(path) and not ignored.may_be_cited_within(path))
    rest = {*known, *stamps} - first
    _Loader(db, name, origin, progress, unparsed=rest).update(_only(rest, known), _only(rest, stamps))
    apply_ignore_rules(view, ignored)


def import_files(
    db: Database, name: str, origin: AraSource, progress: Progress | None, paths: set[str], keep: set[str]
) -> None:
    """Makes a store's ARA hold these files of the origin. Of the rest that it holds, only `keep` stay."""
    known = View(db, [name]).file_states()
    replaced = known.keys() - (keep - paths)
    _Loader(db, name, origin, progress).update(_only(replaced, known), dict.fromkeys(paths))


def _only(paths: set[str], values: Mapping[str, _Value]) -> dict[str, _Value]:
    return {path: value for path, value in values.items() if path in paths}


class _Loader:
    """Copies files into a store. It imports the parsers and the writer only once a file has changed."""

    def __init__(
        self,
        db: Database,
        name: str,
        origin: AraSource,
        progress: Progress | None,
        unparsed: Container[str] = (),
    ) -> None:
        self._db, self._name, self._origin, self._progress = db, name, origin, progress
        self._unparsed = unparsed
        self._size, self._done = 0, 0.0
        self._writer: Writer | None = None

    def update(self, known: Mapping[str, FileState], stamps: Mapping[str, str | None]) -> None:
        """Replaces the `known` files with those in `stamps`. One that was only touched is not parsed."""
        suspects = {
            path
            for path, stamp in stamps.items()
            if stamp in (None, UNSURE) or path not in known or stamp != known[path].stamp
        }
        gone = (known.keys() - stamps.keys()) | suspects
        self._size = self._origin.size_of(suspects)
        with garbage_collection_paused(), self._db.sparing_memory(self._size):
            for file in self._origin.read(suspects):
                gone.remove(file.path)
                stamp, digest = stamps[file.path], digest_of(file)
                if file.path in known and digest == known[file.path].digest:
                    self._db.set_stamp(self._name, file.path, digest, stamp)
                elif file.path in self._unparsed:
                    self._open().put_file(file.path, file.mode, [Chunk(file.data)], digest, stamp)
                elif not (file.path in known and self._reload_part(file, digest, stamp)):
                    self._load(file, digest, stamp)
            self._finish(gone & known.keys())

    def _load(self, file: File, digest: str, stamp: str | None) -> None:
        from epistemic.importers.ara_file import reading_of

        doing, size = f"reading {file.path}", len(file.data)
        self._report(doing)
        reading = reading_of(file, lambda share: self._report(doing, share * size))
        self._open().load_file(file.path, file.mode, reading, digest, stamp)
        self._done += size

    def _reload_part(self, file: File, digest: str, stamp: str | None) -> bool:
        """Reads only the part of a long file that changed, if the rest is sure to say what it did."""
        view = View(self._db, [self._name])
        if len(file.data) <= _LONG_FILE or view.mode_of(file.path) is not file.mode:
            return False
        if not (self._reload_node(view, file) or self._reload_chunks(view, file)):
            return False
        self._db.set_stamp(self._name, file.path, digest, stamp)
        self._done += len(file.data)
        return True

    def _reload_node(self, view: View, file: File) -> bool:
        if file.path != TREE:
            return False
        from epistemic.workspace.node_reload import node_edit

        if patch := node_edit(view, file):
            self._open().patch_chunk(file.path, patch)
        return patch is not None

    def _reload_chunks(self, view: View, file: File) -> bool:
        if file.path in (TREE, KINDS["observation"].home):
            from epistemic.workspace.list_reload import local_edit
        elif file.path.lower().endswith(".md"):
            from epistemic.workspace.markdown_reload import local_edit
        else:
            return False
        if (edit := local_edit(view, file)) is None:
            return False
        positions, chunks = edit
        self._open().splice(file.path, positions.start, positions.stop, chunks)
        return True

    def _finish(self, gone: set[str]) -> None:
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
def garbage_collection_paused() -> Iterator[None]:
    """Pauses the garbage collector, which would scan a large ARA's millions of objects over and over."""
    if was_enabled := gc.isenabled():  # if not, another thread paused it and will resume it
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
