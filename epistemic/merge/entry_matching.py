"""Decides which incoming entries we already have, and which need a new id."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from epistemic.merge.ara_version import AraVersion, is_index
from epistemic.merge.field_history import (
    ANY_VALUE,
    DEFINING,
    MergeMemory,
    identifying_fields,
    identifying_values,
    normalized_value,
    unseen_revisions,
    value_hash,
)
from epistemic.merge.id_mentions import ID, references_in, without_ids
from epistemic.merge.merge_log import Alias, aliases_in
from epistemic.merge.parts import FieldAddress, FileParts, Part
from epistemic.merge.renamed_entries import RenumberedBase, fingerprint
from epistemic.merge.renumbering import Renaming, ids_used
from epistemic.model.fields import MARKDOWN_LABELS, YAML_KEYS, Shape, as_text
from epistemic.model.ids import NUMBERED_ID, match_key

_FIELDS = (*MARKDOWN_LABELS.values(), *YAML_KEYS.values())
_CLAUSES = {field.name for field in _FIELDS if field.shape is Shape.CODE}
_LINKS = {field.name for field in _FIELDS if field.link}


class _AddedEntry(NamedTuple):
    """An entry that the base lacks."""

    path: str
    id: str
    words: dict[str, str]
    """Its identifying fields, with every new id blanked, since those differ from side to side."""
    blanked: list[str]

    @property
    def content_key(self) -> tuple[object, ...]:
        return self.path, *self.words.items()

    def resembles(self, other: "_AddedEntry") -> bool:
        return any(name in self.words and self.words[name] == other.words.get(name) for name in DEFINING)


class EntryMatcher:
    """Works out `renamings`: each incoming id that must change, with its id on our side."""

    def __init__(
        self,
        base: AraVersion | None,
        ours: AraVersion,
        theirs: AraVersion,
        source_key: str,
        memory: MergeMemory,
    ) -> None:
        renumbered = RenumberedBase(base or AraVersion(), ours, theirs)
        self.our_base, self.their_base = renumbered.our_base, renumbered.their_base
        self._ours, self._theirs = ours, theirs
        self._has_base, self._source_key, self._memory = base is not None, source_key, memory
        self._reused_ids: set[tuple[str, str]] = set()
        self._revised_there = cache(lambda: unseen_revisions(theirs, self.their_base))
        missing = self.their_base.files.keys() - theirs.files.keys()
        self.is_stale = any(self._was_shared_before(path) for path in missing if self.their_base.parts(path))
        self.renamings = renumbered.renamings
        # A file that is the same on both sides may still point to entries that are not.
        paths = _changed(theirs, self.their_base)
        if any(theirs.files[path] != ours.files.get(path) for path in paths):
            self._find(paths)

    def fingerprint_of(self, path: str, id: str) -> str:
        """The fingerprint of an incoming entry."""
        document = self._theirs.parts(path)
        entry = document.entries.get((match_key(id), 1)) if document else None
        return fingerprint(document, entry) if document and entry else ""

    def _find(self, paths: list[str]) -> None:
        their_parts = [(path, part) for path in paths for part in self._their_new_entries(path)]
        scopes = {_scope(path) for path, _ in their_parts}
        our_paths = [path for path in self._ours.files if _scope(path) in scopes]
        our_parts = [(path, part) for path in our_paths for part in self._our_new_entries(path)]
        if not our_parts and not self.renamings:
            return
        self._new_ids = {part.name for _, part in (*their_parts, *our_parts)}
        self._new_ids |= {id for renaming in self.renamings for id in (renaming.old, renaming.new)}
        self._new_keys = {match_key(id): id for id in self._new_ids}
        incoming = list(self._described(self._theirs, their_parts))
        matches = self._matches(incoming, list(self._described(self._ours, our_parts)))
        held = [*((path, part.name) for path, part in our_parts), *((r.path, r.new) for r in self.renamings)]
        taken = {(_scope(path), match_key(id)) for path, id in held}
        numbers = _FreeIds(self._ours, self._theirs, self.our_base)
        for entry in incoming:
            key = (entry.path, entry.id)
            if key in matches:
                renaming = Renaming(*key, matches[key].id, key in self._reused_ids)
            elif (_scope(entry.path), match_key(entry.id)) in taken:
                renaming = Renaming(*key, numbers.following(*key), key in self._reused_ids)
            else:
                continue
            if match_key(renaming.new) != match_key(renaming.old):
                self.renamings.append(renaming)

    def _their_new_entries(self, path: str) -> Iterator[Part]:
        base, theirs = self.their_base.parts(path), self._theirs.parts(path)
        if theirs is None:
            return
        known = base.entries if base else {}
        self.is_stale |= any(
            self._was_shared_before(known[key].name) for key in known.keys() - theirs.entries.keys()
        )
        unread = set(ID.findall(base.source.text)) if base and base.fault else set()
        for key, part in _numbered_entries(theirs):
            if base is None or key not in known:
                if part.name not in unread:  # a base that does not parse still has its entries
                    yield part
            elif base.text(known[key]) != theirs.text(part) and self._is_id_reused(
                base, known[key], theirs, part
            ):
                self._reused_ids.add((path, part.name))
                self.is_stale = True
                yield part

    def _is_id_reused(self, base: FileParts, old: Part, theirs: FileParts, new: Part) -> bool:
        """Whether a copy that was restored from a backup gave this id to a different entry."""
        if not self._was_shared_before(old.name) and not self._was_shared_before(base.source.path):
            return False
        before, after = identifying_fields(base, old), identifying_fields(theirs, new)
        changed = [name for name in DEFINING if name in before and before[name] != after.get(name)]
        if not changed or any(FieldAddress(new.name, name) in self._revised_there() for name in changed):
            return False
        return before.get("timestamp") != after.get("timestamp") or len(changed) == len(
            before.keys() & DEFINING
        )

    def _was_shared_before(self, name: str) -> bool:
        """Whether the store once shared a version that lacked this entry or file."""
        return value_hash(FieldAddress(name), None) in self._memory.superseded

    def _our_new_entries(self, path: str) -> Iterator[Part]:
        if self._ours.files[path] == self.our_base.files.get(path) and path not in dict(self._reused_ids):
            return
        base, ours = self.our_base.parts(path), self._ours.parts(path)
        for key, part in _numbered_entries(ours) if ours else ():
            if not base or key not in base.entries or self._reused_ids:
                yield part

    def _described(self, copy: AraVersion, parts: list[tuple[str, Part]]) -> Iterator[_AddedEntry]:
        for path, part in parts:
            document = copy.parts(path)
            assert document
            values = sorted(identifying_values(document, part).items())
            texts = ((as_text(value) or "", name in _LINKS) for name, value in values if name not in _CLAUSES)
            named = (
                (id, self._new_keys.get(match_key(id)), is_link)
                for text, is_link in texts
                for id in references_in(text)
            )
            # As in renumbering, `c2` stands for C02 only in a list of links.
            blanked = [new for id, new, is_link in named if new and (is_link or id == new)]
            words = {name: self._blank(normalized_value(value)) for name, value in values}
            yield _AddedEntry(path, part.name, words, blanked)

    def _blank(self, text: str) -> str:
        return without_ids(text, lambda id: match_key(id) in self._new_keys)

    def _matches(
        self, incoming: list[_AddedEntry], held: list[_AddedEntry]
    ) -> dict[tuple[str, str], _AddedEntry]:
        """Entries that came by an earlier merge, in either direction, or that both sides made alike."""
        free = {(entry.path, entry.id): entry for entry in held}
        matches: dict[tuple[str, str], _AddedEntry] = {}

        def match(entry: _AddedEntry, ids: Iterable[str]) -> bool:
            key = (entry.path, entry.id)
            if key not in matches and (id := next((id for id in ids if (entry.path, id) in free), None)):
                matches[key] = free.pop((entry.path, id))
                return True
            return False

        renamed, renamed_there = defaultdict(list), defaultdict(list)
        for alias in aliases_in(self._ours):
            renamed[alias.original].append(alias)
        for alias in aliases_in(self._theirs):
            renamed_there[alias.target].append(alias.original)
        for entry in incoming:
            match(entry, (a.target for a in renamed[entry.id] if self._is_alias_of(entry, a, free)))
        past = self._revised_values
        by_content = defaultdict(list)
        for entry in reversed(free.values()):
            by_content[entry.content_key].append(entry.id)
        alike = []
        for entry in incoming:
            same_id = free.get((entry.path, entry.id))
            if same_id and self._came_by_earlier_merge(entry, same_id):
                match(entry, [entry.id])
            elif same_id and same_id.words == entry.words and match(entry, [entry.id]):
                alike.append(entry)
        for entry in incoming:
            equal_ids = by_content[entry.content_key]
            if match(entry, (equal_ids.pop() for _ in range(len(equal_ids)))):
                alike.append(entry)
        for entry in incoming:
            candidates = (free.get((entry.path, id)) for id in (entry.id, *renamed_there[entry.id]))
            match(entry, (each.id for each in candidates if each and _differ_by_revisions(entry, each, past)))
        _drop_false_matches(alike, matches, {entry.id for entry in incoming}, self.renamings)
        return matches

    def _is_alias_of(
        self, entry: _AddedEntry, alias: Alias, held: dict[tuple[str, str], _AddedEntry]
    ) -> bool:
        target = held.get((entry.path, alias.target))
        if target is None or alias.source_key != self._source_key:
            return False
        return (
            entry.resembles(target)
            or alias.revision == self.fingerprint_of(entry.path, entry.id)
            or _differ_by_revisions(entry, target, self._revised_values)
        )

    def _came_by_earlier_merge(self, entry: _AddedEntry, same_id: _AddedEntry) -> bool:
        came_from_there = value_hash(FieldAddress(entry.id), ANY_VALUE) in self._memory.merged_in
        return (came_from_there or not self._has_base) and entry.resembles(same_id)

    @cached_property
    def _revised_values(self) -> set[tuple[str, str, str]]:
        return {
            (*place, self._blank(text))
            for copy, base in ((self._ours, self.our_base), (self._theirs, self.their_base))
            for place, texts in unseen_revisions(copy, base).items()
            for text in texts
        }


def _changed(copy: AraVersion, base: AraVersion) -> list[str]:
    return [path for path, file in copy.files.items() if file != base.files.get(path) and not is_index(path)]


def _scope(path: str) -> str:
    """The file or folder within which an id must be unique. An observation and a node may share an id."""
    return "logic/" if path.startswith("logic/") else path


def _differ_by_revisions(one: _AddedEntry, other: _AddedEntry, past: set[tuple[str, str, str]]) -> bool:
    """Whether each difference between two entries is explained by a recorded revision of one of them."""
    differing = [n for n in one.words.keys() | other.words.keys() if one.words.get(n) != other.words.get(n)]
    return bool(differing) and all(
        (one.id, name, other.words.get(name, "")) in past or (other.id, name, one.words.get(name, "")) in past
        for name in differing
    )


def _drop_false_matches(
    alike: list[_AddedEntry],
    matches: dict[tuple[str, str], _AddedEntry],
    incoming_ids: set[str],
    known: list[Renaming],
) -> None:
    """Two nodes that both say "Refutes C16" are not one node, if each side has a C16 of its own."""
    becomes = {r.old: r.new for r in known} | {id: entry.id for (_, id), entry in matches.items()}
    naming = defaultdict(list)
    for entry in alike:
        for id in entry.blanked:
            naming[id].append(entry)
    pending = list(alike)
    while pending:
        entry = pending.pop()
        matched = matches.get((entry.path, entry.id))
        meant = [becomes.get(id, None if id in incoming_ids else id) for id in entry.blanked]
        if matched and meant != matched.blanked:
            del matches[entry.path, entry.id]
            becomes.pop(entry.id, None)
            pending += naming[entry.id]


def _numbered_entries(document: FileParts) -> Iterator[tuple[object, Part]]:
    """The entries that can be renumbered. One with a name, such as a concept, is matched by that name."""
    return ((key, part) for key, part in document.entries.items() if re.fullmatch(NUMBERED_ID, part.name))


class _FreeIds:
    """Gives out ids that no version has, and that no text of ours uses for something else."""

    def __init__(self, *copies: AraVersion) -> None:
        self._copies = copies
        self._last: dict[tuple[str, str], int] = {}

    @cached_property
    def _used(self) -> set[str]:
        return set().union(*map(ids_used, self._copies[:2]))

    def following(self, path: str, id: str) -> str:
        prefix, digits = _split(id)
        if (path, prefix) not in self._last:
            documents = filter(None, (copy.parts(path) for copy in self._copies))
            splits = (_split(part.name) for document in documents for _, part in _numbered_entries(document))
            self._last[path, prefix] = max(int(number) for start, number in splits if start == prefix)
        while True:
            self._last[path, prefix] += 1
            if (fresh := f"{prefix}{self._last[path, prefix]:0{len(digits)}}") not in self._used:
                self._used.add(fresh)
                return fresh


def _split(id: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.*?)(\d+)[A-Za-z]?", id)
    assert match
    return match[1], match[2]
