"""`help`: example queries, made from this ARA's own ids and words so that each can be run as it stands."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from epistemic.api import Store
from epistemic.cli.output import paint, print_json, say, terminal_width
from epistemic.cli.repl.partial_parse import spelling_of
from epistemic.export.table_rendering import width_of, wrap
from epistemic.model.answer import Answer, Row
from epistemic.model.kinds import KINDS, plural_of

_SAMPLE = 50
_ASK = 'For a question in your own words, which goes to Claude: ask "…"'
_KEYS = "Tab completes. Up and Ctrl-R recall. Ctrl-C cancels a query. Ctrl-D or exit leaves."


class ExampleQuery(NamedTuple):
    query: str
    meaning: str


def print_help(store: Store, topic: str = "", *, as_json: bool, in_repl: bool = False) -> None:
    """The examples that name the `topic` or, if none does, all of them."""
    examples = [*_lists(store), *_links(store), *_foresight(store), *_history(store)]
    if in_repl:
        examples += _tests(store)
    examples = [example for example in examples if topic in " ".join(example).casefold()] or examples
    if as_json:
        print_json(Answer([example._asdict() for example in examples], ("query", "meaning")).to_json())
    else:
        say(_render(examples, (_ASK, _KEYS) if in_repl else ()))


def _render(examples: list[ExampleQuery], remarks: tuple[str, ...]) -> str:
    width = terminal_width()
    room = max(width_of(example.query) for example in examples)
    side_by_side = width is None or room + max(len(example.meaning) for example in examples) + 4 <= width
    lines = []
    for query, meaning in examples:
        gap = " " * (room - width_of(query) + 2) if side_by_side else "\n      "
        lines.append(f"  {query}{gap}{paint(meaning, 'aside')}")
    return "\n".join((*lines, *(line for remark in remarks for line in wrap(remark, width))))


def _lists(store: Store) -> Iterator[ExampleQuery]:
    with store.workspace.reading() as view:
        in_use = view.values_of("kind")
    others = [plural_of(kind) for kind in KINDS if kind != "claim" and kind in in_use][:2]
    yield ExampleQuery("claims", f"or {', '.join(others)}, …" if others else "or any other kind")
    yield ExampleQuery("refuted claims", "by status")
    yield ExampleQuery("which claims are undermined", "by standing; or contested")
    yield ExampleQuery("open observations", "staged, not yet promoted")
    for row in store.query("claims where tags is not missing with tags limit 1"):
        yield from (ExampleQuery(f"claims tagged {spelling_of(tag)}", "by tag") for tag in row["tags"][:1])
    yield ExampleQuery("claims where status != supported limit 5", "by any field; order by, too")
    yield ExampleQuery("dead ends with lesson", "more fields in each row")
    for row in store.query("dead ends limit 1"):
        if word := _word_of(row):
            yield ExampleQuery(f'dead ends about "{word}"', "search, best first")
    yield ExampleQuery("count nodes by type", "or: how many dead ends")


def _links(store: Store) -> Iterator[ExampleQuery]:
    name = partial(_name_of, store)
    dependents = store.query(f"which claims directly depend on (claims limit {_SAMPLE}) limit 1").rows
    dependents = dependents or store.query("claims limit 1").rows or store.query("nodes limit 1").rows
    for dependent in map(name, dependents):
        premises = store.query(f"what does {dependent} directly depend on limit 1").rows
        premise = name(premises[0]) if premises else dependent
        yield ExampleQuery(f"show {premise}", "the entry and its links")
        yield ExampleQuery(f"which claims depend on {premise}", "directly or through others")
        yield ExampleQuery(f"what does {dependent} depend on", "the other direction")
        yield ExampleQuery(f"what mentions {premise}", "or cites, verifies, …")
        if premises:
            yield ExampleQuery(f"path from {dependent} to {premise}", "a shortest chain")
    yield ExampleQuery("which claims depend on (refuted claims)", "a query in place of an id")
    yield ExampleQuery("cycles", "circular arguments")
    yield ExampleQuery("explain refuted claims", "the SQL")


def _tests(store: Store) -> Iterator[ExampleQuery]:
    for row in store.query("claims where falsified_when is not missing limit 1"):
        yield ExampleQuery(f'test {_name_of(store, row)} against "FILE"', "run its falsifier on data")


def _foresight(store: Store) -> Iterator[ExampleQuery]:
    for claim in (_name_of(store, row) for row in store.query("live claims limit 1")):
        yield ExampleQuery(f"why {claim}", "its premises and sources")
        yield ExampleQuery(f"what if {claim} is refuted", "what would fall with it")
        yield ExampleQuery(f"what would falsify {claim}", "and how hard it was tested")
    word = next(map(_word_of, store.query("dead ends limit 1")), "") or "an idea"
    yield ExampleQuery(f'has "{word}" been tried', "dead ends, with their lessons")
    yield ExampleQuery(f'predict "{word}"', "what supports, what warns")
    yield ExampleQuery("what should I test next", "much rests on it, little tested")
    yield ExampleQuery("track record", "how the predictions fared")


def _history(store: Store) -> Iterator[ExampleQuery]:
    for row in store.query("refuted claims limit 1").rows or store.query("claims limit 1").rows:
        yield ExampleQuery(f"history of {_name_of(store, row)}", "each recorded change")
    yield ExampleQuery("what changed since yesterday", "or since a date")
    yield ExampleQuery("claims as of yesterday", "as they stood then")


def _name_of(store: Store, row: Row) -> str:
    return spelling_of(f"{row['ara']}:{row['id']}" if len(store.names) > 1 else row["id"])


def _word_of(row: Row) -> str:
    """The longest word of the row's title."""
    words: list[str] = re.findall(r"[^\W\d_]+", row["title"])
    return max(words, key=len, default="").lower()[:20]
