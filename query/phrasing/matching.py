"""Finds every way in which the rows of phrasings cover a question's words."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from epistemic.query.phrasing.table import Choice, Part, Slot, phrasings

_MOST_READINGS = 8  # of one stretch of words in one category
_MOST_PARTIAL_MATCHES = 200  # of one row from one word
_MOST_LOOSE_READINGS = 4
_GAP = 1  # so that of two loose readings, that of neighbouring words wins
_OTHER_ENDING = 2
_PLACEHOLDER = re.compile(r"( ?)\{([^}]+(?:\}\{[^}]+)*)\}")  # `{day}{period}` is whichever was matched


class Cost(NamedTuple):
    """Of two readings, the one with the lower cost is the likelier."""

    unread: int = 0
    """The weight of the words that were taken as text to search for, or left out."""
    doubt: int = 0
    """Above 0, the reading can only be suggested."""
    rows: int = 0

    def plus(self, other: "Cost") -> "Cost":
        return Cost(self.unread + other.unread, self.doubt + other.doubt, self.rows + other.rows)

    @property
    def total(self) -> tuple[int, int]:
        """For ranking suggestions, where a doubtful row weighs like a word left out."""
        return self.unread + self.doubt, self.rows


class Match(NamedTuple):
    end: int
    """The index of the first word after it."""
    text: str
    cost: Cost = Cost()


class _Progress(NamedTuple):
    """A row that is matched up to some word."""

    end: int
    slots: tuple[tuple[str, str], ...] = ()
    cost: Cost = Cost()


SlotReader: TypeAlias = Callable[[int], Iterable[Match]]


class Matcher:
    """Accounts for every word, in order."""

    def __init__(self, words: Sequence[str], readers: Mapping[str, SlotReader]) -> None:
        self._words, self._readers = words, readers
        self._known: dict[tuple[str, int], list[Match]] = {}

    def whole(self, category: str) -> list[Match]:
        """The readings that cover every word, likeliest first."""
        return [match for match in self._matches(category, 0) if match.end == len(self._words)]

    def _matches(self, category: str, start: int) -> list[Match]:
        if start == len(self._words):
            return []
        if (category, start) not in self._known:
            reader = self._readers.get(category)
            found = reader(start) if reader else self._by_rows(category, start)
            self._known[category, start] = self._best(found)
        return self._known[category, start]

    def _by_rows(self, category: str, start: int) -> Iterator[Match]:
        for row in phrasings()[category]:
            for done in self._advance(self._pattern(row.pattern), [_Progress(start)], start):
                for template, doubt in row.meanings if done.end > start else ():
                    yield Match(done.end, _filled(template, done.slots), done.cost.plus(Cost(0, doubt, 1)))

    def _pattern(self, pattern: Choice) -> Choice:
        return pattern

    def _advance(self, part: Part, states: list[_Progress], start: int) -> list[_Progress]:
        if isinstance(part, Choice):
            reached = []
            for option in part.options:
                onward = states
                for each in option:
                    if not (onward := self._advance(each, onward, start)):
                        break
                reached += onward
            return reached
        return self._fill(part, states, start) if isinstance(part, Slot) else self._read(part, states, start)

    def _read(self, word: str, states: list[_Progress], start: int) -> list[_Progress]:
        words = self._words
        return [s._replace(end=s.end + 1) for s in states if s.end < len(words) and words[s.end] == word]

    def _fill(self, slot: Slot, states: list[_Progress], start: int) -> list[_Progress]:
        filled = self._likeliest(
            [
                _Progress(match.end, (*state.slots, (slot.name, match.text)), state.cost.plus(match.cost))
                for state in states
                for match in self._following(slot.category, state.end, start)
            ]
        )
        return states + (filled and self._fill(slot, filled, start)) if slot.repeats else filled

    def _following(self, category: str, end: int, start: int) -> list[Match]:
        """The phrases that can come next in a row that is matched from `start` to `end`."""
        return self._matches(category, end)

    def _likeliest(self, states: list[_Progress]) -> list[_Progress]:
        if len(states) <= _MOST_PARTIAL_MATCHES:
            return states
        return sorted(states, key=lambda state: (-state.end, state.cost))[:_MOST_PARTIAL_MATCHES]

    def _best(self, matches: Iterable[Match]) -> list[Match]:
        return _first_of_each_end(sorted(matches, key=lambda match: match.cost), _MOST_READINGS)


class LooseMatcher(Matcher):
    """May leave out any word, at its cost, and take a word with another ending."""

    def __init__(
        self,
        words: Sequence[str],
        readers: Mapping[str, SlotReader],
        omission_costs: Sequence[int],
        other_endings: Sequence[Iterable[str]],
    ) -> None:
        super().__init__(words, readers)
        self._omission_costs = omission_costs
        self._places: dict[str, list[tuple[int, int]]] = {}
        """Where a row's word can be read, and at what cost."""
        for at, word in enumerate(words):
            for spelling in {word, *other_endings[at]}:
                self._places.setdefault(spelling, []).append((at, _OTHER_ENDING * (spelling != word)))
        self._patterns: dict[int, Choice] = {}
        self._later: dict[tuple[str, int], list[Match]] = {}

    def whole(self, category: str) -> list[Match]:
        end = len(self._words)
        found = (
            Match(end, match.text, match.cost.plus(Cost(self._gap(0, start) + self._gap(match.end, end))))
            for start in range(end)
            for match in self._matches(category, start)
        )
        return _first_of_each_end(sorted(found, key=lambda match: match.cost.total), 3 * _MOST_READINGS)

    def _gap(self, start: int, end: int) -> int:
        return sum(self._omission_costs[start:end])

    def _pattern(self, pattern: Choice) -> Choice:
        if id(pattern) not in self._patterns:
            self._patterns[id(pattern)] = self._possible(pattern)
        return self._patterns[id(pattern)]

    def _possible(self, choice: Choice) -> Choice:
        """Without the options that need a word which the question lacks. That is nearly all of them."""
        options = []
        for option in choice.options:
            parts: list[Part] = []
            for part in option:
                if isinstance(part, Choice):
                    if not (part := self._possible(part)).options:
                        break
                elif isinstance(part, str) and part not in self._places:
                    break
                parts.append(part)
            else:
                options.append(tuple(parts))
        return Choice(tuple(options))

    def _read(self, word: str, states: list[_Progress], start: int) -> list[_Progress]:
        return self._likeliest(
            [
                _Progress(at + 1, state.slots, state.cost.plus(Cost(cost + self._inner_gap(state.end, at))))
                for state in states
                for at, cost in self._places[word]
                if at == state.end or start < state.end < at
            ]
        )

    def _inner_gap(self, start: int, end: int) -> int:
        return self._gap(start, end) + _GAP * (end > start)

    def _following(self, category: str, end: int, start: int) -> list[Match]:
        if end == start:
            return self._matches(category, end)
        if (category, end) not in self._later:
            self._later[category, end] = self._best(
                match._replace(cost=match.cost.plus(Cost(self._inner_gap(end, at))))
                for at in range(end, len(self._words))
                for match in self._matches(category, at)
            )
        return self._later[category, end]

    def _likeliest(self, states: list[_Progress]) -> list[_Progress]:
        by_end: dict[int, dict[object, _Progress]] = {}
        for state in sorted(states, key=lambda state: state.cost.total):
            if len(kept := by_end.setdefault(state.end, {})) < _MOST_LOOSE_READINGS:
                kept.setdefault(state.slots, state)
        return [state for kept in by_end.values() for state in kept.values()]

    def _best(self, matches: Iterable[Match]) -> list[Match]:
        return _first_of_each_end(sorted(matches, key=lambda match: match.cost.total), _MOST_LOOSE_READINGS)


def _filled(template: str, slots: tuple[tuple[str, str], ...]) -> str:
    def value(placeholder: re.Match[str]) -> str:
        text = " ".join(text for slot, text in slots if slot in placeholder[2].split("}{") and text)
        return text and placeholder[1] + text

    return _PLACEHOLDER.sub(value, template).strip()


def _first_of_each_end(matches: Iterable[Match], most: int) -> list[Match]:
    by_end: dict[int, dict[str, Match]] = {}
    for match in matches:
        if len(kept := by_end.setdefault(match.end, {})) < most:
            kept.setdefault(match.text, match)
    return [match for kept in by_end.values() for match in kept.values()]
