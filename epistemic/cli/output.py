"""All that the command line prints. Answers go to stdout; warnings and refusals to stderr."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from epistemic.cli.progress import progress_line
from epistemic.export.answer_rendering import reading_text, render_answer
from epistemic.export.refusal_rendering import leads_text
from epistemic.export.table_rendering import UNPRINTABLE, cell, width_of, wrap
from epistemic.export.table_rendering import plain as plain
from epistemic.model.answer import Answer
from epistemic.model.diagnostics import Diagnostic, EpistemicError, Span

REFUSED = 2
_MOST_DIAGNOSTICS = 10  # beside an answer, which more would bury

# Each ANSI code, then its name and the meanings that it carries.
_CODES = {
    style: code
    for code, styles in {
        "1": "bold heading",
        "2": "dim aside withdrawn superseded retired unchecked note",
        "31": "red error refuted falsified undermined",
        "32": "green supported active confirmed survived sound",
        "33": "yellow warning weakened contested ungrounded unresolved untested inconclusive",
        "36": "cyan id",
    }.items()
    for style in styles.split()
}


def say(text: str, stream: TextIO | None = None) -> None:
    """Print text that is already safe for a terminal."""
    progress_line.clear()
    print(text, file=stream or sys.stdout, flush=True)


def paint(text: str, style: str, stream: TextIO | None = None) -> str:
    """Colour by name (`red`, `bold`) or by meaning (`refuted`, `aside`). In a pipe, the text as it is."""
    if text and style in _CODES and wants_colour(stream or sys.stdout):
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m"
    return text


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def terminal_width() -> int | None:
    """None in a pipe, where nothing is cut."""
    if not sys.stdout.isatty():
        return None
    from shutil import get_terminal_size

    return get_terminal_size().columns


def print_json(value: object) -> None:
    """One line. Every script stays readable, but nothing that a terminal or `splitlines` acts on."""
    text = json.dumps(value, ensure_ascii=False)
    say(UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def print_answer(answer: Answer, format: str = "table", drawing: str = "") -> None:
    """A `drawing` is printed in place of the rows."""
    if format == "json":
        print_json(answer.to_json())
        return
    if text := drawing or render_answer(answer, format, width=terminal_width(), paint=paint):
        say(text)
    if format != "table":
        if answer.reworded:
            say(reading_text(answer), sys.stderr)
        for note in answer.notes:
            say(plain(note), sys.stderr)
    print_first_diagnostics(answer.diagnostics)


def print_first_diagnostics(diagnostics: Sequence[Diagnostic]) -> None:
    print_diagnostics(diagnostics[:_MOST_DIAGNOSTICS])
    if (more := len(diagnostics) - _MOST_DIAGNOSTICS) > 0:
        say(f"… and {more:,} more; --json lists them all.", sys.stderr)


def print_diagnostics(diagnostics: Iterable[Diagnostic], stream: TextIO | None = None) -> None:
    stream = stream or sys.stderr
    for diagnostic in diagnostics:
        label = f"{diagnostic.severity} {diagnostic.code}"
        say(cell(str(diagnostic)).replace(label, paint(label, diagnostic.severity, stream), 1), stream)


def print_outcome(outcome: str, diagnostics: list[Diagnostic], *, as_json: bool) -> None:
    """The reply of a command that does something, and may have warnings about it."""
    if as_json:
        print_json({"diagnostics": [diagnostic.to_json() for diagnostic in diagnostics]})
    else:
        print_diagnostics(diagnostics)
        say(plain(outcome))


def print_error(error: EpistemicError, *, as_json: bool, text: str = "", prompt: str = "") -> None:
    """A refusal, underlined in the `text` that it is about. Give the `prompt` if it was just typed there."""
    if as_json:
        print_json({"error": error.to_json()})
        return
    width = terminal_width()
    if error.span and text and error.span != (0, len(text)):  # to underline it all would say nothing
        _underline(text, error.span, prompt, width)
    message = "\n".join(wrap(plain(str(error)), width))
    label = f"{error.code}:"
    say(message.replace(label, paint(label, "error", sys.stderr), 1), sys.stderr)
    if leads := leads_text(error, width, lambda text, style: paint(text, style, sys.stderr)):
        say(leads, sys.stderr)


def _underline(text: str, span: Span, prompt: str, width: int | None) -> None:
    parts = text[: span.start], text[span.start : span.end], text[span.end :]
    before, word, after = (plain(part).replace("\n", " ").replace("\t", " ") for part in parts)
    room = width or sys.maxsize
    if not prompt or not text.isprintable() or width_of(prompt + text) >= room:
        prompt = ""
        if width_of(before + word + after) >= room:  # a line that wraps can't be underlined
            reach = max(room // 8, 1)
            before = before if len(before) <= reach else f"…{before[-reach:]}"
            word, after = word[:reach], (word[reach:] + after)[:reach]
        say(before + word + after, sys.stderr)
    carets = paint("^" * max(width_of(word), 1), "error", sys.stderr)
    say(" " * width_of(prompt + before) + carets, sys.stderr)


def refusal_for(fault: Exception) -> EpistemicError:
    """Any failure as a refusal, so that no user meets a traceback unless they ask for it."""
    if isinstance(fault, EpistemicError):
        return fault
    if os.environ.get("EPISTEMIC_DEBUG"):
        raise fault
    if isinstance(fault, OSError):
        file = None if fault.filename is None else str(fault.filename)
        misnamed = isinstance(fault, FileNotFoundError | IsADirectoryError | NotADirectoryError)
        hint = "Check the path." if misnamed else "Check its permissions, and the space on its disk."
        return EpistemicError("io-error", f"{fault.strerror or fault}.", hint, file=file)
    hint = "This is a fault in epistemic. Set EPISTEMIC_DEBUG=1 to see where."
    return EpistemicError("internal-error", f"{type(fault).__name__}: {fault}.", hint)
