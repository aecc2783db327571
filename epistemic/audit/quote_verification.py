"""Checks that a source's quote is in the place that it cites."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from epistemic.audit.citation_parser import Citation, CitedPlace, ParsedSource, parse_source, without_quotes
from epistemic.audit.citation_resolver import CitationResolver, Location
from epistemic.audit.quote_matching import TokenizedText, fragments_of
from epistemic.model.entities import EntryHeader
from epistemic.model.kinds import DOCUMENT_KINDS
from epistemic.store.view import View

Outcome = Literal["verified", "not-found", "missing-place", "external", "pending", "unquoted"]

_MOST_CANDIDATES = 20
_NEARBY_LINES = 2000  # lines either side, searched for a quote that has moved
_CACHED_FILES = 8


class QuoteCheck(NamedTuple):
    place: str
    quote: str | None
    outcome: Outcome
    """`external` is a place that can't be reached or read; `unquoted` is one that exists."""
    found_at: str | None = None
    """Another place that holds the quote, if the cited one does not."""
    inside: bool = False
    """The place is in the ARA, or should be."""
    heads: tuple[EntryHeader, ...] = ()
    """The entries that the place names."""


def check_source(view: View, source: str) -> list[QuoteCheck]:
    """One result for each quote in a source or, if it has none, for each place. `view` holds one ARA."""
    return Verifier(view).check(parse_source(source))


class Verifier:
    """Checks the sources of one ARA, and remembers the last few files that it read."""

    def __init__(self, view: View) -> None:
        self._view, self._resolver = view, CitationResolver(view)
        self._passage = lru_cache(_CACHED_FILES)(self._read)

    def check(self, source: ParsedSource) -> list[QuoteCheck]:
        if source.is_pending:
            return [QuoteCheck("", None, "pending")]
        return [self._check(citation) for citation in source.citations]

    def _check(self, citation: Citation) -> QuoteCheck:
        """Verified if any of the citation's places holds the quote. Otherwise it reports on the first."""
        fragments = fragments_of(citation.quote or "")
        checks = []
        for place in citation.places:
            location = self._resolver.locate(place)
            inside = location.kind in ("entries", "file", "missing")
            outcome = self._outcome(place, location, fragments)
            check = QuoteCheck(place.text, citation.quote, outcome, None, inside, location.heads)
            if outcome == "verified":
                return check
            checks.append((check, location))
        check, location = checks[0]
        if fragments and check.outcome in ("not-found", "missing-place"):
            return check._replace(
                found_at=next(self._other_places_with_quote(citation.places[0], location, fragments), None)
            )
        return check

    def _outcome(self, place: CitedPlace, location: Location, fragments: list[str]) -> Outcome:
        if location.kind in ("missing", "external"):
            return "missing-place" if location.kind == "missing" else "external"
        if not fragments:
            return "unquoted"
        if location.kind == "entries":
            texts = (text for head in location.heads for text in self._resolver.texts_of(head))
            return "verified" if any(TokenizedText(text).find(fragments) for text in texts) else "not-found"
        if (passage := self._passage(location, place.lines)) is None:
            return "external"
        return "verified" if passage.find(fragments, place.lines) else "not-found"

    def _read(self, location: Location, lines: tuple[int, int] | None) -> TokenizedText | None:
        read = self._resolver.read(location, lines)
        return TokenizedText(*read) if read else None

    def _other_places_with_quote(
        self, place: CitedPlace, location: Location, fragments: list[str]
    ) -> Iterator[str]:
        """Searches nearby lines of the file, then other entries, apart from their own quotes."""
        if place.lines and location.kind in ("file", "outside"):
            passage = self._passage(
                location, (place.lines[0] - _NEARBY_LINES, place.lines[1] + _NEARBY_LINES)
            )
            if line := passage and passage.find(fragments):
                yield f"{place.path}:{line}"
        phrase = "-".join(filter(str.isalnum, _words_of_longest_fragment(fragments)))
        heads = self._view.heads(self._view.matches(phrase, limit=_MOST_CANDIDATES))
        for head in sorted(heads, key=lambda head: (head.file != place.path, head.kind != "node")):
            if TokenizedText(without_quotes(next(self._resolver.texts_of(head)))).find(fragments):
                yield head.file if head.kind in DOCUMENT_KINDS else f"{head.file}:{head.id}"


def _words_of_longest_fragment(fragments: list[str]) -> list[str]:
    """Its whole words, split as the text index splits them."""
    whole = (fragment if fragment.endswith(" ") else fragment.rpartition(" ")[0] for fragment in fragments)
    return max(whole, key=len).replace(".", " ").replace("-", " ").split()
