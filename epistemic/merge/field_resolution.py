"""Decides which side's value a field takes, and notes a conflict where neither wins."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

from epistemic.merge.data_rows import RowJoiner
from epistemic.merge.field_history import (
    ANY_VALUE,
    MergeMemory,
    PastValues,
    ValueHash,
    file_value,
    normalized_value,
    value_hash,
)
from epistemic.merge.parts import FieldAddress
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.fields import field_name
from epistemic.model.ids import match_key


class Side(StrEnum):
    OURS = "ours"
    THEIRS = "theirs"


class Conflict(NamedTuple):
    file: str
    line: int
    place: FieldAddress
    ours: Any
    theirs: Any
    kept: Side | None
    """The side that the user chose."""


@dataclass
class FieldResolver:
    memory: MergeMemory
    our_past_values: PastValues
    their_past_values: PastValues
    is_stale: bool
    """Theirs lacks entries that it was once given: it has been restored from an older copy."""
    open: Set[ValueHash]
    declined: Set[ValueHash]
    """`open` and `declined` hash their values in recorded conflicts: unsettled, and settled for ours."""
    disputed: Set[FieldAddress]
    """Fields that the last sync left in conflict. The base has our value, which theirs never accepted."""
    keep: Mapping[str, Side]
    """The user's choices: by `entry.field`, by entry, by file, or under "" for all."""
    joined_here: Set[ValueHash]
    joined_there: Set[ValueHash]
    """`joined_here` and `joined_there` hash the runs of rows that earlier merges joined on each side."""
    undecided: Side = Side.OURS
    conflicts: list[Conflict] = field(default_factory=list)
    joiners: list[RowJoiner] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)

    def restarted(self, undecided: Side = Side.OURS) -> "FieldResolver":
        """With the same knowledge and nothing noted, for a second merge of the same versions."""
        return replace(self, undecided=undecided, conflicts=[], joiners=[], warnings=[])

    def row_joiner(self, theirs: File) -> RowJoiner:
        was_taken = value_hash(FieldAddress(theirs.path), file_value(theirs)) in self.memory.merged_in
        self.joiners.append(RowJoiner(theirs.path, self.joined_here, self.joined_there, was_taken))
        return self.joiners[-1]

    def winner(self, place: FieldAddress, base: Any, ours: Any, theirs: Any) -> Side | None:
        """The side that wins where the two values differ. None if each side has a change of its own."""
        their_hash = value_hash(place, theirs)
        if their_hash in self.open or place in self.disputed:
            return None
        if theirs == base:
            return Side.OURS
        they_moved_on = normalized_value(ours) in self.their_past_values.get(place, ()) or (
            value_hash(place, ours) in self.memory.merged_in and their_hash not in self.memory.merged_in
        )
        # `--keep ours` is recorded as a revision too. It is left out here, so that the user can change it.
        we_moved_on = (
            normalized_value(theirs) in self.our_past_values.get(place, ())
            and their_hash not in self.declined
        )
        if they_moved_on != we_moved_on:
            return Side.THEIRS if they_moved_on else Side.OURS
        if their_hash in self.memory.superseded and self.is_stale:
            return Side.OURS
        if ours != base or place in self.our_past_values or their_hash in self.memory.superseded:
            return None
        edited_stale_text = self.is_stale and value_hash(place, ANY_VALUE) in self.memory.superseded
        return None if edited_stale_text else Side.THEIRS

    def settle(self, file: str, line: int, place: FieldAddress, ours: Any, theirs: Any) -> Side:
        """Notes a conflict, and returns the side whose value is written."""
        choices = {_spelling(name): side for name, side in self.keep.items()}
        names = (f"{place.entry}.{place.field}", place.entry, file, "")
        kept = next((choices[name] for name in map(_spelling, names) if name in choices), None)
        if kept is not Side.THEIRS and value_hash(place, theirs) in self.declined:
            return Side.OURS
        self.conflicts.append(Conflict(file, line, place, ours, theirs, kept))
        return kept or self.undecided


def _spelling(name: str) -> str:
    return field_name(match_key(name))
