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

_SAMPLE = 50
_ASK = 'For a question in your own words, which goes to Claude: ask "…"'
_KEYS = "Tab completes. Up and Ctrl-R recall. Ctrl-C cancels a query. Ctrl-D or exit leaves."


class Example(NamedTuple):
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


def _render(examples: list[Example], remarks: tuple[str, ...]) -> str:
    width = terminal_width()
    room = max(width_of(example.query) for example in examples)
    side_by_side = width is None or room + max(len(example.meaning) for example in examples) + 4 <= width
    lines = []
    for query, meaning in examples:
        gap = " " * (room - width_of(query) + 2) if side_by_side else "\n      "
        lines.append(f"  {query}{gap}{paint(meaning, 'aside')}")
    return "\n".join((*lines, *(line for remark in remarks for line in wrap(remark, width))))


def _lists(store: Store) -> Iterator[Example]:
    yield Example("claims", "or nodes, concepts, …")
    yield Example("refuted claims", "by status")
    yield Example("which claims are undermined", "by standing; or contested")
    yield Example("open observations", "staged, not yet promoted")
    for row in store.query("claims where tags is not missing with tags limit 1"):
        yield from (Example(f"claims tagged {spelling_of(tag)}", "by tag") for tag in row["tags"][:1])
    yield Example("claims where status != supported limit 5", "by any field; order by, too")
    yield Example("dead ends with lesson", "more fields in each row")
    for row in store.query("dead ends limit 1"):
        if word := _word_of(row):
            yield Example(f'dead ends about "{word}"', "search, best first")
    yield Example("count nodes by type", "or: how many dead ends")


def _links(store: Store) -> Iterator[Example]:
    name = partial(_name_of, store)
    dependents = store.query(f"which claims directly depend on (claims limit {_SAMPLE}) limit 1").rows
    dependents = dependents or store.query("claims limit 1").rows or store.query("nodes limit 1").rows
    for dependent in map(name, dependents):
        premises = store.query(f"what does {dependent} directly depend on limit 1").rows
        premise = name(premises[0]) if premises else dependent
        yield Example(f"show {premise}", "the entry and its links")
        yield Example(f"which claims depend on {premise}", "directly or through others")
        yield Example(f"what does {dependent} depend on", "the other direction")
        yield Example(f"what mentions {premise}", "or cites, verifies, …")
        if premises:
            yield Example(f"path from {dependent} to {premise}", "a shortest chain")
    yield Example("which claims depend on (refuted claims)", "a query in place of an id")
    yield Example("cycles", "circular arguments")
    yield Example("explain refuted claims", "the SQL")


def _tests(store: Store) -> Iterator[Example]:
    for row in store.query("claims where falsified_when is not missing limit 1"):
        yield Example(f'test {_name_of(store, row)} against "FILE"', "run its falsifier on data")


def _foresight(store: Store) -> Iterator[Example]:
    for claim in (_name_of(store, row) for row in store.query("live claims limit 1")):
        yield Example(f"why {claim}", "its premises and sources")
        yield Example(f"what if {claim} is refuted", "what would fall with it")
        yield Example(f"what would falsify {claim}", "and how hard it was tested")
    word = next(map(_word_of, store.query("dead ends limit 1")), "") or "an idea"
    yield Example(f'has "{word}" been tried', "dead ends, with their lessons")
    yield Example(f'predict "{word}"', "what supports, what warns")
    yield Example("what should I test next", "much rests on it, little tested")
    yield Example("track record", "how the predictions fared")


def _history(store: Store) -> Iterator[Example]:
    for row in store.query("refuted claims limit 1").rows or store.query("claims limit 1").rows:
        yield Example(f"history of {_name_of(store, row)}", "each recorded change")
    yield Example("what changed since yesterday", "or since a date")
    yield Example("claims as of yesterday", "as they stood then")


def _name_of(store: Store, row: Row) -> str:
    return spelling_of(f"{row['ara']}:{row['id']}" if len(store.names) > 1 else row["id"])


def _word_of(row: Row) -> str:
    """The longest of its title."""
    words: list[str] = re.findall(r"[^\W\d_]+", row["title"])
    return max(words, key=len, default="").lower()[:20]
