"""Records the state that a store and a folder share, on import, export and sync, and reads it back."""

import hashlib
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from epistemic.model.ara_files import File
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.vocabulary import Syntax, home_of
from epistemic.store.database import Database
from epistemic.store.sync_base import EVERYONE, Bases, Version

_LARGEST_KEPT = 2**20  # bytes of a file that holds no entries; a larger one is merged only as a whole


def partner_key(address: str) -> str:
    """The same path on another machine is another folder. Neither name is stored."""
    return hashlib.sha256(f"{platform.node()}\n{address}".encode(errors="replace")).hexdigest()[:16]


class Sharing:
    def __init__(self, db: Database, ara: str, folder: str) -> None:
        self._db, self._ara, self._bases = db, ara, Bases(db, ara)
        self.key = partner_key(folder)
        self._versions: dict[str, Version] = {}
        self._texts: dict[str, bytes] = {}

    def base(self, *at_hand: Mapping[str, File]) -> list[File] | None:
        """None if they share nothing. Of a file whose bytes were not kept, a side may still have them."""
        files = []
        for path, (mode, digest) in self._bases.versions(self.key).items():
            held = (side[path].data for side in at_hand if path in side)
            data = next((data for data in held if _digest(data) == digest), None)
            data = self._bases.data(digest) if data is None else data
            files.append(File(path, b"\0" + digest.encode() if data is None else data, mode))
        return files or None

    def noting(self, files: Iterable[File]) -> Iterator[File]:
        """Passes the files on, and holds what `record` needs of them."""
        for file in files:
            digest = _digest(file.data)
            self._versions[file.path] = Version(file.mode, digest)
            if _is_worth_keeping(file):
                self._texts[digest] = file.data
            yield file

    def record(self, files: Iterable[File] = ()) -> None:
        """Within a transaction that has locked the ARA."""
        for _ in self.noting(files):
            pass
        self._bases.add_marks(EVERYONE, self._outgrown())
        self._bases.share(self.key, self._versions, self._texts)

    def record_if_allowed(self) -> None:
        """Someone who may only read a store can still export from it."""
        with suppress(EpistemicError), self._db.writing():
            self._db.lock_ara(self._ara)
            self.record()

    def _outgrown(self) -> Iterator[bytes]:
        latest = self._bases.versions(EVERYONE)
        for path, (mode, digest) in self._versions.items() if latest else ():
            old = latest.get(path)
            if old is None or old.digest != digest:
                from epistemic.merge.field_history import outgrown_by

                data = old and self._bases.data(old.digest)
                new = File(path, self._texts.get(digest, b"\0"), mode)
                yield from outgrown_by(new, old and old.digest, None if data is None else File(path, data))


def _is_worth_keeping(file: File) -> bool:
    home = home_of(file.path)
    holds_entries = home is not None and home.syntax is not Syntax.EVIDENCE
    return holds_entries or (len(file.data) <= _LARGEST_KEPT and b"\0" not in file.data)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
