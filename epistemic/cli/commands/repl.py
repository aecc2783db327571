"""Ask one query after another, with completion and history.

From a pipe, it reads one query a line.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.export.answer_rendering import FORMATS


def configure(parser: ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--format", choices=FORMATS, default="table", help="how to print the rows")


def run(options: Namespace) -> int:
    from epistemic.cli.repl.input_loop import read_lines
    from epistemic.cli.repl.line_handling import Conversation

    with open_store(options) as store:
        read_lines(Conversation(store, "json" if options.json else options.format))
    return 0
