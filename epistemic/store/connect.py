"""Opens the store that a path or URL names."""

import os
import re

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.optional_packages import missing_extra
from epistemic.store.database import Database
from epistemic.store.schema_upgrade import prepare
from epistemic.store.sqlite import SQLite


def connect(location: str, *, create: bool, upgrade: bool = True) -> Database:
    """Without `upgrade`, a store of an earlier format is left as it is, and is only fit to read."""
    scheme = re.match(r"([A-Za-z][\w+]*)://", location)
    if not scheme or scheme[1] == "sqlite":
        db = _sqlite(location.removeprefix("sqlite:///"), create)
    elif scheme[1].lower() in ("postgresql", "postgres", "postgresql+psycopg"):
        db = _postgres("postgresql://" + location[scheme.end() :])
    else:
        hint = "Give the path of a SQLite file, or a postgresql:// URL."
        raise EpistemicError("store-error", f"{scheme[0]} is not a kind of store.", hint)
    try:
        prepare(db, create=create, upgrade=upgrade)
    except BaseException:
        db.close()
        raise
    return db


def may_hold_password(text: str) -> bool:
    """Whether it looks like a database's address, however mistyped, and so must not be shown."""
    return re.search(r"(password|pwd)\s*=|:[^/\\]*@|:/.*:.*@|://", text, re.IGNORECASE) is not None


def _sqlite(path: str, create: bool) -> Database:
    if may_hold_password(path):
        hint = "A PostgreSQL URL starts with postgresql://."
        raise EpistemicError("store-error", "this looks like a mistyped URL, and not a path.", hint)
    path = os.path.expanduser(path)
    if os.path.isdir(path):
        raise EpistemicError("not-a-store", f"{path} is a folder.", "For an ARA, use --ara.")
    if not create and not os.path.exists(path):
        hint = f"Make one with `epistemic import PATH --store {path}`."
        raise EpistemicError("no-store", f"there is no store at {path}.", hint)
    return SQLite(path)


def _postgres(url: str) -> Database:
    try:
        from epistemic.store.postgres import Postgres
    except ImportError:
        raise missing_extra("postgres", "PostgreSQL needs psycopg.") from None
    return Postgres(url)
