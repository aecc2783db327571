import re
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

import pytest

from epistemic import world
from epistemic.cli.commands.world import subcommand_names

DOCS = Path(__file__).parents[2] / "docs"
COUNT = "ACTIONS = [1, 2]\ndef step(n, by): return min(n + by, 9)\ndef is_goal(n): return n == 5\n"
COMMIT = ("commit", "glide.py", "moves.jsonl", "--reason", "try", "--plan", "down")


@pytest.fixture(autouse=True)
def rink(example, monkeypatch):
    monkeypatch.chdir(example.parent / "world")
    Path("count.py").write_text(COUNT)


@pytest.mark.parametrize(
    ("options", "code", "outcome", "plan"),
    [
        ((), 0, "found", [1, 2, 2]),
        (("--trusted",), 0, "found", [1, 2, 2]),
        (("--actions", "2"), 1, "unreachable", []),
        (("--actions", "[1]"), 0, "found", [1] * 5),
        (("--max-states", "3"), 1, "limit", []),
    ],
)
def test_a_plan_for_scripts(cli, options, code, outcome, plan):
    reply = cli("world", "plan", "count.py", "--start", "0", *options, "--json")
    assert (reply.code, reply.json["outcome"], reply.json["plan"]) == (code, outcome, plan)


def test_a_backtest_for_scripts(cli):
    assert cli("world", "backtest", "glide.py", "moves.jsonl", "--json").json["first_mismatch"] is None
    reply = cli("world", "--json", "backtest", "walk.py", "moves.jsonl")
    assert (reply.code, reply.json["total"], reply.json["matched"]) == (1, 4, 2)
    assert reply.json["first_mismatch"]["differences"][0] == {
        "path": [1, 2],
        "observed": "~",
        "predicted": "@",
    }


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ((), "usage"),
        (("plan", "count.py"), "usage"),
        (("plan", "count.py", "--start", "left"), "invalid-json"),
        (("plan", "count.py", "--start", "1e999"), "not-json"),
        (("plan", "count.py", "--start", "0", "--seconds", "nan"), "usage"),
        (("plan", "count.py", "--start", "0", "--max-states", "0"), "usage"),
        (("plan", "count.py", "--start", "0", "--actions", ""), "usage"),
        (("plan", "count.py", "--start", "0", "--encodes", "C01"), "usage"),
        (("plan", "absent.py", "--start", "0"), "io-error"),
        (("plan", "src/absent.py", "--start", "0"), "io-error"),
        (("distinguish", "count.py", "--start", "0"), "usage"),
        (("backtest", "moves.jsonl", "count.py"), "invalid-json"),
        (("score", "moves.jsonl", "--baselines", "3,4"), "not-a-recording"),
        (("score", "moves.jsonl", "--baselines", "count.py"), "wrong-baselines"),
        ((*COMMIT, "--env", "rink.py"), "unknown-environment"),
        ((*COMMIT, "--env", "rink.py:Pond"), "unknown-environment"),
        ((*COMMIT, "--env", "rink.py:Rink", "--env-options", '{"size": 2}'), "environment-failed"),
        ((*COMMIT, "--env", "rink.py:Rink", "--resume"), "not-resumable"),
    ],
)
def test_a_refusal(cli, arguments, code):
    reply = cli("world", *arguments, "--json")
    assert (reply.code, reply.json["error"]["code"]) == (2, code)


def test_what_an_environment_prints_stays_out_of_the_json(cli):
    Path("loud.py").write_text("from rink import Rink\nprint('hello')\n")
    reply = cli("world", *COMMIT, "--env", "loud.py:Rink", "--json")
    assert (reply.json["outcome"], reply.err) == ("done", "hello\n")


def test_nothing_in_an_ara_runs_by_being_read(cli):
    Path("marker.py").write_text("open('ran', 'w')\n")
    assert cli("world", "keep", "marker.py", "--encodes", "C01").code == 0
    for command in (("query", "show C01"), ("export", "out"), ("import", "out", "--store", "s.db")):
        assert cli(*command).code == 0
    assert cli("world", "plan", "src/world/marker.py", "--start", "0", "--store", "s.db").code == 2
    assert not Path("ran").exists()


@pytest.mark.parametrize("name", subcommand_names())
def test_every_subcommand_and_option_is_documented(name):
    manual = "".join(page.read_text(encoding="utf-8") for page in DOCS.rglob("*.md"))
    parser = ArgumentParser()
    import_module(f"epistemic.cli.world.{name}").configure(parser)
    assert f"world {name}" in manual
    assert [
        option for option in re.findall(r"--[a-z-]+", parser.format_usage()) if option not in manual
    ] == []


def test_every_public_name_is_there_and_documented():
    page = (DOCS / "reference/world.md").read_text(encoding="utf-8")
    assert [name for name in world.__all__ if not getattr(world, name) or f"`{name}" not in page] == []
