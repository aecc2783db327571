"""The operations that change one belief: `revise`, `refute` and `acknowledge`."""

from typing import Any

from epistemic.audit.changed_premises import changed_premises
from epistemic.audit.undermining import fallen_premises
from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import ChangesetBuilder
from epistemic.discipline.contradiction_recording import open_contradiction
from epistemic.discipline.entry_lookup import belief_named, head_named
from epistemic.discipline.field_validation import logic_fields
from epistemic.discipline.status_transitions import (
    check_provenance,
    check_status_change,
    is_supported,
    known_status,
)
from epistemic.model.changeset import Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.ids import slug
from epistemic.model.kinds import kind_of
from epistemic.model.status import FALLEN
from epistemic.store.view import View

_NEVER_EMPTY = ("title", "statement", "conditions", "falsification", "status", "provenance")


def revise(builder: ChangesetBuilder, operation: op.Revise) -> Changeset:
    entry = belief_named(builder.view, operation.id)
    return _revised(builder, entry, operation.set, operation.lesson)


def refute(builder: ChangesetBuilder, operation: op.Refute) -> Changeset:
    entry = belief_named(builder.view, operation.id)
    return _revised(builder, entry, {"status": kind_of(entry.kind).when_refuted}, operation.lesson)


def acknowledge(builder: ChangesetBuilder, operation: op.Acknowledge) -> Changeset:
    entry = belief_named(builder.view, operation.id)
    premise = head_named(builder.view, operation.premise, (entry.kind,))
    own = entry.serial
    if not builder.view.links(sources=[own], targets=[premise.serial]):
        hint = f"Acknowledge it on the entry that names it: ask `path from {entry.id} to {premise.id}`."
        raise EpistemicError("not-a-premise", f"{entry.id} does not rest directly on {premise.id}.", hint)
    held = entry.acknowledged
    fields: dict[str, Any] = {
        "acknowledged": list(dict.fromkeys([*(held if isinstance(held, list) else []), premise.id]))
    }
    if mark := _review_mark(builder.view, entry, premise):
        fields = {"premises_reviewed": ", ".join(filter(None, (entry.premises_reviewed, mark)))}
    if operation.reason:
        reasons = (entry.holds_regardless, f"- {premise.id}: {operation.reason}")
        fields["holds_regardless"] = "\n".join(filter(None, reasons))
    builder.change(entry, fields, "acknowledged")
    return builder.finish(entry.id)


def _review_mark(view: View, entry: Entry, premise: EntryHeader) -> str | None:
    """For an upstream premise that only has new words. To accept those must not silence its later fall."""
    if premise.ara == entry.ara or premise.is_fallen or fallen_premises(view, [premise.serial]):
        return None
    pair = (entry.serial, premise.serial)
    return next(
        (c.review_mark for c in changed_premises(view) if (c.dependent.serial, c.premise.serial) == pair),
        None,
    )


def checked_changes(builder: ChangesetBuilder, entry: Entry, given: dict[str, Any]) -> dict[str, Any]:
    """The fields to set, after every check but whether the status may change in this way."""
    fields = logic_fields(builder.view, given, entry)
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
        raise EpistemicError(
            "invalid-operation", f"the id {entry.id} is made from its title, so the title can't change.", hint
        )
    if "provenance" in fields:
        check_provenance(builder, entry.provenance, fields["provenance"])
    if "status" in fields:
        known_status(entry.kind, fields["status"])
    return fields


def apply_changes(
    builder: ChangesetBuilder, entry: Entry, fields: dict[str, Any], lesson: str | None, action: str
) -> None:
    """Sets the fields and, if they refute the entry, logs a dead end that names it."""
    status = known_status(entry.kind, fields["status"]) if "status" in fields else entry.status
    moved = status != entry.status
    builder.change(entry, fields, (status if status in FALLEN else "moved") if moved and status else action)
    if moved and status == "refuted":
        log_refutation(builder, entry, lesson)


def log_refutation(builder: ChangesetBuilder, entry: Entry, lesson: str | None) -> None:
    unnamed = "a person's word" if builder.signal in op.PERSONS_SIGNALS else "a finding that was not named"
    by = ", ".join(f"{head.id} ({head.title})" for head in builder.because) or unnamed
    why = f" {builder.reason}" if builder.reason and builder.reason != lesson else ""
    fields = {
        "hypothesis": entry.statement or entry.title,
        "failure_mode": f"Refuted by {by}.{why}",
        "lesson": lesson or f"{entry.id} does not hold; do not build on it.",
        "evidence": builder.because_ids,
        "refutes": [entry.id],
    }
    builder.log("dead_end", f"{entry.id} is refuted: {entry.title}", fields)


def _revised(builder: ChangesetBuilder, entry: Entry, given: dict[str, Any], lesson: str | None) -> Changeset:
    fields, action = checked_changes(builder, entry, given), "revised"
    status = known_status(entry.kind, fields["status"]) if "status" in fields else None
    demotes = is_supported(entry) and status not in (None, "supported")
    if demotes and builder.signal not in op.OVERRIDING_SIGNALS:
        del fields["status"]
        reason = (
            builder.reason
            or lesson
            or f"It was proposed that {entry.id} be {status}. One event does not demote a supported claim."
        )
        node, flag = open_contradiction(builder, entry, reason)
        fields, action = fields | flag, "contested"
        hint = "`resolve` settles it, on a person's word or on a second, different piece of evidence."
        builder.warn(
            "contested", f"{entry.id} stays supported, and is now contested: see {node.id}.", entry, hint
        )
    elif status:
        check_status_change(builder, entry, status)
    apply_changes(builder, entry, fields, lesson, action)
    if not builder.changes.edits and not builder.changes.warnings:
        builder.warn("no-change", f"{entry.id} says this already.", entry)
    return builder.finish(entry.id)
