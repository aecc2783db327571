"""The driver runs next to the programs: inside the sandbox, or in a native process.

It is this file and the driver_*.py beside it. The sandbox can't import them, and is fed their text, into one
namespace. So they keep to the Python that it has, import nothing of ours but one another, and define no name
twice. A request and its reply are JSON text; nothing else crosses over.
"""

from __future__ import annotations

import json
from time import monotonic
from typing import Any

from epistemic.world.driver_planning import deciding_experiment, find_plan
from epistemic.world.driver_program import PROGRESS, LoadedProgram
from epistemic.world.driver_replay import predict_steps, replay


def serve(request: dict[str, Any], load: Any, report: Any, fingerprint: Any = None) -> str:
    """`load(number, source)` gives a program's names, and `report(states)` shows a search's progress.

    `fingerprint(state)` is a quick key that differs for any two states that differ, where there is one.
    """
    request["deadline"] = monotonic() + request["seconds"]
    request["report"] = report
    request["fingerprint"] = fingerprint
    programs = []
    for number, source in enumerate(request["sources"]):
        PROGRESS["program"] = number
        programs.append(LoadedProgram(number, load(number, source), request["ignored"][number]))
    task = {
        "check": _check,
        "replay": replay,
        "predict_steps": predict_steps,
        "plan": find_plan,
        "distinguish": deciding_experiment,
    }
    return json.dumps(task[request["task"]](programs, request))


def load_in_sandbox(number: int, source: str) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "world_program"}
    exec(source, names)
    return names


def progress() -> str:
    """Where the work stood, for the host to read after a failure."""
    known = {key: PROGRESS.get(key) for key in ("program", "line", "refusal")}
    known["state"] = repr(PROGRESS["state"])[:200] if "state" in PROGRESS else None
    known["states"] = PROGRESS.get("searched", 0) + len(PROGRESS.get("seen", []))
    return json.dumps(known)


def _check(programs: list[LoadedProgram], request: dict[str, Any]) -> None:
    programs[0].need("step")
    programs[0].need("is_goal")
    programs[0].need("actions" if "actions" in programs[0].names else "ACTIONS")
