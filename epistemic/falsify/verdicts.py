"""What a validation finds, as data."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from epistemic.audit.recorded_verdicts import RecordedVerdict
from epistemic.falsify import interval_decisions
from epistemic.falsify.plots import Plot
from epistemic.importers.evidence.row_places import Place
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.status import FALLEN
from epistemic.model.upstream_names import split_foreign_id

Outcome: TypeAlias = Literal["falsified", "error", "inconclusive", "survived", "untested", "unchecked"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
Change: TypeAlias = Literal[
    "testing", "contested", "refuted", "weakened", "retired", "confirmed", "narrowed", "widened"
]


@dataclass(frozen=True)
class Tally:
    trials: int = 0
    counterexamples: int = 0

    @classmethod
    def of(cls, parts: Sequence["Tally | FileResult | RecordedVerdict"]) -> "Tally":
        return cls(sum(part.trials for part in parts), sum(part.counterexamples for part in parts))


@dataclass(frozen=True)
class Example:
    """One trial: where it is, and the values that decided it. A group is placed at its first row."""

    file: str
    line: int
    values: dict[str, Any]
    run: str | None = None
    step: int | None = None
    sheet: str | None = None

    @classmethod
    def at(cls, place: Place, values: dict[str, Any]) -> "Example":
        return cls(values=values, **place._asdict())

    @property
    def place(self) -> Place:
        return Place(self.file, self.line, self.run, self.step, self.sheet)

    def to_json(self) -> dict[str, Any]:
        return self.place.to_json() | {"values": self.values}


@dataclass(frozen=True)
class Proposal:
    """Another `Holds when`, and how the claim fares under it on the same evidence."""

    direction: Literal["narrower", "wider"]
    holds_when: str
    column: str | None
    """The column that it turns on, if it is just one."""
    trials: int
    counterexamples: int
    outside: Tally


@dataclass(frozen=True)
class Estimate:
    """What one group's data says of the quantity that a clause with `confidence` compares."""

    group: dict[str, Any]
    value: float | None
    low: float | None
    high: float | None
    """The interval at the stated level."""
    units: int
    """With two sides, those of the smaller."""
    method: str
    outcome: interval_decisions.Outcome
    needed: int | None
    """If it is inconclusive, about how many units a side would decide it, in all."""
    reason: str | None
    """Why there is no interval."""


@dataclass(frozen=True)
class Estimated:
    """What a verdict's estimates are estimates of."""

    quantity: str
    """In the data's own terms, such as "svm − rf"."""
    percent: float
    anytime: bool
    boundaries: list[float]
    """The values of the quantity at which the clause turns from false to true."""
    sides: int
    paired: bool
    unit: str | None
    """The columns that name a unit. None if each row is one."""


class Doubt(NamedTuple):
    """A reason to distrust a verdict, and which changes of status it prevents when it is recorded."""

    text: str
    prevents: Literal["any", "final"] | None = None
    reason: str = ""
    """The same in a few words, to follow "since"."""


@dataclass(frozen=True)
class Dependent:
    id: str
    kind: str
    title: str
    status: str | None
    depth: int


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str


@dataclass(frozen=True)
class FileResult:
    """The part of a verdict that one file gives or, for an aggregate, that all its files give."""

    paths: list[str]
    trials: int
    counterexamples: int
    undecided: int
    examples: list[Example]


