"""Changes one ARA's rows, within the caller's transaction."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from epistemic.importers.ara_file import read_chunks
from epistemic.model.ara_files import Chunk, File, Mode, Reading, count_line_ends
from epistemic.model.entities import Entry
from epistemic.model.ids import index_key
from epistemic.model.upstream_names import is_pin_key, owner_of, split_pinned_path
from epistemic.store.database import Bindings, Database, Parameters
from epistemic.store.entry_rows import (
    REFERENCE_COLUMNS,
    content_columns,
    entry_values,
    indexed_text,
    reference_values,
    tags_of,
)
from epistemic.store.foreign_links import owners_of_foreign_references, references_into
from epistemic.store.link_resolution import link_again, relink
from epistemic.store.snapshot import SERIALS_PER_ARA, drift_before
from epistemic.store.unchanged_entries import unchanged

_END = 2**31 - 1
_BATCH = 2000
_MOST_DRIFTED = 100
# The columns are named here because `tables` takes longer to import than most writes take.
_FILE_COLUMNS = ("ara", "path", "mode", "digest", "stamp")
_CHUNK_COLUMNS = ("ara", "file", "position", "line", "lines", "drift", "data")
_DIAGNOSTIC_COLUMNS = ("ara", "file", "position", "number", "line_offset", "code", "message", "hint")
_PLACE_COLUMNS = ("ara", "serial", "position", "line", "duplicate")

_Serials: TypeAlias = dict[tuple[str, str], list[int]]
"""By kind and id."""


class ChunkPatch(NamedTuple):
    """A change to a few lines of a chunk that holds many entries. Lines count from the chunk's start."""

    position: int
    data: bytes
    """The whole chunk, after the change."""
    last_line: int
    """The last line that was replaced."""
    added_lines: int
    replaced: int
    """The serial of the one entry that is stored again."""
    entries: list[Entry]
    """That entry as it now reads, and any new one."""


def add_ara(db: Database, name: str) -> None:
    """Does nothing if it is there."""
    db.lock_store()
    if not db.has_ara(name):
        number = (db.value("SELECT max(next_serial) FROM ara") or -1) // SERIALS_PER_ARA + 1
        db.insert("ara", ("name", "next_serial"), [(name, number * SERIALS_PER_ARA + 1)])


