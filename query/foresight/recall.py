"""Ranks entries by how closely they speak of an idea that is put in other words.

The text index only finds the candidates. They are scored here, by BM25 over weighted fields, so that
every engine gives the same order. With the `semantic` extra, meaning adds to the score.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.query.foresight import meaning
from epistemic.query.foresight.cards import Card, cards_where, place_of, read_cards
from epistemic.query.foresight.reply import listed
from epistemic.query.foresight.words import EMPTY_WORDS, alike, stems_of, words_in
from epistemic.store.database import Bindings
from epistemic.store.view import View

MOST_WORDS = 40
WHOLE_POOL = 500
"""A pool of up to this many entries is read whole. From a larger one, the text index picks."""

_PICKED = 150
_COMMON = 2000  # a word in more entries than this tells them apart no better than any other such word
_LONGEST_TEXT = 4000
_IDEA = ("hypothesis", "statement", "question", "choice", "alternatives", "from", "content", "definition")
_BOOKKEEPING = frozenset(
    ("type", "status", "provenance", "timestamp", "sources", "source", "source_refs", "evidence", "evidence_files",
     "proof", "depends_on", "parent", "children", "bound_to", "promoted", "promoted_to", "crystallized_via", "stale",
     "potential_type", "last_revised", "support_level", "sensitivity", "code_ref", "verdicts", "verifies")
)  # fmt: skip
_IDEA_WEIGHT = 3.0
_SATURATION = 1.2
_LENGTH_EFFECT = 0.6
_SYNONYM = 0.5
_PREFIX = 0.6
_PHRASE = 0.4
_MEANING = 1.5
# Cosines of MiniLM: below the first, texts are unrelated; at the second, one rewords the other.
UNRELATED, REWORDED = 0.25, 0.6


class Match(NamedTuple):
    card: Card
    score: float
    share: float
    """How much of the question its words cover, from 0 to 1, with rare words counting most."""
    words: list[str]
    similarity: float | None

    @property
    def closeness(self) -> float:
        """From 0 to 1, by words or by meaning."""
        return max(self.share, ((self.similarity or 0) - UNRELATED) / (1 - UNRELATED))

    @property
    def evidence(self) -> str:
        """Why it is taken to match."""
        parts = [f"shares “{listed(self.words, 4)}”"] * bool(self.words)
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


class _Term(NamedTuple):
    word: str
    stem: str
    forms: dict[str, float]
    """The stems that count as this word, and for how much."""


class _Text(NamedTuple):
    idea: list[str]
    """The stems of its title, and of what it proposes."""
    rest: list[str]


def recall(view: View, question: str, pools: Sequence[str]) -> Recalled:
    """Each pool is an SQL condition. Each gives its own candidates, so that a large one hides no other."""
    spoken = words_in(question)
    words = list(dict.fromkeys([word for word in spoken if word not in EMPTY_WORDS] or spoken))
    if not words:
        raise EpistemicError("syntax", "there is nothing here to search for.", "Put the idea in words.")
    notes = [f"Only the first {MOST_WORDS} different words were searched for."] * (len(words) > MOST_WORDS)
    words = words[:MOST_WORDS]
    index = _Index(view)
    cards = list(
        {card.head.serial: card for pool in pools for card in index.candidates(pool, words)}.values()
    )
    cards.sort(key=lambda card: place_of(card.head))
    scorer = _Scorer(cards, words, spoken[: 4 * MOST_WORDS], index)
    cosines: Sequence[float | None] = [None] * len(cards)
    if cards and meaning.is_enabled():
        try:
            cosines = _cosines(question, cards)
        except meaning.NoModelError as error:
            notes.append(f"Searched by words alone, since the model could not be loaded: {error}")
    matches = []
    for card, text, cosine in zip(cards, scorer.texts, cosines, strict=True):
        score, share, shared = scorer.score(text)
        if shared or (cosine or 0) >= UNRELATED:
            matches.append(Match(card, score + _MEANING * max((cosine or 0) - 0.1, 0), share, shared, cosine))
    matches.sort(key=lambda match: -match.score)
    unknown = [term.word for term in scorer.terms if not scorer.knows(term) and not index.holding(term.word)]
    return Recalled(matches, words, unknown, notes)


def _parts(card: Card) -> tuple[str, str]:
    idea = [card.head.title, *card.passages(*_IDEA).values()]
    if card.is_dead_end and "hypothesis" not in card.fields:
        idea.append(card.text("description"))
    rest = (card.text(name) for name in card.fields if name not in _IDEA and name not in _BOOKKEEPING)
    return ". ".join(idea)[:_LONGEST_TEXT], " ".join(rest)[:_LONGEST_TEXT]


def _cosines(question: str, cards: Sequence[Card]) -> list[float]:
    """What an entry proposes and what came of it are compared apart: together, each blurs the other."""
    texts = [
        (_parts(card)[0], " ".join((card.head.title, *card.gist().values()))[:_LONGEST_TEXT])
        for card in cards
    ]
    cosines = meaning.similarities(question, [text for pair in texts for text in pair])
    return list(map(max, cosines[::2], cosines[1::2]))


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
        others = [other for stem in stems_of(words).values() for other in alike(stem)]
        serials = self._best(pool, [word for word in words if 0 < self.holding(word) < _COMMON])
        for wider in (words, others):
            if len(serials) < _PICKED // 10:
                serials += self._best(pool, wider)
        return list(read_cards(self._view, serials).values())

    def holding(self, word: str) -> int:
        """The entries that hold a word, up to `_COMMON`."""
        if word not in self._counts:
            bind = Bindings()
            sql = f"SELECT count(*) FROM (SELECT 1 {self._hits([word], bind)} LIMIT {_COMMON}) AS hits"
            self._counts[word] = self._view.db.value(sql, bind)
        return self._counts[word]

    def size(self) -> int:
        return int(self._view.select("count(*)")[0][0])

    def _best(self, pool: str, words: Sequence[str]) -> list[int]:
        if not words:
            return []
        bind = Bindings()
        sql = (
            f"SELECT e.serial {self._hits(words, bind)} AND {pool} ORDER BY r.rank, e.serial LIMIT {_PICKED}"
        )
        return self._view.db.column(sql, bind)

    def _hits(self, words: Sequence[str], bind: Bindings) -> str:
        matches = self._view.search(" ".join(words), bind, every=False)
        return f"FROM ({matches}) AS r CROSS JOIN entry AS e WHERE e.serial = r.serial AND {self._view.scope('e', bind)}"


class _Scorer:
    def __init__(
        self, cards: Sequence[Card], words: Sequence[str], spoken: Sequence[str], index: _Index
    ) -> None:
        parts = [[words_in(part) for part in _parts(card)] for card in cards]
        joined = {pair: "".join(pair) for pair in pairwise(spoken)}  # `warm up` is also `warmup`
        stems = stems_of(
            {*words, *joined.values(), *(word for pair in parts for part in pair for word in part)}
        )
        self.texts = [
            _Text(
                *([stems[word] for word in part if word in words or word not in EMPTY_WORDS] for part in pair)
            )
            for pair in parts
        ]
        self._holders = Counter(stem for text in self.texts for stem in {*text.idea, *text.rest})
        self._lengths = [
            max(sum(len(text[at]) for text in self.texts) / max(len(cards), 1), 1) for at in (0, 1)
        ]
        by_stem = {stems[word]: word for word in words}
        self.terms = [
            self._term(word, stem, [stems[whole] for pair, whole in joined.items() if word in pair])
            for stem, word in by_stem.items()
        ]
        self._phrases = set(pairwise(stems[word] for word in words))
        self._size = index.size() if index.sampled else len(cards)
        if index.sampled:  # the candidates were picked for these very words, so they overstate them
            spelling = {stem: word for word, stem in stems.items()}
            for form in {form for term in self.terms for form in term.forms if form in self._holders}:
                self._holders[form] = max(index.holding(spelling[form]), self._holders[form])

    def knows(self, term: _Term) -> bool:
        return any(form in self._holders for form in term.forms)

    def score(self, text: _Text) -> tuple[float, float, list[str]]:
        """Its score, the share of the question that it covers, and the words that it shares, rarest first."""
        counts = Counter(text.idea), Counter(text.rest)
        damping = [1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(text[at]) / self._lengths[at] for at in (0, 1)]
        score = covered = possible = 0.0
        shared = {}
        for term in self.terms:
            own = self._rarity(term.stem)
            best = reach = 0.0
            for form, weight in term.forms.items():
                if often := _IDEA_WEIGHT * counts[0][form] / damping[0] + counts[1][form] / damping[1]:
                    worth = weight * min(own, self._rarity(form))
                    best, reach = max(best, worth * often / (often + _SATURATION)), max(reach, worth)
            if best:
                shared[term.word] = reach
            score, covered, possible = score + best, covered + reach, possible + own
        for first, second in self._phrases.intersection((*pairwise(text.idea), *pairwise(text.rest))):
            score += _PHRASE * min(self._rarity(first), self._rarity(second))
        return score / possible, covered / possible, sorted(shared, key=lambda word: -shared[word])

    def _term(self, word: str, stem: str, compounds: Sequence[str]) -> _Term:
        forms = dict.fromkeys(stems_of(alike(stem)).values(), _SYNONYM) if alike(stem) else {}
        if len(stem) >= 4 and stem.isalpha():
            for other in self._holders:
                if len(other) >= 4 and (other.startswith(stem) or stem.startswith(other)):
                    forms[other] = _PREFIX
        return _Term(word, stem, forms | dict.fromkeys((*compounds, stem), 1.0))

    def _rarity(self, stem: str) -> float:
        holders = max(self._holders[stem], 1)
        return math.log(1 + (max(self._size - holders, 0) + 0.5) / (holders + 0.5))
