"""Files, entries, links, the text index, and what was shared with folders."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_TYPES: dict[str, Any] = {
    "name": _NAME,
    "text": sa.String,
    "int": sa.Integer,
    "serial": sa.BigInteger,
    "bool": sa.Boolean,
    "bytes": sa.LargeBinary,
}
_ENTRY_TEXTS = (
    "provenance", "timestamp", "statement", "conditions", "falsification", "holds_when", "falsified_when",
    "tested_on", "proof", "rationale", "description", "result", "hypothesis", "failure_mode", "lesson",
    "choice", "content", "context", "summary", "extra", "body", "comments",
)  # fmt: skip


def _table(table: str, key_length: int, clustered: bool, /, **types: str) -> None:
    """The first columns are the key. A type that ends in `?` may be null."""
    columns = [
        sa.Column(name, _TYPES[type.rstrip("?")], nullable=type.endswith("?"), autoincrement=False)
        for name, type in types.items()
    ]
    key = sa.PrimaryKeyConstraint(*list(types)[:key_length])
    op.create_table(table, *columns, key, sqlite_with_rowid=not clustered)


def _index(name: str, table: str, *columns: str, where: str | None = None) -> None:
    condition = sa.text(where) if where else None
    op.create_index(name, table, ["ara", *columns], sqlite_where=condition, postgresql_where=condition)


def upgrade() -> None:
    # fmt: off
    _table("ara", 1, False, name="name", next_serial="serial")
    _table("file", 2, True, ara="name", path="name", mode="text", digest="text?", stamp="text?")
    _table("chunk", 3, False, ara="name", file="name", position="int", line="int", lines="int", drift="int",
           data="bytes")
    _table("entry", 2, False, ara="name", serial="serial", id="name", key="name", duplicate="bool",
           kind="text", file="name", position="int", line="int", status="text?", type="text?", title="text",
           **dict.fromkeys(_ENTRY_TEXTS, "text?"))
    _table("tag", 3, True, ara="name", serial="serial", tag="name")
    _table("reference", 3, True, ara="name", owner="serial", number="int", type="text", source="text?",
           source_key="name?", target="text?", target_key="name?", line_offset="int", required="bool")
    _table("link", 5, True, ara="name", owner="serial", number="int", source="serial", target="serial",
           type="text", source_id="text", target_id="text")
    _table("diagnostic", 4, True, ara="name", file="name", position="int", number="int", line_offset="int",
           code="text", message="text", hint="text?")
    _table("shared_file", 3, True, ara="name", partner="name", path="name", mode="text", digest="name")
    _table("shared_text", 2, False, ara="name", digest="name", data="bytes")
    _table("memory", 2, False, ara="name", partner="name", marks="bytes")
    # fmt: on
    _index("chunk_drifted", "chunk", "file", "position", "drift", where="drift <> 0")
    _index("entry_by_key", "entry", "key")
    _index("entry_by_place", "entry", "file", "position")
    _index("entry_by_kind", "entry", "kind", "status")
    _index("tag_by_name", "tag", "tag")
    _index("reference_by_target", "reference", "target_key")
    _index("reference_by_source", "reference", "source_key", where="source_key IS NOT NULL")
    _index("link_by_target", "link", "type", "target", "source", "target_id")
    _index("link_by_source", "link", "type", "source", "target", "source_id")
    engine = op.get_bind().dialect.name
    for statement in _TEXT_INDEX[engine] + _STATISTICS.get(engine, ()):
        op.execute(statement)


# Unless told, SQLite takes `ara = ?` to leave a few rows, and scans an ARA's references to find one.
_STATISTICS = {
    "sqlite": (
        "ANALYZE reference",
        "INSERT INTO sqlite_stat1 VALUES ('reference', 'reference', '100000 100000 4 1'),"
        " ('reference', 'reference_by_target', '100000 100000 4'),"
        " ('reference', 'reference_by_source', '1000 1000 2')",
        "ANALYZE sqlite_master",
    )
}
_TEXT_INDEX = {
    "sqlite": (
        "CREATE VIRTUAL TABLE search USING fts5(title, body,"
        " tokenize = 'porter unicode61 remove_diacritics 2')",
        "INSERT INTO search (search, rank) VALUES ('rank', 'bm25(3.0, 1.0)')",
    ),
    "postgresql": (
        'CREATE TABLE search (ara text COLLATE "C", serial bigint, length integer NOT NULL,'
        ' words text[] COLLATE "C" NOT NULL, title_stems text NOT NULL, body_stems text NOT NULL,'
        " text text NOT NULL, PRIMARY KEY (ara, serial))",
        "CREATE INDEX search_by_word ON search USING gin (words) WITH (gin_pending_list_limit = 256)",
        "CREATE INDEX search_by_serial ON search (serial, length)",
    ),
}
