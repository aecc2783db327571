"""Decides which headings of a markdown file start entries, and what their ids are."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from epistemic.importers.id_lists import half_width
from epistemic.importers.markdown_fields import ParsedField, label_of, read_fields
from epistemic.importers.markdown_outline import Heading, Outline
from epistemic.importers.markdown_terms import GlossaryTerm, glossary, term_level
from epistemic.model.fields import MARKDOWN_LABELS
from epistemic.model.ids import NAMED_ID, NUMBERED_ID
from epistemic.model.kinds import KINDS, Trait, kinds_with

# The words that may stand for an id's letters: `Claim 7` is C7.
_KIND_WORDS = {kind.prefix: kind.heading_words for kind in KINDS.values() if kind.heading_words}
_ANY_KIND_WORD = "|".join([*_KIND_WORDS.values(), "finding|hypothesis|result|observation|gap|结论|假设"])

_NUMBERING = r"(?:\d[\d.]{0,8}\)?\s+)?"
_DECORATION = r"(?:[^\w\"“]|_){0,8}"
_ID = rf"{NUMBERED_ID}|[A-Z]{{5,10}}[-_]\d+|{NAMED_ID}|[a-z]\d+"
_VARIANT = r"(?:(?:-[a-z]\w*(?:-\w+)*|['′]+)(?=[*`]*(?:\s?[:：—–]|\s-\s|$)))?"
_SECOND_ID = (  # `C01 / H1`, where either may be the entry's own id, or `C01 (H1)` and `C01, H1`
    rf"(?:(?:\s?[/|=]\s?(?P<second>{NUMBERED_ID})|(?:,\s?|\s?[(\[])(?P<aside>{NUMBERED_ID})[)\]]?(?!$))"
    r"(?=[*`]*(?:\s?[:：—–]|\s-\s|$)))?"
)
_SEPARATOR = r"[:：—–|·•]|-++(?=\s)|[.)）】、](?!\d)|$"
_HEADED = re.compile(
    rf"""{_NUMBERING} {_DECORATION} (?:(?P<word>(?i:{_ANY_KIND_WORD})) [\s:\#*\[`]*+)?
    (?P<id>(?:{_ID}){_VARIANT} | (?(word)\d+|(?!))) (?![A-Za-z0-9]) {_SECOND_ID}
    (?:\]\([^()\s]*\))? [*_\]`]*+ \s*+ (?P<separator>{_SEPARATOR})? (?:\*\*(?=\s))? (?P<title>.*)""",
    re.VERBOSE,
)
_ID_AT_END = re.compile(rf"(?P<title>.*\S) [(\[](?P<id>{NUMBERED_ID})[)\]]")
_ID_FIELD = re.compile(rf"[-*\s]*+(?i:(?:claim )?id)[*:：\s`]++(?P<id>{NUMBERED_ID})[`.\s]*")
_ANOTHER_ID = re.compile(r"(?:[–/-]|\s?[,&+]\s?|\s(?:and|to|vs\.?|/)\s)(?P<letters>[A-Z]+)\d")
_ANCHOR = re.compile(r"<a\s[^<>]*>(?:</a>)?|\{#[\w-]+\}")
_USUAL = re.compile(r"(?P<id>(?P<prefix>[A-Z])[0-9]+): (?P<title>\w[^*<{]*)")
_OPENING_LABELS = (
    name for name, field in MARKDOWN_LABELS.items() if field.name in ("statement", "rationale")
)
_OPENING_LABEL = re.compile(
    rf"[\W_]{{0,12}}+(?:{'|'.join(_OPENING_LABELS).replace('_', ' ')})", re.IGNORECASE
)
_DEEPEST = 7
NO_HEADING = -1
"""The level of an entry or section whose text starts on its first line."""
BELIEFS = kinds_with(Trait.GRADED)
"""The kinds that are known by their fields, whatever their headings say."""

Named = dict[int, tuple[str, str]]
"""The id and title that each heading gives, by its line."""


@dataclass(eq=False)
class Block:
    """The lines of one entry or section: from its heading or glossary term up to `stop`."""

    outline: Outline
    heading: Heading
    kind: str
    id: str | None
    title: str
    stop: int = 0
    term: GlossaryTerm | None = None

    @property
    def start(self) -> int:
        """The line of its heading; -1 for the text above the first heading."""
        return self.heading.index

    @property
    def text_start(self) -> int:
        return self.start + (self.heading.level != NO_HEADING)

    def read(self) -> tuple[list[ParsedField], list[int]]:
        """Its fields, and the lines that belong to no field."""
        if self.kind == "section":
            return [], list(range(self.text_start, self.stop))
        return read_fields(self.outline, self.text_start, self.stop, self.kind)

    @cached_property
    def fields(self) -> list[ParsedField]:
        return self.read()[0]

    @cached_property
    def prose(self) -> list[int]:
        return self.read()[1]

    def text_of(self, name: str) -> str | None:
        return next((found.text for found in self.fields if found.name == name), None)


def blocks_in(outline: Outline, kind: str) -> list[Block]:
    """A block for each heading that starts an entry or a section. An entry's subheadings start none."""
    headings = outline.headings
    if kind == "section":
        return [Block(outline, heading, kind, None, heading.text) for heading in headings]
    prefix = KINDS[kind].prefix if kind in KINDS else ""
    named = _named(outline, kind, prefix)
    if kind in BELIEFS:
        headings = sorted([*headings, *_listed(outline, named, prefix)], key=lambda heading: heading.index)
    groups = glossary(outline) if kind == "concept" else {}
    terms = term_level([h for h in headings if h.index not in groups], len(named)) if kind == "concept" else 0
    found: list[Block] = []
    within = _DEEPEST + 1
    for heading, stop in outline.spans(headings):
        id, title = named.get(heading.index, (None, heading.text))
        if heading.level > within and heading.index not in groups:
            another = id and id != found[-1].id and prefix in id.upper()
            if not another and not (id and _has_fields_of(kind, outline, heading, stop)):
                continue
        is_term = kind == "concept" and heading.level in (terms, within) and heading.index not in groups
        is_entry = id or is_term or _has_fields_of(kind, outline, heading, stop)
        found.append(Block(outline, heading, kind if is_entry else "section", id, title))
        within = heading.level if is_entry else _DEEPEST + 1
        if is_entry and kind in BELIEFS:
            unheaded = _unheaded_blocks(outline, heading.index + 1, stop)
            found += (
                Block(outline, Heading(index, NO_HEADING, ""), "section", None, "") for index in unheaded
            )
    return found


def _unheaded_blocks(outline: Outline, start: int, stop: int) -> Iterator[int]:
    """The lines where an entry's fields start all over again, because the next one's heading is missing."""
    openings = [index for index in range(start, stop) if _OPENING_LABEL.match(outline.lines[index])]
    if len(openings) == 1 and _repeats_status_from(outline, start, openings[0], stop):
        yield openings[0]
    if len(openings) < 2:
        return
    labelled = ((index, label_of(outline.lines[index])) for index in range(start, stop))
    labels = [
        (index, label)
        for index, label in labelled
        if label and label.known and index not in outline.fenced and not label.qualifier
    ]
    spellings = [(label.text, label.indent) for _, label in labels]
    first = next((n for n, (index, _) in enumerate(labels) if _OPENING_LABEL.match(outline.lines[index])), 0)
    for number in range(first + 2, len(labels) - 1):
        if spellings[number] == spellings[first] not in (spellings[number - 1], spellings[number + 1]):
            index = labels[number][0]
            blank, above = (line.strip() for line in outline.lines[index - 2 : index])
            is_title = not blank and any(map(str.isalnum, above)) and labels[number - 1][0] < index - 1
            yield index - 1 if is_title else index  # what is left of the heading goes with its fields


def _repeats_status_from(outline: Outline, start: int, opening: int, stop: int) -> bool:
    """Whether a Statement stands apart from fields with a Status above it, and has a Status of its own."""
    if opening < start + 2 or outline.lines[opening - 1].strip("-*_ "):
        return False
    label = label_of(outline.lines[opening])
    if not (label and label.known) or label.qualifier or opening in outline.fenced:
        return False
    above = _labels(outline, Heading(start - 1, 0, ""), opening)
    return "status" in above and "status" in _labels(outline, Heading(opening, 0, ""), stop)


def split_heading(text: str, prefix: str) -> tuple[str, str] | None:
    """The id and title of `C01: t`, `Claim C01 — t` and the like."""
    if (usual := _USUAL.fullmatch(text)) and usual["prefix"] == prefix:
        return usual["id"], usual["title"].strip()
    text = _ANCHOR.sub("", text).strip()
    match = _HEADED.match(half_width(text))
    if not match:
        return None
    id, title = match["id"], text[match.start("title") :].strip()
    if (another := _ANOTHER_ID.match(text, match.end("id"))) and id.startswith(another["letters"]):
        return None  # `C01–C04: an overview`
    if match["second"] and prefix and is_own_id(match["second"], prefix) and not is_own_id(id, prefix):
        id = match["second"]
    if id.isdigit():
        if match["word"].casefold() not in _KIND_WORDS.get(prefix, "").split("|"):
            return None
        id = prefix + id
    own = bool(prefix) and re.match(rf"{prefix}\d", id, re.IGNORECASE)
    if not own and (match["separator"] is None or id[0].islower()):
        return None
    if title.count("**") % 2:
        title = title.replace("**", "", 1).strip()
    return id, title


def alias_in(heading: str, id: str) -> str | None:
    """The other id in a heading that gives two, as `C01 / H1: title` does."""
    match = None if _USUAL.fullmatch(heading) else _HEADED.match(half_width(heading))
    if match is None:
        return None
    return match["id"] if match["second"] == id else match["second"] or match["aside"]


def is_own_id(id: str, prefix: str) -> bool:
    """Whether an id is of the file's own series, as C01, SC01 and T-C01 are among claims."""
    return _own_id(prefix).match(id) is not None


@cache
def _own_id(prefix: str) -> re.Pattern[str]:
    return re.compile(rf"[A-Z]*[-_]?{prefix}[-_]?\d", re.IGNORECASE)


def _named(outline: Outline, kind: str, prefix: str) -> Named:
    """The headings that have ids. `RQ1: …` among claims, or `# GPT-2: …`, counts only if it has fields."""
    named: Named = {}
    others = []
    for heading, stop in outline.spans(outline.headings):
        split = split_heading(heading.text, prefix) or _id_nearby(kind, outline, heading, stop)
        if split and (split[1] or kind != "concept"):  # `F1` alone is a term
            named[heading.index] = split
            if not is_own_id(split[0], prefix):
                others.append((heading, stop))
    any_own = kind in BELIEFS and len(others) < len(named)
    for heading, stop in others:
        is_title = heading is outline.headings[0] and heading.level == 1
        if (any_own or is_title) and not _labels(outline, heading, stop):
            del named[heading.index]
    return named


def _id_nearby(kind: str, outline: Outline, heading: Heading, stop: int) -> tuple[str, str] | None:
    """An id that follows the title, as in `Tea cools (C01)`, or stands in a field below it."""
    if kind not in BELIEFS or not _labels(outline, heading, stop):
        return None
    if (at_end := _ID_AT_END.fullmatch(heading.text)) and at_end["id"].startswith(KINDS[kind].prefix):
        return at_end["id"], at_end["title"]
    written = filter(None, map(_ID_FIELD.fullmatch, outline.lines[heading.index + 1 : stop]))
    return next(((field["id"], heading.text) for field in written), None)


def _listed(outline: Outline, named: Named, prefix: str) -> list[Heading]:
    """Lines such as `**C01: t**` and `- C01 — t`, for ids that no true heading has. Adds them to `named`."""
    taken = {id for id, _ in named.values()}
    start = re.compile(
        rf"(?P<bullet>[-*+]\s+|\d+[.)]\s+)?[*\[`]{{0,4}}(?:Claim\s)?{prefix}\d++\w?[*\]`]*+\s*[:：—–.(-]"
    )
    level = Counter(h.level for h in outline.headings if h.index in named).most_common(1)
    added = []
    for index, match in enumerate(map(start.match, outline.lines)):
        if not match or index in outline.fenced or index in named:
            continue
        # Beside true headings, only an unbulleted line with fields under it can be one that lost its marks.
        if level and (match["bullet"] or not _is_lost_heading(outline, index)):
            continue
        text = outline.lines[index][len(match["bullet"] or "") :].strip()
        if (split := split_heading(text, prefix)) and split[0] not in taken:
            added.append(Heading(index, level[0][0] if level else _DEEPEST, text))
            named[index] = split
    return added


def _is_lost_heading(outline: Outline, index: int) -> bool:
    """Whether a line with an id is a heading that lost its `#`: bold or after a blank, with fields below."""
    set_off = not index or not outline.lines[index - 1].strip() or outline.lines[index].startswith("**")
    return set_off and bool(_labels(outline, Heading(index, 0, ""), index + 3))


def _labels(outline: Outline, heading: Heading, stop: int) -> set[str]:
    indexes = range(heading.index + 1, min(stop, len(outline.lines)))
    labels = (label_of(outline.lines[index]) for index in indexes if index not in outline.fenced)
    return {label.known.name for label in labels if label and label.known and label.style != "table"}


def _has_fields_of(kind: str, outline: Outline, heading: Heading, stop: int) -> bool:
    """Whether what stands under a heading is a claim or heuristic, whatever the heading says."""
    if kind not in BELIEFS:
        return False
    labels = _labels(outline, heading, stop)
    if kind == "heuristic":
        return "rationale" in labels
    return "statement" in labels or ("status" in labels and bool(labels & {"falsification", "depends_on"}))
