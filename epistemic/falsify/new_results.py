"""The part of a verdict that comes from evidence which the ARA has not recorded yet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from epistemic.audit.recorded_verdicts import RecordedVerdict
from epistemic.export.table_rendering import cell, cut
from epistemic.falsify.estimate_text import finding_in_words
from epistemic.falsify.evidence_snapshots import EvidenceSnapshot, Snapshots
from epistemic.falsify.kept_evidence import EvidenceArchive
from epistemic.falsify.repeated_evidence import counts_changed, has_grown_into, is_same_test
from epistemic.falsify.report_text import tally_in_words, value_in_words
from epistemic.falsify.verdicts import Example, FileResult, Tally, Verdict

_SHOWN = 3
_LONGEST_VALUES = 2000


@dataclass(frozen=True)
class NewResult:
    verdict: Verdict
    file_results: Sequence[FileResult]
    snapshots: Snapshots

    @classmethod
    def not_yet_recorded(
        cls, verdict: Verdict, snapshots: Snapshots, earlier: Sequence[RecordedVerdict]
    ) -> "NewResult":
        """A row clause is judged file by file. An aggregate is judged on its files together."""
        file_results: dict[frozenset[str], FileResult] = {}
        for result in verdict.file_results:  # of two copies, the first stands for both
            file_results.setdefault(cls(verdict, [result], snapshots).hashes, result)
        tallies = {hashes: Tally.of([result]) for hashes, result in file_results.items()}
        recorded = [
            e.hashes for e in earlier if is_same_test(e, verdict) and not counts_changed(e, verdict, tallies)
        ]
        known = frozenset[str]().union(*recorded)
        fresh = [
            result
            for hashes, result in file_results.items()
            if not (hashes in recorded if verdict.aggregate else hashes <= known)
        ]
        return cls(verdict, fresh, snapshots)

    @property
    def files(self) -> list[EvidenceSnapshot]:
        return [self.snapshots.by_path[path] for result in self.file_results for path in result.paths]

    @property
    def hashes(self) -> frozenset[str]:
        return frozenset(file.sha256 for file in self.files)

    @property
    def tally(self) -> Tally:
        return Tally.of(self.file_results)

    @property
    def outcome(self) -> str:
        if self.verdict.aggregate:
            return self.verdict.verdict
        return "falsified" if self.tally.counterexamples else "survived"

    def examples(self, archive: EvidenceArchive) -> list[tuple[Example, bool]]:
        """The counterexamples, each with its file's name in the ARA and whether that file is kept."""
        examples = []
        for result in self.file_results:
            files = {file.file.name: file for file in map(self.snapshots.by_path.__getitem__, result.paths)}
            for example in result.examples:
                path = archive.place(files[example.file])
                name = path or archive.name_of(files[example.file])
                examples.append((replace(example, file=name), path is not None))
        return examples

    def first_examples(self, archive: EvidenceArchive, most: int | None = _SHOWN) -> list[dict[str, Any]]:
        return [
            example.place.to_json() | {"values": _in_words(example.values)}
            for example, _ in self.examples(archive)[:most]
        ]

    @property
    def summary(self) -> str:
        """The outcome and its grounds, with no full stop."""
        grounds = finding_in_words(self.verdict) or tally_in_words(self.tally)
        return f"{self.verdict.id} {self.outcome}: {grounds}"

    def sentence(self, archive: EvidenceArchive) -> str:
        """The summary, with the first counterexample."""
        text = self.summary
        for example in self.first_examples(archive, 0 if self.verdict.confidence else 1):
            text += f", first at {example['file']}:{example['line']} ({example['values']})"
        return f"{text}."

    def to_json(self, archive: EvidenceArchive, earlier: Sequence[RecordedVerdict]) -> dict[str, Any]:
        """An item of a node's `verdicts`."""
        verdict = self.verdict
        by_name: dict[str, list[EvidenceSnapshot]] = {}
        for file in self.files:
            by_name.setdefault(archive.name_of(file), []).append(file)
        same_test = [each for each in earlier if is_same_test(each, verdict)]
        item = {"id": verdict.id, "verdict": self.outcome, **vars(self.tally)}
        details = {
            "undecided": sum(result.undecided for result in self.file_results),
            "holds_when": verdict.holds_when,
            "falsified_when": verdict.falsified_when,
            "examples": self.first_examples(archive),
            "finding": finding_in_words(verdict),
            "needed": verdict.needed,
            "doubts": list(map(cell, verdict.doubts)),
            "proposed": [proposal.holds_when for proposal in verdict.proposals],
            "includes": [each.node.id for each in same_test if has_grown_into(each, by_name)],
        }
        return item | {name: value for name, value in details.items() if value}


def _in_words(values: dict[str, Any]) -> str:
    text = ", ".join(f"{label} = {value_in_words(value)}" for label, value in values.items())
    return cut(cell(text), _LONGEST_VALUES)
