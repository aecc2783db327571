"""Which of many groups to show, and the order to show them in."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from epistemic.falsify.interval_decisions import Boundary

T = TypeVar("T")

_WORST_FIRST = {"falsified": 0, "inconclusive": 1, "survived": 2}
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def in_reading_order(groups: Sequence[T], keys_of: Callable[[T], Iterable[Any]]) -> list[T]:
    """Numbers and dates rise, as do `task2` and `task10`. Words keep their order: small, medium, large."""
    first_seen: dict[tuple[int, str], int] = {}

    def place(column: int, value: Any) -> tuple[float, list[float]]:
        if not isinstance(value, str):
            return (math.inf, []) if value is None else (-1, [value])
        words = "" if _DATE.match(value) else _NUMBER.sub("", value)
        numbers = list(map(float, _NUMBER.findall(value)))
        return first_seen.setdefault((column, words), len(first_seen)), numbers

    return sorted(groups, key=lambda group: [place(*each) for each in enumerate(keys_of(group))])


def worst_first(outcome: str, value: float | None, boundary: Boundary | None) -> tuple[int, float]:
    """A key to sort by: the outcome, and then how far the value lies towards the side that falsifies."""
    if boundary is None or value is None or math.isnan(value):
        return _WORST_FIRST[outcome], math.inf
    above = (abs(value - boundary.centre) if boundary.absolute else value) - boundary.value
    margins = {"<": above, ">": -above, "=": abs(above), "!": -abs(above)}
    return _WORST_FIRST[outcome], margins[boundary.operator[0]]
