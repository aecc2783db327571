"""What a program may do, and what its author is told when it can't."""

import ast

import pytest

from epistemic import EpistemicError, world
from epistemic.world.sandbox import driver_text

HEAD = "ACTIONS = ['go']\ndef is_goal(state): return False\ndef step(state, action):\n"


def refusal_of(program, **limits):
    with pytest.raises(EpistemicError) as refusal:
        world.plan(program, 0, limits=world.Limits(**limits))
    return refusal.value


@pytest.mark.parametrize(
    ("line", "way_round"),
    [
        ("del state", "pop"),
        ("yield state", "Build a list"),
        ("import enum", "constants"),
        ("import heapq", "bisect"),
        ("import numpy as np", "lists of lists"),
        ("import socket", "in this file"),
        ("from typing import NamedTuple", "namedtuple"),
        ("return next(x for x in [1])", "iter"),
        ("class Mine(Exception): pass", "built-in"),
    ],
)
def test_what_the_sandbox_lacks_is_told_with_its_line_and_the_way_round(line, way_round):
    refusal = refusal_of(world.Program("p.py", f"{HEAD}    {line}\n"))
    assert (refusal.code, refusal.file, refusal.line) == ("program-unsupported", "p.py", 4)
    assert way_round in refusal.hint and "--trusted" in refusal.hint


def test_the_sandbox_has_no_files_or_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("FLAVOUR", "mint")
    there, new = tmp_path / "there.txt", tmp_path / "new.txt"
    there.write_text("x")
    for line in (
        f"open({str(new)!r}, 'w')",
        f"open({str(there)!r}).read()",
        "import os; os.getenv('FLAVOUR')",
    ):
        refusal = refusal_of(world.Program("p.py", f"{HEAD}    {line}\n    return 0"))
        assert (refusal.code, refusal.line) == ("program-denied", 4)
    assert not new.exists()


def test_chance_needs_a_seed():
    drawing = "import random\n" + HEAD + "    return random.{}randrange(5)"
    assert refusal_of(world.Program("p.py", drawing.format(""))).code == "program-random"
    assert world.plan(world.Program("p.py", drawing.format("Random(state).")), 0).outcome == "unreachable"


def test_one_trusted_program_does_not_let_its_rival_out(tmp_path):
    target = tmp_path / "new.txt"
    writer = world.Program("p.py", f"{HEAD}    open({str(target)!r}, 'w')\n    return 0")
    with pytest.raises(EpistemicError, match="program-denied"):
        world.distinguish([world.Program("own.py", HEAD + "    return 0", trusted=True), writer], 0)
    assert not target.exists()


def test_a_trusted_program_has_all_of_python_and_its_neighbours(tmp_path):
    (tmp_path / "rules.py").write_text("import heapq\nSIZE = 3\n")
    (tmp_path / "p.py").write_text(f"from rules import SIZE\n{HEAD}    return (state + 1) % SIZE")
    assert world.plan(world.load_program(tmp_path / "p.py", trusted=True), 0).states == 3


@pytest.mark.parametrize(
    ("source", "code", "line", "told"),
    [
        (HEAD + "    return 1 / state", "program-failed", 4, "on a step from 0"),
        (HEAD + "    return (", "program-syntax", 4, "not valid Python"),
        (HEAD + "    return step(state, action)", "program-failed", 4, "RecursionError"),
        (HEAD + "    return {1}", "not-json", None, "{1}"),
        (HEAD + "    return [float('nan')]", "not-json", None, "nan"),
        (HEAD + "    state += 1", "no-state", None, "returned None"),
        ("N = []\n" + HEAD + "    N.append(1); return min(len(N), 3)", "program-impure", None, "two results"),
        ("ACTIONS = [1]", "program-incomplete", None, "step"),
        (HEAD + "    return 0\nACTIONS = 'up'", "program-incomplete", None, "not a list"),
    ],
)
def test_a_fault_is_told_alike_both_ways(program, source, code, line, told):
    refusal = refusal_of(program(source))
    assert (refusal.code, refusal.line) == (code, line)
    assert told in refusal.message


def test_a_program_that_never_returns_is_stopped(program):
    assert refusal_of(program(HEAD + "    while True: pass"), seconds=0.01).code == "program-timeout"


def test_a_program_that_takes_all_memory_is_stopped():
    refusal = refusal_of(world.Program("p.py", HEAD + "    return [0] * 10**9"))
    assert (refusal.code, refusal.line) == ("program-memory", 4)


def test_what_a_program_prints_stays_text_and_off_stdout(program, capfd):
    world.plan(program(HEAD + "    print('\\x1b[2Jhello' + 'x' * 50_000); return 0"), 0)
    out, err = capfd.readouterr()
    assert out == "" and err.startswith("\\x1b[2Jhello") and len(err) < 11_000


def test_a_program_can_use_any_name(program):
    source = f"from __future__ import annotations\njson = serve = same = None\n{HEAD}    return 1\n"
    assert world.plan(program(source + "if __name__ == '__main__':\n    1 / 0"), 0).states == 2


def test_a_file_saved_on_windows_is_the_same_program(tmp_path):
    source = HEAD + "    return 'é'\n"
    (tmp_path / "p.py").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    assert world.load_program(tmp_path / "p.py").source == source


def test_the_drivers_files_can_share_the_sandboxs_one_namespace():
    body = ast.parse(driver_text()).body
    defined = [node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    assert {"serve", "replay", "find_plan", "LoadedProgram"} <= set(defined)
    assert len(defined) == len(set(defined))
    assert not [node for node in body if isinstance(node, ast.ImportFrom) and "epistemic" in node.module]
