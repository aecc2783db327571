"""The claim graph: all of it if it is small, else the neighbourhood of what was asked."""

from collections.abc import Sequence
from typing import NamedTuple

from epistemic.audit.standing import Standing, standings
from epistemic.export.tables import cell, cut, wrap
from epistemic.model.vocabulary import LinkType
from epistemic.store.view import Head, View
from epistemic.web.layout import Layout, Point, lay_out
from epistemic.web.subgraph import STATED, latest, links_among, neighbourhood

WHOLE = 80
"""Up to this many claims, all are drawn."""
MOST_FOCUS = 60

_NEIGHBOURHOOD, _REACH, _LATEST = 24, 3, 6
_MOST_ARROWS = 240
_LINES, _COLUMNS = 3, 31


class Card(NamedTuple):
    head: Head
    corner: Point
    lines: list[str]
    standing: Standing | None


class Edge(NamedTuple):
    type: str
    source: Head
    target: Head
    path: str


class Graph(NamedTuple):
    layout: Layout
    cards: list[Card]
    edges: list[Edge]
    whole: bool
    undrawn_links: int


def claim_graph(
    view: View, focus: Sequence[Head] = (), guests: Sequence[Head] = (), types: Sequence[str] = STATED
) -> Graph:
    """A part is centred on `focus`. To the whole, `guests` add entries of other kinds."""
    claims = latest(view, "claim", WHOLE + 1)
    whole = len(claims) <= WHOLE
    if whole:
        serials = claims + [head.serial for head in guests if head.kind != "claim"][:MOST_FOCUS]
    else:
        seeds = [head.serial for head in focus[:MOST_FOCUS]] or claims[:_LATEST]
        serials = neighbourhood(view, seeds, [LinkType.DEPENDS_ON], max(_NEIGHBOURHOOD, len(seeds)), _REACH)
    heads = view.heads(serials)
    places = {head.serial: place for place, head in enumerate(heads)}
    links = links_among(view, places, types)
    drawn = links[:_MOST_ARROWS]
    layout = lay_out(len(heads), tuple((places[link.source], places[link.target]) for link in drawn))
    unsound = standings(view, places)
    cards = [
        Card(head, corner, _lines(head.title), unsound.get(head.serial))
        for head, corner in zip(heads, layout.corners, strict=True)
    ]
    edges = [
        Edge(link.type, heads[places[link.source]], heads[places[link.target]], path)
        for link, path in zip(drawn, layout.paths, strict=True)
    ]
    return Graph(layout, cards, edges, whole, len(links) - len(drawn))


def _lines(title: str) -> list[str]:
    """SVG does not wrap text. A capital takes about a third more room than other letters."""
    text = cell(title[:200]).replace("`", "").replace("**", "")
    columns = round(_COLUMNS / (1 + 0.45 * sum(map(str.isupper, text[:90])) / max(len(text[:90]), 1)))
    lines = wrap(text, columns)
    return (
        lines if len(lines) <= _LINES else [*lines[: _LINES - 1], cut(" ".join(lines[_LINES - 1 :]), columns)]
    )
