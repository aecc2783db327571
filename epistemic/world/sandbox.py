"""Runs the driver and the programs in pydantic-monty, which has no files, network or environment."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files

from epistemic.model.optional_packages import missing_extra
from epistemic.world.driver_search import PROGRESS_SECONDS
from epistemic.world.program_errors import Failure

try:
    from pydantic_monty import (
        Monty,
        MontyCrashedError,
        MontyError,
        MontyRuntimeError,
        MontySyntaxError,
        OSPolicy,
        ResourceLimits,
    )
except ImportError:
    _ADVICE = "Give --trusted for a program that you trust. Building the sandbox from source takes Rust."
    raise missing_extra(
        "sandbox", "running a program in the sandbox needs pydantic-monty.", _ADVICE
    ) from None

# Unseeded chance asks the host, which refuses: with it, `unreachable` would prove nothing.
_POLICY: OSPolicy = {"random_start": "call_host", "sleep": "zero"}
_PROGRAM = "<string>"  # what a traceback calls text given to exec
_PLACE = re.compile(r" \(<string>, line (\d+)\)$")
_DRIVER = (
    "driver_program.py",
    "driver_states.py",
    "driver_replay.py",
    "driver_search.py",
    "driver_chance.py",
    "driver_planning.py",
    "driver.py",
)
_NEEDLESS_IMPORT = re.compile(
    r"^from (epistemic\.world\.driver_\w+|__future__) import (\([^)]*\)|.*)", re.MULTILINE
)


def driver_text() -> str:
    """Its files as one, each after those that it imports."""
    parts = ((files(__package__) / name).read_text(encoding="utf-8") for name in _DRIVER)
    return "from __future__ import annotations\n" + _NEEDLESS_IMPORT.sub("", "\n".join(parts))


def run_sandboxed(
    request: str, seconds: float, megabytes: int, echo: Callable[[str], None], report: Callable[[int], None]
) -> str | Failure:
    limits: ResourceLimits = {"max_feed_duration_secs": seconds, "max_memory": megabytes << 20}
    # Each collection of cycles walks every state found so far, so they are as rare as the memory allows.
    limits["gc_interval"] = megabytes * 4096
    limits["max_suspensions"] = 1000 + int(seconds / PROGRESS_SECONDS)
    progress = {}
    with Monty(max_processes=1) as pool, pool.checkout(limits=limits, os_policy=_POLICY) as session:
        try:
            session.feed_run(driver_text())
            reply = session.feed_run(
                "serve(json.loads(request), load_in_sandbox, report_progress)",
                external_lookup={"report_progress": report},
                inputs={"request": request},
                print_callback=lambda stream, text: echo(text),
            )
            return str(reply)
        except (MontyRuntimeError, MontySyntaxError) as error:
            with suppress(MontyError, RuntimeError):  # a limit may have left the session unfit to ask
                progress = json.loads(session.feed_run("progress()"))
            lines = [frame.line for frame in error.traceback() if frame.filename == _PROGRAM]
            message = error.display("msg")
            if isinstance(error, MontySyntaxError) and (place := _PLACE.search(message)):
                message, lines = message[: place.start()], [int(place[1])]
            return Failure(type(error.exception()).__name__, message, lines[-1] if lines else None, progress)
        except MontyCrashedError as error:
            return Failure("TimeoutError" if error.timed_out else "Crash", str(error), None, progress)
