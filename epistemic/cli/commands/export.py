"""Write an ARA, or a slice of it, as a folder, a .zip or a page.

epistemic export handover.zip
epistemic export slice --select "claims tagged qk-norm"
epistemic export page.html

A folder or .zip holds the same bytes, unless an option says otherwise. What a .gitignore in the ARA ignores
is left out, unless an entry cites it. Nothing is overwritten.
"""

import os
from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import REFUSED, print_error, print_outcome
from epistemic.model.diagnostics import EpistemicError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("dest", metavar="DEST", help="a new or empty folder, a new .zip, or a new .html")
    add_store_options(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--canonical", action="store_true", help="write the official dialect")
    form.add_argument("--html", action="store_true", help="write the viewer as one page, to send to someone")
    parser.add_argument("--select", metavar="QUERY", help="only these entries, with what they rest on")
    parser.add_argument("--recipes-only", action="store_true", help="only what worked, and not why")
    parser.add_argument("--include-ignored", action="store_true", help="also what a .gitignore ignores")


def run(options: Namespace) -> int:
    with open_store(options) as store:
        try:
            part = {"select": options.select, "recipes_only": options.recipes_only}
            if options.html or (_names_a_page(options.dest) and not options.canonical):
                from epistemic.web.single_file import export_page

                diagnostics = export_page(store, options.dest, **part)
            else:
                diagnostics = store.export(
                    options.dest, canonical=options.canonical, include_ignored=options.include_ignored, **part
                )
        except EpistemicError as error:
            print_error(error, as_json=options.json, text=options.select or "")
            return REFUSED
    print_outcome(f"Exported to {options.dest}", diagnostics, as_json=options.json)
    return 0


def _names_a_page(dest: str) -> bool:
    return dest.lower().endswith((".html", ".htm")) and not os.path.isdir(dest)
