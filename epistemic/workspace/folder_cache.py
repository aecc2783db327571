"""The private store that mirrors one folder. It can be deleted at any time."""

import hashlib
import os
from contextlib import suppress

from epistemic.model.cache_folder import cache_folder
from epistemic.model.diagnostics import EpistemicError
from epistemic.store.database import Database
from epistemic.store.schema_upgrade import prepare
from epistemic.store.sqlite import SQLite


def open_cache(origin: str, *, afresh: bool = False) -> Database:
    """Without a cache folder to write in, the store is kept in memory."""
    folder = os.path.join(cache_folder(), "aras")
    stem = _short_hash(origin)
    name = f"{stem}-{_reader_version()}.db"
    with suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    if not os.access(folder, os.W_OK):
        return _prepared(":memory:")
    path = os.path.join(folder, name)
    if afresh or not os.path.exists(path):
        for other in os.listdir(folder):
            if other.startswith(stem) and (afresh or not other.startswith(name)):
                with suppress(OSError):
                    os.remove(os.path.join(folder, other))
    try:
        return _prepared(path)
    except EpistemicError as error:
        if afresh or not is_damaged(error):
            raise
        return open_cache(origin, afresh=True)


def is_damaged(error: EpistemicError) -> bool:
    return getattr(error.__cause__, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _prepared(path: str) -> Database:
    db = SQLite(path, durable=False)
    prepare(db, create=True)
    return db


def _reader_version() -> str:
    """Changes whenever the code that fills a cache does, as between two installs from git."""
    from epistemic import importers, model, store

    folders = (os.path.dirname(package.__file__ or "") for package in (importers, model, store))
    files = (file for folder in folders for file in os.scandir(folder) if file.name.endswith(".py"))
    return _short_hash(
        str(sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files))
    )


def _short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
