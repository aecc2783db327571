"""Contradictions that nobody has settled: stated as a link, in a `Conflict` field, or in a comment."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from epistemic.model.ids import NUMBERED_ID
from epistemic.model.kinds import LinkType
from epistemic.model.text import one_line, shortened
from epistemic.store.view import View
from epistemic.store.where import BELIEF, Where

_WORD = r"(?:conflict|contradiction)s?\b"
# The word is a flag only if it is in capitals, starts the comment, or follows a word such as "open".
_FLAG = re.compile(
    rf"(?-i:\b(?:CONFLICT|CONTRADICTION)S?\b)|^[\W\d]*(?:\([^()]*\)\W*)?{_WORD}(?!\s+of\b|-)"
    rf"|\b(?:open|unresolved|possible|potential|apparent|flagged)\s+{_WORD}",
    re.I,
)
_DENIED = re.compile(r"\b(?:no|not|without|never)\s+(?:(?:an?|in|any|real|longer|true)\s+)*$", re.I)
_SETTLED = re.compile(r"\b(?:resolved|resolves|cleared|settled|reconciled|closed)\b", re.I)
_NOT_YET = re.compile(r"\b(?:not|never|until|unless|once|be|if|when|\w+n['’]t)\W+(?:\w+\s+){0,2}$", re.I)
_NO_CONFLICT = re.compile(r"[\W_]*(?:(?:none|no|n/a|false)\b|$)", re.I)
_FLAG_FIELDS = ("conflict", "comments")
_LONGEST_EXCERPT = 121


class Contradiction(NamedTuple):
    reason: str
    cause: int | None = None


def open_contradictions(view: View, among: Collection[int] | None = None) -> dict[int, Contradiction]:
    found: dict[int, Contradiction] = {}
    for serial, contradiction in (*_linked(view, among), *_flagged(view, among)):
        found.setdefault(serial, contradiction)
    return found


def _linked(view: View, among: Collection[int] | None) -> Iterator[tuple[int, Contradiction]]:
    """A node contests until it is resolved; two beliefs contest each other while both are held."""
    types = [LinkType.CONTRADICTS]
    links = view.links(types, targets=among) + ([] if among is None else view.links(types, sources=among))
    heads = view.heads_by_serial({end for link in links for end in (link.source, link.target)})
    wanted = heads if among is None else set(among)
    for link in links:
        for own, other in ((link.target, link.source), (link.source, link.target)):
            belief, rival = heads[own], heads[other]
            if own not in wanted or not belief.is_belief or belief.is_fallen:
                continue
            if rival.ara != belief.ara and heads[link.source].ara not in view.aras:
                continue  # one ARA's objection to another's belief holds only in its own view
            name = view.name_beside(belief.ara, rival.ara, rival.id)
            if rival.is_belief and not rival.is_fallen:
                yield own, Contradiction(f"contradicts {name}, and both are still held", other)
            elif not rival.is_belief and rival.status in ("unresolved", "open"):
                yield own, Contradiction(f"is contradicted in {name}, which is {rival.status}", other)


def _flagged(view: View, among: Collection[int] | None) -> Iterator[tuple[int, Contradiction]]:
    for belief in view.read(Where(BELIEF, serial=among, has=_FLAG_FIELDS), only=_FLAG_FIELDS):
        flags = list(filter(_is_flag, belief.comments))
        if belief.conflict and not _NO_CONFLICT.match(belief.conflict):
            flags.append(belief.conflict)
        for at, flag in enumerate(flags):
            closing = [other for other in flags if _is_settled(other)]
            if any(other in flags[at:] or _ids_in(other) & _ids_in(flag) for other in closing):
                continue
            if not _is_decided(view.within(belief.ara), flag):
                excerpt = shortened(one_line(flag), _LONGEST_EXCERPT)
                yield belief.serial, Contradiction(f"is flagged: “{excerpt}”")


def _is_flag(comment: str) -> bool:
    lower = comment.lower()  # looking for the words first is much quicker than the pattern
    flags = _FLAG.finditer(comment) if "conflict" in lower or "contradiction" in lower else ()
    return any(not _DENIED.search(comment[: flag.start()][-40:]) for flag in flags)


def _is_settled(flag: str) -> bool:
    said = _SETTLED.search(flag)
    return said is not None and not _NOT_YET.search(flag[: said.start()][-40:])


def _ids_in(flag: str) -> set[str]:
    return set(re.findall(r"\bN\d+\b", flag))


def _is_decided(view: View, flag: str) -> bool:
    """Whether the flag names the decision node of its contradiction, and that node is resolved."""
    heads = [head for id in set(re.findall(rf"\b{NUMBERED_ID}\b", flag)) for head in view.find(id)]
    decisions = [head for head in heads if head.type == "decision"]
    if not decisions or any(head.status != "resolved" for head in decisions):
        return False
    contests = view.links([LinkType.CONTRADICTS], sources=[head.serial for head in decisions])
    return bool(contests) or any(re.search(_WORD, head.title, re.I) for head in decisions)
