"""Records the state that a store and a folder share, on import, export and sync, and reads it back."""

import hashlib
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from epistemic.model.ara_files import File
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.kinds import Syntax, home_of
from epistemic.store.database import Database
from epistemic.store.sync_tables import LAST_PEER, SyncTables, Version

_LARGEST_KEPT = 2**20  # bytes of a file that holds no entries; a larger one is merged only as a whole


def peer_key(address: str) -> str:
    """Identifies a folder by a hash of its machine and path, so that neither name is stored."""
    return hashlib.sha256(f"{platform.node()}\n{address}".encode(errors="replace")).hexdigest()[:16]


class SyncBase:
    def __init__(self, db: Database, ara: str, folder: str) -> None:
        self._db, self._ara, self._tables = db, ara, SyncTables(db, ara)
        self.key = peer_key(folder)
        self._versions: dict[str, Version] = {}
        self._texts: dict[str, bytes] = {}

    def base(self, *at_hand: Mapping[str, File]) -> list[File] | None:
        """The files last shared, or None. Bytes that the store did not keep are looked for in `at_hand`."""
        files = []
        for path, (mode, digest) in self._tables.versions(self.key).items():
            held = (side[path].data for side in at_hand if path in side)
            data = next((data for data in held if _digest(data) == digest), None)
            data = self._tables.data(digest) if data is None else data
            files.append(File(path, b"\0" + digest.encode() if data is None else data, mode))
        return files or None

    def noting(self, files: Iterable[File]) -> Iterator[File]:
        """Yields the files unchanged, and keeps what `record` needs of them."""
        for file in files:
            digest = _digest(file.data)
            self._versions[file.path] = Version(file.mode, digest)
            if _is_worth_keeping(file):
                self._texts[digest] = file.data
            yield file

    def record(self, files: Iterable[File] = ()) -> None:
        """Stores the files as the shared state. Call it in a transaction that has locked the ARA."""
        for _ in self.noting(files):
            pass
        self._tables.add_hashes(LAST_PEER, self._superseded_hashes())
        self._tables.share(self.key, self._versions, self._texts)

    def record_if_allowed(self) -> None:
        """Like `record`, but skipped if the store is read-only, so that an export still works."""
        with suppress(EpistemicError), self._db.writing():
            self._db.lock_ara(self._ara)
            self.record()

    def _superseded_hashes(self) -> Iterator[bytes]:
        latest = self._tables.versions(LAST_PEER)
        for path, (mode, digest) in self._versions.items() if latest else ():
            old = latest.get(path)
            if old is None or old.digest != digest:
                from epistemic.merge.field_history import superseded_hashes

                data = old and self._tables.data(old.digest)
                new = File(path, self._texts.get(digest, b"\0"), mode)
                yield from superseded_hashes(
                    new, old and old.digest, None if data is None else File(path, data)
                )


def _is_worth_keeping(file: File) -> bool:
    home = home_of(file.path)
    holds_entries = home is not None and home.syntax is not Syntax.EVIDENCE
    return holds_entries or (len(file.data) <= _LARGEST_KEPT and b"\0" not in file.data)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
