"""The driver's search for a shortest path: breadth first, or A* where there is an estimate.

A visited state leaves only a digest, its parent and its action. Whole states are stored while they wait to be
expanded, in up to a third of the memory. Past that, a state is rebuilt from the start when its turn comes.
"""

from __future__ import annotations

import json
from bisect import insort
from collections import deque
from copy import deepcopy
from math import ceil
from time import monotonic
from typing import Any

from epistemic.world.driver_program import PROGRESS, as_json, check_returned, checked_number, meets, refuse
from epistemic.world.driver_states import (
    DEEP_COPY,
    LONGEST_KEY,
    NO_COPY,
    SHALLOW_COPY,
    SharingCopier,
    canonical_key,
    copy_needed,
    estimated_bytes,
    json_digest,
    repr_digest,
    safe_state_key,
)

PROGRESS_SECONDS = 0.25
_FAR = 10**15
_NOT_STORED, _ENDED = 3, 4  # beside the kinds of copy that a stored state needs
_SIZE_SAMPLE_INTERVAL = 512
_TUPLE_SAMPLE = 100


class SearchRules:
    """What a search explores. `offered` is a list of actions, or a function of the state."""

    def __init__(self, offered: Any, step: Any, is_goal: Any) -> None:
        self.offered = offered
        self.step = step
        self.is_goal = is_goal
        self.is_over: Any = None
        self.state_key: Any = None
        self.actions_left: Any = None


class _SearchTree:
    """Each node's parent, action and depth. Node 0 is the start."""

    def __init__(self, start: Any, rules: SearchRules) -> None:
        self.parents = [0]
        self.moves: list[Any] = [None]
        self.depths = [0]
        self.step = rules.step
        self.for_program: Any = deepcopy
        self.for_storage: Any = deepcopy
        if rules.state_key:
            copier = SharingCopier()
            self.for_program = copier.for_program
            self.for_storage = copier.for_storage
        self.last_path = [(0, start)]

    def plan_to(self, node: int) -> Any:
        plan = []
        while node:
            plan.append(self.moves[node])
            node = self.parents[node]
        return plan[::-1]

    def rebuild(self, node: int) -> Any:
        """The node's state, from its nearest ancestor on the path that was last rebuilt."""
        path, depths, missing = self.last_path, self.depths, []
        while depths[node] >= len(path) or path[depths[node]][0] != node:
            missing.append(node)
            node = self.parents[node]
        while path[-1][0] != node:
            path.pop()
        for node in missing[::-1]:
            after = self.step(self.for_program(path[-1][1]), self.moves[node])
            path.append((node, self.for_storage(after)))
        return path[-1][1]


class _RankedQueue:
    """Gives nodes by least estimated plan length, then least estimate. The sandbox lacks heapq."""

    def __init__(self) -> None:
        self.ranks: list[tuple[int, int]] = []
        self.nodes: dict[tuple[int, int], Any] = {}

    def add(self, node: int, depth: int, estimate: Any) -> None:
        # At least 1, since the node is no goal. That lets a search stop as soon as it generates a goal.
        left = ceil(max(1, min(checked_number("actions_left", estimate), _FAR)) - 1e-9)
        rank = (-depth - left, -left)
        if rank not in self.nodes:
            insort(self.ranks, rank)
            self.nodes[rank] = deque()
        self.nodes[rank].append(node)

    def take(self) -> Any:
        waiting = self.nodes[self.ranks[-1]]
        node = waiting.popleft()
        if not waiting:
            self.nodes.pop(self.ranks.pop())
        return node


def stopped(limit: str, states: int) -> dict[str, Any]:
    return {"outcome": "limit", "limit": limit, "plan": [], "states": states}


