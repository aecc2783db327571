"""Typed entries. `fields` holds all that was written; the attributes are its checked view."""

import hashlib
from functools import cache
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from epistemic.model.fields import TEXT_COLUMNS, as_text, field_name
from epistemic.model.status import leading_words, status_of
from epistemic.model.vocabulary import LinkType


class Reference(NamedTuple):
    """A link as its entry states it. The store finds the entries that it names."""

    type: LinkType
    target: str | None
    """An id, a path or `path#id`. None is the entry that states the link."""
    line_offset: int = 0
    """Lines from the start of that entry."""
    source: str | None = None
    required: bool = True
    """False for a word that only looks like an id, and so may name nothing."""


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
        tags = self.fields.get("tags")
        return [tag for tag in map(as_text, tags) if tag] if isinstance(tags, list) else []

    @property
    def depends_on(self) -> list[str]:
        """The ids that it names as premises."""
        return self.names(LinkType.DEPENDS_ON)

    def names(self, link: LinkType) -> list[str]:
        """What it links to in this way, as written."""
        return [r.target for r in self.references if r.type == link and r.target and not r.source]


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


class Concept(Entry):
    """A term; its definition is usually its `body`."""


class Recipe(Entry):
    """A procedure that worked."""


class Experiment(Entry):
    """A planned experiment. One that was run is a `Node`."""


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


class Revision(Entry):
    """A change to a belief, as a day's record has it: `entry`, `field`, `before` and `after`."""


class Evidence(Entry):
    """A file under `evidence/`. Its id is its path."""


class Section(Entry):
    """Any other prose."""


_CLASSES: dict[str, type[Entry]] = {
    cls.__name__.lower(): cls
    for cls in (Claim, Heuristic, Prediction, Concept, Recipe, Experiment, Node, Observation, Session,
                Revision, Evidence, Section)
}  # fmt: skip
_TITLE_SOURCES = (
    "statement",
    "content",
    "summary",
    "description",
    "question",
    "hypothesis",
    "choice",
    "result",
)
_LONGEST_TITLE = 300
_NO = ("", "false", "no", "n", "off", "0", "none", "null", "n/a", "not", "pending", "tbd")


def make_entry(kind: str, id: str | None, title: str | None, fields: dict[str, Any], **rest: Any) -> Entry:
    """The typed entry for these fields. A missing id or title is made from them."""
    cls = _CLASSES.get(kind, Entry)
    attributes = _attributes(cls)
    typed: dict[str, Any] = {name: column_value(name, fields[name]) for name in fields if name in attributes}
    title = title or implied_title(fields)
    id = id or implied_id(kind, title, fields)
    return cls(kind=kind, id=id, title=title, fields=fields, status=_status(kind, fields), **typed, **rest)


def column_value(name: str, value: Any) -> str | None:
    """The typed form of a field that is an attribute and a column."""
    text = as_text(value)
    if text and name == "type":
        word = field_name(leading_words(text))
        return "dead_end" if word == "deadend" else word
    if text and name == "provenance":
        return leading_words(text) or None
    return text


def implied_title(fields: dict[str, Any]) -> str:
    for name in _TITLE_SOURCES:
        if text := as_text(fields.get(name)):
            title = " ".join(text.split())
            return title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…"
    return ""


def implied_id(kind: str, title: str, fields: dict[str, Any]) -> str:
    """An id that stays the same wherever the entry moves, and whatever becomes of it."""
    lasting = f"{title}\n{fields.get('timestamp')}" if title else repr(sorted(fields.items()))
    return f"{kind}-{hashlib.sha256(lasting.encode()).hexdigest()[:6]}"


def is_yes(value: Any) -> bool:
    """People fill a flag with `true`, but also with `C07` or `yes (as C07)`."""
    return leading_words(as_text(value) or "").partition(" ")[0] not in _NO


@cache
def _attributes(cls: type[Entry]) -> frozenset[str]:
    return frozenset(TEXT_COLUMNS).intersection(cls.model_fields)


def _status(kind: str, fields: dict[str, Any]) -> str | None:
    if kind == "observation":
        flag = fields.get("promoted")
        if flag is None:
            flag = fields.get("promoted_to") or status_of(as_text(fields.get("status")) or "") == "promoted"
        return "promoted" if is_yes(flag) else "open"
    if kind == "prediction":
        return status_of(as_text(fields.get("result") or fields.get("status")) or "open")
    text = as_text(fields.get("status"))
    return status_of(text) if text else None
