"""Turns a program's failure into an error with its line and a workaround."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.world.program import Limits, Program


class Failure(NamedTuple):
    exception: str
    message: str
    line: int | None
    progress: dict[str, Any]
    """As the driver left it: `program`, `line` in the history, `state`, `states` and `refusal`."""


# What the sandbox says of a thing that it lacks, what to call that, and what to write instead.
_UNSUPPORTED = (
    (r"'del' statement", "`del`", "Write `items.pop(key)`."),
    (r"support yield", "`yield`", "Build a list, and return it."),
    (r"method decorators", "@property, @staticmethod or @classmethod", "Use a plain method or function."),
    (r"'list' object is not an iterator", "lazy generators", "Write `next(iter(…))`."),
    (r"support subclassing '(\w+)'", "subclasses of {}", "Use the built-in class itself."),
    (r"import name 'NamedTuple'", "typing.NamedTuple", "Use a dict, or collections.namedtuple."),
    (r"No module named 'enum'", "enum", 'Use constants, such as UP = "up".'),
    (r"No module named 'heapq'", "heapq", "Keep a sorted list with bisect.insort, or use min."),
    (r"No module named 'operator'", "operator", "Use a lambda."),
    (r"No module named '(numpy|scipy|torch)", "{}", "Use lists of lists."),
    (r"No module named '([\w.]+)'", "the module {}", "Put what you need of it in this file."),
    (r"cannot import name '(\w+)'", "{}", "Put what you need of it in this file."),
    (r"name '(callable|globals|locals|vars|compile|input|dir)' is not", "{}()", "Do without it."),
    (r"(?:does not yet support|[Mm]onty does not support) (.+)", "{}", "Write it more plainly."),
)
OR_TRUST = "Or, if the program is your own, run it with --trusted."


def refusal_for(failure: Failure, programs: Sequence[Program], limits: Limits) -> EpistemicError:
    program = programs[failure.progress.get("program") or 0]
    code, message, hint = failure.progress.get("refusal") or _explained(failure, program, limits)
    line, state = failure.progress.get("line"), failure.progress.get("state")
    if line and code != "program-incomplete":
        message += f" That was at line {line} of the history."
    elif state:
        message += f" That was on a step from {state}."
    return EpistemicError(code, message, hint, file=program.file, line=failure.line)


def _explained(failure: Failure, program: Program, limits: Limits) -> tuple[str, str, str | None]:
    said = f"{failure.exception}: {failure.message[:500]}".rstrip(": .")
    if failure.exception == "TimeoutError":
        hint = "Look for a loop that never ends, or raise --seconds."
        return "program-timeout", f"the program was still running after {limits.seconds:g} s.", hint
    if failure.exception == "MemoryError":
        if program.trusted:
            return "program-memory", "the program ran out of memory.", None
        hint = "Look for a value that grows without end, or raise --megabytes."
        return "program-memory", f"the program needs more than {limits.megabytes:,} MB.", hint
    if failure.exception in ("SyntaxError", "IndentationError", "TabError"):
        return "program-syntax", f"this is not valid Python ({failure.message}).", None
    if not program.trusted:
        if failure.exception == "JSONDecodeError" and failure.line is None:
            hint = "A value may nest up to 200 deep, and its text must be valid Unicode."
            return "not-json", f"the sandbox can't read a state ({failure.message}).", hint
        if "urandom" in failure.message:
            hint = "Set STOCHASTIC = True and return [(weight, state), …], or keep a seed in the state."
            return "program-random", "a program can't draw unseeded random numbers.", hint
        if failure.exception == "PermissionError" or "not supported in this environment" in failure.message:
            message = f"the sandbox has no files, network or environment ({said})."
            return "program-denied", message, f"Put the data in the program. {OR_TRUST}"
        for pattern, what, way_round in _UNSUPPORTED:
            if found := re.search(pattern, failure.message):
                message = f"the sandbox lacks {what.format(*found.groups())}."
                return "program-unsupported", message, f"{way_round} {OR_TRUST}"
    return "program-failed", f"{said}.", None
