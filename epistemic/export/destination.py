"""Writes an export to a new folder, archive or single file, whole or not at all."""

import os
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from epistemic.export.ownership import give_tree_to_owner_of, make_folders
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import EpistemicError

_BITS = {
    Mode.FILE: stat.S_IFREG | 0o644,
    Mode.EXECUTABLE: stat.S_IFREG | 0o755,
    Mode.LINK: stat.S_IFLNK | 0o777,
    Mode.FOLDER: stat.S_IFDIR | 0o755,
}


def real_place(dest: str) -> str:
    """The absolute path of a destination, with `~` and links resolved."""
    return os.path.realpath(os.path.expanduser(dest))


def refuse_inside(folder: str | None, dest: str) -> None:
    """Refuses a destination within the ARA's own folder."""
    if folder and real_place(dest).startswith(folder + os.sep):
        raise EpistemicError("dest-in-ara", f"{dest} is inside the ARA.", "Export to a place beside it.")


def write_export(files: Iterable[File], dest: str) -> None:
    """Writes a .zip if `dest` ends so, and else a folder."""
    as_archive = dest.lower().endswith(".zip")
    with _moved_into_place(dest, is_folder=not as_archive) as scratch:
        (_write_archive if as_archive else _write_folder)(files, scratch)


def write_single_file(data: bytes, dest: str) -> None:
    """Writes an export that is one file, such as a page."""
    with _moved_into_place(dest, is_folder=False) as scratch:
        scratch.write_bytes(data)


@contextmanager
def _moved_into_place(dest: str, *, is_folder: bool) -> Iterator[Path]:
    """Gives a scratch path to write to. What is there becomes `dest` if no error is raised."""
    target = Path(real_place(dest))
    into_empty = is_folder and target.is_dir() and not any(target.iterdir())
    if target.exists() and not into_empty:
        problem = "is not empty" if is_folder and target.is_dir() else "already exists"
        hint = "An export never overwrites; name a new place."
        raise EpistemicError("dest-not-empty", f"{dest} {problem}.", hint)
    parent = target if into_empty else target.parent
    try:
        make_folders(parent)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=parent) as scratch:
            made = Path(scratch, "made")
            yield made
            give_tree_to_owner_of(parent, made)
            if into_empty:  # it may be someone's current folder, so it is filled, not replaced
                for child in list(made.iterdir()):
                    shutil.move(child, target)
            else:
                made.rename(target)
    except OSError as error:
        raise EpistemicError("export-failed", f"{dest} could not be written: {error.strerror}.") from None


def _place_within(folder: Path, path: str) -> Path:
    """Where a file goes. A store may come from someone else, so its paths are checked."""
    place = folder / path
    if ".." in Path(path).parts or not place.parent.resolve().is_relative_to(folder.resolve()):
        raise EpistemicError("unsafe-path", f"{path} leads out of the ARA.", "Nothing was written.")
    return place


def write_file_within(folder: Path, file: File) -> None:
    """Fails if something is at its place already."""
    place = _place_within(folder, file.path)
    place.parent.mkdir(parents=True, exist_ok=True)
    if file.mode is Mode.FOLDER:
        place.mkdir(exist_ok=True)
    elif file.mode is Mode.LINK:
        place.symlink_to(os.fsdecode(file.data))
    else:
        bits = 0o777 if file.mode is Mode.EXECUTABLE else 0o666
        with open(place, "xb", opener=lambda path, flags: os.open(path, flags, bits)) as written:
            written.write(file.data)


def _write_folder(files: Iterable[File], folder: Path) -> None:
    folder.mkdir()
    for file in files:
        write_file_within(folder, file)


def _write_archive(files: Iterable[File], path: Path) -> None:
    """With no dates in it, the same ARA gives the same archive."""
    with zipfile.ZipFile(path, "x") as archive:
        for file in files:
            _place_within(path, file.path)
            member = zipfile.ZipInfo(file.path + "/" * (file.mode is Mode.FOLDER))
            member.external_attr = _BITS[file.mode] << 16
            archive.writestr(member, file.data, zipfile.ZIP_DEFLATED)
