import random

import networkx
import pytest

from epistemic import EpistemicError, world


def theory(step, goal="False", actions="['a', 'b']"):
    return f"ACTIONS = {actions}\ndef is_goal(s): return {goal}\ndef step(s, a):\n    {step}\n"


SHAPES = {
    "number": ("n", "s"),
    "text": ("str(n)", "int(s)"),
    "list": ("[n, 'x']", "s[0]"),
    "tuple": ("(n, 'x')", "s[0]"),
    "dict": ("{'n': n}", "s['n']"),
    "nested": ("{'at': [n, (None, 0.5)]}", "s['at'][0]"),
}


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_it_agrees_with_networkx_on_random_worlds(program, shape):
    wrap, unwrap = SHAPES[shape]
    chance, outcomes = random.Random(1), set()
    for _ in range(6):
        table = [[chance.randrange(25), chance.randrange(25)] for _ in range(25)]
        source = theory(f"n = {table}[{unwrap}][a]; return {wrap}", f"{unwrap} == 24", "[0, 1]")
        search = world.plan(program(source), eval(wrap, {"n": 0}))
        graph = networkx.DiGraph((node, after) for node, row in enumerate(table) for after in row)
        distances = networkx.single_source_shortest_path_length(graph, 0)
        outcomes.add(search.outcome)
        if 24 in distances:
            node = 0
            for action in search.plan:
                node = table[node][action]
            assert (search.outcome, node, len(search.plan)) == ("found", 24, distances[24])
        else:
            assert (search.outcome, search.states) == ("unreachable", len(distances))
    assert outcomes == {"found", "unreachable"}


@pytest.mark.parametrize("wrap", ["{}", "[{}]", "{{'k': {}}}", "[[{}]]"])
def test_values_that_python_holds_equal_are_different_states(program, wrap):
    states = [eval(wrap.format(value)) for value in ("1", "True", "1.0", "'1'", "'[1]'")]
    source = theory(f"return {states}[a]", actions="[0, 1, 2, 3, 4]")
    assert world.plan(program(source), states[0]).states == 5


@pytest.mark.parametrize(
    ("start", "step"),
    [
        ({"x": 1, "y": 2}, "return {'y': 2, 'x': 1}"),
        ({"x": [1], "y": None}, "return {'y': None, 'x': (1,)}"),
        ([1, 2], "return (1, 2)"),
        ([1, 2], "import collections; return collections.namedtuple('P', 'x y')(1, 2)"),
    ],
)
def test_one_json_value_is_one_state(program, start, step):
    search = world.plan(program(theory(step)), start)
    assert (search.outcome, search.states) == ("unreachable", 1)


@pytest.mark.parametrize("goal", ["s == (2, 0)", "s == [2, 0]", "tuple(s) in {(2, 0)}"])
def test_a_goal_may_be_written_as_a_tuple_or_a_list(program, goal):
    assert world.plan(program(theory("return ((s[0] + 1) % 5, 0)", goal)), [0, 0]).plan == ["a", "a"]


def test_a_nested_tuple_meets_a_goal_written_as_a_list(program):
    source = theory("return {'at': ((s['at'][0] + 1) % 5, 0)}", "s['at'] == [2, 0]")
    assert world.plan(program(source), {"at": [0, 0]}).plan == ["a", "a"]


@pytest.mark.parametrize(
    ("start", "step", "goal"),
    [
        ([0, 0], "s[a] = min(s[a] + 1, 3); return s", "s == [1, 2]"),
        ({"p": [0, 0]}, "t = dict(s); t['p'][a] = min(t['p'][a] + 1, 3); return t", "s['p'] == [1, 2]"),
        ([0, 0], "s[a] += 1; return s", "[s.pop(), s.pop()] == [2, 1]"),
    ],
)
def test_a_program_may_change_its_argument(program, start, step, goal):
    assert world.plan(program(theory(step, goal, "[0, 1]")), start).plan == [0, 1, 1]


def test_a_program_may_change_its_action(program):
    source = theory("return s + a.pop('by')", "s == 4", "[{'by': 2}]")
    assert world.plan(program(source), 0).plan == [{"by": 2}] * 2


