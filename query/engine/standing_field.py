"""`standing` as a field. It is worked out when a query names it, and for no more entries than it must be."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from epistemic.model.kinds import JOURNEY
from epistemic.model.status import STANDINGS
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
        """A standing that every row has, so that no other needs working out."""

    def _deciding(self, word: str) -> dict[int, "Standing"]:
        """The beliefs with this standing, by serial. For `sound`, it gives all those that are not sound."""
        from epistemic.audit.standing import standings, with_standing

        if word not in self._known and word == "sound":
            self._known = dict.fromkeys(STANDINGS, standings(self._view, self.candidates()))
        elif word not in self._known:
            self._known[word] = with_standing(self._view, word, self.candidates())
        return self._known[word]

    def has(self, word: str) -> str:
        """SQL that is true of the entries with this standing, and never null."""
        found = self._deciding(word)
        if word == "sound":
            return f"(e.kind NOT IN {JOURNEY!r} AND NOT {self._view.db.among('e.serial', found, self._bind)})"
        if "sound" in self._known:  # then it has those of every standing
            found = {serial: standing for serial, standing in found.items() if standing.word == word}
        return self._view.db.among("e.serial", found, self._bind)

    def sql(self) -> str:
        if self.required != "sound":
            return f"CAST({self._bind(self.required)} AS TEXT)"
        self._deciding("sound")
        return f"CASE {' '.join(f'WHEN {self.has(word)} THEN {word!r}' for word in STANDINGS)} END"

    def reason(self, serial: int) -> str | None:
        standing = (self._known.get(self.required) or self._deciding(self.required)).get(serial)
        return standing.reason if standing else None
