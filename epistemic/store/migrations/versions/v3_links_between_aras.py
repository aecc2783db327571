"""References to other ARAs, an index of times, and entries from a corrected reader.

`schema_upgrade` reads the stored files again after the last migration, since that takes the current tables.
That also fills the new columns.
"""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

_NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_INDEXES = {"reference_from_ara": ("ara", "other_ara"), "reference_into_ara": ("other_ara", "other_key")}


def upgrade() -> None:
    for column in ("other_ara", "other_key"):
        op.add_column("reference", sa.Column(column, _NAME))
    is_foreign = sa.text("other_ara IS NOT NULL")
    for name, columns in _INDEXES.items():
        op.create_index(
            name, "reference", list(columns), sqlite_where=is_foreign, postgresql_where=is_foreign
        )
    is_slice = sa.text("key = 'left-out'")
    op.create_index("entry_of_slice", "entry", ["ara"], sqlite_where=is_slice, postgresql_where=is_slice)
    op.add_column("entry", sa.Column("latest", _NAME))
    is_dated = sa.text("latest IS NOT NULL")
    op.create_index(
        "entry_by_time", "entry", ["ara", "latest"], sqlite_where=is_dated, postgresql_where=is_dated
    )
    acknowledges = sa.text("""extra LIKE '%"acknowledged":%'""")  # as `Where.has` asks
    op.create_index(
        "entry_acknowledging",
        "entry",
        ["ara", "serial"],
        sqlite_where=acknowledges,
        postgresql_where=acknowledges,
    )
    if op.get_bind().dialect.name == "sqlite":
        for name in _INDEXES:
            op.execute(f"INSERT INTO sqlite_stat1 VALUES ('reference', '{name}', '1000 10 2')")
        op.execute("INSERT INTO sqlite_stat1 VALUES ('entry', 'entry_by_time', '100000 1000 2')")
        op.execute("INSERT INTO sqlite_stat1 VALUES ('entry', 'entry_acknowledging', '1000 10 1')")
        op.execute("ANALYZE sqlite_master")
    else:
        op.execute("CREATE INDEX entry_by_serial ON entry (serial)")  # SQLite has entry_head
