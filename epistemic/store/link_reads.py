"""Reads links, and the references that state them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from epistemic.model.entities import EntryHeader, Reference
from epistemic.model.ids import index_key
from epistemic.model.kinds import LinkType, Trait, kinds_with
from epistemic.store.database import Bindings
from epistemic.store.snapshot import SERIALS_PER_ARA, Snapshot
from epistemic.store.where import Where, in_range

_STATED_BY = "r.ara = l.ara AND r.owner = l.owner AND r.number = l.number"


class Link(NamedTuple):
    type: str
    source: int
    target: int
    file: str
    """With `line`, where it is stated."""
    line: int


class LinkReads(Snapshot):
    def _of_types(self, types: Iterable[str], bind: Bindings, *, by_serial: bool = True) -> str:
        scope = self.linked_scope("l", bind) if by_serial else self.scope("l", bind)
        return f"{scope} AND l.type IN ({', '.join(bind(str(link)) for link in types)})"

    def links(
        self,
        types: Iterable[str] = LinkType,
        *,
        sources: Iterable[int] | None = None,
        targets: Iterable[int] | None = None,
    ) -> list[Link]:
        """In the order in which they are stated."""
        bind = Bindings()
        conditions = [self._of_types(types, bind, by_serial=sources is not None or targets is not None)]
        for end, serials in (("l.source", sources), ("l.target", targets)):
            if serials is not None:
                conditions.append(self.db.among(end, serials, bind))
        rows = self.db.rows(
            f"SELECT e.ara, l.type, l.source, l.target, e.file, {self.line()} + r.line_offset, l.number"
            f" FROM link AS l CROSS JOIN reference AS r CROSS JOIN entry AS e"
            f" WHERE {' AND '.join(conditions)} AND {_STATED_BY} AND e.ara = l.ara AND e.serial = l.owner",
            bind,
        )
        rows.sort(key=lambda row: (row[0], *row[4:]))
        return [Link(*row[1:-1]) for row in rows]

    def links_at(
        self, types: Iterable[str], end: str, serials: Iterable[int], columns: Sequence[str]
    ) -> list[list[Any]]:
        """A list for each column, of the links whose `end` (source or target) is among the serials."""
        bind = Bindings()
        if isinstance(serials, range):
            source = f"FROM link AS l WHERE {in_range(f'l.{end}', serials, bind)}"
        else:
            source = self.db.rows_among("link AS l", f"l.{end}", set(serials), bind)
        source += f" AND l.type IN ({', '.join(bind(str(link)) for link in types)})"
        source += f" AND {self.implied_scope('l', bind)}"
        return self.db.columns([f"l.{column}" for column in columns], source, bind)

    def packed_links(self, type: str, serials: range) -> list[int]:
        """Each link within the range as one number, which is quicker to hand over than two.

        That is the target's place in the range, times the range's length, plus the source's place.
        """
        bind = Bindings()
        chosen = f"{in_range('l.target', serials, bind)} AND l.type = {bind(str(type))}"
        packed = f"(l.target - {serials.start:d}) * {len(serials):d} + l.source - {serials.start:d}"
        source = f"FROM link AS l WHERE {chosen} AND {self.implied_scope('l', bind)}"
        return self.db.columns([packed], source, bind)[0]

    def links_stated_by(self, owners: Iterable[int]) -> list[tuple[str, int, int, str, int, bool]]:
        """The (type, source, target, target's id, owner, required) of their links, in the order stated."""
        bind = Bindings()
        return self.db.rows(
            "SELECT l.type, l.source, l.target, l.target_id, l.owner, r.required"
            f" FROM link AS l CROSS JOIN reference AS r WHERE {self.stated_by('l', list(owners), bind)}"
            f" AND {_STATED_BY} ORDER BY l.owner, l.number",
            bind,
        )

    def link_counts(self) -> dict[str, int]:
        bind = Bindings()
        sql = f"SELECT l.type, count(*) FROM link AS l WHERE {self.scope('l', bind)} GROUP BY 1"
        return dict(self.db.rows(sql, bind))

    def late_premises(self) -> list[int]:
        """The entries that were stored no earlier than one that depends on them, or are in another ARA."""
        bind = Bindings()
        foreign = (
            f"l.target / {SERIALS_PER_ARA} < l.source / {SERIALS_PER_ARA}" if self.crosses_aras else "FALSE"
        )
        late = self._of_types([LinkType.DEPENDS_ON], bind, by_serial=False)
        late += f" AND (l.target >= l.source OR {foreign})"
        return self.db.column(f"SELECT l.target FROM link AS l WHERE {late}", bind)

    def dependents(self, premises: Iterable[int], where: Where) -> list[tuple[int, int, str | None]]:
        """The (premise, dependent, dependent's status) of each direct dependent that `where` admits."""
        bind = Bindings()
        return self.db.rows(
            "SELECT l.target, l.source, e.status FROM link AS l CROSS JOIN entry AS e"
            f" WHERE {self._of_types([LinkType.DEPENDS_ON], bind)}"
            f" AND {self.db.among('l.target', premises, bind)}"
            f" AND e.ara = l.ara AND e.serial = l.source AND {where.sql(self.db, bind)}",
            bind,
        )

    def most_depended_on(self, where: Where, limit: int) -> list[int]:
        """The serials of the entries with the most direct dependents."""
        bind = Bindings()
        direct = "SELECT count(*) FROM link AS l WHERE l.ara = e.ara AND l.type = 'depends_on'"
        order = f"ORDER BY ({direct} AND l.target = e.serial) DESC, e.ara, e.key LIMIT {limit:d}"
        return [row[0] for row in self.select("e.serial", where.sql(self.db, bind), bind, order)]

    def without_linked_grounds(self, among: Collection[int] | None) -> list[int]:
        """The graded beliefs with no link to grounds, by citation, mention, verification or promotion."""
        bind = Bindings()
        link = "NOT EXISTS (SELECT 1 FROM link AS l"
        fact = f"{link} CROSS JOIN entry AS o WHERE l.ara = e.ara AND o.ara = l.ara"
        fact += f" AND o.kind IN {kinds_with(Trait.FACT)!r}"
        conditions = (
            Where(kinds_with(Trait.GRADED), serial=among).sql(self.db, bind),
            f"{link} WHERE l.ara = e.ara AND l.type = 'cites' AND l.source = e.serial)",
            f"{fact} AND l.type = 'mentions' AND l.source = e.serial AND o.serial = l.target)",
            f"{fact} AND l.type IN ('verifies', 'promoted_to') AND l.target = e.serial"
            " AND o.serial = l.source)",
        )
        return [
            row[0]
            for row in self.select("e.serial", " AND ".join(conditions), bind, by_serial=among is not None)
        ]

    def references_to(self, id: str) -> list[tuple[EntryHeader, Reference]]:
        """Each reference to this id, whether or not it names an entry, with the entry that states it."""
        bind = Bindings()
        return self._references(f"r.target_key = {bind(index_key(id))}", bind)

    def dangling_references(
        self, owners: Collection[int] | None = None
    ) -> list[tuple[EntryHeader, Reference]]:
        """The references that name no entry: all, or those that `owners` state. Mentions are left out."""
        bind = Bindings()
        stated = "TRUE" if owners is None else self.stated_by("r", owners, bind)
        unlinked = f"NOT EXISTS (SELECT 1 FROM link AS l WHERE {_STATED_BY})"
        return self._references(f"{stated} AND r.type <> 'mentions' AND {unlinked}", bind)

    def _references(self, condition: str, bind: Bindings) -> list[tuple[EntryHeader, Reference]]:
        rows = self.db.rows(
            f"SELECT {self.head_columns}, r.type, r.target, r.line_offset, r.source, r.required"
            f" FROM reference AS r CROSS JOIN entry AS e WHERE {self.scope('r', bind)} AND {condition}"
            " AND e.ara = r.ara AND e.serial = r.owner",
            bind,
        )
        return [(EntryHeader(*row[:10]), Reference(LinkType(row[10]), *row[11:])) for row in rows]
