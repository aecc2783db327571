"""The entries that a question is about, and what they rest on."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from epistemic.audit.standing import Standing, with_standing
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.kinds import LinkType
from epistemic.model.status import FALLEN
from epistemic.query.foresight.answer_builder import listed
from epistemic.store.link_traversal import Reach, walk
from epistemic.store.view import View


class Premises(NamedTuple):
    subjects: list[Entry]
    premises: list[Entry]
    """Nearest first. Fallen and weakened premises are included at any depth."""
    reach: Reach
    unread: int


def names_of(view: View, heads: Sequence[EntryHeader]) -> str:
    return listed(list(dict.fromkeys(view.name_of(head) for head in heads)), 4)


def doubts_of(view: View, serials: Collection[int]) -> dict[int, Standing]:
    """The standing of those of these beliefs that are contested or undermined."""
    return with_standing(view, "contested", serials) | with_standing(view, "undermined", serials)


def premises_of(view: View, subjects: Sequence[EntryHeader], most: int) -> Premises:
    serials = [head.serial for head in subjects]
    reach = walk(view, [LinkType.DEPENDS_ON], serials, forward=True)
    heads = view.heads(reach.depth.keys() - set(serials))
    heads.sort(key=lambda head: (reach.depth[head.serial], head.place))
    doubted = [head for head in heads[most:] if head.status in (*FALLEN, "weakened")]
    shown = [head.serial for head in heads[:most] + doubted[:most]]
    entries = list(view.read_by_serial([*serials[:most], *shown]).values())
    read = min(len(serials), most)
    return Premises(entries[:read], entries[read:], reach, len(serials) + len(heads) - len(entries))