def search(start: Any, rules: SearchRules, request: dict[str, Any]) -> dict[str, Any]:
    """The `outcome`, `plan` and number of `states`. This loop is the cost of planning, so it is inlined."""
    tree = _SearchTree(start, rules)
    parents, moves, depths = tree.parents, tree.moves, tree.depths
    for_program, for_storage = tree.for_program, tree.for_storage
    offered, step, is_goal, is_over = rules.offered, rules.step, rules.is_goal, rules.is_over
    actions_left, fixed = rules.actions_left, isinstance(offered, list)
    state_key = safe_state_key(rules.state_key, start) if rules.state_key else None
    earlier = PROGRESS.get("searched", 0)
    most = request["max_states"] - earlier
    PROGRESS["seen"] = parents
    if is_goal(deepcopy(start)):
        return {"outcome": "found", "plan": [], "states": 1}

    # The least depth at which each state was reached. Short text and integers are their own keys.
    plain_seen: dict[Any, int] = {}
    seen: dict[Any, int] = {}
    value = state_key(deepcopy(start)) if state_key else start
    # Most steps lead to a known state, so a quick fingerprint is tried before the canonical key.
    is_flat_list = type(value) is list and copy_needed(value) == SHALLOW_COPY
    fingerprint = request["fingerprint"] or (repr_digest if is_flat_list else json_digest)
    two_keys = fingerprint is not json_digest
    if type(value) is int or (type(value) is str and len(value) <= LONGEST_KEY):
        plain_seen[value] = 0
    else:
        seen[canonical_key(value, copy_needed(value), fingerprint) if two_keys else json_digest(value)] = 0

    stored, copyings, first_result = [start], [DEEP_COPY], None
    queue = _RankedQueue()
    queue.add(0, 0, 1)
    nodes, states, expanded = 1, 1, 0
    storable, stored_count, next_sample = 0, 1, 1  # how many whole states fit is estimated from samples
    # Looking for tuples costs more than a step, so a search with state_key gives up if it finds none early.
    tuples_until = _TUPLE_SAMPLE if state_key else _FAR
    next_report = min(monotonic() + PROGRESS_SECONDS, request["deadline"])
    while expanded < nodes:
        if monotonic() > next_report:
            if next_report == request["deadline"]:
                return stopped("seconds", states)
            request["report"](earlier + states)
            next_report = min(monotonic() + PROGRESS_SECONDS, request["deadline"])
        node = queue.take() if actions_left else expanded
        expanded += 1
        state, copying = stored[node], copyings[node]
        if copying <= DEEP_COPY:
            stored[node] = None
            stored_count -= 1
        elif copying == _ENDED:
            continue
        else:
            state, copying = tree.rebuild(node), DEEP_COPY
        PROGRESS["state"] = state
        depth = depths[node] + 1
        for action in offered if fixed else offered(state):
            before = state if not copying else state.copy() if copying == SHALLOW_COPY else for_program(state)
            after = step(before, action)
            value = state_key(after) if state_key and after is not None else after
            kind = type(value)
            if (kind is str or kind is int) and value in plain_seen and plain_seen[value] <= depth:
                continue
            if kind is int or (kind is str and len(value) <= LONGEST_KEY):
                is_new = value not in plain_seen
                plain_seen[value] = depth
                needs = NO_COPY
            else:
                key = fingerprint(value)
                if key in seen and seen[key] <= depth:
                    continue
                if after is None:
                    check_returned(after, state)
                is_new = key not in seen
                needs = copy_needed(value) if two_keys or not state_key else DEEP_COPY
                if two_keys and (kind is not list or needs != SHALLOW_COPY):
                    canonical = canonical_key(value, needs, fingerprint)
                    is_new = canonical not in seen
                    if not is_new and seen[canonical] <= depth:
                        seen[key] = seen[canonical]
                        continue
                    seen[canonical] = depth
                seen[key] = depth
            if state_key:
                needs = DEEP_COPY
            kept = after if not needs else after.copy() if needs == SHALLOW_COPY else for_storage(after)
            if is_new:  # otherwise A* has found a shorter way to a known state
                if states >= most:
                    return stopped("states", states)
                states += 1
            if nodes == next_sample:
                first_result = kept if nodes == 1 else first_result
                storable = request["megabytes"] * 2**20 // 3 // (estimated_bytes(kept) + 1)
                next_sample += min(nodes, _SIZE_SAMPLE_INTERVAL)
            parents.append(node)
            moves.append(action)
            depths.append(depth)
            won = is_goal(after)
            ended = is_over and not won and is_over(for_program(kept))
            if (
                (needs == DEEP_COPY or kind is tuple)
                and nodes < tuples_until
                and not won
                and "(" in repr(kept)
            ):
                tuples_until = _FAR
                won = meets(is_goal, json.loads(as_json(kept)) if needs else list(kept))
                if is_over and not ended:
                    ended = meets(is_over, json.loads(as_json(kept)) if needs else list(kept))
            if won:
                return {"outcome": "found", "plan": tree.plan_to(nodes), "states": states}
            if ended:
                stored.append(None)
                copyings.append(_ENDED)
            elif stored_count < storable:
                stored_count += 1
                stored.append(kept)
                copyings.append(needs)
            else:
                stored.append(None)
                copyings.append(_NOT_STORED)
            if actions_left:
                queue.add(nodes, depth, 1 if ended else actions_left(for_program(kept)))
            nodes += 1
    if nodes > 1 and as_json(step(deepcopy(start), moves[1])) != as_json(first_result):
        hint = "Keep all that changes in the state, and nothing in global variables."
        PROGRESS["state"] = start
        raise refuse("program-impure", "step gave two results for the same state and action.", hint)
    return {"outcome": "unreachable", "plan": [], "states": states}
