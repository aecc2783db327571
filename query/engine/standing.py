"""`standing` as a field. It is worked out when a query names it, and for no more entries than it must be."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from epistemic.audit.beliefs import STANDINGS, is_belief
from epistemic.store.database import Bind
from epistemic.store.view import View

if TYPE_CHECKING:
    from epistemic.audit.standing import Standing


class StandingField:
    def __init__(self, view: View, bind: Bind) -> None:
        self._view, self._bind = view, bind
        self._known: dict[str, dict[int, Standing]] = {}
        self.candidates: Callable[[], Collection[int] | None] = lambda: None
        """The entries that may still be in the answer, if they are few."""
        self.required = "sound"
        """A standing that every row has, so that none after it needs working out."""

    def _down_to(self, word: str) -> dict[int, "Standing"]:
        from epistemic.audit.standing import standings

        word = "ungrounded" if word == "sound" else word
        if word not in self._known:
            self._known[word] = standings(self._view, self.candidates(), down_to=word)
        return self._known[word]

    def has(self, word: str) -> str:
        """SQL that is true of the entries with this standing, and never null."""
        found = self._down_to(word)
        if word == "sound":
            return f"({is_belief()} AND NOT {self._view.db.among('e.serial', found, self._bind)})"
        serials = [serial for serial, standing in found.items() if standing.word == word]
        return self._view.db.among("e.serial", serials, self._bind)

    def sql(self) -> str:
        if self.required != "sound":
            return f"CAST({self._bind(self.required)} AS TEXT)"
        self._known.update(dict.fromkeys(STANDINGS, self._down_to("sound")))
        return f"CASE {' '.join(f'WHEN {self.has(word)} THEN {word!r}' for word in STANDINGS)} END"

    def reason(self, serial: int) -> str | None:
        standing = self._down_to(self.required).get(serial)
        return standing.reason if standing else None
