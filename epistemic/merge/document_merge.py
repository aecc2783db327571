"""Merges three versions of a file, part by part, as patches to ours."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from epistemic.export.text_patches import Patch, patched
from epistemic.merge.ara_version import parts_of
from epistemic.merge.data_rows import has_data_tables
from epistemic.merge.field_resolution import FieldResolver, Side
from epistemic.merge.mergeable_fields import combined, latest_is_theirs
from epistemic.merge.moved_nodes import NodeMoves
from epistemic.merge.parts import (
    NEVER_REMOVED,
    FieldAddress,
    FileParts,
    Part,
    PartRole,
    UnmergeableError,
    keyed,
)
from epistemic.merge.text_merge import merge_prose, table_spans
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.text import some_of


class _Versions(NamedTuple):
    place: FieldAddress
    base: Part | None
    ours: Part
    theirs: Part


class DocumentMerge:
    def __init__(
        self, base: FileParts | None, ours: FileParts, theirs: FileParts, resolver: FieldResolver
    ) -> None:
        self._moves = NodeMoves(base, ours, theirs, resolver)
        theirs = theirs.without(self._moves.reparented.values())
        self._base, self._ours, self._theirs, self._resolver = base, ours, theirs, resolver
        self._path = ours.source.path
        self._in_day_record = "session" in self._path.lower() and self._path.lower().startswith("trace/")
        self._patches: list[tuple[tuple[int, bool], Patch]] = []
        self._fits = True
        self._joiner = resolver.row_joiner(File(self._path, theirs.source.data))
        self.held_back = self._moves.held_back
        """Whether some change of theirs was not applied."""
        self.undeleted: list[FieldAddress] = []
        # A list, and no recursion, since a tree may be hundreds of generations deep.
        self._pending = [
            _Versions(FieldAddress(self._path), base.root if base else None, ours.root, theirs.root)
        ]
        for key, moved in self._moves.reparented.items():
            old, held = base.entries.get(key) if base else None, ours.entries[key]
            self._pending.append(_Versions(FieldAddress(moved.name), old, held, moved))
        try:
            self._merge_pending()
        except UnmergeableError:
            self._fits, self.held_back = False, True

    def result(self) -> bytes | None:
        """Our bytes with their changes.

        None if the result does not read back with each entry exactly once.
        """
        if not self._fits:
            return None
        # At one spot, a node's new children come before its new siblings: the inner part starts later.
        self._patches.sort(key=lambda patch: patch[0], reverse=True)
        try:
            data = self._moves.applied(patched(self._ours.source, [patch for _, patch in self._patches]))
        except UnmergeableError:
            return None
        if data == self._ours.source.data:
            return data
        merged = parts_of(File(self._path, data))
        if merged is None or merged.fault or not merged.keeps_layout_of(self._ours, self._theirs):
            return None
        ours, theirs, base, found = map(_ids, (self._ours, self._theirs, self._base, merged))
        return data if ours | (theirs - base) <= found <= ours | theirs else None

    def _merge_pending(self, down_to: int = 0) -> None:
        while len(self._pending) > down_to:
            self._merge(self._pending.pop())

    def _merge(self, versions: _Versions) -> None:
        place, base, ours, theirs = versions
        text = self._theirs.text(theirs)
        if text == self._ours.text(ours) or (self._base and base and text == self._base.text(base)):
            return
        our_parts, their_parts = self._ours.children(ours), self._theirs.children(theirs)
        if our_parts and their_parts and ours.role is PartRole.ENTRY and self._ours.is_flat(ours):
            self._merge_flat_entry(versions, our_parts, their_parts)
        elif our_parts and their_parts and self._ours.is_list(ours) == self._theirs.is_list(theirs):
            self._merge_children(versions, our_parts, their_parts)
        elif our_parts and ours.role in NEVER_REMOVED and self._theirs.value(theirs) is None:
            self._note_not_deleted(place, base)
        else:
            side, value = self._decide(place, base, ours, theirs, ours)
            if side is Side.THEIRS:
                self._patch(self._ours.replacement, ours, self._theirs, theirs)
            elif side is None:
                self._patch(self._ours.rewriting, ours, value)

    def _merge_flat_entry(self, entry: _Versions, our_parts: list[Part], their_parts: list[Part]) -> None:
        """Merges field by field, or as a whole if a field can't be patched, as when fields share a line."""
        place, base, ours, theirs = entry
        conflicts, held_back, fits = self._resolver.conflicts, self.held_back, self._fits
        waiting, patches, noted = len(self._pending), len(self._patches), len(conflicts)
        self.held_back, self._fits = False, True
        self._merge_children(entry, our_parts, their_parts)
        self._merge_pending(down_to=waiting)
        if not self._fits or place in self._resolver.disputed:
            our_text, their_text = self._ours.text(ours), self._theirs.text(theirs)
            is_untouched = self._base and base and self._base.text(base) == our_text
            del self._patches[patches:], conflicts[noted:]
            side = Side.THEIRS
            if not is_untouched or self.held_back or place in self._resolver.disputed:
                line = self._ours.source.line_at(ours.start)
                side = self._resolver.settle(self._path, line, place, our_text, their_text)
            self.held_back = side is Side.OURS
            if side is Side.THEIRS:
                self._patch(self._ours.replacement, ours, self._theirs, theirs)
        self.held_back, self._fits = self.held_back or held_back, fits

    def _merge_children(self, parent: _Versions, our_parts: list[Part], their_parts: list[Part]) -> None:
        earlier = self._base.children(parent.base) if self._base and parent.base else None
        base = {part.key: part for part in earlier or ()}
        ours, theirs = keyed(our_parts, base), keyed(their_parts, base)
        anchors = _anchors(ours, theirs)
        after = anchors.get(None)
        for key, part in theirs.items():
            place = parent.place.within(part)
            old = base.get(key) or (self._base.entries.get(key) if self._base else None)
            if held := ours.get(key) or self._ours.entries.get(key):
                self._pending.append(_Versions(place, old, held, part))
                after = anchors.get(key, after)
                self._warn_if_renamed(old, held, part)
            elif self._has_under_another_name(old, part):
                continue
            elif self._is_added(place, old, part, parent.ours):
                self._patch(self._ours.insertion, parent.ours, after, self._theirs, part)
        for key, part in ours.items():
            if key in theirs or key not in base or key in self._theirs.entries:
                continue
            place = parent.place.within(part)
            if part.role in NEVER_REMOVED:
                self._note_not_deleted(place, base[key])
            elif self._decide(place, base[key], part, None, part)[0] is Side.THEIRS:
                self._patch(self._ours.removal, part)

    def _warn_if_renamed(self, base: Part | None, ours: Part, theirs: Part) -> None:
        """An entry with no id is recognised by its text, so their edit follows it to our new heading."""
        is_renamed_here = base and ours.role is PartRole.ENTRY and ours.key != base.key == theirs.key
        if base and is_renamed_here and theirs.fallback_key not in (base.fallback_key, ours.fallback_key):
            message = f"{base.name} is called {ours.name} here, and the incoming copy edited it."
            line = self._ours.source.line_at(ours.start)
            self._resolver.warnings.append(
                Diagnostic("renamed", message, self._path, line, hint="Check that the edit still fits.")
            )

    def _has_under_another_name(self, base: Part | None, theirs: Part) -> bool:
        """Whether an earlier merge brought their edit into an entry whose heading we had changed."""
        if not (base and self._base and theirs.role is PartRole.ENTRY and theirs.fallback_key):
            return False
        own = (part for key, part in self._ours.entries.items() if key not in self._base.entries)
        return any(part.fallback_key == theirs.fallback_key for part in own)

    def _is_added(self, place: FieldAddress, base: Part | None, theirs: Part, parent: Part) -> bool:
        """Whether to add a part that theirs has and ours lacks."""
        if theirs.role in NEVER_REMOVED and self._base and base and not self._was_emptied(base, self._ours):
            return self._base.value(base) != self._theirs.value(theirs) and self._is_restored(
                place, theirs, parent
            )
        if theirs.role in NEVER_REMOVED or (base is None and self._theirs.value(theirs) is None):
            return True
        return self._decide(place, base, None, theirs, parent)[0] is not Side.OURS

    def _is_restored(self, place: FieldAddress, theirs: Part, parent: Part) -> bool:
        """Whether to bring back an entry or a list that we removed or renamed, and that they edited."""
        line = self._ours.source.line_at(parent.start)
        known = self._base.entries if self._base else {}
        new = (part for key, part in self._theirs.entries.items() if key not in known)
        if added := [part.name for part in new if theirs.start < part.start < theirs.end]:
            name, children = " ".join(filter(None, place)), some_of(added)
            message = f"{name} was removed or renamed here, and is back because {children} came in under it."
            self._resolver.warnings.append(
                Diagnostic("restored", message, self._path, line, hint="Check it.")
            )
            return True
        side = self._resolver.settle(self._path, line, place, None, self._theirs.text(theirs))
        self.held_back |= side is Side.OURS
        return side is Side.THEIRS

    def _decide(
        self, place: FieldAddress, base: Part | None, ours: Part | None, theirs: Part | None, near: Part
    ) -> tuple[Side | None, Any]:
        """The side whose part wins, or else None and a value that combines both changes."""
        (old, old_comment), (our, our_comment), (their, their_comment) = (
            (document.value(part), document.comment_in(part)) if document and part else (None, "")
            for document, part in ((self._base, base), (self._ours, ours), (self._theirs, theirs))
        )
        they_commented = their_comment not in (old_comment, our_comment)
        if our == their:
            return Side.THEIRS if they_commented and our_comment == old_comment else Side.OURS, None
        name = place.field.rpartition(".")[2]
        later = latest_is_theirs(name, old, our, their, in_day_record=self._in_day_record)
        side = self._resolver.winner(place, old, our, their) if later is None else _side(later)
        value = other_value = None
        may_combine = place not in self._resolver.disputed and not (their_comment and they_commented)
        if side is None and may_combine and (our != old or self._in_day_record):
            value, other_value = self._combine(name, near.role is PartRole.PROSE, old, our, their)
        loses_comment = (
            their_comment and they_commented
            if side is Side.OURS
            else our_comment not in (old_comment, their_comment)
        )
        if (side is None and (value is None or value != other_value)) or (side and loses_comment):
            side = self._resolver.settle(self._path, self._ours.source.line_at(near.start), place, our, their)
            if value is not None:  # lines that do not clash are merged all the same
                side, value = None, value if side is Side.OURS else other_value
        if side is None and value in (our, their):
            side = _side(value == their)
        self.held_back |= side is not Side.THEIRS and their != old
        return side, value

    def _combine(self, name: str, is_prose: bool, base: Any, ours: Any, theirs: Any) -> tuple[Any, Any]:
        """The combined value twice: with our side of any clash, and with theirs."""
        if not is_prose:
            value = combined(name, base, ours, theirs, in_day_record=self._in_day_record)
            return value, value
        if ours is None or theirs is None:
            return None, None
        if base is None:  # both sides added it; the longer text wins if it starts with the shorter
            shorter, longer = sorted((ours, theirs), key=len)
            is_data = has_data_tables(self._path) and any(table_spans(shorter)) and not self._joiner.was_taken
            return (longer, longer) if longer.startswith(shorter + "\n") and not is_data else (None, None)
        return merge_prose(base, ours, theirs, self._joiner)

    def _note_not_deleted(self, place: FieldAddress, old: Part | None) -> None:
        """Notes that a part which theirs lacks has been kept."""
        if old and not self._was_emptied(old, self._theirs):
            self.held_back = True
            self.undeleted.append(place)

    def _was_emptied(self, old: Part, side: FileParts) -> bool:
        """Whether a list of the base is gone from a side only because its entries were all moved."""
        items = self._base.children(old) if self._base and old.role is PartRole.RECORD else None
        return bool(items) and all(item.key in side.entries for item in items or ())

    def _patch(self, edit: Callable[..., Patch], part: Part, *arguments: Any) -> None:
        try:
            self._patches.append(((part.start, part is not self._ours.root), edit(part, *arguments)))
        except UnmergeableError:
            self._fits = False


def _side(is_theirs: bool) -> Side:
    return Side.THEIRS if is_theirs else Side.OURS


def _anchors(ours: dict[Hashable, Part], theirs: dict[Hashable, Part]) -> dict[Hashable, Part]:
    """Where their new parts go: after the last of our own that follows each shared part, or the start."""
    anchors: dict[Hashable, Part] = {}
    shared = None
    for key, part in ours.items():
        if key in theirs:
            shared = key
        anchors[shared] = part
    return anchors


def _ids(document: FileParts | None) -> Counter[Hashable]:
    """The keys of the entries that have ids. Those without are left out, since their headings may change."""
    entries = document.entries if document else {}
    return Counter(key for key, part in entries.items() if not part.fallback_key)
