"""The driver's replay: it follows a history through a program, and predicts the steps of a plan.

What the program may be in is a list of (probability, state). Only a stochastic program has more than one.
"""

from __future__ import annotations

import json
from copy import deepcopy
from typing import Any

from epistemic.world.driver_program import PROGRESS, LoadedProgram, refuse, same
from epistemic.world.driver_states import checked_key, json_digest

_MOST_POSSIBLE_STATES = 1000


def matches_prediction(prediction: dict[str, Any], row: dict[str, Any]) -> bool:
    """Whether a transition went as predicted. For a new level, predicting the win is enough."""
    if not rewards_agree(row["reward"], prediction.get("reward")):
        return False
    looks_right = same(prediction["observation"], row["after"])
    if row["new_level"]:
        return looks_right or prediction["goal"]
    ends_right = row["over"] is None or row["over"] == prediction.get("over", row["over"])
    return looks_right and ends_right and row["won"] in (None, prediction["goal"])


def rewards_agree(observed: Any, predicted: Any) -> bool:
    """Within rounding, since environments often give 32-bit floats. None agrees with anything."""
    return observed is None or predicted is None or abs(observed - predicted) <= 1e-6 * max(1, abs(observed))


def merged(possible: list[Any]) -> list[Any]:
    """Each state once, the likeliest first, with probabilities that add up to 1."""
    if len(possible) == 1:
        return [(1, possible[0][1])]
    weights: dict[Any, Any] = {}
    states = {}
    for weight, state in possible:
        key = json_digest(state)
        weights[key] = weights.get(key, 0) + weight
        states[key] = state
    if len(states) > _MOST_POSSIBLE_STATES:
        message = f"over {_MOST_POSSIBLE_STATES} hidden states are possible at once."
        raise refuse("too-many-states", message, "Keep less chance hidden from render.")
    total = sum(weights.values())
    return [(weights[key] / total, states[key]) for key in sorted(weights, key=lambda key: -weights[key])]


def _follow(
    program: LoadedProgram, rows: list[str], explain_from: int = 0
) -> tuple[dict[str, Any], list[Any]]:
    """The result of the replay, and the possible states at its end: none, if no state carries over.

    `first` is what was predicted for the first mismatch from line `explain_from` on.
    """
    possible: list[Any] = []
    previous, first, missed, at_risk = "null", None, [], []
    for text in rows:
        row = json.loads(text)
        PROGRESS["line"] = row["line"]
        if "before" in row:  # left out where it is the previous `after`
            possible = [(1, program.ground(row["before"]))]
        elif not possible:
            possible = [(1, program.ground(json.loads(previous)["after"]))]
        named = [program.claims_at_risk(state, row["action"]) for _, state in possible]
        at_risk.append([id for id in named[0] if all(id in ids for ids in named)])
        outcomes = [
            (weight * chance, after, program.step_prediction(state, row["action"], after))
            for weight, state in possible
            for chance, after in program.outcomes(state, row["action"])
        ]
        matching = [outcome for outcome in outcomes if matches_prediction(outcome[2], row)]
        if not matching:
            missed.append(row["line"])
            if not first and row["line"] >= explain_from:
                first = _nearest_prediction(outcomes, row["after"])
        if row["new_level"]:
            matching = [outcome for outcome in matching if same(outcome[2]["observation"], row["after"])]
        possible = merged([(outcome[0], outcome[1]) for outcome in matching])
        previous = text
    PROGRESS["line"] = None
    return {"missed": missed, "first": first, "at_risk": at_risk}, possible


def _nearest_prediction(outcomes: list[Any], observed: Any) -> dict[str, Any]:
    """The likeliest outcome, among those with the right observation if there are any."""
    nearest = max(outcomes, key=lambda outcome: (same(outcome[2]["observation"], observed), outcome[0]))
    return {**nearest[2], "outcomes": len({json_digest(outcome[2]) for outcome in outcomes})}


def _functions_used(program: LoadedProgram) -> list[str]:
    return program.used(["is_over", "reward", "claims_at_risk"])


def replay(programs: list[LoadedProgram], request: dict[str, Any]) -> dict[str, Any]:
    program = programs[0]
    result, possible = _follow(program, request["rows"], request.get("explain_from", 0))
    result["goal"] = any(program.judge_end(state)[0] for _, state in possible)
    result["used"] = _functions_used(program)
    result["stochastic"] = program.stochastic
    result["state"] = policy_key(program, possible[0][1]) if program.stochastic and possible else None
    return result


def policy_key(program: LoadedProgram, state: Any) -> str:
    """Names a state in a policy. It is text, because the host looks actions up by it."""
    state_key = program.optional.get("state_key")
    digest = json_digest(checked_key(state_key, deepcopy(state)) if state_key else state)
    return digest if isinstance(digest, str) else f"#{digest.hex()}"


def current_states(program: LoadedProgram, request: dict[str, Any]) -> list[Any]:
    """The possible states now: carried through the episode so far, or else grounded in the observation."""
    PROGRESS["program"] = program.number
    return _follow(program, request["rows"])[1] or [(1, program.ground(deepcopy(request["start"])))]


def predict_steps(programs: list[LoadedProgram], request: dict[str, Any]) -> dict[str, Any]:
    """A prediction for each action of the plan. A stochastic program has none: its steps are replayed."""
    program, steps = programs[0], []
    state = current_states(program, request)[0][1]
    for action in [] if program.stochastic else request["plan"]:
        after = program.outcomes(state, action)[0][1]
        prediction = program.step_prediction(state, action, after)
        steps.append({**prediction, "at_risk": program.claims_at_risk(state, action)})
        state = after
        if prediction.get("over"):  # step need not work past the end
            break
    return {"steps": steps, "used": _functions_used(program), "stochastic": program.stochastic}
