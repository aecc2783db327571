"""Changes several files of a folder at once, or none, whenever the process dies.

New contents are first written in full under `.epistemic/`, so a full disk stops a write before it
has changed anything. Renaming the journal into place commits it. What is left is renames, which
the next command can finish.
"""

import hashlib
import json
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from epistemic.importers.folder import read_file
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.files import OWN_FOLDER, File, Mode
from epistemic.workspace.lock import locked
from epistemic.workspace.origin import digest_of

_JOURNAL = "journal.json"
_STAGED = "staged-"


class OutsideEditError(EpistemicError):
    """A file changed between being read and being written. Nothing of the batch is in the folder."""

    def __init__(self, path: str) -> None:
        super().__init__("outside-edit", "this file was edited during the write.", "Try again.", file=path)


class Step(NamedTuple):
    """A file, with its digest before and after. None: it is not there."""

    path: str
    before: str | None
    after: str | None


def is_pending(folder: str) -> bool:
    return os.path.exists(_own(folder, _JOURNAL))


@contextmanager
def settled(folder: str, *, shared: bool = False) -> Iterator[None]:
    """Locks the folder, with any interrupted write finished."""
    while True:
        with locked(folder, shared=shared):
            if not is_pending(folder):
                yield
                return
        with locked(folder):
            if is_pending(folder):
                _finish(folder)


def commit(folder: str, before: Mapping[str, str | None], after: Mapping[str, File | None]) -> None:
    """Under the folder's lock. `before` holds the digests of the files as they were read."""
    steps = [Step(path, before[path], file and digest_of(file)) for path, file in after.items()]
    try:
        try:
            _stage(folder, after)
            for step in steps:
                if _digest(folder, step.path) != step.before:
                    raise OutsideEditError(step.path)
            _write(_own(folder, f"{_STAGED}journal"), json.dumps({"version": 1, "steps": steps}).encode())
            os.replace(_own(folder, f"{_STAGED}journal"), _own(folder, _JOURNAL))
        except BaseException:
            if not is_pending(folder):
                _clear(folder)
            raise
    except OSError as error:
        message = f"{folder} could not be written: {error.strerror}."
        raise EpistemicError("write-failed", message, "Nothing was changed.") from error
    _apply(folder, steps, undo=True)


def _stage(folder: str, files: Mapping[str, File | None]) -> None:
    own = _own(folder)
    os.makedirs(own, exist_ok=True)
    if os.path.islink(own):
        raise EpistemicError("unsafe-path", f"{OWN_FOLDER} is a link.", "Remove it.")
    _clear(folder)
    ignore = _own(folder, ".gitignore")
    if not os.path.exists(ignore):
        _write(_own(folder, f"{_STAGED}ignore"), b"*\n")
        os.replace(_own(folder, f"{_STAGED}ignore"), ignore)
        _sync(folder)
    for number, (path, file) in enumerate(files.items()):
        place, staged = _place(folder, path), _own(folder, f"{_STAGED}{number}")
        if file is None or file.mode is Mode.FOLDER:
            continue
        if file.mode is Mode.LINK:
            os.symlink(os.fsdecode(file.data), staged)
            continue
        _write(staged, file.data)
        bits = stat.S_IMODE(os.stat(place if os.path.isfile(place) else staged).st_mode)
        os.chmod(staged, bits | (bits & 0o444) >> 2 if file.mode is Mode.EXECUTABLE else bits & ~0o111)
    _sync(own)


def _finish(folder: str) -> None:
    try:
        with open(_own(folder, _JOURNAL), "rb") as journal:
            steps = [Step(*step) for step in json.load(journal)["steps"]]
    except (ValueError, KeyError, TypeError):
        hint = f"Check the ARA, then delete {_own(folder)}."
        raise EpistemicError("interrupted-write", "the journal of a write can't be read.", hint) from None
    for step in steps:
        if _digest(folder, step.path) not in (step.before, step.after) and _is_waiting(folder, steps, step):
            staged = _own(folder, f"{_STAGED}{steps.index(step)}")
            message = "this file was edited while an interrupted write to it was waiting to be finished."
            hint = f"The write's version is {staged}: merge what you want of it, then delete it to go on."
            raise EpistemicError("interrupted-write", message, hint, file=step.path)
    _apply(folder, steps, undo=False)


def _is_waiting(folder: str, steps: list[Step], step: Step) -> bool:
    return os.path.lexists(_own(folder, f"{_STAGED}{steps.index(step)}"))


def _apply(folder: str, steps: list[Step], *, undo: bool) -> None:
    """With `undo`, an edit that lands between two renames makes the write step back, and not over it."""
    try:
        _sync(_own(folder))
        done: list[int] = []
        for number, step in enumerate(steps):
            current = _digest(folder, step.path)
            if current == step.before:
                _put(folder, number, step, keep_old=undo)
                done.append(number)
            elif undo and current != step.after:
                _step_back(folder, steps, done)
                raise OutsideEditError(step.path)
        for directory in {parent for step in steps for parent in _parents(folder, step.path)}:
            _sync(directory)
        os.remove(_own(folder, _JOURNAL))
        _sync(_own(folder))
        _clear(folder)
    except OSError as error:
        message = f"the write is recorded, but {error.filename} could not be put in place: {error.strerror}."
        raise EpistemicError("interrupted-write", message, "The next command finishes it; do not repeat it.") from error


def _put(folder: str, number: int, step: Step, keep_old: bool) -> None:
    place, staged = _place(folder, step.path), _own(folder, f"{_STAGED}{number}")
    if step.after is None:
        (os.rmdir if os.path.isdir(place) and not os.path.islink(place) else os.remove)(place)
    elif step.after.endswith(Mode.FOLDER):
        os.makedirs(place, exist_ok=True)
    elif os.path.lexists(staged):
        os.makedirs(os.path.dirname(place), exist_ok=True)
        os.replace(staged, place)


def _own(folder: str, *name: str) -> str:
    return os.path.join(folder, OWN_FOLDER, *name)


def _place(folder: str, path: str) -> str:
    """A journal may come with someone else's folder, and a folder may hold links."""
    place = os.path.join(folder, path)
    if os.path.realpath(os.path.dirname(place)) != os.path.dirname(place) or not place.startswith(folder + os.sep):
        raise EpistemicError("unsafe-path", "this path leads through a link or out of the ARA.", file=path)
    return place


def _parents(folder: str, path: str) -> Iterator[str]:
    parts = path.split("/")
    return filter(os.path.isdir, (os.path.join(folder, *parts[:depth]) for depth in range(len(parts))))


def _digest(folder: str, path: str) -> str | None:
    file = read_file(folder, path)
    return file and digest_of(file)


def _write(place: str, data: bytes) -> None:
    with open(place, "xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _sync(directory: str) -> None:
    if os.name == "posix":
        handle = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _clear(folder: str) -> None:
    with suppress(OSError):
        for name in os.listdir(_own(folder)):
            if name.startswith(_STAGED):
                os.remove(_own(folder, name))
