"""The earlier values of fields, from revisions and stored hashes. They tell an edit from a stale copy."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Set
from typing import Any, NamedTuple, TypeAlias

from epistemic.importers.ara_file import entries_in
from epistemic.merge.ara_version import AraVersion, parts_of
from epistemic.merge.parts import NEVER_REMOVED, FieldAddress, FileParts, Part, PartRole, keyed
from epistemic.model.ara_files import File
from epistemic.model.fields import MARKDOWN_LABELS, as_text, field_name
from epistemic.model.kinds import Syntax, home_of
from epistemic.model.text import one_line

ValueHash: TypeAlias = bytes
"""An eight-byte hash of a value together with its entry and field."""
PastValues: TypeAlias = dict[FieldAddress, set[str]]

ANY_VALUE = "\0"
DEFINING = ("title", "statement", "content", "rationale", "result", "description", "text")
_CHANGING = ("id", "status", "last_revised", "promoted", "promoted_to", "crystallized_via", "stale",
             "children", "conflict")  # fmt: skip


class MergeMemory(NamedTuple):
    """What a store remembers of earlier exchanges. Without it, a merge only reports more conflicts."""

    superseded: Set[ValueHash] = frozenset()
    """Hashes of values that the store once shared, and has since replaced."""
    merged_in: Set[ValueHash] = frozenset()
    """Hashes of values that earlier merges took from this same source."""


def normalized_value(value: Any) -> str:
    """A value as text, the same whether a file or a recorded revision holds it."""
    return one_line(re.sub(r"[\[\]`;,]", " ", as_text(value) or ""))


def identifying_values(document: FileParts, entry: Part) -> dict[str, Any]:
    """The fields by which an entry is recognised in another version."""
    parts = document.children(entry)
    if parts is None:
        values = document.value(entry)
    else:
        own = (part for part in parts if part.role is not PartRole.COMMENT and part.name not in _CHANGING)
        values = {part.name: document.value(part) for part in own}
    return {
        name: value for name, value in values.items() if name not in _CHANGING and normalized_value(value)
    }


def identifying_fields(document: FileParts, entry: Part) -> dict[str, str]:
    return {name: normalized_value(value) for name, value in identifying_values(document, entry).items()}


def value_hash(place: FieldAddress, value: Any) -> ValueHash:
    return hashlib.blake2b(
        "\n".join((*place, normalized_value(value))).encode(errors="replace"), digest_size=8
    ).digest()


def file_value(file: File | None) -> str | None:
    """The digest that stands for a whole file in a value hash or a conflict."""
    return file and f"sha256:{hashlib.sha256(file.data).hexdigest()}"


def superseded_hashes(new: File, old_digest: str | None, old: File | None) -> Iterator[ValueHash]:
    """Hashes of the values that this change replaces. `old` is None if its bytes were not kept."""
    yield value_hash(FieldAddress(new.path), old_digest and f"sha256:{old_digest}")
    if old and (before := parts_of(old)) and (after := parts_of(new)):
        for place, held, _ in differences(before, after, within_new=False):
            yield value_hash(place, held)
            yield value_hash(place, ANY_VALUE)
    elif old_digest:
        yield value_hash(FieldAddress(new.path), ANY_VALUE)


def differences(
    old: FileParts | None, new: FileParts, *, within_new: bool
) -> Iterator[tuple[FieldAddress, Any, Any]]:
    """Each place where two versions differ, with both values. A new entry has ANY_VALUE."""
    for key, parent in new.parents.items():
        if old and old.parents.get(key, parent) != parent:
            yield FieldAddress(new.entries[key].name, "parent"), old.parent_name(key), new.parent_name(key)
    pending: list[tuple[FieldAddress, Part | None, Part | None]] = [
        (FieldAddress(new.source.path), old.root if old else None, new.root)
    ]
    while pending:
        place, before, after = pending.pop()
        if old and before and after and old.text(before) == new.text(after):
            continue
        parts = new.children(after) if after else None
        if after and not before and after.role in NEVER_REMOVED:
            yield place, None, ANY_VALUE
            if (
                not within_new
                and not any(part.role is PartRole.RECORD for part in parts or ())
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
            if before or within_new or part.role in NEVER_REMOVED:
                pending.append((place.within(part), match, part))
        pending += [(place.within(p), p, None) for p in earlier.values() if p.role not in NEVER_REMOVED]


def unseen_revisions(copy: AraVersion, other: AraVersion) -> PastValues:
    """The `before` values of the revisions that one copy has recorded and the other lacks."""
    past: PastValues = defaultdict(set)
    for path, file in copy.files.items():
        home, theirs = home_of(path), other.files.get(path)
        if home and home.syntax is Syntax.RECORD and file != theirs:
            seen = {repr(fields) for fields in _revisions(theirs)}
            for fields in _revisions(file):
                if repr(fields) not in seen:
                    name = field_name(as_text(fields.get("field")) or "")
                    name = MARKDOWN_LABELS[name].name if name in MARKDOWN_LABELS else name
                    place = FieldAddress(
                        as_text(fields.get("entry")) or "", "text" if name == "body" else name
                    )
                    past[place].add(normalized_value(fields.get("before")))
    return dict(past)


def _revisions(file: File | None) -> Iterator[dict[str, Any]]:
    return (entry.fields for entry in (entries_in(file) if file else ()) if entry.kind == "revision")
