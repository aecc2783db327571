"""Where an ARA's files come from: a folder or an archive."""

import hashlib
import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial

from epistemic.importers import folder
from epistemic.importers.gitignore import is_gitignore
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.kinds import home_of


class AraSource:
    """An ARA's folder or .zip."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = folder.find_ara(None if path is None else os.fspath(path))
        self.is_archive = os.path.isfile(self.path)
        name = folder.printable(os.path.basename(self.path))
        self.name = name[: -len(".zip")] if self.is_archive else name

    def stamps(
        self, known: Mapping[str, str | None], skip: Callable[[str], bool] = lambda path: False
    ) -> dict[str, str]:
        """The stamp of each file. Those in an archive share the archive's, and none of them is skipped."""
        if not os.path.exists(self.path):
            raise EpistemicError("no-ara", f"{self.path} is gone.")
        if not self.is_archive:
            return folder.stamps(self.path, skip)
        stamp = folder.stamp_of(os.stat(self.path), time.time_ns())
        if stamp != folder.UNSURE and set(known.values()) == {stamp}:
            return dict.fromkeys(known, stamp)
        from epistemic.importers.zip_archive import archive_paths

        return dict.fromkeys(archive_paths(self.path), stamp)

    def read(self, paths: Collection[str] | None = None) -> Iterator[File]:
        if self.is_archive:
            from epistemic.importers.zip_archive import read_archive

            return read_archive(self.path, paths)
        wanted = sorted(folder.stamps(self.path) if paths is None else paths)
        return filter(None, (folder.read_file(self.path, path) for path in wanted))

    def modes(self) -> dict[str, Mode]:
        """Every path, as FOLDER if it is an empty folder on disk, and else as FILE. No file is read."""
        places = {path: os.path.join(self.path, path) for path in self.stamps({})}
        folders = {
            path for path, place in places.items() if os.path.isdir(place) and not os.path.islink(place)
        }
        return {path: Mode.FOLDER if path in folders else Mode.FILE for path in places}

    def file_reader(self) -> Callable[[str], File | None]:
        """Reads by path what deciding on ignored files needs: each .gitignore, and the files with entries."""
        if not self.is_archive:
            return partial(folder.read_file, self.path)
        paths = self.stamps({})
        has_rules = any(map(is_gitignore, paths))
        wanted = {path for path in paths if has_rules and (is_gitignore(path) or home_of(path))}
        return {file.path: file for file in self.read(wanted)}.get

    def size_of(self, paths: Collection[str]) -> int:
        """The bytes to read, roughly."""
        places = [self.path] if self.is_archive else [os.path.join(self.path, path) for path in paths]
        size = 0
        for place in places:
            with suppress(OSError):  # an editor's scratch file, already gone
                size += os.lstat(place).st_size
        return size


def digest_of(file: File) -> str:
    """A hash that changes when the file's bytes or its mode do."""
    digest = hashlib.sha256(file.data).hexdigest()
    return digest if file.mode is Mode.FILE else f"{digest} {file.mode}"
