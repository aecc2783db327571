"""The terms of a file of concepts, which seldom have ids: its headings, or the items of a glossary."""

import re
from collections import Counter
from dataclasses import dataclass

from epistemic.importers.markdown_outline import TOP, Heading, Outline
from epistemic.model.fields import field_name, labelled_field
from epistemic.model.ids import slug

_PARTS_OF_A_TERM = (
    "definition", "meaning", "description", "notation", "formula", "example", "examples", "note", "notes",
    "related", "related_concepts", "see_also", "定义", "definição",
)  # fmt: skip
_LIKELY_LABELS = (
    "intuition", "what_it_is", "why_it_matters", "formal_statement", "formal_definition", "properties",
    "usage", "symbol", "aliases", "符号", "含义", "todo", "important", "warning", "paper", "author",
    "authors", "date", "version", "updated", "last_updated",
)  # fmt: skip
_LISTED = re.compile(
    r"""(?P<bullet>[-*+]\ ++|\d{1,4}[.)]\ ++)? \*\*(?P<term>[^*\s][^*]{0,200}?) (?P<inner>[:：.])? \*\*
    (?(inner) | (?=\ ?[:：(（]|\ ?[—–]|\ -\ |\s*$) (?:\ ?(?:[:：—–]|-(?=\ )))? ) \s*""",
    re.VERBOSE,
)
_SHORTEST_GLOSSARY = 3  # fewer items under a heading are more likely its fields


@dataclass(frozen=True)
class GlossaryTerm:
    """`- **term**: definition`"""

    index: int
    title: str
    margin: int
    """How far the lines that go on with it are indented."""
    lead: str
    """What stands before its definition: any bullet, the term in bold, and a colon or dash."""


def term_level(headings: list[Heading], with_ids: int) -> int:
    """The level of the headings that are terms: the commonest below the title. 0 if most have ids."""
    below_title = _below_title(headings)
    uses = Counter(heading.text for heading in below_title)
    terms = [heading for heading in below_title if uses[heading.text] == 1 and not _is_part(heading.text)]
    if 2 * with_ids > len(terms):
        return 0
    levels = Counter(heading.level for heading in terms or below_title)
    return min(levels, key=lambda level: (-levels[level], level), default=0)


def glossary(outline: Outline) -> dict[int, list[GlossaryTerm]]:
    """The listed terms, by the line of the heading that groups them; -1 above the first.

    The fields of a term look the same. But those follow its prose, recur under other terms, or have
    labels such as Definition.
    """
    has_title = sum(heading.level == 1 for heading in outline.headings) == 1
    inner = _below_title(outline.headings) if has_title else outline.headings
    headed, inner_lines = {slug(h.text) for h in inner}, {h.index for h in inner}
    spans = outline.spans([TOP, *outline.headings])
    lists = {heading.index: _terms_in(outline, heading.index + 1, stop) for heading, stop in spans}
    uses = Counter(title for terms in lists.values() for title in {term.title for term in terms})
    groups: dict[int, list[GlossaryTerm]] = {}
    defined: Heading | None = None  # the headings under it are its parts
    for heading, stop in spans:
        index, terms = heading.index, lists[heading.index]
        if defined and heading.level > defined.level:
            continue
        defined = None
        if index in inner_lines and not (terms and _is_group(outline, index, terms, uses)):
            defined = heading if _has_text(outline, index + 1, stop) else None
        elif own := [term for term in _without_fields(terms) if slug(term.title) not in headed]:
            groups[index] = own
    sizes = [len(terms) for terms in groups.values()]
    if not inner:  # a lone paragraph that starts in bold is a remark
        return groups if sum(sizes) > 1 or any(terms[0].margin for terms in groups.values()) else {}
    outweighs = sum(sizes) > _SHORTEST_GLOSSARY * len(inner_lines - groups.keys())
    return groups if outweighs and max(sizes) >= _SHORTEST_GLOSSARY else {}


def _below_title(headings: list[Heading]) -> list[Heading]:
    return headings[1:] if headings and headings[0].level == 1 else headings


def _is_part(label: str) -> bool:
    return _is_likely_label(label) or field_name(label) in _PARTS_OF_A_TERM


def _is_likely_label(label: str) -> bool:
    return labelled_field(label) is not None or field_name(label) in _LIKELY_LABELS


def _has_text(outline: Outline, start: int, stop: int) -> bool:
    return any(outline.lines[index].strip() for index in range(start, stop) if index not in outline.hidden)


def _is_group(outline: Outline, heading: int, terms: list[GlossaryTerm], uses: Counter[str]) -> bool:
    has_prose = _has_text(outline, heading + 1, terms[0].index)
    return not has_prose and _without_fields(terms) == terms and all(uses[term.title] == 1 for term in terms)


def _without_fields(terms: list[GlossaryTerm]) -> list[GlossaryTerm]:
    """Drops terms that are field labels. `Evidence` counts as a term only once, among many others."""
    uses = Counter(term.title for term in terms)
    many = 2 * sum(not _is_part(term.title) for term in terms) > len(terms)
    return [
        t
        for t in terms
        if not _is_part(t.title) or (many and _is_likely_label(t.title) and uses[t.title] == 1)
    ]


def _terms_in(outline: Outline, start: int, stop: int) -> list[GlossaryTerm]:
    terms: list[GlossaryTerm] = []
    for index in range(start, stop):
        line = outline.lines[index]
        match = None if index in outline.fenced else _LISTED.match(line)
        # With no bullet, bold words are a term only where they start a paragraph, and more follows.
        if match and (match["bullet"] or (line[match.end() :] and _starts_paragraph(outline, index, terms))):
            terms.append(GlossaryTerm(index, match["term"].strip(), len(match["bullet"] or ""), match[0]))
    # Where some have bullets and some don't, one sort are the parts of the other.
    sorts = Counter(bool(t.margin) for t in {t.title: t for t in terms if not _is_part(t.title)}.values())
    return [term for term in terms if not sorts or bool(term.margin) == sorts.most_common(1)[0][0]]


def _starts_paragraph(outline: Outline, index: int, above: list[GlossaryTerm]) -> bool:
    follows_term = bool(above) and above[-1].index == index - 1 and not above[-1].margin
    return follows_term or not index or outline.lines[index - 1].strip()[:1] in ("", "#")
