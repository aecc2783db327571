"""Finds the links that an entry states."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from epistemic.importers.id_lists import ids_in_prose, looks_like_id, read_id_list
from epistemic.importers.source_text import Source
from epistemic.model.entities import Reference
from epistemic.model.fields import Field, Shape, as_text
from epistemic.model.vocabulary import LinkType

# `logic/claims.md#C05`, `trace:N08`, `evidence/table.md:12-14`
PLACE = re.compile(
    r"""(?<![\w./-]) (?P<path> [\w./-]*\w\.[A-Za-z]\w{0,7} | trace(?=[:\#]\w) )
    (?: [:\#] (?: (?P<lines>L?\d+(?:[-–]L?\d+)?)(?![\w-]) | (?P<anchor>\w(?:[\w.-]*\w)?) ) )?""",
    re.VERBOSE,
)
_HOLDS_ENTRIES = re.compile(
    r"trace|logic/.*\.md|(trace/)?exploration_tree\.yaml|(staging/)?observations\.yaml"
)
_PART_OF_A_CITATION = re.compile(r"[-_.:#\d]")
_QUOTE = re.compile(r"«[^«»]*»")
_SUPERSEDED = re.compile(
    r"(?:superseded|replaced|merged)[\s*_(—-]+(?:by|into|→)[\s*]+([^;()]+)", re.IGNORECASE
)


class Written(NamedTuple):
    """A field or stretch of prose, as it stands in its entry."""

    value: Any
    line: int
    field: Field | None = None
    text: str | None = None
    """With the file's own line breaks, where those are known."""


def references_in(
    parts: Iterable[Written], own_id: str | None, first_line: int, source: Source
) -> tuple[Reference, ...]:
    """Typed links, then a mention for each other id in the text."""
    links: dict[tuple[object, ...], Reference] = {}
    mentions: dict[str, int] = {}
    for part in parts:
        value, line, field, written = part
        offset, text = line - first_line, written or as_text(value) or ""
        if field and (field.link or field.name == "status"):
            for link in _links(part, field, text, offset, source):
                links.setdefault((link.type, link.source, link.target), link)
        if field and field.shape is Shape.IDS and isinstance(value, list):
            continue
        if named := ids_in_prose(text):
            lines_before = _line_counter(written)
            for id, at in named:
                mentions.setdefault(id, offset + lines_before(at))
    mentions.pop(own_id or "", None)
    for link in links.values() if mentions else ():
        if link.type is LinkType.CITES and link.target:
            mentions.pop(link.target.rpartition("#")[2], None)
    mentioned = (Reference(LinkType.MENTIONS, id, offset, required=False) for id, offset in mentions.items())
    return (*links.values(), *mentioned)


def _line_counter(written: str | None) -> Callable[[int], int]:
    """Tells how many line breaks stand before a place in the text."""
    breaks = [match.start() for match in re.finditer("\n", written or "")]
    return lambda at: bisect_left(breaks, at)


def _links(part: Written, field: Field, text: str, offset: int, source: Source) -> Iterator[Reference]:
    if field.link is None:
        if successors := _SUPERSEDED.search(text):
            ids = filter(looks_like_id, read_id_list(successors[1]).ids)
            yield from (Reference(LinkType.SUPERSEDES, None, offset, id) for id in ids)
    elif field.shape is Shape.IDS:
        for id in _listed(part, field, source):
            target, origin = (None, id) if field.inverse else (id, None)
            yield Reference(field.link, target, offset, origin, part.text is None or looks_like_id(id))
    elif cited := list(_cited(text)):
        lines_before = _line_counter(part.text)
        for place, at, required in cited:
            yield Reference(field.link, place, offset + lines_before(at), None, required)


def _listed(part: Written, field: Field, source: Source) -> Iterator[str]:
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
    for id, at in ids_in_prose(PLACE.sub(_blank, text)):
        yield id, at, False


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])
