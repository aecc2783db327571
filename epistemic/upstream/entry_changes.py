"""Compares the entries of a pin before and after it moves, following any that a merge renumbered."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple, TypeAlias

from epistemic.audit.changed_premises import wording_fields
from epistemic.merge.ara_version import ALIASES, AraVersion
from epistemic.merge.merge_log import Alias, aliases_in
from epistemic.model.entities import Entry
from epistemic.model.fields import Role, fields_with
from epistemic.model.ids import match_key
from epistemic.model.kinds import Trait, kinds_with
from epistemic.store.view import View
from epistemic.store.where import Not, Where

_NO_NEWS = ("last_revised", "status", "earlier_status", "taste", "alias")
_MOST_COMPARED = 2000  # characters

FieldChange: TypeAlias = tuple[str, str | None, str | None]
"""A field, with its text before and after."""


class PinContents(NamedTuple):
    entries: dict[tuple[str, str], Entry]
    """By kind and by `match_key` of the id."""
    aliases: list[Alias]

    @classmethod
    def read(cls, view: View) -> "PinContents":
        entries = view.read(Where(Not(*kinds_with(Trait.UNNAMED), "session")), "last in file")
        aliases = aliases_in(AraVersion(filter(None, [view.file(ALIASES)])))
        return cls({(entry.kind, match_key(entry.id)): entry for entry in entries}, aliases)


class EntryChange(NamedTuple):
    before: Entry
    after: Entry | None
    """None if it has vanished."""

    @property
    def fields(self) -> list[FieldChange]:
        old, new = self
        if new is None:
            return [("entry", old.title, None)]
        names = [name for name in dict.fromkeys([*old.fields, *new.fields, "body"]) if name not in _NO_NEWS]
        pairs: list[FieldChange] = [(n, getattr(old, n), getattr(new, n)) for n in ("id", "status", "title")]
        pairs += [(name, old.text(name) or None, new.text(name) or None) for name in names]
        return [pair for pair in pairs if pair[1] != pair[2]]

    @property
    def calls_for_review(self) -> bool:
        """Whether it vanished, fell or was reworded."""
        old, new = self
        return new is None or (new.is_fallen and new.status != old.status) or bool(self.rewording)

    @property
    def reworded_fields(self) -> list[FieldChange]:
        names = {*wording_fields(self.before), *wording_fields(self.after)} if self.after else ()
        return [change for change in self.fields if change[0] in names]

    @property
    def rewording(self) -> str | None:
        """How what it asserts has changed, if it has."""
        changed = self.reworded_fields
        if any(name not in fields_with(Role.SCOPE) for name, _, _ in changed):
            return "reworded"
        is_added_to = all((was or "").rstrip(".") in (now or "") for _, was, now in changed)
        return ("narrowed" if is_added_to else "given another scope") if changed else None


def changes_between(before: PinContents, after: PinContents) -> Iterator[EntryChange]:
    """The entries that differ, in the order of their files."""
    new_aliases = [alias for alias in after.aliases if alias not in before.aliases]
    for old in sorted(before.entries.values(), key=lambda entry: entry.place):
        change = EntryChange(old, _successor(old, after, new_aliases))
        if change.fields:
            yield change


def _successor(old: Entry, after: PinContents, aliases: list[Alias]) -> Entry | None:
    """An alias does not say which side of the merge we had pinned, so the entry's words decide."""
    keys = [match_key(old.id)]
    for alias in aliases:
        if match_key(alias.original) in keys:
            keys.append(match_key(alias.target))
    found = [entry for key in keys if (entry := after.entries.get((old.kind, key)))]
    return max(found, key=lambda new: _similarity(old, new)) if found[1:] else next(iter(found), None)


def _similarity(old: Entry, new: Entry) -> float:
    was, now = (f"{entry.title} {entry.main_text}"[:_MOST_COMPARED].split() for entry in (old, new))
    return SequenceMatcher(None, was, now, autojunk=False).ratio()
