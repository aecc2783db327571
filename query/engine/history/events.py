"""What happened to entries: revisions, the days' events, promotions, timestamps and dated comments."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.fields import as_text
from epistemic.model.ids import NAMED_ID, NUMBERED_ID, index_key, slug
from epistemic.model.kinds import LinkType
from epistemic.model.revisions import Revision, turn_in
from epistemic.model.text import one_line
from epistemic.query.engine.history.timestamps import time_in
from epistemic.store.view import View
from epistemic.store.where import Not, Where

CREATED = "created"
_CREATION = re.compile(r"\W*(created?|crystalli[sz]ed|added|new( \w+)?)\W*", re.I)
_ID = re.compile(rf"(?<![\w-])(?:{NUMBERED_ID}|{NAMED_ID})(?!\w)")
_STAMPS = ("timestamp", "comments", "last_revised")
_LOGGED = {"closure": "closed", "deferral": "deferred", "taste": "reacted to", "settlement": "settled"}
_FEW = 20
_MOST_ZEROS = 6


@dataclass
class Event:
    head: EntryHeader
    change: str
    when: str | None
    file: str
    """With `line`, where it is recorded."""
    line: int
    session: str | None = None
    turn: int | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """Any of: field, before, after, signal, because, provenance, note."""
    revision: Revision | None = None

    def order(self) -> tuple[object, ...]:
        """By day, then as recorded. What has no date comes last."""
        when, step = self.when or "~", {"observed": 0, CREATED: 1}.get(self.change, 2)
        record = index_key(self.session) if self.session else "~" * (step == 2)
        return when[:10], record, self.turn or 0, step, when, self.line


def events_of(view: View, heads: list[EntryHeader] | None = None, since: str | None = None) -> list[Event]:
    """The events of these entries, or of all, in order. Those before `since` may or may not be left out."""
    events: list[Event] = []
    for ara in view.aras if heads is None else sorted({head.ara for head in heads}):
        own = None if heads is None else [head for head in heads if head.ara == ara]
        events += _Records(view.within(ara), own, since).events()
    return sorted(events, key=Event.order)


class _Records:
    def __init__(self, view: View, heads: list[EntryHeader] | None, since: str | None) -> None:
        self._view, self._since = view, since
        self._wanted = None if heads is None else {head.serial for head in heads}
        self._promotions = view.links([LinkType.PROMOTED_TO], targets=self._wanted)
        if self._wanted is not None:
            self._promotions += view.links([LinkType.PROMOTED_TO], sources=self._wanted)
        ends = {end for link in self._promotions for end in (link.source, link.target)}
        self._heads = {head.serial: head for head in (*view.heads(ends), *(heads or ()))}
        self._named: dict[str, list[EntryHeader]] = {}

    def events(self) -> list[Event]:
        revisions = list(self._revisions())
        events = _without_repeats([*revisions, *self._stamps(), *self._sessions()])
        events += self._promoted(events)
        return [event for event in events if self._wanted is None or event.head.serial in self._wanted]

    def _records(self, kind: str) -> list[Entry]:
        """The entries of a kind that may speak of the entries wanted."""
        naming = None
        if self._wanted is not None and 0 < len(self._heads) <= _FEW:
            spellings = [_spellings(head.id) for head in self._heads.values()]
            if all(spellings):
                naming = self._view.matches(" ".join(chain(*spellings)), Where(kind), every=False)
        return self._view.read(Where(kind, serial=naming), only=("timestamp", "provenance", "extra"))

    def _entries(self, name: object) -> list[EntryHeader]:
        """`C07`, `logic/claims.md:C07`, `C07, C08`, or a concept's title."""
        text = as_text(name) or ""
        if text not in self._named:
            found = self._view.find(text) if text else []
            ids = _ID.findall(re.sub(r"\(.*?\)", "", text)) or [slug(re.split(r"\.md[:#]", text)[-1])]
            found = found or [head for id in ids for head in self._view.find(id)]
            self._named[text] = [h for h in found if self._wanted is None or h.serial in self._heads]
        return self._named[text]

    def _revisions(self) -> Iterator[Event]:
        for record in self._records("revision"):
            when = time_in(record.timestamp)
            if self._since and (when or "") < self._since[:10]:
                continue
            revision = Revision.of(record.fields)
            change = CREATED if _CREATION.fullmatch(revision.label) else "revised"
            details = revision.details | ({"field": None} if change == CREATED else {})
            recorded = record.file, record.line, revision.session, revision.turn
            for head in self._entries(revision.entry):
                yield Event(head, change, when, *recorded, details, revision)

    def _sessions(self) -> Iterator[Event]:
        """The events that sessions list, also under keys such as `turn9_claims_touched`."""
        for record in self._records("session"):
            day = time_in(record.timestamp)
            for key, items in record.fields.items():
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
                            head, change, when, record.file, record.line, record.id, turn_in(item), details
                        )

    def _stamps(self) -> Iterator[Event]:
        """The events that an entry's own timestamps and dated comments record."""
        dated = Where(
            Not("section", "revision"), serial=None if self._wanted is None else self._heads, has=_STAMPS
        )
        for head in self._view.read(dated, only=(*_STAMPS, "provenance")):
            place = head.file, head.line
            if when := time_in(head.timestamp):
                yield Event(head, CREATED, when, *place, details={"provenance": head.provenance})
            if when := time_in(head.settled_timestamp):
                yield Event(head, "settled", when, *place, details={"field": "status", "after": head.status})
            if when := time_in(stamp := head.last_revised):
                mark = re.search(r"(\d{4}-\d\d-\d\d_\d+)(?:#(\d{1,9}))?", str(stamp))
                session, turn = (mark[1], mark[2] and int(mark[2])) if mark else (None, None)
                yield Event(head, "revised", when, *place, session, turn or None)
            for comment in head.comments:
                if when := comment_time(comment):
                    yield Event(head, "commented", when, *place, details={"note": one_line(comment)})

    def _promoted(self, events: list[Event]) -> list[Event]:
        """A promotion has no timestamp. It takes that of its target, if it created the target."""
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
                replace(origin, head=target, change="observed", details=details, revision=None),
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


