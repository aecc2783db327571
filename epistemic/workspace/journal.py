"""Changes several files of a folder atomically: all of them or none, even if the process dies.

New contents are first written in full under `.epistemic/`, so a full disk stops a write before it
has changed anything. Renaming the journal into place commits it. What is left is renames, which
the next command can finish.
"""

import errno
import hashlib
import json
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple, TypeAlias

from epistemic.export.ownership import copy_owner, give_to_folder_owner, make_folders
from epistemic.importers.folder import read_file
from epistemic.model.ara_files import OWN_FOLDER, File, Mode
from epistemic.model.diagnostics import EpistemicError
from epistemic.workspace.ara_source import digest_of
from epistemic.workspace.folder_lock import locked

Files: TypeAlias = Mapping[str, File | None]

_JOURNAL = "journal.json"
_STAGED = "staged-"
_VERSION = 1


class OutsideEditError(EpistemicError):
    """A file changed between being read and being written. Nothing of the batch is in the folder."""

    def __init__(self, path: str) -> None:
        super().__init__("outside-edit", "this file was edited during the write.", "Try again.", file=path)


class FileChange(NamedTuple):
    """A file, with its digest before and after. None: it is not there."""

    path: str
    before: str | None
    after: str | None


class _OutsideEdit(NamedTuple):
    """Someone else wrote to a file. If our rename replaced their version, that is here."""

    overwritten: dict[str, File | None]


def is_pending(folder: str) -> bool:
    return os.path.exists(_journal_path(folder, _JOURNAL))


@contextmanager
def locked_and_recovered(folder: str, *, shared: bool = False) -> Iterator[None]:
    """Locks the folder, with any interrupted write finished."""
    while True:
        with locked(folder, shared=shared):
            if not is_pending(folder):
                yield
                return
        with locked(folder):
            if is_pending(folder):
                _finish(folder)


def commit(folder: str, before: Files, after: Files) -> None:
    """Writes the files in `after`. The caller holds the lock; `before` has those paths as they were read."""
    steps = _begin(folder, before, after)
    with _errors_after_commit():
        for count, step in enumerate(steps):
            if edited := _put_unless_edited(folder, step):
                # Someone wrote between two of our renames. Going back is a batch like any other.
                undone = {done.path: before[done.path] for done in steps[:count]} | edited.overwritten
                back = _begin(folder, {path: after[path] for path in undone}, undone, check=False)
                _roll_forward(folder, back)
                raise OutsideEditError(step.path)
        _end(folder, steps)


def _begin(folder: str, before: Files, after: Files, *, check: bool = True) -> list[FileChange]:
    steps = [FileChange(path, _digest(before[path]), _digest(file)) for path, file in after.items()]
    pending = _journal_path(folder, f"{_STAGED}journal")
    try:
        _make_journal_folder(folder)
        if check:
            _remove_staged_files(folder)
        for step in steps:
            _stage(folder, step, after[step.path])
        _write(pending, json.dumps({"version": _VERSION, "steps": steps}).encode())
        _sync_folder(_journal_path(folder))
        for step in steps:
            if check and _digest(read_file(folder, step.path)) != step.before:
                raise OutsideEditError(step.path)
        os.replace(pending, _journal_path(folder, _JOURNAL))
    except OSError as error:
        if not check:
            raise
        _remove_staged_files(folder)
        message = f"{folder} could not be written: {error.strerror}."
        raise EpistemicError("write-failed", message, "Nothing was changed.") from error
    with _errors_after_commit():
        _sync_folder(_journal_path(folder))
    return steps


def _make_journal_folder(folder: str) -> None:
    if os.path.islink(_journal_path(folder)):
        raise EpistemicError("unsafe-path", f"{OWN_FOLDER} is a link.", "Remove it.")
    if not os.path.isdir(_journal_path(folder)):
        os.mkdir(_journal_path(folder))
        with suppress(OSError):  # whoever may write the ARA, such as its group, must be able to write here
            os.chmod(_journal_path(folder), stat.S_IMODE(os.stat(folder).st_mode))
    copy_owner(folder, _journal_path(folder))
    if not os.path.exists(_journal_path(folder, ".gitignore")):
        _remove_staged_files(folder)
        _write(_journal_path(folder, f"{_STAGED}ignore"), b"*\n")
        os.replace(_journal_path(folder, f"{_STAGED}ignore"), _journal_path(folder, ".gitignore"))
        _sync_folder(folder)


def _stage(folder: str, step: FileChange, file: File | None) -> None:
    place, staged = _path_in_ara(folder, step.path), _staged_path(folder, step)
    directory = next(reversed(list(_parents(folder, step.path))))
    for needed in (directory, place) if os.path.isfile(place) else (directory,):
        if not os.access(needed, os.W_OK):  # a rename would get round it, or fail past the commit
            raise PermissionError(errno.EACCES, f"{os.path.relpath(needed, folder)} is read-only")
    if file is None or file.mode is Mode.FOLDER:
        return
    if file.mode is Mode.LINK:
        os.symlink(os.fsdecode(file.data), staged)
    else:
        _write(staged, file.data)
    copy_owner(place if os.path.lexists(place) else directory, staged)
    if file.mode is not Mode.LINK:
        os.chmod(staged, _permissions(place if os.path.isfile(place) else staged, file.mode))


