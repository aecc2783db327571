"""The driver's replay: a program follows a history, and foresees what a plan would bring."""

from __future__ import annotations

import json
from copy import deepcopy
from typing import Any

from epistemic.world.driver_program import PROGRESS, Theory, same


def bears_out(outlook: dict[str, Any], row: dict[str, Any]) -> bool:
    """Whether a transition went as foreseen. Nobody can foresee how a new level looks, only that it comes."""
    looks_right = same(outlook["observation"], row["after"])
    if row.get("new_level"):
        return looks_right or outlook["goal"]
    return looks_right and row.get("won") in (None, outlook["goal"])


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


def replay(theories: list[Theory], request: dict[str, Any]) -> dict[str, Any]:
    return _follow(theories[0], request["rows"])[0]


def present(theory: Theory, request: dict[str, Any]) -> Any:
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


def foresee(theories: list[Theory], request: dict[str, Any]) -> list[dict[str, Any]]:
    return _outlooks(theories[0], present(theories[0], request), request["plan"])
