"""Hands a task to the driver, in the sandbox or natively. Each task starts afresh."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from tempfile import TemporaryFile
from threading import Timer
from time import monotonic
from typing import NamedTuple

from epistemic.export.table_rendering import plain
from epistemic.model.diagnostics import EpistemicError
from epistemic.world.program import DEFAULT_LIMITS, Json, Limits, Program
from epistemic.world.program_errors import Failure, refusal_for
from epistemic.world.program_signatures import mismatched_functions

# A search watches the clock itself. This much later, it is stopped from outside.
_GRACE_SECONDS = 1.0
_MOST_PRINTED = 10_000


class Listener(NamedTuple):
    """Receives what programs print, and the number of states that a search has visited so far."""

    on_print: Callable[[str], object] = lambda text: sys.stderr.write(text)
    on_progress: Callable[[int], object] = lambda states: None


_DEFAULT_LISTENER = Listener()
_listener = ContextVar("listener", default=_DEFAULT_LISTENER)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Within this block, every program that runs reports to this listener."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def run(task: str, programs: Sequence[Program], limits: Limits, **arguments: Json) -> Json:
    limits.check()
    request = {
        "task": task,
        "files": [program.file for program in programs],
        "sources": [program.source for program in programs],
        "ignored": [list(mismatched_functions(program)) for program in programs],
        **limits._asdict(),
        **arguments,
    }
    try:
        text = json.dumps(request, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as fault:
        raise EpistemicError("not-json", f"states and actions must be JSON values ({fault}).") from None
    seconds = limits.seconds + _GRACE_SECONDS
    if all(program.trusted for program in programs):
        reply = _run_natively(text, seconds, _echo())
    else:
        from epistemic.world.sandbox import run_sandboxed

        reply = run_sandboxed(text, seconds, limits.megabytes, _echo(), _report)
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
    reply, pipe = "", subprocess.PIPE
    with (
        TemporaryFile() as printed,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=printed) as child,
    ):
        assert child.stdin and child.stdout
        deadline = monotonic() + seconds + 2 * _GRACE_SECONDS
        killer = Timer(deadline - monotonic(), child.kill)
        killer.start()
        try:
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(request.encode())
            for line in child.stdout:
                if line.startswith(b"#"):
                    _report(int(line[1:]))
                else:
                    reply = line.decode()
            child.wait()
        finally:
            killer.cancel()
            child.kill()
        printed.seek(0)
        echo(printed.read(4 * _MOST_PRINTED).decode(errors="replace"))
    if not reply and monotonic() >= deadline:
        return Failure("TimeoutError", "", None, {})
    if not reply:
        return Failure("Crash", f"its process ended with status {child.returncode}", None, {})
    return Failure(*json.loads(reply[1:])) if reply.startswith("!") else reply


def _report(states: int) -> None:
    _listener.get().on_progress(states)


def _echo() -> Callable[[str], None]:
    """Passes the start of what a program prints to the listener, as plain text."""
    room = _MOST_PRINTED

    def echo(text: str) -> None:
        nonlocal room
        if room > 0 and text:
            _listener.get().on_print(plain(text[:room]) + ("…\n" if len(text) >= room else ""))
        room -= len(text)

    return echo
