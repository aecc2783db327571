"""Builds the changeset of one operation, and notes each addition and change for the day's record."""

import re
from collections.abc import Iterator
from typing import Any

from epistemic.discipline.entry_lookup import file_for_kind, head_named
from epistemic.discipline.next_id import free_ids, has_numbered_ids
from epistemic.discipline.node_placement import node_addition
from epistemic.discipline.operations import Operation
from epistemic.discipline.session_record import Turn
from epistemic.export.markdown_text import label_of
from epistemic.model.changeset import AddEntry, Changeset, SetFields
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.entities import Entry, EntryHeader, make_entry
from epistemic.model.ids import slug
from epistemic.model.status import status_of
from epistemic.model.text import one_line, shortened
from epistemic.store.view import View

_LONGEST_SUMMARY = 80


class ChangesetBuilder:
    """What each operation's rule is given: the store, the operation's common keys, and ways to add edits."""

    def __init__(self, view: View, turn: Turn, operation: Operation) -> None:
        self.view, self.turn = view, turn
        self.provenance = operation.provenance
        own = vars(operation)  # without the keys that are fields of a new entry
        self.signal: str | None = own.get("signal")
        self.reason: str | None = own.get("reason")
        self.because = [_named_in_because(view, id) for id in dict.fromkeys(own.get("because", ()))]
        self.changes = Changeset("")
        self._ids: dict[str, Iterator[str]] = {}

    @property
    def because_ids(self) -> list[str]:
        return [head.id for head in self.because]

    def finish(self, id: str) -> Changeset:
        """`id` is what the operation reports: the entry that it made, or else the one that it concerns."""
        self.changes.id = id
        return self.changes

    def new_entry(self, kind: str, title: str | None, fields: dict[str, Any], body: str = "") -> Entry:
        """An entry with the next id. It is not added yet."""
        path = file_for_kind(self.view, kind)
        if kind == "concept" and title and not has_numbered_ids(self.view, path):
            id = slug(title)
            if any(head.kind == kind for head in self.view.find(id)):
                raise EpistemicError("duplicate-id", f"the concept {id} exists.", "Revise it instead.")
        else:
            id = next(self._ids.setdefault(kind, free_ids(self.view, kind, path)))
        fields = {name: value for name, value in fields.items() if value is not None}
        return make_entry(kind, id, title, fields, file=path, line=0, body=body)

    def add(self, entry: Entry, routing: str) -> Entry:
        self.changes.edits.append(
            node_addition(self.view, entry) if entry.kind == "node" else AddEntry(entry)
        )
        self.note_event(entry.written_type or entry.kind, entry, routing)
        return entry

    def log(self, type: str, title: str, fields: dict[str, Any]) -> Entry:
        """Adds a node."""
        stamp = {"type": type, "provenance": self.provenance, "timestamp": self.turn.timestamp}
        status = "open" if type == "question" else "resolved"
        given = {name: value for name, value in fields.items() if value not in ([], None)}
        return self.add(self.new_entry("node", title, stamp | {"status": status} | given), "direct")

    def note_event(self, type: str, entry: Entry, routing: str) -> None:
        """Lists the entry among the events of the day's record."""
        event = {
            "type": type,
            "id": entry.id,
            "routing": routing,
            "provenance": self.provenance,
            "summary": shortened(one_line(entry.title), _LONGEST_SUMMARY),
        }
        self.note("events_logged", {"turn": self.turn.number, **event})

    def note(self, list_name: str, item: Any) -> None:
        self.changes.notes.append((list_name, item))

    def warn(self, code: str, message: str, entry: Entry, hint: str | None = None) -> None:
        self.changes.warnings.append(Diagnostic(code, message, entry.file, entry.line, hint=hint))

    def add_belief(self, entry: Entry, action: str) -> None:
        """Adds an entry under logic/."""
        self.add(entry, "crystallized")
        self._note_claim_touched(entry, action)
        self._note_revision(entry, "created", None, entry.title)

    def change(self, entry: Entry, fields: dict[str, Any], action: str) -> None:
        """Sets fields of an entry under logic/, each with its before and after on record."""
        held = {"title": entry.title, "body": entry.body or None} | entry.fields
        fields = _title_with_status(entry, fields.get("status")) | fields
        fields = {name: value for name, value in fields.items() if held.get(name) != value}
        if not fields:
            return
        for name, value in fields.items():
            self._note_revision(entry, label_of(name), held.get(name), value)
        self._note_claim_touched(entry, action)
        bare_date = re.fullmatch(r"[\d-]+\.?", entry.last_revised or "")
        revised = self.turn.day if bare_date else f"{self.turn.day} ({self.turn.label})"
        self.changes.edits.append(SetFields(entry, fields | {"last_revised": revised}))

    def _note_claim_touched(self, entry: Entry, action: str) -> None:
        if entry.kind == "claim":
            self.note("claims_touched", {"id": entry.id, "action": action, "turn": self.turn.number})

    def _note_revision(self, entry: Entry, field: str, before: Any, after: Any) -> None:
        revision = {
            "turn": self.turn.number,
            "timestamp": self.turn.timestamp,
            "entry": entry.id,
            "field": field,
        }
        revision |= {"before": before, "after": after, "signal": self.signal, "provenance": self.provenance}
        grounds = {"because": ", ".join(self.because_ids), "reason": self.reason}
        self.note("logic_revisions", revision | {name: text for name, text in grounds.items() if text})


def _named_in_because(view: View, id: str) -> EntryHeader:
    if " " in id and not view.find(id):
        hint = "Log what you found, and give its id. Words go in `reason`."
        raise EpistemicError("dangling-ref", f"`because` takes ids, and there is no “{id[:80]}”.", hint)
    return head_named(view, id, ("node",))


def _title_with_status(entry: Entry, status: str | None) -> dict[str, str]:
    """The new title, where it holds the status as in `Tea cools [hypothesis]` and is not the entry's id."""
    word = status_of(status or "")
    if not word or not entry.status or word == entry.status or entry.id == slug(entry.title):
        return {}
    tag = re.compile(rf"(?<=[(\[]){re.escape(entry.status)}(?=[)\]])", re.IGNORECASE)
    return {"title": tag.sub(lambda old: word.upper() if old[0].isupper() else word, entry.title)}
