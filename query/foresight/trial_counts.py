"""How hard a belief has been tested, by what the ARA records."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from epistemic.audit.recorded_verdicts import WITHIN_NOISE, RecordedVerdict, recorded_files, recorded_verdicts
from epistemic.model.entities import Entry
from epistemic.model.ids import index_key
from epistemic.model.kinds import LinkType
from epistemic.model.text import counted, one_line
from epistemic.query.foresight.answer_builder import listed
from epistemic.store.view import View

_RUN = ("completed", "complete", "done", "run", "finished", "resolved")
_NOT_A_RUN = ("question", "handoff", "decision", "pivot")


@dataclass
class Testing:
    trials: int = 0
    """Rows of evidence that put its present clause at risk, in recorded validations."""
    counterexamples: int = 0
    experiments: list[str] = field(default_factory=list)
    """Those that were run, and that it cites or that cite it."""
    files: list[str] = field(default_factory=list)
    planned: list[str] = field(default_factory=list)
    latest: RecordedVerdict | None = None
    """On its present clause."""
    scope_fitted_in: str | None = None
    """The experiment that proposed its scope, if no other evidence has tried that scope since."""

    @property
    def is_unsettled(self) -> bool:
        """Its recorded tests leave it open, whatever its status says."""
        noisy = self.latest and (self.latest.verdict == "inconclusive" or self.latest.within_noise)
        return bool(noisy or self.scope_fitted_in)

    @property
    def weight(self) -> float:
        """Each further test tells less than the one before."""
        return math.log2(1 + self.trials) + math.log2(1 + len(self.experiments) + len(self.files) / 2)

    def facts(self) -> dict[str, Any]:
        facts = {
            "trials": self.trials,
            "counterexamples": self.counterexamples,
            "experiments": len(self.experiments),
        }
        if (last := self.latest) and last.verdict == "inconclusive":
            return {"verdict": last.verdict, "needed": last.needed} | facts
        return facts

    def __str__(self) -> str:
        parts = []
        if self.trials:
            parts.append(
                f"{counted(self.trials, 'recorded trial')}, {counted(self.counterexamples, 'counterexample')}"
            )
        if self.experiments:
            parts.append(f"{counted(len(self.experiments), 'experiment')} ({listed(self.experiments, 3)})")
        if self.files:
            parts.append(counted(len(self.files), "evidence file"))
        told = list(self._caveats())
        told += [f"tested by {', '.join(parts)}"] if parts else [] if told else ["no test on file"]
        return "; ".join(told + [f"planned in {listed(self.planned, 3)}"] * bool(self.planned))

    def _caveats(self) -> Iterator[str]:
        if self.scope_fitted_in:
            yield f"untested in its scope, which was fitted to the evidence of {self.scope_fitted_in}"
        elif (last := self.latest) and last.verdict == "inconclusive":
            needs = f", and needs about {last.needed:,} runs a side in all" if last.needed else ""
            yield f"inconclusive in {last.node.id}{needs}: {last.finding or 'no estimate is on file'}"
        elif last and (last.finding or last.within_noise):
            yield f"{last.verdict} in {last.node.id}: {last.finding or WITHIN_NOISE}"


def testing_of(view: View, beliefs: Sequence[Entry]) -> dict[int, Testing]:
    serials = [belief.serial for belief in beliefs]
    bearing: dict[int, dict[int, None]] = defaultdict(dict)
    for link in view.links([LinkType.CITES], sources=serials):
        bearing[link.source][link.target] = None
    for link in view.links([LinkType.CITES, LinkType.VERIFIES], targets=serials):
        bearing[link.target][link.source] = None
    others = view.heads(other for found in bearing.values() for other in found)
    files = {head.serial: head.id for head in others if head.kind == "evidence"}
    entries = view.read_by_serial(head.serial for head in others if head.kind in ("node", "experiment"))
    found = {}
    for belief in beliefs:
        near = bearing[belief.serial]
        found[belief.serial] = testing = _testing(
            view, belief, [entries[other] for other in near if other in entries]
        )
        testing.files = [files[other] for other in near if other in files]
    return found


def _testing(view: View, belief: Entry, tests: Sequence[Entry]) -> Testing:
    testing = Testing()
    judged: list[RecordedVerdict] = []
    for test in tests:
        if "verdicts" in test.fields:
            judged += [
                each
                for each in recorded_verdicts(test, view.name_beside(test.ara, belief.ara, belief.id))
                if _tests_present_clause(each, belief)
            ]
        elif test.kind == "experiment" and not (test.status in _RUN or test.passages("result", "run")):
            testing.planned.append(test.id)
        elif test.type not in _NOT_A_RUN:
            testing.experiments.append(test.id)
    judged.sort(key=lambda verdict: index_key(verdict.node.id))
    testing.latest = judged[-1] if judged else None
    # Evidence that a scope was fitted to is no test of it.
    fitted = [
        verdict for verdict in judged if belief.holds_when and verdict.proposed_scope(belief.holds_when)
    ]
    tests_of_scope = [verdict for verdict in judged if verdict not in fitted]
    if fitted and not any(verdict.has_scope(belief.holds_when) for verdict in tests_of_scope):
        testing.scope_fitted_in = fitted[-1].node.id
    verdicts = _distinct(tests_of_scope)
    testing.trials = sum(verdict.trials for verdict in verdicts)
    testing.counterexamples = sum(verdict.counterexamples for verdict in verdicts)
    return testing


def _distinct(verdicts: list[RecordedVerdict]) -> list[RecordedVerdict]:
    """Only the latest verdict on the same files counts, and none whose files have grown since."""
    included = {id for verdict in verdicts for id in verdict.includes}
    latest = {}
    for verdict in verdicts:
        if (node := verdict.node).id not in included:
            paths = " ".join(sorted(file.path or file.name for file in recorded_files(node)))
            latest[paths or one_line(node.evidence) or node.id] = verdict
    return list(latest.values())


def _tests_present_clause(verdict: RecordedVerdict, belief: Entry) -> bool:
    """Trials of a clause that has since been rewritten say nothing of the new one."""
    return not (verdict.falsified_when and belief.falsified_when) or verdict.has_falsifier(
        belief.falsified_when
    )
