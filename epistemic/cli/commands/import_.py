"""Read an ARA folder or .zip into a store, which is made if need be.

Queries need no import: `--ara PATH` reads a folder as it stands. A store is for keeping many ARAs together.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import STORE_HELP, store_location
from epistemic.cli.output import print_outcome
from epistemic.cli.progress import progress_line
from epistemic.model.diagnostics import EpistemicError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="an ARA folder or .zip")
    parser.add_argument("--store", metavar="URL", help=STORE_HELP)
    parser.add_argument("--name", help="its name in the store (default: the folder's name)")
    parser.add_argument("--replace", action="store_true", help="replace a different ARA of that name")
    parser.add_argument("--include-ignored", action="store_true", help="also what a .gitignore ignores")


def run(options: Namespace) -> int:
    from epistemic.api import Store
    from epistemic.workspace.ara_source import AraSource

    location = store_location(options)
    if location is None:
        hint = "Add --store research.db, or set EPISTEMIC_STORE. To query a folder as it stands, use --ara."
        raise EpistemicError("usage", "there is no store to import into.", hint)
    AraSource(options.path)  # refuses a wrong path before an empty store is made for it
    with Store.at(location, create=True, progress=progress_line) as store:
        diagnostics = store.import_ara(
            options.path, name=options.name, replace=options.replace, include_ignored=options.include_ignored
        )
        outcome = f"Imported {options.path}. The store holds: {', '.join(store.names)}"
    print_outcome(outcome, diagnostics, as_json=options.json)
    return 0
