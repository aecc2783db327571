"""Reasons to doubt a belief that is held: its standing, and premises that are contested or missing."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from epistemic.audit.open_contradictions import open_contradictions
from epistemic.audit.standing import Standing, standings, would_undermine
from epistemic.model.entities import EntryHeader
from epistemic.model.kinds import LinkType
from epistemic.store.link_traversal import closure
from epistemic.store.view import View
from epistemic.store.where import HELD, Where

_MOST_LISTED = 20


class FirstEntries(NamedTuple):
    """The start of a list that may be long."""

    heads: list[EntryHeader]
    total: int


class ClaimsInDoubt(NamedTuple):
    by_standing: dict[str, FirstEntries]
    standings: dict[int, Standing]
    resting_on_contested: FirstEntries


def claims_in_doubt(view: View) -> ClaimsInDoubt:
    """Counts every claim that is held, however few of them are drawn."""
    unsound = standings(view)
    held = sorted(view.those_among(unsound, Where("claim", status=HELD)))
    serials = {
        word: [serial for serial in held if unsound[serial].word == word]
        for word in ("undermined", "contested", "ungrounded")
    }
    by_standing = {word: _first_of(view, found) for word, found in serials.items() if found}
    return ClaimsInDoubt(by_standing, unsound, resting_on(view, serials["contested"]))


def held_standings(view: View, heads: Iterable[EntryHeader]) -> dict[int, Standing]:
    """The standings of those that are held and not sound. One that has fallen is past doubting."""
    held = {head.serial for head in heads if head.is_belief and not head.is_fallen}
    return standings(view, held) if held else {}


def resting_on(view: View, serials: Collection[int]) -> FirstEntries:
    """The beliefs that would be undermined if these were refuted."""
    return _first_of(view, list(would_undermine(view, serials)) if serials else [])


def contested_premises(view: View, head: EntryHeader) -> FirstEntries:
    """The contested beliefs that it depends on, directly or through others."""
    premises = closure(view, [LinkType.DEPENDS_ON], [head.serial], forward=True) - {head.serial}
    return _first_of(view, sorted(open_contradictions(view, premises)) if premises else [])


def missing_premises(view: View, heads: Collection[EntryHeader]) -> dict[int, list[str]]:
    """By serial, the ids that these entries depend on and that no entry has."""
    found: dict[int, list[str]] = defaultdict(list)
    for head, reference in view.dangling_references([head.serial for head in heads]) if heads else ():
        name = reference.target
        if reference.type == LinkType.DEPENDS_ON and reference.required and name and not reference.source:
            names_itself = any(other.serial == head.serial for other in view.find(name))
            if not names_itself and name not in found[head.serial]:
                found[head.serial].append(name)
    return dict(found)


def _first_of(view: View, serials: list[int]) -> FirstEntries:
    return FirstEntries(view.heads(serials[:_MOST_LISTED]), len(serials))
