"""Planning in the eight puzzle and in a real program for ls20, beside hand-written breadth-first searches."""

import os
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic_monty import Monty

from epistemic import world
from tests.bench.figures import Figure, at_most, beside

POSITIONS = 181_440
PUZZLE = """
ACTIONS = ["up", "down", "left", "right"]
MOVES = {{"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}}
GOAL = {goal!r}

def is_goal(board):
    return board == GOAL

def step(board, action):
    gap = board.index({blank!r})
    down, right = MOVES[action]
    row, column = gap // 3 + down, gap % 3 + right
    if not (0 <= row < 3 and 0 <= column < 3):
        return board
    tiles = list(board)
    tiles[gap], tiles[row * 3 + column] = tiles[row * 3 + column], {blank!r}
    return {result}
"""
# Two tiles are swapped in each goal, so it can't be reached, and every position is visited.
SHAPES = {
    "text": ("123456780", PUZZLE.format(goal="213456780", blank="0", result='"".join(tiles)')),
    "lists": ([*range(1, 9), 0], PUZZLE.format(goal=[2, 1, *range(3, 9), 0], blank=0, result="tiles")),
}

EVIDENCE = Path(__file__).resolve().parents[3] / "shared/evidence"
LEVEL_4 = {"first line": 99, "actions": 43, "states": 37_073}
STATE_KEY = """
def state_key(s):
    return s["pos"], s["budget"], s["pat"], s["col"], s["fuel"], s["won"]
"""
LEVEL_4_SEARCH = """
from collections import deque
from copy import deepcopy

def key_of(s):
    return tuple(s["pos"]), s["budget"], s["pat"], s["col"], tuple(map(tuple, s["fuel"])), s["won"]

def search(state):
    parents, queue = {{key_of(state): None}}, deque([(key_of(state), state)])
    while queue:
        parent, state = queue.popleft()
        for action in ACTIONS:
            after = step({copy}, action)
            key = key_of(after)
            if key not in parents:
                parents[key] = parent, action
                if is_goal(after):
                    return len(parents)
                queue.append((key, after))

states = search(ground(start))
"""
COPY_WHAT_CHANGES = '{**state, "fuel": state["fuel"][:], "bg": state["bg"][:]}'
# Every action leads to a new state and none wins, so three states in four are waiting at any time.
ENDLESS = """
real_step = step
def step(s, a):
    s = real_step(s, a)
    s["trail"] = s.get("trail", 1) * 4 + ACTIONS.index(a)
    return s
def is_goal(s):
    return False
"""
MILLION = 1_000_000


def run(scratch: Path) -> Iterator[Figure]:
    for shape, (start, source) in SHAPES.items():
        peer, trusted, sandboxed = least_processor_times(
            partial(by_hand, source, start),
            partial(planned, world.Program("puzzle.py", source, trusted=True), start),
            partial(planned, world.Program("puzzle.py", source), start),
            rounds=3,
        )
        yield at_most(1.5, f"States as {shape}, `--trusted`", trusted, peer)
        yield at_most(5, f"States as {shape}, in the sandbox", sandboxed, peer)
    if (EVIDENCE / "ls20_theory.py").is_file():
        source = world.load_program(EVIDENCE / "ls20_theory.py").source
        history = world.read_history(EVIDENCE / "ls20_levels1-4.jsonl.gz")
        start = history.transition_at(LEVEL_4["first line"]).after
        yield from level_4(source, start)
        yield a_million_states(source, start)


def processor_time():
    """With that of the sandbox and the native process, once they have ended."""
    return sum(os.times()[:4])


def least_processor_times(*jobs, rounds):
    def cost(job):
        began = processor_time()
        job()
        return processor_time() - began

    return list(map(min, zip(*([cost(job) for job in jobs] for _ in range(rounds)), strict=True)))


def level_4(source, start):
    def ours(source, trusted=False, megabytes=1024):
        limits = world.Limits(seconds=600, megabytes=megabytes)
        search = world.plan(world.Program("ls20.py", source, trusted), start, limits=limits)
        assert (len(search.plan), search.states) == (LEVEL_4["actions"], LEVEL_4["states"])

    plain, tuned, tuned_in_sandbox, trusted, sandboxed, unchanged = least_processor_times(
        partial(level_4_by_hand, source, start, "deepcopy(state)"),
        partial(level_4_by_hand, source, start, COPY_WHAT_CHANGES),
        partial(level_4_by_hand_in_the_sandbox, source, start),
        partial(ours, source + STATE_KEY, trusted=True),
        partial(ours, source + STATE_KEY),
        partial(ours, source, megabytes=128),
        rounds=3,
    )
    yield beside("ls20 level 4 as written, in a 128 MB sandbox; peer with `deepcopy`", unchanged, plain)
    for name, peer in (("with `deepcopy`", plain), ("that copies only what changes", tuned)):
        yield at_most(1.5, f"With `state_key`, `--trusted`; peer {name}", trusted, peer)
        yield at_most(4, f"With `state_key`, in the sandbox; peer {name}", sandboxed, peer)
    yield beside(
        "With `state_key`, in the sandbox; that peer in the sandbox too", sandboxed, tuned_in_sandbox
    )


def level_4_by_hand(source, start, copy):
    names = {"start": start}
    exec(source + LEVEL_4_SEARCH.format(copy=copy), names)
    assert names["states"] == LEVEL_4["states"]


def level_4_by_hand_in_the_sandbox(source, start):
    code = source + LEVEL_4_SEARCH.format(copy=COPY_WHAT_CHANGES) + "states"
    with Monty(max_processes=1) as pool, pool.checkout(limits={"gc_interval": 1 << 22}) as session:
        assert session.feed_run(code, inputs={"start": start}) == LEVEL_4["states"]


def a_million_states(source, start):
    began = processor_time()
    search = world.plan(
        world.Program("endless.py", source + ENDLESS), start, limits=world.Limits(seconds=3600)
    )
    ours = f"{search.states:,} in {processor_time() - began:.0f} s"
    what = "States of that size in the default 1,024 MB, with no `state_key`"
    return Figure(what, ours, "none", search.states / MILLION, f"{MILLION:,}", search.states == MILLION)


def planned(program, start):
    search = world.plan(program, start, limits=world.Limits(seconds=600))
    assert (search.outcome, search.states) == ("unreachable", POSITIONS)


def by_hand(source, start):
    names = {}
    exec(source, names)
    actions, step, is_goal = names["ACTIONS"], names["step"], names["is_goal"]
    listed = isinstance(start, list)
    parents, queue = {tuple(start) if listed else start: None}, deque([start])
    while queue:
        state = queue.popleft()
        for action in actions:
            after = step(state, action)
            key = tuple(after) if listed else after
            if key not in parents:
                parents[key] = state, action
                assert not is_goal(after)
                queue.append(after)
    assert len(parents) == POSITIONS
