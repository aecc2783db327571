"""Follows the base's entries to the ids that they have now.

Once a branch has been merged, its commit is the base of the next merge. That base knows the branch's
entries by their old ids, which on the other side name different entries.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from epistemic.merge.copies import ALIASES, Copy, is_index
from epistemic.merge.history import lasting_fields
from epistemic.merge.ledger import aliases_in
from epistemic.merge.parts import Document, Part
from epistemic.merge.renumbering import ID, Renaming, Renumbering

_NewIds: TypeAlias = dict[tuple[str, str], str]
"""By file and id in the base."""


class Lineage:
    def __init__(self, base: Copy, ours: Copy, theirs: Copy) -> None:
        here, there = _new_ids(base, ours), _new_ids(base, theirs)
        self.our_base, self.their_base = _renumbered(base, here), _renumbered(base, there)
        """The base, in each side's numbering."""
        self.renamings = [
            Renaming(path, there.get((path, id), id), here.get((path, id), id), everywhere=True)
            for path, id in sorted({*here, *there})
            if here.get((path, id)) != there.get((path, id))
        ]
        """From their id to ours, for the entries of the base."""


def _renumbered(base: Copy, new_ids: _NewIds) -> Copy:
    renamings = [Renaming(*key, new, everywhere=True) for key, new in new_ids.items()]
    return Renumbering(Copy(), base, renamings).renumbered()


def _new_ids(base: Copy, side: Copy) -> _NewIds:
    """An alias does not say which of the entries that once had its id it means. Their words do."""
    if side.files.get(ALIASES) in (None, base.files.get(ALIASES)):
        return {}
    targets = defaultdict(set)
    for alias in set(aliases_in(side)) - set(aliases_in(base)):
        targets[alias.original].add(alias.target)
    found: _NewIds = {}
    tied, staying = [], set()
    for path, before, after in _changed_documents(base, side):
        now = {part.name: part for part in after.entries.values()}
        for part in before.entries.values():
            staying.add((path, part.name))
            if rivals := sorted(targets.get(part.name, set()) & now.keys() - {part.name}):
                fields = lasting_fields(before, part)
                scores = {id: _likeness(fields, after, now.get(id)) for id in (*rivals, part.name)}
                best = max(rivals, key=scores.__getitem__)
                if scores[best] > scores[part.name]:
                    found[path, part.name] = best
                elif scores[best] == scores[part.name] > 0:
                    tied.append((path, part.name, best, set(ID.findall(" ".join(fields.values())))))
    # Of two nodes that say "Refutes C16", the base's is the one that followed the base's C16.
    while following := [
        (path, id, new)
        for path, id, new, named in tied
        if (path, id) not in found and any(old in named for _, old in found)
    ]:
        found |= {(path, id): new for path, id, new in following}
    while blocked := [
        key for key, new in found.items() if (key[0], new) in staying and (key[0], new) not in found
    ]:
        found = {key: found[key] for key in found.keys() - set(blocked)}
    return found


def _changed_documents(base: Copy, side: Copy) -> Iterator[tuple[str, Document, Document]]:
    for path, file in base.files.items():
        if file != side.files.get(path) and not is_index(path):
            before, after = base.document(path), side.document(path)
            if before and after:
                yield path, before, after


def _likeness(fields: dict[str, str], document: Document, entry: Part | None) -> int:
    """How many fields agree, whatever ids they name."""
    others = lasting_fields(document, entry) if entry else {}
    return sum(
        ID.sub("", text) == ID.sub("", others[name]) for name, text in fields.items() if name in others
    )
