"""Estimates as text: a sentence in the data's own terms, and intervals drawn against the boundary."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from epistemic.export.table_rendering import Paint, cell, cut
from epistemic.falsify.group_order import in_reading_order, worst_first
from epistemic.falsify.interval_decisions import corrected_level
from epistemic.falsify.parsed_clauses import NOWHERE, outermost
from epistemic.falsify.verdicts import Estimate, Estimated, Verdict
from epistemic.model.text import counted
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import is_aggregate
from epistemic.query.language.unparse import unparse, unparse_value

if TYPE_CHECKING:
    from epistemic.falsify.estimated_trials import EstimatedTrials

MOST_DRAWN = 20
_AXIS = 31  # characters
_WIDEST_GROUP = 24


def describe(trials: "EstimatedTrials") -> Estimated:
    clause, boundary, quantity = trials.compiled.clause, trials.boundary, trials.plan.quantity
    radii = (-boundary.value, boundary.value) if boundary.absolute and boundary.value else (boundary.value,)
    return Estimated(
        quantity=quantity_in_words(quantity.expression),
        percent=trials.confidence.percent,
        anytime=trials.confidence.anytime,
        boundaries=[boundary.centre + radius for radius in radii],
        sides=1 if trials.plan.has_total else min(len(trials.plan.sampled_columns), 2),
        paired=bool(clause.paired_by),
        unit=", ".join(map(unparse, clause.paired_by or clause.over)) or None,
    )


def quantity_in_words(quantity: s.Expression) -> str:
    """In the data's own terms, such as "svm − rf"."""
    text = unparse(quantity)
    calls = [call for call in outermost(quantity, is_aggregate) if isinstance(call, s.Call)]
    for call, label in zip(calls, side_labels(calls), strict=False):
        text = text.replace(unparse(call), label if call.function == "mean" else f"{call.function}({label})")
    return text.replace(" - ", " − ")


def side_labels(calls: Sequence[s.Call]) -> list[str]:
    """`svm` and `rf`, for two aggregates that differ only in `model = "svm"` and `model = "rf"`."""
    if len(calls) != 2 or len({unparse(call._replace(filter=None)) for call in calls}) != 1:
        return []
    first, second = ({unparse(part): part for part in conjuncts(call.filter)} for call in calls)
    labels = []
    for own, other in ((first, second), (second, first)):
        match [part for text, part in own.items() if text not in other]:
            case [s.Operation("=", (s.Name(), s.Constant(value=str(value))))] if value.strip():
                labels.append(value)
            case [s.Operation("=", (s.Name() as name, s.Constant(value=value)))]:
                labels.append(f"{unparse(name)} {unparse_value(value)}")
            case _:
                return []
    return labels


def conjuncts(term: s.Expression | None) -> Sequence[s.Expression]:
    if isinstance(term, s.Operation) and term.operator == "and":
        return term.operands
    return [term or s.Constant(True, "true", NOWHERE)]


def estimate_in_words(estimate: Estimate, about: Estimated) -> str:
    """ "svm − rf = +0.016 (95%: 0.012 to 0.021), 5 pairs by seed"."""
    value, interval = _figures(estimate, about, _decimals(estimate, about))
    group = ", ".join(f"{name} = {cell(value)}" for name, value in estimate.group.items())
    lead = f"{group}: " if group else ""
    spread = f"{level_in_words(about)}: {interval}" if interval else f"no interval: {estimate.reason}"
    return f"{lead}{about.quantity} = {value} ({spread}), {units_in_words(estimate.units, about)}"


def estimate_figures(estimate: Estimate, about: Estimated) -> str:
    """ "+0.016 (0.012 to 0.021), n=5"."""
    value, interval = _figures(estimate, about, _decimals(estimate, about))
    return f"{value} ({interval or 'no interval'}), n={estimate.units:,}"


def finding_in_words(verdict: Verdict) -> str | None:
    """The estimate that decided the verdict or, if it is inconclusive, the one that is furthest from it."""
    if not verdict.confidence:
        return None
    deciding = [estimate for estimate in verdict.estimates if estimate.outcome == verdict.verdict]
    chosen = max(deciding, key=lambda estimate: estimate.needed or 0)
    text = cell(estimate_in_words(chosen, verdict.confidence))
    groups = len(verdict.estimates)
    return f"{text}; {verdict.verdict} in {len(deciding):,} of {groups:,} groups" if groups > 1 else text


def level_in_words(about: Estimated) -> str:
    return f"{about.percent:g}%{' anytime' * about.anytime}"


