"""What happens where a package has no wheel, or SQLite is too old."""

import sqlite3
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import epistemic
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.optional_packages import missing_extra

PROJECT = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize(
    ("system", "machine", "required"),
    [
        ("linux", "x86_64", {"pygraphviz", "pydantic-monty"}),
        ("darwin", "arm64", {"pygraphviz", "pydantic-monty"}),
        ("win32", "AMD64", {"pygraphviz", "pydantic-monty"}),
        ("linux", "ppc64le", {"pydantic-monty"}),
        ("win32", "ARM64", set()),
        ("linux", "riscv64", set()),
        ("freebsd14", "amd64", set()),
    ],
)
def test_a_native_package_is_required_only_where_it_has_a_wheel(system, machine, required):
    platform = {"sys_platform": system, "platform_machine": machine}
    requirements = map(Requirement, PROJECT["dependencies"])
    native = [each for each in requirements if each.name in ("pygraphviz", "pydantic-monty")]
    assert {each.name for each in native if each.marker.evaluate(platform)} == required


def without(monkeypatch, package, *users):
    monkeypatch.setitem(sys.modules, package, None)
    for name in [name for name in sys.modules if name.startswith(users)]:
        monkeypatch.delitem(sys.modules, name)


def test_the_viewer_says_that_it_needs_pygraphviz(cli, example, tmp_path, monkeypatch):
    without(monkeypatch, "pygraphviz", "epistemic.web.")
    assert cli("query", "claims", "--ara", example).code == 0
    error = cli("export", tmp_path / "page.html", "--ara", example, "--json").json["error"]
    assert error["code"] == "missing-extra" and "pygraphviz" in error["message"]


def test_the_sandbox_says_that_it_needs_monty(monkeypatch):
    without(monkeypatch, "pydantic_monty", "epistemic.world.sandbox")
    with pytest.raises(EpistemicError, match="--trusted") as refusal:
        __import__("epistemic.world.sandbox")
    assert refusal.value.code == "missing-extra"


def test_the_hint_installs_the_extras_own_packages():
    assert missing_extra("postgres", "no.").hint.endswith('-m pip install "psycopg[binary]>=3.2"')


def test_an_old_sqlite_is_refused(example, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(EpistemicError, match=r"3\.35"):
        epistemic.open(example).query("claims")


def test_a_sqlite_without_fts5_is_refused(example, monkeypatch):
    class WithoutFts5(sqlite3.Connection):
        def execute(self, sql, *parameters):
            return super().execute(sql.replace("fts5", "absent"), *parameters)

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *args, **kw: connect(*args, factory=WithoutFts5, **kw))
    with pytest.raises(EpistemicError, match="FTS5"):
        epistemic.open(example).query("claims")
