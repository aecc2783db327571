"""Entries as the Python API gives them: frozen pydantic models, made from the internal record."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from epistemic.model import entities
from epistemic.model.entities import Reference, status_in
from epistemic.model.kinds import LinkType
from epistemic.model.upstream_names import path_in_owner, shown_name


class Entry(BaseModel):
    """Anything that an ARA holds. Kinds with no class of their own are plain entries."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    ara: str = ""
    id: str
    kind: str
    title: str
    status: str | None = None
    """The known word in what the authors wrote; `fields["status"]` is the full text."""
    provenance: str | None = None
    timestamp: str | None = None
    file: str
    line: int
    fields: dict[str, Any] = {}
    """Every field as written, under its canonical name, unknown ones included."""
    body: str = ""
    """Prose that stands in no field."""
    comments: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()

    @property
    def tags(self) -> list[str]:
        return entities.tags_in(self.fields)

    @property
    def depends_on(self) -> list[str]:
        """The ids that it names as premises."""
        return self.names(LinkType.DEPENDS_ON)

    def names(self, link: LinkType) -> list[str]:
        """What it links to in this way, as written."""
        return entities.targets_of(self.references, link)


class Belief(Entry):
    """An entry that evidence can speak against."""

    statement: str | None = None
    conditions: str | None = None
    falsification: str | None = None
    holds_when: str | None = None
    falsified_when: str | None = None
    tested_on: str | None = None
    proof: str | None = None

    @property
    def sources(self) -> list[str]:
        sources = self.fields.get("sources")
        return sources if isinstance(sources, list) else []


class Claim(Belief):
    """A falsifiable statement, with its scope and proof."""


class Heuristic(Belief):
    """A way of working that has proved useful."""

    rationale: str | None = None


class Prediction(Belief):
    """A forecast, open until it is confirmed or refuted."""


class Node(Entry):
    """A step of the journey."""

    type: str | None = None
    description: str | None = None
    hypothesis: str | None = None
    result: str | None = None
    failure_mode: str | None = None
    lesson: str | None = None
    choice: str | None = None


class Observation(Entry):
    """A staged interpretation: `open` until it is `promoted`."""

    content: str | None = None
    context: str | None = None


class Session(Entry):
    """A day's record."""

    summary: str | None = None


_CLASSES = {cls.__name__.lower(): cls for cls in (Claim, Heuristic, Prediction, Node, Observation, Session)}
_ATTRIBUTES = {cls: tuple(cls.model_fields) for cls in (Entry, *_CLASSES.values())}


def public_entry(entry: entities.Entry) -> Entry:
    cls = _CLASSES.get(entry.kind, Entry)
    values = {name: getattr(entry, name) for name in _ATTRIBUTES[cls]}
    values["status"] = status_in(entry.kind, entry.fields)  # the store keeps only the start of a long one
    values |= {"ara": shown_name(entry.ara), "file": path_in_owner(entry.ara, entry.file)}
    return cls(**{name: value for name, value in values.items() if value is not None or name == "status"})
