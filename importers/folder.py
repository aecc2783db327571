"""Finds an ARA on disk, and lists and reads its files. Links are never followed."""

import os
import stat
import time
from collections.abc import Callable, Iterator

from epistemic.model.ara_files import MAX_FILE_BYTES, OWN_FOLDER, File, Mode
from epistemic.model.diagnostics import EpistemicError

NOT_PART = (".git", OWN_FOLDER)
TOO_LARGE = f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB"
UNSURE = "?"
SKIPPED = "skipped"
"""The stamp of a folder that was not looked into."""

_TOP_LEVEL_NAMES = ("logic", "trace", "staging", "paper.md")
_FINE_TICK, _COARSE_TICK = 30_000_000, 2_000_000_000  # nanoseconds


def is_ara(names: list[str]) -> bool:
    """Whether a folder that holds these names is an ARA. No file is required, so an empty folder is one."""
    names = [name.lower() for name in names if not name.startswith(".")]
    return any(name in _TOP_LEVEL_NAMES for name in names) or set(names) <= {"evidence", "predictions.jsonl"}


def find_ara(path: str | None) -> str:
    """The real path of the folder or archive named or, with none, of `./ara` or the ARA that we are in."""
    if path is None:
        return _ara_nearby()
    real = os.path.realpath(os.path.expanduser(path))
    if os.path.isfile(real) and real.lower().endswith(".zip"):
        return real
    if not os.path.isdir(real):
        hint = "Name the folder that holds logic/ and trace/."
        if not os.path.exists(real):
            raise EpistemicError("no-ara", f"{path} does not exist.", hint)
        raise EpistemicError(
            "no-ara", f"{path} is not a folder or a .zip.", f"{hint} For a store, use --store."
        )
    if is_ara(os.listdir(real)):
        return real
    inner = os.path.join(path, "ara")
    hint = f"Did you mean {inner}?" if os.path.isdir(inner) else "Name the folder that holds them."
    raise EpistemicError("no-ara", f"{path} is no ARA: it has no logic/, trace/, staging/ or PAPER.md.", hint)


def _ara_nearby() -> str:
    if os.path.isdir("ara"):
        return find_ara("ara")
    folder = os.getcwd()
    entry_files = ("logic/claims.md", "trace/exploration_tree.yaml", "staging/observations.yaml")
    while not any(os.path.isfile(os.path.join(folder, name)) for name in entry_files):
        if folder == os.path.dirname(folder):
            hint = "Give one with --ara PATH, start one with `epistemic init`, or try `epistemic demo`."
            raise EpistemicError("no-ara", "there is no ./ara, and this folder is in no ARA.", hint)
        folder = os.path.dirname(folder)
    return folder


def stamps(folder: str, skip: Callable[[str], bool] = lambda path: False) -> dict[str, str]:
    """For each file, a short text that changes whenever the file does. `skip` picks folders to pass over."""
    now = time.time_ns()
    return {path: stamp_of(status, now) if status else SKIPPED for path, status in _walk(folder, skip)}


def stamp_of(status: os.stat_result, now: int) -> str:
    """A file's stamp. UNSURE if it is so new that a second edit could get the same modification time."""
    changed = status.st_ctime_ns
    if abs(now - changed) < (_FINE_TICK if changed % 1_000_000_000 else _COARSE_TICK):
        return UNSURE
    return f"{status.st_size}:{status.st_mtime_ns}:{changed}:{status.st_ino}"


def _walk(folder: str, skip: Callable[[str], bool]) -> Iterator[tuple[str, os.stat_result | None]]:
    pending = [""]
    while pending:
        within = pending.pop()
        try:
            found = [
                entry for entry in os.scandir(os.path.join(folder, within)) if entry.name not in NOT_PART
            ]
        except FileNotFoundError:
            continue
        except PermissionError:
            found = []
        if within and not found:
            yield within[:-1], os.stat(os.path.join(folder, within))
        for entry in found:
            if entry.is_dir(follow_symlinks=False):
                if skip(path := printable(within + entry.name)):
                    yield path, None
                else:
                    pending.append(f"{within}{entry.name}/")
                continue
            try:
                yield printable(within + entry.name), entry.stat(follow_symlinks=False)
            except FileNotFoundError:  # an editor's scratch file, already gone
                continue


def printable(path: str) -> str:
    """The path, with any bytes that are not UTF-8 written as escapes."""
    return path if path.isascii() else path.encode(errors="backslashreplace").decode()


def read_file(folder: str, path: str) -> File | None:
    """None if the file does not exist. One that can't be read has the mode UNREAD."""
    place = os.path.join(folder, path)
    try:
        status = os.lstat(place)
        if stat.S_ISLNK(status.st_mode):
            return File(path, os.fsencode(os.readlink(place)), Mode.LINK)
        if stat.S_ISDIR(status.st_mode):
            os.listdir(place)
            return File(path, b"", Mode.FOLDER)
        if not stat.S_ISREG(status.st_mode):
            return unread(path, "it is a pipe, socket or device")
        if status.st_size > MAX_FILE_BYTES:
            return unread(path, TOO_LARGE)
        with open(place, "rb") as file:
            return File(path, file.read(), Mode.EXECUTABLE if status.st_mode & stat.S_IXUSR else Mode.FILE)
    except (FileNotFoundError, NotADirectoryError):
        return unread(path, "its name is not UTF-8") if "\\udc" in path else None
    except OSError as error:
        return unread(path, (error.strerror or "it can't be read").lower())


def unread(path: str, why: str) -> File:
    """Stands in for a file that exists, and could not be read."""
    return File(path, why.encode(), Mode.UNREAD)
