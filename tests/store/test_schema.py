import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import StaticPool, create_engine, inspect

import epistemic
from epistemic.model.diagnostics import EpistemicError
from epistemic.store import schema_upgrade
from epistemic.store.connect import connect
from epistemic.store.schema_upgrade import VERSION_TABLE
from epistemic.store.tables import TableRow
from epistemic.store.view import View


def test_the_migrations_give_the_declared_schema(store_url):
    db = connect(store_url, create=True)
    engine = create_engine(f"{db.driver}://", creator=lambda: db.connection, poolclass=StaticPool)
    options = {
        "version_table": VERSION_TABLE,
        "compare_type": True,
        # The text index is each engine's own, and so is the index that finds an entry by its serial.
        "include_name": lambda name, kind, _: (
            not (name or "").startswith(("search", "entry_head", "entry_by_serial"))
        ),
    }
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), TableRow.metadata) == []
        found = inspect(connection)
        for name, table in TableRow.metadata.tables.items():
            assert {column["name"] for column in found.get_columns(name)} == set(table.columns.keys())
            assert found.get_pk_constraint(name)["constrained_columns"] == table.primary_key.columns.keys()
    db.close()


def test_an_import_names_every_declared_column_of_what_it_fills(example, tmp_path, monkeypatch):
    named = {}
    with epistemic.Store.at(str(tmp_path / "store.db"), create=True) as store:
        db = store.workspace.db

        def insert(table, columns, rows, insert=db.insert):
            named[table] = set(columns)
            insert(table, columns, rows)

        monkeypatch.setattr(db, "insert", insert)
        store.import_ara(example)
    named["reference"] |= {"other_ara", "other_key"}  # linking sets these
    for name in ("ara", "file", "chunk", "entry", "tag", "reference", "link", "diagnostic"):
        assert named[name] == set(TableRow.metadata.tables[name].columns.keys())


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


def old_store(store_url, format):
    """Fills a store from the dump of one that an earlier release wrote."""
    engine = "postgres" if store_url.startswith("postgres") else "sqlite"
    script = (Path(__file__).parent / f"old_stores/format{format}_{engine}.sql").read_text("utf-8")
    if engine == "sqlite":
        with closing(sqlite3.connect(store_url)) as connection:
            connection.executescript(script)
    else:
        import psycopg

        with psycopg.connect(store_url) as connection:
            connection.execute(script)
    db = connect(store_url, create=False, upgrade=False)
    assert version_of(db) == str(format)
    return closing(db)


def version_of(db):
    return db.value(f"SELECT version_num FROM {VERSION_TABLE}")


def files_in(db):
    return {name: list(View(db, [name]).files()) for name in db.ara_names()}


@pytest.mark.parametrize("format", [1, 2])
def test_an_earlier_store_is_upgraded_and_loses_nothing(store_url, format):
    with old_store(store_url, format) as db:
        files = files_in(db)
        assert "staging/observations.yaml" in [file.path for file in files["ours"]]
        with epistemic.open(store_url, name="ours") as store:
            assert version_of(db) == schema_upgrade.VERSIONS[-1]
            assert files_in(db) == files
            assert store.query('entries about "crust sings"').ids[0] == "O01"
            assert store.get("theirs:C01").title == "Flat"  # the earlier reader had `/ H1: Flat`
            assert store.query("undermined claims").ids == ["C01"]  # by a link that it left dangling
            store.revise("C01", {"tags": ["bread"]}, signal="user-directive")
            assert store.get("C01").tags == ["bread"]


@pytest.mark.parametrize("format", [1, 2])
def test_an_earlier_store_that_cannot_be_upgraded_is_used_as_it_is(store_url, format):
    with old_store(store_url, format) as db:
        db.run("CREATE INDEX reference_into_ara ON link (source)")  # the name of one that format 3 adds
        with epistemic.open(store_url, name="theirs") as store:
            assert store.query("undermined claims").ids == ["C02"]
            assert store.observe("It is soft.").ids == ["O01"]
        assert version_of(db) == str(format)
        db.run("DROP INDEX reference_into_ara")
        connect(store_url, create=False).close()
        assert version_of(db) == schema_upgrade.VERSIONS[-1]


def test_to_pin_an_ara_of_an_earlier_store_does_not_upgrade_it(store_url, example):
    with old_store(store_url, 2) as db, epistemic.open(example) as store:
        store.use(store_url, "lab", source_name="theirs")
        assert store.get("lab:C01").status == "refuted"
        assert version_of(db) == "2"


def test_a_store_that_is_held_open_follows_an_upgrade_by_someone_else(store_url):
    with old_store(store_url, 2) as db:
        db.run("CREATE INDEX reference_into_ara ON link (source)")  # so that it can't be upgraded yet
        with epistemic.open(store_url, name="theirs") as early:
            db.run("DROP INDEX reference_into_ara")
            with epistemic.open(store_url, name="theirs") as late:
                (id,) = early.observe("It is soft.").ids
                assert late.query("observations changed since yesterday").ids == [id]
