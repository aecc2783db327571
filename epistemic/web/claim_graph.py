"""The claim graph: all of it if it is small, else the neighbourhood of what was asked."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from epistemic.audit.standing import Standing, standings
from epistemic.export.table_rendering import cut, wrap
from epistemic.model.entities import EntryHeader
from epistemic.model.kinds import LinkType
from epistemic.model.upstream_names import shown_name
from epistemic.store.link_traversal import walk
from epistemic.store.view import View
from epistemic.web.answer_subgraph import STATED, latest, links_among, neighbourhood
from epistemic.web.doubts import missing_premises
from epistemic.web.graph_layout import GraphLayout, Point, lay_out
from epistemic.web.template_rendering import phrase

WHOLE = 80
"""Up to this many claims, all are drawn."""
MOST_FOCUS = 20

_NEIGHBOURHOOD, _REACH, _LATEST = 14, 3, 3
_MOST_NON_CLAIMS = 40
_ARROWS_PER_CLAIM = 3  # beyond this, Graphviz is slow and the drawing a tangle
# A card's width and lines, and the most cards that it is tried for. A deep graph needs flatter ones.
_SHAPES = ((216, 5, 16), (216, 3, math.inf), (296, 2, 40))
_HEADING, _LINE, _PADDING, _LETTER = 35, 16, 22, 6.3  # in pixels


class ClaimBox(NamedTuple):
    head: EntryHeader
    corner: Point
    lines: list[str]
    standing: Standing | None
    other_ara: str | None
    """The name of its ARA, if that is not one in view."""
    missing_premises: list[str]


class Edge(NamedTuple):
    type: str
    source: EntryHeader
    target: EntryHeader
    path: str


class Graph(NamedTuple):
    layout: GraphLayout
    card_size: Point
    cards: list[ClaimBox]
    edges: list[Edge]
    whole: bool
    undrawn_links: int


def claim_graph(
    view: View,
    focus: Sequence[EntryHeader] = (),
    answer: Sequence[EntryHeader] = (),
    types: Sequence[str] = STATED,
    most: int = WHOLE,
) -> Graph:
    """With more than `most` claims, a part is centred on `focus`.

    If `answer` holds other kinds of entry, only the claims linked to it are drawn, so that it stands out.
    """
    serials = claims = latest(view, "claim", most + 1)
    whole = len(claims) <= most and len(view.aras) == 1
    if whole and (non_claims := [head.serial for head in answer if head.kind != "claim"][:_MOST_NON_CLAIMS]):
        bearing = {head.serial for head in (*answer, *focus)}
        if all(head.kind != "claim" for head in answer):
            bearing |= {link.target for link in view.links(set(types), sources=non_claims)}
        serials, whole = [*bearing.intersection(claims), *non_claims], bearing.issuperset(claims)
    elif not whole:
        seeds = [head.serial for head in focus[:MOST_FOCUS]] or claims[:_LATEST]
        serials = neighbourhood(view, seeds, [LinkType.DEPENDS_ON], max(_NEIGHBOURHOOD, len(seeds)), _REACH)
    if upstream := [link for link in view.foreign_links(set(serials)) if link.type == LinkType.DEPENDS_ON]:
        depths = walk(view, [LinkType.DEPENDS_ON], {link.owner for link in upstream}, forward=True).depth
        foreign = [head.serial for head in view.heads(depths) if head.ara not in view.aras]
        serials = list({*serials, *sorted(foreign, key=depths.__getitem__)[:_MOST_NON_CLAIMS]})
    heads = view.heads(serials)
    places = {head.serial: place for place, head in enumerate(heads)}
    links = links_among(view, places, types)
    drawn = links[: _ARROWS_PER_CLAIM * most]
    arrows = tuple((places[link.source], places[link.target]) for link in drawn)
    tried = []
    for width, most_lines, _ in (shape for shape in _SHAPES if len(heads) <= shape[2]):
        titles = [_lines(head.title, width, most_lines) for head in heads]
        size = width, _HEADING + _LINE * max(map(len, titles), default=0)
        tried.append((lay_out(len(heads), size, arrows), size, titles))
        if tried[-1][0].overflow < 1.1:
            break
    layout, size, titles = min(tried, key=lambda attempt: attempt[0].overflow)
    unsound, missing = standings(view, places), missing_premises(view, heads)
    cards = [
        ClaimBox(
            head,
            corner,
            lines,
            unsound.get(head.serial),
            None if head.ara in view.aras else shown_name(head.ara),
            missing.get(head.serial, []),
        )
        for head, corner, lines in zip(heads, layout.corners, titles, strict=True)
    ]
    edges = [
        Edge(link.type, heads[places[link.source]], heads[places[link.target]], path)
        for link, path in zip(drawn, layout.paths, strict=True)
    ]
    return Graph(layout, size, cards, edges, whole, len(links) - len(drawn))


def _lines(title: str, width: int, most: int) -> list[str]:
    """SVG does not wrap text, so its width is estimated. Capitals, m and w take more room than the rest."""
    text = phrase(title[:200]).striptags()
    wide = sum(letter.isupper() or letter in "mw" for letter in text) / max(len(text), 1)
    columns = round((width - _PADDING) / _LETTER / (1 + 0.5 * wide))
    lines = wrap(text, columns)
    return lines if len(lines) <= most else [*lines[: most - 1], cut(" ".join(lines[most - 1 :]), columns)]
