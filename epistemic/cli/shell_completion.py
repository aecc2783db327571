"""Tab completion in the shell. It uses the commands' own parsers, so a new option needs nothing here."""

import os
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, get_args

from argcomplete.completers import BaseCompleter, FilesCompleter
from argcomplete.finders import CompletionFinder

from epistemic.cli import commands
from epistemic.cli.ara_options import open_store
from epistemic.cli.argument_parsing import parser_for
from epistemic.export.table_rendering import cell
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.kinds import LOGIC_KINDS, NODE_TYPES
from epistemic.model.status import CLAIM_STATUSES

# An argument's metavar says what it takes.
_IDS = ("ID", "IDS", "ID[=COLUMN]", "OBSERVATION")
_PATHS = (
    "PATH", "FILE", "DIR", "DEST", "URL", "EVIDENCE", "NOTES", "OTHER", "PLACE", "PROGRAM", "HISTORY",
    "RECORDING", "COUNTS",
)  # fmt: skip
_KIND_TAKEN_BY = {"observation": "observation", "parent": "node", "bound_to": "node"}
_MOST_IDS = 500


def answer_tab() -> None:
    """Writes the completions where the script of `epistemic completion` reads them, and ends the process."""
    CompletionFinder()(
        _parser_of(os.environ.get("COMP_LINE", "")[: int(os.environ.get("COMP_POINT") or 0)]),
        always_complete_options=False,
        validator=lambda word, typed: word.casefold().startswith(typed.casefold()),
        default_completer=_Values(),
    )


def _parser_of(line: str) -> ArgumentParser:
    """A parser for the line so far. Once a command is typed, only that command is loaded."""
    parser = ArgumentParser(prog="epistemic")
    parser.add_argument("--version", action="store_true", help="print the version")
    subparsers = parser.add_subparsers()
    match f"{line}…".split():
        case [_, name, _, *_] if name in commands.NAMES:
            subparsers.add_parser(name, parents=[parser_for(name)], add_help=False)
        case [_, "help", _]:
            subparsers.add_parser("help").add_argument("command", choices=commands.NAMES)
        case _:
            for name in commands.NAMES:
                subparsers.add_parser(name, help=commands.summary_of(commands.load(name)))
    return parser


class _Values(BaseCompleter):
    """Completes the arguments that have no fixed `choices`."""

    def __call__(self, *, prefix: str, action: Action, parsed_args: Namespace, **_: Any) -> Iterable[str]:
        if action.metavar in _PATHS or action.dest == "env":
            return FilesCompleter()(prefix)
        with suppress(EpistemicError, OSError):  # if the ARA can't be read, the command will say why
            if action.metavar in _IDS:
                return _ids(prefix, _KIND_TAKEN_BY.get(action.dest), _source(parsed_args))
            if action.dest in ("text", "select"):
                before = getattr(parsed_args, "text", None) or []
                return _query_words("".join(f"{word} " for word in before), prefix, _source(parsed_args))
            if action.dest == "name":
                with open_store(_source(parsed_args)) as store:
                    return store.names if store.workspace.origin is None else ()
        return _words(action.dest, parsed_args)


def _source(typed: Namespace) -> Namespace:
    """The ARA that the line names so far. The shell has not expanded `~` yet."""
    given = {name: getattr(typed, name, None) for name in ("ara", "store", "name")}
    return Namespace(**{name: value and os.path.expanduser(value) for name, value in given.items()})


def _ids(typed: str, kind: str | None, source: Namespace) -> dict[str, str]:
    """The ids that fit, each with its title. In a list with commas, the last item is completed."""
    earlier, comma, last = typed.rpartition(",")
    with open_store(source) as store, store.workspace.reading() as view:
        view.only_ara()
        found = view.titles(last, _MOST_IDS)
    return {f"{earlier}{comma}{cell(id)}": cell(title) for id, its, title in found if kind in (None, its)}


def _query_words(before: str, typed: str, source: Namespace) -> dict[str, str]:
    """As in the REPL. `typed` is one word, or the whole query if that is in quotes."""
    from epistemic.cli.repl.completion import QueryCompleter

    line = before + typed
    with open_store(source) as store, store.workspace.reading() as view:
        found = QueryCompleter(store, own_words=()).completions(view, line)
    lines = {line[: len(line) + each.start_position] + each.text: each.display_meta_text for each in found}
    return {whole[len(before) :]: meaning for whole, meaning in lines.items()}


def _words(dest: str, typed: Namespace) -> Iterable[str]:
    """The usual values of an option that the library checks, or that takes others too."""
    match dest:
        case "type":
            return NODE_TYPES
        case "status":
            return CLAIM_STATUSES
        case "kind" | "potential_type":
            return *LOGIC_KINDS, "dead_end"
        case "keep":
            return ("ours", "theirs") if hasattr(typed, "base") else ("store", "folder")
        case "signal":
            from epistemic.discipline.operations import Closure, Signal

            return get_args(Closure if hasattr(typed, "observation") else Signal)
        case "ignore":
            from epistemic.audit.check_codes import SEVERITIES

            return list(SEVERITIES)
        case "clients":
            from epistemic.agent.client_setup import CLIENTS

            return list(CLIENTS)
    return ()
