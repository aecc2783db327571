"""Hands a task to the driver, in the sandbox or natively. Each task starts afresh."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence

from epistemic.export.table_rendering import plain
from epistemic.model.diagnostics import EpistemicError
from epistemic.world.program import DEFAULT_LIMITS, Json, Limits, Program
from epistemic.world.program_errors import Failure, refusal_for

# A search watches the clock itself. This much later, it is stopped from outside.
_GRACE_SECONDS = 1.0
_MOST_PRINTED = 10_000


def run(task: str, programs: Sequence[Program], limits: Limits, **arguments: Json) -> Json:
    limits.check()
    request = {
        "task": task,
        "files": [program.file for program in programs],
        "sources": [program.source for program in programs],
        **limits._asdict(),
        **arguments,
    }
    try:
        text = json.dumps(request, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as fault:
        raise EpistemicError("not-json", f"states and actions must be JSON values ({fault}).") from None
    if all(program.trusted for program in programs):
        reply = _run_natively(text, limits.seconds + _GRACE_SECONDS, _echo())
    else:
        from epistemic.world.sandbox import run_sandboxed

        reply = run_sandboxed(text, limits.seconds + _GRACE_SECONDS, limits.megabytes, _echo())
    if not isinstance(reply, Failure):
        return json.loads(reply)
    if reply.exception == "MemoryError" and reply.progress.get("states", 0) > 1:
        return {"outcome": "limit", "limit": "megabytes", "plan": [], "states": reply.progress["states"]}
    raise refusal_for(reply, programs, limits)


def check_program(program: Program, limits: Limits = DEFAULT_LIMITS) -> None:
    """Refuses a program that does not load, or lacks a part."""
    run("check", [program], limits)


def _run_natively(request: str, seconds: float, echo: Callable[[str], None]) -> str | Failure:
    command = [sys.executable, "-P", "-m", "epistemic.world.native_process", str(seconds)]
    try:
        done = subprocess.run(
            command, input=request.encode(), capture_output=True, timeout=seconds + 2 * _GRACE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return Failure("TimeoutError", "", None, {})
    echo(done.stderr.decode(errors="replace"))
    reply = done.stdout.decode()
    if not reply:
        return Failure("Crash", f"its process ended with status {done.returncode}", None, {})
    return Failure(*json.loads(reply[1:])) if reply.startswith("!") else reply


def _echo() -> Callable[[str], None]:
    """Passes the start of what a program prints on to stderr, as plain text."""
    room = _MOST_PRINTED

    def echo(text: str) -> None:
        nonlocal room
        if room > 0:
            sys.stderr.write(plain(text[:room]) + ("…\n" if len(text) >= room else ""))
        room -= len(text)

    return echo
