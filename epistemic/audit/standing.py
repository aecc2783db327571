"""Standing: what the graph implies about a belief, whatever status its authors gave it."""

from collections.abc import Collection
from typing import NamedTuple

from epistemic.audit.beliefs import FALSE_PREMISES, beliefs_where
from epistemic.audit.contradictions import open_contradictions
from epistemic.audit.grounds import groundless
from epistemic.audit.undermining import Weakness, weaknesses
from epistemic.model.status import FALLEN
from epistemic.store.view import View


class Standing(NamedTuple):
    word: str
    reason: str
    """A phrase that follows the entry's id: "rests on C05, which is refuted, through C06"."""
    cause: int | None = None
    """The serial of the fallen premise, or of what contradicts it."""
    via: int | None = None
    """For one that is undermined, the serial of its own premise on the way to the cause."""
    depth: int | None = None


def standings(
    view: View, among: Collection[int] | None = None, *, down_to: str = "ungrounded"
) -> dict[int, Standing]:
    """The beliefs that are not sound, each with the first standing that applies.

    With `among`, the cost follows those entries and their premises. `down_to` stops at that standing.
    """
    found = {serial: _undermined(weakness, "is") for serial, weakness in weaknesses(view, among).items()}
    if down_to != "undermined":
        for serial, (reason, cause) in open_contradictions(view, among).items():
            found.setdefault(serial, Standing("contested", reason, cause))
    if down_to not in ("undermined", "contested"):
        for serial, reason in groundless(view, among).items():
            found.setdefault(serial, Standing("ungrounded", reason))
    return found


def would_undermine(view: View, serials: Collection[int]) -> dict[int, Standing]:
    """The beliefs still held that would be undermined if these entries were refuted, nearest first."""
    found = weaknesses(view, supposed=serials)
    held = {serial for serial, status in beliefs_where(view, "e.status", found) if status not in FALLEN}
    return {
        serial: _undermined(weakness, "would be")
        for serial, weakness in sorted(found.items(), key=lambda item: item[1].depth)
        if serial in held and serial not in serials
    }


def _undermined(weakness: Weakness, verb: str) -> Standing:
    root = weakness.root
    status = root.status if root.status in FALSE_PREMISES else "refuted"
    through = f", through {weakness.via_id}" if weakness.depth > 1 else ""
    rests = "rests on" if weakness.by_dependency else "leans on"
    reason = f"{rests} {root.id}, which {verb} {status}{through}"
    return Standing("undermined", reason, root.serial, weakness.via, weakness.depth)
