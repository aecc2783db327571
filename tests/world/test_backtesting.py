import json

import pytest

from epistemic import EpistemicError, world

STILL = "ACTIONS = []\ndef is_goal(s): return False\ndef step(s, a): return s\n"
# The lamp shows nothing of the first press, and lights on the second.
LAMP = """
ACTIONS = ["press"]
def ground(lamp): return {"presses": 2 if lamp == "on" else 0}
def render(s): return "on" if s["presses"] >= 2 else "off"
def is_goal(s): return False
def step(s, a):
    s["presses"] += 1
    return s
"""
DARK, LIT = ("off", "press", "off"), ("off", "press", "on")


def row(before, action, after, **more):
    return {"before": before, "action": action, "after": after, **more}


def test_the_replay_goes_on_after_a_mismatch(program, history):
    result = world.backtest(program(STILL), history((1, "a", 1), (1, "b", 2), (2, "c", 2), (2, "d", 3)))
    assert (result.total, result.matched, result.mismatched_lines) == (4, 2, [2, 4])
    first = result.first_mismatch
    assert (first.line, first.action, first.observed, first.predicted) == (2, "b", 2, 1)


@pytest.mark.parametrize(
    ("predicted", "observed", "matches"),
    [
        ("1", 1.0, True),
        ("1", True, False),
        ("[[0]]", [[False]], False),
        ("'1'", 1, False),
        ("{'b': (1, 2.0), 'a': None}", {"a": None, "b": [1, 2]}, True),
        ("{10: 1, 9: 2}", {"10": 1, "9": 2}, True),
    ],
)
def test_values_are_compared_as_json(program, history, predicted, observed, matches):
    result = world.backtest(
        program(STILL.replace("return s", f"return {predicted}")), history((0, "a", observed))
    )
    assert result.passed == matches


@pytest.mark.parametrize(
    ("rows", "missed"),
    [
        ([DARK, LIT, DARK, LIT], []),
        ([DARK, DARK, DARK, LIT], [2]),  # a mismatch grounds the state again
        ([row(*DARK, episode=1), row(*DARK, episode=2), row(*LIT, episode=2)], []),
    ],
)
def test_hidden_state_carries_through_an_episode(program, history, rows, missed):
    assert world.backtest(program(LAMP), history(*rows)).mismatched_lines == missed


def test_the_goal_is_judged_where_the_environment_told_of_it(program, history):
    rows = history((1, "a", 1), row(1, "a", 1, won=False), row(1, "a", 1, won=True))
    assert world.backtest(program(STILL), rows).mismatched_lines == [3]
    eager = world.backtest(program(STILL.replace("False", "True")), rows)
    assert eager.mismatched_lines == [2] and "it was not won, and is_goal says True" in str(eager)


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        ([[0, 0], [0, 0]], [[0, 0], [7, 0]], "[1][0]: observed 7, predicted 0"),
        (["..", ".."], [".#", ".."], '[0][1]: observed "#", predicted "."'),
        ({"a": {"b": 1}}, {"a": {"b": 1, "c": 2}}, "a.c: observed 2, predicted (absent)"),
        ([1], [1, 2], "observed [1, 2], predicted [1]"),
    ],
)
def test_a_mismatch_shows_what_differs(history, before, after, told):
    result = world.backtest(world.Program("p.py", STILL), history((before, "a", after)))
    assert result.first_mismatch.details() == [told]


def test_a_crash_names_the_row(program, history):
    with pytest.raises(EpistemicError, match=r"theory.py:3.*ZeroDivisionError.*line 2 of the history"):
        world.backtest(program(STILL.replace("return s", "return 1 / s")), history((1, "a", 1), (0, "a", 0)))


def test_a_recording_is_judged_on_settled_grids_and_on_winning(program, recording):
    path = recording(
        ("NEW", [[[0]]], 0),
        ("ACTION1", [[[9]], [[1]]], 0),
        ("RESET", [[[0]]], 0),
        (("ACTION6", {"x": 2, "y": 0, "game_id": "toy"}), [[[2]]], 0),
        ("ACTION1", [[[3]], [[0]]], 1),
        ("ACTION1", [[[5]]], 1),
        ("ACTION1", [], 0),
    )
    source = """
    ACTIONS = ["ACTION1"]
    def step(grid, action): return [[grid[0][0] + (1 if action == "ACTION1" else action["x"])]]
    def is_goal(grid): return grid == [[3]]
    """
    result = world.backtest(program(source), world.read_history(path))
    assert (result.total, result.mismatched_lines) == (4, [6])


def test_the_real_recording_of_ls20(shared):
    history = world.read_history(shared / "evidence" / "ls20_level1.recording.jsonl")
    assert (len(history.transitions), [row.line for row in history.transitions if row.won]) == (16, [15])
    first = world.backtest(world.Program("p.py", STILL), history).first_mismatch
    assert first.line == 2 and all(len(cell.path) == 2 for cell in first.differences) and first.differing


def test_a_file_saved_another_way_is_the_same_history(tmp_path):
    line = json.dumps(row(1, "a", 2))
    (tmp_path / "h").write_bytes(f"\ufeff\r\n{line}\r\n \r\n{line}".encode())
    assert [each.line for each in world.read_history(tmp_path / "h").transitions] == [2, 4]


@pytest.mark.parametrize(
    ("second", "code"),
    [
        (b'{"before": 1, "action": 1, "aft', "invalid-json"),
        (b'{"before": NaN, "action": 1, "after": 1}', "invalid-json"),
        (b'{"before": 1, "action": 1, "after": 1, "after": 2}', "invalid-json"),
        (b"[" * 100_000, "invalid-json"),
        (b"[1]", "invalid-json"),
        (b'{"Before": 1, "action": 1, "after": 1}', "not-a-transition"),
        (b'{"before": "\xe9"}', "not-utf8"),
    ],
    ids=range(7),
)
def test_a_bad_row_is_refused_with_its_line(tmp_path, second, code):
    (tmp_path / "h").write_bytes(json.dumps(row(1, "a", 2)).encode() + b"\n" + second)
    with pytest.raises(EpistemicError) as refusal:
        world.read_history(tmp_path / "h")
    assert (refusal.value.code, refusal.value.line) == (code, 2)


def test_an_empty_history_is_no_pass(history):
    with pytest.raises(EpistemicError, match="empty-history"):
        world.backtest(world.Program("p.py", STILL), history())


def test_a_mismatch_of_rounding_says_so(program, history):
    theory = program("def step(state, action): return state + 0.1\ndef is_goal(state): return False")
    assert "round in step" in str(world.backtest(theory, history((0.2, "on", 0.3))))
    assert "round in step" not in str(world.backtest(theory, history((0.2, "on", 0.4))))
