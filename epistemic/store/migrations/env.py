"""Alembic runs this, on the connection that `upgrade` hands it."""

from alembic import context

from epistemic.store.schema_upgrade import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
