"""What happened to entries: revisions, the days' events, promotions, timestamps and dated comments."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from epistemic.model.fields import as_text
from epistemic.model.ids import NAMED_ID, NUMBERED_ID, index_key, slug
from epistemic.model.vocabulary import LinkType
from epistemic.query.engine.history.timestamps import time_in
from epistemic.store.database import Bindings
from epistemic.store.view import Head, View

CREATED = "created"
_CREATION = re.compile(r"\W*(created?|crystalli[sz]ed|added|new( \w+)?)\W*", re.I)
_ID = re.compile(rf"(?<![\w-])(?:{NUMBERED_ID}|{NAMED_ID})(?!\w)")
_DATED = "(e.timestamp IS NOT NULL OR e.comments IS NOT NULL OR e.extra LIKE '%\"last_revised\":%')"
_LOGGED = {"closure": "closed", "deferral": "deferred", "taste": "reacted to", "settlement": "settled"}
_FEW = 20
_MOST_ZEROS = 6


@dataclass
class Event:
    head: Head
    change: str
    when: str | None
    file: str
    """With `line`, where it is recorded."""
    line: int
    session: str | None = None
    turn: int | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """Any of: field, before, after, signal, because, provenance, note."""
    is_revision: bool = False

    def order(self) -> tuple[object, ...]:
        """By day, then as recorded. What has no date comes last."""
        when, step = self.when or "~", {"observed": 0, CREATED: 1}.get(self.change, 2)
        record = index_key(self.session) if self.session else "~" * (step == 2)
        return when[:10], record, self.turn or 0, step, when, self.line


def events_of(view: View, heads: list[Head] | None = None, since: str | None = None) -> list[Event]:
    """In order, for some entries or for all. `since` only spares work: earlier events may be left out."""
    events: list[Event] = []
    for ara in view.aras:
        own = None if heads is None else [head for head in heads if head.ara == ara]
        if own != []:
            events += _Records(View(view.db, [ara]), own, since).events()
    return sorted(events, key=Event.order)


class _Records:
    def __init__(self, view: View, heads: list[Head] | None, since: str | None) -> None:
        self._view, self._since = view, since
        self._wanted = None if heads is None else {head.serial for head in heads}
        self._promotions = view.links([LinkType.PROMOTED_TO], targets=self._wanted)
        if self._wanted is not None:
            self._promotions += view.links([LinkType.PROMOTED_TO], sources=self._wanted)
        ends = {end for link in self._promotions for end in (link.source, link.target)}
        self._heads = {head.serial: head for head in (*view.heads(ends), *(heads or ()))}
        self._named: dict[str, list[Head]] = {}

    def events(self) -> list[Event]:
        revisions = list(self._revisions())
        events = _without_echoes([*revisions, *self._stamps(), *self._sessions()])
        events += self._promoted(events)
        return [event for event in events if self._wanted is None or event.head.serial in self._wanted]

    def _records(self, kind: str) -> Iterator[tuple[Head, str | None, dict[str, Any]]]:
        """Those of a kind that may speak of the entries wanted."""
        view, bind = self._view, Bindings()
        condition = f"e.kind = {bind(kind)}"
        if self._wanted is not None and 0 < len(self._heads) <= _FEW:
            spellings = [_spellings(head.id) for head in self._heads.values()]
            if all(spellings):
                naming = view.db.matching([id for ids in spellings for id in ids], [], bind, every=False)
                condition += f" AND e.serial IN (SELECT serial FROM ({naming}) AS naming)"
        for *head, timestamp, provenance, extra in view.select(
            f"{view.head_columns}, e.timestamp, e.provenance, e.extra", condition, bind
        ):
            yield Head(*head), time_in(timestamp), {"provenance": provenance} | json.loads(extra or "{}")

    def _entries(self, name: object) -> list[Head]:
        """`C07`, `logic/claims.md:C07`, `C07, C08`, or a concept's title."""
        text = as_text(name) or ""
        if text not in self._named:
            found = self._view.find(text) if text else []
            ids = _ID.findall(re.sub(r"\(.*?\)", "", text)) or [slug(re.split(r"\.md[:#]", text)[-1])]
            found = found or [head for id in ids for head in self._view.find(id)]
            self._named[text] = [h for h in found if self._wanted is None or h.serial in self._heads]
        return self._named[text]

    def _revisions(self) -> Iterator[Event]:
        for record, when, fields in self._records("revision"):
            if self._since and (when or "") < self._since[:10]:
                continue
            label = as_text(fields.get("field")) or ""
            change = CREATED if _CREATION.fullmatch(label) else "revised"
            keys = ("field", "before", "after", "signal", "because", "provenance", "note")
            details = {key: fields[key] for key in keys[change == CREATED :] if key in fields}
            session, turn = as_text(fields.get("session")), _turn(fields)
            for head in self._entries(fields.get("entry")):
                yield Event(head, change, when, record.file, record.line, session, turn, details, True)

    def _sessions(self) -> Iterator[Event]:
        """Records grow keys such as `turn9_claims_touched`."""
        for record, day, fields in self._records("session"):
            for key, items in fields.items():
                if not isinstance(items, list) or not re.search("events_logged|claims_touched", key):
                    continue
                for item in (item if isinstance(item, dict) else {"id": item} for item in items):
                    when = time_in(item.get("timestamp")) or (day and day[:10])
                    if self._since and (when or "") < self._since[:10]:
                        continue
                    details = {
                        "provenance": item.get("provenance"),
                        "note": item.get("summary") or item.get("note"),
                    }
                    for head in self._entries(item.get("id")):
                        change = _change(head, item, touched="claims_touched" in key)
                        yield Event(
                            head, change, when, record.file, record.line, record.id, _turn(item), details
                        )

    def _stamps(self) -> Iterator[Event]:
        """What an entry says of its own past."""
        view, bind = self._view, Bindings()
        chosen = "TRUE" if self._wanted is None else view.db.among("e.serial", self._heads, bind)
        columns = f"{view.head_columns}, e.timestamp, e.provenance, e.comments, e.extra"
        for *row, timestamp, provenance, comments, extra in view.select(
            columns, f"{chosen} AND {_DATED} AND e.kind NOT IN ('section', 'revision')", bind
        ):
            head, fields = Head(*row), json.loads(extra or "{}")
            place = head.file, head.line
            if when := time_in(timestamp):
                yield Event(head, CREATED, when, *place, details={"provenance": provenance})
            if when := time_in(fields.get("settled_timestamp")):
                yield Event(head, "settled", when, *place, details={"field": "status", "after": head.status})
            if when := time_in(stamp := fields.get("last_revised")):
                mark = re.search(r"(\d{4}-\d\d-\d\d_\d+)(?:#(\d{1,9}))?", str(stamp))
                session, turn = (mark[1], mark[2] and int(mark[2])) if mark else (None, None)
                yield Event(head, "revised", when, *place, session, turn or None)
            for comment in json.loads(comments or "[]"):
                if when := comment_time(comment):
                    yield Event(head, "commented", when, *place, details={"note": " ".join(comment.split())})

    def _promoted(self, events: list[Event]) -> list[Event]:
        """A promotion has no time of its own. It is dated only if it made its target."""
        born = {event.head.serial: event for event in events if event.change == CREATED}
        found = []
        for link in dict.fromkeys(self._promotions):
            observation, target = self._heads[link.source], self._heads[link.target]
            seen, made = born.get(link.source), born.get(link.target)
            promotion = Event(
                observation, "promoted", None, link.file, link.line, details={"after": target.id}
            )
            if made and made.when and not (seen and _is_before(made, seen)):
                promotion = replace(promotion, when=made.when, session=made.session, turn=made.turn)
            note = f"{observation.id}, since promoted to it: {observation.title}"
            origin = seen or Event(observation, CREATED, None, observation.file, observation.line)
            details = {"because": observation.id, "note": note}
            found += [
                promotion,
                replace(origin, head=target, change="observed", details=details, is_revision=False),
            ]
        return found


