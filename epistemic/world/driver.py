"""Search and replay, run next to the programs: inside the sandbox, or in a native process.

This file's text is fed to the sandbox, so it keeps to the Python that the sandbox has, and imports
nothing of ours. A request and its reply are JSON text; nothing else crosses over.
"""

from __future__ import annotations

import json
from copy import deepcopy
from time import monotonic
from typing import Any

# How far the work got. The host reads it after a failure, to say where that happened.
PROGRESS: dict[str, Any] = {}
_PLAIN, _TEXT = {int, str}, {str}
_NO_COPY, _SHALLOW, _DEEP = 0, 1, 2


def serve(request: dict[str, Any], load: Any, spell: Any) -> str:
    """`load(number, source)` gives a program's names. `spell(state)` differs for any two states that do."""
    request["deadline"] = monotonic() + request["seconds"]
    theories = []
    for number, source in enumerate(request["sources"]):
        PROGRESS["program"] = number
        theories.append(Theory(number, load(number, source)))
    task = {
        "check": _check,
        "replay": _replay,
        "foresee": _foresee,
        "plan": _plan,
        "distinguish": _distinguish,
    }
    request["spell"] = spell
    return json.dumps(task[request["task"]](theories, request))


def load_in_sandbox(number: int, source: str) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "world_program"}
    exec(source, names)
    return names


def progress() -> str:
    known = {key: PROGRESS.get(key) for key in ("program", "line", "refusal")}
    known["state"] = repr(PROGRESS["state"])[:200] if "state" in PROGRESS else None
    known["states"] = len(PROGRESS.get("seen", []))
    return json.dumps(known)


def refuse(code: str, message: str, hint: str) -> Exception:
    PROGRESS["refusal"] = [code, message, hint]
    return ValueError(message)


class Theory:
    """A program's functions, with the optional ones filled in."""

    def __init__(self, number: int, names: dict[str, Any]) -> None:
        self.number = number
        self.names = names
        self.ground = names.get("ground", _itself)
        self.render = names.get("render", _itself)

    def need(self, name: str) -> Any:
        if name not in self.names:
            hint = "A program defines ACTIONS or actions(state), step(state, action) and is_goal(state)."
            raise refuse("program-incomplete", f"the program does not define {name}.", hint)
        return self.names[name]

    def offered(self, state: Any) -> list[Any]:
        varying = self.names.get("actions")
        actions = varying(deepcopy(state)) if varying else self.need("ACTIONS")
        if isinstance(actions, (str, set, frozenset)) or actions is None:
            hint = 'Give a list, such as ["up", "down"]. Its order decides between plans of one length.'
            raise refuse("program-incomplete", f"the actions are {repr(actions)[:80]}, not a list.", hint)
        return list(actions)

    def advance(self, state: Any, action: Any) -> Any:
        after = self.need("step")(deepcopy(state), deepcopy(action))
        _check_returned(after, state)
        return after

    def outlook(self, state: Any) -> dict[str, Any]:
        """What an onlooker would see in this state."""
        goal = bool(self.need("is_goal")(deepcopy(state)))
        plain = json.loads(as_json(state))
        goal = goal or (plain != state and _meets(self.need("is_goal"), plain))
        shown = json.loads(as_json(self.render(deepcopy(state)))) if "render" in self.names else plain
        return {"observation": shown, "goal": goal}


def _itself(value: Any) -> Any:
    return value


def _check_returned(after: Any, before: Any) -> None:
    if after is None and before is not None:
        raise refuse("no-state", "step returned None.", "Return the next state, even if nothing changes.")


def as_json(value: Any) -> str:
    try:
        try:
            return json.dumps(value, sort_keys=True, allow_nan=False)
        except TypeError:  # the sandbox can't write a named tuple
            return json.dumps(_with_lists(value), sort_keys=True, allow_nan=False)
    except (TypeError, ValueError) as fault:
        hint = "Use dicts, lists, text, finite numbers, booleans and None: sorted(a_set), array.tolist()."
        raise refuse("not-json", f"{repr(value)[:80]} is not a JSON value ({fault}).", hint) from None


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, (list, tuple)) else value


