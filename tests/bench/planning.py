"""Planning over all 181,440 positions of the eight puzzle, beside a hand-written breadth-first search."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from epistemic import world
from tests.bench.figures import Figure, at_most, best_times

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


def run(scratch: Path) -> Iterator[Figure]:
    for shape, (start, source) in SHAPES.items():
        peer, trusted, sandboxed = best_times(
            partial(by_hand, source, start),
            partial(planned, world.Program("puzzle.py", source, trusted=True), start),
            partial(planned, world.Program("puzzle.py", source), start),
            rounds=3,
        )
        yield at_most(1.5, f"States as {shape}, `--trusted`", trusted, peer)
        yield at_most(5, f"States as {shape}, in the sandbox", sandboxed, peer)


def planned(program, start):
    search = world.plan(program, start)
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
