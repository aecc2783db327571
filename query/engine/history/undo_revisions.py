"""Takes an entry back through its recorded changes. What they can't restore is unknown."""

import re
from dataclasses import replace
from typing import Any

from epistemic.importers.field_shapes import shaped
from epistemic.model.entities import Entry, make_entry
from epistemic.model.fields import MARKDOWN_LABELS, YAML_KEYS, Field, Shape, as_text, field_name
from epistemic.model.revisions import Revision
from epistemic.model.status import status_of
from epistemic.model.times import comment_time
from epistemic.query.engine.history.events import Event
from epistemic.query.engine.history.timestamps import Moment

UNKNOWN = "unknown"
_ABSENT = re.compile(r"\W*(none|null|absent|did not exist)?\W*", re.I)
_LEAVE_STATUS = ("created", "observed", "commented", "revised", "logged", "deferred", "reacted to")


class EntryRollback:
    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._labels = MARKDOWN_LABELS if entry.file.lower().endswith(".md") else YAML_KEYS
        self.fields: dict[str, Any] = entry.fields | {"title": entry.title, "body": entry.body}
        self.unknown: set[str] = set()
        self.unrecorded = False
        """It changed, and nothing says how."""

    def undo(self, event: Event, *, surely_later: bool) -> None:
        if event.revision:
            self._undo_revision(event.revision, surely_later)
        elif event.change == "revised":
            self.unrecorded = True
        elif event.change == "commented" and not surely_later:
            self.unknown.add("comments")
        elif event.change == "promoted" and surely_later:
            self.fields |= {"promoted": False, "promoted_to": None, "crystallized_via": None}
        elif event.change == "settled" and surely_later:
            for name in ("result", "because", "settled_timestamp", "settled_provenance"):
                self.fields.pop(name, None)
        elif event.change == "closed" and surely_later and self.fields.get("contradicts"):
            self.fields |= {"status": "unresolved", "resolved_by": None}  # as every contradiction starts
        elif event.change not in _LEAVE_STATUS:
            self.unknown.add("status")
            self.fields.pop("resolved_by", None)
        if event.change == "revised" and "last_revised" in self.fields:
            self.fields["last_revised"] = UNKNOWN

    def _undo_revision(self, revision: Revision, surely_later: bool) -> None:
        label = re.sub(r"\(.*?\)", " ", revision.label)
        whole = self._field(label, removed=revision.has_after and revision.after is None)
        parts = [whole] if whole else [self._field(part) for part in re.split(r"[/+,&;]|\band\b", label)]
        self.unrecorded |= not any(parts)
        for field in filter(None, parts):
            undoable = surely_later and whole and revision.has_before and revision.has_after
            if undoable and field.name not in self.unknown and self._holds(field, revision.after):
                self.fields[field.name] = self._value(field, revision.before)
            else:
                self.unknown.add(field.name)

    def _field(self, label: str, removed: bool = False) -> Field | None:
        name = field_name(label)
        return self._labels.get(name) or (
            Field(name, label) if name in self.fields or (name and removed) else None
        )

    def _value(self, field: Field, recorded: Any) -> Any:
        if not isinstance(recorded, str):
            return recorded
        if field.name == "title":
            return re.sub(rf"^{re.escape(self._entry.id)}\s*[:：—–-]\s*", "", recorded)
        if field.shape is not Shape.IDS and _ABSENT.fullmatch(recorded):
            return None
        return shaped(field.shape, recorded)

    def _holds(self, field: Field, recorded: Any) -> bool:
        held, after = (
            as_text(value) or "" for value in (self.fields.get(field.name), self._value(field, recorded))
        )
        if field.name == "status":
            return status_of(held) == status_of(after)
        return held.split() == after.split()

    def entry_at(self, moment: Moment) -> Entry:
        entry = self._entry
        fields = {name: value for name, value in self.fields.items() if value is not None}
        fields |= dict.fromkeys(self.unknown - {"comments"}, UNKNOWN)
        dates = {text: comment_time(text) for text in entry.comments}
        comments = [text for text, when in dates.items() if not when or moment.precedes(when) is False]
        title, body = as_text(fields.pop("title", None)), as_text(fields.pop("body", None))
        past = make_entry(
            entry.kind, entry.id, title, fields,
            file=entry.file, line=entry.line, ara=entry.ara, body=body or "", comments=comments,
        )  # fmt: skip
        return replace(past, status=UNKNOWN) if "status" in self.unknown else past
