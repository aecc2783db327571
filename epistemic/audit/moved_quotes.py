"""Finds the sources whose quote is not in the place that they cite, but stands in exactly one other place."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from epistemic.audit.citation_parser import Citation, parse_source, without_quotes
from epistemic.audit.quote_matching import TokenizedText, fragments_of
from epistemic.audit.quote_verification import QuoteCheck, check_source
from epistemic.model.entities import Entry
from epistemic.model.kinds import SESSIONS, Trait
from epistemic.store.view import View
from epistemic.store.where import BELIEF, Where

_MOST_CANDIDATES = 200  # words that so many entries share are not taken to name one place
_LAST_LINE = 999_999_999


class CorrectedSources(NamedTuple):
    entry: Entry
    sources: list[str]
    """All its sources, after the correction."""
    moves: list[tuple[str, str]]
    """Each place that was wrong, with the right one."""


def corrected_sources(view: View) -> Iterator[CorrectedSources]:
    for entry in view.read(Where(BELIEF, has=("sources",)), "first in file"):
        if not entry.is_revisable or entry.duplicate:
            continue
        corrected = [_corrected(view, entry, source) for source in entry.sources]
        if moves := [move for _, own in corrected for move in own]:
            yield CorrectedSources(entry, [source for source, _ in corrected], moves)


def _corrected(view: View, entry: Entry, source: str) -> tuple[str, list[tuple[str, str]]]:
    """The source is left as it is unless all its quotes then verify."""
    text, moves = source, []
    for citation, check in zip(parse_source(source).citations, check_source(view, source), strict=False):
        if check.found_at and len(citation.places) == 1:
            places = _other_places(view, entry, citation, check)
            if len(places) == 1:
                text = _with_place(text, citation, places[0])
                moves.append((check.place, places[0]))
    if moves and all(check.outcome in ("verified", "external") for check in check_source(view, text)):
        return text, moves
    return source, []


def _other_places(view: View, citing: Entry, citation: Citation, check: QuoteCheck) -> list[str]:
    """The places that hold the quoted words. Session records and other entries' quotes do not count."""
    quote, path = citation.quote or "", citation.places[0].path or ""
    line = (check.found_at or "").removeprefix(f"{path}:")
    places = _lines_with(view, path, int(line), quote) if line.isdecimal() else []
    fragments = fragments_of(quote)
    whole_words = (fragment.rpartition(" ")[0] for fragment in fragments)
    candidates = view.matches(
        " ".join(filter(str.isalnum, " ".join(whole_words).split())), limit=_MOST_CANDIDATES
    )
    if len(candidates) == _MOST_CANDIDATES:
        return []
    for other in view.read_by_serial(candidates).values():
        is_counted_by_line = line.isdecimal() and path.endswith(other.file)
        if other.serial == citing.serial or other.file.startswith(SESSIONS) or is_counted_by_line:
            continue
        if TokenizedText(without_quotes("\n".join(other.all_texts()))).find(fragments):
            places.append(other.file if other.has(Trait.UNNAMED) else f"{other.file}:{other.id}")
    return places


def _lines_with(view: View, path: str, found: int, quote: str) -> list[str]:
    """The line where the quote was found, and the ranges above and below it that hold the quote too."""

    def holds(lines: str) -> bool:
        return check_source(view, f"← {path}:{lines} «{quote}»")[0].outcome == "verified"

    stop = found + len(quote.split())  # no quote wraps over more lines than it has words
    below = next((line for line in range(found + 1, stop) if not holds(str(line))), stop)
    others = [f"{below}-{_LAST_LINE}", *([f"1-{found - 1}"] if found > 1 else [])]
    return [f"{path}:{lines}" for lines in (found, *filter(holds, others))]


def _with_place(source: str, citation: Citation, place: str) -> str:
    """Replaces the place where it was last named before the quote."""
    quote = re.search('[«"“]\\s*' + r"\s+".join(map(re.escape, (citation.quote or "").split())), source)
    before, old, after = source[: quote.start() if quote else 0].rpartition(citation.places[0].text)
    return f"{before}{place}{after}{source[quote.start() :]}" if quote and old else source
