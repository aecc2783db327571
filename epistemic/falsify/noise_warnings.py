"""Warnings about noise: a difference within it, and rows that are not the independent units they seem."""

from collections.abc import Iterator
from dataclasses import replace

import duckdb

from epistemic.audit.recorded_verdicts import WITHIN_NOISE
from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.column_roles import is_repeat, is_run, is_step
from epistemic.falsify.estimate_text import describe, estimate_in_words
from epistemic.falsify.estimated_trials import EstimatedTrials
from epistemic.falsify.parsed_clauses import terms
from epistemic.falsify.trial_counting import Trials
from epistemic.falsify.verdicts import Doubt, Outcome
from epistemic.importers.evidence.cell_types import TypedColumn
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse_column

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
        failed = trials.first("inside AND trial AND outcome", _MOST_GROUPS)
        groups = [list(example.values.values())[: len(compiled.groups)] for example in failed]
        noisy = [estimate for estimate in noisy if list(estimate.group.values()) in groups]
        noisy = noisy if len(noisy) == len(groups) else []
    if noisy:
        finding = estimate_in_words(noisy[0], describe(estimated), with_group=True)
        advice = "To have the verdict allow for noise, add `with 95% confidence`."
        yield Doubt(f"This is {WITHIN_NOISE}: {finding}. {advice}", "any", f"the result is {WITHIN_NOISE}")
    yield from unit_doubts(estimated, suggest_pairs=bool(noisy))


def unit_doubts(trials: EstimatedTrials, suggest_pairs: bool = True) -> Iterator[Doubt]:
    """Says which of `over` and `paired by` fits, where the clause has the wrong units."""
    compiled, clause = trials.compiled, trials.compiled.clause
    loaded = _loaded_columns(compiled)
    has_steps = any(is_step(column.column) for column in loaded) and not clause.steps_are_groups
    two_sides = trials.plan.method == "two means"
    if two_sides and any(group["shared_units"] for group in trials.groups):
        weights = [term.weight for term in trials.plan.quantity.terms]
        too_narrow = any((g["shared_covariance"] or 0) * weights[0] * weights[1] > 0 for g in trials.groups)
        if clause.over:
            text = (
                f"The same units are on both sides: `paired by {unparse_column(clause.over[0].text)}` fits."
            )
        else:
            text = "The same rows are on both sides. To compare them row by row, write mean(a - b)."
        if too_narrow or suggest_pairs:
            yield Doubt(text, "final" if too_narrow else None, "its two sides are not independent")
        return
    if clause.units or not trials.groups or any(each.of_rows for each in list(compiled.inputs.values())[1:]):
        return
    told: set[str] = set()
    for column in [c for c in loaded if is_run(c.column) or is_repeat(c.column)][:_MOST_CANDIDATES]:
        if compiled.evidence.slots[column] in (key.slot for key in compiled.groups):
            continue
        name = unparse_column(column.column)
        values, on_both_sides, rows, samples = _repeats(trials, column)
        repeated = rows >= 2 * samples > 0 and (
            has_steps or (is_run(column.column) and name.lower() != "file")
        )
        pairs = two_sides and values > 1 and on_both_sides * 2 > values
        if repeated and "over" not in told:
            fit = f"paired by {name}" if pairs else f"over {name}"
            text = f"These {rows:,} rows look like steps of {samples:,} runs, but each counts as independent."
            yield Doubt(
                f"{text} `{fit}` counts each run once.", "final", f"its rows are not independent: add `{fit}`"
            )
            told |= {"over", "paired"} if pairs else {"over"}
        elif pairs and suggest_pairs and "paired" not in told and name.lower() != "file":
            yield Doubt(
                f"The same values of {name} are on both sides: `paired by {name}` compares like with like."
            )
            told.add("paired")


def _loaded_columns(compiled: CompiledClause) -> list[TypedColumn]:
    """Each once, with the names of runs before seeds, and `file` last."""
    evidence = compiled.evidence
    found = {c.column: c for c in evidence.slots if all(c in evidence.wanted[t] for t in compiled.tables)}
    return sorted(found.values(), key=lambda c: (c.column == "file", not is_run(c.column)))


def _repeats(trials: EstimatedTrials, column: TypedColumn) -> tuple[int, int, int, int]:
    """The column's values in all groups, those on two sides, the rows that count, and its values by side."""
    slot, sides = trials.evidence.slots[column], trials.plan.sampled_columns
    counts = ", ".join(f"count({side}) AS n{n}" for n, side in enumerate(sides))
    present = " + ".join(f"(n{n} > 0)::INTEGER" for n in range(len(sides)))
    rows = " + ".join(f"n{n}" for n in range(len(sides)))
    by_value = (
        f"SELECT {counts} FROM {trials.stages.units(slot)} WHERE inside AND {slot} IS NOT NULL "
        f"GROUP BY {', '.join((*trials.stages.keys, slot))}"
    )
    return trials.database.row(
        "SELECT count(*), count(*) FILTER (sides > 1), coalesce(sum(rows), 0), coalesce(sum(sides), 0) "
        f"FROM (SELECT {present} AS sides, {rows} AS rows FROM ({by_value})) WHERE sides > 0"
    )
