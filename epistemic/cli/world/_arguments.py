"""The options that the subcommands share."""

import os
import re
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from epistemic.cli.ara_options import add_store_options, listed_words, open_store
from epistemic.model.diagnostics import EpistemicError
from epistemic.world.json_lines import parse_json
from epistemic.world.program import DEFAULT_LIMITS, Json, Limits, Program, load_program

if TYPE_CHECKING:
    from epistemic.api import Store
    from epistemic.world.environments.protocol import Environment
    from epistemic.world.history import History
    from epistemic.world.playthrough import Playthrough


def add_program_options(parser: ArgumentParser, *, searches: bool = False) -> None:
    trust = "run your own program natively, outside the sandbox"
    parser.add_argument("--trusted", action="store_true", help=trust)
    add_limit_options(parser, DEFAULT_LIMITS, searches=searches)
    add_store_options(parser)


def add_limit_options(parser: ArgumentParser, default: Limits, *, searches: bool) -> None:
    add = parser.add_argument
    add("--seconds", type=float, default=default.seconds, metavar="N", help="a program's time (%(default)s)")
    add("--megabytes", type=int, default=default.megabytes, metavar="N", help="sandbox memory (%(default)s)")
    if searches:
        add(
            "--max-states",
            type=int,
            default=default.max_states,
            metavar="N",
            help="a search's limit (%(default)s)",
        )


def add_search_options(parser: ArgumentParser) -> None:
    start = parser.add_mutually_exclusive_group(required=True)
    start.add_argument("--start", metavar="JSON", help="the observation to start from")
    start.add_argument("--history", metavar="FILE", help="start where this history ends")
    parser.add_argument("--actions", metavar="A,B", help="use only these actions")
    add_program_options(parser, searches=True)


def add_record_options(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("--record", action="store_true", help=what)
    parser.add_argument("--encodes", metavar="IDS", help="with --record: keep the program, linked to these")


def add_environment_options(parser: ArgumentParser, *, required: bool = True) -> None:
    add = parser.add_argument
    add("--env", required=required, help="FILE.py:CLASS, gym:ID or arc:FOLDER. It runs natively")
    add("--env-options", metavar="JSON", help="keyword arguments for the class, or for gymnasium.make")
    add("--seed", type=int, metavar="N", help="for gym: and arc: (0, or on resuming the history's)")
    add("--win", metavar="CONDITION", help="for gym: which steps win, as in 'terminated and reward > 0'")
    add("--recordings", metavar="DIR", help="for arc: have the toolkit save its own recording here")


def add_run_options(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--resume", action="store_true", help="first replay the history's last run, to go on from its end")
    add("--restart", action="store_true", help="start a new run, although the last one is unfinished")


def limits_of(options: Namespace) -> Limits:
    return Limits(**{name: getattr(options, name) for name in Limits._fields if name in options})


def program_at(path: str, options: Namespace) -> Program:
    if not _is_in_ara(path):
        return load_program(path, trusted=options.trusted)
    from epistemic.world.program_storage import kept_program

    with open_store(options) as store:
        return kept_program(store, path, trusted=options.trusted)


def history_at(path: str, options: Namespace) -> "History":
    from epistemic.world.history import read_history

    if not _is_in_ara(path):
        return read_history(path)
    from epistemic.world.program_storage import kept_history

    with open_store(options) as store:
        return kept_history(store, path)


def start_of(options: Namespace) -> Json:
    return (
        json_of("--start", options.start) if options.history is None else history_at(options.history, options)
    )


def environment_of(options: Namespace, *, resume: bool = False) -> "Environment":
    """The history supplies a missing --win, and on resuming a missing --seed. It never supplies code."""
    from epistemic.world.environments.loader import open_environment
    from epistemic.world.history import read_history

    given = json_of("--env-options", options.env_options or "{}")
    if not isinstance(given, dict):
        raise EpistemicError("usage", "--env-options is a JSON object.", 'As in {"is_slippery": false}.')
    seed, win = options.seed, options.win
    if options.env.startswith(("gym:", "arc:")) and options.history and os.path.exists(options.history):
        recorded = read_history(options.history).environment or {}
        if seed is None and resume and type(recorded.get("seed")) is int:
            seed = recorded["seed"]
        if win is None and options.env.startswith("gym:") and isinstance(recorded.get("win"), str):
            win = recorded["win"]
    return open_environment(
        options.env, seed=seed or 0, options=given, recordings=options.recordings, win=win
    )


def playthrough_of(options: Namespace, store: "Store | None", *, resume: bool) -> "Playthrough":
    from epistemic.world.playthrough import Playthrough

    environment = environment_of(options, resume=resume)
    return Playthrough(environment, options.history, store, resume=resume, restart=options.restart)


def json_of(option: str, text: str) -> Json:
    try:
        return parse_json(text)
    except ValueError as fault:
        hint = f"Text needs quotes of its own, inside the shell's: {option} '\"text\"'."
        raise EpistemicError("invalid-json", f"{option} is not valid JSON ({fault}).", hint) from None


def actions_of(option: str, text: str | None) -> list[Json] | None:
    """A JSON list, or words between commas, of which the whole numbers are numbers."""
    if text is None:
        return None
    if text.lstrip().startswith("["):
        return list(json_of(option, text))
    words = filter(None, map(str.strip, text.split(",")))
    return [int(word) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", word) else word for word in words]


def encoded_ids(options: Namespace) -> list[str]:
    if options.encodes is not None and not options.record:
        raise EpistemicError("usage", "--encodes writes to the ARA.", "Add --record.")
    return listed_words(options.encodes)


def _is_in_ara(path: str) -> bool:
    """A path that names no file here may name one in the ARA, as a claim's `Code ref` does."""
    return not os.path.exists(path) and path.startswith(("src/", "evidence/"))
