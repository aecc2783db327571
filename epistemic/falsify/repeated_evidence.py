"""Compares a verdict with those that the ARA has recorded, so that no evidence counts twice."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from epistemic.audit.recorded_verdicts import RecordedVerdict, recorded_files, recorded_verdicts
from epistemic.falsify.checks import Check
from epistemic.falsify.evidence_snapshots import EvidenceSnapshot, Snapshots
from epistemic.falsify.verdicts import Tally, Verdict
from epistemic.store.view import View
from epistemic.store.where import Where


def verdicts_by_id(view: View) -> dict[str, list[RecordedVerdict]]:
    """Each belief's recorded verdicts, the oldest first."""
    found: dict[str, list[RecordedVerdict]] = {}
    for node in view.entries_where(Where(kind="node", has=("evidence_files",))):
        for recorded in recorded_verdicts(node):
            found.setdefault(recorded.id, []).append(recorded)
    return found


def is_same_test(recorded: RecordedVerdict, verdict: Verdict) -> bool:
    """It had these clauses, or proposed this scope: evidence is no test of a scope fitted to it."""
    scope = verdict.holds_when
    return recorded.has_falsifier(verdict.falsified_when) and (
        recorded.has_scope(scope) or recorded.proposed_scope(scope)
    )


def counts_changed(
    recorded: RecordedVerdict, verdict: Verdict, tallies: Mapping[frozenset[str], Tally]
) -> bool:
    """The same clauses give other counts on its files, as they may with another --decimal.

    `tallies` are by the hashes of the files that they come from.
    """
    own = {hashes: tally for hashes, tally in tallies.items() if hashes <= recorded.hashes}
    comparable = recorded.hashes == frozenset[str]().union(*own) and recorded.has_scope(verdict.holds_when)
    return comparable and Tally.of(list(own.values())) != Tally.of([recorded])


def has_same_counterexamples(
    recorded: RecordedVerdict, tally: Tally, examples: Sequence[dict[str, Any]]
) -> bool:
    """On the same lines of a log that has grown, or on any lines of one that was saved another way."""
    keys = ("values",) if tally.trials == recorded.trials else ("line", "values")
    then, now = (
        Counter(tuple(str(example.get(key)) for key in keys) for example in side)
        for side in (recorded.examples, examples)
    )
    return tally.counterexamples == recorded.counterexamples and bool(then) and then <= now


def has_grown_into(recorded: RecordedVerdict, files: Mapping[str, Sequence[EvidenceSnapshot]]) -> bool:
    """Each of its files is the start of one of these, which are listed by name."""
    return all(
        old.size is not None
        and any(file.starts_with(old.sha256, old.size) for file in files.get(old.name, ()))
        for old in recorded_files(recorded.node)
    )


def scope_proposers(check: Check, recorded: Mapping[str, Sequence[RecordedVerdict]]) -> list[RecordedVerdict]:
    """The recorded verdicts that proposed the scope which the check has."""
    return [
        each
        for each in recorded.get(check.belief.id, ())
        if check.holds_when
        and each.node.ara == check.belief.ara
        and each.proposed_scope(check.holds_when)
        and each.has_falsifier(check.falsified_when)
    ]


def mark_fitted_scope(verdict: Verdict, proposers: Sequence[RecordedVerdict], snapshots: Snapshots) -> None:
    """A scope passes by construction on the evidence that it was proposed from."""
    hashes = {snapshots.by_path[path].sha256 for result in verdict.file_results for path in result.paths}
    if node := next((each.node.id for each in proposers if hashes <= each.hashes), None):
        verdict.scope_fitted_in, verdict.failure_rate_at_most = node, None
        fitted = f"Its scope was fitted to this evidence in {node}"
        verdict.doubts.append(f"{fitted}, so it is untested until new evidence has tried it.")
