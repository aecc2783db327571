"""Splitting one belief, and merging several."""

from typing import Any

from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import Draft
from epistemic.discipline.crystallize import check_whole_claim
from epistemic.discipline.entry_lookup import belief_named, serial_of
from epistemic.discipline.field_validation import logic_fields
from epistemic.discipline.revise import checked_changes
from epistemic.discipline.status_transitions import check_move, is_supported
from epistemic.model.changeset import Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry, implied_title
from epistemic.model.ids import index_key
from epistemic.model.status import FALLEN
from epistemic.model.vocabulary import LinkType
from epistemic.store.link_traversal import walk

_INHERITED = ("conditions", "proof", "tags")
_FIRST_STATUS = {"claim": "hypothesis", "heuristic": "active"}


def split(draft: Draft, operation: op.Split) -> Changeset:
    """A part takes over the scope, proof and premises, but must earn its own status."""
    entry = belief_named(draft.view, operation.id)
    _refuse_fallen(entry)
    inherited = {name: value for name, value in entry.fields.items() if name in _INHERITED}
    if premises := [id for id in entry.depends_on if draft.view.find(id)]:
        inherited["depends_on"] = premises
    parts = []
    for given in operation.parts:
        fields = inherited | _without_standing(logic_fields(draft.view, given))
        if entry.kind == "claim":
            check_whole_claim(fields)
        title, body = fields.pop("title", None) or implied_title(fields), fields.pop("body", None) or ""
        if not title:
            raise EpistemicError("invalid-operation", "each part needs a `title`.")
        fields |= {
            "status": _FIRST_STATUS.get(entry.kind),
            "provenance": draft.provenance,
            "split_from": entry.id,
        }
        parts.append(draft.new(entry.kind, title.strip(), fields, body.strip()))
    changes = _without_standing(checked_changes(draft, entry, operation.set))
    earlier = [str(entry.fields["split_into"])] if "split_into" in entry.fields else []
    draft.change(
        entry, changes | {"split_into": ", ".join([*earlier, *(part.id for part in parts)])}, "split"
    )
    for part in parts:
        draft.believe(part, "split")
    return draft.done(parts[0].id)


def merge(draft: Draft, operation: op.Merge) -> Changeset:
    kept, *merged = (belief_named(draft.view, id) for id in sorted(set(operation.ids), key=index_key))
    if not merged or any(entry.kind != kept.kind for entry in merged):
        raise EpistemicError("invalid-operation", "a merge takes different entries of one kind.")
    for entry in (kept, *merged):
        _refuse_fallen(entry)
    draft.change(kept, _without_standing(checked_changes(draft, kept, operation.set)), "merged")
    for entry in merged:
        if is_supported(entry) and not is_supported(kept) and draft.signal not in op.PERSONS_WORD:
            message = f"this would trade the supported {entry.id} for {kept.id}, which is not."
            raise EpistemicError("status-step", message, f"Bring {kept.id} to supported first.")
        status = "retired" if entry.kind == "heuristic" else "withdrawn"
        check_move(draft, entry, status)
        draft.change(entry, {"status": status, "superseded_by": [kept.id]}, "merged")
        _warn_of_dependents(draft, entry, kept)
    return draft.done(kept.id)


def _without_standing(fields: dict[str, Any]) -> dict[str, Any]:
    if clash := fields.keys() & {"status", "provenance"}:
        raise EpistemicError("invalid-operation", f"`{clash.pop()}` is not set here.", "Use `revise` for it.")
    return fields


def _refuse_fallen(entry: Entry) -> None:
    if entry.status in FALLEN:
        raise EpistemicError("final-status", f"{entry.id} is {entry.status}, and that is final.")


def _warn_of_dependents(draft: Draft, entry: Entry, kept: Entry) -> None:
    own = serial_of(draft.view, entry)
    resting = draft.view.heads(
        walk(draft.view, [LinkType.DEPENDS_ON], [own], forward=False, directly=True).depth
    )
    if ids := [head.id for head in resting if head.id != kept.id and head.status not in FALLEN]:
        hint = f"Revise them to depend on {kept.id}, with the signal dependency-change."
        draft.warn(
            "withdrawn-premise", f"{', '.join(ids[:20])} still name {entry.id} as a premise.", entry, hint
        )
