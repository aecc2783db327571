"""The files of an ARA in a .zip. Nothing is unpacked to disk."""

import re
import stat
import zipfile
import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager

from epistemic.importers.folder import NOT_PART, TOO_LARGE, is_ara, unread
from epistemic.model.ara_files import MAX_FILE_BYTES, File, Mode
from epistemic.model.diagnostics import EpistemicError

MAX_UNPACKED_BYTES = 2 * 2**30
MAX_MEMBERS = 100_000


def archive_paths(path: str) -> list[str]:
    """The paths of its files, from the top of the ARA."""
    with _opened(path) as archive:
        return list(_members(archive, path))


def archive_sizes(path: str) -> dict[str, int]:
    """The unpacked size of each file."""
    with _opened(path) as archive:
        return {name: member.file_size for name, member in _members(archive, path).items()}


def read_archive(path: str, wanted: Container[str] | None = None) -> Iterator[File]:
    """The files with these paths or, given none, all."""
    with _opened(path) as archive:
        for name, member in _members(archive, path).items():
            if wanted is None or name in wanted:
                yield _file(archive, name, member)


@contextmanager
def _opened(path: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError) as error:
        raise EpistemicError("bad-archive", f"this archive can't be read: {error}.", file=path) from None


def _members(archive: zipfile.ZipFile, path: str) -> dict[str, zipfile.ZipInfo]:
    listed = archive.infolist()
    if len(listed) > MAX_MEMBERS or sum(member.file_size for member in listed) > MAX_UNPACKED_BYTES:
        limits = f"{MAX_MEMBERS:,} files or {MAX_UNPACKED_BYTES // 2**30} GiB"
        raise EpistemicError(
            "past-limit", f"this archive unpacks to more than the limit of {limits}.", file=path
        )
    members: dict[tuple[str, ...], zipfile.ZipInfo] = {}
    for member in listed:
        name = member.filename.replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if ".." in parts or re.match(r"/|[A-Za-z]:", name):
            raise _unsafe(path, f"{name} climbs out of the archive")
        if parts in members and not member.is_dir():
            raise _unsafe(path, f"{name} is in the archive twice")
        if parts and not {*NOT_PART, "__MACOSX"} & set(parts) and parts != (".DS_Store",):
            members[parts] = member
    folders = {parts[:depth] for parts in members for depth in range(1, len(parts))}
    for parts in folders & members.keys():
        if not members.pop(parts).is_dir():
            raise _unsafe(path, f"{'/'.join(parts)} is a file or link, yet other paths lead through it")
    skip = _wrapping_depth(list(members), path)
    return {"/".join(parts[skip:]): member for parts, member in members.items()}


def _wrapping_depth(paths: list[tuple[str, ...]], archive: str) -> int:
    """How many folders the ARA was zipped inside."""
    depth = 0
    while not is_ara(names := list({parts[depth] for parts in paths})):
        if len(names) > 1 or any(len(parts) == depth + 1 for parts in paths):
            message = "this archive holds no ARA: it has no logic/, trace/, staging/ or PAPER.md at its top."
            raise EpistemicError("no-ara", message, "Zip the ARA's own folder.", file=archive)
        depth += 1
    return depth


def _unsafe(path: str, problem: str) -> EpistemicError:
    return EpistemicError("unsafe-path", f"{problem}.", "Nothing was read from it.", file=path)


def _file(archive: zipfile.ZipFile, name: str, member: zipfile.ZipInfo) -> File:
    if member.is_dir():
        return File(name, b"", Mode.FOLDER)
    if member.file_size > MAX_FILE_BYTES:
        return unread(name, TOO_LARGE)
    bits = member.external_attr >> 16
    mode = Mode.LINK if stat.S_ISLNK(bits) else Mode.EXECUTABLE if bits & stat.S_IXUSR else Mode.FILE
    return File(name, archive.read(member), mode)
