"""Finds conditions on one column that separate a sample of counterexamples from passed trials."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.column_roles import is_label
from epistemic.falsify.parsed_clauses import NOWHERE, columns_in, comparison
from epistemic.falsify.trial_counting import FAILED, PASSED, Trials
from epistemic.falsify.verdicts import Tally
from epistemic.importers.evidence.cell_types import CellType, TypedColumn
from epistemic.importers.evidence.table import column_key
from epistemic.query.language import syntax as s

_SAMPLE = 2000
_WATCHED = 50  # counterexamples at which to see whether a column has just changed
_MOST_EXCLUDED = 3
# A condition separates if it keeps most passed trials, or if what it leaves out often fails.
_MOST, _OFTEN = 0.5, 0.25
_LIKELIEST_FLUKE = 0.34  # the chance that all counterexamples fall among the excluded trials by luck


class ScopeCandidate(NamedTuple):
    score: float
    condition: s.Expression


class _Sample(NamedTuple):
    size: int
    first_rows: Sequence[int]
    values: dict[TypedColumn, Counter[Any]]
    """Without the missing ones."""


def rankings(trials: Trials, tally: Tally) -> Iterator[list[ScopeCandidate]]:
    """Each column's best condition, in order of score.

    If the sample left counterexamples out, a second ranking adds their least and greatest values.
    """
    readings = _separating_readings(trials)
    if not readings or tally.trials == tally.counterexamples:
        return
    failed, passed = _sample(trials, readings, FAILED), _sample(trials, readings, PASSED)

    def best_of(candidates: Iterable[TypedColumn]) -> dict[TypedColumn, ScopeCandidate]:
        rate = tally.counterexamples / tally.trials
        each = {reading: list(_conditions(reading, failed, passed, rate)) for reading in candidates}
        return {reading: max(ideas, key=lambda idea: idea.score) for reading, ideas in each.items() if ideas}

    found = best_of(reading for reading in readings if failed.values[reading].total() == failed.size)
    yield _ranked(trials, found, failed.first_rows)
    if found and tally.counterexamples > failed.size:
        extremes = ", ".join(f"[min({slot}), max({slot})]" for slot in map(trials.evidence.slots.get, found))
        ends = trials.database.row(f"SELECT {extremes} FROM {trials.sql} WHERE {FAILED}")
        for reading, both in zip(found, ends, strict=True):
            failed.values[reading].update(both)
        yield _ranked(trials, best_of(found), failed.first_rows)


def _ranked(
    trials: Trials, found: dict[TypedColumn, ScopeCandidate], failed_rows: Sequence[int]
) -> list[ScopeCandidate]:
    """A column that changes just as the claim fails is more likely an effect than a condition."""
    if len(found) < 2:
        return list(found.values())
    scored = (
        ScopeCandidate(score * (1 - moved / 4), condition)
        for (score, condition), moved in zip(
            found.values(), _change_rates(trials, found, failed_rows), strict=True
        )
    )
    return sorted(scored, key=lambda idea: -idea.score)


def can_be_scope(column: TypedColumn, compiled: CompiledClause) -> bool:
    """A scope on a seed, a run's name, a time stamp or the clause's unit would only hide the bad runs."""
    units = [column_key(name.text) for name in compiled.clause.units]
    return not (is_label(column.column) or column.kind is CellType.DATE or column_key(column.column) in units)


def _separating_readings(trials: Trials) -> list[TypedColumn]:
    """The columns that a scope could turn on. To scope by the outcome itself would say nothing."""
    compiled, evidence = trials.compiled, trials.evidence
    names = columns_in(compiled.clause.outcome)
    # A column may be named in several ways, as `acc`, `metrics.acc` and `either(acc, score)`.
    spellings = (column for name in names for table in compiled.tables for column in table.spellings(name))
    outcome = set(map(column_key, (*names, *spellings)))
    loaded = [
        reading
        for reading in evidence.slots
        if all(reading in evidence.wanted[table] for table in compiled.tables)
        and not (reading.spread or isinstance(reading.column, s.Either))
    ]
    order = {column: n for n, column in enumerate(compiled.tables[0].columns)}
    return [
        reading
        for reading in sorted(loaded, key=lambda reading: order.get(reading.column, len(order)))
        if (
            reading in compiled.group_columns
            if compiled.clause.is_aggregate
            else column_key(reading.column) not in outcome
        )
        and can_be_scope(reading, compiled)
        and reading not in evidence.with_unparsable_cells
        and reading.kind is evidence.profile(reading.column, compiled.tables).only
        and reading.column.count("[") == reading.column.count("]")  # or no clause could name it
    ]


def _sample(trials: Trials, readings: Sequence[TypedColumn], which: str) -> _Sample:
    slots = ", ".join(trials.evidence.slots[reading] for reading in readings)
    found = trials.database.rows(f"SELECT r, {slots} FROM {trials.sql} WHERE {which} LIMIT {_SAMPLE}")
    rows, *columns = zip(*found, strict=True)
    values = dict(zip(readings, map(Counter, columns), strict=True))
    for counted in values.values():
        del counted[None]
    return _Sample(len(rows), rows[:_WATCHED], values)


def _change_rates(trials: Trials, readings: Collection[TypedColumn], rows: Sequence[int]) -> list[float]:
    """For each column, the share of these rows at which it differs from the row before."""
    slots = ", ".join(trials.evidence.slots[reading] for reading in readings)
    wanted = ", ".join(f"{r - 1}, {r}" for r in rows)
    found = trials.database.rows(
        f"SELECT rowid, {slots} FROM evidence WHERE rowid BETWEEN {min(rows) - 1} AND {max(rows)} "
        f"AND rowid IN ({wanted})"
    )
    values = {r: rest for r, *rest in found}
    return [
        sum(values[r][n] != values[r - 1][n] for r in rows if r) / len(rows) for n in range(len(readings))
    ]


def _conditions(
    reading: TypedColumn, failed: _Sample, passed: _Sample, failure_rate: float
) -> Iterator[ScopeCandidate]:
    """Conditions that no counterexample meets, each scored by the share of passed trials that meet it."""
    bad, good = failed.values[reading], passed.values[reading]
    name = s.Name(reading.column, True, NOWHERE)
    ideas: list[tuple[list[Any], s.Expression, int]] = []  # values kept, the condition, and how many it lists
    if reading.kind is CellType.NUMBER:
        least, most = min(bad), max(bad)
        if math.isinf(least) or math.isinf(most):
            return
        if below := [value for value in good if -math.inf < value < least]:
            ideas.append((below, comparison("<=", name, max(below)), 1))
        if above := [value for value in good if most < value < math.inf]:
            ideas.append((above, comparison(">=", name, min(above)), 1))
    fold = str.lower if reading.kind is CellType.TEXT else float
    repeats = len(bad.keys() | good.keys()) * 3 <= (bad.total() + good.total()) * 2  # unlike a row number
    excluded = {fold(value): value for value in bad} if repeats else {}
    if 0 < len(excluded) <= _MOST_EXCLUDED:
        others = [value for value in good if fold(value) not in excluded]
        ideas.append((others, _none_of(name, reading.kind, sorted(excluded.values())), len(excluded)))
    for values, condition, listed in ideas:
        kept = sum(map(good.__getitem__, values))
        fluke = (1 - kept / (failed.size + passed.size)) ** failed.size
        share = kept / passed.size
        failing = failure_rate / (1 - share * (1 - failure_rate))
        if kept and (share >= _MOST or failing >= _OFTEN) and fluke <= _LIKELIEST_FLUKE:
            yield ScopeCandidate(share * 0.8 ** (listed - 1), condition)


def _none_of(name: s.Name, kind: CellType, values: Sequence[Any]) -> s.Expression:
    if kind is CellType.TRUTH:
        return s.Operation("not", (name,), NOWHERE) if values[0] else name
    if len(values) == 1:
        return comparison("!=", name, *values)
    return s.Operation("not", (comparison("in", name, *values),), NOWHERE)
