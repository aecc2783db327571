"""The operations that a batch is made of."""

import re
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

Provenance: TypeAlias = Literal["user", "user-revised", "ai-suggested", "ai-executed"]
Closure: TypeAlias = Literal[
    "empirical-resolution", "verbal-affirmation", "artifact-commitment", "topic-abandonment"
]
Signal: TypeAlias = Literal[
    Closure, "user-directive", "verbal-declaration", "dependency-change", "terminology-drift"
]

OVERRIDING_SIGNALS = ("user-directive", "verbal-declaration")
"""A person's word. With one of these signals, a status may change in any way."""
PERSONS_SIGNALS = (*OVERRIDING_SIGNALS, "verbal-affirmation")
PERSONS_PROVENANCES = ("user", "user-revised")

Text: TypeAlias = Annotated[str, StringConstraints(pattern=r"\S")]
Title: TypeAlias = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Texts: TypeAlias = Annotated[
    list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


def _listed(value: Any) -> Any:
    """`N01, N02` is two ids, and `trace:N01` is one."""
    items = re.split(r",\s*", value.strip("[] ")) if isinstance(value, str) else value
    if not isinstance(items, list):
        return items
    return [_PLACE.sub("", item) if isinstance(item, str) else item for item in items]


_PLACE = re.compile(r"^(trace(/exploration_tree\.yaml)?|staging/observations\.yaml|logic/\S+\.md)[:#]")
Ids: TypeAlias = Annotated[list[Text], BeforeValidator(_listed)]


class Operation(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    provenance: Provenance = "ai-suggested"


class WithFields(Operation):
    """An operation that makes an entry. Unknown keys, and all under `fields`, become the entry's fields."""

    model_config = ConfigDict(extra="allow")

    fields: dict[str, Any] = {}
    because: Ids = []

    @property
    def entry_fields(self) -> dict[str, Any]:
        return self.fields | (self.model_extra or {})


class Log(WithFields):
    """A fact of the journey: a question, experiment, decision, dead_end, pivot or insight."""

    type: Title
    title: Title


class Observe(WithFields):
    """An interpretation, staged until closure. Also: context, potential_type, bound_to."""

    content: Text


class Add(WithFields):
    """Stages a finding and crystallizes it in one step."""

    signal: Closure
    kind: Title = "claim"
    title: Title


class Crystallize(WithFields):
    """Promotes an observation. A claim needs statement, conditions and falsification."""

    observation: Text
    signal: Closure
    kind: Title | None = None
    title: Title | None = None


class Change(Operation):
    """A change to a belief. `signal` says what allows it, and `because` names the evidence."""

    signal: Signal
    because: Ids = []
    reason: Text | None = None


class Revise(Change):
    """Sets fields of an entry under logic/."""

    id: Text
    set: dict[str, Any] = Field(min_length=1)
    lesson: Text | None = None
    """The lesson of the dead end that is logged if this refutes the entry."""


class Refute(Change):
    """Revises a status to refuted."""

    id: Text
    signal: Signal = "empirical-resolution"
    lesson: Text | None = None


class Contradict(Change):
    """Records that something speaks against a belief, and leaves its status alone."""

    id: Text
    signal: Signal = "empirical-resolution"
    because: Ids = Field(min_length=1)


class Resolve(Change):
    """Settles the contradictions of a belief, or the one that a node records. With no status, it stands."""

    id: Text
    signal: Signal = "empirical-resolution"
    status: Text | None = None
    set: dict[str, Any] = {}


class Acknowledge(Change):
    """Says that a belief holds although this premise has fallen."""

    id: Text
    signal: Signal = "dependency-change"
    premise: Text


class Split(Change):
    """The id stays with the main part, changed by `set`; each of `parts` is a new entry's fields."""

    id: Text
    set: dict[str, Any] = {}
    parts: list[dict[str, Any]] = Field(min_length=1)


class Merge(Change):
    """Withdraws the higher ids, which then point to the lowest; that one is changed by `set`."""

    ids: Ids = Field(min_length=2)
    set: dict[str, Any] = {}


class Close(Operation):
    """Resolves a node, or closes the open thread that holds these words."""

    id: Text | None = None
    thread: Text | None = None
    because: Ids = []
    reason: Text | None = None


class Defer(Operation):
    """Says why an observation stays staged."""

    observation: Text
    reason: Text


class Session(Operation):
    """The day's summary, actions and open threads."""

    summary: Text | None = None
    actions: Texts = []
    threads: Texts = []


class Handoff(Operation):
    """What the next context should know: the current hypothesis, what to try, and what is ruled out."""

    hypothesis: Text
    next_tries: Texts = []
    ruled_out: Texts = []
    title: Title | None = None


class Taste(Operation):
    """A person's reaction to an entry. `tag` is their attitude, and `object` is what it is about."""

    provenance: Provenance = "user"
    id: Text
    text: Text
    tag: Literal["endorse", "uncertain", "reject"] = "uncertain"
    object: Literal["claim", "evidence", "framing", "priority"] = "claim"


class Predict(Operation):
    """A forecast, to be settled later."""

    statement: Text
    confidence: Annotated[float, Field(ge=0, le=1), BeforeValidator(str)]  # "0.7" will do, but not `true`
    falsifier: Text
    basis: Texts = []
    question: Text | None = None
    holds_when: Text | None = None
    falsified_when: Text | None = None
    tested_on: Text | None = None


class Settle(Operation):
    """Gives a prediction its outcome."""

    id: Text
    outcome: Literal["confirmed", "refuted"]
    because: Ids = Field(min_length=1)
    reason: Text | None = None


class Attach(Operation):
    """Keeps a file under evidence/ or src/."""

    path: Text
    text: bytes
    append: bool = False


OPERATIONS: dict[str, type[Operation]] = {
    operation.__name__.lower(): operation
    for operation in (Log, Observe, Crystallize, Add, Revise, Refute, Contradict, Resolve, Acknowledge, Split,
                      Merge, Close, Defer, Session, Handoff, Taste, Predict, Settle, Attach)
}  # fmt: skip
