"""The tables are those of format 2. The entries in them come from a corrected reader.

`schema_upgrade` reads the stored files again after the last migration, since that takes the current tables.
"""

revision = "3"
down_revision = "2"


def upgrade() -> None:
    """No table changes."""
