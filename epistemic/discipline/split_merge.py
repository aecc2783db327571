"""The `split` and `merge` operations on beliefs."""

from typing import Any

from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import ChangesetBuilder
from epistemic.discipline.crystallize import check_claim_is_complete
from epistemic.discipline.entry_lookup import belief_named
from epistemic.discipline.field_validation import logic_fields
from epistemic.discipline.revise import checked_changes
from epistemic.discipline.status_transitions import check_status_change, is_supported
from epistemic.model.changeset import Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry, implied_title
from epistemic.model.fields import Role, fields_with
from epistemic.model.ids import index_key
from epistemic.model.kinds import LinkType, kind_of
from epistemic.model.status import FALLEN
from epistemic.store.link_traversal import walk

_INHERITED = fields_with(Role.INHERITED)


def split(builder: ChangesetBuilder, operation: op.Split) -> Changeset:
    """Each part inherits the scope, proof and premises, and starts with the status of a new entry."""
    entry = belief_named(builder.view, operation.id)
    _refuse_fallen(entry)
    inherited = {name: value for name, value in entry.fields.items() if name in _INHERITED}
    if premises := [id for id in entry.depends_on if builder.view.find(id) or builder.view.find_foreign(id)]:
        inherited["depends_on"] = premises
    parts = []
    for given in operation.parts:
        fields = inherited | _refuse_status_and_provenance(logic_fields(builder.view, given))
        if entry.kind == "claim":
            check_claim_is_complete(fields)
        title, body = fields.pop("title", None) or implied_title(fields), fields.pop("body", None) or ""
        if not title:
            raise EpistemicError("invalid-operation", "each part needs a `title`.")
        fields |= {
            "status": next(iter(kind_of(entry.kind).statuses), None),
            "provenance": builder.provenance,
            "split_from": entry.id,
        }
        parts.append(builder.new_entry(entry.kind, title.strip(), fields, body.strip()))
    changes = _refuse_status_and_provenance(checked_changes(builder, entry, operation.set))
    earlier = [entry.split_into] if entry.split_into else []
    builder.change(
        entry, changes | {"split_into": ", ".join([*earlier, *(part.id for part in parts)])}, "split"
    )
    for part in parts:
        builder.add_belief(part, "split")
    return builder.finish(parts[0].id)


def merge(builder: ChangesetBuilder, operation: op.Merge) -> Changeset:
    kept, *merged = (belief_named(builder.view, id) for id in sorted(set(operation.ids), key=index_key))
    if not merged or any(entry.kind != kept.kind for entry in merged):
        raise EpistemicError("invalid-operation", "a merge takes different entries of one kind.")
    for entry in (kept, *merged):
        _refuse_fallen(entry)
    builder.change(
        kept, _refuse_status_and_provenance(checked_changes(builder, kept, operation.set)), "merged"
    )
    for entry in merged:
        if is_supported(entry) and not is_supported(kept) and builder.signal not in op.OVERRIDING_SIGNALS:
            message = f"this would trade the supported {entry.id} for {kept.id}, which is not."
            raise EpistemicError("status-step", message, f"Bring {kept.id} to supported first.")
        status = kind_of(entry.kind).when_merged
        check_status_change(builder, entry, status)
        builder.change(entry, {"status": status, "superseded_by": [kept.id]}, "merged")
        _warn_of_dependents(builder, entry, kept)
    return builder.finish(kept.id)


def _refuse_status_and_provenance(fields: dict[str, Any]) -> dict[str, Any]:
    if clash := fields.keys() & {"status", "provenance"}:
        raise EpistemicError("invalid-operation", f"`{clash.pop()}` is not set here.", "Use `revise` for it.")
    return fields


def _refuse_fallen(entry: Entry) -> None:
    if entry.status in FALLEN:
        raise EpistemicError("final-status", f"{entry.id} is {entry.status}, and that is final.")


def _warn_of_dependents(builder: ChangesetBuilder, entry: Entry, kept: Entry) -> None:
    own = entry.serial
    resting = builder.view.heads(
        walk(builder.view, [LinkType.DEPENDS_ON], [own], forward=False, directly=True).depth
    )
    if ids := [head.id for head in resting if head.id != kept.id and head.status not in FALLEN]:
        hint = f"Revise them to depend on {kept.id}, with the signal dependency-change."
        builder.warn(
            "withdrawn-premise", f"{', '.join(ids[:20])} still name {entry.id} as a premise.", entry, hint
        )
