"""How hard a belief has been tested, by what the ARA records."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from epistemic.audit.recorded_verdicts import RecordedVerdict, recorded_files, recorded_verdicts
from epistemic.model.entities import Entry
from epistemic.model.ids import index_key
from epistemic.model.text import one_line
from epistemic.model.vocabulary import (
    LinkType,
    counted,
)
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

    @property
    def weight(self) -> float:
        """Each further test tells less than the one before."""
        return math.log2(1 + self.trials) + math.log2(1 + len(self.experiments) + len(self.files) / 2)

    def facts(self) -> dict[str, Any]:
        return {
            "trials": self.trials,
            "counterexamples": self.counterexamples,
            "experiments": len(self.experiments),
        }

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
        text = f"tested by {', '.join(parts)}" if parts else "no test on file"
        return text + (f"; planned in {listed(self.planned, 3)}" if self.planned else "")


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
            belief, [entries[other] for other in near if other in entries]
        )
        testing.files = [files[other] for other in near if other in files]
    return found


def _testing(belief: Entry, tests: Sequence[Entry]) -> Testing:
    testing = Testing()
    judged: list[RecordedVerdict] = []
    for test in tests:
        if "verdicts" in test.fields:
            judged += [
                each for each in recorded_verdicts(test, belief.id) if _tests_present_clause(each, belief)
            ]
        elif test.kind == "experiment" and not (test.status in _RUN or test.passages("result", "run")):
            testing.planned.append(test.id)
        elif test.type not in _NOT_A_RUN:
            testing.experiments.append(test.id)
    verdicts = _distinct(judged)
    testing.trials = sum(verdict.trials for verdict in verdicts)
    testing.counterexamples = sum(verdict.counterexamples for verdict in verdicts)
    return testing


def _distinct(verdicts: list[RecordedVerdict]) -> list[RecordedVerdict]:
    """Only the latest verdict on the same files counts, and none whose files have grown since."""
    included = {id for verdict in verdicts for id in verdict.includes}
    latest = {}
    for verdict in sorted(verdicts, key=lambda verdict: index_key(verdict.node.id)):
        if (node := verdict.node).id not in included:
            paths = " ".join(sorted(file.path or file.name for file in recorded_files(node)))
            latest[paths or one_line(node.evidence) or node.id] = verdict
    return list(latest.values())


def _tests_present_clause(verdict: RecordedVerdict, belief: Entry) -> bool:
    """Trials of a clause that has since been rewritten say nothing of the new one."""
    return not (verdict.falsified_when and belief.falsified_when) or verdict.has_falsifier(
        belief.falsified_when
    )
