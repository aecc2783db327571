"""Indexes that lead with a serial, and statistics that have SQLite choose them."""

from alembic import op

revision = "2"
down_revision = "1"

_HEAD = "serial, ara, kind, id, title, status, type, file, position, line, duplicate"

# Rows in all, then rows left by each further column. Unless told, SQLite takes `ara = ?` to leave a few.
# Told that it leaves all, SQLite would read every ARA of a store to answer for one.
_STATISTICS = {
    "entry": {
        "sqlite_autoindex_entry_1": "10000000 100000 1",
        "entry_head": "10000000 1 1 1 1 1 1 1 1 1 1 1",
        "entry_by_key": "10000000 100000 1",
        "entry_by_place": "10000000 100000 20000 1",
        "entry_by_kind": "10000000 100000 50000 2000",
    },
    "reference": {
        "reference": "10000000 100000 4 1",
        "reference_by_target": "10000000 100000 4",
        "reference_by_source": "100000 1000 2",
    },
    "link": {
        "link": "40000000 400000 4 1 1 1",
        "link_by_target": "40000000 4 3 1 1 1",
        "link_by_source": "40000000 4 3 1 1 1",
    },
}


def upgrade() -> None:
    for near, far in (("target", "source"), ("source", "target")):
        op.drop_index(f"link_by_{near}", "link")
        op.create_index(f"link_by_{near}", "link", [near, "type", far, f"{near}_id", "ara"])
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"CREATE INDEX entry_head ON entry ({_HEAD})")  # PostgreSQL bounds an index row
        for table, indexes in _STATISTICS.items():
            op.execute(f"DELETE FROM sqlite_stat1 WHERE tbl = '{table}'")
            for index, rows in indexes.items():
                op.execute(f"INSERT INTO sqlite_stat1 VALUES ('{table}', '{index}', '{rows}')")
        op.execute("ANALYZE sqlite_master")
