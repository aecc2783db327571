"""Finds every way in which the rows of phrasings cover a question's words."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from epistemic.query.phrasing.table import ANY_WORDS, Choice, Part, Slot, phrasings

_MOST_READINGS = 8  # of one stretch of words in one category
_MOST_PARTIAL_MATCHES = 200  # of one row from one word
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
    """`...` in a row matches only if `omission_costs` says what it costs to leave out each word."""

    def __init__(
        self, words: Sequence[str], readers: Mapping[str, SlotReader], omission_costs: Sequence[int] = ()
    ) -> None:
        self._words, self._readers, self._omission_costs = words, readers, omission_costs
        self._known: dict[tuple[str, int], list[Match]] = {}

    def whole(self, category: str) -> list[Match]:
        """The readings that cover every word, likeliest first."""
        return [match for match in self._matches(category, 0) if match.end == len(self._words)]

    def _matches(self, category: str, start: int) -> list[Match]:
        if start == len(self._words):
            return []
        if (category, start) not in self._known:
            reader = self._readers.get(category)
            self._known[category, start] = _best(reader(start) if reader else self._by_rows(category, start))
        return self._known[category, start]

    def _by_rows(self, category: str, start: int) -> Iterator[Match]:
        for row in phrasings()[category]:
            for done in self._advance(row.pattern, [_Progress(start)]):
                for template, doubt in row.meanings if done.end > start else ():
                    yield Match(done.end, _filled(template, done.slots), done.cost.plus(Cost(0, doubt, 1)))

    def _advance(self, part: Part, states: list[_Progress]) -> list[_Progress]:
        if isinstance(part, Choice):
            reached = []
            for option in part.options:
                onward = states
                for each in option:
                    if not (onward := self._advance(each, onward)):
                        break
                reached += onward
            return reached
        if isinstance(part, Slot):
            return self._fill(part, states)
        if part == ANY_WORDS:
            return [omitted for state in states for omitted in self._omit(state)]
        words = self._words
        return [s._replace(end=s.end + 1) for s in states if s.end < len(words) and words[s.end] == part]

    def _fill(self, slot: Slot, states: list[_Progress]) -> list[_Progress]:
        filled = [
            _Progress(match.end, (*state.slots, (slot.name, match.text)), state.cost.plus(match.cost))
            for state in states
            for match in self._matches(slot.category, state.end)
        ]
        if len(filled) > _MOST_PARTIAL_MATCHES:
            filled = sorted(filled, key=lambda state: (-state.end, state.cost))[:_MOST_PARTIAL_MATCHES]
        return states + (filled and self._fill(slot, filled)) if slot.repeats else filled

    def _omit(self, state: _Progress) -> Iterator[_Progress]:
        for end in range(state.end, len(self._words) + 1) if self._omission_costs else ():
            omitted = Cost(sum(self._omission_costs[state.end : end]), doubt=1)
            yield _Progress(end, state.slots, state.cost.plus(omitted))


def _filled(template: str, slots: tuple[tuple[str, str], ...]) -> str:
    def value(placeholder: re.Match[str]) -> str:
        text = " ".join(text for slot, text in slots if slot in placeholder[2].split("}{") and text)
        return text and placeholder[1] + text

    return _PLACEHOLDER.sub(value, template).strip()


def _best(matches: Iterable[Match]) -> list[Match]:
    by_end: dict[int, dict[str, Match]] = {}
    for match in sorted(matches, key=lambda match: match.cost):
        if len(kept := by_end.setdefault(match.end, {})) < _MOST_READINGS:
            kept.setdefault(match.text, match)
    return [match for kept in by_end.values() for match in kept.values()]
