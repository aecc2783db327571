"""Warnings about noise: a difference within it, and rows that are not the independent units they seem."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import duckdb

from epistemic.audit.recorded_verdicts import WITHIN_NOISE
from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.column_roles import is_repeat, is_run, is_step, is_surely_run
from epistemic.falsify.compared_quantity import without_ratio
from epistemic.falsify.estimate_text import correction_in_words, describe, estimate_in_words
from epistemic.falsify.estimated_trials import EstimatedTrials
from epistemic.falsify.parsed_clauses import terms
from epistemic.falsify.trial_counting import FAILED, PASSED, Trials, as_json
from epistemic.falsify.verdicts import Doubt, Estimate, Outcome
from epistemic.importers.evidence.cell_types import TypedColumn
from epistemic.importers.evidence.table_selection import FILE
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import counted
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse, unparse_column

_MOST_GROUPS = 1000  # to check for noise in a clause that did not ask for it
_MOST_CANDIDATES = 3

_GroupKey = tuple[Any, ...]


def compares_means(compiled: CompiledClause) -> bool:
    return any(
        isinstance(term, s.Call) and term.function == "mean" for term in terms(compiled.clause.outcome)
    )


def noise_doubts(trials: Trials, outcome: Outcome) -> Iterator[Doubt]:
    """For a clause without `confidence`: what its comparisons of means would find with 95% confidence."""
    compiled = trials.compiled
    if not (compiled.clause.outcome and compiled.clause.is_aggregate and compares_means(compiled)):
        return
    if trials.database.row(f"SELECT count(*) FROM {trials.sql} WHERE inside")[0] > _MOST_GROUPS:
        return
    parts = dict(_estimated_parts(compiled, compiled.clause.outcome))
    estimated = {part: each for part, each in parts.items() if each}
    noisy = {part: _noisy_groups(each) for part, each in estimated.items()}
    left_open = _groups_left_open(compiled, list(parts), noisy, outcome) if any(noisy.values()) else ()
    found = [
        (estimated[part], estimate)
        for part, groups in noisy.items()
        for key, estimate in groups.items()
        if key in left_open
    ]
    if found:
        each, estimate = found[0]
        finding = estimate_in_words(estimate, describe(each))
        if outcome == "falsified" and len(each.groups) > 1:
            finding += f". {correction_in_words(95, len(each.groups))}"
        advice = "To have the verdict allow for noise, add `with 95% confidence`"
        if each.compiled.clause.outcome != compiled.clause.outcome:
            advice += f" to `{unparse(each.compiled.clause.outcome or compiled.clause.outcome)}` alone"
        yield Doubt(f"This is {WITHIN_NOISE}. {finding}. {advice}.", "any", f"the result is {WITHIN_NOISE}")
    two_sided = (each for each in estimated.values() if each.plan.method != "one mean")
    yield from dict.fromkeys(doubt for each in two_sided for doubt in unit_doubts(each, bool(found)))


def _estimated_parts(
    compiled: CompiledClause, term: s.Expression
) -> Iterator[tuple[s.Expression, EstimatedTrials | None]]:
    """The parts that `and`, `or` and `not` join. Each that compares means comes with its estimates."""
    estimated = None
    with suppress(EpistemicError, duckdb.Error):  # it is not one comparison, or a variance overflows
        clause = replace(compiled.clause, outcome=without_ratio(term), confidence=s.Confidence(95))
        trials = EstimatedTrials(CompiledClause(clause, compiled.evidence, compiled.tables))
        if trials.plan.method in ("one mean", "two means", "pairs"):
            if not trials.is_clear():
                trials.count()
            estimated = trials
    if not estimated and isinstance(term, s.Operation) and term.operator in ("and", "or", "not"):
        for operand in term.operands:
            yield from _estimated_parts(compiled, operand)
    else:
        yield term, estimated


def _noisy_groups(trials: EstimatedTrials) -> dict[_GroupKey, Estimate]:
    """Values that never vary are exact. One value a side can't tell a difference from noise."""
    return {
        tuple(estimate.group.values()): estimate
        for estimate in trials.estimates
        if estimate.outcome == "inconclusive"
        and (estimate.low is not None or (estimate.units == 1 and trials.plan.method != "one mean"))
    }


def _groups_left_open(
    compiled: CompiledClause,
    parts: Sequence[s.Expression],
    noisy: Mapping[s.Expression, Container[_GroupKey]],
    outcome: Outcome,
) -> set[_GroupKey]:
    """The groups whose outcome turns on a noisy part. There are none if another group clearly falsifies."""
    clause = replace(compiled.clause, measured=tuple(parts))
    trials = Trials(CompiledClause(clause, compiled.evidence, compiled.tables))
    assert clause.outcome
    keys = [f"v{n}" for n in range(len(compiled.groups))]
    columns = ", ".join((*keys, *(f"measured{n}" for n in range(len(parts)))))
    which = FAILED if outcome == "falsified" else PASSED
    truths = {}
    for row in trials.database.rows(f"SELECT {columns} FROM {trials.sql} WHERE {which}"):
        key = tuple(map(as_json, row[: len(keys)]))
        known = {
            part: None if key in noisy.get(part, ()) else truth
            for part, truth in zip(parts, row[len(keys) :], strict=True)
        }
        truths[key] = _truth(clause.outcome, known)
    return set() if True in truths.values() else {key for key, truth in truths.items() if truth is None}


