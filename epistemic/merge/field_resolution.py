"""Whose value a field takes."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

from epistemic.merge.data_rows import RowJoiner
from epistemic.merge.field_history import ANY_VALUE, Mark, Memory, Past, file_value, gist, mark
from epistemic.merge.parts import Place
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
    place: Place
    ours: Any
    theirs: Any
    kept: Side | None
    """The side that the user chose."""


@dataclass
class Judge:
    memory: Memory
    ours_left: Past
    theirs_left: Past
    is_behind: bool
    """Theirs lacks entries that it was once given: it has been restored from an older copy."""
    open: Set[Mark]
    declined: Set[Mark]
    """With `open`, their values in the conflicts on record."""
    disputed: Set[Place]
    """Left in conflict by the last sync. The base has our value there, which theirs never accepted."""
    keep: Mapping[str, Side]
    """The user's choices: by `entry.field`, by entry, by file, or under "" for all."""
    joined_here: Set[Mark]
    joined_there: Set[Mark]
    """With `joined_here`, the runs of rows that each side's log says were joined to its data."""
    undecided: Side = Side.OURS
    conflicts: list[Conflict] = field(default_factory=list)
    joiners: list[RowJoiner] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)

    def afresh(self, undecided: Side = Side.OURS) -> "Judge":
        """With the same knowledge and nothing noted, for a second merge of the same versions."""
        return replace(self, undecided=undecided, conflicts=[], joiners=[], warnings=[])

    def row_joiner(self, theirs: File) -> RowJoiner:
        was_taken = mark(Place(theirs.path), file_value(theirs)) in self.memory.brought
        self.joiners.append(RowJoiner(theirs.path, self.joined_here, self.joined_there, was_taken))
        return self.joiners[-1]

    def winner(self, place: Place, base: Any, ours: Any, theirs: Any) -> Side | None:
        """For values that differ. None if each side has a change of its own."""
        their_mark = mark(place, theirs)
        if their_mark in self.open or place in self.disputed:
            return None
        if theirs == base:
            return Side.OURS
        they_moved_on = gist(ours) in self.theirs_left.get(place, ()) or (
            mark(place, ours) in self.memory.brought and their_mark not in self.memory.brought
        )
        # To decline a value is recorded as a revision too, but the user may yet choose otherwise.
        we_moved_on = gist(theirs) in self.ours_left.get(place, ()) and their_mark not in self.declined
        if they_moved_on != we_moved_on:
            return Side.THEIRS if they_moved_on else Side.OURS
        if their_mark in self.memory.outgrown and self.is_behind:
            return Side.OURS
        if ours != base or place in self.ours_left or their_mark in self.memory.outgrown:
            return None
        edited_stale_text = self.is_behind and mark(place, ANY_VALUE) in self.memory.outgrown
        return None if edited_stale_text else Side.THEIRS

    def settle(self, file: str, line: int, place: Place, ours: Any, theirs: Any) -> Side:
        """Notes a conflict, and gives the side whose value stands for now."""
        choices = {_spelling(name): side for name, side in self.keep.items()}
        names = (f"{place.entry}.{place.field}", place.entry, file, "")
        kept = next((choices[name] for name in map(_spelling, names) if name in choices), None)
        if kept is not Side.THEIRS and mark(place, theirs) in self.declined:
            return Side.OURS
        self.conflicts.append(Conflict(file, line, place, ours, theirs, kept))
        return kept or self.undecided


def _spelling(name: str) -> str:
    return field_name(match_key(name))
