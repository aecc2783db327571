"""Scores entries against the words of a question: BM25 over two fields, with near forms of each word."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from epistemic.query.foresight.tokenizer import EMPTY_WORDS, stems_of, words_in

_IDEA_WEIGHT = 4.0
_SATURATION = 1.2
_LENGTH_EFFECT = 0.6
_PHRASE = 0.25
# What a near form counts for, beside the word itself.
_PREFIX = 0.6
_INITIALS = 0.5
_IN_PASSING = 0.6  # of a word's share, where it stands only in the rest of the entry
_SHORTEST_PREFIX = 4  # or one more, in a long word: `drop` is no form of `dropout`


class EntryText(NamedTuple):
    idea: str
    """An entry's title, and what it proposes."""
    rest: str


class Score(NamedTuple):
    value: float
    share: float
    """How much of the question it covers, from 0 to 1, with rare words counting most."""
    words: list[str]
    """Those in common, rarest first. A near form is written `asked~found`."""


class _Term(NamedTuple):
    word: str
    stem: str
    forms: dict[str, float]
    """The stems that count as this word, and for how much."""


def rarity_of(holders: int, size: int) -> float:
    """The weight of a word that this many of `size` entries hold."""
    holders = max(holders, 1)
    return math.log(1 + (max(size - holders, 0) + 0.5) / (holders + 0.5))


class Scorer:
    def __init__(self, spoken: Sequence[str], words: Sequence[str], texts: Sequence[EntryText]) -> None:
        """`spoken` is the whole question, and `words` are those of it that carry meaning."""
        fields = [[_words_of(part, words) for part in text] for text in texts]
        variants = _variants(spoken)
        vocabulary = {word for parts in fields for part in parts for word in part}
        stems = stems_of({*words, *vocabulary, *(form for _, form, _ in variants)})
        self._spelling = {
            stems[word]: word for word in sorted(vocabulary, key=lambda word: (-len(word), word))
        }
        self._fields = [[[stems[word] for word in part] for part in parts] for parts in fields]
        self._holders = Counter(stem for idea, rest in self._fields for stem in {*idea, *rest})
        self._size = len(texts)
        self._lengths = [max(sum(map(len, field)) / self._size, 1) for field in zip(*fields, strict=True)]
        self._phrases = set(pairwise(stems[word] for word in words))
        self._terms = [
            self._term(word, stem, {stems[form]: weight for run, form, weight in variants if word in run})
            for stem, word in {stems[word]: word for word in words}.items()
        ]

    def judge_rarity_by(self, holding: Callable[[str], int], size: int) -> None:
        """For texts that were picked for these very words, and so overstate how common they are."""
        self._size = size
        for form in {form for term in self._terms for form in term.forms}:
            self._holders[form] = max(holding(self._spelling[form]), self._holders[form])

    def unmatched(self) -> list[str]:
        """The words that no text has in any form."""
        return [term.word for term in self._terms if not term.forms]

    def scores(self) -> list[Score]:
        return [self._score(idea, rest) for idea, rest in self._fields]

    def _score(self, idea: list[str], rest: list[str]) -> Score:
        in_idea, in_rest = Counter(idea), Counter(rest)
        idea_length, rest_length = (
            1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(field) / usual
            for field, usual in zip((idea, rest), self._lengths, strict=True)
        )
        value = possible = 0.0
        shared: dict[str, float] = {}
        for term in self._terms:
            possible += (rarity := self._rarity(term.stem))
            found = []
            for form, weight in term.forms.items():
                if often := _IDEA_WEIGHT * in_idea[form] / idea_length + in_rest[form] / rest_length:
                    worth = weight * min(rarity, self._rarity(form))
                    found.append((worth * often / (often + _SATURATION), worth, form))
            if found:
                gain, worth, form = max(found)
                value += gain
                shown = term.word if form == term.stem else f"{term.word}~{self._spelling[form]}"
                shared[shown] = worth * (1 if in_idea[form] else _IN_PASSING)
        for pair in sorted(self._phrases.intersection((*pairwise(idea), *pairwise(rest)))):
            value += _PHRASE * min(map(self._rarity, pair))
        return Score(
            value / possible, sum(shared.values()) / possible, sorted(shared, key=lambda word: -shared[word])
        )

    def _term(self, word: str, stem: str, variants: dict[str, float]) -> _Term:
        forms: dict[str, float] = {}
        for other in self._holders if stem.isalpha() else ():
            shorter, longer = sorted((stem, other), key=len)
            if longer.startswith(shorter) and len(shorter) >= (_SHORTEST_PREFIX + (len(longer) > 6)):
                forms[other] = _PREFIX
        forms |= variants | {stem: 1.0}
        return _Term(word, stem, {form: weight for form, weight in forms.items() if form in self._holders})

    def _rarity(self, stem: str) -> float:
        return rarity_of(self._holders[stem], self._size)


def _words_of(text: str, asked: Sequence[str]) -> list[str]:
    """`warm-up` is `warmup` too, where that is what was asked for."""
    closed = ("".join(halves).lower() for halves in re.findall(r"\b(\w+)-(\w+)", text))
    words = [word for word in words_in(text) if word not in EMPTY_WORDS or word in asked]
    return words + [word for word in closed if word in asked]


def _variants(spoken: Sequence[str]) -> list[tuple[Sequence[str], str, float]]:
    """Runs of words, each with another way to write it: `warm up` as `warmup`, `learning rate` as `lr`."""
    runs = [spoken[at : at + length] for length in (2, 3) for at in range(len(spoken) - length + 1)]
    closed = [(run, "".join(run), 1.0) for run in runs if len(run) == 2]
    named = [
        run
        for run in runs
        if all(word.isascii() and word.isalpha() and word not in EMPTY_WORDS for word in run)
    ]
    return [(run, "".join(word[0] for word in run), _INITIALS) for run in named] + closed