def _truth(term: s.Expression, parts: Mapping[s.Expression, bool | None]) -> bool | None:
    """In three-valued logic, where None is unknown."""
    if term in parts:
        return parts[term]
    assert isinstance(term, s.Operation)
    truths = {_truth(operand, parts) for operand in term.operands}
    if term.operator == "not":
        return None if None in truths else False in truths
    deciding = term.operator == "or"
    return deciding if deciding in truths else None if None in truths else not deciding


class _Repeats(NamedTuple):
    """How the rows that an estimate counts fall under the values of one column, summed over the groups."""

    values: int
    values_on_both_sides: int
    rows: int
    runs: int
    """The values, counted once for each side that has them."""
    has_steps: bool
    """A column such as `step` varies within one of them."""


def unit_doubts(trials: EstimatedTrials, suggest_pairs: bool = True) -> Iterator[Doubt]:
    """Says which of `over` and `paired by` fits, where the clause has the wrong units."""
    compiled, two_sides = trials.compiled, trials.plan.method == "two means"
    if two_sides and any(group["shared_units"] for group in trials.groups):
        yield from _shared_unit_doubts(trials, suggest_pairs)
        return
    if compiled.units or not trials.groups or any(is_surely_run(key.name.text) for key in compiled.groups):
        return
    if compiled.inputs["overall"].of_rows or compiled.inputs["previous"].of_rows:
        return  # a side is made of copied rows, which keep no other columns
    grouped = [key.column.column for key in compiled.groups]
    loaded = [column for column in _loaded_columns(compiled) if column.column not in grouped]
    step = next((column for column in loaded if is_step(column.column)), None)
    told_of_steps = False
    for column in [c for c in loaded if is_run(c.column) or is_repeat(c.column)][:_MOST_CANDIDATES]:
        name, found = unparse_column(column.column), _repeats(trials, column, step)
        pairs = two_sides and found.values > 1 and found.values_on_both_sides * 2 > found.values
        if (
            found.rows >= 2 * found.runs > 0
            and (found.has_steps or is_surely_run(column.column))
            and not told_of_steps
        ):
            fit, told_of_steps = f"paired by {name}" if pairs else f"over {name}", True
            text = f"These {found.rows:,} rows look like steps of {counted(found.runs, 'run')}"
            text += f", but each counts as independent. `{fit}` counts each run once."
            yield Doubt(text, "final", f"its rows are not independent: add `{fit}`")
        elif pairs and suggest_pairs and column.column != FILE:
            yield Doubt(f"The same values of {name} are on both sides, so `paired by {name}` fits.")
        if pairs:
            return


def _shared_unit_doubts(trials: EstimatedTrials, suggest_pairs: bool) -> Iterator[Doubt]:
    """Welch's interval is too wide if the sides move together, and too narrow if they move apart."""
    first, second = (term.weight for term in trials.plan.quantity.terms)
    too_narrow = any((group["shared_covariance"] or 0) * first * second > 0 for group in trials.groups)
    if over := ", ".join(map(unparse, trials.compiled.clause.over)):
        text = f"The same values of {over} are on both sides, so `paired by {over}` fits."
    else:
        text = "The same rows are on both sides. To compare them row by row, write mean(a - b)."
    if too_narrow or suggest_pairs:
        yield Doubt(text, "final" if too_narrow else None, "its two sides are not independent")


def _loaded_columns(compiled: CompiledClause) -> list[TypedColumn]:
    """Each once, with the names of runs before seeds, and `file` last."""
    evidence = compiled.evidence
    found = {c.column: c for c in evidence.slots if all(c in evidence.wanted[t] for t in compiled.tables)}
    return sorted(found.values(), key=lambda c: (c.column == FILE, not is_run(c.column)))


def _repeats(trials: EstimatedTrials, column: TypedColumn, step: TypedColumn | None) -> _Repeats:
    slot, sides = trials.evidence.slots[column], trials.plan.sampled_columns
    steps = trials.evidence.slots[step] if step else slot
    rows = " + ".join(f"count({side})" for side in sides)
    present = " + ".join(f"(count({side}) > 0)::INTEGER" for side in sides)
    varies = " OR ".join(
        f"min({steps}) FILTER ({x} IS NOT NULL) < max({steps}) FILTER ({x} IS NOT NULL)" for x in sides
    )
    by_value = (
        f"SELECT {rows} AS rows, {present} AS sides, {varies} AS varies "
        f"FROM {trials.stages.units(*dict.fromkeys((slot, steps)))} WHERE inside AND {slot} IS NOT NULL "
        f"GROUP BY {', '.join((*trials.stages.keys, slot))}"
    )
    figures = "count(*), count_if(sides > 1), sum(rows), sum(sides), bool_or(varies)"
    row = trials.database.row(f"SELECT {figures} FROM ({by_value}) WHERE sides > 0")
    return _Repeats._make(figure or 0 for figure in row)
