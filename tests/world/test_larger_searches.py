"""Digests, state_key, A* and goals on the way."""

import random

import networkx
import pytest

from epistemic import EpistemicError, world
from epistemic.world.driver_launch import Listener, listening

LINE = "ACTIONS = [-1, 1]\ndef step(x, by): return max(-9, min(x + by, 9))\ndef is_goal(x): return x == 3\n"
# Each action leads to a new state of 20 kB, so half of all states are waiting at any time.
TREE = """
ACTIONS = [0, 1]
def step(s, a): return {"n": s["n"] * 2 + a, "wall": str(s["n"] * 2 + a).zfill(20000)}
def is_goal(s): return s["n"] == 0b1011001110001
"""
# It changes nested parts in place, and a switch that is pressed twice is as it was.
SWITCHES = """
ACTIONS = [0, 1, 2, "roll"]
def step(s, a):
    if a == "roll":
        s["at"] = [(s["at"][0] + s["lamps"][0][1]) % 5]
    else:
        s["lamps"][0][a] = 1 - s["lamps"][0][a]
    return s
def is_goal(s): return GOAL
"""


@pytest.mark.slow
def test_states_that_outgrow_the_memory_are_rebuilt(program):
    search = world.plan(program(TREE), {"n": 1}, limits=world.Limits(megabytes=16))
    assert (search.plan, search.states) == ([0, 1, 1, 0, 0, 1, 1, 1, 0, 0, 0, 1], 0b1011001110001)


@pytest.mark.parametrize("goal", ["False", "s['at'] == [3] and s['lamps'] == [[1, 0, 1]]"])
@pytest.mark.parametrize("key", ["return s['at'], s['lamps']", "s.pop('walls'); return s"])
def test_a_state_key_changes_no_answer(program, goal, key):
    source, start = SWITCHES.replace("GOAL", goal), {"at": [0], "lamps": [[0, 0, 0]], "walls": [[1], [2]]}
    keyed = world.plan(program(f"{source}def state_key(s): {key}"), start)
    whole = world.plan(program(source), start)
    assert (keyed.outcome, keyed.plan, keyed.states) == (whole.outcome, whole.plan, whole.states)
    assert (keyed.used, whole.used) == (["state_key"], []) and (whole.plan or whole.states == 40)


def test_what_a_state_key_leaves_out_makes_no_new_state(program):
    source = """
    ACTIONS = [1]
    def step(s, a): return [(s[0] + 1) % 4, s[1] + 1]
    def is_goal(s): return False
    def state_key(s): return s[0]
    """
    assert world.plan(program(source), [0, 0]).states == 4


def test_a_star_is_shortest_with_any_lower_bound(program):
    """The bounds are random, and so inconsistent: a known state may be reached again by a shorter way."""
    chance = random.Random(2)
    for _ in range(8):
        table = [[min(node + 1, 59), chance.randrange(min(node + 6, 60))] for node in range(60)]
        graph = networkx.DiGraph((node, after) for node, row in enumerate(table) for after in row)
        distance = dict(networkx.single_target_shortest_path_length(graph, 59))
        bounds = [chance.choice([0, distance[node]]) for node in range(60)]
        source = f"""
        ACTIONS = [0, 1]
        def step(s, a): return [{table}[s[0]][a]]
        def is_goal(s): return s == [59]
        def actions_left(s): return {bounds}[s[0]]
        """
        search = world.plan(program(source), [0])
        assert (len(search.plan), search.shortest, search.used) == (distance[0], True, ["actions_left"])


def test_ties_go_to_the_lower_estimate(program):
    source = """
    ACTIONS = [[0, 1], [1, 0], [0, -1], [-1, 0]]
    def step(at, move): return [at[0] + move[0], at[1] + move[1]]
    def is_goal(at): return at == [50, 50]
    def actions_left(at): return abs(50 - at[0]) + abs(50 - at[1])
    """
    search = world.plan(program(source), [0, 0])
    assert len(search.plan) == 100 and search.states < 400


def test_an_estimate_that_is_too_high_is_not_called_shortest(program):
    search = world.plan(program(LINE + "def actions_left(x): return 5 * abs(3 - x)"), 0)
    assert (search.shortest, search.diagnostics[0].code) == (False, "estimate-too-high")
    assert "not known to be shortest" in str(search)
    with pytest.raises(EpistemicError, match=r"wrong-return.*actions_left returned None"):
        world.plan(program(LINE + "def actions_left(x): pass"), 0)


