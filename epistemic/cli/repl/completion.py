"""Completion: the grammar says what sort of word may come next, and the store which words there are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from lark import Token
from prompt_toolkit.application import get_app
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from epistemic.api import Store
from epistemic.cli.progress import progress_line
from epistemic.cli.repl.partial_parse import Expectation, expectation_after, reads_evidence, spelling_of
from epistemic.export.table_rendering import cell, cut
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.kinds import plural_of
from epistemic.store.view import View

_REPL_WORDS = ("help", "test", "measure", "ask", "exit")
_FIELDS_OF_FEW_VALUES = ("kind", "status", "type", "provenance", "tags")
_MOST_IDS = 200
_WIDEST_TITLE = 70
_BACKWARD_WORD = re.compile(r"[\w:.-]*")
_OPEN_QUOTE = re.compile(r'[^"]*(?:"[^"]*"[^"]*)*"([^"]*)')


class Offer(NamedTuple):
    word: str
    meaning: str = ""
    matched: bool = False
    """The store has already matched it to what was typed, as it matches `c6` to C06."""


class QueryCompleter(Completer):
    """Make one for each line. It caches the ARA's words, which are too slow to list at every key."""

    def __init__(self, store: Store, own_words: tuple[str, ...] = _REPL_WORDS) -> None:
        self._store, self._own_words = store, own_words
        self._words: dict[str, list[str]] = {}

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        if reads_evidence(line) and (quoted := _OPEN_QUOTE.fullmatch(line)):
            yield from PathCompleter().get_completions(Document(quoted[1]), complete_event)
            return
        completions = []
        # If the ARA can't be read just now, the query will say why.
        with suppress(EpistemicError, OSError), self._store.workspace.reading() as view:
            completions = self.completions(view, line)
        if progress_line.clear():  # an edit was imported, and its progress overwrote the prompt
            get_app().renderer.erase()
        yield from completions

    def completions(self, view: View, line: str) -> list[Completion]:
        word_start = _start_of_last_word(line)
        # `depend o` and `dead e` are halves of one phrase, so try from the word before first.
        for start in dict.fromkeys((_start_of_last_word(line[:word_start].rstrip()), word_start)):
            typed = re.sub(r"\s+", " ", line[start:]).casefold()
            if start < word_start and " " not in typed:
                continue
            expected = expectation_after(line[:start])
            offers = {offer.word: offer for offer in self._offers(view, expected, typed)} if expected else {}
            if fitting := [
                Completion(word, start - len(line), display_meta=meaning)
                for word, meaning, matched in offers.values()
                if matched or word.strip('"').casefold().startswith(typed)
            ]:
                return fitting
        return []

    def _offers(self, view: View, expected: Expectation, typed: str) -> Iterator[Offer]:
        tokens, roles = expected.tokens, expected.roles
        said = " ".join(tokens).casefold()
        keywords = list(map(Offer, expected.keywords))
        if not tokens:
            yield from (*keywords, *map(Offer, self._own_words))
        if "target" in roles:
            yield from _ids(view, typed)
        if "kinds" in roles:
            kinds = [plural_of(kind) for name in ("kind", "type") for kind in self._known(view, name)]
            if not any(said.endswith((kind, kind.removesuffix("s"))) for kind in kinds):
                yield from (Offer(cell(kind), "kind") for kind in kinds)
                yield from self._states(view)
                if tokens and tokens[-1] in self._known(view, "status"):
                    return  # an adjective wants its kind first
        if "state" in roles:
            yield from self._states(view)
        if roles & {"field", "value"} and not reads_evidence(said):  # its names are the evidence's
            field = _field_being_compared(tokens)
            if field == "id":
                yield from _ids(view, typed)
            elif field in _FIELDS_OF_FEW_VALUES:
                yield from (Offer(spelling_of(value), field) for value in self._known(view, field))
            elif "field" in roles:
                yield from (Offer(cell(name), "field") for name in self._known(view, "fields"))
            if field:
                return
        yield from keywords

    def _states(self, view: View) -> Iterator[Offer]:
        return (Offer(word, "status") for word in self._known(view, "status") if word == spelling_of(word))

    def _known(self, view: View, name: str) -> list[str]:
        if name not in self._words:
            self._words[name] = view.field_names() if name == "fields" else view.values_of(name)
        return self._words[name]


def _start_of_last_word(line: str) -> int:
    word = _BACKWARD_WORD.match(line[::-1])
    return len(line) - (word.end() if word else 0)


def _ids(view: View, typed: str) -> Iterator[Offer]:
    """Where a store holds several ARAs, an id comes after its ARA's name."""
    name, _, prefix = typed.rpartition(":")
    if " " in typed:
        return
    for ara in view.aras:
        lead = f"{ara}:" if name or len(view.aras) > 1 else ""
        if lead and not name:
            yield Offer(cell(lead), "ARA")
        if ara.casefold() == name or (not name and (prefix or not lead)):
            one = view.within(ara)
            titles = {head.id: head.title for head in one.find(prefix)} if prefix else {}
            titles |= {id: title for id, _kind, title in one.titles(prefix, _MOST_IDS)}
            for id, title in titles.items():
                yield Offer(spelling_of(lead + id), cut(cell(title), _WIDEST_TITLE), matched=True)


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
