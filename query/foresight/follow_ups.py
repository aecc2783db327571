"""Finds the later entries that continue or overturn a step. The step itself is never edited to say so."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from epistemic.model.entities import Entry
from epistemic.model.ids import index_key
from epistemic.model.kinds import LinkType
from epistemic.model.text import one_line
from epistemic.query.foresight.tokenizer import sentences_in
from epistemic.store.view import View

BUILDS_ON = (LinkType.DEPENDS_ON, LinkType.CHILD_OF)

_MOST_PER_STEP = 12
_GENERATIONS = 4
_PROSE = ("choice", "result", "lesson", "description", "trigger", "to", "failure_mode", "rationale")
_UNDOES = (
    r"overturn|revers|refut|contradict|supersed|correct(?!ly)|retract|falsif|disprov|invalidat|reviv|resolv"
)
_MISTAKEN = (
    r"wrong|false|incorrect|mistaken?|premature|stale|obsolete|outdated|spurious|art[ie]fact|erroneous|flawed"
    r"|bug|overturned|reversed|refuted|superseded|corrected|retracted|falsified|disproved|invalid\w*"
)
_UNDOES_IN_CHINESE = "推翻|驳倒|否定|证伪|纠正|取代|撤回"
_NEGATION = (
    r"\b(?:not|never|nor|cannot|unless|if|whether|\w+n['’]t)\b"
    rf"|(?:不|没有?|未|无法|是否|如果)[能会被]?(?:{_UNDOES_IN_CHINESE}|是错|有误)"
)


class FollowUp(NamedTuple):
    entry: Entry
    overturns: bool
    words: str
    """What it says of the earlier step."""

    def to_json(self) -> dict[str, object]:
        return {"id": self.entry.id, "file": self.entry.file, "line": self.entry.line, "text": self.words}


def follow_ups(view: View, steps: Sequence[Entry]) -> dict[int, list[FollowUp]]:
    """For each step, what overturns it, then the later nodes that continue it; newest first."""
    earlier = {step.serial: step for step in steps}
    naming: dict[int, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    types = (*BUILDS_ON, LinkType.MENTIONS, LinkType.CITES, LinkType.SUPERSEDES, LinkType.CONTRADICTS)
    for link in view.links(types, targets=earlier):
        naming[link.target][link.source].add(link.type)
    latest = {target: list(sources)[-_MOST_PER_STEP:] for target, sources in naming.items()}
    for target, sources in naming.items():
        latest[target] += [source for source, links in sources.items() if _is_explicit_reversal(links)][
            :_MOST_PER_STEP
        ]
    entries = view.read_by_serial(source for sources in latest.values() for source in sources)
    found: dict[int, list[FollowUp]] = {}
    for target, serials in latest.items():
        step = earlier[target]
        later = (
            _follow_up(step, entries[source], naming[target][source]) for source in dict.fromkeys(serials)
        )
        found[target] = sorted(
            filter(None, reversed(list(later))), key=lambda follow_up: not follow_up.overturns
        )
    return found


def settlements(view: View, entries: Sequence[Entry]) -> list[tuple[int, int]]:
    """Each settled prediction, with the entry that settled it."""
    reasons = {
        entry.serial: re.findall(r"[\w-]+", entry.because or "")
        for entry in entries
        if entry.kind == "prediction"
    }
    links = view.links([LinkType.CITES, LinkType.MENTIONS], sources=reasons) if reasons else []
    ids = {head.serial: head.id for head in view.heads(link.target for link in links)}
    return [(link.source, link.target) for link in links if ids[link.target] in reasons[link.source]]


def continued_steps(view: View, steps: Collection[int]) -> set[int]:
    """Those of these steps that have a resolved node a few generations below them."""
    passed = set()
    trails = {step: {step} for step in steps}
    for _ in range(_GENERATIONS):
        links = view.links(BUILDS_ON, targets={serial for trail in trails.values() for serial in trail})
        heads = view.heads_by_serial(link.source for link in links)
        following = defaultdict(set)
        for link in links:
            if heads[link.source].kind == "node" and link.source != link.target:
                following[link.target].add(link.source)
        trails = {
            step: {on for serial in trail for on in following[serial]} for step, trail in trails.items()
        }
        passed |= {
            step for step, trail in trails.items() if any(heads[on].status == "resolved" for on in trail)
        }
        trails = {step: trail for step, trail in trails.items() if trail and step not in passed}
    return passed


def is_later(step: Entry, other: Entry) -> bool:
    """Clocks in real traces run backwards at times, so a higher id counts as later too."""
    own, others = one_line(step.timestamp), one_line(other.timestamp)
    return bool(others and own > others) or index_key(step.id) > index_key(other.id)


def _is_explicit_reversal(links: set[str]) -> bool:
    return LinkType.SUPERSEDES in links or LinkType.CONTRADICTS in links


def _follow_up(step: Entry, later: Entry, links: set[str]) -> FollowUp | None:
    text = later.main_text
    if _is_explicit_reversal(links) and not later.is_fallen:
        return FollowUp(later, True, text or later.title)
    if later.kind != "node" or later.type == "handoff" or not is_later(later, step):
        return None
    id = rf"(?a:\b){re.escape(step.id)}(?a:\b)"  # in unspaced scripts, letters touch an id
    undone = re.compile(
        rf"\b(?:{_UNDOES})\w*[^.;→]{{0,45}}?{id}|{id}[^.;]{{0,70}}?\b(?:is|was|were|as|proved|turned out)\b"
        rf"(?:\W+\w+){{0,3}}?\W+(?:{_MISTAKEN})\b"
        rf"|(?:{_UNDOES_IN_CHINESE})[^，,]{{0,8}}?{id}"
        rf"|{id}[^，,]{{0,20}}?(?:被(?:{_UNDOES_IN_CHINESE})|是错|有误)",
        re.I,
    )
    for text in (later.title, *later.passages(*_PROSE).values()):
        for sentence in sentences_in(text):
            said = undone.search(sentence)
            if said and not re.search(_NEGATION, sentence[max(said.start() - 12, 0) : said.end()], re.I):
                start = sentence.rfind(" ", 0, max(said.start() - 40, 0)) + 1
                return FollowUp(later, True, "…" * bool(start) + sentence[start:])
    return FollowUp(later, False, later.title)