def test_goals_on_the_way_are_reached_in_turn(program):
    source = LINE + "def left(x): return x == -2\ndef far(x): return x == 99\n"
    search = world.plan(program(source), 0, goals=["left"])
    assert search.legs == [{"goal": "left", "plan": [-1] * 2}, {"goal": "is_goal", "plan": [1] * 5}]
    assert (len(search.plan), search.shortest) == (7, False)
    assert "none meets far" in str(world.plan(program(source), 0, goals=["far"]))
    with pytest.raises(EpistemicError, match="unknown-goal"):
        world.plan(program(source), 0, goals=["lefty"])


def test_a_later_leg_that_fails_proves_nothing(program):
    source = LINE + "def pit(x): return x == -2\ndef is_over(x): return x == -2\n"
    search = world.plan(program(source), 0, goals=["pit"])
    assert (search.outcome, search.limit, search.missed_goal) == ("limit", "goals", "is_goal")


def test_no_plan_goes_through_the_end_of_an_episode(program):
    holed = program(LINE + "def is_over(x): return x in (2, 3)")
    assert world.plan(holed, 0).outcome == "unreachable" and world.plan(holed, 4).plan == [-1]
    with pytest.raises(EpistemicError, match="episode-over"):
        world.plan(holed, 2)


def test_a_program_may_use_the_optional_names_for_its_own_ends(program):
    search = world.plan(program(LINE + "actions_left = 7\ndef is_over(x, y): return True"), 0)
    assert (search.plan, search.used) == ([1] * 3, [])
    assert [(each.code, each.line) for each in search.diagnostics] == [("function-ignored", 5)]


def test_a_search_reports_its_progress(program):
    counts = []
    endless = program("ACTIONS = [1]\ndef step(x, by): return x + 1\ndef is_goal(x): return False")
    with listening(Listener(on_progress=counts.append)):
        search = world.plan(endless, 0, limits=world.Limits(seconds=0.8, max_states=10**9))
    assert counts and counts == sorted(counts) and 0 < counts[-1] <= search.states


@pytest.mark.slow
def test_the_real_level_4_fits_in_128_megabytes(shared):
    history = world.read_history(shared / "evidence/ls20_levels1-4.jsonl.gz")
    theory = world.load_program(shared / "evidence/ls20_theory.py")
    search = world.plan(theory, history.transition_at(99).after, limits=world.Limits(300, megabytes=128))
    assert (len(search.plan), search.states) == (43, 37_073) and world.backtest(theory, history).passed


def test_a_search_stops_at_an_end_that_is_written_with_lists(program):
    source = """
    ACTIONS = ["right", "down"]
    def step(s, a): return min(1, s[0] + (a == "down")), min(1, s[1] + (a == "right"))
    def is_goal(s): return s == [1, 1]
    def is_over(s): return s == [0, 1]
    """
    assert world.plan(program(source), [0, 0]).plan == ["down", "right"]


@pytest.mark.parametrize("other", ["True", "1.0"])
def test_a_state_key_keeps_apart_parts_that_differ_only_in_type(program, other):
    source = f"""
    ACTIONS = ["change", "finish"]
    def step(s, a):
        if a == "change": s["v"][0] = {other}
        elif type(s["v"][0]) is not int: s["v"] = [2]
        return s
    def is_goal(s): return s["v"] == [2]
    def state_key(s): return s["v"]
    """
    assert world.plan(program(source), {"v": [1]}).plan == ["change", "finish"]


@pytest.mark.parametrize("step", ["s + 1", "[(1, s + 1)]\nSTOCHASTIC = True"])
def test_a_state_key_that_returns_nothing_proves_nothing(program, step):
    source = (
        f"ACTIONS = [1]\ndef is_goal(s): return s == 2\ndef state_key(s): s\ndef step(s, a): return {step}"
    )
    with pytest.raises(EpistemicError, match="state_key returned None"):
        world.plan(program(source), 0)
    with pytest.raises(EpistemicError, match="state_key returned None"):
        world.distinguish([program(source), program(source)], 0)
