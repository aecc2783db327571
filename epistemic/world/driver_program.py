"""The driver's view of a program: its functions, called on copies, and its states as JSON values."""

from __future__ import annotations

import json
from copy import deepcopy
from typing import Any

# How far the work got. The host reads it after a failure, to say where that happened.
PROGRESS: dict[str, Any] = {}


def refuse(code: str, message: str, hint: str) -> Exception:
    PROGRESS["refusal"] = [code, message, hint]
    return ValueError(message)


class LoadedProgram:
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
        check_returned(after, state)
        return after

    def prediction(self, state: Any) -> dict[str, Any]:
        """The observation that this state renders to, and whether it is the goal."""
        goal = bool(self.need("is_goal")(deepcopy(state)))
        plain = json.loads(as_json(state))
        goal = goal or (plain != state and meets(self.need("is_goal"), plain))
        shown = json.loads(as_json(self.render(deepcopy(state)))) if "render" in self.names else plain
        return {"observation": shown, "goal": goal}


def _itself(value: Any) -> Any:
    return value


def check_returned(after: Any, before: Any) -> None:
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


def name_of(action: Any) -> str:
    """An action as it is typed in a list of them."""
    return action if isinstance(action, str) else as_json(action)


def meets(is_goal: Any, plain: Any) -> bool:
    try:
        return bool(is_goal(plain))
    except Exception:  # it needs its tuples, and has already judged them
        return False
