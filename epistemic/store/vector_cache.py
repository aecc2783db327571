"""Caches embedding vectors by the hash of their text. If the cache can't be used, search is only slower."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress

from epistemic.model.cache_folder import cache_folder


def _connect() -> sqlite3.Connection:
    os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
    db = sqlite3.connect(os.path.join(cache_folder(), "minilm-vectors.db"))
    db.execute("CREATE TABLE IF NOT EXISTS vector (key BLOB PRIMARY KEY, data BLOB NOT NULL)")
    return db


def cached_vectors(keys: Sequence[bytes]) -> dict[bytes, bytes]:
    with suppress(OSError, sqlite3.Error), closing(_connect()) as db:
        return dict(row for key in keys for row in db.execute("SELECT * FROM vector WHERE key = ?", (key,)))
    return {}


def cache_vectors(vectors: dict[bytes, bytes]) -> None:
    with suppress(OSError, sqlite3.Error), closing(_connect()) as db, db:
        db.executemany("INSERT OR IGNORE INTO vector VALUES (?, ?)", vectors.items())
