"""The options that say which ARA, and which of its entries, a command is about."""

import os
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from epistemic.cli.progress import progress_line
from epistemic.model.diagnostics import EpistemicError

if TYPE_CHECKING:
    from epistemic.api import Store

STORE_HELP = "a SQLite file or a database URL (default: $EPISTEMIC_STORE)"


def add_store_options(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--ara", metavar="PATH", help="an ARA folder or .zip (default: ./ara, or the ARA that you are in)"
    )
    source.add_argument("--store", metavar="URL", help=STORE_HELP)
    parser.add_argument("--name", help="one of the store's ARAs, where it holds several")


def add_only_option(parser: ArgumentParser, verb: str) -> None:
    help = f"{verb} just these entries, such as C06,C07"
    parser.add_argument("--only", metavar="IDS", action="extend", type=listed_words, help=help)


def listed_words(text: str | None) -> list[str]:
    """The words of an option such as `C06,C07`."""
    return (text or "").replace(",", " ").split()


def store_location(options: Namespace) -> str | None:
    """The store that --store or the environment names. --ara outranks the environment."""
    for flag in ("ara", "store"):
        if getattr(options, flag, None) == "":  # an unset shell variable must not mean the default
            raise EpistemicError("usage", f"--{flag} is empty.", "Give it a path, or leave it out.")
    if getattr(options, "ara", None):
        return None
    return options.store or os.environ.get("EPISTEMIC_STORE") or None


def open_store(options: Namespace) -> "Store":
    from epistemic.api import Store

    if location := store_location(options):
        return Store.at(location, name=options.name, progress=progress_line)
    if options.name:
        hint = "Add --store, or leave --name out."
        raise EpistemicError("usage", "--name picks one of a store's ARAs, and no store is named.", hint)
    return Store.for_ara(options.ara, progress=progress_line)
