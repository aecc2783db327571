"""Finds the links that an entry states."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from epistemic.importers.id_lists import ids_in_prose, looks_like_id, read_id_list
from epistemic.importers.source import Source
from epistemic.model.entities import Reference
from epistemic.model.fields import Field, Shape, as_text
from epistemic.model.vocabulary import LinkType

# `logic/claims.md#C05`, `trace:N08`, `evidence/table.md:12-14`
PLACE = re.compile(
    r"(?<![\w./-])(?P<path>[\w./-]*\w\.[A-Za-z]\w{0,7}|trace(?=[:#]\w))"
    r"(?:[:#](?:(?P<lines>L?\d+(?:[-–]L?\d+)?)(?![\w-])|(?P<anchor>\w(?:[\w.-]*\w)?)))?"
)
_QUOTE = re.compile(r"«[^»]*»")
_SUPERSEDED = re.compile(r"(?:superseded|replaced|merged)[\s*_-]+(?:by|into)[\s*]+([^;()]+)", re.I)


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
        offset = part.line - first_line
        text = part.text or as_text(part.value) or ""
        for link in _links(part, text, source):
            links.setdefault(
                (link.type, link.source, link.target), link._replace(line_offset=link.line_offset + offset)
            )
        if not (part.field and part.field.shape is Shape.IDS and isinstance(part.value, list)):
            for id, at in ids_in_prose(text):
                if id not in mentions:
                    mentions[id] = offset + _lines_before(part, text, at)
    if mentions:
        mentions.pop(own_id or "", None)
        for link in links.values():
            if link.type is LinkType.CITES and link.target:
                mentions.pop(link.target.rpartition("#")[2], None)
    mentioned = (Reference(LinkType.MENTIONS, id, offset, required=False) for id, offset in mentions.items())
    return (*links.values(), *mentioned)


def _lines_before(part: Written, text: str, at: int) -> int:
    return text.count("\n", 0, at) if part.text else 0


def _links(part: Written, text: str, source: Source) -> Iterator[Reference]:
    field = part.field
    if field is None:
        return
    if field.name == "status" and (successors := _SUPERSEDED.search(text)):
        ids = filter(looks_like_id, read_id_list(successors[1]).ids)
        yield from (Reference(LinkType.SUPERSEDES, None, source=id) for id in ids)
    elif field.link and field.shape is Shape.IDS:
        for id in _listed(part, field, source):
            ends = (None, id) if field.inverse else (id, None)
            yield Reference(field.link, ends[0], 0, ends[1], required=looks_like_id(id) or part.text is None)
    elif field.link:
        for target, at, required in _cited(text):
            yield Reference(field.link, target, _lines_before(part, text, at), required=required)


def _listed(part: Written, field: Field, source: Source) -> Iterator[str]:
    for item in part.value if isinstance(part.value, list) else [part.value]:
        text = as_text(item.get("id", item) if isinstance(item, dict) else item) or ""
        if text.isalnum() and text[-1].isdigit():
            yield text
            continue
        listed = read_id_list(text)
        yield from listed.ids
        if listed.unclear:
            message = (
                f"{field.label} names {', '.join(listed.unclear)} in prose, which is read as a mention only."
            )
            source.warn(
                "unclear-reference", message, part.line, "List each id first, as in `C01 (why), C02`."
            )


def _cited(text: str) -> Iterator[tuple[str, int, bool]]:
    """Places and ids outside quotes. Only an id in a named file must exist: the rest may lie elsewhere."""
    text = _QUOTE.sub(_blank, text)
    for place in PLACE.finditer(text):
        path = re.sub(r"^(\.{1,2}/)+", "", place["path"])
        if anchor := place["anchor"]:
            yield f"{path}#{anchor}", place.start(), looks_like_id(anchor) and _holds_entries(path)
        if not anchor or "evidence/" in path:
            yield path, place.start(), False
    for id, at in ids_in_prose(PLACE.sub(_blank, text)):
        yield id, at, False


def _holds_entries(path: str) -> bool:
    return (
        re.fullmatch(
            r"trace|logic/.*\.md|(trace/)?exploration_tree\.yaml|(staging/)?observations\.yaml", path
        )
        is not None
    )


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])
