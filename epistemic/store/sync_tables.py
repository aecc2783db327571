"""What a store last shared with each folder. It only guides merges: no answer depends on it."""

import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from epistemic.model.ara_files import Mode
from epistemic.store.database import Database

LAST_PEER = ""
"""A peer is a folder, in the column `partner`. This key stands for whichever was synced last."""

_HASH_BYTES = 8


class Version(NamedTuple):
    mode: Mode
    digest: str


class SyncTables:
    """Reads and writes what one ARA shares with each peer, within the caller's transaction."""

    def __init__(self, db: Database, ara: str) -> None:
        self._db, self._ara = db, ara

    def versions(self, peer: str) -> dict[str, Version]:
        sql = "SELECT path, mode, digest FROM shared_file WHERE ara = ? AND partner = ?"
        rows = self._db.rows(sql, (self._ara, peer))
        return {path: Version(Mode(mode), digest) for path, mode, digest in rows}

    def data(self, digest: str) -> bytes | None:
        data = self._db.value(
            "SELECT data FROM shared_text WHERE ara = ? AND digest = ?", (self._ara, digest)
        )
        return None if data is None else zlib.decompress(data)

    def share(self, peer: str, versions: Mapping[str, Version], texts: Mapping[str, bytes]) -> None:
        """Stores these versions as those shared with the peer. `texts` has the bytes to keep, by digest."""
        db, ara = self._db, self._ara
        for owner in (peer, LAST_PEER):
            held = self.versions(owner)
            db.run_many(
                "DELETE FROM shared_file WHERE ara = ? AND partner = ? AND path = ?",
                [(ara, owner, path) for path, version in held.items() if versions.get(path) != version],
            )
            rows = [
                (ara, owner, path, v.mode.value, v.digest)
                for path, v in versions.items()
                if held.get(path) != v
            ]
            db.insert("shared_file", ("ara", "partner", "path", "mode", "digest"), rows)
        known = set(db.column("SELECT digest FROM shared_text WHERE ara = ?", (ara,)))
        new = [(ara, digest, zlib.compress(data, 1)) for digest, data in texts.items() if digest not in known]
        db.insert("shared_text", ("ara", "digest", "data"), new)
        db.run(
            "DELETE FROM shared_text WHERE ara = ?"
            " AND digest NOT IN (SELECT digest FROM shared_file WHERE ara = ?)",
            (ara, ara),
        )

    def forget_all(self) -> None:
        for table in ("shared_file", "shared_text", "memory"):
            self._db.run(f"DELETE FROM {table} WHERE ara = ?", (self._ara,))

    def hashes(self, peer: str) -> set[bytes]:
        data = self._db.value("SELECT marks FROM memory WHERE ara = ? AND partner = ?", (self._ara, peer))
        return {data[at : at + _HASH_BYTES] for at in range(0, len(data or b""), _HASH_BYTES)}

    def add_hashes(self, peer: str, hashes: Iterable[bytes]) -> None:
        held = self.hashes(peer)
        if new := set(hashes) - held:
            self._db.run("DELETE FROM memory WHERE ara = ? AND partner = ?", (self._ara, peer))
            self._db.insert("memory", ("ara", "partner", "marks"), [(self._ara, peer, b"".join(held | new))])


def aras_shared_with(db: Database, peer: str) -> list[str]:
    return db.column(
        "SELECT name FROM ara WHERE EXISTS (SELECT 1 FROM shared_file WHERE ara = name AND partner = ?)",
        (peer,),
    )