def correction_in_words(percent: float, groups: int) -> str:
    return (
        f"Among {groups:,} groups, one falsifies only at {corrected_level(percent / 100, groups) * 100:.4g}%"
    )


def units_in_words(count: int, about: Estimated, with_column: bool = True) -> str:
    paired = about.paired and about.sides > 1
    text = counted(count, "pair" if paired else "unit" if about.unit else "row")
    text += " a side" * (about.sides > 1 and not paired)
    return f"{text} by {about.unit}" if about.unit and with_column else text


def _decimals(estimate: Estimate, about: Estimated) -> int | None:
    """As many as the interval's width calls for, and more if an end would round to the boundary."""
    if estimate.low is None or estimate.high is None:
        return None
    decimals = -math.floor(math.log10((estimate.high - estimate.low) / 6 or 1))
    ends = [(end, boundary) for end in (estimate.low, estimate.high) for boundary in about.boundaries]
    for _ in range(3):
        decimals += any(x != y and round(x, decimals) == round(y, decimals) for x, y in ends)
    return decimals


def _figures(estimate: Estimate, about: Estimated, decimals: int | None) -> tuple[str, str | None]:
    """The value, and its interval. A difference always shows its sign."""
    value, low, high = estimate.value, estimate.low, estimate.high
    sign = "+" if about.sides > 1 and " − " in about.quantity else ""
    if value is None or low is None or high is None or decimals is None:
        return "missing" if value is None else f"{value:{sign}.4g}", None
    size = math.floor(math.log10(max(abs(low), abs(high)) or 1))
    form = f"z,.{max(decimals, 0)}f" if -5 < size < 12 else f"z.{max(decimals + size, 1)}e"
    return f"{value:{sign}{form}}", f"{low:{form}} to {high:{form}}"


def drawn_intervals(estimates: Sequence[Estimate], about: Estimated, paint: Paint) -> Iterator[str]:
    """A line for each group, all on one scale, and under them the boundary's value."""
    shown = in_reading_order(estimates, lambda estimate: estimate.group.values())
    if len(shown) > MOST_DRAWN:
        shown = sorted(shown, key=lambda estimate: worst_first(estimate.outcome, None, None))[:MOST_DRAWN]
    points = [x for e in shown for x in (e.value, e.low, e.high) if x is not None] + about.boundaries
    start, span = min(points) / 2, (max(points) / 2 - min(points) / 2) or 1  # halved, lest it overflow

    def at(x: float) -> int:
        return round((x / 2 - start) / span * (_AXIS - 1))

    wanted = (_decimals(estimate, about) for estimate in shown)
    rows, decimals = [], max((each for each in wanted if each is not None), default=None)
    for estimate in shown:
        axis = [" "] * _AXIS
        if estimate.low is not None and estimate.high is not None:
            low, high = at(estimate.low), at(estimate.high)
            axis[low : high + 1] = "─" * (high - low + 1)
        for boundary in about.boundaries:
            # An end may share the boundary's character without reaching it.
            crosses = (
                estimate.low is not None
                and estimate.high is not None
                and estimate.low <= boundary <= estimate.high
            )
            axis[at(boundary)] = "┼" if crosses else "│"
        if estimate.value is not None:
            axis[at(estimate.value)] = "●"
        value, interval = _figures(estimate, about, decimals)
        group = cut(", ".join(cell(each) for each in estimate.group.values()), _WIDEST_GROUP)
        rows.append((group, "".join(axis), value, f"({interval or 'no interval'})", estimate))
    widths = [max(len(str(row[n])) for row in rows) for n in range(4)]
    indent = widths[0] + 2 if widths[0] else 0
    for group, line, value, interval, estimate in rows:
        text = group.ljust(indent) + paint(line, estimate.outcome)
        if estimate.group:
            bound = "at least" if estimate.low is None else "about"
            needs = f", needs {bound} {estimate.needed:,}" if estimate.needed else ""
            text += f"  {value:>{widths[2]}} {interval:{widths[3]}}"
            text += f"  n={estimate.units:,}  {estimate.outcome}{needs}"
        yield text.rstrip()
    scale = ""
    for boundary in sorted(about.boundaries):
        label = f"{boundary:zg}"
        scale = scale.ljust(max(indent + at(boundary) - len(label) // 2, len(scale) + bool(scale))) + label
    yield scale
    if len(estimates) > len(shown):
        yield f"… and {counted(len(estimates) - len(shown), 'more group')}; --json has them all."
