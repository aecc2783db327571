"""The change of status that a verdict calls for. The rules of writing may still refuse it."""

from typing import Any, NamedTuple

from epistemic.discipline.status_transitions import is_supported
from epistemic.falsify.verdicts import Change, Proposal, Verdict
from epistemic.model.entities import Entry
from epistemic.model.kinds import kind_of
from epistemic.model.status import CLAIM_STATUSES, FALLEN

_UNTRIED = (None, "hypothesis", "untested")


class StatusChange(NamedTuple):
    change: Change | None = None
    operation: dict[str, Any] | None = None
    """It lacks only its `id` and `because`."""


def status_change_for(entry: Entry, falsified: bool, grounds: str) -> StatusChange:
    """`grounds` is the finding in a sentence."""
    if entry.kind == "prediction":
        outcome: Change = "refuted" if falsified else "confirmed"
        settling = StatusChange(outcome, {"op": "settle", "outcome": outcome})
        return settling if entry.status == "open" else StatusChange()
    if entry.status in FALLEN:
        return StatusChange()
    if not falsified:
        return _to("testing") if entry.kind == "claim" and entry.status in _UNTRIED else StatusChange()
    # A status in the authors' own words may mean support, and a refutation can't be taken back.
    kind = kind_of(entry.kind)
    known = kind.statuses or CLAIM_STATUSES
    if is_supported(entry) or entry.status not in (None, *known):
        return StatusChange("contested", {"op": "contradict", "reason": grounds})
    if kind.when_refuted == "retired":
        return _to("retired" if entry.status == "weakened" else "weakened")
    return StatusChange("refuted", {"op": "refute", "lesson": grounds})


def rescoping(entry: Entry, verdict: Verdict, proposal: Proposal) -> StatusChange:
    """Writes the new scope, and with it a falsifier that came from a checks file."""
    fields = {"holds_when": None if proposal.holds_when == "true" else proposal.holds_when}
    if entry.falsified_when != verdict.falsified_when:
        fields["falsified_when"] = verdict.falsified_when
    return StatusChange("narrowed" if proposal.direction == "narrower" else "widened", _revision(fields))


def _to(status: Change) -> StatusChange:
    return StatusChange(status, _revision({"status": status}))


def _revision(fields: dict[str, str | None]) -> dict[str, Any]:
    return {"op": "revise", "set": fields, "signal": "empirical-resolution"}
