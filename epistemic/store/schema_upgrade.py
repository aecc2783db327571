"""Brings a store to the schema of this release."""

import os

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import one_line
from epistemic.store.database import Database

VERSIONS = ("1", "2", "3")
VERSION_TABLE = "epistemic_version"
_USABLE_AS_THEY_ARE = ("1", "2")  # they have every table and column that a read needs


def prepare(db: Database, *, create: bool, upgrade: bool = True) -> None:
    """Alembic is loaded only if there is something for it to do."""
    tables = db.tables()
    version = _version_of(db) if VERSION_TABLE in tables else None
    if version == VERSIONS[-1]:
        return
    if version is None and (tables & {"ara", "entry", "file", "link"} or not create):
        hint = "Make one with `epistemic import PATH --store …`."
        raise EpistemicError("not-a-store", f"{db.location} is not an epistemic store.", hint)
    if version is not None and version not in VERSIONS:
        message = (
            f"{db.location} has format {version}, from a newer release; this one reads up to {VERSIONS[-1]}."
        )
        raise EpistemicError("newer-store", message, "Upgrade epistemic. The store was not changed.")
    if not upgrade:
        _use_as_it_is(db)
        return
    try:
        _upgrade(db, is_new=version is None)
    except EpistemicError:
        if version not in _USABLE_AS_THEY_ARE:  # by someone who may not alter the store
            raise
        _use_as_it_is(db)


def _version_of(db: Database) -> str | None:
    version: str | None = db.value(f"SELECT version_num FROM {VERSION_TABLE}")
    return version


def _use_as_it_is(db: Database) -> None:
    """Until someone else upgrades it."""
    db.is_outdated = True
    db.was_upgraded = lambda: _version_of(db) == VERSIONS[-1]


def _upgrade(db: Database, *, is_new: bool) -> None:
    from alembic import command
    from alembic.config import Config
    from sqlalchemy import StaticPool, create_engine
    from sqlalchemy.exc import DBAPIError

    config = Config()
    config.set_main_option(
        "script_location", os.path.join(os.path.dirname(__file__), "migrations").replace("%", "%%")
    )
    engine = create_engine(f"{db.driver}://", creator=lambda: db.connection, poolclass=StaticPool)
    try:
        with engine.connect() as connection, connection.begin(), db.writing():
            db.lock_store()
            config.attributes["connection"] = connection
            command.upgrade(config, VERSIONS[-1])
            if not is_new:
                _read_files_again(db)
    except DBAPIError as error:
        reason = one_line(str(error.orig).partition("\nLINE ")[0])  # PostgreSQL goes on to quote our SQL
        raise EpistemicError("store-error", f"{db.location}: {reason}.", "It was not changed.") from error


def _read_files_again(db: Database) -> None:
    """A write compares stored entries with a fresh reading of their file, so the two must agree."""
    from epistemic.importers.ara_file import read_chunks
    from epistemic.model.kinds import home_of
    from epistemic.model.upstream_names import split_pinned_path
    from epistemic.store.view import View
    from epistemic.store.writer import Writer

    for ara in db.ara_names():
        view, writer = View(db, [ara]), Writer(db, ara)
        for path in view.paths():
            is_parsed = home_of(path) and path.lower().endswith((".md", ".txt", ".yaml", ".yml", ".jsonl"))
            if (is_parsed or split_pinned_path(path)) and (file := view.file(path)):
                writer.put_file(path, file.mode, read_chunks(file))
        writer.finish()
