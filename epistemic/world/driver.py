"""The driver runs next to the programs: inside the sandbox, or in a native process.

It is this file and the driver_*.py beside it. The sandbox can't import them, and is fed their text, into one
namespace. So they keep to the Python that it has, import nothing of ours but one another, and define no name
twice. A request and its reply are JSON text; nothing else crosses over.
"""

from __future__ import annotations

import json
from time import monotonic
from typing import Any

from epistemic.world.driver_program import PROGRESS, LoadedProgram
from epistemic.world.driver_replay import predict_steps, replay
from epistemic.world.driver_search import deciding_experiment, shortest_plan


def serve(request: dict[str, Any], load: Any, spell: Any) -> str:
    """`load(number, source)` gives a program's names. `spell(state)` differs for any two states that do."""
    request["deadline"] = monotonic() + request["seconds"]
    theories = []
    for number, source in enumerate(request["sources"]):
        PROGRESS["program"] = number
        theories.append(LoadedProgram(number, load(number, source)))
    task = {
        "check": _check,
        "replay": replay,
        "predict_steps": predict_steps,
        "plan": shortest_plan,
        "distinguish": deciding_experiment,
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


def _check(theories: list[LoadedProgram], request: dict[str, Any]) -> None:
    theories[0].need("step")
    theories[0].need("is_goal")
    theories[0].need("actions" if "actions" in theories[0].names else "ACTIONS")
