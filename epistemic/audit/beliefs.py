"""Which entries are beliefs. The journey has no standing: what happened stays true."""

from collections.abc import Collection
from typing import Any

from epistemic.store.database import Bindings
from epistemic.store.view import View

STANDINGS = ("undermined", "contested", "ungrounded", "sound")
FALSE_PREMISES = ("refuted", "withdrawn", "superseded")
JOURNEY = ("node", "observation", "session", "revision", "evidence", "section")


def is_belief(alias: str = "e") -> str:
    return f"{alias}.kind NOT IN {JOURNEY!r}"


def beliefs_where(
    view: View, columns: str, among: Collection[int] | None, condition: str = "TRUE"
) -> list[Any]:
    """The serial and these columns of some beliefs, or of all. The condition takes no parameters."""
    bind = Bindings()
    chosen = "TRUE" if among is None else view.db.among("e.serial", among, bind)
    return view.select(f"e.serial, {columns}", f"{chosen} AND {is_belief()} AND {condition}", bind)
