"""Plots a clause's trials against its boundary. Each is marked by the very SQL that judged it."""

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
from epistemic.falsify.interval_decisions import Boundary
from epistemic.falsify.intervals import Interval
from epistemic.falsify.parsed_clauses import NOWHERE, columns_in, is_trend, terms
from epistemic.falsify.plots import MOST_ROWS, IntervalRow, Intervals, Plot, Scatter
from epistemic.falsify.run_plots import run_plots
from epistemic.falsify.scatter_sampling import (
    Axis,
    axis_columns,
    axis_of,
    group_label,
    laid_along,
    take_sample,
    value_label,
)
from epistemic.falsify.trial_counting import Trials, as_json
from epistemic.falsify.verdicts import OUTCOMES, Estimate, Verdict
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
    if isinstance(trials, EstimatedTrials):
        return [_estimates(verdict, trials.boundary), *run_plots(trials)]
    measure = _measure(trials.compiled)
    if not verdict.aggregate:
        return [*_scatters(trials, measure, _row_axes(verdict, trials.compiled))]
    if measure.boundary and verdict.trials <= MOST_ROWS:
        return [_groups(trials, measure), *run_plots(trials)]
    groups = _scatters(trials, measure, _group_axes(trials.compiled)) if trials.compiled.groups else []
    return [*groups, *run_plots(trials)]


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


def _groups(trials: Trials, measure: _Measure) -> Intervals:
    compiled = trials.compiled
    names = [key.name.text for key in compiled.groups]
    order = ", ".join(trials.stages.keys[1:]) if compiled.clause.steps_are_groups else "r"
    found = trials.database.rows(
        f"SELECT outcome, y{''.join(f', v{n}' for n in range(len(names)))} "
        f"FROM {trials.with_figures({'y': measure.sql})} "
        f"WHERE inside AND trial AND outcome IS NOT NULL ORDER BY {order}"
    )
    rows = [
        IntervalRow(
            group_label(dict(zip(names, map(as_json, keys), strict=True))),
            value_label(value and float(f"{value:.6g}")),
            "falsified" if failed else "survived",
            value,
        )
        for failed, value, *keys in found
    ]
    title = f"Each {', '.join(names)} against the boundary" if names else "The value against the boundary"
    return Intervals(title, measure.label or "", tuple(rows), measure.boundary, measure.decides)


def _falls_short_of_the_correction(estimate: Estimate, boundary: Boundary) -> bool:
    """Its interval, as drawn, lies wholly past the boundary, and yet it is inconclusive."""
    if estimate.low is None or estimate.high is None or estimate.outcome != "inconclusive":
        return False
    return boundary.outcome(Interval(estimate.low, estimate.high)) == "falsified"


def _estimates(verdict: Verdict, boundary: Boundary) -> Intervals:
    about, estimates, notes = verdict.confidence, verdict.estimates, []
    assert about
    worst = sorted(range(len(estimates)), key=lambda n: OUTCOMES.index(estimates[n].outcome))
    shown = [estimates[n] for n in sorted(worst[:MOST_ROWS])]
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
