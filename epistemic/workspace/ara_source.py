"""Where an ARA's files come from: a folder or an archive."""

import hashlib
import os
import time
from collections.abc import Collection, Iterator

from epistemic.importers import folder
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import EpistemicError


class Origin:
    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = folder.find_ara(None if path is None else os.fspath(path))
        self.is_archive = os.path.isfile(self.path)
        name = folder.printable(os.path.basename(self.path))
        self.name = name[: -len(".zip")] if self.is_archive else name

    def stamps(self, known: dict[str, str | None]) -> dict[str, str]:
        """The stamp of each file. Those in an archive share the archive's."""
        if not os.path.exists(self.path):
            raise EpistemicError("no-ara", f"{self.path} is gone.")
        if not self.is_archive:
            return folder.stamps(self.path)
        stamp = folder.stamp_of(os.stat(self.path), time.time_ns())
        if stamp != folder.UNSURE and set(known.values()) == {stamp}:
            return dict.fromkeys(known, stamp)
        from epistemic.importers.zip_archive import archive_paths

        return dict.fromkeys(archive_paths(self.path), stamp)

    def read(self, paths: Collection[str] | None = None) -> Iterator[File]:
        if self.is_archive:
            from epistemic.importers.zip_archive import read_archive

            return (file for file in read_archive(self.path) if paths is None or file.path in paths)
        wanted = sorted(folder.stamps(self.path) if paths is None else paths)
        return filter(None, (folder.read_file(self.path, path) for path in wanted))

    def size_of(self, paths: Collection[str]) -> int:
        """Near enough for a progress bar."""
        places = [self.path] if self.is_archive else [os.path.join(self.path, path) for path in paths]
        return sum(os.lstat(place).st_size for place in places if os.path.lexists(place))


def digest_of(file: File) -> str:
    digest = hashlib.sha256(file.data).hexdigest()
    return digest if file.mode is Mode.FILE else f"{digest} {file.mode}"
