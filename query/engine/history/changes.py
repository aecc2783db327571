"""`history of` and `changed since`."""

from collections import defaultdict

from epistemic.model.answer import Answer, Row
from epistemic.model.entities import EntryHeader
from epistemic.model.fields import as_text
from epistemic.model.revisions import DETAILS
from epistemic.model.text import counted
from epistemic.query.engine.history.events import Event, History, events_of
from epistemic.query.engine.history.timestamps import moment_of
from epistemic.query.language import syntax as s
from epistemic.store.view import View


def history_of(view: View, heads: list[EntryHeader], limit: int | None) -> Answer:
    """A row for each event, oldest first, citing the place that records it. A limit keeps the latest."""
    events = events_of(view, heads)
    kept = events if limit is None else events[max(0, len(events) - limit) :]
    rows = [
        {key: getattr(event.head, key) for key in ("id", "kind", "title", "status", "ara")} | _row(event)
        for event in kept
    ]
    columns = ["ara"] * (len(view.aras) > 1) + ["id"] * (len(heads) > 1) + ["when", "change"]
    columns += [
        key for key in ("field", "before", "after", "because", "note") if any(row[key] for row in rows)
    ]
    count = counted(len(events), "recorded event") if events else "no recorded history"
    answer = Answer(rows, tuple(columns), count if kept == events else f"the last {len(kept):,} of {count}")
    if not events:
        answer.notes.append("History comes from trace/sessions/, promotions and timestamps.")
    answer.diagnostics = view.duplicates(head.serial for head in heads if head.duplicate)
    return answer


def changes_since(view: View, when: s.Constant) -> dict[int, list[Row]]:
    """By serial, each entry's events from that time on."""
    moment = moment_of(view, when)
    changes = defaultdict(list)
    for event in History(view).events_since(moment.time[:10]):
        is_news = event.change != "observed" and event.head.kind != "session"
        if is_news and moment.starts(event.when, event.session):
            changes[event.head.serial].append(_row(event))
    return changes


def in_brief(changes: list[Row]) -> str:
    """Such as `created; Status: testing → supported; Conditions revised`."""
    phrases = []
    for change in changes:
        label, before, after = (as_text(change[key]) or "" for key in ("field", "before", "after"))
        if label.casefold() == "status" and before:
            phrases.append(f"{before} → {after}")
        else:
            phrases.append(f"{label} {change['change']}".strip())
    return "; ".join(dict.fromkeys(phrases))


def _row(event: Event) -> Row:
    row: Row = {"when": event.when, "change": event.change} | {key: event.details.get(key) for key in DETAILS}
    return row | {"session": event.session, "turn": event.turn, "file": event.file, "line": event.line}
