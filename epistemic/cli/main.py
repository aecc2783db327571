"""The `epistemic` command. It loads the one command that was asked for, and owns the exit codes."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from epistemic.cli import commands
from epistemic.cli.argument_parsing import parse
from epistemic.cli.output import REFUSED, print_error, refusal_for, say
from epistemic.cli.progress import progress_line
from epistemic.model.diagnostics import EpistemicError

# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Gives the exit code. With no `argv`, it reads `sys.argv` and tunes the process for a short run."""
    if argv is not None:
        return _exit_code_of(list(argv))
    # A short run makes many objects and few cycles. Looking for them, and again at exit, would only delay it.
    gc.set_threshold(100_000)
    if "_ARGCOMPLETE" in os.environ:
        from epistemic.cli.shell_completion import answer_tab

        answer_tab()
    code = _exit_code_of(sys.argv[1:])
    gc.freeze()
    return code


def _exit_code_of(arguments: list[str]) -> int:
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


def _run(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments)
    except BrokenPipeError:
        raise
    except Exception as fault:
        own = arguments[: arguments.index("--")] if "--" in arguments else arguments
        print_error(_without_passwords(refusal_for(fault), arguments), as_json="--json" in own)
        return REFUSED


def _without_passwords(error: EpistemicError, arguments: list[str]) -> EpistemicError:
    """Hides any argument that may hold a password, such as a store's URL typed in the wrong place."""
    from epistemic.store.connect import may_hold_password

    values = (value for argument in arguments for value in (argument, argument.partition("=")[2]))
    for secret in filter(may_hold_password, values):
        error.message = error.message.replace(secret, "…")
        error.hint = error.hint and error.hint.replace(secret, "…")
        error.file = error.file and error.file.replace(secret, "…")
    return error


def _dispatch(arguments: list[str]) -> int:
    match arguments:
        case ["help", name, *rest] if name[:1].isalpha():
            rest = [*(rest if name == "world" else ()), "--help"]
        case ["-h" | "--help" | "help", *_]:
            from epistemic.cli.usage_hints import overview

            say(overview())
            return 0
        case ["-V" | "--version", *_]:
            from importlib.metadata import version

            say(f"epistemic {version('epistemic-store')}")
            return 0
        case [name, *rest] if not name.startswith("-"):
            pass
        case _:
            name, rest = "repl", arguments
    if name not in commands.NAMES:
        from epistemic.cli.usage_hints import unknown_command

        raise unknown_command(name, rest)
    try:
        options = parse(name, rest)
    except SystemExit:  # argparse has printed --help
        return 0
    return int(commands.load(name).run(options))


def _set_up_streams() -> None:
    """Pipes carry UTF-8 whatever the locale, and no character is ever too odd to print."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _drop_output() -> None:
    """Python flushes stdout once more as it exits, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
