"""What is known of a field's past, beyond the base. It tells an edit from a stale copy."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Set
from typing import Any, NamedTuple, TypeAlias

from epistemic.importers.ara_file import entries_in
from epistemic.merge.ara_version import Copy, document_of
from epistemic.merge.parts import Document, Part, Place, Role, keyed
from epistemic.model.ara_files import File
from epistemic.model.fields import MARKDOWN_LABELS, as_text, field_name
from epistemic.model.vocabulary import Syntax, home_of

Mark: TypeAlias = bytes
"""Eight bytes that stand for a value at a place."""
Past: TypeAlias = dict[Place, set[str]]

ANY_VALUE = "\0"
DEFINING = ("title", "statement", "content", "rationale", "result", "description", "text")
_CHANGING = ("id", "status", "last_revised", "promoted", "promoted_to", "crystallized_via", "stale",
             "children", "conflict")  # fmt: skip


class Memory(NamedTuple):
    """What a store remembers of earlier exchanges. Without it, a merge only reports more conflicts."""

    outgrown: Set[Mark] = frozenset()
    """Values that some copy was given, and that have since been replaced."""
    brought: Set[Mark] = frozenset()
    """Values that earlier merges took from this same source."""


def gist(value: Any) -> str:
    """A value as text, the same whether a file or a recorded revision holds it."""
    return " ".join(re.sub(r"[\[\]`;,]", " ", as_text(value) or "").split())


def lasting_values(document: Document, entry: Part) -> dict[str, Any]:
    """The fields by which an entry is recognised in another version."""
    parts = document.children(entry)
    if parts is None:
        values = document.value(entry)
    else:
        own = (part for part in parts if part.role is not Role.COMMENT and part.name not in _CHANGING)
        values = {part.name: document.value(part) for part in own}
    return {name: value for name, value in values.items() if name not in _CHANGING and gist(value)}


def lasting_fields(document: Document, entry: Part) -> dict[str, str]:
    return {name: gist(value) for name, value in lasting_values(document, entry).items()}


def mark(place: Place, value: Any) -> Mark:
    return hashlib.blake2b("\n".join((*place, gist(value))).encode(errors="replace"), digest_size=8).digest()


def file_value(file: File | None) -> str | None:
    """What stands for a whole file in a mark or a conflict."""
    return file and f"sha256:{hashlib.sha256(file.data).hexdigest()}"


def outgrown_by(new: File, old_digest: str | None, old: File | None) -> Iterator[Mark]:
    """The marks of what a copy would hold if it had missed this change. The old bytes may be unknown."""
    yield mark(Place(new.path), old_digest and f"sha256:{old_digest}")
    if old and (before := document_of(old)) and (after := document_of(new)):
        for place, held, _ in differences(before, after, within_new=False):
            yield mark(place, held)
            yield mark(place, ANY_VALUE)
    elif old_digest:
        yield mark(Place(new.path), ANY_VALUE)


def differences(old: Document | None, new: Document, *, within_new: bool) -> Iterator[tuple[Place, Any, Any]]:
    """Each place where two versions differ, with both values. A new entry has ANY_VALUE."""
    for key, parent in new.parents.items():
        if old and old.parents.get(key, parent) != parent:
            yield Place(new.entries[key].name, "parent"), old.parent_name(key), new.parent_name(key)
    pending: list[tuple[Place, Part | None, Part | None]] = [
        (Place(new.source.path), old.root if old else None, new.root)
    ]
    while pending:
        place, before, after = pending.pop()
        if old and before and after and old.text(before) == new.text(after):
            continue
        parts = new.children(after) if after else None
        if after and not before and after.role in (Role.ENTRY, Role.RECORD):
            yield place, None, ANY_VALUE
            if (
                not within_new
                and not any(part.role is Role.RECORD for part in parts or ())
                and not place.field
            ):
                continue
        if parts is None:
            values = (old.value(before) if old and before else None, new.value(after) if after else None)
            if values[0] != values[1] and (before or within_new or place.field):
                yield place, *values
            continue
        earlier = {part.key: part for part in (old and before and old.children(before)) or ()}
        for key, part in keyed(parts, earlier).items():
            match = earlier.pop(key, None) or (old.entries.get(key) if old else None)
            if before or within_new or part.role in (Role.ENTRY, Role.RECORD):
                pending.append((place.within(part), match, part))
        pending += [
            (place.within(p), p, None) for p in earlier.values() if p.role not in (Role.ENTRY, Role.RECORD)
        ]


def unseen_revisions(copy: Copy, other: Copy) -> Past:
    """The values that one copy has recorded leaving behind, in revisions that the other lacks."""
    past: Past = defaultdict(set)
    for path, file in copy.files.items():
        home, theirs = home_of(path), other.files.get(path)
        if home and home.syntax is Syntax.RECORD and file != theirs:
            seen = {repr(fields) for fields in _revisions(theirs)}
            for fields in _revisions(file):
                if repr(fields) not in seen:
                    name = field_name(as_text(fields.get("field")) or "")
                    name = MARKDOWN_LABELS[name].name if name in MARKDOWN_LABELS else name
                    place = Place(as_text(fields.get("entry")) or "", "text" if name == "body" else name)
                    past[place].add(gist(fields.get("before")))
    return dict(past)


def _revisions(file: File | None) -> Iterator[dict[str, Any]]:
    return (entry.fields for entry in (entries_in(file) if file else ()) if entry.kind == "revision")
