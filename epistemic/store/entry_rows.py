"""Turns an entry into the values of its rows."""

import json
from collections.abc import Iterator
from typing import Any

from epistemic.model.entities import Entry
from epistemic.model.fields import TEXT_COLUMNS, as_text, column_value
from epistemic.model.ids import index_key
from epistemic.model.kinds import LinkType
from epistemic.model.text import one_line
from epistemic.model.times import latest_time
from epistemic.model.upstream_names import split_foreign_id
from epistemic.store.database import Database
from epistemic.store.text_index import searchable

REFERENCE_COLUMNS = (
    "number",
    "type",
    "source",
    "source_key",
    "target",
    "target_key",
    "line_offset",
    "required",
)
"""Those that `reference_values` fills. Linking fills the others."""

_OWN_COLUMNS = ("id", "key", "kind", "status", "title", "file", "extra", "body", "comments", *TEXT_COLUMNS)
_COLUMN_NAMES = frozenset(TEXT_COLUMNS)
_IN_PROSE = (LinkType.CITES, LinkType.MENTIONS)
_LONGEST_INDEXED = 200  # PostgreSQL bounds an index row
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def content_columns(db: Database) -> tuple[str, ...]:
    """Those that `entry_values` fills, as far as this store has them."""
    return _OWN_COLUMNS if db.is_outdated else (*_OWN_COLUMNS, "latest")


def entry_values(entry: Entry) -> dict[str, Any]:
    """What an entry says, by column."""
    values = {
        name: column_value(name, value) for name, value in entry.fields.items() if name in _COLUMN_NAMES
    }
    extra = {
        name: value for name, value in entry.fields.items() if value is None or values.get(name) != value
    }
    return values | {
        "id": entry.id,
        "key": index_key(entry.id),
        "kind": entry.kind,
        "status": entry.status and entry.status[:_LONGEST_INDEXED],
        "title": entry.title,
        "file": entry.file,
        "extra": _encode(extra) if extra else None,
        "body": entry.body or None,
        "comments": _encode(entry.comments) if entry.comments else None,
        "latest": latest_time(entry),
    }


def tags_of(entry: Entry) -> set[str]:
    return {tag.lower()[:_LONGEST_INDEXED] for tag in entry.tags}


def local_reading(link: str, target: str) -> str:
    """In prose, `note:C05` is this ARA's own C05 unless another ARA has the name `note`."""
    foreign = split_foreign_id(target) if link in _IN_PROSE else None
    return foreign[1] if foreign else target


def reference_values(entry: Entry) -> Iterator[tuple[Any, ...]]:
    for number, (link, target, offset, source, required) in enumerate(entry.references):
        source_key, target_key = (
            source and index_key(source),
            target and index_key(local_reading(link, target)),
        )
        yield number, str(link), source, source_key, target, target_key, offset, required


def indexed_text(entry: Entry) -> tuple[str, str]:
    """The title and the other text to index, without the labels of fields or the text of child nodes."""
    values = filter(None, map(as_text, entry.fields.values()))
    return searchable(entry.title), searchable(one_line(" ".join((*values, entry.body, *entry.comments))))
