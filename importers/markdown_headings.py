"""Which headings of a markdown file open entries, and with what ids."""

import re
from collections import Counter
from typing import NamedTuple

from epistemic.importers.markdown_fields import label_of
from epistemic.importers.markdown_outline import Heading, Outline
from epistemic.model.fields import MARKDOWN_LABELS, field_name
from epistemic.model.ids import NAMED_ID, NUMBERED_ID
from epistemic.model.vocabulary import KINDS

_DECORATION = r"(?:\d+[.)]\s+)?[^\w\"“]{0,8}"
_KIND_WORD = r"(?:(?i:claim|heuristic|experiment|recipe|constraint|afirmação|声明|主张)[\s:#]*[*\[`]*)"
_SEPARATOR = r"[:：—–|]|-+(?=\s)|[.)、](?!\d)|$"
_HEADED = re.compile(
    rf"{_DECORATION}(?P<word>{_KIND_WORD})?(?P<id>{NUMBERED_ID}|{NAMED_ID}|[a-z]\d+|(?(word)\d+|(?!)))"
    rf"(?![A-Za-z0-9])[*_\]`]*\s*(?P<separator>{_SEPARATOR})?(?:\*\*(?=\s))?\s*(?P<title>.*)"
)
_DEEPEST = 7


class Opening(NamedTuple):
    """A heading that starts an entry or a section."""

    heading: Heading
    kind: str
    id: str | None
    title: str


def openings(outline: Outline, kind: str) -> list[Opening]:
    """Headings below an entry's own are part of it, and are left out."""
    headings = outline.headings
    if kind == "section":
        return [Opening(heading, kind, None, heading.text) for heading in headings]
    prefix = KINDS[kind].prefix if kind in KINDS else ""
    named = _named(outline, headings, prefix)
    if kind in ("claim", "heuristic"):
        headings, named = _with_listed(outline, headings, named, prefix)
    term_level = _term_level(headings) if kind == "concept" and not named else 0
    found: list[Opening] = []
    within = _DEEPEST + 1
    for heading, stop in zip(headings, _stops(outline, headings), strict=True):
        id, title = named.get(heading.index, (None, heading.text))
        nested = heading.level > within
        if id and nested and prefix not in id.upper() and not _states_a_claim(outline, heading, stop):
            id = None
        if not id and nested:
            continue
        is_entry = id or heading.level == term_level or (kind == "concept" and heading.level == within)
        is_entry = is_entry or (kind == "claim" and _states_a_claim(outline, heading, stop))
        found.append(Opening(heading, kind if is_entry else "section", id, title))
        within = heading.level if is_entry else _DEEPEST + 1
    return found


def split_heading(text: str, prefix: str) -> tuple[str, str] | None:
    """The id and title of `C01: t`, `Claim C01 — t` and the like."""
    match = _HEADED.match(text)
    if not match:
        return None
    id, title = match["id"], match["title"].strip()
    if id.isdigit():
        id = prefix + id
    own = bool(prefix) and re.match(rf"{prefix}\d", id, re.I) is not None
    if not own and (match["separator"] is None or id[0].islower()):
        return None
    if title.count("**") % 2:
        title = title.replace("**", "", 1).strip()
    return id, title


def _stops(outline: Outline, headings: list[Heading]) -> list[int]:
    return [heading.index for heading in headings[1:]] + [len(outline.lines)] * bool(headings)


def _named(outline: Outline, headings: list[Heading], prefix: str) -> dict[int, tuple[str, str]]:
    """`RQ1: …` among claims is a group's heading, and `# GPT-2: …` a title, unless it has fields."""
    named = {h.index: split for h in headings if (split := split_heading(h.text, prefix))}
    any_own = prefix in ("C", "H") and any(prefix in id.upper() for id, _ in named.values())
    for heading, stop in zip(headings, _stops(outline, headings), strict=True):
        if heading.index not in named or re.fullmatch(
            rf"([A-Z]*-?){prefix}-?\d+\w?", named[heading.index][0], re.I
        ):
            continue
        is_title = heading is headings[0] and heading.level == 1
        if (any_own or is_title) and not _labels(outline, heading, stop):
            del named[heading.index]
    return named


def _with_listed(
    outline: Outline, headings: list[Heading], named: dict[int, tuple[str, str]], prefix: str
) -> tuple[list[Heading], dict[int, tuple[str, str]]]:
    """Adds lines such as `**C01: t**` and `- C01 — t` as headings, for ids that no true heading has."""
    taken = {id for id, _ in named.values()}
    start = re.compile(rf"([-*+]\s+|\d+[.)]\s+)?[*\[`]*(Claim\s+)?{prefix}\d+\w?[*\]`]*\s*[:：—–.-]")
    level = Counter(h.level for h in headings if h.index in named).most_common(1)
    added = []
    for index, line in enumerate(outline.lines):
        if not (match := start.match(line)) or index in outline.fenced or index in named:
            continue
        # Beside true headings, only a bold line with fields under it can be one that lost its marks.
        if level and (match[1] or not _labels(outline, Heading(index, 0, ""), index + 3)):
            continue
        text = line[match.end(1) if match[1] else 0 :].strip()
        if (split := split_heading(text, prefix)) and split[0] not in taken:
            added.append(Heading(index, level[0][0] if level else _DEEPEST, text))
            named[index] = split
    return sorted([*headings, *added], key=lambda heading: heading.index), named


def _labels(outline: Outline, heading: Heading, stop: int) -> set[str]:
    lines = (
        outline.lines[n]
        for n in range(heading.index + 1, min(stop, len(outline.lines)))
        if n not in outline.fenced
    )
    return {
        label.known.name for label in map(label_of, lines) if label and label.known and label.style != "table"
    }


def _states_a_claim(outline: Outline, heading: Heading, stop: int) -> bool:
    labels = _labels(outline, heading, stop)
    return "statement" in labels or {"status", "falsification"} <= labels


def _term_level(headings: list[Heading]) -> int:
    """Concepts seldom have ids. Their headings are those of the commonest level below the title."""
    below_title = headings[1:] if headings and headings[0].level == 1 else headings
    levels = Counter(h.level for h in below_title if field_name(h.text) not in MARKDOWN_LABELS)
    levels = levels or Counter(h.level for h in below_title)
    return min(levels, key=lambda level: (-levels[level], level), default=0)
