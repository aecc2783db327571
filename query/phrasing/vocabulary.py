"""The words of one ARA that a question may use: its ids, kinds, statuses, fields, tags and days."""

import re
from datetime import date
from functools import cached_property

from epistemic.model.fields import field_name
from epistemic.model.ids import slug
from epistemic.model.kinds import KINDS
from epistemic.model.status import PROVENANCES, STANDINGS, STATUSES
from epistemic.query.engine.noun_phrase import Noun, nouns_in_use
from epistemic.query.phrasing.dates import Calendar
from epistemic.query.phrasing.words import FUNCTION_WORDS
from epistemic.store.view import View
from epistemic.store.where import Where

_PREFIXES = "|".join(kind.prefix for kind in KINDS.values() if kind.prefix)
_LIKE_AN_ID = re.compile(rf"(\w[\w-]*:)?({_PREFIXES})-?[oil]?\d[\doil]{{0,5}}", re.IGNORECASE)


class Vocabulary:
    """Each is read when it is first needed."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._ids: dict[str, str | None] = {}
        self._in_order: dict[Where, list[str]] = {}
        self._in_use: dict[str, bool] = {}
        self._likest: dict[tuple[Where, str], list[str]] = {}

    @cached_property
    def nouns(self) -> dict[str, Noun]:
        return nouns_in_use(self.view)

    @cached_property
    def statuses(self) -> set[str]:
        in_use = (status for status in self.view.values_of("status") if status.isalpha())
        # Where no entry has these statuses, people mean `supported` and `open`.
        known = set(STATUSES) - {"confirmed", "unresolved"}
        return {*known, *STANDINGS, *PROVENANCES, *in_use, "live", "stale"} - FUNCTION_WORDS

    @cached_property
    def fields(self) -> set[str]:
        return {*map(field_name, self.view.field_names()), "standing", "standing_reason"}

    @cached_property
    def tags(self) -> dict[str, str]:
        return {slug(tag): tag for tag in self.view.values_of("tags")}

    @cached_property
    def concepts(self) -> dict[str, str]:
        heads = self.view.heads_where(Where("concept"))
        return {
            slug(name): head.title for head in heads for name in (head.title.partition("(")[0], head.title)
        }

    @cached_property
    def days(self) -> list[str]:
        """Those on which something was recorded, in order."""
        return sorted(day for day, _ in self.view.count_by(["day"]) if day and day[0].isdigit())

    @cached_property
    def calendar(self) -> Calendar:
        days = self.days
        return Calendar(date.today(), (days[0], days[-1]) if days else ("", ""))

    def id(self, word: str) -> str | None:
        """The id that a word is. One that only looks like an id counts, so that it is refused as unknown."""
        if word not in self._ids:
            self._ids[word] = self._find_id(word) if re.search(r"[\d./-]", word) else None
        return self._ids[word]

    def uses(self, word: str) -> bool:
        if word not in self._in_use:
            self._in_use[word] = bool(self.view.matches(word, limit=1))
        return self._in_use[word]

    def most_like(self, words: str, among: Where) -> list[str]:
        """The id of the entry that matches the words best, if any does."""
        if (among, words) not in self._likest:
            serials = self.view.matches(words, among, every=False, best=True, limit=2)
            # An index of evidence has the words of every file that it lists.
            found = self.view.heads_by_serial(serials)
            heads = [found[serial] for serial in serials if not found[serial].file.endswith("README.md")]
            self._likest[among, words] = [self.view.name_of(head) for head in heads[:1]]
        return self._likest[among, words]

    def ids_in_order(self, among: Where) -> list[str]:
        """Oldest first."""
        if among not in self._in_order:
            self._in_order[among] = self.view.column("id", among, "newest")[::-1]
        return self._in_order[among]

    def _find_id(self, word: str) -> str | None:
        if word.isdigit():
            return None
        ara, _, id = word.rpartition(":")
        for head in self.view.find(id) if not ara or ara in self.view.aras else ():
            if head.kind != "concept":
                return f"{ara}:{head.id}".removeprefix(":")
        if re.search(r"\.[a-z]+$", word):
            files = self.view.column("id", Where("evidence"))
            return next((file for file in files if file.endswith(f"/{word}")), None)
        return word if _LIKE_AN_ID.fullmatch(word) else None
