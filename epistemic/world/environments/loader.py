"""Opens the environment that the user names. It is their own code and runs natively, so the name must
never be taken from an ARA, a history or a model."""

import json
import os
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import find_spec
from typing import Any

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.optional_packages import missing_extra
from epistemic.world.environments.identity import remember_origin
from epistemic.world.environments.protocol import Environment
from epistemic.world.program import Json

_FORMS = "Name FILE.py:CLASS, gym:ID or arc:FOLDER."


def open_environment(
    name: str,
    *,
    seed: int = 0,
    options: dict[str, Json] | None = None,
    recordings: str | None = None,
    win: str | None = None,
) -> Environment:
    """`FILE.py:CLASS` or `gym:ID`, called with `options`; or `arc:FOLDER`, which may save `recordings`.

    `win` says what a win is in a Gymnasium environment.
    """
    kind, _, rest = name.partition(":")
    if (options and kind == "arc") or (recordings and kind != "arc"):
        raise EpistemicError(
            "usage", "an ARC game takes --recordings, and any other environment --env-options."
        )
    if win is not None and kind != "gym":
        hint = "A class of your own reports a win with Step(observation, won=True)."
        raise EpistemicError("usage", "--win is for a Gymnasium environment.", hint)
    if kind == "arc":
        _need("arc_agi", "arc", " It needs Python 3.12 or later.")
        from epistemic.world.environments.arc_adapter import open_game

        with environment_errors():
            return open_game(rest, seed, recordings)
    if kind == "gym":
        _need("gymnasium", "gymnasium")
        import gymnasium

        from epistemic.world.environments.gymnasium_adapter import GymnasiumEnvironment

        with environment_errors():
            return GymnasiumEnvironment(gymnasium.make(rest, **options or {}), seed, win)
    return _from_file(name, options or {})


@contextmanager
def environment_errors() -> Iterator[None]:
    """Around an environment's own code: its faults become refusals, and what it prints stays off stdout."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except EpistemicError:
        raise
    except (Exception, SystemExit) as fault:
        frame = traceback.extract_tb(fault.__traceback__)[-1]
        ours = frame.filename.startswith(("<", os.path.dirname(os.path.dirname(__file__))))
        file, line = (None, None) if ours else (frame.filename, frame.lineno)
        message = f"the environment failed ({type(fault).__name__}: {fault})."
        raise EpistemicError("environment-failed", message, file=file, line=line) from fault


def as_observed(value: Any) -> Json:
    """A copy as plain JSON, so that numpy is welcome and a later step can't change what was seen."""

    def listed(other: Any) -> Any:
        if not hasattr(other, "tolist"):
            raise TypeError(f"it gave a {type(other).__name__}, which is not a JSON value")
        return other.tolist()

    return json.loads(json.dumps(value, default=listed, allow_nan=False))


def _from_file(name: str, options: dict[str, Json]) -> Environment:
    file, _, factory = name.rpartition(":")
    if not file.endswith(".py") or not os.path.isfile(file):
        raise EpistemicError("unknown-environment", f"there is no environment {name}.", _FORMS)
    sys.path.append(os.path.dirname(os.path.abspath(file)))
    with environment_errors():
        names = runpy.run_path(file)
        if not callable(names.get(factory)):
            raise EpistemicError("unknown-environment", f"there is no class {factory}.", _FORMS, file=file)
        environment: Environment = names[factory](**options)
    if not (hasattr(environment, "reset") and hasattr(environment, "step")):
        message = f"{factory} needs the methods reset() and step(action)."
        raise EpistemicError("unknown-environment", message, file=file)
    remember_origin(environment, file, options)
    return environment


def _need(module: str, extra: str, also: str = "") -> None:
    if find_spec(module) is None:
        raise missing_extra(extra, f"{module} is not installed.", also)