def test_unreachable_means_that_every_state_was_visited(program):
    ring = program(theory("return (s + 1) % 10"))
    enough, short = (world.plan(ring, 0, limits=world.Limits(max_states=most)) for most in (10, 9))
    assert (enough.outcome, enough.states) == ("unreachable", 10)
    assert (short.outcome, short.limit, short.states) == ("limit", "states", 9)


def test_an_endless_space_runs_out_of_time(program):
    search = world.plan(program(theory("return s + 1")), 0, limits=world.Limits(0.05, 10**9))
    assert (search.outcome, search.limit) == ("limit", "seconds")


def test_an_endless_space_runs_out_of_memory():
    search = world.plan(world.Program("p.py", theory("return s + 1")), 0, limits=world.Limits(megabytes=8))
    assert (search.outcome, search.limit) == ("limit", "megabytes")


def test_the_start_may_be_the_goal(program):
    search = world.plan(program(theory("return s + 1", "s == 0")), 0)
    assert (search.outcome, search.plan) == ("found", [])


VARYING = "def actions(s): return [1, 5] if s < 3 else [1]\n" + theory("return min(s + a, 9)", "s == 7")


def test_actions_may_depend_on_the_state_and_be_confined(program):
    assert world.plan(program(VARYING), 0).plan == [1, 1, 5]
    assert world.plan(program(VARYING), 0, actions=[1]).plan == [1] * 7
    assert world.plan(program(VARYING), 0, actions=[5, 6]).never_offered == ["6"]


@pytest.mark.parametrize("source", [VARYING, theory("return s")])
def test_a_misspelt_action_is_no_proof_of_impossibility(program, source):
    with pytest.raises(EpistemicError, match=r"unknown-action.*no action A"):
        world.plan(program(source), 0, actions=["A"])


HIDDEN = """
ACTIONS = ["wait"]
def ground(lamp): return {"lamp": lamp, "ticks": 0}
def render(s): return s["lamp"]
def is_goal(s): return s["lamp"] == "on"
def step(s, a): return {"lamp": "on" if s["ticks"] >= WAIT else "off", "ticks": min(s["ticks"] + 1, 9)}
"""


def test_a_search_from_a_history_knows_the_hidden_state(program, history):
    slow = program(HIDDEN + "WAIT = 3")
    assert len(world.plan(slow, "off").plan) == 4
    assert len(world.plan(slow, history(*[("off", "wait", "off")] * 3)).plan) == 1


def test_rivals_are_judged_on_what_they_render(program):
    rivals = [program(HIDDEN + f"WAIT = {wait}", f"{wait}.py") for wait in (4, 4, 2)]
    search = world.distinguish(rivals, "off")
    assert search.plan == ["wait"] * 3
    assert [each["observation"] for each in search.predictions] == ["off", "off", "on"]
    renamed = program(HIDDEN.replace("ticks", "beats") + "WAIT = 4")
    assert world.distinguish([rivals[0], renamed], "off").outcome == "unreachable"


def test_rivals_may_differ_in_their_goal_alone(program):
    rivals = [program(theory("return s + 1", f"s == {goal}")) for goal in (2, 5)]
    assert world.distinguish(rivals, 0).plan == ["a", "a"]


def test_an_action_that_one_rival_lacks_changes_nothing_in_it(program):
    step = "return 1 if a == 'b' else s"
    assert world.distinguish([program(theory(step)), program(theory(step, actions="['a']"))], 0).plan == ["b"]
    same = [program(theory(step)), program(theory(step, actions="['b']"))]
    assert world.distinguish(same, 0).outcome == "unreachable"


def test_the_rival_that_fails_is_named(program):
    with pytest.raises(EpistemicError) as refusal:
        world.distinguish([program(theory("return s")), program(theory("return 1 / s"), "second.py")], 0)
    assert (refusal.value.file, refusal.value.line) == ("second.py", 4)


@pytest.mark.parametrize(("start", "length"), [(2, 0), (1, 1)])
def test_a_start_is_the_goal_although_the_program_writes_tuples(program, start, length):
    theory = program("""
        ACTIONS = ["on"]
        def step(state, action): return {"at": (min(state["at"][0] + 1, 5), 0)}
        def is_goal(state): return state["at"] in [(2, 0), (4, 0)]
    """)
    search = world.plan(theory, {"at": [start, 0]})
    assert (search.outcome, len(search.plan)) == ("found", length)
