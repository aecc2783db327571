"""The record of an entry, as every layer below the Python API holds it. It needs no pydantic."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from epistemic.model.fields import KnownFields, as_text, column_value, texts_in
from epistemic.model.kinds import JOURNEY, LinkType, Trait, kind_of
from epistemic.model.status import FALLEN, leading_words, status_of
from epistemic.model.text import one_line, shortened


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


@dataclass(slots=True)
class EntryHeader:
    """The part of an entry that identifies it, which is much cheaper to read than the whole."""

    serial: int
    """Its number in the store; 0 if it was not read from one."""
    ara: str
    id: str
    kind: str
    title: str
    status: str | None
    """The known word in what the authors wrote."""
    type: str | None
    file: str
    line: int
    duplicate: bool

    def __hash__(self) -> int:
        return self.serial

    def has(self, trait: Trait) -> bool:
        return trait in kind_of(self.kind).traits

    @property
    def is_belief(self) -> bool:
        """It has a standing. The journey has none: what happened stays true."""
        return self.kind not in JOURNEY

    @property
    def is_revisable(self) -> bool:
        """A belief under logic/. Only those are ever rewritten."""
        return self.file.lower().startswith("logic/") and self.kind != "section"

    @property
    def is_fallen(self) -> bool:
        return self.status in FALLEN and self.is_belief

    @property
    def is_dead_end(self) -> bool:
        return self.kind == "node" and self.type == "dead_end"

    @property
    def is_failure(self) -> bool:
        return self.is_dead_end or self.is_fallen

    @property
    def place(self) -> tuple[str, str, int, str]:
        """Sorts entries as their files have them, the same on every engine."""
        return self.ara, self.file, self.line, self.id


@dataclass(slots=True)
class Entry(EntryHeader, KnownFields):
    """Anything that an ARA holds. Each known field is an attribute, such as `claim.falsified_when`."""

    fields: dict[str, Any]
    """Every field as written, under its canonical name, unknown ones included."""
    body: str = ""
    """Prose that stands in no field."""
    comments: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()
    position: int = 0
    """In the store, the number of its chunk within the file."""

    def __hash__(self) -> int:
        return self.serial or hash(self.id)

    @property
    def day(self) -> str:
        return one_line(self.timestamp)[:10]

    @property
    def code_files(self) -> list[str]:
        """The paths under src/ that its `Code ref` names."""
        return re.findall(r"(?<![\w.-])src/[\w./-]*\w", self.code_ref or "")

    @property
    def tags(self) -> list[str]:
        return tags_in(self.fields)

    @property
    def depends_on(self) -> list[str]:
        """The ids that it names as premises."""
        return self.names(LinkType.DEPENDS_ON)

    def names(self, link: LinkType) -> list[str]:
        """What it links to in this way, as written."""
        return targets_of(self.references, link)

    def text(self, name: str) -> str:
        """A field, or the `body`, on one line; empty if there is none."""
        return one_line(as_text(self.fields.get(name, self.body if name == "body" else None)))

    def all_texts(self) -> list[str]:
        """Its title, the value of each field, and its body. Those that are empty are left out."""
        return list(filter(None, (self.title, *map(as_text, self.fields.values()), self.body)))

    def passages(self, *names: str) -> dict[str, str]:
        """The text of those of these fields that have any."""
        return {name: text for name in names if (text := self.text(name))}

    def main_passage(self) -> dict[str, str]:
        """The one field that best says what the entry holds, with its text."""
        for name in _MAIN_FIELDS:
            if text := self.text(name):
                return {name: text}
        longest = max(self.fields, key=lambda name: len(self.text(name)), default="")
        return self.passages(longest) if len(self.text(longest).split()) > 3 else {}

    @property
    def main_text(self) -> str:
        return "".join(self.main_passage().values())


# In order of preference.
_MAIN_FIELDS = (
    "statement", "lesson", "result", "choice", "to", "content", "rationale", "failure_mode", "definition",
    "steps", "description", "summary", "expected_outcome", "hypothesis", "body",
)  # fmt: skip
_TITLE_FIELDS = (
    "statement", "content", "summary", "description", "question", "hypothesis", "choice", "result",
)  # fmt: skip
_LONGEST_TITLE = 300
_NO = ("", "false", "no", "n", "off", "0", "none", "null", "n/a", "not", "pending", "tbd")


def make_entry(
    kind: str, id: str | None, title: str | None, fields: dict[str, Any], *, file: str, line: int,
    ara: str = "", body: str = "", comments: Iterable[str] = (), references: Iterable[Reference] = (),
) -> Entry:  # fmt: skip
    """The entry with these fields. A missing id or title is made from them."""
    title = title or implied_title(fields)
    id = id or implied_id(kind, title, fields)
    status, type = status_in(kind, fields), column_value("type", fields.get("type"))
    header = (0, ara, id, kind, title, status, type, file, line, False)
    return Entry(*header, dict(fields), body, tuple(comments), tuple(references))


def tags_in(fields: dict[str, Any]) -> list[str]:
    tags = fields.get("tags")
    return texts_in(tags) if isinstance(tags, list) else []


def targets_of(references: Iterable[Reference], link: LinkType) -> list[str]:
    return [r.target for r in references if r.type == link and r.target and not r.source]


def implied_title(fields: dict[str, Any]) -> str:
    for name in _TITLE_FIELDS:
        if text := as_text(fields.get(name)):
            return shortened(one_line(text), _LONGEST_TITLE)
    return ""


def implied_id(kind: str, title: str, fields: dict[str, Any]) -> str:
    """An id that stays the same wherever the entry moves, and whatever becomes of it."""
    lasting = f"{title}\n{fields.get('timestamp')}" if title else repr(sorted(fields.items()))
    return f"{kind}-{hashlib.sha256(lasting.encode()).hexdigest()[:6]}"


def is_yes(value: Any) -> bool:
    """People fill a flag with `true`, but also with `C07` or `yes (as C07)`."""
    return leading_words(as_text(value) or "").partition(" ")[0] not in _NO


def status_in(kind: str, fields: dict[str, Any]) -> str | None:
    if kind == "observation":
        flag = fields.get("promoted")
        if flag is None:
            flag = fields.get("promoted_to") or status_of(as_text(fields.get("status")) or "") == "promoted"
        return "promoted" if is_yes(flag) else "open"
    if kind == "prediction":
        return status_of(as_text(fields.get("result") or fields.get("status")) or "open")
    text = as_text(fields.get("status"))
    return status_of(text) if text else None
