"""Ranks entries by how closely they speak of an idea that is put in other words.

The text index only finds the candidates. They are scored in Python, so that every engine gives the
same order. With the `semantic` extra, meaning adds to the score.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError, Span
from epistemic.query.foresight import embeddings
from epistemic.query.foresight.answer_builder import listed
from epistemic.query.foresight.bm25 import Scorer, Text
from epistemic.query.foresight.cards import Card, cards_where, place_of, read_cards
from epistemic.query.foresight.tokenizer import EMPTY_WORDS, alike, as_asked, stems_of, words_in
from epistemic.store.database import Bindings
from epistemic.store.view import View

MOST_WORDS = 40
WHOLE_POOL = 500
"""A pool of up to this many entries is read whole. From a larger one, the text index picks."""

_PICKED, _FEW = 150, 15
_COMMON = 2000  # a word in more entries than this tells them apart no better than any other such word
_LONGEST_TEXT = 4000
_IDEA = ("hypothesis", "statement", "question", "choice", "alternatives", "from", "content", "definition")
_BOOKKEEPING = frozenset(
    ("type", "status", "provenance", "timestamp", "sources", "source", "source_refs", "evidence", "proof",
     "evidence_files", "depends_on", "parent", "children", "bound_to", "promoted", "promoted_to", "stale",
     "crystallized_via", "potential_type", "last_revised", "support_level", "sensitivity", "code_ref",
     "verdicts", "verifies")
)  # fmt: skip
_EMBEDDED_FAILURES, _EMBEDDED_OTHERS = 200, 40
_MEANING = 1.0
_NOISE = 0.1  # the cosine of any two texts
# Cosines of MiniLM: below the first, texts are unrelated; at the second, one rewords the other.
UNRELATED, REWORDED = 0.25, 0.6
PARTIAL, CLOSE = 0.25, 0.5  # of `Match.closeness`


class Match(NamedTuple):
    card: Card
    score: float
    share: float
    """How much of the question its words cover, from 0 to 1, with rare words counting most."""
    words: list[str]
    similarity: float | None
    question: str

    @property
    def closeness(self) -> float:
        """From 0 to 1, by words or by meaning."""
        return max(self.share, ((self.similarity or 0) - UNRELATED) / (1 - UNRELATED))

    @property
    def evidence(self) -> str:
        """Why it is taken to match."""
        parts = [f"shares “{listed(as_asked(self.words, self.question)[:4])}”"] * bool(self.words)
        if self.similarity is not None and self.similarity >= UNRELATED:
            parts.append(f"meaning {self.similarity:.2f}")
        return ", ".join(parts)


class Recalled(NamedTuple):
    matches: list[Match]
    """Best first."""
    words: list[str]
    """The words of the question that carry meaning."""
    unknown: list[str]
    """Those that no entry holds, in any form."""
    notes: list[str]

    @property
    def is_foreign(self) -> bool:
        """Most of its words are unknown here, and what matches does so by chance."""
        unknown = 2 * len(self.unknown) > len(self.words)
        titled = (set(match.words) & set(words_in(match.card.head.title)) for match in self.matches)
        return unknown and all(match.closeness < PARTIAL for match in self.matches) and not any(titled)


def recall(view: View, question: str, pools: Sequence[str], span: Span | None = None) -> Recalled:
    """Each pool is an SQL condition. Each gives its own candidates, so that a large one hides no other."""
    spoken = words_in(question)
    words = list(dict.fromkeys([word for word in spoken if word not in EMPTY_WORDS] or spoken))
    if not words:
        hint = "Put the idea in words."
        raise EpistemicError("syntax", "there is nothing here to search for.", hint, span=span)
    notes = [f"Only the first {MOST_WORDS} different words were searched for."] * (len(words) > MOST_WORDS)
    words = words[:MOST_WORDS]
    index = _Index(view)
    cards = list(
        {card.head.serial: card for pool in pools for card in index.candidates(pool, words)}.values()
    )
    cards.sort(key=lambda card: place_of(card.head))
    if not cards:
        return Recalled([], words, [word for word in words if not index.holding(word)], notes)
    texts = list(map(text_of, cards))
    scorer = Scorer(spoken[: 4 * MOST_WORDS], words, texts)
    if index.sampled:
        scorer.judge_rarity_by(index.holding, index.size())
    scores = dict(zip(cards, scorer.scores(), strict=True))
    cosines: dict[Card, float] = {}
    if embeddings.is_enabled():
        try:
            cosines = _cosines(question, sorted(cards, key=lambda card: -scores[card].value))
        except embeddings.NoModelError as error:
            notes.append(f"Searched by words alone, since the model could not be loaded: {error}")
    matches = []
    for card, (value, share, shared) in scores.items():
        cosine = cosines.get(card, 0)
        if shared or cosine >= UNRELATED:
            score = value + _MEANING * max(cosine - _NOISE, 0)
            matches.append(Match(card, score, share, shared, cosines.get(card), question))
    matches.sort(key=lambda match: -match.score)
    return Recalled(matches, words, [word for word in scorer.unmatched() if not index.holding(word)], notes)


def text_of(card: Card) -> Text:
    idea = [card.head.title, *card.passages(*_IDEA).values()]
    if card.is_dead_end and "hypothesis" not in card.fields:
        idea.append(card.text("description"))
    rest = (card.text(name) for name in card.fields if name not in _IDEA and name not in _BOOKKEEPING)
    return Text(". ".join(idea)[:_LONGEST_TEXT], " ".join(rest)[:_LONGEST_TEXT])


def _cosines(question: str, ranked: Sequence[Card]) -> dict[Card, float]:
    """For the best by words, so that a first search is never long; failures get the most places.

    What an entry proposes and what came of it are compared apart: together, each blurs the other.
    """
    cards = [card for card in ranked if card.is_failure][:_EMBEDDED_FAILURES]
    cards += [card for card in ranked if not card.is_failure][:_EMBEDDED_OTHERS]
    ideas = [text_of(card).idea for card in cards]
    outcomes = [" ".join((card.head.title, *card.gist().values()))[:_LONGEST_TEXT] for card in cards]
    cosines = embeddings.similarities(question, ideas + outcomes)
    return dict(zip(cards, map(max, cosines[: len(cards)], cosines[len(cards) :]), strict=True))


class _Index:
    """The store's text index. No count that it is asked for runs past a bound."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._counts: dict[str, int] = {}
        self.sampled = False
        """Some pool was too large to read whole."""

    def candidates(self, pool: str, words: Sequence[str]) -> list[Card]:
        if len(self._view.select("1", pool, rest=f"LIMIT {WHOLE_POOL + 1}")) <= WHOLE_POOL:
            return cards_where(self._view, pool)
        self.sampled = True
        serials = self._with_rare(pool, words)
        if len(serials) < _FEW:
            serials += self._with_rare(
                pool, [other for stem in stems_of(words).values() for other in alike(stem)]
            )
        if len(serials) < _FEW:
            serials += self._with_common(pool, [word for word in words if self.holding(word) == _COMMON])
        return list(read_cards(self._view, serials).values())

    def holding(self, word: str) -> int:
        """The entries that hold a word, up to `_COMMON`."""
        if word not in self._counts:
            bind = Bindings()
            sql = f"SELECT count(*) FROM (SELECT 1 {self._hits([word], bind)} LIMIT {_COMMON}) AS hits"
            self._counts[word] = self._view.db.value(sql, bind)
        return self._counts[word]

    def size(self) -> int:
        """The entries that there are, up to so many that even a common word is rare among them."""
        bind = Bindings()
        entries = f"SELECT 1 FROM entry AS e WHERE {self._view.scope('e', bind)} LIMIT {10 * _COMMON}"
        return int(self._view.db.value(f"SELECT count(*) FROM ({entries}) AS entries", bind))

    def _with_rare(self, pool: str, words: Sequence[str]) -> list[int]:
        """Ranked here, since PostgreSQL's own rank takes no account of how rare a word is."""
        weights: dict[int, float] = defaultdict(float)
        for word in words:
            if 0 < (count := self.holding(word)) < _COMMON:
                bind = Bindings()
                for serial in self._view.db.column(
                    f"SELECT e.serial {self._hits([word], bind)} AND {pool}", bind
                ):
                    weights[serial] += math.log(2 * _COMMON / count)
        return sorted(weights, key=lambda serial: (-weights[serial], serial))[:_PICKED]

    def _with_common(self, pool: str, words: Sequence[str]) -> list[int]:
        if not words:
            return []
        bind = Bindings()
        sql = (
            f"SELECT e.serial {self._hits(words, bind)} AND {pool} ORDER BY r.rank, e.serial LIMIT {_PICKED}"
        )
        return self._view.db.column(sql, bind)

    def _hits(self, words: Sequence[str], bind: Bindings) -> str:
        matches = self._view.search(" ".join(words), bind, every=False)
        scope = self._view.scope("e", bind)
        return f"FROM ({matches}) AS r CROSS JOIN entry AS e WHERE e.serial = r.serial AND {scope}"
