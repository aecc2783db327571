"""From intervals to outcomes: for one group, for several, and for a move that can't be undone."""

import operator
from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal, NamedTuple

from epistemic.falsify.intervals import Estimator, Interval

Outcome = Literal["falsified", "survived", "inconclusive"]

LEVEL_FOR_FINAL_MOVES = 0.95
MOST_UNITS_NEEDED = 10**7
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Boundary(NamedTuple):
    """The clause is true where `estimate operator value` holds, or `abs(estimate) operator value`."""

    operator: str
    """One of `<`, `<=`, `>`, `>=`, `=` and `!=`."""
    value: float
    absolute: bool = False
    centre: float = 0.0
    """With `absolute`, the point that the distance is taken from."""
    scale: float = 1.0
    shift: float = 0.0
    """The clause is about `scale * estimate + shift`, as when it gives a share in percent."""

    def rescaled(self, interval: Interval) -> Interval:
        return Interval(*sorted(self.scale * end + self.shift for end in interval))

    def outcome(self, interval: Interval | None) -> Outcome:
        """`falsified` if the whole interval makes the clause true, and `survived` if none of it does."""
        if interval is None:
            return "inconclusive"
        low, high = (end - self.centre for end in self.rescaled(interval))
        if self.absolute:
            low, high = max(low, -high, 0.0), max(high, -low)
        if self.operator in _COMPARISONS:
            truths = {_COMPARISONS[self.operator](end, self.value) for end in (low, high)}
        else:
            truths = {True, False} if low <= self.value <= high else {self.operator == "!="}
        if len(truths) > 1:
            return "inconclusive"
        return "falsified" if True in truths else "survived"


class Comparison(NamedTuple):
    """What one group's data says, and what the clause compares it with."""

    estimator: Estimator
    boundary: Boundary


class Decision(NamedTuple):
    """The outcome for one group."""

    outcome: Outcome
    interval: Interval | None
    """At the stated level, without the correction for several groups."""
    needed: int | None
    """If it is inconclusive, about how many units a side would decide it, in all; None if none would."""


def corrected_level(level: float, groups: int) -> float:
    """Bonferroni's level, at which the chance that any one of the groups errs is at most `1 - level`."""
    return 1 - (1 - level) / max(groups, 1)


def outcome_of(comparison: Comparison, level: float, *, groups: int = 1, anytime: bool = False) -> Outcome:
    """Any one group can falsify, so that takes the corrected level. Survival takes the stated one."""
    estimator, boundary = comparison
    outcome = boundary.outcome(estimator.interval(level, anytime=anytime))
    if outcome == "falsified" and groups > 1:
        return boundary.outcome(estimator.interval(corrected_level(level, groups), anytime=anytime))
    return outcome


def decide(comparison: Comparison, level: float, *, groups: int = 1, anytime: bool = False) -> Decision:
    """The outcome of one of `groups` groups, with its interval and the units that it still needs."""
    estimator, boundary = comparison
    outcome = outcome_of(comparison, level, groups=groups, anytime=anytime)

    def would_decide(units: int) -> bool:
        projected = Comparison(estimator.with_units(units), boundary)
        return outcome_of(projected, level, groups=groups, anytime=anytime) != "inconclusive"

    needed = None
    if outcome == "inconclusive":
        if estimator.units and would_decide(MOST_UNITS_NEEDED):
            needed = bisect_left(range(MOST_UNITS_NEEDED), True, lo=estimator.units + 1, key=would_decide)
        elif estimator.units < estimator.fewest_units:
            needed = estimator.fewest_units
    return Decision(outcome, estimator.interval(level, anytime=anytime), needed)


def overall_outcome(outcomes: Sequence[Outcome]) -> Outcome:
    """One group falsifies a claim. It survives only if every group does."""
    if "falsified" in outcomes:
        return "falsified"
    return "survived" if set(outcomes) == {"survived"} else "inconclusive"


def supports_final_move(
    comparisons: Sequence[Comparison], outcome: Outcome, level: float, *, anytime: bool
) -> bool:
    """Whether the groups' evidence for this outcome is strong enough to refute or confirm for good.

    Give `anytime` for a clause that says so, and for any recording after a clause's first. The
    comparisons must then be over all the evidence that was recorded for the clause.
    """
    if level < LEVEL_FOR_FINAL_MOVES or outcome == "inconclusive":
        return False
    if outcome == "falsified":
        level = corrected_level(level, len(comparisons))
    strict = [
        boundary.outcome(
            estimator.interval(level, anytime=True) if anytime else estimator.exact_interval(level)
        )
        for estimator, boundary in comparisons
    ]
    return overall_outcome(strict) == outcome