def _spellings(id: str) -> list[str]:
    """How the text index may hold an id such as C07, however it is padded. None for any other shape."""
    parts = re.fullmatch(r"([a-z]+)0*([0-9]+)", id.lower())
    return [f"{parts[1]}{'0' * zeros}{parts[2]}" for zeros in range(_MOST_ZEROS + 1)] if parts else []


def comment_time(comment: str) -> str | None:
    """A date that heads a comment is when it was written."""
    return time_in(comment) if re.match(r"[A-Z\W]*\d{4}-\d\d-\d\d", comment) else None


def _is_before(one: Event, other: Event) -> bool:
    if one.session and one.session == other.session and one.turn and other.turn:
        return one.turn < other.turn
    length = min(len(one.when or ""), len(other.when or ""))
    return (one.when or "")[:length] < (other.when or "")[:length]


def _turn(fields: dict[str, Any]) -> int | None:
    turn = as_text(fields.get("turn")) or ""
    return int(turn) if re.fullmatch(r"[0-9]{1,9}", turn) else None


def _change(head: Head, item: dict[str, Any], *, touched: bool) -> str:
    action = (as_text(item.get("action")) or "").casefold()
    if action or touched:
        return CREATED if _CREATION.fullmatch(action) else action or "touched"
    type = as_text(item.get("type"))
    if head.kind in ("node", "observation", "prediction") and type in (head.kind, head.type, None):
        return CREATED
    return _LOGGED.get(type or "", "logged")


def _without_echoes(events: Iterable[Event]) -> list[Event]:
    """One thing is often recorded twice: the fuller record stands, and takes what the other adds."""
    by_entry: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        by_entry[event.head.serial].append(event)
    kept: list[Event] = []
    for own in by_entry.values():
        told = {(e.session, e.turn) for e in own if e.is_revision}
        told |= {(session, None) for session, _ in told}
        days = {(e.when or "")[:10] for e in own if e.is_revision}
        if births := [event for event in own if event.change == CREATED]:
            # An entry's own timestamp outranks the date of a session, which may run past midnight.
            first = min(births, key=lambda event: (event.session is not None, (event.when or "~")[:10]))
            if not first.session and (logged := next((event for event in births if event.session), None)):
                first = replace(first, session=logged.session, turn=logged.turn)
            kept.append(first)
        if any(event.change == "settled" and not event.session for event in own):
            own = [event for event in own if event.change != "settled" or not event.session]
        for event in own:
            echo = (event.session, event.turn) in told if event.session else (event.when or "")[:10] in days
            if event.change != CREATED and (
                event.is_revision or event.change in ("commented", "settled") or not echo
            ):
                kept.append(event)
    return kept
