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
    _upgrade(db, version)


def _upgrade(db: Database, version: str | None) -> None:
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
        job = f"upgraded from format {version}" if version else "made a store"
        message = f"{db.location} could not be {job}: {' '.join(str(error.orig).split())}."
        hint = "Open it once as the owner of its tables. It was not changed."
        raise EpistemicError("store-error", message, hint) from error
