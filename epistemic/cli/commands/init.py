"""Start an empty ARA."""

import os
import shlex
from argparse import ArgumentParser, Namespace

from epistemic.cli.output import print_outcome


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", nargs="?", default="ara", help="a new folder (default: ara)")
    parser.add_argument("--title", metavar="TEXT", help="what the research is called")


def run(options: Namespace) -> int:
    from epistemic.api import init

    init(options.path, title=options.title).close()
    found_unasked = os.path.normpath(options.path) in ("ara", ".") and not os.environ.get("EPISTEMIC_STORE")
    place = "" if found_unasked else f" --ara {shlex.quote(options.path)}"
    outcome = f'Made {options.path}. Begin with: epistemic log question "…"{place}'
    print_outcome(outcome, [], as_json=options.json)
    return 0
