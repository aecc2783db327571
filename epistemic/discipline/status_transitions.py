"""Checks a change of a belief's status or provenance."""

from epistemic.discipline.changeset_builder import ChangesetBuilder
from epistemic.discipline.evidence_identity import is_evidence
from epistemic.discipline.operations import OVERRIDING_SIGNALS, PERSONS_PROVENANCES, PERSONS_SIGNALS
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.entities import Entry
from epistemic.model.kinds import kind_of
from epistemic.model.status import PROVENANCES, status_of

_FINAL = ("refuted", "withdrawn", "superseded")
_NEXT_STATUSES = {
    "hypothesis": ("testing", "untested", *_FINAL),
    "untested": ("hypothesis", "testing", *_FINAL),
    "testing": ("supported", "weakened", "untested", *_FINAL),
    "weakened": ("testing", "supported", *_FINAL),
}
_WORDS_FOR_SUPPORTED = ("supported", "verified", "confirmed", "validated", "established", "proven")
_WORDS_FOR_REFUTED = ("falsified", "disproved", "disproven", "rejected", "retracted")
_NEED_EVIDENCE = ("supported", "weakened", "refuted")


def known_status(kind: str, text: str | None) -> str:
    """The word in a status that is being written. Kinds other than claims and heuristics may have any."""
    status = status_of(text or "")
    allowed = kind_of(kind).statuses or None
    if status and (allowed is None or status in allowed):
        return status
    hint = did_you_mean(text or "", allowed or (), f"It may be {', '.join(allowed or ['any word'])}.")
    raise EpistemicError("unknown-status", f"`{text or ''}` is no status of a {kind}.", hint)


def is_supported(entry: Entry) -> bool:
    return entry.kind == "claim" and entry.status in _WORDS_FOR_SUPPORTED


def check_status_change(builder: ChangesetBuilder, entry: Entry, status: str) -> None:
    """Refuses a change that the rules forbid. The caller handles the demotion of a supported claim."""
    if builder.signal in OVERRIDING_SIGNALS or status == entry.status:
        return
    if entry.status in _FINAL or (entry.status in _WORDS_FOR_REFUTED and status not in _FINAL):
        hint = "Stage what you found and crystallize a new claim; only a person's word reopens this one."
        raise EpistemicError("final-status", f"{entry.id} is {entry.status}, and that is final.", hint)
    if entry.kind != "claim" or is_supported(entry):
        return
    # A status in the authors' own words, such as `partially supported`, counts as testing.
    stage = (
        "hypothesis"
        if entry.status is None
        else entry.status
        if entry.status in _NEXT_STATUSES
        else "testing"
    )
    if status not in (stage, *_NEXT_STATUSES[stage]):
        hint = f"From {stage} it may become {', '.join(_NEXT_STATUSES[stage][:-1])}."
        if status in _NEXT_STATUSES["testing"]:
            hint += f" Revise it to testing first, and then to {status}."
        raise EpistemicError(
            "status-step", f"a claim moves one step at a time, and {entry.id} is {stage}.", hint
        )
    if status in _NEED_EVIDENCE and not _has_grounds(builder, entry, status):
        hint = "Log the experiment, and name it in `because`."
        raise EpistemicError("no-evidence", f"only evidence or a person's word makes a claim {status}.", hint)


def _has_grounds(builder: ChangesetBuilder, entry: Entry, status: str) -> bool:
    """Whether the operation gives evidence or a person's affirmation or, for a demotion, names a premise."""
    if builder.signal == "verbal-affirmation" or any(map(is_evidence, builder.because)):
        return True
    premises = [head for head in builder.because if head.is_revisable and head.id != entry.id]
    return builder.signal == "dependency-change" and status != "supported" and bool(premises)


def check_provenance(builder: ChangesetBuilder, held: str | None, provenance: str | None) -> None:
    if provenance not in PROVENANCES:
        raise EpistemicError(
            "invalid-operation", f"`{provenance}` is no provenance.", f"It may be {', '.join(PROVENANCES)}."
        )
    if provenance in PERSONS_PROVENANCES and provenance != held and builder.signal not in PERSONS_SIGNALS:
        hint = "Give the signal verbal-affirmation if a person has affirmed it."
        raise EpistemicError(
            "provenance", f"only a person's affirmation raises a provenance to {provenance}.", hint
        )
