"""Where boxes and arrows go. Graphviz decides, and sees only numbers: never an ARA's text."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from epistemic.model.optional_packages import missing_extra

try:
    import pygraphviz
except ImportError:
    _ADVICE = "On a platform with no wheel for it, first install Graphviz with its headers, and a C compiler."
    raise missing_extra("graphviz", "the viewer needs pygraphviz to draw the claim graph.", _ADVICE) from None

_GAP, _MARGIN, _CAPTION = 18, 24, 64
_WINDOW = 1000, 760  # the shape that a drawing should fit
_INCH = 72
_MANY_ARROWS = 120

Point = tuple[float, float]


class GraphLayout(NamedTuple):
    width: float
    height: float
    corners: list[Point]
    """The top left of each box."""
    paths: list[str]
    """SVG path data for each arrow, from its source to its target."""
    unlinked: Point | None = None
    """Where a caption goes, above the boxes that no arrow touches."""

    @property
    def overflow(self) -> float:
        """How many times too large it is for a usual window."""
        return max(self.width / _WINDOW[0], self.height / _WINDOW[1], 1)


@lru_cache(maxsize=64)
def lay_out(count: int, size: Point, arrows: tuple[tuple[int, int], ...]) -> GraphLayout:
    """Targets go above their sources, or to the left if that fits much better. The rest fill a grid."""
    linked = sorted({end for arrow in arrows for end in arrow})
    loose = sorted(set(range(count)) - set(linked))
    drawn = _ranked(linked, size, arrows, "TB") if linked else GraphLayout(0, 0, [], [])
    if drawn.width > max(_WINDOW[0], drawn.height):
        sideways = _ranked(linked, size, arrows, "LR")
        drawn = sideways if sideways.overflow < 0.8 * drawn.overflow else drawn
    width, height, corners, paths, _ = drawn
    places = dict(zip(linked, corners, strict=True))
    caption = None
    if loose:
        across, down = size[0] + _GAP, size[1] + _GAP
        columns = min(
            len(loose), max(int(max(width, _WINDOW[0]) // across), round(math.sqrt(len(loose) / 2)))
        )
        top = height + _CAPTION - _MARGIN if linked else _MARGIN
        caption = (_MARGIN, top - 16) if linked else None
        for place, box in enumerate(loose):
            row, column = divmod(place, columns)
            places[box] = _MARGIN + column * across, top + row * down
        width = max(width, 2 * _MARGIN + columns * across - _GAP)
        height = places[loose[-1]][1] + size[1] + _MARGIN
    return GraphLayout(width, height, [places[box] for box in range(count)], paths, caption)


def _ranked(boxes: Sequence[int], size: Point, arrows: Sequence[tuple[int, int]], way: str) -> GraphLayout:
    # These bound the search for a better drawing, which on a tangle is long and gains little.
    limits = (
        {"nslimit": 4, "mclimit": 0.5} if len(arrows) <= _MANY_ARROWS else {"nslimit": 0.5, "mclimit": 0.1}
    )
    with pygraphviz.AGraph(
        directed=True, strict=False, rankdir=way, nodesep=_GAP / _INCH, ranksep=0.44, **limits
    ) as graph:
        graph.node_attr.update(
            shape="box", fixedsize=True, label="", width=size[0] / _INCH, height=size[1] / _INCH
        )
        graph.add_nodes_from(boxes)
        for source, target in arrows:
            graph.add_edge(target, source, dir="none")
        graph.layout("dot")
        left, bottom, right, top = map(float, graph.graph_attr["bb"].split(","))

        def point(text: str) -> Point:
            x, y = map(float, text.split(","))
            return round(x - left + _MARGIN, 1), round(top - y + _MARGIN, 1)

        centres = [point(graph.get_node(box).attr["pos"]) for box in boxes]
        splines = [graph.get_edge(target, source).attr["pos"] or "" for source, target in arrows]
    paths = []
    for spline in splines:
        points = ["{:g},{:g}".format(*point(text)) for text in reversed(spline.split())]
        paths.append(f"M{points[0]}C{' '.join(points[1:])}" if points else "")
    corners = [(x - size[0] / 2, y - size[1] / 2) for x, y in centres]
    return GraphLayout(right - left + 2 * _MARGIN, top - bottom + 2 * _MARGIN, corners, paths)
