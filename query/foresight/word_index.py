"""Picks, through the store's text index, the entries that a search in words should score."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from epistemic.model.diagnostics import EpistemicError, Span
from epistemic.model.entities import Entry
from epistemic.query.foresight.bm25 import rarity_of
from epistemic.query.foresight.tokenizer import EMPTY_WORDS, words_in
from epistemic.store.text_index import as_phrase
from epistemic.store.view import View
from epistemic.store.where import Where

MOST_WORDS = 40
WHOLE_POOL = 500
"""A pool of up to this many entries is read whole. From a larger one, the text index picks."""

_PICKED, _FEW = 150, 15
_COMMON = 2000  # all words that are in at least this many entries count as equally common
_LARGEST_COLLECTION = 10 * _COMMON  # among so many entries, even a common word is rare


def words_to_search(question: str, span: Span | None = None) -> tuple[list[str], list[str]]:
    """The words of a question that carry meaning, and a note if there are too many."""
    spoken = words_in(question)
    words = list(dict.fromkeys([word for word in spoken if word not in EMPTY_WORDS] or spoken))
    if not words:
        hint = "Put the idea in words."
        raise EpistemicError("syntax", "there is nothing here to search for.", hint, span=span)
    notes = [f"Only the first {MOST_WORDS} different words were searched for."] * (len(words) > MOST_WORDS)
    return words[:MOST_WORDS], notes


class WordIndex:
    """Every count stops at a limit, so that a search costs little more in a large store."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._counts: dict[str, int] = {}
        self.sampled = False
        """Some pool was too large to read whole."""

    @cached_property
    def size(self) -> int:
        return self._view.count(up_to=_LARGEST_COLLECTION)

    def entries_with(self, word: str) -> int:
        """The entries that hold a word, up to `_COMMON`."""
        if word not in self._counts:
            self._counts[word] = len(self._view.matches(word, every=False, limit=_COMMON))
        return self._counts[word]

    def rarity(self, word: str) -> float:
        return rarity_of(self.entries_with(word), self.size)

    def best_entries(self, question: str, words: Sequence[str], most: int) -> list[Entry]:
        """Entries of any kind: some with the question as a phrase, some with every word, some with rare ones.

        Only the last are ranked, since ranking by a common word would read every entry that has it.
        """
        known = [word for word in words if self.entries_with(word)]
        rare = [word for word in known if self.entries_with(word) < _COMMON]
        serials = self._view.matches(as_phrase(question), limit=most)
        serials += self._view.matches(" ".join(rare), every=False, best=True, limit=most)
        if len(rare) < len(known):
            serials += self._view.matches(" ".join(known), limit=most)
        if not serials:
            serials = self._view.matches(" ".join(known), every=False, limit=most)
        return list(self._view.read_by_serial(serials).values())

    def candidates(self, pool: Where, words: Sequence[str]) -> list[Entry]:
        if self._view.count(pool, up_to=WHOLE_POOL + 1) <= WHOLE_POOL:
            return self._view.read(pool)
        self.sampled = True
        serials = self._with_rare(pool, words)
        if len(serials) < _FEW:
            common = " ".join(word for word in words if self.entries_with(word) == _COMMON)
            serials += self._view.matches(common, pool, every=False, best=True, limit=_PICKED)
        return list(self._view.read_by_serial(serials).values())

    def _with_rare(self, pool: Where, words: Sequence[str]) -> list[int]:
        weights: dict[int, float] = defaultdict(float)
        for word in words:
            if 0 < (count := self.entries_with(word)) < _COMMON:
                for serial in self._view.matches(word, pool, every=False):
                    weights[serial] += math.log(2 * _COMMON / count)
        return sorted(weights, key=lambda serial: (-weights[serial], serial))[:_PICKED]
