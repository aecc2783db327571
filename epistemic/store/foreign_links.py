"""Works out which ARA the name in a reference such as `lab:C05` stands for."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

from epistemic.model.pin import Pin, read_pin
from epistemic.model.upstream_names import MAX_PIN_DEPTH, PIN_FILE, is_pin_key, owner_of, pin_key
from epistemic.store.database import Bindings, Database


class AraResolver:
    """A name is a pin of the ARA that uses it, or else an ARA of the store. A pin can name only its pins."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.exists = cache(db.has_ara)
        self.copy_of = cache(self._copy_of)
        self._pin = cache(self._read_pin)

    def aras_named(self, ara: str, name: str) -> list[str]:
        """The first may be missing from the store.

        Where a pin's pin is also pinned by the owner, at another revision, both copies are given. A
        refutation that either has heard of then counts.
        """
        key = pin_key(ara, name.lower())
        if not is_pin_key(ara):
            return [key if self.exists(key) else name]
        key = self.copy_of(key)
        if not (pin := self._pin(key)) or not pin.revision:
            return [key]
        for direct in self._db.pin_keys(owner_of(ara), nested=False):
            if direct != key and (own := self._pin(direct)):
                if (own.revision, own.origin[1:]) == (pin.revision, pin.origin[1:]):
                    return [direct]
                if own.origin == pin.origin:
                    return [key, direct]
        return [key]

    def _copy_of(self, key: str, steps_left: int = MAX_PIN_DEPTH) -> str:
        """The ARA that holds a pin's entries, which is another if its record says `same_as`."""
        pin = self._pin(key)
        if not (pin and pin.same_as and steps_left):
            return key
        found = owner_of(key)
        for name in pin.same_as.split("/")[:steps_left] if pin.same_as != "." else ():
            found = self.copy_of(pin_key(found, name), steps_left - 1)
        return found

    def _read_pin(self, key: str) -> Pin | None:
        sql = "SELECT data FROM chunk WHERE ara = ? AND file = ? AND position = 0"
        data = self._db.value(sql, (key, PIN_FILE)) if is_pin_key(key) else None
        return None if data is None else read_pin(bytes(data))


def note_targets(db: Database, targets: Iterable[tuple[str, str, str, int, int]]) -> None:
    """Each is the ARA and the key that a reference names, and then the reference's own primary key."""
    sql = "UPDATE reference SET other_ara = ?, other_key = ? WHERE ara = ? AND owner = ? AND number = ?"
    db.run_many(sql, targets)


def references_into(db: Database, ara: str, keys: Collection[str] | None) -> list[Any]:
    """The (ARA, owner) of each reference to these keys of an ARA or, given None, to any."""
    bind = Bindings()
    among = "TRUE" if keys is None else db.among("other_key", keys, bind)
    return db.rows(
        f"SELECT DISTINCT ara, owner FROM reference WHERE other_ara = {bind(ara)} AND {among}", bind
    )


def owners_of_foreign_references(db: Database, ara: str) -> list[int]:
    return db.column("SELECT DISTINCT owner FROM reference WHERE ara = ? AND other_ara IS NOT NULL", (ara,))
