"""How hard a belief has been tested, by what the ARA records."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from epistemic.model.entities import Entry
from epistemic.model.fields import as_text
from epistemic.model.ids import index_key, match_key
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
    judged: list[tuple[Entry, dict[str, Any]]] = []
    for test in tests:
        if isinstance(test.fields.get("verdicts"), list):
            for verdict in test.fields["verdicts"]:
                if isinstance(verdict, dict) and _judges(verdict, belief):
                    judged.append((test, verdict))
        elif test.kind == "experiment" and not (test.status in _RUN or test.passages("result", "run")):
            testing.planned.append(test.id)
        elif test.type not in _NOT_A_RUN:
            testing.experiments.append(test.id)
    verdicts = _distinct(judged)
    testing.trials = sum(_count(verdict.get("trials")) for verdict in verdicts)
    testing.counterexamples = sum(_count(verdict.get("counterexamples")) for verdict in verdicts)
    return testing


def _distinct(judged: list[tuple[Entry, dict[str, Any]]]) -> list[dict[str, Any]]:
    """Evidence that is tried again, grown or by a repaired program, is no more than it last was."""
    included = {str(id) for _, verdict in judged for id in _list(verdict.get("includes"))}
    latest = {}
    for test, verdict in sorted(judged, key=lambda pair: index_key(pair[0].id)):
        if test.id not in included:
            files = [file for file in _list(test.fields.get("evidence_files")) if isinstance(file, dict)]
            paths = " ".join(sorted(str(file.get("path")) for file in files))
            latest[paths or one_line(test.evidence) or test.id] = verdict
    return list(latest.values())


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _judges(verdict: dict[str, Any], belief: Entry) -> bool:
    """Trials of a clause that has since been rewritten say nothing of the new one."""
    then, now = (
        "".join((as_text(fields.get("falsified_when")) or "").replace("`", "").split())
        for fields in (verdict, belief.fields)
    )
    return match_key(str(verdict.get("id"))) == match_key(belief.id) and (then == now or not (then and now))


def _count(value: object) -> int:
    return int(str(value)) if str(value).isdecimal() and len(str(value)) < 19 else 0
