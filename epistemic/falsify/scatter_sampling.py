"""Takes a bounded sample of rows or groups for a scatter plot, and lays them along one column."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.estimate_text import conjuncts
from epistemic.falsify.group_order import in_reading_order
from epistemic.falsify.parsed_clauses import columns_in
from epistemic.falsify.plots import LARGEST_DRAWN, Point, Role, Scatter
from epistemic.falsify.trial_counting import as_json
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.table import column_key
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse

MOST_POINTS: dict[Role, int] = {"failed": 500, "passed": 400, "run": 400, "failed beyond": 100, "beyond": 100}
MOST_CATEGORIES = 8
_LETTERS_ACROSS = 44


class Axis(NamedTuple):
    """A candidate for the x axis."""

    label: str
    sql: str
    scope: Sequence[s.Expression] = ()
    """The parts of the scope that are about this column alone."""
    in_scope_sql: str = "true"
    is_ordered: bool = False
    """Lines may join its points."""
    leads: bool = False
    """It comes before the columns of the scope."""
    is_scale: bool = False
    """Its numbers keep their distances, however few they are."""


class Sample(NamedTuple):
    rows: list[dict[str, Any]]
    """Each has `r`, `role`, `y`, `side`, `line`, and for each axis `x0`, `within0`, `x1`, …."""
    totals: dict[Role, int]

    @property
    def is_whole(self) -> bool:
        return len(self.rows) == sum(self.totals.values())


def axis_of(
    compiled: CompiledClause, term: s.Expression, is_ordered: bool = False, leads: bool = False
) -> Axis:
    """For a plot of rows."""
    with compiled.unshown():
        sql = compiled.sql(term, compiled.ordering_type(term) if is_ordered else compiled.key_type(term))
    own = {column_key(term.text)} if isinstance(term, s.Name) else None
    parts = conjuncts(compiled.clause.scope) if compiled.clause.scope else ()
    scope = [part for part in parts if set(map(column_key, columns_in(part))) == own]
    return Axis(
        unparse(term), sql, scope, " AND ".join(map(compiled.scope_for, scope)) or "true", is_ordered, leads
    )


def axis_columns(axes: Sequence[Axis]) -> dict[str, str]:
    return {
        f"{name}{n}": sql
        for n, axis in enumerate(axes)
        for name, sql in (("x", axis.sql), ("within", axis.in_scope_sql))
    }


def take_sample(database: DuckDB, select: str, names: Sequence[str]) -> Sample:
    """`select` gives `r`, `role`, `y` and these columns. Each role keeps its first row and its extremes."""
    table, names = database.fresh_name("points"), ["r", "role", "y", *names]
    listed = ", ".join(names)
    database.rows(f"CREATE TABLE {table} AS SELECT {listed} FROM ({select}) WHERE role IS NOT NULL")
    rows, totals = [], {}
    for role, total, *kept in database.rows(
        f"SELECT role, count(*), min(rowid), arg_min(rowid, y), arg_max(rowid, y) FROM {table} GROUP BY role"
    ):
        totals[role] = total
        first = f"rowid IN ({', '.join(str(each) for each in kept if each is not None)}) DESC"
        rows += database.rows(
            f"SELECT {listed} FROM {table} WHERE role = '{role}' "
            f"ORDER BY {first}, hash(r), side LIMIT {MOST_POINTS[role]}"
        )
    database.rows(f"DROP TABLE {table}")
    found = [dict(zip(names, row, strict=True)) for row in rows]
    found.sort(key=lambda row: (row["r"] or 0, row["side"]))
    return Sample(found, {role: totals[role] for role in MOST_POINTS if role in totals})


def laid_along(blank: Scatter, sample: Sample, axes: Sequence[Axis], most: int) -> list[Scatter]:
    """A plot for each of the first axes that can place every point; with none, one in the rows' order."""
    # Of the scope's columns, the one that leaves out the most rows has the most to show.
    ranks = [sum(bool(row[f"within{n}"]) for row in sample.rows) * (not a.leads) for n, a in enumerate(axes)]
    ranked = sorted(range(len(axes)), key=ranks.__getitem__)
    plots = [plot for n in ranked if (plot := _along(blank, sample, axes[n], n))]
    if plots:
        return plots[:most]
    first = min(row["r"] or 0 for row in sample.rows)
    return [
        _with_points(blank, sample, [(row["r"] or 0) - first + 1 for row in sample.rows], joined=not axes)
    ]


def _along(blank: Scatter, sample: Sample, axis: Axis, n: int) -> Scatter | None:
    values = [row[f"x{n}"] for row in sample.rows]
    values = [None if value != value else value for value in values]  # NaN
    distinct = list(dict.fromkeys(values))
    if axis.is_ordered:
        distinct.sort(key=lambda value: (value is None, value))
    else:
        distinct = in_reading_order(distinct, lambda value: [value])
    plot = blank._replace(title=f"{blank.title}, by {axis.label}", x_label=axis.label)
    are_numbers = all(isinstance(value, float) and abs(value) <= LARGEST_DRAWN for value in distinct)
    labels = tuple(map(value_label, distinct))
    # A number that is cut short would be misread, and a slope needs a true scale.
    needs_scale = are_numbers and (axis.is_scale or max(map(len, labels)) * len(labels) > _LETTERS_ACROSS)
    if len(distinct) <= MOST_CATEGORIES and not needs_scale:
        at = {value: position for position, value in enumerate(distinct)}
        within = {at[value] for value, row in zip(values, sample.rows, strict=True) if row[f"within{n}"]}
        plot = plot._replace(
            categories=labels,
            scope=tuple((x - 0.5, x + 0.5) for x in sorted(within) if axis.scope),
        )
        return _with_points(plot, sample, [at[value] for value in values], axis.is_ordered)
    if not are_numbers:
        return None
    return _with_points(plot._replace(scope=_stretch(axis.scope)), sample, values, axis.is_ordered)


def _with_points(plot: Scatter, sample: Sample, xs: Sequence[float], joined: bool) -> Scatter:
    """A line through a sample would show rises and falls that are not in the evidence."""
    lines: dict[Any, int] = {}
    points = [
        Point(
            x,
            None if row["y"] is None or math.isnan(row["y"]) else row["y"],
            row["role"],
            row["side"],
            lines.setdefault(row["line"], len(lines))
            if joined and sample.is_whole and row["line"] is not None
            else None,
        )
        for x, row in zip(xs, sample.rows, strict=True)
    ]
    return plot._replace(points=tuple(points), totals=tuple(sample.totals.items()))


def _stretch(scope: Sequence[s.Expression]) -> tuple[tuple[float, float], ...]:
    """The range that these parts of a scope allow. Nothing, unless each is a plain bound."""
    low, high = -math.inf, math.inf
    for part in scope:
        match part:
            case s.Operation("<" | "<=" | ">" | ">=" as sign, (s.Name(), s.Constant(int(x) | float(x)))):
                is_upper = sign[0] == "<"
            case s.Operation("<" | "<=" | ">" | ">=" as sign, (s.Constant(int(x) | float(x)), s.Name())):
                is_upper = sign[0] == ">"
            case _:
                return ()
        low, high = (low, min(high, x)) if is_upper else (max(low, x), high)
    return ((low, high),) if scope and low <= high else ()


def value_label(value: Any) -> str:
    value = as_json(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "missing" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def group_label(group: Mapping[str, Any]) -> str:
    """`digits, frac 0.1`: a word speaks for itself, and a number does not."""
    return ", ".join(
        value if isinstance(value, str) else f"{name} {value_label(value)}" for name, value in group.items()
    )
