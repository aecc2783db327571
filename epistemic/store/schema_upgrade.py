"""Brings a store to the schema of this release."""

import os

from epistemic.model.diagnostics import EpistemicError
from epistemic.store.database import Database

VERSIONS = ("1", "2")
VERSION_TABLE = "epistemic_version"


def prepare(db: Database, *, create: bool) -> None:
    """Alembic is loaded only if there is something for it to do."""
    tables = db.tables()
    version = db.value(f"SELECT version_num FROM {VERSION_TABLE}") if VERSION_TABLE in tables else None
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
    try:
        _upgrade(db)
    except EpistemicError:
        if version != "1":  # it lacks only indexes, so someone who may not alter it uses it as it is
            raise


def _upgrade(db: Database) -> None:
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
    except DBAPIError as error:
        reason = " ".join(str(error.orig).split())
        raise EpistemicError("store-error", f"{db.location}: {reason}.", "It was not changed.") from error
