"""Runs the driver and trusted programs in a Python process of their own, so that they can be stopped.

The request comes on stdin. On stdout go lines of progress, which start with `#`, and then the reply, which
starts with `!` if it is a failure. What a program prints goes to stderr.
"""

import gc
import io
import json
import marshal
import os
import pickle
import sys
from collections.abc import Iterable
from copy import deepcopy
from hashlib import sha256
from threading import Timer, main_thread
from traceback import walk_stack, walk_tb
from types import FrameType, ModuleType
from typing import Any, NoReturn

from epistemic.world import driver, driver_states


class _CappedOutput(io.TextIOWrapper):
    """Drops output past a limit, since the parent process shows only the start."""

    room = 100_000

    def write(self, text: str) -> int:
        if self.room > 0:
            self.room -= super().write(text[: self.room])
        return len(text)


def main() -> NoReturn:
    request = json.load(sys.stdin.buffer)
    files = request["files"]
    gc.set_threshold(100_000)  # a search makes many containers, and few cycles
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    sys.stdout = sys.stderr = _CappedOutput(sys.stderr.buffer, encoding="utf-8", errors="replace")
    for name, module in list(sys.modules.items()):
        if name.startswith("epistemic.world.driver_"):
            vars(module)["deepcopy"] = _copy

    def report(states: int) -> None:
        print(f"#{states}", file=replies, flush=True)

    def reply(text: str) -> NoReturn:
        replies.write(text)
        for stream in (replies, sys.stderr):
            stream.flush()
        os._exit(0)  # with no time spent on freeing a million states

    def fail(exception: str, message: str, line: int | None) -> NoReturn:
        reply("!" + json.dumps([exception, message, line, json.loads(driver.progress())]))

    def load(number: int, source: str) -> dict[str, Any]:
        module = sys.modules[f"world_program_{number}"] = ModuleType(f"world_program_{number}")
        module.__file__ = files[number]
        sys.path.append(os.path.dirname(os.path.abspath(files[number])))
        exec(compile(source, files[number], "exec", dont_inherit=True), vars(module))
        return vars(module)

    def time_out() -> None:
        fail("TimeoutError", "", _line_in(walk_stack(sys._current_frames()[main_thread().ident or 0]), files))

    Timer(float(sys.argv[1]), time_out).start()
    try:
        reply(driver.serve(request, load, report, _fingerprint))
    except SyntaxError as fault:
        fail("SyntaxError", fault.msg, fault.lineno if fault.filename in files else None)
    except BaseException as fault:
        fail(type(fault).__name__, str(fault), _line_in(reversed(list(walk_tb(fault.__traceback__))), files))


def _fingerprint(state: Any) -> bytes | str:
    """Several times as quick as JSON. Version 2 of marshal writes equal values alike, shared or not."""
    try:
        data = marshal.dumps(state, 2)
    except ValueError:  # it holds a subclass, such as a named tuple
        return driver_states.json_digest(state)
    return data if len(data) <= driver_states.LONGEST_KEY else sha256(data).digest()


def _copy(state: Any) -> Any:
    """On a grid, many times as quick as deepcopy."""
    try:
        return pickle.loads(pickle.dumps(state))
    except (pickle.PicklingError, AttributeError, TypeError):  # it holds a class that has no public name
        return deepcopy(state)


def _line_in(frames: Iterable[tuple[FrameType, int]], files: list[str]) -> int | None:
    """The line of the first of these frames that is a program's."""
    return next((line for frame, line in frames if frame.f_code.co_filename in files), None)


if __name__ == "__main__":
    main()
