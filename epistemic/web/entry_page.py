"""All that the page tells of one entry. Each part is the answer to a query."""

from collections import defaultdict
from typing import NamedTuple

from epistemic.audit.citation_parser import parse_source
from epistemic.audit.quote_verification import QuoteCheck, Verifier
from epistemic.audit.recorded_verdicts import RecordedVerdict, recorded_verdicts
from epistemic.audit.standing import Standing, is_contested, standings
from epistemic.export.answer_rendering import LINK_WORDS
from epistemic.model.answer import Answer
from epistemic.model.diagnostics import Span
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.kinds import DOCUMENT_KINDS, LinkType, Trait
from epistemic.query.engine.history.changes import history_of
from epistemic.query.engine.show import outcome_of
from epistemic.query.foresight.what_if import what_if
from epistemic.query.language import syntax as s
from epistemic.store.view import View
from epistemic.web.doubts import FirstEntries, contested_premises, missing_premises, resting_on
from epistemic.web.figures import figures_of

_MOST_LINKS = 30  # of each type and direction
_MOST_SOURCES, _MOST_EVENTS, _MOST_FALLING, _MOST_DUPLICATES = 40, 40, 100, 10


class LinkGroup(NamedTuple):
    words: str
    heads: list[EntryHeader]
    total: int
    is_mention: bool
    outcomes: dict[int, str | None]
    """For links to or from tests, what each test found, by the serial of the other entry."""


class CheckedSource(NamedTuple):
    text: str
    checks: list[QuoteCheck]


class EntryPage(NamedTuple):
    head: EntryHeader
    entry: Entry
    standing: Standing | None
    can_fall: bool
    can_be_tested: bool
    verdicts: list[RecordedVerdict]
    """The oldest first."""
    sources: list[CheckedSource]
    figures: list[str]
    links: list[LinkGroup]
    history: Answer
    missing_premises: list[str]
    contested_premises: FirstEntries
    resting_on_it: FirstEntries
    """Empty unless it is contested."""

    @property
    def listed(self) -> list[EntryHeader]:
        """Every entry that has a line on the page."""
        linked = [head for group in self.links for head in group.heads]
        return [self.head, *linked, *self.contested_premises.heads, *self.resting_on_it.heads]


def entry_pages_of(view: View, heads: list[EntryHeader]) -> list[EntryPage]:
    """A page for each of these entries, which share an id."""
    return [_entry_page(view, head) for head in heads[:_MOST_DUPLICATES]]


def _entry_page(view: View, head: EntryHeader) -> EntryPage:
    outer, view = view, view.within(head.ara)
    entry = view.entry(head.serial)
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
    can_fall = head.is_belief and not head.is_fallen
    return EntryPage(
        head,
        entry,
        standings(outer, [head.serial]).get(head.serial),
        can_fall,
        can_be_tested(outer, entry),
        _verdicts(outer, head, tests),
        [
            CheckedSource(text, verifier.check(parse_source(text)) if at < _MOST_SOURCES else [])
            for at, text in enumerate(entry.sources)
        ],
        figures_of(view, entry, [e for e in evidence if e.ara == head.ara]) if head.ara in outer.aras else [],
        _links(view, entry, ends),
        Answer([], ()) if head.kind in DOCUMENT_KINDS else history_of(view, [head], _MOST_EVENTS),
        missing_premises(view, [head]).get(head.serial, []),
        contested_premises(outer, head) if can_fall else FirstEntries([], 0),
        resting_on(outer, [head.serial] if can_fall and is_contested(outer, head.serial) else []),
    )


def can_be_tested(view: View, entry: Entry) -> bool:
    """Only a folder has a place for `Tested on` to start from."""
    is_own = view.folder is not None and entry.ara in view.aras
    return is_own and entry.has(Trait.TESTABLE) and bool(entry.falsified_when and entry.tested_on)


def consequences_of(view: View, pages: list[EntryPage]) -> Answer | None:
    """`what if … is refuted`, for entries that share an id, unless they have already fallen."""
    if not any(page.can_fall for page in pages):
        return None
    target = named(view.name_of(pages[0].head))
    return what_if(view, s.Foresight("what_if", (target,), limit=_MOST_FALLING))


def named(key: str) -> s.Constant:
    return s.Constant(key, key, Span(0, len(key)))


def _verdicts(view: View, head: EntryHeader, tests: list[Entry]) -> list[RecordedVerdict]:
    in_order = sorted(tests, key=lambda test: (test.timestamp or "", test.line))
    return [
        verdict for test in in_order for verdict in recorded_verdicts(test, _name_in_test(view, test, head))
    ]


def _name_in_test(view: View, test: Entry, tested: EntryHeader) -> str:
    return view.name_beside(test.ara, tested.ara, tested.id) if test.ara != tested.ara else tested.id


def _outcomes(view: View, entry: Entry, others: list[EntryHeader], is_tested: bool) -> dict[int, str | None]:
    """What the others found of the entry if it `is_tested` by them, and otherwise what it found of them."""
    if not is_tested:
        return {other.serial: outcome_of(entry, _name_in_test(view, entry, other)) for other in others}
    tests = view.read_by_serial(other.serial for other in others)
    return {serial: outcome_of(test, _name_in_test(view, test, entry)) for serial, test in tests.items()}


def _links(view: View, entry: Entry, ends: dict[tuple[str, bool], dict[int, None]]) -> list[LinkGroup]:
    """A mention is left out where a stated link says more."""
    found = []
    stated = {serial for (type, _), others in ends.items() if type != LinkType.MENTIONS for serial in others}
    for type in LinkType:
        for inward in (False, True):
            is_mention = type == LinkType.MENTIONS
            if others := [serial for serial in ends[type, inward] if not (is_mention and serial in stated)]:
                heads = view.heads(others[:_MOST_LINKS])
                outcomes = _outcomes(view, entry, heads, inward) if type == LinkType.VERIFIES else {}
                found.append(LinkGroup(LINK_WORDS[type][inward], heads, len(others), is_mention, outcomes))
    return found
