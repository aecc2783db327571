"""Fixtures for every test. None of them touches the user's own cache, history or store."""

import io
import json
import os
import sys
import uuid
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from epistemic.cli.main import main
from epistemic.example import copy_example
from epistemic.store import schema_upgrade
from epistemic.store.sqlite import SQLite

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """For fixtures that outlive a test, and so are made before its own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("EPISTEMIC_DEBUG", "1")  # a crash fails its test instead of passing for a refusal
        patch.setenv("EPISTEMIC_SEMANTIC", "off")  # no download, whatever is installed
        patch.delenv("EPISTEMIC_STORE", raising=False)
        patch.delenv("ANTHROPIC_API_KEY", raising=False)
        yield


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def empty_cache():
    db = SQLite(":memory:")
    schema_upgrade.prepare(db, create=True)
    return db.connection


@pytest.fixture(autouse=True)
def quick_disk(monkeypatch, empty_cache):
    """A folder's cache starts as a copy of an empty one, and nothing waits for the disk.

    Only a power cut would tell a sync from none. Stores, and other processes, still run the migrations.
    """

    def prepare(db, *, create):
        db.run("PRAGMA synchronous = OFF")
        if not db.tables():
            empty_cache.backup(db.connection)
        schema_upgrade.prepare(db, create=create)

    monkeypatch.setattr("epistemic.workspace.folder_cache.prepare", prepare)
    monkeypatch.setattr(os, "fsync", lambda handle: None)


@pytest.fixture
def make_ara(tmp_path):
    """`make_ara({"logic/claims.md": text or bytes})` writes a folder, and gives its path."""

    def make(files, name="ara"):
        folder = tmp_path / name
        folder.mkdir(parents=True, exist_ok=True)
        for relative, content in files.items():
            path = folder / relative
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder

    return make


@pytest.fixture
def example(tmp_path):
    """A writable copy of the example ARA. `new_runs.csv` lies beside it."""
    copy_example(tmp_path / "example")
    return tmp_path / "example" / "ara"


@pytest.fixture
def postgres_url():
    """An empty schema of its own, on the server that EPISTEMIC_TEST_POSTGRES names."""
    server = os.environ.get("EPISTEMIC_TEST_POSTGRES")
    if not server:
        pytest.skip("EPISTEMIC_TEST_POSTGRES names no server")
    import psycopg

    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        yield f"{server}{'&' if '?' in server else '?'}options=-csearch_path%3D{schema}"
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture(params=["sqlite", "postgres"] if os.environ.get("EPISTEMIC_TEST_POSTGRES") else ["sqlite"])
def store_url(request, tmp_path):
    """Where a new store can be made, on each engine in turn."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "store.db")


@pytest.fixture(scope="session")
def shared():
    """Real ARAs and evidence, where a copy lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "aras").is_dir():
        pytest.skip("no real ARAs beside the checkout")
    return folder


@pytest.fixture
def cli(capsys, monkeypatch):
    """`cli("query", "claims", "--ara", path)` runs the command in this process: (code, out, err)."""

    def run(*args, stdin=""):
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        capsys.readouterr()
        code = main([str(arg) for arg in args])
        return Outcome(code, *capsys.readouterr())

    return run
