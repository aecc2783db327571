"""The `epistemic` command. It loads the one command that was asked for, and owns the exit codes."""

import io
import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from epistemic.cli import commands
from epistemic.cli.output import REFUSED, print_error, refusal_for, say
from epistemic.cli.progress import progress_line
from epistemic.model.diagnostics import EpistemicError, did_you_mean

# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    _set_up_streams()
    try:
        code = _run(arguments)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        say("Interrupted.", sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return PIPE_CLOSED
    except OSError as fault:  # even the refusal could not be printed, as on a full disk
        _drop_output()
        print_error(refusal_for(fault), as_json=False)
        return REFUSED
    finally:
        progress_line.clear()


def command_names() -> list[str]:
    files = os.listdir(commands.__path__[0])
    return sorted(file[:-3].rstrip("_") for file in files if file.endswith(".py") and file[0].isalpha())


def parser_for(name: str) -> ArgumentParser:
    command = _command(name)
    parser = _Parser(
        prog=f"epistemic {name}",
        description=command.__doc__,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,  # or a new option could change what a script's abbreviation means
    )
    command.configure(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, refusals included")
    return parser


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise EpistemicError("usage", f"{message}.", f"See `{self.prog} --help`.")


def _run(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments)
    except BrokenPipeError:
        raise
    except Exception as fault:
        print_error(_without_passwords(refusal_for(fault), arguments), as_json="--json" in arguments)
        return REFUSED


def _without_passwords(error: EpistemicError, arguments: list[str]) -> EpistemicError:
    """A store's URL typed in the wrong place would otherwise be quoted back."""
    from epistemic.store.connect import may_hold_password

    values = (value for argument in arguments for value in (argument, argument.partition("=")[2]))
    for secret in filter(may_hold_password, values):
        error.message = error.message.replace(secret, "…")
        error.hint = error.hint and error.hint.replace(secret, "…")
        error.file = error.file and error.file.replace(secret, "…")
    return error


def _dispatch(arguments: list[str]) -> int:
    match arguments:
        case ["help", name, *_] if name[:1].isalpha():
            rest = ["--help"]
        case ["-h" | "--help" | "help", *_]:
            say(_overview())
            return 0
        case ["-V" | "--version", *_]:
            from importlib.metadata import version

            say(f"epistemic {version('epistemic-store')}")
            return 0
        case [name, *rest] if not name.startswith("-"):
            pass
        case _:
            name, rest = "repl", arguments
    parser = parser_for(name)
    try:
        options, unknown = parser.parse_known_args(rest)
    except SystemExit:  # argparse has printed --help
        return 0
    if unknown:
        raise _unexpected(unknown[0], parser)
    return int(_command(name).run(options))


def _command(name: str) -> ModuleType:
    names = command_names()
    if name not in names:
        listing = f'The commands are {", ".join(names)}. To ask a question: epistemic query "…"'
        raise EpistemicError(
            "unknown-command", f"there is no command `{name}`.", did_you_mean(name, names, listing)
        )
    return import_module(f"{commands.__name__}.{name}{'_' if name == 'import' else ''}")


def _unexpected(word: str, parser: ArgumentParser) -> EpistemicError:
    hint: str | None = f"See `{parser.prog} --help`."
    if word in command_names():
        hint = f"Options follow the command: epistemic {word} …"
    elif word.startswith("-"):
        options = (option for action in parser._actions for option in action.option_strings)
        hint = did_you_mean(word.partition("=")[0], options, hint)
    return EpistemicError("usage", f"did not expect `{word}`.", hint)


def _overview() -> str:
    summaries = {name: (_command(name).__doc__ or "").partition("\n")[0] for name in command_names()}
    room = max(map(len, summaries))
    return "\n".join(
        (
            "usage: epistemic [COMMAND] [OPTIONS]\n",
            "A typed, queryable store for what research agents know.\n",
            *(f"  {name:{room}}  {summary}" for name, summary in summaries.items()),
            "\nWith no command it starts the REPL. Also: epistemic COMMAND --help, epistemic --version",
        )
    )


def _set_up_streams() -> None:
    """Pipes carry UTF-8 whatever the locale, and no character is ever too odd to print."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _drop_output() -> None:
    """Python flushes stdout once more as it exits, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