def same(one: Any, other: Any) -> bool:
    """Whether two decoded JSON values are equal: 1 is 1.0, but is not true."""
    if one is other or one != other:
        return one is other
    if json.dumps(one) == json.dumps(other):
        return True
    if isinstance(one, dict):
        return all(same(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return all(same(one[index], other[index]) for index in range(len(one)))
    return isinstance(one, bool) == isinstance(other, bool)


def bears_out(outlook: dict[str, Any], row: dict[str, Any]) -> bool:
    """Whether a transition went as foreseen. Nobody can foresee how a new level looks, only that it comes."""
    looks_right = same(outlook["observation"], row["after"])
    if row.get("new_level"):
        return looks_right or outlook["goal"]
    return looks_right and row.get("won") in (None, outlook["goal"])


def name_of(action: Any) -> str:
    """An action as it is typed in a list of them."""
    return action if isinstance(action, str) else as_json(action)


# Replay


def _check(theories: list[Theory], request: dict[str, Any]) -> None:
    theories[0].need("step")
    theories[0].need("is_goal")
    theories[0].need("actions" if "actions" in theories[0].names else "ACTIONS")


def _follow(theory: Theory, rows: list[str]) -> tuple[dict[str, Any], list[Any]]:
    """The verdict on a history, and a list that holds the state at its end if that carries over."""
    carried: list[Any] = []
    previous, first, missed = "null", None, []
    for text in rows:
        row = json.loads(text)
        PROGRESS["line"] = row["line"]
        if "before" in row:  # left out where it is the previous `after`
            carried = [theory.ground(row["before"])]
        elif not carried:
            carried = [theory.ground(json.loads(previous)["after"])]
        state = theory.advance(carried[0], row["action"])
        outlook = theory.outlook(state)
        if not bears_out(outlook, row):
            missed.append(row["line"])
            first = first or outlook
            carried = []
        else:
            carried = (
                [state] if not row.get("new_level") or same(outlook["observation"], row["after"]) else []
            )
        previous = text
    PROGRESS["line"] = None
    return {"missed": missed, "first": first}, carried


def _replay(theories: list[Theory], request: dict[str, Any]) -> dict[str, Any]:
    return _follow(theories[0], request["rows"])[0]


def _present(theory: Theory, request: dict[str, Any]) -> Any:
    """The state now: carried through the episode so far, or else grounded in what is seen."""
    PROGRESS["program"] = theory.number
    carried = _follow(theory, request["rows"])[1]
    return carried[0] if carried else theory.ground(deepcopy(request["start"]))


def _outlooks(theory: Theory, state: Any, actions: list[Any]) -> list[dict[str, Any]]:
    outlooks = []
    for action in actions:
        state = theory.advance(state, action)
        outlooks.append(theory.outlook(state))
    return outlooks


def _foresee(theories: list[Theory], request: dict[str, Any]) -> list[dict[str, Any]]:
    return _outlooks(theories[0], _present(theories[0], request), request["plan"])


# Search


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
                        _check_returned(after, state)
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
            if _meets(is_goal, list(state)):
                return _found(at, parents, moves)
        elif depths[at] == _DEEP and "(" in repr(state) and _meets(is_goal, json.loads(as_json(state))):
            return _found(at, parents, moves)
    return {"outcome": "unreachable", "plan": [], "states": count}


def _meets(is_goal: Any, plain: Any) -> bool:
    try:
        return bool(is_goal(plain))
    except Exception:  # it needs its tuples, and has already judged them
        return False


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


def _plan(theories: list[Theory], request: dict[str, Any]) -> dict[str, Any]:
    theory = theories[0]
    start = _present(theory, request)
    offered = theory.offered if "actions" in theory.names else theory.offered(start)
    step = theory.need("step")

    def guarded_step(state: Any, action: Any) -> Any:
        return step(state, action if isinstance(action, str) else deepcopy(action))

    plain = isinstance(offered, list) and _PLAIN.issuperset(map(type, offered))
    is_goal = theory.need("is_goal")
    result = _search_among(start, offered, step if plain else guarded_step, is_goal, request)
    # The start came as JSON, so it has lists where the program, and its goal, may have tuples.
    if result["states"] > 1 and _meets(is_goal, _shaped(deepcopy(start), PROGRESS["seen"][1])):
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


def _distinguish(theories: list[Theory], request: dict[str, Any]) -> dict[str, Any]:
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
        def one(theory: Theory, state: Any) -> Any:
            known = as_json(action) in [as_json(own) for own in theory.offered(state)]
            after = theory.advance(state, action) if known else state
            as_json(after)
            return after

        return each(one, states)

    def outlooks(states: list[Any]) -> list[Any]:
        return each(lambda theory, state: theory.outlook(state), states)

    def disagree(states: list[Any]) -> bool:
        first, *others = outlooks(states)
        return not all(same(first, other) for other in others)

    states = [_present(theory, request) for theory in theories]
    varying = any("actions" in theory.names for theory in theories)
    result = _search_among(states, offered if varying else offered(states), step, disagree, request)
    if result["outcome"] == "found":
        for action in result["plan"]:
            states = step(states, action)
        result["predictions"] = outlooks(states)
    return result
