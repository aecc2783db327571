"""Starts a command without a shell, and outlives it when it is interrupted."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError

_STANDARD_ERROR = 2
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_SIGNALS_BEFORE_KILL = 3


class Exit(NamedTuple):
    code: int
    """After a signal it is 128 plus the signal's number, as in a shell."""
    seconds: float
    signal: str | None
    """How the signal that stopped it is described, such as `Interrupt`."""


def execute(arguments: Sequence[str], directory: str, output_to_stderr: bool) -> Exit:
    """The command writes straight to our streams, so its output is neither delayed nor kept."""
    received: list[int] = []
    child: subprocess.Popen[bytes] | None = None

    def pass_on(number: int, _frame: object) -> None:
        received.append(number)
        if child and len(received) >= _SIGNALS_BEFORE_KILL:
            child.kill()
        elif child and not (number == signal.SIGINT and _terminal_signals_us()):
            child.send_signal(number)

    sys.stdout.flush()
    with _stop_signals_going_to(pass_on):
        start = time.monotonic()
        try:
            child = subprocess.Popen(
                arguments, cwd=directory, stdout=_STANDARD_ERROR if output_to_stderr else None
            )
        except (OSError, ValueError) as fault:
            message = f"{arguments[0]} could not be started: {getattr(fault, 'strerror', None) or fault}."
            hint = "No shell is used: give the program and each argument as a word of its own."
            raise EpistemicError("not-started", message, hint) from None
        code = child.wait()
    seconds = round(time.monotonic() - start, 3)
    if number := next(iter(received), max(-code, 0)):
        return Exit(128 + number, seconds, signal.strsignal(number) or f"signal {number}")
    return Exit(code, seconds, None)


@contextmanager
def _stop_signals_going_to(handler: Callable[[int, object], None]) -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays ignored. Only the main thread can set handlers."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [n for n in _STOP_SIGNALS if is_main and signal.getsignal(n) is not signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def _terminal_signals_us() -> bool:
    """If so, Ctrl-C reaches the command by itself, and a second one could cut short its last checkpoint."""
    if os.name == "nt":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
