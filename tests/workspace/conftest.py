import os
import sqlite3

import pytest

from epistemic.workspace import cache


@pytest.fixture(scope="session")
def empty_schema():
    return sqlite3.connect(":memory:", check_same_thread=False)


@pytest.fixture
def quick_disk(monkeypatch, empty_schema):
    """For tests that open many folders: the migrations run once, and nothing waits for the disk.

    Only a power cut would tell a sync from none.
    """
    migrate = cache.prepare

    def prepare(db, *, create):
        db.run("PRAGMA synchronous = OFF")
        migrated = empty_schema.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
        if migrated and not db.tables():
            empty_schema.backup(db.connection)
        is_new = not db.tables()
        migrate(db, create=create)
        if is_new:
            db.connection.backup(empty_schema)

    monkeypatch.setattr(cache, "prepare", prepare)
    monkeypatch.setattr(os, "fsync", lambda handle: None)
