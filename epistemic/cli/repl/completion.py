"""Completion: the grammar says what sort of word may come next, and the store which words there are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from lark import Token
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from epistemic.cli.repl.expectation import Expectation, expectation_after, is_test, spelling_of
from epistemic.export.tables import cell, cut
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.vocabulary import plural_of

if TYPE_CHECKING:
    from epistemic.api import Store
    from epistemic.store.view import View

_REPL_WORDS = ("help", "test", "exit")
_FIELDS_OF_FEW_VALUES = ("status", "type", "provenance", "tags")
_MOST_IDS = 200
_WIDEST_TITLE = 70
_LAST_WORD = re.compile(r"[\w:.-]*$")
_OPEN_QUOTE = re.compile(r'[^"]*(?:"[^"]*"[^"]*)*"([^"]*)')


class Offer(NamedTuple):
    word: str
    meaning: str = ""
    matched: bool = False
    """The store has already matched it to what was typed, as it matches `c6` to C06."""


class QueryCompleter(Completer):
    def __init__(self, store: "Store") -> None:
        self._store = store

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        completions: list[Completion] = []
        if is_test(line) and (quoted := _OPEN_QUOTE.fullmatch(line)):
            completions += PathCompleter().get_completions(Document(quoted[1]), complete_event)
        else:
            # If the ARA can't be read just now, the query will say why.
            with suppress(EpistemicError, OSError), self._store.workspace.reading() as view:
                completions = _completions(view, line)
        yield from completions


def _completions(view: "View", line: str) -> list[Completion]:
    word_start = _start_of_last_word(line)
    # `depend o` and `dead e` are halves of one phrase, so try from the word before first.
    for start in dict.fromkeys((_start_of_last_word(line[:word_start].rstrip()), word_start)):
        typed = re.sub(r"\s+", " ", line[start:]).casefold()
        expected = expectation_after(line[:start])
        offers = {offer.word: offer for offer in _offers(view, expected, typed)} if expected else {}
        fitting = [
            Completion(word, start - len(line), display_meta=meaning)
            for word, meaning, matched in offers.values()
            if matched or word.strip('"').casefold().startswith(typed)
        ]
        if fitting and (start == word_start or " " in typed):
            return fitting
    return []


def _start_of_last_word(line: str) -> int:
    return len(line) - len(_LAST_WORD.findall(line)[0])


def _offers(view: "View", expected: Expectation, typed: str) -> Iterator[Offer]:
    """The ARA's own words come before the language's."""
    tokens, roles = expected.tokens, expected.roles
    if "target" in roles:
        yield from _ids(view, typed)
    if "kinds" in roles:
        kinds = [plural_of(kind) for kind in (*view.kinds(), *view.values_of("type"))]
        said = " ".join(tokens).casefold()
        if not any(said.endswith((kind, kind.removesuffix("s"))) for kind in kinds):
            yield from (Offer(cell(kind), "kind") for kind in kinds)
            yield from _values(view, "status", adjectives=True)
            if tokens and tokens[-1].type == "WORD":
                return  # an adjective wants its kind first
    if "state" in roles:
        yield from _values(view, "status", adjectives=True)
    if roles & {"field", "value"} and not is_test(" ".join(tokens)):
        field = _field_being_compared(tokens)
        if field == "id":
            yield from _ids(view, typed)
        elif field in _FIELDS_OF_FEW_VALUES:
            yield from _values(view, field)
        elif field == "kind":
            yield from (Offer(spelling_of(kind), "kind") for kind in view.kinds())
        elif "field" in roles:
            yield from (Offer(name, "field") for name in view.field_names())
        if field:
            return
    yield from (Offer(keyword) for keyword in (*expected.keywords, *(() if tokens else _REPL_WORDS)))


def _ids(view: "View", typed: str) -> Iterator[Offer]:
    if " " not in typed:
        for id, _kind, title in view.titles(typed, _MOST_IDS):
            yield Offer(spelling_of(id), cut(cell(title), _WIDEST_TITLE), matched=True)


def _values(view: "View", field: str, *, adjectives: bool = False) -> Iterator[Offer]:
    for value in map(spelling_of, view.values_of(field)):
        if not (adjectives and value.startswith('"')):
            yield Offer(value, field)


def _field_being_compared(tokens: list[Token]) -> str | None:
    """`status` after `status =` or `status in (a,`; `tags` after `tagged`."""
    while len(tokens) > 2 and tokens[-1].type in ("COMMA", "OR") and tokens[-3].type != "COMPARATOR":
        tokens = tokens[:-2]
    types = [token.type for token in tokens]
    if types[-1:] == ["TAGGED"]:
        return "tags"
    if types[-1:] in (["COMPARATOR"], ["CONTAINS"]) or types[-2:] == ["IN", "LPAR"]:
        names = [token for token in tokens if token.type in ("WORD", "BRACKETED")]
        return names[-1].strip("[]").casefold() if names else None
    return None
