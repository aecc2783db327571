"""Answer a query, or several with semicolons between them.

epistemic query "which claims depend on C06"
epistemic query "dead ends with lesson" --format markdown
epistemic query "why C07; show N08"
epistemic query help
"""

from argparse import ArgumentParser, Namespace

from epistemic.api import Store
from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import REFUSED, paint, plain, print_answer, print_error, say
from epistemic.export.answer_rendering import FORMATS
from epistemic.export.diagrams import DIAGRAM_FORMATS
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import one_line
from epistemic.query.language.query_splitting import queries_in


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the query, or `help` for examples")
    add_store_options(parser)
    parser.add_argument(
        "--format", choices=FORMATS + DIAGRAM_FORMATS, default="table", help="how to print or draw the rows"
    )


def run(options: Namespace) -> int:
    text = " ".join(options.text)
    with open_store(options) as store:
        if text.strip().casefold() == "help":
            from epistemic.cli.repl.help import print_help

            print_help(store, as_json=options.json)
            return 0
        queries = queries_in(text)
        if len(queries) > 1 and options.format != "table" and not options.json:
            hint = "Ask one at a time, or use --json."
            raise EpistemicError("usage", f"--format {options.format} takes one query.", hint)
        statuses: list[int] = []
        for query in queries:
            if len(queries) > 1 and not options.json:
                say("\n" * bool(statuses) + paint(f"> {plain(one_line(query))}", "heading"))
            statuses.append(_print_reply(store, query, options))
    return max(statuses)


def _print_reply(store: Store, text: str, options: Namespace) -> int:
    try:
        if options.format in DIAGRAM_FORMATS and not options.json:
            from epistemic.web.answer_subgraph import diagram_of

            with store.workspace.reading() as view:
                answer, drawing = diagram_of(view, text, options.format)
            print_answer(answer, options.format, drawing)
            return 0
        answer = store.query(text)
    except EpistemicError as error:
        print_error(error, as_json=options.json, text=text)
        return REFUSED
    print_answer(answer, "json" if options.json else options.format)
    return 0
