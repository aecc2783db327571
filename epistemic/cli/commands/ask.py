"""Ask Claude a question of the ARA, and have its citations checked.

epistemic ask "will QK-norm hold at 48 layers?" --record

It needs ANTHROPIC_API_KEY; with none, it prints the grounds that a forecast would rest on.
Exits 1 if Claude cites an entry or a quote that is not there.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.claude_options import add_model_option
from epistemic.cli.output import paint, print_answer, print_diagnostics, print_json, say, terminal_width
from epistemic.export.table_rendering import cell, labelled, wrap

if TYPE_CHECKING:
    from epistemic.agent.ask import CheckedAnswer, CheckedCitation
    from epistemic.api import Store

_MARKS = {
    "verified": "quote verified",
    "unquoted": "no quote",
    "quote-not-found": "NOT IN THE ENTRY",
    "unknown-id": "NO SUCH ENTRY",
    "ambiguous-id": "NAMES SEVERAL ENTRIES",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("question", nargs="+", metavar="QUESTION", help="in your own words")
    add_store_options(parser)
    add_model_option(parser)
    parser.add_argument("--record", action="store_true", help="log the answer as a prediction")


def run(options: Namespace) -> int:
    with open_store(options) as store:
        return run_ask(store, " ".join(options.question), options.json, options.model, options.record)


def run_ask(
    store: "Store", question: str, as_json: bool, model: str | None = None, record: bool = False
) -> int:
    from epistemic.agent.ask import ask, related_entries
    from epistemic.agent.claude_client import NO_KEY_HINT, Claude

    claude = Claude.required(model) if record else Claude.if_configured(model)
    if claude is None:
        grounds = related_entries(store, question)
        grounds.notes.append(f"These are the grounds alone; an answer needs Claude. {NO_KEY_HINT}")
        print_answer(grounds, "json" if as_json else "table")
        return 0
    if record:
        from epistemic.agent.notes_to_batch import check_writable

        check_writable(store)
    if sys.stderr.isatty():
        say(paint(cell(f"Asking {claude.model}…"), "aside", sys.stderr), sys.stderr)
    answer = ask(store, question, claude)
    if not as_json:
        say("\n".join(_lines(answer, terminal_width())))
    receipt = store.record([answer.as_prediction()]) if record else None
    if as_json:
        print_json(answer.to_json() | {"model": claude.model, "recorded": receipt and receipt.id})
    elif receipt:
        say(f"Recorded as {cell(receipt.id)}{', without the false citations' * answer.has_false_citations}.")
        print_diagnostics(receipt.diagnostics)
    return int(answer.has_false_citations)


def _lines(answer: "CheckedAnswer", width: int | None) -> Iterator[str]:
    forecast = answer.forecast
    yield from (paint(line, "heading") for line in wrap(cell(forecast.answer), width))
    for label, text in (
        ("inference", forecast.inference),
        ("speculative leap", forecast.leap or "none"),
        (f"confidence {forecast.confidence:g}", forecast.confidence_reason),
        ("wrong if", forecast.falsifier),
    ):
        yield from labelled(label, cell(text), width, paint, "  ")
    yield f"  {paint('basis:', 'aside')}{'' if answer.basis else ' none; it cites nothing in the ARA'}"
    for citation in answer.basis:
        yield from _citation_lines(citation, width)
    if answer.unknown_ids:
        yield paint(cell(f"It names {', '.join(answer.unknown_ids)}: NO SUCH ENTRY."), "error")
    for contradiction in forecast.contradictions:
        heading = f"Claude sees a contradiction in {', '.join(contradiction.ids)} (not recorded)"
        yield from wrap(cell(f"{heading}: {contradiction.reason}"), width)


def _citation_lines(citation: "CheckedCitation", width: int | None) -> Iterator[str]:
    states = ", ".join(paint(cell(word), word) for word in (citation.status, citation.standing) if word)
    place = cell(f"({citation.file}:{citation.line})") if citation.file else ""
    mark = paint(_MARKS[citation.outcome], "error" if citation.is_false else "aside")
    yield "    " + " ".join(
        filter(None, (paint(cell(citation.id), "id"), states and f"[{states}]", place, mark))
    )
    if citation.quote.strip():
        yield from wrap(f"«{cell(citation.quote)}»", width, " " * 6)
