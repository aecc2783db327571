"""Follows the base's entries to the ids that they have now.

Once a branch has been merged, its commit is the base of the next merge. That base knows the branch's
entries by their old ids, which on the other side name different entries.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import TypeAlias

from epistemic.merge.ara_version import ALIASES, AraVersion, is_index
from epistemic.merge.field_history import (
    DEFINING,
    PastValues,
    identifying_fields,
    unseen_revisions,
    value_hash,
)
from epistemic.merge.id_mentions import ID, references_in, without_ids
from epistemic.merge.merge_log import aliases_in
from epistemic.merge.parts import FieldAddress, FileParts, Part
from epistemic.merge.renumbering import Renaming, Renumbering

_NewIds: TypeAlias = dict[tuple[str, str], str]
"""The new id of each entry, by its file and its id in the base."""


class RenumberedBase:
    def __init__(self, base: AraVersion, ours: AraVersion, theirs: AraVersion) -> None:
        here, there = _new_ids(base, ours), _new_ids(base, theirs)
        self.our_base, self.their_base = _renumbered(base, here), _renumbered(base, there)
        """The base, in each side's numbering."""
        self.renamings = [
            Renaming(path, there.get((path, id), id), here.get((path, id), id), everywhere=True)
            for path, id in sorted({*here, *there})
            if here.get((path, id)) != there.get((path, id))
        ]
        """From their id to ours, for the entries of the base."""


def _renumbered(base: AraVersion, new_ids: _NewIds) -> AraVersion:
    renamings = [Renaming(*key, new, everywhere=True) for key, new in new_ids.items()]
    return Renumbering(AraVersion(), base, renamings).renumbered()


def fingerprint(document: FileParts, entry: Part) -> str:
    """A hash of an entry's words without any ids. It is stored in aliases, so it must not change."""
    words = sorted((name, ID.sub("", text)) for name, text in identifying_fields(document, entry).items())
    return value_hash(FieldAddress(document.source.path), repr(words)).hex()


def _new_ids(base: AraVersion, side: AraVersion) -> _NewIds:
    """The ids that the base's entries have on this side. An alias names only an id, so texts are compared."""
    if side.files.get(ALIASES) in (None, base.files.get(ALIASES)):
        return {}
    aliases = defaultdict(list)
    for alias in sorted(set(aliases_in(side)) - set(aliases_in(base))):
        aliases[alias.original].append(alias)
    past = cache(lambda: unseen_revisions(side, base))
    found: _NewIds = {}
    linked, staying = [], set()
    for path, before, after in _changed_documents(base, side):
        now = {part.name: part for part in after.entries.values()}
        for old in before.entries.values():
            staying.add((path, old.name))
            candidates = [alias for alias in aliases.get(old.name, ()) if alias.target in now]
            if not candidates:
                continue
            words, as_it_came = _words(before, old), fingerprint(before, old)
            scores = {
                id: _matching_field_count(words, after, now.get(id), past())
                for id in (old.name, *(alias.target for alias in candidates))
            }
            for alias in candidates:
                if alias.revision == as_it_came:
                    scores[alias.target] = len(words)
            best = max((alias.target for alias in candidates), key=scores.__getitem__)
            if scores[best] > scores[old.name]:
                found[path, old.name] = best
            elif scores[best] == scores[old.name] > 0:
                named = set(references_in(" ".join(identifying_fields(before, old).values())))
                linked.append((path, old.name, best, named))
    # Of two nodes that say "Refutes C16", the base's is the one that followed the base's C16.
    following = found
    while following:
        moved = {id for _, id in following}
        following = {
            (path, id): new for path, id, new, named in linked if named & moved and (path, id) not in found
        }
        found = found | following
    # An entry can't have taken the id of one that still has it.
    while blocked := [
        key for key, new in found.items() if (key[0], new) in staying and (key[0], new) not in found
    ]:
        found = {key: found[key] for key in found.keys() - set(blocked)}
    return found


def _changed_documents(base: AraVersion, side: AraVersion) -> Iterator[tuple[str, FileParts, FileParts]]:
    for path, file in base.files.items():
        if file != side.files.get(path) and not is_index(path):
            before, after = base.parts(path), side.parts(path)
            if before and after:
                yield path, before, after


def _words(document: FileParts, entry: Part) -> dict[str, str]:
    return {name: _blank(text) for name, text in identifying_fields(document, entry).items()}


def _blank(text: str) -> str:
    return without_ids(text, lambda _: True)


def _matching_field_count(
    words: dict[str, str], document: FileParts, entry: Part | None, past: PastValues
) -> int:
    """How many of these fields the entry has or once had. 0 unless a defining field is among them."""
    if entry is None:
        return 0
    held = _words(document, entry)
    agreeing = {
        name
        for name, text in words.items()
        if text == held.get(name)
        or any(text == _blank(old) for old in past.get(FieldAddress(entry.name, name), ()))
    }
    return len(agreeing) if agreeing & set(DEFINING) else 0
