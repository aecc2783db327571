"""Finds the links that an entry states."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from epistemic.importers.id_lists import ids_in_prose, is_slug, looks_like_id, read_id_list
from epistemic.importers.source_text import Source
from epistemic.model.entities import Reference
from epistemic.model.fields import Field, Shape, as_text
from epistemic.model.ids import NUMBERED_ID, NUMBERED_SLUG, SLUG
from epistemic.model.kinds import LinkType
from epistemic.model.text import one_line
from epistemic.model.upstream_names import LOCAL_PREFIX

# `logic/claims.md#C05`, `trace:N08`, `evidence/table.md:12-14`
PLACE = re.compile(
    r"""(?<![\w./-]) (?P<path> [\w./-]*\w\.[A-Za-z]\w{0,7} | trace(?=[:\#]\w) )
    (?: [:\#] (?: (?P<lines>L?\d+(?:[-–]L?\d+)?)(?![\w-]) | (?P<anchor>\w(?:[\w.-]*\w)?) ) )?""",
    re.VERBOSE,
)
_HOLDS_ENTRIES = re.compile(
    r"trace|logic/.*\.md|(trace/)?exploration_tree\.yaml|(staging/)?observations\.yaml"
)
_ARA_NAME = re.compile(rf"(?<![\w./:-])(?!{LOCAL_PREFIX}:)[a-z][\w-]*+:(?=\w)")
_PART_OF_A_CITATION = re.compile(r"[-_.:#\d]")
_LONE_ID = re.compile(r"\[?([A-Z]{1,4}[0-9]+)\]?")
_QUOTE = re.compile(r"«[^«»]*»")
_LISTED_SLUG = re.compile(rf"(?:^|(?<=[\[,;←`]))\s*+({SLUG})(?=\s*+(?:[\[\],;(`]|\.?$))")
_SUPERSEDED = re.compile(
    r"(?<!not\s)(?<!never\s)(?:supersed|supercede|replaced|merged|withdrawn(?=[^;]{0,80}favou?r)|substitu[ií]d)"
    r"(?:\([^()]{0,200}\)|[^;.]|\.(?!\s)){0,200}|被(?P<chinese>[^;；。]{1,40}?)所?(?:取代|替代)",
    re.IGNORECASE,
)
# In `superseded, as shown by N12`, the `by` belongs to another verb.
_BEFORE_SUCCESSOR = re.compile(
    r"(?:(?P<verb>[a-z]+(?:ed|wn))[\s*_]+)?(?:\b(?:by|into|por|pel[ao]|in favou?r of)\b|→|->)", re.IGNORECASE
)


class RawField(NamedTuple):
    """A field or stretch of prose, as it stands in its entry."""

    value: Any
    line: int
    field: Field | None = None
    text: str | None = None
    """With the file's own line breaks, where those are known."""


def references_in(
    parts: Iterable[RawField], own_id: str | None, first_line: int, source: Source
) -> tuple[Reference, ...]:
    """Typed links, then a mention for each other id in the text."""
    links: dict[tuple[object, ...], Reference] = {}
    mentions: dict[str, int] = {}
    for part in parts:
        value, line, field, written = part
        offset = line - first_line
        if field and (field.link or field.name == "status"):
            for link in _links(part, field, offset, source):
                links.setdefault((link.type, link.source, link.target), link)
        if isinstance(value, list) and field and field.shape is Shape.IDS:
            continue
        text = written or as_text(value) or ""
        if named := ids_in_prose(text):
            lines_before = _line_counter(written)
            for id, at in _with_ara_names(text, named):
                mentions.setdefault(id, offset + lines_before(at))
    mentions.pop(own_id or "", None)
    for link in links.values() if mentions else ():
        if link.type is LinkType.CITES and link.target:
            mentions.pop(link.target.rpartition("#")[2], None)
    mentioned = (Reference(LinkType.MENTIONS, id, offset, required=False) for id, offset in mentions.items())
    return (*links.values(), *mentioned)


def _line_counter(written: str | None) -> Callable[[int], int]:
    """Tells how many line breaks stand before a place in the text."""
    breaks = [match.start() for match in re.finditer("\n", written)] if written and "\n" in written else []
    return partial(bisect_left, breaks)


def _links(part: RawField, field: Field, offset: int, source: Source) -> Iterator[Reference]:
    if field.link is None:
        for id in _successors(one_line(part.text or as_text(part.value))):
            yield Reference(LinkType.SUPERSEDES, None, offset, id, looks_like_id(id))
    elif field.shape is Shape.IDS:
        for id in _listed(part, field, source):
            target, origin = (None, id) if field.inverse else (id, None)
            required = part.text is None or looks_like_id(id) or re.fullmatch(NUMBERED_SLUG, id) is not None
            yield Reference(field.link, target, offset, origin, required)
    elif cited := list(_cited(part.text or as_text(part.value) or "")):
        lines_before = _line_counter(part.text)
        for place, at, required in cited:
            yield Reference(field.link, place, offset + lines_before(at), None, required)


@lru_cache(maxsize=1024)
def _successors(status: str) -> list[str]:
    """The ids in a status such as `superseded on 2 May (see N12) by C53`."""
    superseded = _SUPERSEDED.search(status)
    if superseded is None:
        return []
    lists = [superseded["chinese"] or ""]
    for word in _BEFORE_SUCCESSOR.finditer(superseded[0]):
        if not word["verb"] or word.start() == 0 or _SUPERSEDED.match(word["verb"]):
            lists.append(re.split(r"[()]", superseded[0][word.end() :])[0])
    found = ([id for id in read_id_list(text).ids if looks_like_id(id) or is_slug(id)] for text in lists)
    return next(filter(None, found), [])


def _listed(part: RawField, field: Field, source: Source) -> Iterator[str]:
    in_yaml_list = isinstance(part.value, list) and part.text is None
    for item in part.value if isinstance(part.value, list) else [part.value]:
        text = as_text(item.get("id", item) if isinstance(item, dict) else item) or ""
        if text.isalnum() and text[-1].isdigit():
            yield text
            continue
        listed = read_id_list(text)
        if in_yaml_list and not (listed.ids or listed.exact or listed.unclear or ")" in text):
            yield text  # a node's id may be any words
        yield from listed.ids
        if listed.unclear:
            message = f"{field.label} names {', '.join(listed.unclear)} in prose, which is only a mention."
            hint = "List each id first, as in `C01 (why), C02`."
            source.warn("unclear-reference", message, part.line, hint)


def _cited(text: str) -> Iterator[tuple[str, int, bool]]:
    """Places and ids outside quotes. Only an id in a named file must exist: the rest may lie elsewhere."""
    if not _PART_OF_A_CITATION.search(text):
        return
    if lone := _LONE_ID.fullmatch(text):  # as most are
        yield lone[1], lone.start(1), False
        return
    text = _QUOTE.sub(_blank, text)
    for place in PLACE.finditer(text):
        path = re.sub(r"^(\.{1,2}/)+", "", place["path"])
        if anchor := place["anchor"]:
            yield (
                f"{path}#{anchor}",
                place.start(),
                looks_like_id(anchor) and bool(_HOLDS_ENTRIES.fullmatch(path)),
            )
        if not anchor or "evidence/" in path:
            yield path, place.start(), False
    text = PLACE.sub(_blank, text)
    listed = {slug.start(1): slug[1] for slug in _LISTED_SLUG.finditer(text) if not _is_range(slug[1])}
    yield from ((id, at, False) for at, id in listed.items())
    in_prose = [(id, at) for id, at in ids_in_prose(text) if at not in listed]
    yield from ((id, at, False) for id, at in _with_ara_names(text, in_prose))


def _with_ara_names(text: str, ids: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """An id that stands in the text as `lab:C05` gets that name back."""
    if ":" not in text or not any(text[at - 1] == ":" for _, at in ids):
        return ids
    names = {found.end(): found[0] for found in _ARA_NAME.finditer(text)}
    return [(names.get(at, "") + id, at) for id, at in ids]


def _is_range(slug: str) -> bool:
    return re.fullmatch(rf"{NUMBERED_ID}(?:-(?:{NUMBERED_ID}|\d+))+", slug) is not None


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])
