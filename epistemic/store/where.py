"""`Where` says which entries a read is about, so that its caller needs no SQL."""

from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from epistemic.model.fields import TEXT_COLUMNS
from epistemic.model.kinds import JOURNEY
from epistemic.model.status import FALLEN
from epistemic.store.database import Bind, Database

COLUMNS = frozenset(("id", "kind", "title", "status", "file", "ara", "body", "comments", *TEXT_COLUMNS))
"""What can be asked of an entry without opening the JSON of its other fields."""


class Not:
    """Any value but these, or no value."""

    def __init__(self, *values: str) -> None:
        self.values = values


OneOf: TypeAlias = str | tuple[str, ...] | Not | None
BELIEF = Not(*JOURNEY)
HELD = Not(*FALLEN)


class Where(NamedTuple):
    """An entry must meet every part that is given: `Where(kind="claim", status=HELD, has=("proof",))`."""

    kind: OneOf = None
    type: OneOf = None
    status: OneOf = None
    file: OneOf = None
    serial: Collection[int] | None = None
    key: Collection[str] | None = None
    """Values of `index_key`."""
    key_between: tuple[str, str] | None = None
    """The first is included, and the second is not."""
    position: int | None = None
    has: tuple[str, ...] = ()
    """At least one of these fields."""
    lacks: str | None = None
    contains: tuple[str, str] | None = None
    """A column, and text that must stand in it."""
    recorded_from: str | None = None
    """It may record an event at this time or later, or one with no date."""
    unless: tuple[Any, ...] = ()
    """Other `Where`s, none of which it may meet."""

    def sql(self, db: Database, bind: Bind) -> str:
        return " AND ".join(self._conditions(db, bind)) or "TRUE"

    def _conditions(self, db: Database, bind: Bind) -> Iterator[str]:
        for column, wanted in zip(("e.kind", "e.type", "e.status", "e.file"), self[:4], strict=True):
            if isinstance(wanted, Not):
                yield f"coalesce({column}, '') NOT IN ({', '.join(map(bind, wanted.values))})"
            elif wanted is not None:
                choices = [wanted] if isinstance(wanted, str) else wanted
                yield f"{column} IN ({', '.join(map(bind, choices)) or 'NULL'})"
        listed: tuple[tuple[str, Any], ...] = (("e.serial", self.serial), ("e.key", self.key))
        for column, values in listed:
            if isinstance(values, range):
                yield in_range(column, values, bind)
            elif values is not None:
                yield f"{column} = {bind(*values)}" if len(values) == 1 else db.among(column, values, bind)
        if self.key_between:
            yield f"e.key >= {bind(self.key_between[0])} AND e.key < {bind(self.key_between[1])}"
        if self.position is not None:
            yield f"e.position = {bind(self.position)}"
        if self.has:
            yield f"({' OR '.join(_has(name, db, bind) for name in self.has)})"
        if self.lacks:
            yield f"{_has(self.lacks, db, bind)} IS NOT TRUE"
        if self.contains:
            yield db.call("contains", f"e.{self.contains[0]}", bind(self.contains[1]))
        if self.recorded_from is not None and not db.is_outdated:  # an earlier format can't rule any out
            yield f"e.latest >= {bind(self.recorded_from)}"
        yield from (f"({other.sql(db, bind)}) IS NOT TRUE" for other in self.unless)


def in_range(column: str, serials: range, bind: Bind) -> str:
    return f"{column} >= {bind(serials.start)} AND {column} < {bind(serials.stop)}"


def _has(name: str, db: Database, bind: Bind) -> str:
    if name in COLUMNS:
        return f"(e.{name} IS NOT NULL)"
    # The pattern spares parsing the JSON of nearly every row. Written out, it can also pick a partial index.
    pattern = f'%"{name}":%'
    pattern = f"'{pattern}'" if name.isidentifier() else bind(pattern)
    return f"(e.extra LIKE {pattern} AND {db.json_text('e.extra', name, bind)} IS NOT NULL)"


EVERYTHING = Where()
DEAD_ENDS = Where("node", "dead_end")

Order = Literal["first in file", "last in file", "last in store", "newest", "highest id", "held first"]
ORDERS: dict[Order, str] = {
    "first in file": "e.position, e.line",
    "last in file": "e.position DESC, e.line DESC",
    "last in store": "e.ara DESC, e.file DESC, e.position DESC, e.serial DESC",
    "newest": "coalesce(e.timestamp, '') DESC, e.key DESC, e.line DESC",
    "highest id": "e.key DESC",
    "held first": f"coalesce(e.status, '') IN {FALLEN!r}, e.key DESC",
}
