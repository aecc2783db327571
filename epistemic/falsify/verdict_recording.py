"""Turns verdicts into one batch of operations: keep the evidence, log experiments, change statuses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from epistemic.audit.recorded_verdicts import RecordedVerdict
from epistemic.audit.standing import is_contested
from epistemic.falsify.checks import KEYS, Check
from epistemic.falsify.evidence_snapshots import Snapshots
from epistemic.falsify.final_status_changes import FINAL, FinalMoves
from epistemic.falsify.kept_evidence import EvidenceArchive
from epistemic.falsify.new_results import NewResult
from epistemic.falsify.per_file_results import MOST_EXAMPLES
from epistemic.falsify.repeated_evidence import has_same_counterexamples, is_same_test, verdicts_by_id
from epistemic.falsify.settings import Settings
from epistemic.falsify.status_changes import StatusChange, rescoping, status_change_for
from epistemic.falsify.upstream_checks import upstream_change_for
from epistemic.falsify.verdict_warnings import ALL_ROUNDING
from epistemic.falsify.verdicts import Effect, Proposal, Recorded, Report, Verdict
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.kinds import kind_of
from epistemic.model.status import FALLEN
from epistemic.model.text import some_of
from epistemic.store.view import View
from epistemic.workspace.batch_recording import record
from epistemic.workspace.workspace import Workspace

_MOST_IN_A_NODE = 200  # verdicts


def record_report(
    workspace: Workspace,
    checks: Sequence[Check],
    report: Report,
    snapshots: Snapshots,
    accepted: Proposal | None,
    settings: Settings,
) -> Recorded:
    """`checks` gave the report's verdicts, in order. With an `accepted` scope there is only one check."""
    plans: list[_Plan] = []

    def operations(view: View) -> list[dict[str, Any]]:
        plans.append(plan := _Plan(view, report, snapshots, settings))
        for check, verdict in zip(checks, report, strict=True):
            if verdict.is_result:
                plan.consider(check, verdict, accepted)
        return plan.operations()

    receipt = record(workspace, operations, dry_run=settings.dry_run, as_person=settings.as_person)
    recorded = plans[-1].outcome(receipt.ids)
    return replace(recorded, dry_run=settings.dry_run, diff=receipt.diff)


@dataclass
class _Step:
    effect: Effect
    new: NewResult | None = None
    """What is to be logged."""
    move: StatusChange = field(default_factory=StatusChange)
    position: int | None = None
    """The position of its experiment in the batch, from 1."""


