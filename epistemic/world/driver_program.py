"""The driver's view of a program: its functions, called on copies, and its states as JSON values."""

from __future__ import annotations

import json
from copy import deepcopy
from typing import Any

# How far the work got. The host reads it after a failure, to say where that happened.
PROGRESS: dict[str, Any] = {}

# Each optional function, and its parameters.
OPTIONAL_FUNCTIONS = {
    "is_over": ["state"],
    "reward": ["state", "action", "after"],
    "claims_at_risk": ["state", "action"],
    "state_key": ["state"],
    "actions_left": ["state"],
}


def refuse(code: str, message: str, hint: str) -> Exception:
    """An exception to raise. The sandbox has no exception subclasses, so the details go in PROGRESS."""
    PROGRESS["refusal"] = [code, message, hint]
    return ValueError(message)


class LoadedProgram:
    """A program's functions. Each is called on a copy of the state."""

    def __init__(self, number: int, names: dict[str, Any], ignored: list[str]) -> None:
        """`ignored` lists the functions that have an optional function's name, but other parameters."""
        self.number = number
        self.names = names
        self.ground = names.get("ground", _itself)
        self.render = names.get("render", _itself)
        self.stochastic = names.get("STOCHASTIC") is True
        self.optional = {
            name: names[name]
            for name in OPTIONAL_FUNCTIONS
            if _is_function(names.get(name)) and name not in ignored
        }

    def need(self, name: str) -> Any:
        if name not in self.names:
            hint = "A program defines ACTIONS or actions(state), step(state, action) and is_goal(state)."
            raise refuse("program-incomplete", f"the program does not define {name}.", hint)
        return self.names[name]

    def goal_named(self, name: str) -> Any:
        if not _is_function(self.names.get(name)):
            hint = f"Define {name}(state), which says whether a state is that goal."
            raise refuse("unknown-goal", f"the program has no function {name}.", hint)
        return self.names[name]

    def used(self, names: list[str]) -> list[str]:
        """Those of these optional functions that the program defines."""
        return [name for name in names if name in self.optional]

    def offered(self, state: Any) -> list[Any]:
        varying = self.names.get("actions")
        actions = varying(deepcopy(state)) if varying else self.need("ACTIONS")
        if isinstance(actions, (str, set, frozenset)) or actions is None:
            hint = 'Give a list, such as ["up", "down"]. Its order decides between plans of one length.'
            raise refuse("program-incomplete", f"the actions are {repr(actions)[:80]}, not a list.", hint)
        return list(actions)

    def outcomes(self, state: Any, action: Any) -> list[Any]:
        """Each possible next state, as (probability, state)."""
        result = self.need("step")(deepcopy(state), deepcopy(action))
        check_returned(result, state)
        return _as_probabilities(result) if self.stochastic else [(1, result)]

    def judge_end(self, state: Any) -> tuple[bool, bool]:
        """Whether the state is the goal, and whether is_over says that it ends the episode."""
        plain = json.loads(as_json(state))

        def holds(test: Any) -> bool:
            return bool(test(deepcopy(state))) or (plain != state and meets(test, deepcopy(plain)))

        return holds(self.need("is_goal")), "is_over" in self.optional and holds(self.optional["is_over"])

    def prediction(self, state: Any) -> dict[str, Any]:
        """This state's `observation`, whether it is the `goal`, and `over` if the program can tell."""
        goal, over = self.judge_end(state)
        prediction = {"observation": json.loads(as_json(self.render(deepcopy(state)))), "goal": goal}
        if "is_over" in self.optional:
            prediction["over"] = over
        return prediction

    def step_prediction(self, state: Any, action: Any, after: Any) -> dict[str, Any]:
        """The prediction for `after`, with the step's `reward` if the program can tell."""
        prediction = self.prediction(after)
        if "reward" in self.optional:
            reward = self.optional["reward"](deepcopy(state), deepcopy(action), deepcopy(after))
            prediction["reward"] = checked_number("reward", reward)
            as_json(reward)
        return prediction

    def claims_at_risk(self, state: Any, action: Any) -> list[str]:
        if "claims_at_risk" not in self.optional:
            return []
        ids = self.optional["claims_at_risk"](deepcopy(state), deepcopy(action))
        ids = [] if ids is None else [ids] if isinstance(ids, str) else ids
        if not isinstance(ids, (list, tuple, set, frozenset)) or not all(isinstance(id, str) for id in ids):
            message = f"claims_at_risk returned {repr(ids)[:80]}."
            raise refuse("wrong-return", message, 'Return a list of ids, such as ["C04"], or [].')
        return sorted(set(ids))


def _is_function(value: Any) -> bool:
    """The sandbox lacks `callable`."""
    return "function" in type(value).__name__ or hasattr(value, "__call__")  # noqa: B004


def checked_number(function: str, value: Any) -> Any:
    if not isinstance(value, (int, float)) or value != value:
        raise refuse("wrong-return", f"{function} returned {repr(value)[:80]}.", "Return a number.")
    return value


def _as_probabilities(pairs: Any) -> list[Any]:
    def is_weighted(pair: Any) -> bool:
        is_pair = isinstance(pair, (list, tuple)) and len(pair) == 2
        return is_pair and isinstance(pair[0], (int, float)) and 0 <= pair[0] < 1e300

    valid = isinstance(pairs, (list, tuple)) and all(is_weighted(pair) for pair in pairs)
    total = sum([pair[0] for pair in pairs]) if valid else 0
    if not total:
        hint = "With STOCHASTIC = True, return [(weight, state), …], with at least one weight above 0."
        raise refuse("wrong-return", f"step returned {repr(pairs)[:80]}.", hint)
    return [(pair[0] / total, pair[1]) for pair in pairs if pair[0]]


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
    """Tests a state whose tuples have become lists, for a goal that is written with lists."""
    try:
        return bool(is_goal(plain))
    except Exception:  # this goal needs tuples, and was already tested with them
        return False
