"""Reads the text index."""

from collections.abc import Iterable

from epistemic.store.database import Bind, Bindings
from epistemic.store.snapshot import SERIALS_PER_ARA, Snapshot
from epistemic.store.text_index import terms_of
from epistemic.store.where import EVERYTHING, Where

_PHRASE_LEAD = 10_000  # more than any rank that scattered words can reach


class SearchReads(Snapshot):
    def search(self, text: str, bind: Bind) -> str | None:
        """A query for (serial, rank) of the entries with every word, best lowest; None if the text is blank.

        Entries that have the words as a phrase come first.
        """
        phrases, substrings = terms_of(text)
        scattered = self._search_words(text, bind, every=True)
        if len(phrases) < 2:
            return scattered
        together = self.db.matching([" ".join(phrases)], substrings, bind, every=True)
        return (
            f"SELECT serial, min(rank) AS rank FROM ({scattered} UNION ALL"
            f" SELECT serial, rank - {_PHRASE_LEAD} FROM ({together}) AS phrase) AS either GROUP BY serial"
        )

    def _search_words(self, text: str, bind: Bind, *, every: bool) -> str | None:
        phrases, substrings = terms_of(text)
        if not phrases and not substrings:
            return None
        return self.db.matching(phrases, substrings if every or not phrases else [], bind, every=every)

    def matches(
        self, text: str, where: Where = EVERYTHING, *, every: bool = True, best: bool = False,
        limit: int | None = None,
    ) -> list[int]:  # fmt: skip
        """The serials of the entries with `every` word, or with any. `best` puts the best first."""
        bind = Bindings()
        if (found := self._search_words(text, bind, every=every)) is None:
            return []
        return self.db.column(
            f"SELECT e.serial FROM ({found}) AS r CROSS JOIN entry AS e WHERE e.serial = r.serial"
            f" AND {self.scope('e', bind)} AND {where.sql(self.db, bind)}"
            + (" ORDER BY r.rank, e.serial" if best else "")
            + ("" if limit is None else f" LIMIT {limit:d}"),
            bind,
        )

    def newest_matches(self, words: Iterable[str], before: int, each: int) -> list[int]:
        """For each word in turn, the last entries with it that its ARA stored before this serial."""
        bind = Bindings()
        first, last = bind(before - before % SERIALS_PER_ARA), bind(before - 1)
        probes = (
            f"SELECT serial FROM (SELECT serial FROM ({self.db.holding(word, bind)}) AS found"
            f" WHERE serial BETWEEN {first} AND {last} ORDER BY serial DESC LIMIT {each:d}) AS newest"
            for word in words
        )
        return self.db.column(" UNION ALL ".join(probes), bind)
