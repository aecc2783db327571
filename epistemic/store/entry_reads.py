"""Reads entries: their headers, their whole records, their counts, and the values in use."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any

from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry, EntryHeader, Reference
from epistemic.model.fields import TEXT_COLUMNS
from epistemic.model.ids import index_key
from epistemic.model.kinds import LinkType, Trait, kinds_with
from epistemic.store.database import LAST_CHARACTER, Bindings
from epistemic.store.snapshot import SERIALS_PER_ARA, Snapshot
from epistemic.store.where import COLUMNS, EVERYTHING, ORDERS, Order, Where

_CONTENT = (*TEXT_COLUMNS, "extra", "body", "comments")
_LINK_TYPES = {link.value: link for link in LinkType}
_COMPUTED = {"day": "substr(e.timestamp, 1, 10)", "minute": "substr(e.timestamp, 1, 16)"}
_ALWAYS_THERE = ("id", "kind", "title", "status", "status_text", "file", "line", "ara", "tags", "body")


class EntryReads(Snapshot):
    def _rows(
        self, columns: str, where: Where, order: Order | None = None, limit: int | None = None, rest: str = ""
    ) -> list[Any]:
        bind = Bindings()
        rest += f" ORDER BY {ORDERS[order]}" if order else ""
        rest += "" if limit is None else f" LIMIT {limit:d}"
        return self.select(columns, where.sql(self.db, bind), bind, rest, by_serial=where.serial is not None)

    def heads_where(self, where: Where = EVERYTHING) -> list[EntryHeader]:
        """In the files' order. They are sorted here, so that the condition alone picks the index."""
        rows = self._rows(f"{self.head_columns}, e.position", where)
        rows.sort(key=lambda row: (row[1], row[7], row[10], row[8], row[0]))
        return [EntryHeader(*row[:-1]) for row in rows]

    def heads(self, serials: Iterable[int]) -> list[EntryHeader]:
        wanted = list(serials)
        return self.heads_where(Where(serial=wanted)) if wanted else []

    def heads_by_serial(self, serials: Iterable[int]) -> dict[int, EntryHeader]:
        return {head.serial: head for head in self.heads(serials)}

    def find(self, id: str) -> list[EntryHeader]:
        """The entries with this id or, if none has it, with an id that differs only in case or padding."""
        return _best_spelt(id, self.heads_where(Where(key=[index_key(id)])))

    def find_each(self, ids: Collection[str]) -> dict[str, list[EntryHeader]]:
        """`find` for each id, in one statement."""
        alike = defaultdict(list)
        for head in self.heads_where(Where(key=set(map(index_key, ids)))) if ids else ():
            alike[index_key(head.id)].append(head)
        return {id: _best_spelt(id, alike[index_key(id)]) for id in ids}

    def read(
        self, where: Where, order: Order | None = None, limit: int | None = None, only: Collection[str] = ()
    ) -> list[Entry]:
        """Entries without their references.

        With `only`, other fields may be left unread. In it, `extra` stands for all fields without a column.
        """
        wanted = {name if name in COLUMNS else "extra" for name in only} or _CONTENT
        texts = [name for name in TEXT_COLUMNS if name in wanted]
        others = (f"e.{name}" if name in wanted else "NULL" for name in _CONTENT[-3:])
        columns = ", ".join((self.head_columns, "e.position", *others, *(f"e.{name}" for name in texts)))
        entries = []
        for row in self._rows(columns, where, order, limit):
            at, extra, body, comments = row[10:14]
            fields = {name: text for name, text in zip(texts, row[14:], strict=True) if text is not None}
            if extra:
                fields |= json.loads(extra)
            remarks = tuple(json.loads(comments)) if comments else ()
            values: Any = *row[:10], fields, body or "", remarks, (), at
            entries.append(Entry(*values))
        return entries

    def read_by_serial(self, serials: Iterable[int]) -> dict[int, Entry]:
        """Entries without their references, in the order given."""
        wanted = dict.fromkeys(serials)
        found = {entry.serial: entry for entry in self.read(Where(serial=wanted))} if wanted else {}
        return {serial: found[serial] for serial in wanted}

    def entries(self, serials: Sequence[int]) -> list[Entry]:
        """Whole entries, with their references, in the order given."""
        if not serials:
            return []
        bind = Bindings()
        references = defaultdict(list)
        for owner, link, target, offset, source, required in self.db.rows(
            "SELECT owner, type, target, line_offset, source, required FROM reference AS r"
            f" WHERE {self.stated_by('r', serials, bind)} ORDER BY owner, number",
            bind,
        ):
            references[owner].append(Reference(_LINK_TYPES[link], target, offset, source, bool(required)))
        found = self.read_by_serial(serials)
        for serial, stated in references.items():
            found[serial].references = tuple(stated)
        return [found[serial] for serial in serials]

    def entry(self, serial: int) -> Entry:
        return self.entries([serial])[0]

    def entries_where(self, where: Where = EVERYTHING) -> list[Entry]:
        """Whole entries, in the files' order."""
        return self.entries([head.serial for head in self.heads_where(where)])

    def entries_naming_files(self) -> list[Entry]:
        """The entries that may cite a file. Those with no sign of a path in their text are not read."""
        bind = Bindings()
        slash, link, dot = bind("%/%"), bind("%](%"), bind("%.%")
        text = " || ".join(f"coalesce(e.{column}, '')" for column in ("body", "extra", *TEXT_COLUMNS))
        tests = [
            "e.tested_on IS NOT NULL",
            "e.kind = 'evidence'",
            f"e.proof LIKE {dot}",
            f"e.extra LIKE {dot}",
        ]
        tests += [f"({text}) LIKE {mark}" for mark in (slash, link)]
        rows = self.select("e.serial", f"({' OR '.join(tests)})", bind)
        return self.read(Where(serial=[serial for (serial,) in rows]))

    def column(
        self, name: str, where: Where, order: Order | None = None, limit: int | None = None
    ) -> list[Any]:
        """One column of the entries, such as `serial` or `id`."""
        return [row[0] for row in self._rows(f"e.{name}", where, order, limit)]

    def those_among(self, serials: Iterable[int], where: Where) -> set[int]:
        return set(self.column("serial", where._replace(serial=set(serials))))

    def columns(self, names: Sequence[str], where: Where) -> list[Any]:
        """A tuple of these columns for each entry, for a read so large that records would be slow."""
        return self._rows(", ".join(f"e.{name}" for name in names), where)

    def by_serial(self, name: str, where: Where) -> Iterator[tuple[int, Any]]:
        """The serial and one text column of each entry that `where` picks by its serial, in any order."""
        bind = Bindings()
        source = f"FROM entry AS e WHERE {self.implied_scope('e', bind)} AND {where.sql(self.db, bind)}"
        return zip(*self.db.columns(("e.serial", f"e.{name}"), source, bind), strict=True)

    def all_serials(self) -> range | None:
        """A range that holds the entries in view and no others, if they are one ARA that no link leaves."""
        if len(self.aras) != 1 or self.crosses_aras:
            return None
        end = self.db.value("SELECT next_serial FROM ara WHERE name = ?", self.aras)
        return range(end - end % SERIALS_PER_ARA, end)

    def node_lines(self, path: str, position: int) -> list[tuple[int, int]]:
        """The line and serial of each node in one chunk, in order."""
        rows = self._rows(f"{self.line()}, e.serial, e.kind", Where(file=path, position=position))
        return sorted((line, serial) for line, serial, kind in rows if kind == "node")

    def count(self, where: Where = EVERYTHING, up_to: int | None = None) -> int:
        if up_to is None:
            return int(self._rows("count(*)", where)[0][0])
        bind = Bindings()
        rows = f"SELECT 1 FROM entry AS e WHERE {self.scope('e', bind)} AND {where.sql(self.db, bind)}"
        return int(self.db.value(f"SELECT count(*) FROM ({rows} LIMIT {up_to:d}) AS counted", bind))

    def count_by(self, names: Sequence[str], where: Where = EVERYTHING) -> list[Any]:
        """Each combination of these columns, or of `day` and `minute`, with its count in each ARA."""
        columns = ", ".join(_COMPUTED.get(name, f"e.{name}") for name in names)
        return self._rows(f"{columns}, count(*)", where, rest=f"GROUP BY e.ara, {columns}")

    def duplicates(self, among: Iterable[int] | None = None) -> list[Diagnostic]:
        """A warning at each later entry that takes an id again; with `among`, for those entries' ids."""
        bind = Bindings()
        alike = Where(key=None if among is None else {index_key(head.id) for head in self.heads(among)})
        repeated = self.select("e.serial", f"e.duplicate AND {alike.sql(self.db, bind)}", bind)
        first: dict[tuple[str, str, str], EntryHeader] = {}
        found = []
        for head in self.heads(serial for (serial,) in repeated):
            earlier = first.setdefault((head.ara, head.kind, head.id), head)
            if earlier is not head:
                message = f"{head.id} is also the id of the {head.kind} at {earlier.file}:{earlier.line}."
                hint = "Both are kept; give one a new id."
                found.append(
                    Diagnostic("duplicate-id", message, head.file, head.line, hint=hint, ara=head.ara)
                )
        return found

    def values_of(self, name: str) -> list[str]:
        """The values in use for `tags`, or for a column of entries."""
        if name == "tags":
            bind = Bindings()
            return sorted(
                self.db.column(f"SELECT DISTINCT tag FROM tag AS t WHERE {self.scope('t', bind)}", bind)
            )
        if name not in COLUMNS:
            raise ValueError(f"{name} is not a column")
        return sorted(row[0] for row in self.select(f"DISTINCT e.{name}", f"e.{name} IS NOT NULL"))

    def extra_names(self) -> list[str]:
        """The fields in use that have no column."""
        bind = Bindings()
        members = self.db.json_names("e.extra")
        sql = f"SELECT DISTINCT member.key FROM entry AS e CROSS JOIN {members} WHERE {self.scope('e', bind)}"
        return sorted(self.db.column(sql, bind))

    def field_names(self) -> list[str]:
        return list(dict.fromkeys((*_ALWAYS_THERE, "comments", *TEXT_COLUMNS, *self.extra_names())))

    def titles(self, prefix: str, limit: int) -> list[tuple[str, str, str]]:
        """The (id, kind, title) of entries whose ids start like this, claims first."""
        bind = Bindings()
        letters = "".join(takewhile(str.isalpha, prefix.casefold()))
        condition = (
            f"e.key >= {bind(letters)} AND e.key < {bind(letters + LAST_CHARACTER)}"
            f" AND e.kind NOT IN {kinds_with(Trait.UNNAMED)!r}"
            f" AND lower(substr(e.id, 1, {bind(len(prefix))})) = {bind(prefix.lower())}"
        )
        order = f"ORDER BY e.kind <> 'claim', e.key LIMIT {bind(limit)}"
        return [tuple(row) for row in self.select("e.id, e.kind, e.title", condition, bind, order)]


def _best_spelt(id: str, alike: list[EntryHeader]) -> list[EntryHeader]:
    if "/" in id or "#" in id:
        return [head for head in alike if head.id.casefold().endswith(id.casefold())]
    alike = [head for head in alike if head.kind != "section"]
    for spelt in (str, str.casefold) if len(alike) > 1 else ():
        exact = {head.ara for head in alike if spelt(head.id) == spelt(id)}
        alike = [head for head in alike if head.ara not in exact or spelt(head.id) == spelt(id)]
    return alike