def _permissions(path: str, mode: Mode) -> int:
    """The permissions of `path`, changed only if the file becomes executable or stops being so."""
    bits = stat.S_IMODE(os.stat(path).st_mode)
    if bool(bits & stat.S_IXUSR) == (mode is Mode.EXECUTABLE):
        return bits
    return bits | (bits & 0o444) >> 2 if mode is Mode.EXECUTABLE else bits & ~0o111


def _put_unless_edited(folder: str, step: FileChange) -> _OutsideEdit | None:
    place = _path_in_ara(folder, step.path)
    watched = os.name == "posix" and os.path.isfile(place) and not os.path.islink(place)
    # Held open, the old file shows an edit that lands even between this check and the rename.
    with open(place, "rb") if watched else nullcontext() as held:
        old = read_file(folder, step.path)
        if _digest(old) != step.before:
            return _OutsideEdit({})
        _put(folder, step)
        if held and old and (data := held.read()) != old.data:
            return _OutsideEdit({step.path: old._replace(data=data)})
    return None


def _read_steps(folder: str) -> list[FileChange]:
    with (
        suppress(OSError, ValueError, KeyError, TypeError),
        open(_journal_path(folder, _JOURNAL), "rb") as file,
    ):
        journal = json.load(file)
        if "version" in journal and journal["version"] > _VERSION:
            message = "a write by a newer release is waiting to be finished."
            raise EpistemicError("interrupted-write", message, "Upgrade epistemic. Nothing was changed.")
        steps = [FileChange(*step) for step in journal["steps"]]
        if all(isinstance(part, str) for path, *both in steps for part in (path, *filter(None, both))):
            return steps
    hint = f"Check the ARA, then delete {_journal_path(folder)}."
    raise EpistemicError("interrupted-write", "the journal of a write can't be read.", hint)


def _finish(folder: str) -> None:
    steps = _read_steps(folder)
    for step in steps:
        staged = _staged_path(folder, step)
        if os.path.lexists(staged) and _digest(read_file(folder, step.path)) not in (step.before, step.after):
            message = "this file was edited while an interrupted write to it was waiting to be finished."
            hint = f"The write's version is {staged}: take what you want of it, then delete it to go on."
            raise EpistemicError("interrupted-write", message, hint, file=step.path)
    with _errors_after_commit():
        _roll_forward(folder, steps)


def _roll_forward(folder: str, steps: list[FileChange]) -> None:
    for step in steps:
        if _digest(read_file(folder, step.path)) == step.before:
            _put(folder, step)
    _end(folder, steps)


def _put(folder: str, step: FileChange) -> None:
    place = _path_in_ara(folder, step.path)
    if step.after is None:
        (os.rmdir if os.path.isdir(place) and not os.path.islink(place) else os.remove)(place)
    elif step.after.endswith(Mode.FOLDER):
        make_folders(place)
    elif os.path.lexists(_staged_path(folder, step)):
        make_folders(os.path.dirname(place))
        os.replace(_staged_path(folder, step), place)


def _end(folder: str, steps: list[FileChange]) -> None:
    for directory in sorted({parent for step in steps for parent in _parents(folder, step.path)}):
        _sync_folder(directory)
    os.remove(_journal_path(folder, _JOURNAL))
    _remove_staged_files(folder)


@contextmanager
def _errors_after_commit() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"the write is recorded, but could not be put in place: {error.strerror}."
        hint = "The next command finishes it; do not repeat it."
        raise EpistemicError("interrupted-write", message, hint) from error


def _staged_path(folder: str, step: FileChange) -> str:
    return _journal_path(
        folder, _STAGED + hashlib.sha256(f"{step.path}\n{step.after}".encode()).hexdigest()[:16]
    )


def _journal_path(folder: str, *name: str) -> str:
    return os.path.join(folder, OWN_FOLDER, *name)


def _path_in_ara(folder: str, path: str) -> str:
    """The full path, checked to lie in the ARA: a journal may have come with someone else's folder."""
    place = os.path.join(folder, path)
    parent = os.path.dirname(place)
    if os.path.realpath(parent) != parent or not place.startswith(folder + os.sep):
        raise EpistemicError("unsafe-path", "this path leads through a link or out of the ARA.", file=path)
    return place


def _parents(folder: str, path: str) -> Iterator[str]:
    parts = path.split("/")
    return filter(os.path.isdir, (os.path.join(folder, *parts[:depth]) for depth in range(len(parts))))


def _digest(file: File | None) -> str | None:
    return digest_of(file) if file else None


def _write(place: str, data: bytes) -> None:
    with open(place, "xb") as file:
        give_to_folder_owner(place)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(directory: str) -> None:
    if os.name == "posix":
        handle = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _remove_staged_files(folder: str) -> None:
    with suppress(OSError):
        for name in os.listdir(_journal_path(folder)):
            if name.startswith(_STAGED):
                os.remove(_journal_path(folder, name))
