import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import StaticPool, create_engine, inspect

import epistemic
from epistemic.model.diagnostics import EpistemicError
from epistemic.store.connect import connect
from epistemic.store.schema import VERSION_TABLE
from epistemic.store.tables import Table


def test_the_migrations_give_the_declared_schema(store_url):
    db = connect(store_url, create=True)
    engine = create_engine(f"{db.driver}://", creator=lambda: db.connection, poolclass=StaticPool)
    options = {
        "version_table": VERSION_TABLE,
        "compare_type": True,
        # The text index is each engine's own.
        "include_name": lambda name, kind, _: kind != "table" or not name.startswith("search"),
    }
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), Table.metadata) == []
        found = inspect(connection)
        for name, table in Table.metadata.tables.items():
            assert [column["name"] for column in found.get_columns(name)] == table.columns.keys()
            assert found.get_pk_constraint(name)["constrained_columns"] == table.primary_key.columns.keys()
    db.close()


def test_processes_that_make_a_store_at_once_all_get_in(store_url, example):
    command = [sys.executable, "-m", "epistemic", "import", example, "--store", store_url, "--name"]
    processes = [subprocess.Popen([*command, name], stdout=subprocess.DEVNULL) for name in "abc"]
    assert [process.wait() for process in processes] == [0, 0, 0]
    with epistemic.open(store_url) as store:
        assert store.query("count claims by ara").rows == [{"ara": name, "count": 11} for name in "abc"]


def test_a_newer_store_is_refused_and_left_alone(store_url):
    db = connect(store_url, create=True)
    db.run(f"UPDATE {VERSION_TABLE} SET version_num = '99'")
    for create in (False, True):
        with pytest.raises(EpistemicError, match=r"newer-store.*format 99"):
            connect(store_url, create=create)
    assert db.value(f"SELECT version_num FROM {VERSION_TABLE}") == "99"
    db.close()


def test_only_an_import_makes_a_store(store_url, cli):
    assert cli("query", "claims", "--store", store_url, "--json").json["error"]["code"] in (
        "no-store",
        "not-a-store",
    )
