"""Fills in one check's verdict, from its trials on the loaded evidence."""

from collections.abc import Iterable, Iterator

from epistemic.falsify import scope_proposals
from epistemic.falsify.estimate_text import describe
from epistemic.falsify.estimated_trials import EstimatedTrials
from epistemic.falsify.interval_decisions import overall_outcome
from epistemic.falsify.intervals import failure_rate_at_most
from epistemic.falsify.measurement_units import printed_number_warnings, refuse_mixed_units
from epistemic.falsify.noise_warnings import noise_doubts, unit_doubts
from epistemic.falsify.parsed_clauses import columns_in, terms
from epistemic.falsify.repeated_runs import repeated_run_doubts
from epistemic.falsify.trial_counting import FAILED, PASSED, UNDECIDED, Counts, Trials
from epistemic.falsify.verdict_warnings import order_doubts, warnings_for
from epistemic.falsify.verdicts import Doubt, Example, Verdict
from epistemic.importers.evidence.table import column_key
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse

EXAMPLES = 3


def decide(verdict: Verdict, trials: Trials, counts: Counts | None) -> None:
    """`counts` are the trials' own, if they were counted along with those of other clauses."""
    compiled, evidence, clause = trials.compiled, trials.evidence, trials.compiled.clause
    verdict.files = list(dict.fromkeys(table.file for table in compiled.tables))
    refuse_unreadable(trials)
    counts = counts or trials.count()
    _add_doubts(verdict, reading_doubts(trials, counts))
    verdict.rows = sum(evidence.sizes[table] for table in compiled.tables)
    verdict.aggregate = clause.is_aggregate
    verdict.trials, verdict.counterexamples = counts.within.trials, counts.within.counterexamples
    verdict.undecided, verdict.outside = counts.undecided if verdict.rows else 0, counts.outside
    grouping = {column_key(name.text) for name in clause.per}
    verdict.outside_is_pooled = clause.is_aggregate and not grouping.issuperset(
        map(column_key, columns_in(clause.scope))
    )
    if verdict.undecided:
        verdict.undecided_examples = trials.first(UNDECIDED, EXAMPLES)
    empty_rows = [table.place_of_line(line) for table in compiled.tables for line in table.empty_lines]
    verdict.undecided += len(empty_rows)
    verdict.undecided_examples += [Example.at(place, {}) for place in empty_rows[:EXAMPLES]]
    verdict.verdict = "falsified" if verdict.counterexamples else "survived" if verdict.trials else "untested"
    if isinstance(trials, EstimatedTrials):
        _add_estimates(verdict, trials)
    elif verdict.trials:
        _add_doubts(verdict, noise_doubts(trials, verdict.verdict))
    if verdict.verdict == "falsified":
        verdict.proposals = scope_proposals.narrower(trials, counts)
        if verdict.proposals and (column := verdict.proposals[0].column) and not clause.is_aggregate:
            trials = Trials(compiled.showing(column))
        verdict.examples = trials.first(FAILED, EXAMPLES)
        return
    if verdict.verdict == "untested":
        verdict.reason = _why_untested(trials, counts, verdict.rows)
    elif clause.is_aggregate:
        verdict.measured = trials.first(PASSED, EXAMPLES)
    else:
        verdict.failure_rate_at_most = failure_rate_at_most(verdict.trials)
    verdict.proposals = scope_proposals.wider(trials, counts)


def refuse_unreadable(trials: Trials) -> None:
    """Raises if a table failed to load, or if its cells are not what the clause takes them for."""
    for table in trials.compiled.tables:
        if table in trials.evidence.faults:
            raise trials.evidence.faults[table]
    trials.refuse_misreadings()
    refuse_mixed_units(trials.compiled)


def reading_doubts(trials: Trials, counts: Counts) -> Iterator[Doubt]:
    """Reasons to think that the evidence was not read as its author meant."""
    yield from map(Doubt, (*warnings_for(trials, counts), *printed_number_warnings(trials.compiled)))
    yield from repeated_run_doubts(trials.compiled)
    yield from order_doubts(trials)


def _add_doubts(verdict: Verdict, doubts: Iterable[Doubt]) -> None:
    for doubt in doubts:
        verdict.doubts.append(doubt.text)
        verdict.weaknesses += [doubt] if doubt.prevents else []


def _add_estimates(verdict: Verdict, trials: EstimatedTrials) -> None:
    if not any(estimate.units for estimate in trials.estimates):
        return
    verdict.estimates, verdict.comparisons = trials.estimates, trials.comparisons
    verdict.confidence = describe(trials)
    verdict.verdict = overall_outcome([estimate.outcome for estimate in trials.estimates])
    if verdict.verdict == "inconclusive":
        needs = [estimate.needed for estimate in trials.estimates if estimate.outcome == "inconclusive"]
        verdict.needed = max(filter(None, needs)) if all(needs) else None
    _add_doubts(verdict, unit_doubts(trials))


def _why_untested(trials: Trials, counts: Counts, rows: int) -> str:
    clause = trials.compiled.clause
    if not rows:
        return "the evidence has no rows"
    if clause.scope and not trials.any_in_scope():
        return f"out of scope: no row has {unparse(clause.scope)}"
    if clause.trial and not counts.undecided:
        unit = "group" if clause.is_aggregate else "row"
        return f"never triggered: no {unit} in scope has {unparse(clause.trial)}"
    if trials.compiled.trend_columns and not counts.undecided:
        return f"never triggered: no value of {unparse(trials.compiled.trend_columns[0])} has one before it"
    reason = "no trial could be decided: values are missing"
    calls = [term for term in terms(*clause.parts) if isinstance(term, s.Call)]
    for call in calls:
        if call.function == "prev":
            value = unparse(call.arguments[0])
            return f"{reason}. To pass over the rows that have none, write `{value} rises` or `{value} falls`"
        if call.by and call.function != "slope":
            return f"{reason}, or rows that differ tie in {unparse(call)}"
    if clause.paired_by:
        return f"{reason}, or no {', '.join(map(unparse, clause.paired_by))} is on both sides"
    return reason
