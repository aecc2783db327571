"""Changing a belief."""

from typing import Any

from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import Draft
from epistemic.discipline.contradiction_recording import open_contradiction
from epistemic.discipline.entry_lookup import belief_named, head_named, serial_of
from epistemic.discipline.field_validation import logic_fields
from epistemic.discipline.status_transitions import check_move, check_provenance, is_supported, known_status
from epistemic.model.changeset import Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.fields import as_text
from epistemic.model.ids import slug
from epistemic.model.status import FALLEN

_NEVER_EMPTY = ("title", "statement", "conditions", "falsification", "status", "provenance")


def revise(draft: Draft, operation: op.Revise) -> Changeset:
    entry = belief_named(draft.view, operation.id)
    return _revised(draft, entry, operation.set, operation.lesson)


def refute(draft: Draft, operation: op.Refute) -> Changeset:
    entry = belief_named(draft.view, operation.id)
    return _revised(
        draft, entry, {"status": "retired" if entry.kind == "heuristic" else "refuted"}, operation.lesson
    )


def acknowledge(draft: Draft, operation: op.Acknowledge) -> Changeset:
    entry = belief_named(draft.view, operation.id)
    premise = head_named(draft.view, operation.premise, (entry.kind,))
    own = serial_of(draft.view, entry)
    if not draft.view.links(sources=[own], targets=[premise.serial]):
        hint = f"Acknowledge it on the entry that names it: ask `path from {entry.id} to {premise.id}`."
        raise EpistemicError("not-a-premise", f"{entry.id} does not rest directly on {premise.id}.", hint)
    held = entry.fields.get("acknowledged")
    fields: dict[str, Any] = {
        "acknowledged": list(dict.fromkeys([*(held if isinstance(held, list) else []), premise.id]))
    }
    if operation.reason:
        reasons = (as_text(entry.fields.get("holds_regardless")), f"- {premise.id}: {operation.reason}")
        fields["holds_regardless"] = "\n".join(filter(None, reasons))
    draft.change(entry, fields, "acknowledged")
    return draft.done(entry.id)


def checked_changes(draft: Draft, entry: Entry, given: dict[str, Any]) -> dict[str, Any]:
    """The fields to set, under every rule but that of status moves."""
    fields = logic_fields(draft.view, given, entry)
    for name in _NEVER_EMPTY:
        if name in fields and not (fields[name] or "").strip():
            raise EpistemicError(
                "no-delete", f"`{name}` can't be emptied.", "Give it new words, or withdraw the entry."
            )
    for name in ("title", "body"):
        if fields.get(name):
            fields[name] = fields[name].strip()
    if entry.id == slug(entry.title) != slug(fields.get("title", entry.title)):
        hint = "Crystallize the new term, with `supersedes`."
        raise EpistemicError("invalid-operation", f"{entry.id} goes by its title, so that stays.", hint)
    if "provenance" in fields:
        check_provenance(draft, entry.provenance, fields["provenance"])
    if "status" in fields:
        known_status(entry.kind, fields["status"])
    return fields


def apply_changes(
    draft: Draft, entry: Entry, fields: dict[str, Any], lesson: str | None, action: str
) -> None:
    """A refutation stays on file as a dead end."""
    status = known_status(entry.kind, fields["status"]) if "status" in fields else entry.status
    moved = status != entry.status
    draft.change(entry, fields, (status if status in FALLEN else "moved") if moved and status else action)
    if moved and status == "refuted":
        log_refutation(draft, entry, lesson)


def log_refutation(draft: Draft, entry: Entry, lesson: str | None) -> None:
    unnamed = "a person's word" if draft.signal in op.PERSONS_SIGNALS else "a finding that was not named"
    by = ", ".join(f"{head.id} ({head.title})" for head in draft.because) or unnamed
    why = f" {draft.reason}" if draft.reason and draft.reason != lesson else ""
    fields = {
        "hypothesis": as_text(entry.fields.get("statement")) or entry.title,
        "failure_mode": f"Refuted by {by}.{why}",
        "lesson": lesson or f"{entry.id} does not hold; do not build on it.",
        "evidence": draft.grounds,
        "refutes": [entry.id],
    }
    draft.log("dead_end", f"{entry.id} is refuted: {entry.title}", fields)


def _revised(draft: Draft, entry: Entry, given: dict[str, Any], lesson: str | None) -> Changeset:
    fields, action = checked_changes(draft, entry, given), "revised"
    status = known_status(entry.kind, fields["status"]) if "status" in fields else None
    if status and is_supported(entry) and status != "supported" and draft.signal not in op.PERSONS_WORD:
        del fields["status"]
        reason = (
            draft.reason
            or lesson
            or f"It was proposed that {entry.id} be {status}. One event does not demote a supported claim."
        )
        node, flag = open_contradiction(draft, entry, reason)
        fields, action = fields | flag, "contested"
        hint = "`resolve` settles it, on a person's word or on a second, different piece of evidence."
        draft.warn(
            "contested", f"{entry.id} stays supported, and is now contested: see {node.id}.", entry, hint
        )
    elif status:
        check_move(draft, entry, status)
    apply_changes(draft, entry, fields, lesson, action)
    if not draft.changes.edits and not draft.changes.warnings:
        draft.warn("no-change", f"{entry.id} says this already.", entry)
    return draft.done(entry.id)
