"""The contract that every command shares."""

import gc
import os
import pkgutil
import subprocess
import sys

import pytest

from epistemic.api import Store
from epistemic.cli import commands


def fail_with(monkeypatch, fault):
    def query(self, text):
        raise fault

    monkeypatch.setattr(Store, "query", query)
    monkeypatch.delenv("EPISTEMIC_DEBUG")


def test_help_lists_every_command_and_each_has_its_own(cli):
    overview = cli("--help").out
    for name in commands.NAMES:
        assert f"\n  {name} " in overview
        code, out, _ = cli(name, "--help")
        assert (code, out) == cli("help", name)[:2]
        assert out.startswith(f"usage: epistemic {name}")


def test_every_module_of_commands_is_listed():
    modules = {module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__)}
    assert sorted(commands.NAMES) == sorted(modules)


def test_help_reaches_a_subcommand_and_the_operations(cli):
    assert cli("help", "world", "plan").out.startswith("usage: epistemic world plan")
    assert "id premise [signal]" in cli("record", "--help").out


def test_a_password_typed_in_place_of_a_command_is_not_shown(cli):
    for url in ("postgresql://ada:hunter2@host/lab", "postgresql://ada:hunter2'@host/lab"):
        assert "hunter2" not in cli(url).err + cli("show", url).err


def test_a_host_program_keeps_its_own_collector(cli):
    before = gc.get_threshold(), gc.get_freeze_count()
    cli("--version")
    assert (gc.get_threshold(), gc.get_freeze_count()) == before


def test_version(cli):
    assert cli("--version").out.startswith("epistemic 0.")


@pytest.mark.parametrize(
    ("arguments", "code", "advice"),
    [
        (["qurey", "claims"], "unknown-command", "Did you mean query?"),
        (["which claims depend on C06"], "unknown-command", "epistemic query"),
        (["show", "C01"], "unknown-command", "epistemic query 'show C01'"),
        (["acknowledge", "C02"], "unknown-command", '{"op": "acknowledge", "id": "…", "premise": "…"}'),
        (["observe", "two", "words"], "usage", "needs quotes"),
        (["check", "."], "usage", "--ara ."),
        (["query", "claims", "--format", "json"], "usage", "give --json"),
        (["world", "plan", "a.py", "--start", "1", "--trustd"], "usage", "Did you mean --trusted?"),
        (["record", '{"op": "observe"}'], "usage", "epistemic record -"),
        (["query"], "usage", "epistemic query --help"),
        (["query", "claims", "--formt", "csv"], "usage", "Did you mean --format?"),
        (["query", "claims", "--ara", "a", "--store", "b"], "usage", "--help"),
        (["query", "claims", "--ara", ""], "usage", "Give it a path"),
        (["query", "claims", "--name", "a"], "usage", "--store"),
        (["--ara", "a", "query", "claims"], "usage", "Options follow the command"),
        (["import", "ara"], "usage", "--store"),
    ],
)
def test_a_wrong_command_line_is_refused_with_the_way_forward(cli, arguments, code, advice):
    as_json, as_text = cli(*arguments, "--json"), cli(*arguments)
    assert (as_json.code, as_json.json["error"]["code"], as_json.err) == (2, code, "")
    assert advice in as_json.json["error"]["hint"]
    assert (as_text.code, as_text.out) == (2, "")
    assert advice in as_text.err


@pytest.mark.parametrize(
    ("fault", "code"),
    [(PermissionError(13, "Permission denied", "x.md"), "io-error"), (KeyError(), "internal-error")],
)
def test_any_failure_is_a_refusal(cli, example, monkeypatch, fault, code):
    fail_with(monkeypatch, fault)
    outcome = cli("query", "claims", "--ara", example, "--json")
    assert (outcome.code, outcome.json["error"]["code"]) == (2, code)


def test_ctrl_c_is_quiet(cli, example, monkeypatch):
    fail_with(monkeypatch, KeyboardInterrupt())
    assert cli("query", "claims", "--ara", example) == (130, "", "Interrupted.\n")


def test_a_closed_pipe_is_quiet(example):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "epistemic", "query", "claims", "--ara", example]
    process = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (141, b"")


def test_a_one_shot_query_loads_little(cli, example):
    arguments = ["query", "which claims depend on C06", "--ara", str(example)]
    cli(*arguments)
    program = "import sys, epistemic.cli.main as m; m.main(); print(*sys.modules, file=sys.stderr)"
    process = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    loaded = set(process.stderr.split())
    assert "5 claims" in process.stdout
    assert not loaded & {"pydantic", "sqlalchemy", "alembic", "networkx", "yaml", "prompt_toolkit", "duckdb"}
    assert not loaded & {"argcomplete", "epistemic.cli.usage_hints"}
    assert {name for name in loaded if ".commands." in name} == {"epistemic.cli.commands.query"}
