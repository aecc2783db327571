"""One write: locked, applied to the store, then journalled into the folder if there is one."""

import difflib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from epistemic.discipline.entry_lookup import refuse_foreign
from epistemic.importers.ara_file import read_chunks
from epistemic.model.ara_files import File, Mode
from epistemic.model.changeset import Edit, PutBytes, SetFields
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.upstream_names import PIN_FILE, UPSTREAM
from epistemic.store.file_reads import FileStatus
from epistemic.store.view import View
from epistemic.store.writer import ChunkPatch, Writer, add_ara
from epistemic.workspace import journal
from epistemic.workspace.ara_source import digest_of
from epistemic.workspace.folder_import import is_current, refresh_cache
from epistemic.workspace.verified_edits import path_of, rewrite
from epistemic.workspace.workspace import Workspace

_LARGEST_DIFFED = 200_000  # bytes of a new file
_ATTEMPTS = 5
_Result = TypeVar("_Result")


class _CachingView(View):
    """Caches the status of each file. Under the write lock, no one else can change it."""

    has_drift = True  # to assume that lines have moved is quicker than to ask after each edit

    def __init__(self, view: View) -> None:
        super().__init__(view.db, view.aras, view.folder, view.root)
        self.statuses: dict[str, FileStatus] = view.statuses if isinstance(view, _CachingView) else {}

    def status_of(self, path: str) -> FileStatus:
        if path not in self.statuses:
            self.statuses[path] = super().status_of(path)
        return self.statuses[path]


class Transaction:
    def __init__(self, workspace: Workspace, remember: bool) -> None:
        self._view = _CachingView(workspace.view())
        self._writer = Writer(workspace.db, self._view.only_ara())
        self._remember = remember
        self.before: dict[str, File | None] = {}

    @property
    def view(self) -> View:
        """Shows the changes made so far."""
        self.link()
        return self._view

    def link(self) -> None:
        """Brings links up to date. It is put off until they may be read, so that edits share the cost."""
        self._writer.finish()

    def apply(self, edit: Edit) -> None:
        path = path_of(edit)
        if isinstance(edit, PutBytes):
            held = self._view.mode_of(path)
            self.put_file(File(path, edit.data, Mode.EXECUTABLE if held is Mode.EXECUTABLE else Mode.FILE))
            return
        if isinstance(edit, SetFields):
            refuse_foreign(self._view, edit.entry)
        self._touch(path)
        if path.lower().endswith(".md"):  # its summary tables are found by their links
            self.link()
        change = rewrite(self._view, edit)
        if isinstance(change, ChunkPatch):
            self._writer.patch_chunk(path, change)
        elif change.stop is None:
            self._writer.put_file(path, self._view.mode_of(path) or Mode.FILE, change.chunks)
        elif change.chunks:
            self._writer.splice(path, change.start, change.stop, change.chunks)
        self._changed(path)

    def put_file(self, file: File) -> None:
        self._touch(file.path)
        self._writer.put_file(file.path, file.mode, read_chunks(file), digest_of(file))
        self._changed(file.path)

    def remove_file(self, path: str) -> None:
        self._touch(path)
        self._writer.remove_file(path)
        self._changed(path)

    def changes(self) -> dict[str, File | None]:
        """The files that now differ, as they now are."""
        after = {path: self._view.file(path) for path in self.before}
        return {path: file for path, file in after.items() if file != self.before[path]}

    def diff(self) -> str:
        return "".join(_diff(path, self.before[path], file) for path, file in self.changes().items())

    def _touch(self, path: str) -> None:
        if self._remember and path not in self.before:
            self.before[path] = self._view.file(path)
        if self._view.mode_of(path):
            return
        parts = path.split("/")
        for folder in ("/".join(parts[:depth]) for depth in range(1, len(parts))):
            mode = self._view.mode_of(folder)
            if mode is Mode.FOLDER:  # it is empty no longer
                self._writer.remove_file(folder)
                self._changed(folder)
            elif mode:
                raise EpistemicError(
                    "unsafe-path", f"{folder} is a file or a link, and not a folder.", file=path
                )

    def _changed(self, path: str) -> None:
        self._view.statuses.pop(path, None)
        self._view = _CachingView(self._view)  # it may now name another ARA


class _DryRunError(Exception):
    """Rolls the transaction back."""


@contextmanager
def writing(workspace: Workspace, *, dry_run: bool = False) -> Iterator[Transaction]:
    """All that is done within lands, or none of it. With `dry_run`, none."""
    db, origin, folder = workspace.db, workspace.origin, workspace.folder
    if origin and not folder:
        raise EpistemicError("read-only", "an archive can't be written to.", "Export it to a folder first.")
    if folder and _is_pin(folder):
        hint = "It is replaced by `epistemic update`. Write in the ARA that holds it."
        raise EpistemicError("read-only", "this folder is a pinned copy of another ARA.", hint)
    with workspace.turn, ExitStack() as stack, suppress(_DryRunError):
        if origin:
            stack.enter_context(journal.locked_and_recovered(origin.path, shared=dry_run))
            if not is_current(db, origin.name, origin):
                with db.writing():
                    refresh_cache(db, origin.name, origin, workspace.progress)
        landed = False
        try:
            with db.writing():
                if origin:
                    add_ara(db, origin.name)  # an empty folder has had nothing to import
                transaction = Transaction(workspace, remember=dry_run or origin is not None)
                yield transaction
                if dry_run:
                    raise _DryRunError
                transaction.link()
                if folder and (changes := transaction.changes()):
                    journal.commit(folder, transaction.before, changes)
                    landed = True
                    _note_digests(transaction.view, changes)
        except EpistemicError:
            if not landed:  # once the folder has it, a cache that could not follow just reads it again
                raise


def transact(workspace: Workspace, work: Callable[[Transaction], _Result], *, dry_run: bool) -> _Result:
    """Does the work as one write, and gives its result. If a file is edited meanwhile, it starts again."""

    def attempt() -> _Result:
        with writing(workspace, dry_run=dry_run) as transaction:
            result = work(transaction)
        return result  # noqa: RET504  (a dry run leaves the block by an exception)

    for _ in range(_ATTEMPTS - 1):
        with suppress(journal.OutsideEditError):
            return attempt()
    return attempt()


def _is_pin(folder: str) -> bool:
    return os.path.basename(os.path.dirname(folder)) == UPSTREAM and os.path.exists(
        os.path.join(folder, PIN_FILE)
    )


def _note_digests(view: View, files: dict[str, File | None]) -> None:
    """So that the next look at the folder finds these files known, and does not parse them again."""
    for path, file in files.items():
        if file:
            view.db.set_digest(view.only_ara(), path, digest_of(file))


def _diff(path: str, before: File | None, after: File | None) -> str:
    old, new = (file.data if file else b"" for file in (before, after))
    if b"\0" in new or (not before and len(new) > _LARGEST_DIFFED):
        return f"--- /dev/null\n+++ b/{path}\n({len(new):,} bytes)\n"
    old_lines, new_lines = (
        [line.decode(errors="replace") for line in data.splitlines()] for data in (old, new)
    )
    names = (f"a/{path}" if before else "/dev/null", f"b/{path}" if after else "/dev/null")
    return "".join(
        f"{line}\n" for line in difflib.unified_diff(old_lines, new_lines, *names, lineterm="", n=2)
    )