def _change(head: EntryHeader, item: dict[str, Any], *, touched: bool) -> str:
    action = (as_text(item.get("action")) or "").casefold()
    if action or touched:
        return CREATED if _CREATION.fullmatch(action) else action or "touched"
    type = as_text(item.get("type"))
    if head.kind in ("node", "observation", "prediction") and type in (head.kind, head.type, None):
        return CREATED
    return _LOGGED.get(type or "", "logged")


def _without_repeats(events: Iterable[Event]) -> list[Event]:
    """One event is often recorded twice. The fuller record is kept, with what the other adds."""
    by_entry: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        by_entry[event.head.serial].append(event)
    kept: list[Event] = []
    for own in by_entry.values():
        revised_in = {(e.session, e.turn) for e in own if e.revision}
        revised_in |= {(session, None) for session, _ in revised_in}
        days = {(e.when or "")[:10] for e in own if e.revision}
        if births := [event for event in own if event.change == CREATED]:
            # An entry's own timestamp outranks the date of a session, which may run past midnight.
            first = min(births, key=lambda event: (event.session is not None, (event.when or "~")[:10]))
            if not first.session and (logged := next((event for event in births if event.session), None)):
                first = replace(first, session=logged.session, turn=logged.turn)
            kept.append(first)
        if any(event.change == "settled" and not event.session for event in own):
            own = [event for event in own if event.change != "settled" or not event.session]
        for event in own:
            repeated = (
                (event.session, event.turn) in revised_in
                if event.session
                else (event.when or "")[:10] in days
            )
            if event.change != CREATED and (
                event.revision or event.change in ("commented", "settled") or not repeated
            ):
                kept.append(event)
    return kept
