"""Merge a folder and a store both ways.

Each gets the other's changes since the two last met, by import, export or sync. Nothing is deleted.
In a conflict each side keeps its own, and the command exits 1.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import STORE_HELP, open_store, store_location
from epistemic.cli.commands.merge import add_settling_options, print_report, sides_to_keep
from epistemic.model.diagnostics import EpistemicError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="an ARA folder")
    parser.add_argument("--store", metavar="URL", help=STORE_HELP)
    parser.add_argument("--name", help="its name in the store (default: the ARA that it was shared with)")
    add_settling_options(parser, "store", "folder")


def run(options: Namespace) -> int:
    if store_location(options) is None:
        hint = "Add --store research.db, or set EPISTEMIC_STORE. For two folders, use `merge`."
        raise EpistemicError("usage", "there is no store to sync with.", hint)
    with open_store(options) as store:
        report = store.sync(options.path, keep=sides_to_keep(options), dry_run=options.dry_run)
    return print_report(report, options)
