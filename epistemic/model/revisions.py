"""A recorded change to a belief, as the record of a session lists it."""

import re
from typing import Any, NamedTuple

from epistemic.model.fields import as_text

DETAILS = ("field", "before", "after", "signal", "because", "provenance", "note")
"""The keys that `history of` shows."""


class Revision(NamedTuple):
    entry: str
    """What was changed, as written: `C07`, `logic/claims.md:C07`, `C07, C08`, or a concept's title."""
    label: str
    """The label of the field that changed, or a word such as `created`."""
    before: Any
    after: Any
    has_before: bool
    has_after: bool
    """With an `after` of None, this tells a removed field from a value that was not recorded."""
    session: str | None
    turn: int | None
    details: dict[str, Any]
    """What `history of` shows of it."""

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Revision":
        entry, label, session = (as_text(fields.get(name)) for name in ("entry", "field", "session"))
        values = fields.get("before"), fields.get("after"), "before" in fields, "after" in fields
        details = {name: fields[name] for name in DETAILS if name in fields}
        return cls(entry or "", label or "", *values, session, turn_in(fields), details)


def turn_in(fields: dict[str, Any]) -> int | None:
    turn = as_text(fields.get("turn")) or ""
    return int(turn) if re.fullmatch(r"[0-9]{1,9}", turn) else None