@dataclass
class Verdict:
    id: str
    verdict: Outcome
    ara: str = ""
    kind: str = "claim"
    title: str = ""
    status: str | None = None
    file: str = ""
    line: int = 0
    """Where the entry stands in its ARA."""
    holds_when: str | None = None
    falsified_when: str | None = None
    tested_on: list[str] = field(default_factory=list)
    conditions: str | None = None
    falsification: str | None = None
    """The prose clauses."""
    bound: bool = False
    """Every file that it ran on matches its `Tested on`."""
    named: bool = False
    """A checks file, `only` or `test` picked it out."""
    files: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    rows: int = 0
    """All the rows of those files, whether or not they put it at risk."""
    aggregate: bool = False
    """A trial is a group of rows."""
    trials: int = 0
    counterexamples: int = 0
    undecided: int = 0
    outside: Tally = Tally()
    examples: list[Example] = field(default_factory=list)
    """The first counterexamples."""
    undecided_examples: list[Example] = field(default_factory=list)
    measured: list[Example] = field(default_factory=list)
    """The first groups that an aggregate clause survived, with the figures."""
    proposals: list[Proposal] = field(default_factory=list)
    """The best first."""
    dependents: list[Dependent] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Reasons to distrust it, such as text that the evidence spells otherwise."""
    estimates: list[Estimate] = field(default_factory=list)
    """For a clause with `confidence`, one for each group."""
    confidence: Estimated | None = None
    needed: int | None = None
    """If it is inconclusive, the most units a side that any group needs."""
    failure_rate_at_most: float | None = None
    """For a row clause that survived, the one-sided 95% bound, if its trials are independent."""
    scope_fitted_in: str | None = None
    """The experiment that proposed its scope from this same evidence, which is therefore no test of it."""
    reason: str | None = None
    error: EpistemicError | None = None
    file_results: list[FileResult] = field(default_factory=list, repr=False)
    """Worked out only for recording. Files that gave no trial have none."""
    comparisons: list[interval_decisions.Comparison] = field(default_factory=list, repr=False)
    weaknesses: list[Doubt] = field(default_factory=list, repr=False)
    """The doubts that prevent a change of status."""
    outside_is_pooled: bool = field(default=False, repr=False)
    """`outside` aggregates rows from unlike conditions, and so says little."""

    lacks_its_files: bool = field(default=False, repr=False)
    """It was to run on its `Tested on`, which matches no file."""
    plots: list[Plot] = field(default_factory=list, repr=False)
    """Worked out only if the settings ask for them."""

    @property
    def left_open(self) -> str | None:
        """Why `--strict` fails it. Only a live entry that is bound or named can fail."""
        if self.status in FALLEN or not (self.bound or self.named or self.lacks_its_files):
            return None
        if self.verdict in ("untested", "inconclusive", "unchecked"):
            return self.verdict
        if self.verdict == "survived" and self.scope_fitted_in:
            return "untested in its scope"
        return f"{self.undecided:,} undecided" if self.undecided else None

    @property
    def is_result(self) -> bool:
        """The clause ran, and the evidence bore on it."""
        return self.verdict in ("falsified", "inconclusive", "survived")

    @property
    def first(self) -> Example | None:
        return self.examples[0] if self.examples else None

    @property
    def is_news(self) -> bool:
        """It is falsified, and its authors have not already given it up."""
        return self.verdict == "falsified" and (self.named or self.status not in FALLEN)

    @property
    def can_be_rescoped(self) -> bool:
        return self.kind != "prediction" and self.status not in FALLEN and not split_foreign_id(self.id)

    def to_json(self) -> dict[str, Any]:
        first = self.first and self.first.place.to_json()
        data = {f.name: _as_json(getattr(self, f.name)) for f in fields(self) if f.repr and f.name != "error"}
        return data | {"first": first, "fault": self.error and self.error.to_json()}


class SourceTable(NamedTuple):
    """A table of the evidence. A markdown file may hold several."""

    file: str
    path: str
    columns: dict[str, list[str]]
    """Each column's first few different values."""
    suffix: str
    """The usual one of its format."""


@dataclass
class Effect:
    """What recording did about one entry."""

    id: str
    verdict: str | None = None
    """On the evidence that was new to the entry, if any was."""
    node: str | None = None
    """The experiment that records it, now or from before."""
    change: Change | None = None
    reason: str | None = None
    """Why it was left alone."""
    holds_when: str | None = None
    """The scope that it took."""
    was_contested: bool = False
    resolves_as: str | None = None
    """`refuted`, `retired` or `stands`, where the experiment could settle an open contradiction."""


@dataclass
class Recorded:
    effects: list[Effect]
    nodes: list[str]
    """The new experiments."""
    kept: list[str]
    """The new files, within the ARA."""
    too_large: list[str]
    """The files of which only the hash and the counterexamples are kept."""
    dry_run: bool = False
    diff: str | None = None


@dataclass
class Report:
    """Iterating goes to the verdicts, and `report["C07"]` picks one."""

    verdicts: list[Verdict]
    evidence: list[SourceTable] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    recorded: Recorded | None = None
    strict: bool = False

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self.verdicts)

    def __getitem__(self, id: str) -> Verdict:
        return {name: v for v in reversed(self.verdicts) for name in (v.id, f"{v.ara}:{v.id}")}[id]

    @property
    def exit_code(self) -> int:
        """2 if anything was unusable. 1 if a live belief was falsified or, with `strict`, left open."""
        if any(v.verdict == "error" for v in self) or any(d.severity == "error" for d in self.diagnostics):
            return 2
        effects = self.recorded.effects if self.recorded else []
        narrowed = {effect.id for effect in effects if effect.change == "narrowed"}
        falsified = any(verdict.is_news and verdict.id not in narrowed for verdict in self)
        return int(falsified or (self.strict and any(verdict.left_open for verdict in self)))

    def _repr_html_(self) -> str:
        from epistemic.falsify.report_text import report_for_notebook

        return report_for_notebook(self)

    def to_json(self) -> dict[str, Any]:
        return {
            "verdicts": [verdict.to_json() for verdict in self],
            "evidence": [{"file": source.file, "columns": list(source.columns)} for source in self.evidence],
            "diagnostics": [diagnostic.to_json() for diagnostic in self.diagnostics],
            "recorded": _as_json(self.recorded),
        }


def _as_json(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_json, value))
    if isinstance(value, Example):
        return value.to_json()
    return asdict(value) if hasattr(value, "__dataclass_fields__") else value
