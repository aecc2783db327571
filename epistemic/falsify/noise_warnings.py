"""Warnings about noise: a difference within it, and rows that are not the independent units they seem."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import duckdb

from epistemic.audit.recorded_verdicts import WITHIN_NOISE
from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.column_roles import is_repeat, is_run, is_step, is_surely_run
from epistemic.falsify.estimate_text import describe, estimate_in_words
from epistemic.falsify.estimated_trials import EstimatedTrials
from epistemic.falsify.parsed_clauses import terms
from epistemic.falsify.trial_counting import FAILED, Trials
from epistemic.falsify.verdicts import Doubt, Outcome
from epistemic.importers.evidence.cell_types import TypedColumn
from epistemic.importers.evidence.table_selection import FILE
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import counted
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse, unparse_column

_MOST_GROUPS = 1000  # to check for noise in a clause that did not ask for it
_MOST_CANDIDATES = 3


def compares_means(compiled: CompiledClause) -> bool:
    return any(
        isinstance(term, s.Call) and term.function == "mean" for term in terms(compiled.clause.outcome)
    )


def noise_doubts(trials: Trials, outcome: Outcome) -> Iterator[Doubt]:
    """For a clause without `confidence`: what the same clause would find with 95% confidence."""
    compiled = trials.compiled
    if not (compiled.clause.is_aggregate and compares_means(compiled)):
        return
    if trials.database.row(f"SELECT count(*) FROM {trials.sql} WHERE inside")[0] > _MOST_GROUPS:
        return
    try:
        clause = replace(compiled.clause, confidence=s.Confidence(95))
        estimated = EstimatedTrials(CompiledClause(clause, compiled.evidence, compiled.tables))
        if estimated.plan.method not in ("one mean", "two means", "pairs"):
            return
        estimated.count()
    except (EpistemicError, duckdb.Error):  # it is not one comparison of means, or a variance overflows
        return
    # Values that never vary are exact. One value a side can't tell a difference from noise.
    noisy = [
        estimate
        for estimate in estimated.estimates
        if estimate.outcome == "inconclusive"
        and (estimate.low is not None or (estimate.units == 1 and estimated.plan.method != "one mean"))
    ]
    if outcome == "falsified":
        failed = trials.first(FAILED, _MOST_GROUPS)
        groups = [list(example.values.values())[: len(compiled.groups)] for example in failed]
        noisy = [estimate for estimate in noisy if list(estimate.group.values()) in groups]
        noisy = noisy if len(noisy) == len(groups) else []
    if noisy:
        finding = estimate_in_words(noisy[0], describe(estimated), with_group=True)
        advice = "To have the verdict allow for noise, add `with 95% confidence`."
        yield Doubt(f"This is {WITHIN_NOISE}. {finding}. {advice}", "any", f"the result is {WITHIN_NOISE}")
    if estimated.plan.method != "one mean":
        yield from unit_doubts(estimated, suggest_pairs=bool(noisy))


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
