"""All that the page tells of one entry. Each part is the answer to a query."""

from collections import defaultdict
from typing import NamedTuple

from epistemic.audit.citation_parser import parse_source
from epistemic.audit.quote_verification import QuoteCheck, Verifier
from epistemic.audit.recorded_verdicts import RecordedVerdict, recorded_verdicts
from epistemic.audit.standing import Standing, standings
from epistemic.export.answer_rendering import LINK_WORDS
from epistemic.model.answer import Answer
from epistemic.model.diagnostics import Span
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.kinds import DOCUMENT_KINDS, LinkType
from epistemic.query.engine.history.changes import history_of
from epistemic.query.foresight.what_if import what_if
from epistemic.query.language import syntax as s
from epistemic.store.view import View
from epistemic.web.figures import figures_of

_MOST_LINKS = 30  # of each type and direction
_MOST_SOURCES, _MOST_EVENTS, _MOST_FALLING, _MOST_DUPLICATES = 40, 40, 100, 10


class LinkGroup(NamedTuple):
    words: str
    heads: list[EntryHeader]
    total: int
    is_mention: bool


class CheckedSource(NamedTuple):
    text: str
    checks: list[QuoteCheck]


class EntryPage(NamedTuple):
    head: EntryHeader
    entry: Entry
    standing: Standing | None
    can_fall: bool
    verdict: RecordedVerdict | None
    sources: list[CheckedSource]
    figures: list[str]
    links: list[LinkGroup]
    history: Answer


def entry_pages_of(view: View, heads: list[EntryHeader]) -> list[EntryPage]:
    """A page for each of these entries, which share an id."""
    return [_entry_page(view, head) for head in heads[:_MOST_DUPLICATES]]


def _entry_page(view: View, head: EntryHeader) -> EntryPage:
    outer, view = view, view.within(head.ara)
    entry = view.entries([head.serial])[0]
    ends: dict[tuple[str, bool], dict[int, None]] = defaultdict(dict)
    for link in view.links(sources=[head.serial]):
        ends[link.type, False][link.target] = None
    for link in view.links(targets=[head.serial]):
        ends[link.type, True][link.source] = None
    tests = view.entries(list(ends[LinkType.VERIFIES, True]))
    cited = view.entries([*ends[LinkType.CITES, False], *ends[LinkType.MENTIONS, False]][: 2 * _MOST_LINKS])
    # An index of the evidence names every figure, and so says nothing of this entry's.
    evidence = [
        e for e in (*cited, *tests) if e.kind == "evidence" and e.file.lower() != "evidence/readme.md"
    ]
    proofs = view.entries(list(ends[LinkType.CITES, False])[:_MOST_LINKS])
    evidence += [e for e in proofs if e.kind in ("experiment", "node")]
    verifier = Verifier(view)
    return EntryPage(
        head,
        entry,
        standings(outer, [head.serial]).get(head.serial),
        head.is_belief and not head.is_fallen,
        _last_verdict(outer, head, tests),
        [
            CheckedSource(text, verifier.check(parse_source(text)) if at < _MOST_SOURCES else [])
            for at, text in enumerate(entry.sources)
        ],
        figures_of(view, entry, [e for e in evidence if e.ara == head.ara]) if head.ara in outer.aras else [],
        _links(view, ends),
        Answer([], ()) if head.kind in DOCUMENT_KINDS else history_of(view, [head], _MOST_EVENTS),
    )


def consequences_of(view: View, pages: list[EntryPage]) -> Answer | None:
    """`what if … is refuted`, for entries that share an id, unless they have already fallen."""
    if not any(page.can_fall for page in pages):
        return None
    target = named(view.name_of(pages[0].head))
    return what_if(view, s.Foresight("what_if", (target,), limit=_MOST_FALLING))


def named(key: str) -> s.Constant:
    return s.Constant(key, key, Span(0, len(key)))


def _last_verdict(view: View, head: EntryHeader, tests: list[Entry]) -> RecordedVerdict | None:
    in_order = sorted(tests, key=lambda test: (test.timestamp or "", test.line))
    found = [
        verdict
        for test in in_order
        for verdict in recorded_verdicts(
            test, view.name_beside(test.ara, head.ara, head.id) if test.ara != head.ara else head.id
        )
    ]
    return found[-1] if found else None


def _links(view: View, ends: dict[tuple[str, bool], dict[int, None]]) -> list[LinkGroup]:
    """A mention is left out where a stated link says more."""
    found = []
    stated = {serial for (type, _), others in ends.items() if type != LinkType.MENTIONS for serial in others}
    for type in LinkType:
        for inward in (False, True):
            is_mention = type == LinkType.MENTIONS
            if others := [serial for serial in ends[type, inward] if not (is_mention and serial in stated)]:
                heads = view.heads(others[:_MOST_LINKS])
                found.append(LinkGroup(LINK_WORDS[type][inward], heads, len(others), is_mention))
    return found
