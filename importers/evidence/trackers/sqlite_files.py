"""Opens a tracker's SQLite file for reading, without changing it or its folder."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from epistemic.model.diagnostics import EpistemicError

SQLITE_MAGIC = b"SQLite format 3\0"
_WAL_FLAG_AT = 18
_SECONDS_TO_WAIT_FOR_A_WRITER = 30


@contextmanager
def read_only(file: str, path: str) -> Iterator[sqlite3.Connection]:
    """Each query holds its lock only while it runs, so a run that is logging is not kept waiting."""
    with open(path, "rb") as data:
        uses_wal = data.read(_WAL_FLAG_AT + 1)[_WAL_FLAG_AT:] == b"\2"
    # Even a reader creates the -wal and -shm files. Where there are none, no one has the database open.
    is_at_rest = uses_wal and not os.path.exists(f"{path}-wal")
    address = f"{Path(path).absolute().as_uri()}?mode=ro{'&immutable=1' * is_at_rest}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=_SECONDS_TO_WAIT_FOR_A_WRITER)) as connection:
            yield connection
    except (sqlite3.Error, ValueError, LookupError) as error:
        message = f"this database can't be read ({error})."
        raise EpistemicError("unreadable-evidence", message, file=file) from None


def table_names(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
