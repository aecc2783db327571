"""`as of`: a view of the store as its own records say that it stood."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from epistemic.importers.references import RawField, references_in
from epistemic.importers.source_text import Source
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.fields import MARKDOWN_FIELDS, TEXT_COLUMNS, YAML_FIELDS
from epistemic.model.text import some_of
from epistemic.model.times import time_in
from epistemic.query.engine.entry_names import EarlierView, entries_named
from epistemic.query.engine.history.events import CREATED, Event, History
from epistemic.query.engine.history.past_tables import Overlay
from epistemic.query.engine.history.timestamps import moment_of
from epistemic.query.engine.history.undo_revisions import EntryRollback
from epistemic.query.engine.noun_phrase import may_be_of_kind
from epistemic.query.language import syntax as s
from epistemic.store.entry_rows import entry_values, tags_of
from epistemic.store.link_resolution import LINK_COLUMNS
from epistemic.store.view import View
from epistemic.store.where import Where

_LASTING = ("ara", "serial", "duplicate", "position", "line", "id", "key", "kind", "file")
_ENTRY = (*_LASTING, "status", "title", *TEXT_COLUMNS, "extra", "body", "comments")
_REFERENCE = ("ara", "owner", "number", "type", "source", "target", "line_offset", "required")
_LINKING = {f.name: f for f in (*YAML_FIELDS, *MARKDOWN_FIELDS) if f.link and f.name != "refutes"}


class Past(EarlierView):
    """Only the entries that were touched after the moment are read, and taken back to it."""

    def __init__(self, view: View, when: s.Constant, query: s.Selection | s.Show | None = None) -> None:
        """With a `query`, the view serves that query alone."""
        self.present = present = view.present if isinstance(view, EarlierView) else view
        self.moment = moment_of(present, when)
        self._absent: set[int] = set()
        self._dated: set[int] = set()
        self._rollbacks: dict[int, EntryRollback] = {}
        self._history = History(present)
        touched = [*self._history.touched_since(self.moment.earliest_after), *_promoted_in(present, query)]
        self._examined = {head.serial for head in touched}
        self._read(touched)
        super().__init__(self._overlay().database(), present.aras, present.folder, present.root)

    def _known_to_exist(self, heads: list[EntryHeader], events: list[Event]) -> set[int]:
        """The revisions among these entries, and those to which anything had happened by the moment."""
        return {head.serial for head in heads if head.kind == "revision"} | {
            event.head.serial
            for event in events
            if self.moment.precedes(event.when, event.session) is False
            and (event.change == CREATED or (event.when and event.change != "observed"))
        }

    def _read(self, heads: list[EntryHeader]) -> None:
        moment, events = self.moment, self._history.events_of(heads)
        is_over = not any(
            event.when and moment.precedes(event.when, event.session) is not False for event in events
        )
        later: dict[int, list[tuple[Event, bool]]] = defaultdict(list)
        for event in events:
            serial, after = event.head.serial, moment.precedes(event.when, event.session)
            if event.change == CREATED:
                if after:
                    self._absent.add(serial)
            elif event.change != "observed" and (after or (after is None and not is_over)):
                later[serial].append((event, bool(after)))
        self._dated = self._known_to_exist(heads, events)
        self._absent -= self._dated
        revisions = Where(serial=[head.serial for head in heads if head.kind == "revision"])
        for serial, timestamp in self.present.columns(("serial", "timestamp"), revisions):
            if moment.precedes(time_in(timestamp)):
                self._absent.add(serial)
        serials = [serial for serial in later if serial not in self._absent]
        self._entries = dict(zip(serials, self.present.entries(serials), strict=True))
        for serial, entry in self._entries.items():
            rollback = self._rollbacks[serial] = EntryRollback(entry)
            for event, surely in reversed(later[serial]):
                rollback.undo(event, surely_later=surely)

    def _overlay(self) -> Overlay:
        db = self.present.db
        overlay = Overlay(db)
        entries, tags, links = [], [], []
        restated: dict[tuple[str, bool], set[int]] = defaultdict(set)
        for serial, rollback in self._rollbacks.items():
            then, now = rollback.entry_at(self.moment), self._entries[serial]
            entries.append(entry_values(then) | {"serial": serial})
            tags += [{"ara": then.ara, "serial": serial, "tag": tag} for tag in tags_of(then)]
            for name, field in _LINKING.items():
                if then.fields.get(name) != now.fields.get(name):
                    restated[str(field.link), field.inverse].add(serial)
            links += self._links(serial, then, restated)

        def among(column: str, serials: Iterable[int]) -> str:
            return db.among(column, serials, overlay.bind)

        replaced = self._absent | self._rollbacks.keys()
        dropped = [among("source", self._absent), among("target", self._absent)]
        dropped += [
            f"(type = '{link}' AND {'target' if inverse else 'source'} = owner AND {among('owner', owners)})"
            for (link, inverse), owners in restated.items()
        ]
        unstated = [
            f"(type = '{link}' AND source IS {'NOT ' * inverse}NULL AND {among('owner', owners)})"
            for (link, inverse), owners in restated.items()
        ]
        stated = [
            link | {"source": None, "target": link["target_id"], "line_offset": 0, "required": True}
            for link in links
        ]
        columns = _ENTRY if db.is_outdated else (*_ENTRY, "latest")
        overlay.shadow("entry", columns, f"NOT {among('serial', self._absent)}", entries, _LASTING)
        overlay.shadow("tag", ("ara", "serial", "tag"), f"NOT {among('serial', replaced)}", tags)
        overlay.shadow("link", LINK_COLUMNS, f"NOT ({' OR '.join(dropped)})", links)
        overlay.shadow("reference", _REFERENCE, f"NOT ({' OR '.join(['FALSE', *unstated])})", stated)
        return overlay

    def _links(
        self, serial: int, then: Entry, restated: dict[tuple[str, bool], set[int]]
    ) -> list[dict[str, Any]]:
        """The links that its fields stated then, for each type whose links of today are dropped."""

        parts = [
            RawField(then.fields[name], 1, field)
            for name, field in _LINKING.items()
            if serial in restated.get((str(field.link), field.inverse), ()) and then.fields.get(name)
        ]
        own = self.present.within(then.ara)
        rows: list[dict[str, Any]] = []
        for reference in references_in(parts, then.id, 1, Source(then.file, b"")):
            if serial not in restated.get((str(reference.type), reference.source is not None), ()):
                continue
            name = reference.source or reference.target or ""
            for other in own.find(name.rpartition("#")[2]) or own.find_foreign(name) or own.find(name):
                ends = [(serial, then.id), (other.serial, other.id)]
                (source, source_id), (target, target_id) = ends[::-1] if reference.source else ends
                if other.serial not in self._absent:
                    stated = then.ara, serial, -1 - len(rows)
                    values = *stated, source, target, str(reference.type), source_id, target_id
                    rows.append(dict(zip(LINK_COLUMNS, values, strict=True)))
        return rows

    def caveats(self, serials: Iterable[int], kinds: Collection[str] = ()) -> list[str]:
        shown = set(serials)
        in_files = sorted(self._entries.values(), key=lambda entry: entry.place)
        near = {e.serial: self._rollbacks[e.serial] for e in in_files if e.serial in shown or e.kind in kinds}
        unknown = [
            f"{self._entries[s].id} ({', '.join(sorted(u.unknown))})" for s, u in near.items() if u.unknown
        ]
        unrecorded = [
            self._entries[s].id for s, rollback in near.items() if rollback.unrecorded and s in shown
        ]
        notes = [f"The records can't restore {some_of(unknown)}, so these are `unknown`."] * bool(unknown)
        notes += [f"No record says what has since changed in {some_of(unrecorded)}."] * bool(unrecorded)
        others = [head for head in self.present.heads(shown - self._examined) if self.holds(head.ara)]
        dated = self._dated | self._known_to_exist(others, self._history.events_of(others))
        if undated := len(shown - dated):
            notes.append(
                f"No record says whether {undated:,} of these existed by {self.moment.label}; they are kept."
            )
        return notes


def _promoted_in(view: View, query: s.Selection | s.Show | None) -> list[EntryHeader]:
    """The promoted observations that the query may show. Only their records tell when that happened."""
    promoted = Where("observation", status="promoted")
    if query is None or any(may_be_of_kind(words, "observation") for words in _subjects(query)):
        return view.heads_where(promoted)
    names = (
        [each for each in query.targets if not isinstance(each, s.Selection)]
        if isinstance(query, s.Show)
        else []
    )
    named = [head.serial for name in names for head in entries_named(view, name)]
    return view.heads_where(promoted._replace(serial=named))


def _subjects(tree: object) -> Iterator[tuple[s.Name, ...]]:
    """The adjectives and kind of each selection within a query."""
    if isinstance(tree, s.Selection) and not isinstance(tree.subject, s.Selection):
        yield tree.subject
    for part in tree if isinstance(tree, tuple) else ():
        yield from _subjects(part)
