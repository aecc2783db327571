"""The reads that deciding on changed and ignored files needs."""

from typing import NamedTuple

from epistemic.model.entities import Entry
from epistemic.model.fields import TEXT_COLUMNS
from epistemic.store.database import Bindings, Database
from epistemic.store.view import View
from epistemic.store.where import Where


class FileState(NamedTuple):
    digest: str | None
    stamp: str | None


def file_states(view: View) -> dict[str, FileState]:
    return {path: FileState(digest, stamp) for path, stamp, digest in view.stamps()}


def aras_with_unstamped_gitignore(view: View) -> list[str]:
    bind = Bindings()
    return view.db.column(
        f"SELECT DISTINCT f.ara FROM file AS f WHERE {view.scope('f', bind)} AND f.stamp IS NULL"
        f" AND (f.path = '.gitignore' OR f.path LIKE {bind('%/.gitignore')})",
        bind,
    )


def parsed_paths(db: Database, ara: str) -> set[str]:
    """The files that gave an entry or a diagnostic."""
    has_row = "EXISTS (SELECT 1 FROM {} AS r WHERE r.ara = f.ara AND r.file = f.path)"
    condition = f"{has_row.format('entry')} OR {has_row.format('diagnostic')}"
    return set(db.column(f"SELECT f.path FROM file AS f WHERE f.ara = ? AND ({condition})", (ara,)))


def entries_naming_files(view: View) -> list[Entry]:
    """The entries that may cite a file. Those with no sign of a path in their text are not read."""
    bind = Bindings()
    slash, link, dot = bind("%/%"), bind("%](%"), bind("%.%")
    text = " || ".join(f"coalesce(e.{column}, '')" for column in ("body", "extra", *TEXT_COLUMNS))
    tests = ["e.tested_on IS NOT NULL", "e.kind = 'evidence'", f"e.proof LIKE {dot}", f"e.extra LIKE {dot}"]
    tests += [f"({text}) LIKE {mark}" for mark in (slash, link)]
    rows = view.select("e.serial", f"({' OR '.join(tests)})", bind)
    return view.read(Where(serial=[serial for (serial,) in rows]))
