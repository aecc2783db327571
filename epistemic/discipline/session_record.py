"""Enters each batch in the day's record, and that record in the index of days."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from epistemic.discipline.entry_lookup import entries_with_id, last_entry_in
from epistemic.model.changeset import AddToLog, Changeset, ExtendRecord, SetFields
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry
from epistemic.model.kinds import SESSIONS
from epistemic.store.view import View

INDEX = f"{SESSIONS}/session_index.yaml"
TURNS_PER_RECORD = 40
"""After this many batches a day gets another record, so that a write never parses a long one."""
_ITEMS_PER_RECORD = 120


class Index(NamedTuple):
    """What the index of days says of the record that a batch goes into."""

    own: Entry | None
    """The item for this record."""
    model: Entry | None
    """The item whose keys a new item copies: `own`, or else the last."""
    fault: Diagnostic | None


class Turn(NamedTuple):
    """A batch's place in the day's record."""

    now: datetime
    session: str
    path: str
    number: int
    record: Entry | None
    """The day's record so far. None if this batch starts a new one."""
    index_of_days: Index

    @property
    def day(self) -> str:
        return self.now.date().isoformat()

    @property
    def timestamp(self) -> str:
        return self.now.strftime("%Y-%m-%dT%H:%M")

    @property
    def label(self) -> str:
        return f"{self.session}#{self.number}"


def open_turn(view: View, now: datetime) -> Turn:
    """The next turn of today's last record or, if that is full or unreadable, the first of a new one."""
    day = now.date().isoformat()
    numbered = (
        re.fullmatch(rf".*/{day}_(\d{{1,9}})\.ya?ml", path) for path in view.paths_from(f"{SESSIONS}/{day}_")
    )
    count, path = max(((int(match[1]), match[0]) for match in numbered if match), default=(0, ""))
    if count and not view.fault_in(path) and (record := _entry_in(view, path)):
        items = [item for value in record.fields.values() if isinstance(value, list) for item in value]
        turns = [
            record.turn_count,
            *(item.get("turn") for item in items if isinstance(item, dict)),
        ]
        last = max((turn for turn in turns if type(turn) is int), default=0)
        if last < TURNS_PER_RECORD and len(items) < _ITEMS_PER_RECORD:
            return Turn(now, record.id, path, last + 1, record, _index(view, record.id))
    session = f"{day}_{count + 1:03}"
    return Turn(now, session, f"{SESSIONS}/{session}.yaml", 1, None, _index(view, None))


def close_turn(turn: Turn, notes: Iterable[tuple[str, Any]]) -> Changeset:
    """The edits that put a batch's notes in the day's record, and bring the index up to date."""
    lists: dict[str, list[Any]] = defaultdict(list)
    for name, item in notes:
        lists[name].append(item)
    changes = Changeset(turn.session)
    if not lists:
        return changes
    summary = lists.pop("summary", [None])[-1]
    own, model, fault = turn.index_of_days
    # Some ARAs date a record with `date`, and some with `timestamp`.
    dated = {"timestamp": turn.timestamp} if model and "date" not in model.fields else {"date": turn.day}
    held = turn.record.fields if turn.record else {}
    if "open_threads" in lists and not held.keys() & {"open_threads", "threads_closed"}:
        lists.setdefault("threads_closed", [])  # its presence says that these add to the earlier threads
    head: dict[str, Any] = {"last_turn": turn.timestamp, "turn_count": turn.number}
    if turn.record:
        head = {name: value for name, value in head.items() if name in held}
    else:
        summary = summary or _default_summary(lists)
        head = {"id": turn.session, **dated, "started": turn.timestamp, **head}
    changes.edits.append(
        ExtendRecord(turn.path, head | ({"summary": summary} if summary else {}), dict(lists))
    )

    counts = _counts(turn, held, lists)
    if fault:
        message = "the index does not parse, so this day was not entered in it."
        changes.warnings.append(Diagnostic(fault.code, message, INDEX, fault.line, hint="Mend it."))
    elif own:
        kept = {name: value for name, value in counts.items() if own.fields.get(name, value) != value}
        if kept := kept | ({"summary": summary} if summary else {}):
            changes.edits.append(SetFields(own, kept))
    else:
        kept = {name: value for name, value in counts.items() if not model or name in model.fields}
        item = {"id": turn.session, **dated, "summary": summary or held.get("summary") or "", **kept}
        changes.edits.append(AddToLog(INDEX, "sessions", item))
    return changes


def _index(view: View, session: str | None) -> Index:
    listed = entries_with_id(view, INDEX, f"{INDEX}#{session}") if session else []
    own = listed[-1] if listed else None
    return Index(own, own or _entry_in(view, INDEX), view.fault_in(INDEX))


def _entry_in(view: View, path: str) -> Entry | None:
    """The session of a day's record, or the last item of the index."""
    return last_entry_in(view, path, except_kind="revision")


def _default_summary(lists: dict[str, list[Any]]) -> str:
    """The day's summary until a `session` operation gives one."""
    for event in lists.get("events_logged", ()):
        return f"Began with {event['id']}: {event['summary']}"
    touched = [revision["entry"] for revision in lists.get("logic_revisions", ())]
    return f"Began by revising {touched[0]}." if touched else "No summary yet."


def _counts(turn: Turn, held: dict[str, Any], lists: dict[str, list[Any]]) -> dict[str, Any]:
    def whole(name: str) -> list[Any]:
        return [*(held[name] if isinstance(held.get(name), list) else []), *lists.get(name, ())]

    touched = (item.get("id") if isinstance(item, dict) else item for item in whole("claims_touched"))
    return {
        "turn_count": turn.number,
        "events_count": len(whole("events_logged")),
        "claims_touched": list(dict.fromkeys(str(id) for id in touched if id)),
        "open_threads": len(whole("open_threads")),
    }