class Writer:
    """Call `finish` before reading links, and before the transaction ends."""

    def __init__(self, db: Database, ara: str) -> None:
        db.lock_ara(ara)
        self._db, self._ara = db, ara
        named = "FALSE" if db.is_outdated else "EXISTS (SELECT 1 FROM reference WHERE other_ara = name)"
        state = db.rows(f"SELECT next_serial, {named} FROM ara WHERE name = ?", (ara,))[0]
        self._next_serial: int = state[0]
        self._is_named_by_others = bool(state[1]) and not is_pin_key(ara)
        self._pin_writers: dict[str, Writer] = {}
        self._has_links = self._next_serial % SERIALS_PER_ARA > 1
        self._unlinked: set[int] = set()
        self._changed_keys: set[str] = set()

    def put_file(
        self,
        path: str,
        mode: Mode,
        chunks: Sequence[Chunk],
        digest: str | None = None,
        stamp: str | None = None,
    ) -> None:
        self._replace(path, 0, _END, chunks, 1)
        self._note_file(path, mode, chunks, digest, stamp)

    def load_file(self, path: str, mode: Mode, reading: Reading, digest: str, stamp: str | None) -> None:
        """Has the effect of `put_file`, and suits a long file that was edited elsewhere.

        Entries are stored as they are read, and one that has not changed keeps its rows.
        """
        place, held = (self._ara, path), defaultdict(list)
        in_order = "SELECT kind, id, serial FROM entry WHERE ara = ? AND file = ? ORDER BY position, line"
        for kind, id, serial in self._db.rows(in_order, place):
            held[kind, id].append(serial)
        entries = iter(reading.entries)
        while batch := list(islice(entries, _BATCH)):
            self._load_entries(batch, reading, held)
        gone = self._delete_serials([serial for serials in held.values() for serial in serials])
        self._changed_keys.update(index_key(id) for _, id in gone)
        for table in ("chunk", "diagnostic"):
            self._db.run(f"DELETE FROM {table} WHERE ara = ? AND file = ?", place)
        chunks, position, line = reading.chunks_without_entries(), 0, 1
        while some := list(islice(chunks, _BATCH)):
            position, line = position + len(some), self._store(path, position, some, line, {})
        self._note_file(path, mode, [Chunk(reading.data)], digest, stamp)

    def _load_entries(self, entries: list[Entry], reading: Reading, held: _Serials) -> None:
        """Takes from `held` the serials of those that the store has a version of."""
        new, known = [], {}
        for entry in entries:
            if serials := held.get((entry.kind, entry.id)):
                known[serials.pop(0)] = entry
            else:
                new.append(entry)
        kept = unchanged(self._db, self._ara, known)
        places = {serial: (reading.position_of(known[serial].line), known[serial].line) for serial in kept}
        self._db.run_many(
            "UPDATE entry SET position = ?, line = ? WHERE ara = ? AND serial = ?",
            [(*place, self._ara, serial) for serial, place in places.items() if place != kept[serial]],
        )
        changed = {serial: entry for serial, entry in known.items() if serial not in kept}
        reusable = self._delete_serials(changed)
        self._store_entries(
            [
                (self._serial(e, reusable), reading.position_of(e.line), e.line, e)
                for e in (*changed.values(), *new)
            ]
        )

    def _note_file(
        self, path: str, mode: Mode, chunks: Sequence[Chunk], digest: str | None, stamp: str | None
    ) -> None:
        self._db.run("DELETE FROM file WHERE ara = ? AND path = ?", (self._ara, path))
        self._db.insert("file", _FILE_COLUMNS, [(self._ara, path, mode.value, digest, stamp)])
        if mode is not Mode.FOLDER and (pinned := split_pinned_path(path)):
            file = File(pinned[1], b"".join(chunk.data for chunk in chunks), mode)
            self._pin_writer(pinned[0]).put_file(file.path, mode, read_chunks(file))

    def remove_file(self, path: str) -> None:
        self._db.run("DELETE FROM file WHERE ara = ? AND path = ?", (self._ara, path))
        self._replace(path, 0, _END, [], 1)
        if pinned := split_pinned_path(path):
            self._pin_writer(pinned[0]).remove_file(pinned[1])

    def _pin_writer(self, folder: str) -> "Writer":
        """A file of a pin is ours as bytes. Its entries are those of another ARA, which this writes."""
        if folder not in self._pin_writers:
            add_ara(self._db, key := f"{self._ara}/{folder}")
            self._pin_writers[folder] = Writer(self._db, key)
        return self._pin_writers[folder]

    def splice(self, path: str, start: int, stop: int, chunks: Sequence[Chunk]) -> None:
        """Puts these chunks in place of those from `start` up to `stop`, which are no more in number."""
        db, place = self._db, (self._ara, path)
        at = "FROM chunk WHERE ara = ? AND file = ? AND position = ?"
        line, following = db.rows(
            f"SELECT coalesce((SELECT line + lines - drift {at}), 1), (SELECT line {at})",
            (*place, start - 1, *place, stop),
        )[0]
        moved = start + len(chunks) - stop
        if following is not None and moved:
            self._move(path, stop, moved)
        end = self._replace(path, start, stop, chunks, line)
        db.run("UPDATE file SET digest = NULL, stamp = NULL WHERE ara = ? AND path = ?", place)
        if following not in (None, end):
            last = (end - following, *place, start + len(chunks) - 1)
            db.run("UPDATE chunk SET drift = ? WHERE ara = ? AND file = ? AND position = ?", last)
            self._settle_drift(path)

    def patch_chunk(self, path: str, patch: ChunkPatch) -> None:
        """The chunk's other entries keep their rows. Those below the change only move down."""
        db, place, added = self._db, (self._ara, path, patch.position), patch.added_lines
        within = "WHERE ara = ? AND file = ? AND position = ?"
        first_line = db.value(f"SELECT line FROM chunk {within}", place)
        is_followed = db.value(f"SELECT 1 FROM chunk {within}", (self._ara, path, patch.position + 1))
        db.run(
            f"UPDATE chunk SET data = ?, lines = lines + ?, drift = drift + ? {within}",
            (patch.data, added, added if is_followed else 0, *place),
        )
        for table, column, start in (("entry", "line", first_line), ("diagnostic", "line_offset", 0)):
            below = (added, *place, start + patch.last_line)
            db.run(f"UPDATE {table} SET {column} = {column} + ? {within} AND {column} >= ?", below)
        reusable = self._delete_entries("WHERE ara = ? AND serial = ?", (self._ara, patch.replaced))
        self._store_entries(
            [(self._serial(e, reusable), patch.position, first_line + e.line - 1, e) for e in patch.entries]
        )
        db.run("UPDATE file SET digest = NULL, stamp = NULL WHERE ara = ? AND path = ?", (self._ara, path))
        self._settle_drift(path)

    def finish(self) -> None:
        if self._unlinked or self._changed_keys:
            relink(self._db, self._ara, self._unlinked, self._changed_keys, older_too=self._has_links)
            if self._is_named_by_others:
                self._link_from_other_aras(self._changed_keys if self._has_links else None)
            self._has_links = True
            self._db.run("UPDATE ara SET next_serial = ? WHERE name = ?", (self._next_serial, self._ara))
        self._unlinked, self._changed_keys = set(), set()
        if self._pin_writers:
            self._finish_pins()

    def _link_from_other_aras(self, keys: set[str] | None) -> None:
        owners = defaultdict(list)
        for ara, owner in references_into(self._db, self._ara, keys):
            owners[ara].append(owner)
        for ara in sorted(owners):
            self._db.lock_ara(owner_of(ara))
            link_again(self._db, ara, owners[ara])

    def _finish_pins(self) -> None:
        """A pin that comes, goes or moves can change what any name in this ARA or its pins stands for."""
        db, writers, self._pin_writers = self._db, self._pin_writers, {}
        for writer in writers.values():
            writer.finish()
            unused = "NOT EXISTS (SELECT 1 FROM file WHERE file.ara = ara.name)"
            db.run(f"DELETE FROM ara WHERE name = ? AND {unused}", (writer._ara,))
        for ara in () if db.is_outdated else (self._ara, *db.pin_keys(self._ara)):
            link_again(db, ara, owners_of_foreign_references(db, ara))

    def _replace(self, path: str, start: int, stop: int, chunks: Sequence[Chunk], line: int) -> int:
        """Gives the line that follows the new chunks."""
        reusable = self._clear(path, start, stop) if start < stop else {}
        for first in range(0, len(chunks), _BATCH):
            batch = chunks[first : first + _BATCH]
            line = self._store(path, start + first, batch, line, reusable)
        self._changed_keys.update(index_key(id) for (_, id), serials in reusable.items() if serials)
        return line

    def _clear(self, path: str, start: int, stop: int) -> _Serials:
        within, place = (
            "WHERE ara = ? AND file = ? AND position >= ? AND position < ?",
            (self._ara, path, start, stop),
        )
        for table in ("chunk", "diagnostic"):
            self._db.run(f"DELETE FROM {table} {within}", place)
        return self._delete_entries(within, place)

    def _delete_serials(self, serials: Collection[int]) -> _Serials:
        bind = Bindings()
        within = f"WHERE ara = {bind(self._ara)} AND {self._db.among('serial', serials, bind)}"
        return self._delete_entries(within, bind) if serials else {}

    def _delete_entries(self, within: str, place: Parameters) -> _Serials:
        """Gives the serials that were freed: an entry that keeps its own keeps the links to it."""
        db = self._db
        old = db.rows(f"SELECT serial, kind, id, duplicate FROM entry {within}", place)
        if old:
            db.run(f"DELETE FROM entry {within}", place)
        freed = defaultdict(list)
        for serial, kind, id, duplicate in old:
            freed[kind, id].append(serial)
            if duplicate:
                self._changed_keys.add(index_key(id))
        if serials := [row[0] for row in old]:
            self._unlinked.difference_update(serials)
            db.unindex_text(self._ara, serials)
            for table, column in (("tag", "serial"), ("reference", "owner"), ("link", "owner")):
                bind = Bindings()
                owned = db.among(column, serials, bind)
                db.run(f"DELETE FROM {table} WHERE ara = {bind(self._ara)} AND {owned}", bind)
        return freed

    def _store(self, path: str, start: int, chunks: Sequence[Chunk], line: int, reusable: _Serials) -> int:
        ara = self._ara
        chunk_rows, diagnostics, entries = [], [], []
        for position, chunk in enumerate(chunks, start):
            data = chunk.data
            lines = count_line_ends(data)
            chunk_rows.append((ara, path, position, line, lines, 0, data))
            for number, found in enumerate(chunk.diagnostics):
                offset = (found.line or chunk.line) - chunk.line
                diagnostics.append(
                    (ara, path, position, number, offset, found.code, found.message, found.hint)
                )
            for entry in chunk.entries:
                entries.append(
                    (self._serial(entry, reusable), position, entry.line - chunk.line + line, entry)
                )
            line += lines
        self._db.insert("chunk", _CHUNK_COLUMNS, chunk_rows)
        self._db.insert("diagnostic", _DIAGNOSTIC_COLUMNS, diagnostics)
        self._store_entries(entries)
        return line

    def _store_entries(self, entries: Sequence[tuple[int, int, int, Entry]]) -> None:
        """Each comes with its serial, its chunk's position and its line."""
        db, ara, columns = self._db, self._ara, content_columns(self._db)
        rows = ((ara, *place, False, *map(entry_values(e).get, columns)) for *place, e in entries)
        db.insert("entry", (*_PLACE_COLUMNS, *columns), rows)
        tags = ((ara, n, tag) for n, _, _, e in entries for tag in tags_of(e))
        db.insert("tag", ("ara", "serial", "tag"), tags)
        references = ((ara, n, *r) for n, _, _, e in entries for r in reference_values(e))
        db.insert("reference", ("ara", "owner", *REFERENCE_COLUMNS), references)
        db.index_text(ara, ((n, *indexed_text(e)) for n, _, _, e in entries))

    def _serial(self, entry: Entry, reusable: _Serials) -> int:
        if freed := reusable.get((entry.kind, entry.id)):
            serial = freed.pop(0)
        else:
            serial, self._next_serial = self._next_serial, self._next_serial + 1
            self._changed_keys.add(index_key(entry.id))
        self._unlinked.add(serial)
        return serial

    def _move(self, path: str, start: int, by: int) -> None:
        """Through negative positions, since a key must stay unique row by row."""
        for table in ("chunk", "diagnostic", "entry"):
            update, place = f"UPDATE {table} SET position = ", (self._ara, path)
            self._db.run(
                f"{update} -position - ? WHERE ara = ? AND file = ? AND position >= ?", (by, *place, start)
            )
            self._db.run(f"{update} -position WHERE ara = ? AND file = ? AND position < 0", place)

    def _settle_drift(self, path: str) -> None:
        """Renumbers the file's lines once reading through the drift would cost more."""
        place, within = (self._ara, path), "WHERE ara = ? AND file = ?"
        if self._db.value(f"SELECT count(*) FROM chunk {within} AND drift <> 0", place) > _MOST_DRIFTED:
            for table in ("entry", "chunk"):
                self._db.run(f"UPDATE {table} SET line = line + {drift_before(table)} {within}", place)
            self._db.run(f"UPDATE chunk SET drift = 0 {within} AND drift <> 0", place)
