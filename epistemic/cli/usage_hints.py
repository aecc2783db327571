"""The list of commands, and the hints for an unknown command or an unexpected argument."""

import os
import shlex
from argparse import ArgumentParser, Namespace, _SubParsersAction
from itertools import takewhile
from typing import get_origin

from epistemic.cli import commands
from epistemic.cli.output import paint, terminal_width
from epistemic.export.table_rendering import wrap
from epistemic.model.diagnostics import EpistemicError, did_you_mean

_BLANKS: dict[object, str] = {dict: "{…}", list: "[…]"}


def overview() -> str:
    room = max(map(len, commands.NAMES))
    width = terminal_width()
    lines = ["usage: epistemic [COMMAND] [OPTIONS]", ""]
    lines += wrap("A typed, queryable store for what research agents know.", width)
    lines += wrap("It works on an ARA: a folder of claims, dead ends and evidence.", width)
    for group, names in commands.GROUPS.items():
        lines += ["", paint(group, "heading")]
        for name in names:
            first, *rest = wrap(commands.summary_of(commands.load(name)), width, " " * (room + 4))
            lines += [f"  {name:{room}}  {first.lstrip()}", *rest]
    closing = "With no command it starts the REPL. Also: epistemic COMMAND --help, epistemic --version"
    return "\n".join((*lines, "", *wrap(closing, width)))


def unknown_command(name: str, rest: list[str]) -> EpistemicError:
    """The hint depends on whether the word is an operation, a misspelt command or a query."""
    from epistemic.discipline.operations import OPERATIONS

    if name in OPERATIONS:
        batch = f"echo '{_sample_of(name)}' | epistemic record -"
        hint = f"It is an operation of a batch: {batch} (see `epistemic record --help`)"
    else:
        text = " ".join((name, *takewhile(lambda word: not word.startswith("-"), rest)))
        query = '"…"' if "'" in text else shlex.quote(text)
        asking = f"`epistemic --help` lists them. To ask a question: epistemic query {query}"
        hint = did_you_mean(name, commands.NAMES) or asking
    return EpistemicError("unknown-command", f"there is no command `{name}`.", hint)


def _sample_of(op: str) -> str:
    """An operation as JSON, with the keys that it can't do without."""
    from epistemic.discipline.operations import OPERATIONS

    fields = OPERATIONS[op].model_fields
    needed = [name for name, field in fields.items() if field.is_required()] or [
        next(name for name in fields if name != "provenance")
    ]
    blanks = {name: _BLANKS.get(get_origin(fields[name].annotation), '"…"') for name in needed}
    return "{" + ", ".join(f'"{key}": {blank}' for key, blank in ({"op": f'"{op}"'} | blanks).items()) + "}"


def unexpected_word(word: str, parser: ArgumentParser, options: Namespace) -> EpistemicError:
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            return unexpected_word(word, action.choices[getattr(options, action.dest)], options)
    flags = [flag for action in parser._actions for flag in action.option_strings]
    hint = f"See `{parser.prog} --help`."
    if word.startswith("-"):
        hint = did_you_mean(word.partition("=")[0], flags) or hint
    elif word in commands.NAMES and parser.prog == "epistemic repl":
        hint = f"Options follow the command: epistemic {word} …"
    elif "--ara" in flags and (os.path.isdir(word) or word.endswith(".zip")):
        hint = f"To name the ARA: --ara {word}"
    elif any(action.metavar in ("TEXT", "TITLE", "QUERY") for action in parser._actions):
        hint = f"Text of several words needs quotes. {hint}"
    return EpistemicError("usage", f"did not expect `{word}`.", hint)
