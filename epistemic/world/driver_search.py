"""The driver's search, breadth first: for a plan, or for an experiment that tells programs apart."""

from __future__ import annotations

import json
from copy import deepcopy
from time import monotonic
from typing import Any

from epistemic.world.driver_program import (
    PROGRESS,
    LoadedProgram,
    as_json,
    check_returned,
    meets,
    name_of,
    refuse,
    same,
)
from epistemic.world.driver_replay import current_state

_PLAIN, _TEXT = {int, str}, {str}
_NO_COPY, _SHALLOW, _DEEP = 0, 1, 2


def _identity(state: Any, spelling: Any, spell: Any) -> tuple[Any, int]:
    """A key that ignores the order of keys and tells no tuple from a list; and how deep a copy must go.

    Python holds 1, 1.0 and True to be one key, so only integers and text stand for themselves.
    """
    kind = type(state)
    if kind is list or kind is tuple:
        if _PLAIN.issuperset(map(type, state)):
            return (spelling, _SHALLOW) if kind is list else (spell(list(state)), _NO_COPY)
    elif kind is dict:
        if _PLAIN.issuperset(map(type, state.values())) and _TEXT.issuperset(map(type, state)):
            return frozenset(state.items()), _SHALLOW
    elif isinstance(state, (list, tuple, dict)):  # a named tuple or a Counter is its plain self
        plain = json.loads(as_json(state))
        return _identity(plain, spell(plain), spell)[0], _DEEP
    return (as_json(state),), _DEEP


def _search(start: Any, offered: Any, step: Any, is_goal: Any, request: dict[str, Any]) -> dict[str, Any]:
    """Breadth first. `offered` is a list of actions, or a function of the state.

    A program may change its arguments, so it only ever gets copies. This loop is the cost of planning.
    """
    most, deadline, spell = request["max_states"], request["deadline"], request["spell"]
    atoms, known = set(), set()
    if type(start) in _PLAIN:
        atoms.add(start)
    else:
        known.add(_identity(start, spell(start), spell)[0])
    states, depths, parents, moves = [start], [_DEEP], [0], [None]
    PROGRESS["seen"] = states
    if is_goal(deepcopy(start)):
        return _found(0, parents, moves)
    fixed = isinstance(offered, list)
    at, count = 0, 1
    while at < count:
        if monotonic() > deadline:
            return {"outcome": "limit", "limit": "seconds", "plan": [], "states": count}
        state = PROGRESS["state"] = states[at]
        depth = depths[at]
        for action in offered if fixed else offered(state):
            after = step(state if not depth else state.copy() if depth == 1 else deepcopy(state), action)
            kind = type(after)
            if kind is str or kind is int:
                if after in atoms:
                    continue
                atoms.add(after)
                kept, deep = after, 0
            else:
                # Most steps lead somewhere known, and a spelling is far cheaper than a key.
                spelling = spell(after)
                if spelling in known:
                    continue
                key, deep = _identity(after, spelling, spell)
                if key is not spelling:
                    if after is None:
                        check_returned(after, state)
                    met = key in known
                    known.add(key)
                    if met:
                        known.add(spelling)
                        continue
                known.add(spelling)
                kept = after if not deep else after.copy() if deep == 1 else deepcopy(after)
            if count == most:
                return {"outcome": "limit", "limit": "states", "plan": [], "states": count}
            states.append(kept)
            depths.append(deep)
            parents.append(at)
            moves.append(action)
            count += 1
            if is_goal(after):
                return _found(count - 1, parents, moves)
        at += 1
    if count > 1 and as_json(step(deepcopy(start), moves[1])) != as_json(states[1]):
        hint = "Keep all that changes in the state, and nothing in global variables."
        PROGRESS["state"] = start
        raise refuse("program-impure", "step gave two results for the same state and action.", hint)
    # A goal written as a list is met by a tuple too, which Python's == does not see.
    for at, state in enumerate(states if known else []):
        if type(state) is tuple and not depths[at]:
            if meets(is_goal, list(state)):
                return _found(at, parents, moves)
        elif depths[at] == _DEEP and "(" in repr(state) and meets(is_goal, json.loads(as_json(state))):
            return _found(at, parents, moves)
    return {"outcome": "unreachable", "plan": [], "states": count}


