"""`as of`: a view of the store as its own records say that it stood."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from epistemic.importers.references import RawField, references_in
from epistemic.importers.source_text import Source
from epistemic.model.entities import Entry
from epistemic.model.fields import MARKDOWN_FIELDS, TEXT_COLUMNS, YAML_FIELDS
from epistemic.model.text import some_of
from epistemic.query.engine.entry_names import EarlierView
from epistemic.query.engine.history.events import CREATED, Event, events_of
from epistemic.query.engine.history.past_tables import Overlay
from epistemic.query.engine.history.timestamps import moment_of, time_in
from epistemic.query.engine.history.undo_revisions import EntryRollback
from epistemic.query.language import syntax as s
from epistemic.store.entry_rows import entry_values, tags_of
from epistemic.store.link_resolution import LINK_COLUMNS
from epistemic.store.view import View
from epistemic.store.where import Where

_PLACE = ("ara", "serial", "duplicate", "position", "line")
_ENTRY = (*_PLACE, "id", "key", "kind", "file", "status", "title", *TEXT_COLUMNS, "extra", "body", "comments")
_REFERENCE = ("ara", "owner", "number", "type", "source", "target", "line_offset", "required")
_LINKING = {f.name: f for f in (*YAML_FIELDS, *MARKDOWN_FIELDS) if f.link and f.name != "refutes"}


class Past(EarlierView):
    def __init__(self, view: View, when: s.Constant) -> None:
        self.present = present = view.present if isinstance(view, EarlierView) else view
        self.moment = moment_of(present, when)
        self._absent: set[int] = set()
        self._dated: set[int] = set()
        self._rollbacks: dict[int, EntryRollback] = {}
        self._read(events_of(present))
        super().__init__(self._overlay().database(), present.aras, present.folder, present.root)

    def _read(self, events: list[Event]) -> None:
        moment = self.moment
        is_over = not any(
            event.when and moment.precedes(event.when, event.session) is not False for event in events
        )
        later: dict[int, list[tuple[Event, bool]]] = defaultdict(list)
        for event in events:
            serial, after = event.head.serial, moment.precedes(event.when, event.session)
            if event.change != CREATED:
                if after or (after is None and not is_over):
                    later[serial].append((event, bool(after)))
                elif event.when and event.change != "observed":
                    self._dated.add(serial)
            elif after:
                self._absent.add(serial)
            elif after is False:
                self._dated.add(serial)
        self._absent -= self._dated  # it was there, if anything had happened to it
        for serial, timestamp in self.present.columns(("serial", "timestamp"), Where("revision")):
            (self._absent if moment.precedes(time_in(timestamp)) else self._dated).add(serial)
        serials = [serial for serial in later if serial not in self._absent]
        self._entries = dict(zip(serials, self.present.entries(serials), strict=True))
        for serial, entry in self._entries.items():
            rollback = self._rollbacks[serial] = EntryRollback(entry)
            for event, surely in reversed(later[serial]):
                rollback.undo(event, surely_later=surely)

    def _overlay(self) -> Overlay:
        db = self.present.db
        overlay = Overlay(db)
        places = self.present.columns(_PLACE, Where(serial=self._rollbacks))
        entries, tags, links = [], [], []
        restated: dict[tuple[str, bool], set[int]] = defaultdict(set)
        for place in places:
            row = dict(zip(_PLACE, place, strict=True))
            serial = row["serial"]
            then, now = self._rollbacks[serial].entry_at(self.moment), self._entries[serial]
            entries.append(entry_values(then) | row)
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
        overlay.shadow("entry", _ENTRY, f"NOT {among('serial', replaced)}", entries)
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
        near = {
            s: rollback
            for s, rollback in self._rollbacks.items()
            if s in shown or self._entries[s].kind in kinds
        }
        unknown = [
            f"{self._entries[s].id} ({', '.join(sorted(u.unknown))})" for s, u in near.items() if u.unknown
        ]
        unrecorded = [
            self._entries[s].id for s, rollback in near.items() if rollback.unrecorded and s in shown
        ]
        notes = [f"The records can't restore {some_of(unknown)}, so these are `unknown`."] * bool(unknown)
        notes += [f"No record says what has since changed in {some_of(unrecorded)}."] * bool(unrecorded)
        if undated := len(shown - self._dated):
            notes.append(
                f"No record says whether {undated:,} of these existed by {self.moment.label}; they are kept."
            )
        return notes
