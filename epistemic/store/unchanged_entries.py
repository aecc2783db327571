"""Finds the entries that a store already holds just as they now read, so that their rows can stay."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from epistemic.model.entities import Entry
from epistemic.store.database import Bindings, Database
from epistemic.store.entry_rows import (
    REFERENCE_COLUMNS,
    content_columns,
    entry_values,
    indexed_text,
    reference_values,
)


def unchanged(db: Database, ara: str, entries: Mapping[int, Entry]) -> dict[int, tuple[int, int]]:
    """Of these entries, by serial, those whose rows would be the same. Each has its stored position and line.

    Tags follow from the entry's own row. Its indexed text does not, since that has the fields in their order.
    """
    if not entries:
        return {}
    bind, columns = Bindings(), content_columns(db)
    within = f"ara = {bind(ara)} AND {db.among('serial', entries, bind)}"
    rows = db.rows(f"SELECT serial, position, line, {', '.join(columns)} FROM entry WHERE {within}", bind)
    references, texts = _references(db, ara, entries), db.indexed_texts(entries)

    def is_the_same(serial: int, content: tuple[Any, ...]) -> bool:
        entry = entries[serial]
        return (
            content == tuple(map(entry_values(entry).get, columns))
            and references[serial] == list(reference_values(entry))
            and texts[serial] == " ".join(indexed_text(entry))
        )

    return {row[0]: row[1:3] for row in rows if is_the_same(row[0], row[3:])}


def _references(db: Database, ara: str, owners: Collection[int]) -> dict[int, list[tuple[Any, ...]]]:
    bind, by_owner = Bindings(), defaultdict(list)
    within = f"ara = {bind(ara)} AND {db.among('owner', owners, bind)} ORDER BY owner, number"
    for row in db.rows(f"SELECT owner, {', '.join(REFERENCE_COLUMNS)} FROM reference WHERE {within}", bind):
        by_owner[row[0]].append(row[1:])
    return by_owner
