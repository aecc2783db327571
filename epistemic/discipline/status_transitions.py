"""Which moves a belief's status may make."""

from epistemic.discipline.changeset_builder import Draft
from epistemic.discipline.entry_lookup import is_belief
from epistemic.discipline.evidence_identity import is_evidence
from epistemic.discipline.operations import PERSONS_PROVENANCES, PERSONS_SIGNALS, PERSONS_WORD
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.entities import Entry
from epistemic.model.status import CLAIM_STATUSES, HEURISTIC_STATUSES, PROVENANCES, status_of

_ENDS = ("refuted", "withdrawn", "superseded")
_MOVES = {
    "hypothesis": ("testing", "untested", *_ENDS),
    "untested": ("hypothesis", "testing", *_ENDS),
    "testing": ("supported", "weakened", "untested", *_ENDS),
    "weakened": ("testing", "supported", *_ENDS),
}
_AS_GOOD_AS_SUPPORTED = ("supported", "verified", "confirmed", "validated", "established", "proven")
_AS_GOOD_AS_REFUTED = ("falsified", "disproved", "disproven", "rejected", "retracted")
_NEED_EVIDENCE = ("supported", "weakened", "refuted")


def known_status(kind: str, text: str | None) -> str:
    """The word in a status that is being written. Kinds other than claims and heuristics may have any."""
    status = status_of(text or "")
    allowed = {"claim": CLAIM_STATUSES, "heuristic": HEURISTIC_STATUSES}.get(kind)
    if status and (allowed is None or status in allowed):
        return status
    hint = did_you_mean(text or "", allowed or (), f"It may be {', '.join(allowed or ['any word'])}.")
    raise EpistemicError("unknown-status", f"`{text or ''}` is no status of a {kind}.", hint)


def is_supported(entry: Entry) -> bool:
    return entry.kind == "claim" and entry.status in _AS_GOOD_AS_SUPPORTED


def check_move(draft: Draft, entry: Entry, status: str) -> None:
    """For any move but the demotion of a supported claim, which is a contradiction."""
    if draft.signal in PERSONS_WORD or status == entry.status:
        return
    if entry.status in _ENDS or (entry.status in _AS_GOOD_AS_REFUTED and status not in _ENDS):
        hint = "Stage what you found and crystallize a new claim; only a person's word reopens this one."
        raise EpistemicError("final-status", f"{entry.id} is {entry.status}, and that is final.", hint)
    if entry.kind != "claim" or is_supported(entry):
        return
    # A status in the authors' own words, such as `partially supported`, is somewhere under test.
    stage = "hypothesis" if entry.status is None else entry.status if entry.status in _MOVES else "testing"
    if status not in (stage, *_MOVES[stage]):
        hint = f"From {stage} it may become {', '.join(_MOVES[stage][:-1])}."
        if status in _MOVES["testing"]:
            hint += f" Revise it to testing first, and then to {status}."
        raise EpistemicError(
            "status-step", f"a claim moves one step at a time, and {entry.id} is {stage}.", hint
        )
    if status in _NEED_EVIDENCE and not _has_grounds(draft, entry, status):
        hint = "Log the experiment, and name it in `because`."
        raise EpistemicError("no-evidence", f"only evidence or a person's word makes a claim {status}.", hint)


def _has_grounds(draft: Draft, entry: Entry, status: str) -> bool:
    """A claim may also fall with its premise."""
    if draft.signal == "verbal-affirmation" or any(map(is_evidence, draft.because)):
        return True
    premises = [head for head in draft.because if is_belief(head) and head.id != entry.id]
    return draft.signal == "dependency-change" and status != "supported" and bool(premises)


def check_provenance(draft: Draft, held: str | None, provenance: str | None) -> None:
    if provenance not in PROVENANCES:
        raise EpistemicError(
            "invalid-operation", f"`{provenance}` is no provenance.", f"It may be {', '.join(PROVENANCES)}."
        )
    if provenance in PERSONS_PROVENANCES and provenance != held and draft.signal not in PERSONS_SIGNALS:
        hint = "Give the signal verbal-affirmation if a person has affirmed it."
        raise EpistemicError(
            "provenance", f"only a person's affirmation raises a provenance to {provenance}.", hint
        )
