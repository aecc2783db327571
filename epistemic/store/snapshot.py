"""The base of all reads: a transaction, the ARAs in view, and the SQL that keeps a read to them."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import EntryHeader
from epistemic.model.upstream_names import KEY_SEPARATOR, shown_name
from epistemic.store.database import LAST_CHARACTER, Bind, Bindings, Database

SERIALS_PER_ARA = 2**36
FILE_ORDER = "e.ara, e.file, e.position, e.line, e.serial"
_MOST_LISTED = 8  # more ARAs than this are given to a statement as one parameter


def drift_before(alias: str) -> str:
    """SQL for the lines that a file has gained above a row since that row was stored."""
    return (
        f"(SELECT coalesce(sum(d.drift), 0) FROM chunk AS d WHERE d.ara = {alias}.ara"
        f" AND d.file = {alias}.file AND d.position < {alias}.position AND d.drift <> 0)"
    )


class Snapshot:
    """Its methods that take or give SQL are for the store and the query compiler. An entry is always `e`."""

    def __init__(
        self, db: Database, aras: Sequence[str], folder: str | None = None, root: str | None = None
    ) -> None:
        self.db = db
        self.aras = list(aras)
        self.searched = self.aras
        """The ARAs that lists and searches cover. `View.with_upstream` makes them more than `aras`."""
        self.folder = folder
        """The ARA's folder, if this is its cache."""
        self.root = root
        """Where the user says that paths outside the ARA start from."""

    def only_ara(self) -> str:
        if len(self.aras) != 1:
            hint = f"Pick one with --name: {', '.join(self.aras)}." if self.aras else "Import one first."
            raise EpistemicError("which-ara", f"this store holds {len(self.aras)} ARAs.", hint)
        return self.aras[0]

    def holds(self, ara: str) -> bool:
        return ara in self._ara_set

    @cached_property
    def _ara_set(self) -> frozenset[str]:
        return frozenset(self.aras)

    def name_of(self, head: EntryHeader) -> str:
        """What a query must call it."""
        return self.name_in(head.ara, head.id)

    def name_in(self, ara: str, id: str) -> str:
        return id if self.aras == [ara] else f"{shown_name(ara)}:{id}"

    def name_beside(self, own_ara: str, ara: str, id: str) -> str:
        """How to name an entry in a text about one of `own_ara`."""
        return id if ara == own_ara and self.holds(ara) else self.name_in(ara, id)

    def scope(self, alias: str, bind: Bind) -> str:
        """SQL that keeps a table's rows to the ARAs in view."""
        if len(self.searched) > _MOST_LISTED:
            return self.db.among(f"{alias}.ara", self.searched, bind)
        return f"{alias}.ara IN ({', '.join(map(bind, self.searched or ['']))})"

    def rare_rows(self, select: str, alias: str) -> list[Any]:
        """For a statement that gives few rows in the whole store. It starts with the ARA, and has a WHERE.

        Over many ARAs the rows are sifted here, since a look-up in each would cost more.
        """
        if len(self.aras) > _MOST_LISTED:
            return [row for row in self.db.rows(select, Bindings()) if self.holds(row[0])]
        bind = Bindings()
        return self.db.rows(f"{select} AND {alias}.ara IN ({', '.join(map(bind, self.aras or ['']))})", bind)

    def linked_scope(self, alias: str, bind: Bind) -> str:
        """In place of `scope`, for rows that are picked by serial: a link may lead out of the view."""
        return "TRUE" if self.crosses_aras else self.scope(alias, bind)

    def implied_scope(self, alias: str, bind: Bind) -> str:
        """For serials that came from this view. Each implies its ARA, which only format 1's indexes need."""
        return self.scope(alias, bind) if self.db.is_outdated else "TRUE"

    def stated_by(self, alias: str, owners: Collection[int], bind: Bind) -> str:
        """SQL that keeps references or links to those that these entries state."""
        owned = self.db.among(f"{alias}.owner", owners, bind)
        if not self.crosses_aras:
            return f"{self.scope(alias, bind)} AND {owned}"
        aras = f"SELECT o.ara FROM entry AS o WHERE {self.db.among('o.serial', owners, bind)}"
        return f"{alias}.ara IN ({aras}) AND {owned}"

    def line(self, alias: str = "e") -> str:
        """SQL for the true line of an entry or chunk."""
        return f"({alias}.line + {drift_before(alias)})" if self.has_drift else f"{alias}.line"

    @property
    def crosses_aras(self) -> bool:
        """Whether an ARA in view is or has a pin, or names or is named by another ARA of the store."""
        return self._facts[0]

    @property
    def has_drift(self) -> bool:
        """Whether an edit may have moved some rows from the line at which they were stored."""
        return self._facts[1 + self.crosses_aras]

    @cached_property
    def _facts(self) -> tuple[bool, ...]:
        """In one round trip: `crosses_aras`, and whether lines have drifted in view, and in the store."""
        bind = Bindings()
        drifted = "EXISTS (SELECT 1 FROM chunk AS d WHERE d.drift <> 0 AND {})"
        in_view = drifted.format(self.scope("d", bind) if len(self.aras) <= _MOST_LISTED else "TRUE")
        sql = f"SELECT {self._crossing_sql(bind)}, {in_view}, {drifted.format('TRUE')}"
        return tuple(map(bool, self.db.rows(sql, bind)[0]))

    def _crossing_sql(self, bind: Bind) -> str:
        # The tables have no alias, so that a view of the past reads them as they are.
        if self.db.is_outdated:
            return "FALSE"
        named = "SELECT 1 FROM reference CROSS JOIN ara WHERE other_ara IS NOT NULL AND name = other_ara"
        if len(self.aras) != 1:
            pins = f"SELECT 1 FROM ara WHERE name LIKE {bind(f'%{KEY_SEPARATOR}%')}"
            return f"(EXISTS ({named}) OR EXISTS ({pins}))"
        if KEY_SEPARATOR in self.aras[0]:
            return "TRUE"
        own, start = bind(self.aras[0]), self.aras[0] + KEY_SEPARATOR
        tests = (
            f"SELECT 1 FROM ara WHERE name > {bind(start)} AND name < {bind(start + LAST_CHARACTER)}",
            f"SELECT 1 FROM reference WHERE other_ara = {own}",
            f"{named} AND reference.ara = {own}",
        )
        return f"({' OR '.join(f'EXISTS ({test})' for test in tests)})"

    @property
    def head_columns(self) -> str:
        return ", ".join(self.head_column_list)

    @property
    def head_column_list(self) -> tuple[str, ...]:
        """SQL for each field of an `EntryHeader`."""
        named = "e.serial", "e.ara", "e.id", "e.kind", "e.title", "e.status", "e.type", "e.file"
        return (*named, self.line(), "e.duplicate")

    def select(
        self,
        columns: str,
        condition: str = "TRUE",
        bind: Bindings | None = None,
        rest: str = "",
        *,
        by_serial: bool = False,
    ) -> list[Any]:
        """Rows of the entries in view or, if the condition picks them `by_serial`, of any ARA."""
        bind = Bindings() if bind is None else bind
        scope = self.linked_scope("e", bind) if by_serial else self.scope("e", bind)
        return self.db.rows(f"SELECT {columns} FROM entry AS e WHERE {scope} AND {condition} {rest}", bind)
