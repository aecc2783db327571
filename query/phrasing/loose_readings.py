"""Readings that leave words out. None of them is ever answered: they are what a refusal suggests."""

import re
from collections import defaultdict
from functools import cache
from itertools import pairwise

from epistemic.query.engine.noun_phrase import ANY
from epistemic.query.foresight.tokenizer import stems_of
from epistemic.query.phrasing.dates import TIME_WORDS
from epistemic.query.phrasing.matching import LooseMatcher, Match
from epistemic.query.phrasing.slots import SEARCHED_WORD, Slots
from epistemic.query.phrasing.table import known_words, words_of_category
from epistemic.query.phrasing.vocabulary import Vocabulary
from epistemic.query.phrasing.words import FUNCTION_WORDS, Word, words_of

_NEGATIONS = ("not", "no", "never", "without", "except", "neither", "nor", "nobody", "nothing", "none")
_VERBS_OF_ABSENCE = ("lack", "lacks", "lacking")
_NEGATIONS_AND_COUNTS = (*_NEGATIONS, *_VERBS_OF_ABSENCE, "many", "count")
_INEQUALITY_SIGNS = tuple("!≠<>≤≥")  # `!=` is two words
_CLAUSE_END = re.compile(
    r"[.!:;?](?=\s+\S)|\s[-–—]+\s|(?:,|\b(?:and|but|so))(?=\s+(?:what|which|how|can|could|please|need|want)\b)"
)
# What it costs to leave a word out. A word that says more about the query costs more.
_ID_OR_INEQUALITY = 20
_KIND_OR_STATUS = 8
_NEGATION_OR_COUNT = 6
_IN_A_ROW = 5
_IN_THE_ARA = 4
_UNKNOWN = 3
_FUNCTION_WORD = 1


class LooseQuestion:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self._text, self._vocabulary = text, vocabulary
        self._words = words_of(text)
        self._has_id = any(vocabulary.id(word.typed) for word in self._words)
        self._asking = _asking_part(text)
        self._omission_costs = list(map(self._omission_cost, self._words))
        self._search_costs = list(map(self._search_cost, self._words, self._omission_costs))

    @property
    def cost_of_searching(self) -> int:
        """For the whole text. A reading that costs more has understood less than `find` would."""
        return sum(self._search_costs)

    def matches(self) -> list[Match]:
        texts = [word.text for word in self._words]
        stems = stems_of(texts)
        endings = [() if text in FUNCTION_WORDS else _words_by_stem().get(stems[text], ()) for text in texts]
        readers = Slots(self._vocabulary, self._text, self._words, self._search_costs).readers
        return LooseMatcher(texts, readers, self._omission_costs, endings).whole("gist")

    def _omission_cost(self, word: Word) -> int:
        vocabulary, text = self._vocabulary, word.text
        if vocabulary.id(word.typed) or text in _INEQUALITY_SIGNS:
            return _ID_OR_INEQUALITY
        if text in words_of_category("filler") or not (text[0].isalnum() or word.quoted):
            return 0
        is_aside = word.span.start not in self._asking
        if text in _NEGATIONS_AND_COUNTS and not is_aside:
            return _NEGATION_OR_COUNT
        if text in FUNCTION_WORDS:
            return _FUNCTION_WORD
        if is_aside:
            return _UNKNOWN
        if vocabulary.nouns.get(text) is ANY:
            return _UNKNOWN
        if text in vocabulary.nouns or text in vocabulary.statuses:
            return _UNKNOWN if self._has_id and text in vocabulary.nouns else _KIND_OR_STATUS
        if text in known_words() or text in TIME_WORDS or word.quoted:
            return _IN_A_ROW
        return _IN_THE_ARA if vocabulary.uses(text) else _UNKNOWN

    def _search_cost(self, word: Word, omission_cost: int) -> int:
        """To search for a word is to leave it out, unless it is one that entries are told apart by."""
        if omission_cost == _IN_A_ROW and not self._vocabulary.uses(word.typed):
            return omission_cost
        return SEARCHED_WORD if _UNKNOWN <= omission_cost <= _IN_A_ROW else omission_cost


def _asking_part(text: str) -> range:
    """Where the question itself is, in a text that also says why it is asked."""
    starts = [0, *(match.end() for match in _CLAUSE_END.finditer(text))]
    parts = [range(start, end) for start, end in pairwise([*starts, len(text)])]
    return next((part for part in parts if text[part.start : part.stop].endswith("?")), parts[-1])


@cache
def _words_by_stem() -> dict[str, list[str]]:
    words = defaultdict(list)
    for word, stem in stems_of(known_words() - FUNCTION_WORDS).items():
        words[stem].append(word)
    return words
