"""Answer one query.

epistemic query "which claims depend on C06"
epistemic query "dead ends with lesson" --format markdown
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.options import add_store_options, open_store
from epistemic.cli.output import REFUSED, print_answer, print_error
from epistemic.export.answers import FORMATS
from epistemic.model.diagnostics import EpistemicError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the query; `help` in the REPL has examples")
    add_store_options(parser)
    parser.add_argument("--format", choices=FORMATS, default="table", help="how to print the rows")


def run(options: Namespace) -> int:
    text = " ".join(options.text)
    with open_store(options) as store:
        try:
            answer = store.query(text)
        except EpistemicError as error:
            print_error(error, as_json=options.json, text=text)
            return REFUSED
    print_answer(answer, "json" if options.json else options.format)
    return 0
