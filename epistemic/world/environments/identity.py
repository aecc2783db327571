"""What a history records of its environment, and the check that later play uses the same one."""

import json
import os
import shlex
from contextlib import suppress
from typing import Any

from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.world.driver_program import same
from epistemic.world.history import History
from epistemic.world.program import Json

_FLAGS = {"seed": "--seed", "options": "--env-options", "win": "--win"}
_OWN_HISTORY = "Give each game a history of its own."


def identity_of(environment: object) -> dict[str, Json]:
    """The `name` and, where known, the `file`, `seed`, `options`, `win` and `baselines`."""
    known = getattr(environment, "epistemic_identity", None)
    return known if isinstance(known, dict) else {"name": type(environment).__name__}


def remember_origin(environment: Any, file: str, options: dict[str, Json]) -> None:
    """Notes the file and options that an environment was made from, unless it has its own identity."""
    if not hasattr(environment, "epistemic_identity"):
        origin = {"file": os.path.basename(file), "options": json_options(options)}
        with suppress(AttributeError, ValueError):  # its class may allow no new attributes
            environment.epistemic_identity = identity_of(environment) | origin


def json_options(options: dict[str, Any]) -> dict[str, Json]:
    """An option that is not a JSON value is recorded by the name of its type."""
    text = json.dumps(options, default=lambda value: type(value).__name__, skipkeys=True)
    return dict(json.loads(text, parse_constant=str))


def check_same_environment(history: History, now: dict[str, Json], *, resume: bool) -> list[Diagnostic]:
    """Refuses another game. Other settings are refused on resuming, and warned of in a new run."""
    then = history.environment or {}
    differing = [key for key in then if key in now and not same(then[key], now[key])]
    if "name" in differing or "file" in differing:
        message = f"this history was played in {_name(then)}, and not in {_name(now)}."
        raise EpistemicError("wrong-environment", message, _OWN_HISTORY, file=history.file)
    settings = [key for key in differing if key in _FLAGS and (resume or key != "seed")]
    if not settings:
        return []
    message = (
        f"this history's last run was played with {' and '.join(_setting(k, then[k]) for k in settings)}."
    )
    if resume:
        raise EpistemicError("environment-diverged", message, "Resume with the same.", file=history.file)
    hint = "A program must predict the rows of both. If the rules differ, start a new history."
    return [Diagnostic("environment-differs", message, history.file, hint=hint)]


def check_opening(history: History, now: dict[str, Json], opening: Json) -> list[Diagnostic]:
    """Compares a new run's first observation with the history, for the games that a name can't tell apart."""
    if not history.transitions:
        return []
    if history.environment is None and _shape(opening) not in {_shape(r.before) for r in history.transitions}:
        message = f"{_name(now)} gives {_shape(opening)}, and no observation in this history is that."
        raise EpistemicError("wrong-environment", message, _OWN_HISTORY, file=history.file)
    first = next(row for row in history.transitions if row.run == history.transitions[-1].run)
    if first.episode == 1 and history.environment in (None, now) and not same(first.before, opening):
        message = "this run opens with another observation than the last run did."
        hint = "If this is another game, give it a history of its own."
        return [Diagnostic("environment-differs", message, history.file, first.line, hint=hint)]
    return []


def _shape(observation: Json) -> str:
    if isinstance(observation, dict):
        return "an object"
    return "a list" if isinstance(observation, list) else "a single value"


def _name(identity: dict[str, Json]) -> str:
    return ":".join(str(identity[key]) for key in ("file", "name") if key in identity)


def _setting(key: str, value: Json) -> str:
    if value is None or value == {}:
        return f"no {_FLAGS[key]}"
    return f"{_FLAGS[key]} {shlex.quote(value if isinstance(value, str) else json.dumps(value))}"
