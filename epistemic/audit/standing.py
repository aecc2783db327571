"""Standing: what the graph implies about a belief, whatever status its authors gave it."""

from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

from epistemic.audit.nearest_causes import FallenPremise
from epistemic.audit.open_contradictions import open_contradictions
from epistemic.audit.undermining import fallen_premises
from epistemic.audit.ungrounded import find_ungrounded
from epistemic.model.status import FALSE_PREMISES
from epistemic.store.view import View
from epistemic.store.where import BELIEF, HELD, Where


class Standing(NamedTuple):
    word: str
    reason: str
    """A phrase that follows the entry's id: "rests on C05, which is refuted, through C06"."""
    via: int | None = None
    """For one that is undermined, the serial of its own premise on the way to the fallen one."""
    depth: int | None = None


def standings(view: View, among: Collection[int] | None = None) -> dict[int, Standing]:
    """The beliefs that are not sound, each with the first standing that applies.

    With `among`, only those entries and their premises are read.
    """
    found: dict[int, Standing] = {}
    for test in reversed(_TESTS.values()):
        found |= test(view, among)
    return found


def with_standing(view: View, word: str, among: Collection[int] | None = None) -> dict[int, Standing]:
    """The beliefs with this standing, which is not `sound`, and with none that takes precedence."""
    found = _TESTS[word](view, among)
    for earlier in takewhile(word.__ne__, _TESTS):
        outranked = _TESTS[earlier](view, found) if found else {}
        found = {serial: standing for serial, standing in found.items() if serial not in outranked}
    return found


def is_contested(view: View, serial: int) -> bool:
    """It has an open contradiction, even if being undermined outranks that."""
    return serial in open_contradictions(view, [serial])


def would_undermine(view: View, serials: Collection[int]) -> dict[int, Standing]:
    """The beliefs still held that would be undermined if these entries were refuted, nearest first."""
    found = fallen_premises(view, supposed=serials)
    held = set(view.column("serial", Where(BELIEF, status=HELD, serial=found)))
    return {
        serial: _undermined(view, premise, "would be")
        for serial, premise in sorted(found.items(), key=lambda item: item[1].depth)
        if serial in held and serial not in serials
    }


def _undermined(view: View, premise: FallenPremise, verb: str) -> Standing:
    root = premise.root
    status = root.status if root.status in FALSE_PREMISES else "refuted"
    name, via = root.id, premise.via_id
    if view.crosses_aras:
        name = view.name_beside(premise.own_ara, root.ara, name)
        via = view.name_beside(premise.own_ara, premise.via_ara, via)
    through = f", through {via}" if premise.depth > 1 else ""
    rests = "rests on" if premise.by_dependency else "leans on"
    reason = f"{rests} {name}, which {verb} {status}{through}"
    return Standing("undermined", reason, premise.via, premise.depth)


def _find_undermined(view: View, among: Collection[int] | None) -> dict[int, Standing]:
    found, last = {}, None
    for serial, premise in fallen_premises(view, among).items():
        if premise is not last:  # the dependents of one premise come together, and share a standing
            last, standing = premise, _undermined(view, premise, "is")
        found[serial] = standing
    return found


def _find_contested(view: View, among: Collection[int] | None) -> dict[int, Standing]:
    found = open_contradictions(view, among)
    return {serial: Standing("contested", reason) for serial, (reason, _) in found.items()}


def _find_ungrounded(view: View, among: Collection[int] | None) -> dict[int, Standing]:
    return {serial: Standing("ungrounded", reason) for serial, reason in find_ungrounded(view, among).items()}


_TESTS = {"undermined": _find_undermined, "contested": _find_contested, "ungrounded": _find_ungrounded}
