"""Print what a fresh context must know, within a budget of tokens.

epistemic brief --tokens 1500 --about "deeper models"
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import plain, print_first_diagnostics, print_json, say


def configure(parser: ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--tokens", type=int, metavar="N", help="the budget; 3000 by default")
    parser.add_argument("--about", metavar="TEXT", help="a task to lean the brief towards")


def run(options: Namespace) -> int:
    from epistemic.query.foresight.brief import DEFAULT_TOKENS, brief

    tokens = DEFAULT_TOKENS if options.tokens is None else options.tokens
    with open_store(options) as store, store.workspace.reading() as view:
        briefing, unread = brief(view, tokens=tokens, about=options.about), view.diagnostics()
    if options.json:
        print_json(briefing._asdict() | {"diagnostics": [diagnostic.to_json() for diagnostic in unread]})
    else:
        say(plain(briefing.text))
        print_first_diagnostics(unread)
    return 0
