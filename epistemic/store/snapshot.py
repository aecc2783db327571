"""The base of all reads: a transaction, the ARAs in view, and the SQL that keeps a read to them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import EntryHeader
from epistemic.store.database import Bind, Bindings, Database

SERIALS_PER_ARA = 2**36
FILE_ORDER = "e.ara, e.file, e.position, e.line, e.serial"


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
        self.folder = folder
        """The ARA's folder, if this is its cache."""
        self.root = root
        """Where the user says that paths outside the ARA start from."""

    def only_ara(self) -> str:
        if len(self.aras) != 1:
            hint = f"Pick one with --name: {', '.join(self.aras)}." if self.aras else "Import one first."
            raise EpistemicError("which-ara", f"this store holds {len(self.aras)} ARAs.", hint)
        return self.aras[0]

    def name_of(self, head: EntryHeader) -> str:
        """What a query must call it."""
        return f"{head.ara}:{head.id}" if len(self.aras) > 1 else head.id

    def scope(self, alias: str, bind: Bind) -> str:
        """SQL that keeps a table's rows to the ARAs in view."""
        return f"{alias}.ara IN ({', '.join(map(bind, self.aras or ['']))})"

    def line(self, alias: str = "e") -> str:
        """SQL for the true line of an entry or chunk."""
        return f"({alias}.line + {drift_before(alias)})" if self._drifted else f"{alias}.line"

    @cached_property
    def _drifted(self) -> bool:
        bind = Bindings()
        sql = f"SELECT 1 FROM chunk AS d WHERE {self.scope('d', bind)} AND d.drift <> 0 LIMIT 1"
        return bool(self.db.value(sql, bind))

    @property
    def head_columns(self) -> str:
        return f"e.serial, e.ara, e.id, e.kind, e.title, e.status, e.type, e.file, {self.line()}, e.duplicate"

    def select(
        self, columns: str, condition: str = "TRUE", bind: Bindings | None = None, rest: str = ""
    ) -> list[Any]:
        """Rows of the entries in view."""
        bind = Bindings() if bind is None else bind
        return self.db.rows(
            f"SELECT {columns} FROM entry AS e WHERE {self.scope('e', bind)} AND {condition} {rest}", bind
        )
