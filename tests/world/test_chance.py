"""Programs whose step has several outcomes."""

import pytest

from epistemic import EpistemicError, world

LAKE = """
STOCHASTIC = True
ACTIONS = [0, 1, 2, 3]
def is_goal(cell): return cell == 15
def is_over(cell): return cell in (5, 7, 11, 12, 15)
def reward(cell, action, after): return int(after == 15)
def move(cell, way):
    down, right = [(0, -1), (1, 0), (0, 1), (-1, 0)][way]
    return min(max(cell // 4 + down, 0), 3) * 4 + min(max(cell % 4 + right, 0), 3)
def step(cell, action): return [(1, move(cell, (action + turn) % 4)) for turn in (-1, 0, 1)]
"""
# A coin is tossed out of sight, and then shown.
COIN = """
STOCHASTIC = True
ACTIONS = ["toss", "show"]
def ground(seen): return [seen, seen]
def render(s): return s[0]
def is_goal(s): return s[0] == "heads"
def step(s, a): return [(1, ["?", "heads"]), (TAILS, ["?", "tails"])] if a == "toss" else [(1, [s[1], s[1]])]
"""


def test_two_outcomes_of_one_step_are_pointed_out(program, history):
    rows = history((0, 2, 1), (1, 0, 0), (0, 2, 4))
    certain = program("ACTIONS = [0, 2]\ndef step(x, a): return x + a - 1\ndef is_goal(x): return x == 9")
    (warning,) = world.backtest(certain, rows).diagnostics
    assert (warning.code, warning.line, warning.severity) == ("same-step-differs", 3, "warning")
    result = world.backtest(program(LAKE), rows)
    assert result.passed and [each.severity for each in result.diagnostics] == ["note"]
    assert world.backtest(certain, history((0, 2, 1), (0, 2, 1.0))).diagnostics == []


def test_a_backtest_checks_that_each_outcome_was_possible(program, history):
    result = world.backtest(program(LAKE), history((0, 2, 4), (4, 2, 4), (4, 1, 8)))
    assert result.mismatched_lines == [2] and "nearest of 3 possible outcomes" in str(result)


def test_every_hidden_outcome_is_carried_on_but_none_of_weight_zero(program, history):
    rows = history(("?", "toss", "?"), ("?", "show", "tails"))
    assert world.backtest(program(COIN + "TAILS = 0.01"), rows).passed
    assert world.backtest(program(COIN + "TAILS = 0"), rows).mismatched_lines == [2]


def test_the_best_chance_on_the_slippery_lake_is_14_in_17(program):
    search = world.plan(program(LAKE), 0)
    assert (search.outcome, search.states, search.shortest) == ("found", 16, False)
    assert search.chance == pytest.approx(14 / 17, abs=1e-3)
    assert world.plan(program(LAKE), 0, actions=[3]).outcome == "unreachable"
    assert world.plan(program(LAKE), 0, limits=world.Limits(max_states=5)).limit == "states"


def test_rivals_differ_in_what_they_allow(program):
    search = world.distinguish([program(COIN + f"TAILS = {tails}") for tails in (1, 0)], "?")
    assert (search.plan, search.predictions[0]["observation"]) == (["toss", "show"], "tails")
    assert world.distinguish([program(COIN + f"TAILS = {n}") for n in (1, 2)], "?").outcome == "unreachable"


@pytest.mark.parametrize("result", ["1", "[]", "[(0, 1)]", "[(-1, 1), (2, 1)]", "[('a', 1)]"])
def test_outcomes_of_the_wrong_form_are_refused(program, result):
    with pytest.raises(EpistemicError, match="wrong-return"):
        world.plan(program(f"{LAKE}def step(cell, action): return {result}"), 0)


@pytest.mark.slow
def test_a_commit_that_plans_after_each_step_wins_the_slippery_lake(tmp_path):
    pytest.importorskip("gymnasium")
    lake = world.Program("lake.py", LAKE)
    # The best play wins three episodes in four within the time limit, whatever Gymnasium's random numbers.
    for seed in range(12):
        environment = world.open_environment("gym:FrozenLake-v1", seed=seed)
        with world.Playthrough(environment, tmp_path / "lake.jsonl") as play:
            commit = play.commit(lake, reason="cross")
        assert commit.outcome in ("won", "over")
        assert commit.won != ("same-seed" in [each.code for each in commit.diagnostics])
        if commit.won:
            break
    assert commit.won and world.backtest(lake, play.history).passed
    best = {0: [0], 1: [3], 2: [0, 3], 3: [3], 4: [0], 6: [0, 2], 8: [3], 9: [1], 10: [0], 13: [2], 14: [1]}
    assert [row.line for row in play.history.transitions if row.action not in best[row.before]] == []


def test_an_impossible_outcome_stops_a_commit(tmp_path):
    pytest.importorskip("gymnasium")
    firm = world.Program("firm.py", LAKE.replace("(-1, 0, 1)", "(0,)"))
    play = world.Playthrough(world.open_environment("gym:FrozenLake-v1"), tmp_path / "lake.jsonl")
    assert play.commit(firm, reason="cross").outcome == "surprise"
