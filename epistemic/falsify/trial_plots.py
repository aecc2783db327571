"""Plots a clause's trials against its boundary. Each is marked by the very SQL that judged it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.compared_quantity import comparison_in
from epistemic.falsify.estimate_text import (
    correction_in_words,
    estimate_figures,
    level_in_words,
    quantity_in_words,
)
from epistemic.falsify.estimated_trials import EstimatedTrials
from epistemic.falsify.group_order import in_reading_order, worst_first
from epistemic.falsify.interval_decisions import Boundary
from epistemic.falsify.intervals import Interval
from epistemic.falsify.parsed_clauses import NOWHERE, columns_in, is_trend, terms
from epistemic.falsify.plots import MOST_ROWS, IntervalRow, Intervals, Plot, Scatter
from epistemic.falsify.run_plots import Group, groups_of, run_plots
from epistemic.falsify.scatter_sampling import (
    Axis,
    axis_columns,
    axis_of,
    group_label,
    laid_along,
    take_sample,
    value_label,
)
from epistemic.falsify.trial_counting import Trials
from epistemic.falsify.verdicts import Estimate, Verdict
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import NUMBER
from epistemic.query.language.unparse import unparse

_MOST_PANELS = 2
CORRECTED = "so an interval that is drawn wholly past the boundary can still be inconclusive."


class _Measure(NamedTuple):
    """The number that a clause turns on."""

    label: str | None = None
    sql: str = "NULL::DOUBLE"
    boundary: Boundary | None = None
    decides: bool = False
    """The clause has no other test."""
    is_trend: bool = False


def plots_of(verdict: Verdict, trials: Trials) -> list[Plot]:
    """The trials first; then, if a trial is a group, the runs behind them."""
    plots = _plots(verdict, trials)
    if plots and verdict.undecided:  # a run that diverged to NaN must not vanish without a word
        note = f"Undecided, and not drawn: {verdict.undecided:,}."
        plots[0] = plots[0]._replace(notes=(*plots[0].notes, note))
    return plots


def _plots(verdict: Verdict, trials: Trials) -> list[Plot]:
    if isinstance(trials, EstimatedTrials):
        runs = run_plots(trials, groups_of(trials, trials.sql, "estimate"), trials.boundary)
        return [_estimates(verdict, trials.boundary), *runs]
    measure = _measure(trials.compiled)
    if not verdict.aggregate:
        return [*_scatters(trials, measure, _row_axes(verdict, trials.compiled))]
    groups = groups_of(trials, trials.with_figures({"y": measure.sql}), "y")
    runs = run_plots(trials, groups, measure.boundary if measure.decides else None)
    if measure.boundary and verdict.trials <= MOST_ROWS:
        return [_values(groups, measure), *runs]
    scatters = _scatters(trials, measure, _group_axes(trials.compiled)) if trials.compiled.groups else []
    return [*scatters, *runs]


def _measure(compiled: CompiledClause) -> _Measure:
    """That of the whole outcome or, failing that, of its first test that compares numbers."""
    outcome = compiled.clause.outcome
    with compiled.unshown():
        for term in _tests(outcome):
            with suppress(EpistemicError):
                if is_trend(term):
                    (value,) = s.parts_of(term)
                    return _Measure(unparse(value), compiled.compared(value, NUMBER), is_trend=True)
                value, boundary = comparison_in(term, compiled)
                sql = compiled.compared(value, NUMBER)
                return _Measure(quantity_in_words(value), sql, boundary, term is outcome)
    return _Measure()


def _tests(term: s.Expression | None) -> list[s.Expression]:
    if not isinstance(term, s.Operation):
        return []
    if term.operator == "not" and any(map(is_trend, terms(term))):
        return _tests(term.operands[0])
    is_compound = term.operator in ("and", "or", "not")
    return [term, *(test for part in term.operands for test in _tests(part) if is_compound)]


def _row_axes(verdict: Verdict, compiled: CompiledClause) -> list[Axis]:
    """The order, the column that explains the counterexamples, and those of the scope."""
    clause = compiled.clause
    if clause.along:
        return [axis_of(compiled, clause.along, is_ordered=True)]
    if compiled.trend_columns:
        return []
    explaining = [proposal.column for proposal in verdict.proposals[:1] if proposal.column]
    names = [*explaining, *columns_in(clause.scope)] or columns_in(*clause.per)
    axes = []
    for name in dict.fromkeys(names):
        with suppress(EpistemicError):  # the clause reads it as another type
            axes.append(axis_of(compiled, s.Name(name, False, NOWHERE), leads=name in explaining))
    return [axis for n, axis in enumerate(axes) if axis.sql not in [each.sql for each in axes[:n]]]


def _group_axes(compiled: CompiledClause) -> list[Axis]:
    label = unparse(compiled.groups[-1].name)
    return [Axis(label, compiled.shown[label], is_ordered=compiled.clause.steps_are_groups)]


def _scatters(trials: Trials, measure: _Measure, axes: Sequence[Axis]) -> list[Scatter]:
    compiled, clause = trials.compiled, trials.compiled.clause
    per = [f"key{n}" if clause.is_aggregate else key.sql for n, key in enumerate(compiled.per)]
    series = ["inside", *per, *["t"] * (not clause.along and not clause.is_aggregate)]
    line = f"hash({', '.join(series)})" if measure.is_trend else "NULL"
    columns = {"side": "0", "line": line, **axis_columns(axes)}
    roles = [
        "WHEN inside AND trial AND outcome THEN 'failed'",
        "WHEN inside AND trial AND NOT outcome THEN 'passed'",
    ]
    if not clause.is_aggregate:  # a group beyond the scope pools unlike conditions
        roles.append("WHEN NOT inside AND trial AND outcome THEN 'failed beyond'")
        roles.append("WHEN NOT inside AND trial AND NOT outcome THEN 'beyond'")
    if measure.is_trend:  # the first value is no trial, but the second is compared with it
        roles.append("WHEN inside AND y IS NOT NULL THEN 'run'")
    source = trials.with_figures({"y": measure.sql, **columns})
    if clause.is_aggregate:  # the fifth group is at 5, wherever its first row is
        source = f"(SELECT * REPLACE (row_number() OVER (ORDER BY r) AS r) FROM {source} WHERE inside)"
    sample = take_sample(
        trials.database, f"SELECT *, CASE {' '.join(roles)} END AS role FROM {source}", [*columns]
    )
    if not sample.rows:
        return []
    noun = "group" if clause.is_aggregate else "row"
    blank = Scatter(
        "Each trial",
        f"{noun}s, in the order of the evidence",
        measure.label,
        points=(),
        totals=(),
        boundary=measure.boundary,
        boundary_decides=measure.decides,
        sides=("no trial",),
    )
    return laid_along(blank, sample, axes, _MOST_PANELS)


def _values(groups: Sequence[Group], measure: _Measure) -> Intervals:
    decided = [group for group in groups if group.outcome != "inconclusive"]
    rows = [
        IntervalRow(group_label(g.keys), _figure(g.value, measure.boundary), g.outcome, g.value)
        for g in in_reading_order(decided, lambda group: group.keys.values())
    ]
    names = ", ".join(groups[0].keys)
    title = f"Each {names} against the boundary" if names else "The value against the boundary"
    return Intervals(title, measure.label or "", tuple(rows), measure.boundary, measure.decides)


def _figure(value: float | None, boundary: Boundary | None) -> str:
    """Six digits, or all of them if those would lie on the other side of the boundary."""
    if value is None or boundary is None or not math.isfinite(value):
        return value_label(value)
    rounded = float(f"{value:.6g}")
    is_alike = boundary.outcome(Interval(rounded, rounded)) == boundary.outcome(Interval(value, value))
    return value_label(rounded) if is_alike else repr(value)


def _falls_short_of_the_correction(estimate: Estimate, boundary: Boundary) -> bool:
    """Its interval, as drawn, lies wholly past the boundary, and yet it is inconclusive."""
    if estimate.low is None or estimate.high is None or estimate.outcome != "inconclusive":
        return False
    return boundary.outcome(Interval(estimate.low, estimate.high)) == "falsified"


def _estimates(verdict: Verdict, boundary: Boundary) -> Intervals:
    about, estimates, notes = verdict.confidence, verdict.estimates, []
    assert about
    worst = sorted(
        enumerate(estimates), key=lambda each: worst_first(each[1].outcome, each[1].value, boundary)
    )
    shown = in_reading_order([e for _, e in sorted(worst[:MOST_ROWS])], lambda e: e.group.values())
    if len(shown) < len(estimates):
        notes.append(f"{len(shown)} of {len(estimates):,} groups are drawn: those that fared worst.")
    if any(_falls_short_of_the_correction(estimate, boundary) for estimate in shown):
        notes.append(f"{correction_in_words(about.percent, len(estimates))}, {CORRECTED}")
    rows = [
        IntervalRow(group_label(e.group), estimate_figures(e, about), e.outcome, e.value, e.low, e.high)
        for e in shown
    ]
    title = f"{level_in_words(about)} interval{'s' * (len(rows) > 1)} against the boundary"
    return Intervals(title, about.quantity, tuple(rows), boundary, notes=tuple(notes))
