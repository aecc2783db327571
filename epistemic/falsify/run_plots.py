"""Plots the runs behind an aggregate: the units of each group and side, and the rows against the scope."""

import heapq
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.compared_quantity import comparison_in
from epistemic.falsify.estimate_text import side_labels
from epistemic.falsify.group_order import in_reading_order, worst_first
from epistemic.falsify.interval_decisions import Boundary
from epistemic.falsify.parsed_clauses import (
    NOWHERE,
    columns_in,
    has_aggregate,
    is_overall,
    looks_back,
    outermost,
    terms,
)
from epistemic.falsify.plots import LARGEST_DRAWN, Plot, Point, Scatter, Strips
from epistemic.falsify.scatter_sampling import (
    MOST_POINTS,
    axis_columns,
    axis_of,
    group_label,
    laid_along,
    take_sample,
)
from epistemic.falsify.trial_counting import Trials, as_json
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import NUMBER, TRUTH, is_aggregate
from epistemic.query.language.unparse import unparse

MOST_SIDES = 4
_MOST_GROUPS = 8


class Group(NamedTuple):
    first_row: int | None
    keys: dict[str, Any]
    outcome: str
    value: float | None


def groups_of(trials: Trials, relation: str, value: str) -> list[Group]:
    """Those in the scope, in the evidence's order. `value` is the relation's column that is compared."""
    names = [key.name.text for key in trials.compiled.groups]
    keys = "".join(f", v{n}" for n in range(len(names)))
    outcomes = {True: "falsified", False: "survived", None: "inconclusive"}
    return [
        Group(r, dict(zip(names, map(as_json, own), strict=True)), outcomes[failed], y)
        for r, failed, y, *own in trials.database.rows(
            f"SELECT r, outcome, {value}{keys} FROM {relation} WHERE inside AND trial ORDER BY r"
        )
    ]


def run_plots(trials: Trials, groups: Sequence[Group], boundary: Boundary | None) -> list[Plot]:
    """`boundary` is the one that decides each group, if there is just one."""
    compiled = trials.compiled
    calls = _own_aggregates(compiled)
    if not calls or len(calls) > MOST_SIDES:
        return []
    labels = tuple(side_labels(calls) or (unparse(call.filter or call.arguments[0]) for call in calls))
    if len(set(labels)) < len(labels):
        labels = tuple(map(unparse, calls))
    are_units = not compiled.clause.steps_are_groups and not any(map(_second_column, calls))
    strips = _units(trials, calls, labels, groups, boundary) if are_units else None
    rows = None if strips and not compiled.clause.scope else _rows(trials, calls, labels)
    return [plot for plot in (strips, rows) if plot]


def _own_aggregates(compiled: CompiledClause) -> list[s.Call]:
    """Those that reduce a group's own values. Two that read the same values count once."""
    assert compiled.clause.outcome
    found = outermost(
        compiled.clause.outcome,
        lambda term: (
            is_aggregate(term) or is_overall(term) or (looks_back(term) and isinstance(term, s.Call))
        ),
    )
    calls = [
        call
        for call in found
        if isinstance(call, s.Call) and is_aggregate(call) and not call.function.startswith("count")
    ]
    return list({(unparse(c.arguments[0]), c.filter and unparse(c.filter)): c for c in calls}.values())


def _second_column(call: s.Call) -> s.Expression | None:
    """The `step` of `slope(loss by step)`, but not the fraction of a quantile."""
    return next((each for each in call.arguments[1:] if not isinstance(each, s.Constant)), None)


def _values_label(values: Sequence[s.Expression]) -> str:
    return ", ".join(dict.fromkeys(map(unparse, values)))


