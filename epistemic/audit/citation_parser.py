"""Reads a source: `label ← place «exact words» [result]`, or `label ← [pending: why]`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from epistemic.model.ids import NAMED_ID, NUMBERED_ID, NUMBERED_SLUG, SLUG
from epistemic.model.text import one_line

_ID = rf"(?:(?=[A-Za-z]{{1,4}}\d+[-_][a-z]){NUMBERED_SLUG}|{NUMBERED_ID}|{NAMED_ID})(?!\w)"
_LONE_SLUG = re.compile(rf"[\s`]*+({SLUG})[\s`]*+(?:\[\w+\]\s*)?")
_LINE_RANGE = r"L?\d{1,9}(?:[-–]L?\d{1,9})?"
_LINES = rf"{_LINE_RANGE}(?:,\s?{_LINE_RANGE})*"
_LINES_OR_ANCHOR = rf"(?:\s?[:#]\s?(?:(?P<lines>{_LINES})(?![\w-])|(?P<anchor>\w(?:[\w.-]*\w)?)))?"
_PLACE = re.compile(
    r"(?P<url>\b[a-z]{2,9}://[^\s`)\]>]+)"
    r"|(?<![\w./\\~*…-])(?P<path>(?<=`)[\w./-]+/[\w ./-]*\.\w{1,8}(?=[:#`])"
    r"|[\w./\\~*…-]*[\w*…]\.[A-Za-z]\w{0,7}(?![\w/])|trace(?=[:#]\s?\w)"
    rf"|[\w.-]+(?=:{_ID})){_LINES_OR_ANCHOR}"
    rf"|(?<![\w./-])(?P<id>{_ID})"
)
_QUOTE = re.compile(r"«((?:[^«»]|«[^«»]*»)*)»")
_PLAIN_QUOTE = re.compile(r'(?<=\s)["“](.+)["”](?=\s*(\[\w+\])?\s*$)', re.DOTALL)
_ARROW = re.compile(r"←|<-")
_PENDING = (
    "pending|todo|tbd|tba|n/a|not yet|to be (?:added|determined)"
    "|pendentes?|pendientes?|a definir|por definir|a fazer|aguardando|en attente|à venir|ausstehend|in attesa"
    "|ожидается|待定|待[补補]|待[验驗][证證]|待[确確][认認]|待完成|待添加|待提供|待填|未定|保留中|미정|보류"
)
_NONE = "none(?: yet)?|nenhuma?|ningun[oa]|aucune?|keine|нет|[暂暫尚]?[无無]|なし|없음"
_PLACEHOLDER = re.compile(rf"[\W_]*(?:(?:{_PENDING})(?![a-z/]|\.\w)|(?:{_NONE})(?!\s*\w)|$)", re.I)


class CitedPlace(NamedTuple):
    text: str
    """As it was written."""
    path: str | None = None
    anchor: str | None = None
    """An id, or a heading."""
    lines: tuple[int, int] | None = None


class Citation(NamedTuple):
    places: list[CitedPlace]
    """Usually one. The quote may be in any of them."""
    quote: str | None


class ParsedSource(NamedTuple):
    text: str
    label: str
    """What stands before the arrow; empty if there is no arrow."""
    is_pending: bool
    citations: list[Citation]
    """Empty if it is pending."""


def parse_source(text: str) -> ParsedSource:
    pending, arrow = is_pending(text), _last_arrow(text)
    label = text[: arrow.start()].strip() if arrow else ""
    return ParsedSource(text, label, pending, [] if pending else list(citations_in(text)))


def is_pending(source: str) -> bool:
    """Whether the source is only a placeholder, such as `pending` or `none`."""
    return _PLACEHOLDER.match(_after_label(source)) is not None and not _QUOTE.search(source)


def is_blank(text: str | None) -> bool:
    """A field that is empty, or holds only a word such as `TBD`."""
    return _PLACEHOLDER.fullmatch((text or "").rstrip(" .])*`")) is not None


def citations_in(source: str) -> Iterator[Citation]:
    """Each quote goes with the place that was last named before it."""
    text = _after_label(source)
    quotes = list(_QUOTE.finditer(text))
    if not quotes and text != source:
        quotes = list(_PLAIN_QUOTE.finditer(text))
    places: list[CitedPlace] = []
    start = 0
    for quote in quotes:
        between = _after_label(text[start : quote.start()])
        places = places_in(between) or places or places_in(_QUOTE.sub(" ", text[quote.end() :]))
        yield Citation(places or [CitedPlace(between.strip())], one_line(quote[1]))
        start = quote.end()
    if not quotes:
        yield from (Citation([place], None) for place in places_in(text) or [CitedPlace(text.strip())])


def places_in(text: str) -> list[CitedPlace]:
    """An id after a file is within that file: `trace/exploration_tree.yaml node N02`, `trace:N02/N03`."""
    if slug := _LONE_SLUG.fullmatch(text):
        return [CitedPlace(slug[1], None, slug[1])]
    places: list[CitedPlace] = []
    for found in _PLACE.finditer(re.sub(rf"(?<=\d)/(?={_ID})", " ", text)):
        if found["url"]:
            places.append(CitedPlace(found[0]))
        elif found["path"]:
            numbers = [int(number) for number in re.findall(r"\d+", found["lines"] or "")]
            lines = (min(numbers), max(numbers)) if numbers else None
            places.append(CitedPlace(found[0], found["path"].replace("\\", "/"), found["anchor"], lines))
        else:
            places.append(CitedPlace(found[0], None, found[0]))
    if any(place.path or not place.anchor for place in places):
        # Beside a file, a bare id may be a remark, such as `(L2)`; it counts only as an alternative.
        places.sort(key=lambda place: place.path is None and place.anchor is not None)
    return places


def without_quotes(text: str) -> str:
    return _QUOTE.sub(" ", text)


def _after_label(source: str) -> str:
    arrow = _last_arrow(source)
    return source[arrow.end() :] if arrow else source


def _last_arrow(source: str) -> re.Match[str] | None:
    arrows = list(_ARROW.finditer(source.partition("«")[0].partition('"')[0]))
    return arrows[-1] if arrows else None
