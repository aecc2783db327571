"""A changeset in the making. Whatever is added or changed through it is also noted for the day's record."""

import re
from collections.abc import Iterator
from typing import Any

from epistemic.discipline.entry_lookup import head_named, home_for
from epistemic.discipline.next_id import free_ids, has_numbered_ids
from epistemic.discipline.node_placement import node_addition
from epistemic.discipline.operations import Operation
from epistemic.discipline.session_record import Turn
from epistemic.export.markdown_text import label_of
from epistemic.model.changeset import AddEntry, Changeset, SetFields
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.entities import Entry, make_entry
from epistemic.model.ids import slug
from epistemic.model.status import status_of
from epistemic.store.view import Head, View

_LONGEST_SUMMARY = 80


class Draft:
    def __init__(self, view: View, turn: Turn, operation: Operation) -> None:
        self.view, self.turn = view, turn
        self.provenance = operation.provenance
        own = vars(operation)  # without the keys that are fields of a new entry
        self.signal: str | None = own.get("signal")
        self.reason: str | None = own.get("reason")
        self.because = [_ground(view, id) for id in dict.fromkeys(own.get("because", ()))]
        self.changes = Changeset("")
        self._ids: dict[str, Iterator[str]] = {}

    @property
    def grounds(self) -> list[str]:
        """The ids that `because` names."""
        return [head.id for head in self.because]

    def done(self, id: str) -> Changeset:
        self.changes.id = id
        return self.changes

    def new(self, kind: str, title: str | None, fields: dict[str, Any], body: str = "") -> Entry:
        """An entry with the next id. It is not added yet."""
        path = home_for(self.view, kind)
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
        self.event(entry.fields.get("type", entry.kind), entry, routing)
        return entry

    def log(self, type: str, title: str, fields: dict[str, Any]) -> Entry:
        """Adds a node."""
        stamp = {"type": type, "provenance": self.provenance, "timestamp": self.turn.timestamp}
        status = "open" if type == "question" else "resolved"
        fields = (
            stamp
            | {"status": status}
            | {name: value for name, value in fields.items() if value not in ([], None)}
        )
        return self.add(self.new("node", title, fields), "direct")

    def event(self, type: str, entry: Entry, routing: str) -> None:
        summary = " ".join(entry.title.split())
        if len(summary) > _LONGEST_SUMMARY:
            summary = f"{summary[: _LONGEST_SUMMARY - 1]}…"
        event = {
            "type": type,
            "id": entry.id,
            "routing": routing,
            "provenance": self.provenance,
            "summary": summary,
        }
        self.note("events_logged", {"turn": self.turn.number, **event})

    def note(self, list_name: str, item: Any) -> None:
        self.changes.notes.append((list_name, item))

    def warn(self, code: str, message: str, entry: Entry, hint: str | None = None) -> None:
        self.changes.warnings.append(Diagnostic(code, message, entry.file, entry.line, hint=hint))

    def believe(self, entry: Entry, action: str) -> None:
        """Adds an entry under logic/."""
        self.add(entry, "crystallized")
        self._touch(entry, action)
        self._revision(entry, "created", None, entry.title)

    def change(self, entry: Entry, fields: dict[str, Any], action: str) -> None:
        """Sets fields of an entry under logic/, each with its before and after on record."""
        held = {"title": entry.title, "body": entry.body or None} | entry.fields
        fields = _retagged(entry, fields.get("status")) | fields
        fields = {name: value for name, value in fields.items() if held.get(name) != value}
        if not fields:
            return
        for name, value in fields.items():
            self._revision(entry, label_of(name), held.get(name), value)
        self._touch(entry, action)
        bare_date = re.fullmatch(r"[\d-]+\.?", str(entry.fields.get("last_revised", "")))
        revised = self.turn.day if bare_date else f"{self.turn.day} ({self.turn.label})"
        self.changes.edits.append(SetFields(entry, fields | {"last_revised": revised}))

    def _touch(self, entry: Entry, action: str) -> None:
        if entry.kind == "claim":
            self.note("claims_touched", {"id": entry.id, "action": action, "turn": self.turn.number})

    def _revision(self, entry: Entry, field: str, before: Any, after: Any) -> None:
        revision = {
            "turn": self.turn.number,
            "timestamp": self.turn.timestamp,
            "entry": entry.id,
            "field": field,
        }
        revision |= {"before": before, "after": after, "signal": self.signal, "provenance": self.provenance}
        grounds = {"because": ", ".join(self.grounds), "reason": self.reason}
        self.note("logic_revisions", revision | {name: text for name, text in grounds.items() if text})


def _ground(view: View, id: str) -> Head:
    if " " in id and not view.find(id):
        hint = "Log what you found, and give its id. Words go in `reason`."
        raise EpistemicError("dangling-ref", f"`because` takes ids, and there is no “{id[:80]}”.", hint)
    return head_named(view, id, ("node",))


def _retagged(entry: Entry, status: str | None) -> dict[str, str]:
    """A title such as `Tea cools [hypothesis]` follows the status, unless the id is made of it."""
    word = status_of(status or "")
    if not word or not entry.status or word == entry.status or entry.id == slug(entry.title):
        return {}
    tag = re.compile(rf"(?<=[(\[]){re.escape(entry.status)}(?=[)\]])", re.IGNORECASE)
    return {"title": tag.sub(lambda old: word.upper() if old[0].isupper() else word, entry.title)}