class _Plan:
    def __init__(self, view: View, report: Report, snapshots: Snapshots, settings: Settings) -> None:
        self._view, self._snapshots, self._produced_by = view, snapshots, settings.produced_by
        self._archive, self._earlier = EvidenceArchive(view, report.evidence), verdicts_by_id(view)
        self._final_moves = FinalMoves(view, self._archive, settings)
        self._steps: list[_Step] = []

    def consider(self, check: Check, verdict: Verdict, proposal: Proposal | None) -> None:
        self._steps.append(step := _Step(effect := Effect(verdict.id)))
        named = self._view.find(verdict.id) or self._view.find_foreign(verdict.id) or []
        heads = [head for head in named if head.kind == verdict.kind]
        entries = self._view.entries([head.serial for head in heads])
        if reason := _reason_to_leave(check, verdict, entries):
            if proposal:
                raise EpistemicError("no-proposal", f"{verdict.id} can't take a new scope: {reason}.")
            effect.reason = reason
            return
        (entry,), earlier = entries, self._earlier.get(verdict.id, [])
        new = NewResult.not_yet_recorded(verdict, self._snapshots, earlier)
        if new.file_results:
            step.new, effect.verdict = new, new.outcome
        else:
            hashes = NewResult(verdict, verdict.file_results, self._snapshots).hashes
            effect.node = next(
                e.node.id for e in reversed(earlier) if is_same_test(e, verdict) and e.hashes & hashes
            )
            effect.reason = f"{effect.node} records this already"
        effect.was_contested = entry.kind != "prediction" and is_contested(self._view, heads[0].serial)
        in_doubt = effect.was_contested or entry.status == "weakened"
        if proposal:
            step.move, effect.holds_when = rescoping(entry, verdict, proposal), proposal.holds_when
            effect.reason = None
            if proposal not in verdict.proposals:  # so that a wider scope is recorded as fitted too
                verdict.proposals.append(proposal)
        elif step.new and (doubts := [doubt for doubt in verdict.weaknesses if doubt.prevents == "any"]):
            effect.reason = doubts[0].reason
        elif step.new and (first := self._already_against(new, earlier, in_doubt)):
            effect.reason = f"{first.node.id} holds these counterexamples already"
        elif step.new and entry.ara not in self._view.aras:
            is_new_failure = new.outcome == "falsified" and not any(
                each.falsified for each in earlier if in_doubt
            )
            step.move = upstream_change_for(entry, is_new_failure, new.sentence(self._archive))
        elif step.new and new.outcome != "inconclusive":
            step.move = status_change_for(entry, new.outcome == "falsified", new.sentence(self._archive))
            if effect.was_contested and step.move.change in (None, "contested"):
                effect.resolves_as = _resolution(entry, new, earlier)
                if any(each.falsified for each in earlier):  # one open contradiction is enough
                    step.move = StatusChange()
            is_final = step.move.change in FINAL or effect.resolves_as
            if is_final and (objection := self._final_moves.objection(check, new, earlier)):
                step.move, effect.reason, effect.resolves_as = StatusChange(), objection, None
        effect.change = step.move.change

    def _already_against(
        self, new: NewResult, earlier: Sequence[RecordedVerdict], in_doubt: bool
    ) -> RecordedVerdict | None:
        """The recorded verdict, if any, that falsified the entry with these same rows.

        Under other clauses the rows count again, unless the entry is contested or weakened already.
        """
        tally, examples = new.tally, new.first_examples(self._archive, None)
        hashes = replace(
            new, file_results=[result for result in new.file_results if result.counterexamples]
        ).hashes
        for each in earlier if tally.counterexamples else ():
            same_rows = has_same_counterexamples(each, tally, examples) or (
                in_doubt and hashes <= each.hashes
            )
            if each.falsified and same_rows and (in_doubt or is_same_test(each, new.verdict)):
                return each
        return None

    def operations(self) -> list[dict[str, Any]]:
        """An experiment for each set of files, so that a node's hashes are those of each verdict in it."""
        groups: dict[frozenset[str], list[tuple[_Step, NewResult]]] = {}
        for step in self._steps:
            if step.new:
                groups.setdefault(step.new.hashes, []).append((step, step.new))
        parts = [
            group[start : start + _MOST_IN_A_NODE]
            for group in groups.values()
            for start in range(0, len(group), _MOST_IN_A_NODE)
        ]
        experiments = [self._experiment([new for _, new in part]) for part in parts]
        batch = [{"op": "attach", "path": p, "data": data} for p, data in self._archive.attachments.items()]
        for position, part in enumerate(parts, len(batch) + 1):
            for step, _ in part:
                step.position = position
        moves = [
            {"id": step.effect.id, "because": step.effect.node or f"${step.position}", **step.move.operation}
            for step in self._steps
            if step.move.operation
        ]
        return [operation | {"provenance": "ai-executed"} for operation in (*batch, *experiments, *moves)]

    def _experiment(self, results: Sequence[NewResult]) -> dict[str, Any]:
        archive = self._archive
        files = list({file.identity: file for new in results for file in new.files}.values())
        paths = list(filter(None, map(archive.place, files)))
        for new in results:
            if unkept := [example for example, kept in new.examples(archive) if not kept]:
                paths.append(archive.excerpt(new.verdict.id, unkept[:MOST_EXAMPLES]))
        ids = [new.verdict.id for new in results]
        sentences = [f"{new.summary}." for new in results]
        return {
            "op": "log",
            "type": "experiment",
            "title": f"Test {some_of(ids, 5)} against {some_of(list(map(archive.name_of, files)), 3)}"[:300],
            "result": " ".join(sentences),
            "verifies": ids,
            "depends_on": self._produced_by and [self._produced_by],
            "evidence": paths,
            "evidence_files": list(map(archive.describe, files)),
            "verdicts": [f.to_json(archive, self._earlier.get(f.verdict.id, [])) for f in results],
        }

    def outcome(self, ids: Sequence[str]) -> Recorded:
        """What was recorded, given the ids that the batch's operations made."""
        for step in self._steps:
            if step.position:
                step.effect.node = ids[step.position - 1]
        files = [file for step in self._steps if step.new for file in step.new.files]
        return Recorded(
            effects=[step.effect for step in self._steps],
            nodes=[ids[at - 1] for at in sorted({step.position for step in self._steps if step.position})],
            kept=list(self._archive.attachments),
            too_large=list(dict.fromkeys(f.file.name for f in files if not self._archive.place(f))),
        )


def _resolution(entry: Entry, new: NewResult, earlier: Sequence[RecordedVerdict]) -> str | None:
    """Passing on other evidence does not resolve a contradiction, unless the clauses have changed."""
    if entry.status in FALLEN or not new.hashes.difference(*(each.hashes for each in earlier)):
        return None
    if new.outcome == "falsified":
        return kind_of(entry.kind).when_refuted
    scope, falsifier = new.verdict.holds_when, new.verdict.falsified_when
    unchanged = [e.has_scope(scope) and e.has_falsifier(falsifier) for e in earlier if e.falsified]
    return "stands" if unchanged and not any(unchanged) else None


def _reason_to_leave(check: Check, verdict: Verdict, entries: Sequence[Entry]) -> str | None:
    if not (verdict.bound or verdict.named):
        return "this evidence is not under its Tested on, and neither --only nor --checks names it"
    if ALL_ROUNDING in verdict.doubts:
        return "each counterexample may be mere rounding"
    if len(entries) != 1:
        return f"{len(entries)} entries have this id"
    if any(entries[0].fields.get(key) != check.belief.fields.get(key) for key in KEYS):
        return "its clauses were changed while they ran"
    return None
