"""What happened to entries: revisions, the days' events, promotions, timestamps and dated comments."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import Any

from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.fields import as_text
from epistemic.model.ids import NAMED_ID, NUMBERED_ID, index_key, slug
from epistemic.model.kinds import LinkType
from epistemic.model.revisions import Revision, turn_in
from epistemic.model.text import one_line
from epistemic.model.times import comment_time, event_lists, time_in
from epistemic.query.engine.history.naming_records import RECORD_KINDS, records_naming
from epistemic.store.view import Link, View
from epistemic.store.where import Not, Where

CREATED = "created"
_CREATION = re.compile(r"\W*(created?|crystalli[sz]ed|added|new( \w+)?)\W*", re.I)
_ID = re.compile(rf"(?<![\w-])(?:{NUMBERED_ID}|{NAMED_ID})(?!\w)")
_STAMPS = ("timestamp", "comments", "last_revised")
_LOGGED = {"closure": "closed", "deferral": "deferred", "taste": "reacted to", "settlement": "settled"}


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


def events_of(view: View, heads: list[EntryHeader]) -> list[Event]:
    """The events of these entries, in order."""
    return History(view).events_of(heads)


class History:
    """The records of the ARAs in view. Each is read once, and only when a question needs it."""

    def __init__(self, view: View) -> None:
        self._aras = view.aras
        self._records = cache(lambda ara: _Records(view.within(ara)))

    def events_of(self, heads: list[EntryHeader]) -> list[Event]:
        by_ara = groupby(sorted(heads, key=attrgetter("ara")), attrgetter("ara"))
        events = (event for ara, own in by_ara for event in self._records(ara).events_of(list(own)))
        return sorted(events, key=Event.order)

    def events_since(self, day: str) -> list[Event]:
        """The events from this day on, in order. Some earlier ones may come with them."""
        events = (event for ara in self._aras for event in self._records(ara).events_since(day))
        return sorted(events, key=Event.order)

    def touched_since(self, time: str) -> list[EntryHeader]:
        """Each entry that may have an event at this time or later, or with no date.

        A promoted observation is not among them merely because its promotion has no date.
        """
        return [head for ara in self._aras for head in self._records(ara).touched_since(time)]


class _Records:
    """What one ARA has recorded."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._events: dict[int, list[Event]] = {}
        """By the serial of the revision or session that gives them."""

    def events_of(self, heads: list[EntryHeader]) -> list[Event]:
        wanted = {head.serial for head in heads}
        promotions = self._view.links([LinkType.PROMOTED_TO], targets=wanted)
        promotions += self._view.links([LinkType.PROMOTED_TO], sources=wanted)
        related = [*heads, *self._view.heads(_ends(promotions) - wanted)]
        serials = {head.serial for head in related}
        recorded = self._recorded(Where(serial=records_naming(self._view, related)))
        events = self._merged(
            [event for event in recorded if event.head.serial in serials], serials, promotions
        )
        return [event for event in events if event.head.serial in wanted]

    def events_since(self, day: str) -> list[Event]:
        recent = Where(recorded_from=day)
        recorded = [event for event in self._recorded(recent) if (event.when or "") >= day]
        touched = {*self._view.column("serial", recent), *(event.head.serial for event in recorded)}
        promotions = self._view.links([LinkType.PROMOTED_TO], targets=touched)
        return self._merged(recorded, touched | _ends(promotions), promotions)

    def touched_since(self, time: str) -> list[EntryHeader]:
        recent = Where(recorded_from=time)
        touched = {*self._view.column("serial", recent)}
        touched.update(event.head.serial for event in self._recorded(recent))
        touched |= _ends(self._view.links([LinkType.PROMOTED_TO], targets=touched))
        return [head for head in self._view.heads(touched) if self._view.holds(head.ara)]

    def _merged(self, recorded: list[Event], among: set[int], promotions: list[Link]) -> list[Event]:
        """What records say, with what the entries themselves and their promotions add."""
        revisions = [event for event in recorded if event.revision]
        listed = [event for event in recorded if not event.revision]
        events = _without_repeats([*revisions, *self._stamps(among), *listed])
        return events + self._promoted(events, promotions)

    def _recorded(self, where: Where) -> list[Event]:
        """The events that these revisions and sessions give, in the files' order."""
        serials = [head.serial for head in self._view.heads_where(where._replace(kind=RECORD_KINDS))]
        if unread := [serial for serial in serials if serial not in self._events]:
            records = self._view.read(Where(serial=unread), only=("timestamp", "provenance", "extra"))
            named = self._entries({name for record in records for name in _names_in(record)})
            for record in records:
                self._events[record.serial] = list(
                    (_revised if record.kind == "revision" else _listed)(record, named)
                )
        return [event for serial in serials for event in self._events[serial]]

    def _entries(self, names: set[str]) -> dict[str, list[EntryHeader]]:
        """What each name stands for: `C07`, `logic/claims.md:C07`, `C07, C08`, or a concept's title."""
        named = {"": list[EntryHeader]()} | self._view.find_each(names - {""})
        ids = {
            name: _ID.findall(re.sub(r"\(.*?\)", "", name)) or [slug(re.split(r"\.md[:#]", name)[-1])]
            for name in names
            if name and not named[name]
        }
        found = self._view.find_each({id for own in ids.values() for id in own})
        return named | {name: [head for id in own for head in found[id]] for name, own in ids.items()}

    def _stamps(self, among: set[int]) -> Iterator[Event]:
        """The events that an entry's own timestamps and dated comments record."""
        dated = Where(Not("section", "revision"), serial=among, has=_STAMPS)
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

    def _promoted(self, events: list[Event], promotions: list[Link]) -> list[Event]:
        """A promotion has no timestamp. It takes that of its target, if it created the target."""
        born = {event.head.serial: event for event in events if event.change == CREATED}
        heads, found = self._view.heads_by_serial(_ends(promotions)), []
        for link in dict.fromkeys(promotions):
            observation, target = heads[link.source], heads[link.target]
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


def _names_in(record: Entry) -> list[str]:
    if record.kind == "revision":
        return [as_text(record.fields.get("entry")) or ""]
    return [name for _, name, _ in _items(record)]


def _items(session: Entry) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each event that a session lists, after the key of its list and the name of its entry."""
    for key, items in event_lists(session):
        for item in (item if isinstance(item, dict) else {"id": item} for item in items):
            yield key, as_text(item.get("id")) or "", item


def _revised(record: Entry, named: dict[str, list[EntryHeader]]) -> Iterator[Event]:
    revision, when = Revision.of(record.fields), time_in(record.timestamp)
    change = CREATED if _CREATION.fullmatch(revision.label) else "revised"
    details = revision.details | ({"field": None} if change == CREATED else {})
    recorded = record.file, record.line, revision.session, revision.turn
    for head in named[revision.entry]:
        yield Event(head, change, when, *recorded, details, revision)


def _listed(session: Entry, named: dict[str, list[EntryHeader]]) -> Iterator[Event]:
    day = time_in(session.timestamp)
    for key, name, item in _items(session):
        when = time_in(item.get("timestamp")) or (day and day[:10])
        details = {"provenance": item.get("provenance"), "note": item.get("summary") or item.get("note")}
        for head in named[name]:
            change = _change(head, item, touched="claims_touched" in key)
            yield Event(head, change, when, session.file, session.line, session.id, turn_in(item), details)


def _ends(links: Iterable[Link]) -> set[int]:
    return {end for link in links for end in (link.source, link.target)}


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