def _units(
    trials: Trials,
    calls: Sequence[s.Call],
    sides: tuple[str, ...],
    groups: Sequence[Group],
    boundary: Boundary | None,
) -> Strips | None:
    compiled, stages, database = trials.compiled, trials.stages, trials.database
    values = [call.arguments[0] for call in calls]
    are_shares = any(compiled.measured_type(value) is TRUTH for value in values) and not compiled.units
    if are_shares or any(compiled.measured_type(call) is not NUMBER for call in calls):
        return None
    columns = [compiled.inputs_of(call, NUMBER)[0] for call in calls]
    with_rows = (group for group in groups if group.first_row is not None)
    worst = heapq.nsmallest(_MOST_GROUPS, with_rows, lambda g: worst_first(g.outcome, g.value, boundary))
    found = in_reading_order(sorted(worst, key=lambda g: g.first_row or 0), lambda g: g.keys.values())
    if not found:
        return None
    keys = ", ".join(stages.keys)
    position = f"list_position({[group.first_row for group in found]}, r) - 1"
    placed = f"SELECT {position} AS position, {keys} FROM {trials.sql} WHERE inside AND position >= 0"
    has_value = " OR ".join(f"{column} IS NOT NULL" for column in columns)
    units = database.rows(
        stages.with_overall(
            f"SELECT position, count(*) OVER (), {', '.join(f'{column}::DOUBLE' for column in columns)} "
            f"FROM {stages.units()} AS u JOIN ({placed}) USING ({keys}) "
            f"WHERE {has_value} QUALIFY row_number() OVER (PARTITION BY position ORDER BY hash(r)) "
            f"<= {MOST_POINTS['run'] // len(found)} ORDER BY position, r"
        )
    )
    is_paired = bool(compiled.clause.paired_by) and len(columns) > 1
    every = [
        Point(value, position, "run", side, n if is_paired else None)
        for n, (position, _, *own) in enumerate(units)
        for side, value in enumerate(own)
        if value is not None and not math.isnan(value)
    ]
    points = tuple(point for point in every if abs(point.x) <= LARGEST_DRAWN)
    if not points:
        return None
    unit = ", ".join(map(unparse, compiled.clause.paired_by or compiled.clause.over)) or "row"
    notes = [f"A line joins the two sides of each {unit}."] * is_paired
    if len(units) < units[0][1]:
        notes.append(f"A sample: {len(units):,} of {units[0][1]:,} are drawn.")
    if len(found) < len(groups):
        notes.append(f"{len(found)} of {len(groups):,} groups are drawn: those that fared worst.")
    if len(points) < len(every):
        notes.append(f"Infinite or too large to draw: {len(every) - len(points):,}.")
    return Strips(
        f"The runs behind it, a point for each {unit}",
        _values_label(values),
        tuple(group_label(group.keys) for group in found),
        sides,
        points,
        tuple(notes),
    )


def _rows(trials: Trials, calls: Sequence[s.Call], sides: tuple[str, ...]) -> Scatter | None:
    """Each row's own value, against the order, the aggregate's second column or a column of the scope."""
    compiled, clause = trials.compiled, trials.compiled.clause
    values, filters, across = [], [], []
    for call in calls:
        inner = [t for t in terms(call.arguments[0]) if isinstance(t, s.Call) and is_aggregate(t)]
        last = inner[0] if has_aggregate(call.arguments[0]) else call
        picks_label = last.function in ("argmin", "argmax")
        value, *other = last.arguments[::-1] if picks_label else last.arguments or [last]
        if any(looks_back(t) or is_aggregate(t) for t in terms(value, call.filter, last.filter)):
            return None
        if compiled.measured_type(value) not in (NUMBER, TRUTH):
            return None
        values.append(value)
        filters.append([call.filter, last.filter])
        across += [each for each in other if not isinstance(each, s.Constant)]
    boundary = None
    if len(set(map(unparse, values))) == 1:
        with suppress(EpistemicError), compiled.unshown():  # for a share of `loss > 4`, the loss says more
            number, boundary = comparison_in(values[0], compiled)
            values = [number] * len(values)
    axes = [axis_of(compiled, clause.along, is_ordered=True, leads=True)] if clause.along else []
    for term in (*across[:1], *(s.Name(name, False, NOWHERE) for name in columns_in(clause.scope))):
        with suppress(EpistemicError):  # the clause reads it as another type
            axes.append(axis_of(compiled, term, leads=term in across)._replace(is_scale=term in across))
    columns = {"line": "NULL", **axis_columns(axes)}
    listed = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
    with compiled.unshown():
        selects = [
            f"SELECT r, CASE WHEN inside THEN 'run' WHEN NOT inside THEN 'beyond' END AS role, "
            f"{side} AS side, ({compiled.sql(value, compiled.measured_type(value))})::DOUBLE AS y, {listed} "
            f"FROM {trials.stages.scoped_rows} WHERE {' AND '.join(map(compiled.scope_for, own))}"
            for side, (value, own) in enumerate(zip(values, filters, strict=True))
        ]
    select = f"SELECT * FROM ({' UNION ALL '.join(selects)}) WHERE NOT isnan(y) ORDER BY r, side"
    sample = take_sample(trials.database, select, ["side", *columns])
    if not sample.rows:
        return None
    blank = Scatter(
        "Each row",
        "rows, in the order of the evidence",
        _values_label(values),
        (),
        (),
        sides=sides if sides[1:] else (),
        boundary=boundary,
        boundary_decides=False,
    )
    return laid_along(blank, sample, axes, 1)[0]
