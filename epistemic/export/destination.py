"""Writes an export to a new folder or archive, whole or not at all."""

import os
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import EpistemicError

_BITS = {
    Mode.FILE: stat.S_IFREG | 0o644,
    Mode.EXECUTABLE: stat.S_IFREG | 0o755,
    Mode.LINK: stat.S_IFLNK | 0o777,
    Mode.FOLDER: stat.S_IFDIR | 0o755,
}


def real_place(dest: str) -> str:
    return os.path.realpath(os.path.expanduser(dest))


def write_export(files: Iterable[File], dest: str) -> None:
    target = Path(real_place(dest))
    as_archive = dest.lower().endswith(".zip")
    into_empty = not as_archive and target.is_dir() and not any(target.iterdir())
    if target.exists() and not into_empty:
        problem = "is not empty" if target.is_dir() else "already exists"
        raise EpistemicError(
            "dest-not-empty", f"{dest} {problem}.", "An export never overwrites; name a new place."
        )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=".export-", dir=target if into_empty else target.parent
        ) as scratch:
            made = Path(scratch, "made")
            (_write_archive if as_archive else _write_folder)(files, made)
            if into_empty:  # it may be someone's current folder, so it is filled, not replaced
                for child in list(made.iterdir()):
                    shutil.move(child, target)
            else:
                made.rename(target)
    except OSError as error:
        raise EpistemicError("export-failed", f"{dest} could not be written: {error.strerror}.") from None


def _place_within(folder: Path, path: str) -> Path:
    """Where a file goes. A store is someone else's data too, so its paths are not trusted."""
    place = folder / path
    if ".." in Path(path).parts or not place.parent.resolve().is_relative_to(folder.resolve()):
        raise EpistemicError("unsafe-path", f"{path} leads out of the ARA.", "Nothing was written.")
    return place


def _write_file(file: File, place: Path) -> None:
    """The place must be free."""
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
        _write_file(file, _place_within(folder, file.path))


def _write_archive(files: Iterable[File], path: Path) -> None:
    """With no dates in it, the same ARA gives the same archive."""
    with zipfile.ZipFile(path, "x") as archive:
        for file in files:
            _place_within(path, file.path)
            member = zipfile.ZipInfo(file.path + "/" * (file.mode is Mode.FOLDER))
            member.external_attr = _BITS[file.mode] << 16
            archive.writestr(member, file.data, zipfile.ZIP_DEFLATED)
