"""The driver's replay: a program follows a history, and foresees what a plan would bring."""

from __future__ import annotations

import json
from copy import deepcopy
from typing import Any

from epistemic.world.driver_program import PROGRESS, LoadedProgram, same


def matches_prediction(prediction: dict[str, Any], row: dict[str, Any]) -> bool:
    """Whether a transition went as predicted. For a new level, predicting the win is enough."""
    looks_right = same(prediction["observation"], row["after"])
    if row.get("new_level"):
        return looks_right or prediction["goal"]
    return looks_right and row.get("won") in (None, prediction["goal"])


def _follow(theory: LoadedProgram, rows: list[str]) -> tuple[dict[str, Any], list[Any]]:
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
        prediction = theory.prediction(state)
        if not matches_prediction(prediction, row):
            missed.append(row["line"])
            first = first or prediction
            carried = []
        else:
            carried = (
                [state] if not row.get("new_level") or same(prediction["observation"], row["after"]) else []
            )
        previous = text
    PROGRESS["line"] = None
    return {"missed": missed, "first": first}, carried


def replay(theories: list[LoadedProgram], request: dict[str, Any]) -> dict[str, Any]:
    return _follow(theories[0], request["rows"])[0]


def current_state(theory: LoadedProgram, request: dict[str, Any]) -> Any:
    """The state now: carried through the episode so far, or else grounded in what is seen."""
    PROGRESS["program"] = theory.number
    carried = _follow(theory, request["rows"])[1]
    return carried[0] if carried else theory.ground(deepcopy(request["start"]))


def _predictions(theory: LoadedProgram, state: Any, actions: list[Any]) -> list[dict[str, Any]]:
    predictions = []
    for action in actions:
        state = theory.advance(state, action)
        predictions.append(theory.prediction(state))
    return predictions


def predict_steps(theories: list[LoadedProgram], request: dict[str, Any]) -> list[dict[str, Any]]:
    return _predictions(theories[0], current_state(theories[0], request), request["plan"])