def _found(at: int, parents: list[int], moves: list[Any]) -> dict[str, Any]:
    plan = []
    while at:
        plan.append(moves[at])
        at = parents[at]
    return {"outcome": "found", "plan": json.loads(as_json(plan[::-1])), "states": len(parents)}


def _search_among(
    start: Any, offered: Any, step: Any, is_goal: Any, request: dict[str, Any]
) -> dict[str, Any]:
    """A search with only the actions asked for. A slip in their names must not pass for an impossibility."""
    wanted = request["actions"]
    if wanted is None:
        return _search(start, offered, step, is_goal, request)
    names: set[str] = set()

    def allowed(actions: list[Any]) -> list[Any]:
        names.update([name_of(action) for action in actions])
        return [action for action in actions if name_of(action) in wanted]

    fixed = isinstance(offered, list)
    among = allowed(offered) if fixed else lambda state: allowed(offered(state))
    if fixed and not set(wanted) <= names:
        raise _unknown_action(wanted, names)
    result = _search(start, among, step, is_goal, request)
    if result["outcome"] == "unreachable" and not set(wanted) & names:
        raise _unknown_action(wanted, names)
    result["never_offered"] = [] if result["outcome"] == "found" else [n for n in wanted if n not in names]
    return result


def _unknown_action(wanted: list[str], names: set[str]) -> Exception:
    unknown = ", ".join([name for name in wanted if name not in names])
    hint = f"Its actions are {', '.join(sorted(names)[:20])}."
    return refuse("unknown-action", f"the program has no action {unknown}.", hint)


def shortest_plan(theories: list[LoadedProgram], request: dict[str, Any]) -> dict[str, Any]:
    theory = theories[0]
    start = current_state(theory, request)
    offered = theory.offered if "actions" in theory.names else theory.offered(start)
    step = theory.need("step")

    def guarded_step(state: Any, action: Any) -> Any:
        return step(state, action if isinstance(action, str) else deepcopy(action))

    plain = isinstance(offered, list) and _PLAIN.issuperset(map(type, offered))
    is_goal = theory.need("is_goal")
    result = _search_among(start, offered, step if plain else guarded_step, is_goal, request)
    # The start came as JSON, so it has lists where the program, and its goal, may have tuples.
    if result["states"] > 1 and meets(is_goal, _shaped(deepcopy(start), PROGRESS["seen"][1])):
        return _found(0, [0], [None])
    return result


def _shaped(value: Any, model: Any) -> Any:
    """The value, with tuples wherever the model has them."""
    if isinstance(value, dict) and isinstance(model, dict):
        return {key: _shaped(item, model.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(model, (list, tuple)) and model:
        items = [_shaped(item, model[min(at, len(model) - 1)]) for at, item in enumerate(value)]
        return tuple(items) if isinstance(model, tuple) else items
    return value


def deciding_experiment(theories: list[LoadedProgram], request: dict[str, Any]) -> dict[str, Any]:
    """Searches the theories' states side by side. An action that one does not offer changes nothing in it."""

    def each(function: Any, states: list[Any]) -> list[Any]:
        results = []
        for theory in theories:
            PROGRESS["program"] = theory.number
            results.append(function(theory, states[theory.number]))
        return results

    def offered(states: list[Any]) -> list[Any]:
        lists = each(lambda theory, state: theory.offered(state), states)
        return list({as_json(action): action for actions in lists for action in actions}.values())

    def step(states: list[Any], action: Any) -> list[Any]:
        def one(theory: LoadedProgram, state: Any) -> Any:
            known = as_json(action) in [as_json(own) for own in theory.offered(state)]
            after = theory.advance(state, action) if known else state
            as_json(after)
            return after

        return each(one, states)

    def predictions(states: list[Any]) -> list[Any]:
        return each(lambda theory, state: theory.prediction(state), states)

    def disagree(states: list[Any]) -> bool:
        first, *others = predictions(states)
        return not all(same(first, other) for other in others)

    states = [current_state(theory, request) for theory in theories]
    varying = any("actions" in theory.names for theory in theories)
    result = _search_among(states, offered if varying else offered(states), step, disagree, request)
    if result["outcome"] == "found":
        for action in result["plan"]:
            states = step(states, action)
        result["predictions"] = predictions(states)
    return result
