import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import StaticPool, create_engine, inspect

import epistemic
from epistemic.model.diagnostics import EpistemicError
from epistemic.store import schema_upgrade
from epistemic.store.connect import connect
from epistemic.store.schema_upgrade import VERSION_TABLE
from epistemic.store.tables import Table


def test_the_migrations_give_the_declared_schema(store_url):
    db = connect(store_url, create=True)
    engine = create_engine(f"{db.driver}://", creator=lambda: db.connection, poolclass=StaticPool)
    options = {
        "version_table": VERSION_TABLE,
        "compare_type": True,
        # The text index is each engine's own, and only SQLite can index a title.
        "include_name": lambda name, kind, _: not (name or "").startswith(("search", "entry_head")),
    }
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), Table.metadata) == []
        found = inspect(connection)
        for name, table in Table.metadata.tables.items():
            assert {column["name"] for column in found.get_columns(name)} == set(table.columns.keys())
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


def test_a_store_of_format_1_is_upgraded_and_loses_nothing(store_url, example, tmp_path, monkeypatch):
    questions = ("entries", "show C06", "which claims depend on C02", 'entries about "warmup"')
    with monkeypatch.context() as earlier:
        earlier.setattr(schema_upgrade, "VERSIONS", ("1",))
        with epistemic.open(store_url, create=True) as store:
            store.import_ara(example)
            answers = [store.query(question).rows for question in questions]
            assert store.workspace.db.value(f"SELECT version_num FROM {VERSION_TABLE}") == "1"
    with epistemic.open(store_url) as store:
        assert (
            store.workspace.db.value(f"SELECT version_num FROM {VERSION_TABLE}")
            == schema_upgrade.VERSIONS[-1]
        )
        assert [store.query(question).rows for question in questions] == answers
        store.export(tmp_path / "copy")
    assert (tmp_path / "copy/logic/claims.md").read_bytes() == (example / "logic/claims.md").read_bytes()


def test_a_store_of_format_1_that_cannot_be_upgraded_is_used_as_it_is(store_url, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(schema_upgrade, "VERSIONS", ("1",))
        db = connect(store_url, create=True)
    db.run("DROP INDEX link_by_source")  # the second of those that format 2 replaces
    with epistemic.open(store_url) as store:
        assert store.query("how many claims").rows == [{"count": 0}]
    assert db.value(f"SELECT version_num FROM {VERSION_TABLE}") == "1"
    db.run("CREATE INDEX link_by_source ON link (source)")
    connect(store_url, create=False).close()
    assert db.value(f"SELECT version_num FROM {VERSION_TABLE}") == schema_upgrade.VERSIONS[-1]
    db.close()


def test_a_store_of_format_2_is_read_again_and_can_be_written_to(store_url, make_ara, tmp_path, monkeypatch):
    claims = "## C01 / H1: Flat\n\nA loaf tears.\n\n## C02: Low\n- **Dependencies**: C01\n"
    with monkeypatch.context() as earlier:
        earlier.setattr(schema_upgrade, "VERSIONS", ("1", "2"))
        with epistemic.open(store_url, create=True) as store:
            store.import_ara(make_ara({"logic/claims.md": claims}))
            with store.workspace.db.writing():  # as the reader of format 2 had it
                misread = "title = '/ H1: Flat', statement = NULL, body = 'A loaf tears.', extra = NULL"
                store.workspace.db.run(f"UPDATE entry SET {misread} WHERE id = 'C01'")
    with epistemic.open(store_url) as store:
        assert (store.get("C01").title, store.get("C01").statement) == ("Flat", "A loaf tears.")
        assert store.query("which claims depend on C01").ids == ["C02"]
        store.export(tmp_path / "copy")
        assert (tmp_path / "copy/logic/claims.md").read_text() == claims
        store.revise("C01", {"tags": ["bread"]}, signal="user-directive")
        assert store.get("C01").tags == ["bread"]
