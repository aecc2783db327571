"""A file as a tree of parts with their spans, so that one merge serves every syntax."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import Any, NamedTuple, Self

from epistemic.export.text_patches import Patch
from epistemic.importers.source_text import Source
from epistemic.model.diagnostics import Diagnostic

_MOST_WORDS = 0.7


class PartRole(Enum):
    ENTRY = auto()  # has an id, is found by it wherever it stands, and is never removed
    RECORD = auto()  # an item of a log, or a list of them; never removed
    FIELD = auto()
    PROSE = auto()  # merged line by line
    COMMENT = auto()


NEVER_REMOVED = (PartRole.ENTRY, PartRole.RECORD)
"""A merge keeps such a part, even where the incoming copy lacks it."""


@dataclass(slots=True, eq=False)
class Part:
    role: PartRole
    name: str
    key: Hashable
    """Matches it with the same part of another version."""
    start: int
    end: int
    """`start` and `end` are offsets in the text. The line end that follows is not included."""
    node: Any = None
    """The block, row or YAML value that the importer read."""
    fallback_key: Hashable = None
    """Matches it with its earlier version if an edit has changed `key`."""


class FieldAddress(NamedTuple):
    """A field, as a conflict names it. Outside any entry, `entry` is the file's path."""

    entry: str
    field: str = ""

    def within(self, part: Part) -> "FieldAddress":
        if part.role is PartRole.ENTRY:
            return FieldAddress(part.name)
        return FieldAddress(self.entry, ".".join(filter(None, (self.field, part.name))))


class UnmergeableError(Exception):
    """The change can't be written in the file's layout, so the whole file is in conflict."""


class FileParts(ABC):
    root: Part
    entries: dict[Hashable, Part]

    def __init__(self, source: Source) -> None:
        self.source = source
        self.parents: dict[Hashable, Hashable] = {}
        """In a nested tree, the key of the entry around each entry, or else the name of its list."""

    @property
    def fault(self) -> Diagnostic | None:
        """The first reason, if any, that its parts can't be trusted."""
        return next((d for d in self.source.diagnostics if d.code != "unclosed-block"), None)

    def text(self, part: Part) -> str:
        return self.source.text[part.start : part.end]

    def parent_name(self, key: Hashable) -> str | None:
        parent = self.parents.get(key)
        return self.entries[parent].name if parent in self.entries else str(parent) if parent else None

    def without(self, entries: Iterable[Part]) -> Self:
        """The same file with these entries left out. Only a nested tree needs it."""
        return self

    def starts_line(self, offset: int) -> bool:
        return not self.source.text[offset - self.source.column_at(offset) : offset].strip()

    def gap_above(self, part: Part) -> str:
        """One line end, or two if a blank line stands above the part."""
        line = self.source.line_at(part.start)
        return "\n" * (
            1 + (self.starts_line(part.start) and line > 1 and not self.source.lines[line - 2].strip())
        )

    def removal(self, part: Part) -> Patch:
        if not self.starts_line(part.start):
            raise UnmergeableError
        return Patch(max(part.start - self.source.column_at(part.start) - 1, 0), part.end, "")

    def is_list(self, part: Part) -> bool:
        """Whether its children are the items of a list, rather than fields."""
        return False

    def is_flat(self, entry: Part) -> bool:
        """Whether it can hold no other entry, so that another version's text can replace it whole."""
        return False

    def keeps_layout_of(self, ours: Self, theirs: Self) -> bool:
        """For the result of a merge: whether each entry's text still means what it did where it came from."""
        return True

    def comment_in(self, part: Part) -> str:
        """The comments within a part that has no children."""
        return ""

    @abstractmethod
    def children(self, part: Part) -> list[Part] | None:
        """The parts within a part. None for one that is merged as a single value."""

    @abstractmethod
    def value(self, part: Part) -> Any:
        """What it says, whatever its layout. None if it is empty."""

    @abstractmethod
    def insertion(self, parent: Part, after: Part | None, other: Self, new: Part) -> Patch:
        """Adds the other version's part after `after` or, if that is None, as the first child."""

    @abstractmethod
    def replacement(self, part: Part, other: Self, new: Part) -> Patch: ...

    @abstractmethod
    def rewriting(self, part: Part, value: Any) -> Patch:
        """Gives a part a value that neither version has."""


def numbered(parts: Iterable[Part]) -> list[Part]:
    """Adds an ordinal to each key, so that parts with the same key are told apart by their order."""
    seen: Counter[Hashable] = Counter()
    listed = list(parts)
    for part in listed:
        seen[part.key] += 1
        part.key = (part.key, seen[part.key])
    return listed


def keyed(parts: list[Part], earlier: dict[Hashable, Part]) -> dict[Hashable, Part]:
    """The parts by key. A part that was edited takes the key that it had in the earlier version."""
    keys = {part.key for part in parts}
    edited = {p.fallback_key: key for key, p in earlier.items() if p.fallback_key and key not in keys}
    gone = {before: key for before, key in pairwise([None, *earlier]) if key not in keys}
    alike = {part.fallback_key for part in parts if part.key not in earlier}
    found: dict[Hashable, Part] = {}
    for part in parts:
        key = part.key if part.key in earlier else edited.pop(part.fallback_key, None)
        if key is None:
            key = gone.get(next(reversed(found), None))
            if key is None or earlier[key].fallback_key in alike or not _is_reworded(earlier[key], part):
                key = part.key
        found[key] = part
    return found


def _is_reworded(old: Part, new: Part) -> bool:
    """For two sections at one place, under different headings: whether most of their words are the same."""
    if not isinstance(old.fallback_key, str) or not isinstance(new.fallback_key, str):
        return False
    before, after = set(old.fallback_key.split()), set(new.fallback_key.split())
    return len(before & after) > _MOST_WORDS * len(before | after)
