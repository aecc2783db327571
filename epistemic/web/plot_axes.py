"""The parts that all plots share: the frame, an axis of numbers, and the boundary."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from epistemic.export.table_rendering import cell, cut, width_of
from epistemic.falsify.interval_decisions import Boundary
from epistemic.falsify.plots import LARGEST_DRAWN
from epistemic.web.inline_svg import PAPER, RED

WIDTH = 360
"""In pixels, so that it fits a phone at nearly its own size."""
LETTER = 6.4
"""About the width of one."""
Direction = Literal["x", "y"]
Range = tuple[float, float]

_LOG_RATIO = 200


def frame(figure: Figure, height: float, *, top: float, bottom: float) -> Axes:
    figure.set_size_inches(WIDTH / 72, (height + top + bottom) / 72)
    whole = height + top + bottom
    return figure.add_axes((2 / WIDTH, bottom / whole, 1 - 4 / WIDTH, height / whole))


def indent(axes: Axes, left: float) -> None:
    box = axes.get_position()
    axes.set_position((left / WIDTH, box.y0, box.x1 - left / WIDTH, box.height))


def is_drawable(value: float | None) -> bool:
    return value is not None and abs(value) <= LARGEST_DRAWN


def wants_log(values: Sequence[float]) -> bool:
    """They span decades, and would crowd the foot of an even scale."""
    if not values or min(values) < 1 / LARGEST_DRAWN:
        return False
    return max(values) > _LOG_RATIO * min(values) and sorted(values)[len(values) // 3] < max(values) / 10


def number_axis(
    axes: Axes, direction: Direction, values: Iterable[float], log: bool = False, whole: bool = False
) -> list[str]:
    """Fits the axis to the values, with room around them. It gives the labels of the ticks."""
    scaled = [math.log10(value) if log else value for value in values] or [0.0]
    low, high = min(scaled), max(scaled)
    room = (high - low) * 0.1 if high - low > max(abs(high) * 1e-11, 1e-200) else abs(high) * 0.1 or 1
    ends = low - room, high + room
    low, high = (10**end if log else end for end in ends)
    even = MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)
    locator = LogLocator(numticks=6) if log else even
    ticks = [float(tick) for tick in locator.tick_values(low, high) if low <= tick <= high]
    labels = _tick_labels(ticks)
    if direction == "x" and sum(len(label) + 2 for label in labels) * LETTER > WIDTH - 60:
        ticks, labels = ticks[::2], labels[::2]
    if direction == "x":  # a label at the very edge would be cut off
        labels = [
            label
            * (min(abs(at - end) for end in ends) / (ends[1] - ends[0]) * WIDTH > len(label) * LETTER / 2)
            for at, label in zip(map(math.log10, ticks) if log else ticks, labels, strict=True)
        ]
    axes.set(**{f"{direction}scale": "log" if log else "linear", f"{direction}lim": (low, high)})
    axis = axes.xaxis if direction == "x" else axes.yaxis
    axis.set_ticks(ticks, labels)
    axis.set_ticks([], minor=True)
    return labels


def _tick_labels(ticks: Sequence[float]) -> list[str]:
    nearly_zero = min((b - a for a, b in pairwise(ticks)), default=0) * 1e-6
    exact = [0.0 if abs(tick) < nearly_zero else tick for tick in ticks]
    return [number_label(tick) for tick in exact]


def number_label(value: float) -> str:
    text = f"{value:z,.13g}" if abs(value) < 1e7 else f"{float(f'{value:.13g}'):.13e}"
    digits, e, power = text.partition("e")
    if e:
        text = f"{digits.rstrip('0').rstrip('.') if '.' in digits else digits}e{int(power)}"
    return text.replace("-", "−")


def on_scale(axes: Axes, x: float) -> float:
    """What lies off the x axis, being infinite, is brought just within its end, to be seen whole."""
    (left, _), (right, _) = (axes.transAxes - axes.transData).transform([(0.02, 0), (0.98, 0)])
    return min(max(x, float(left)), float(right))


def fitted(label: str, width: int) -> str:
    """Cut in the middle, since the names of runs and models often differ only at their ends."""
    text = cell(label)
    if width_of(text) <= width:
        return text
    return cut(text, width // 2) + cut(text[::-1], width - width // 2 + 1)[-2::-1]


def edges_of(boundary: Boundary | None) -> list[float]:
    if boundary is None:
        return []
    radii = {-boundary.value, boundary.value} if boundary.absolute else {boundary.value}
    return sorted(boundary.centre + radius for radius in radii)


def falsifying_ranges(boundary: Boundary | None) -> list[Range]:
    """Where the comparison is true. For `=` and `!=` there is only the line."""
    if boundary is None or boundary.operator in ("=", "!=") or (boundary.absolute and boundary.value < 0):
        return []
    low, high = edges_of(boundary)[0], edges_of(boundary)[-1]
    if boundary.operator[0] == ">":
        return [(high, math.inf), *[(-math.inf, low)] * boundary.absolute]
    return [(low, high) if boundary.absolute else (-math.inf, low)]


def shade(axes: Axes, x: Range, y: Range, colour: str, gid: str) -> None:
    """The axes' limits must be set. It covers an earlier shade, since a blend of two is in no key."""
    (left, right), (low, high) = (
        [min(max(end, min(limits)), max(limits)) for end in ends]
        for ends, limits in ((x, axes.get_xlim()), (y, axes.get_ylim()))
    )
    axes.fill_between([left, right], low, high, color=PAPER, linewidth=0, zorder=0)
    axes.fill_between([left, right], low, high, color=colour, alpha=0.12, linewidth=0, zorder=0, gid=gid)


def draw_boundary(axes: Axes, direction: Direction, boundary: Boundary | None, span: Range) -> None:
    """`direction` is the axis that the boundary is a value of, and `span` its reach along the other."""
    for edge in edges_of(boundary):
        ends = ([edge, edge], span) if direction == "x" else (span, [edge, edge])
        axes.plot(*ends, color=RED, linewidth=1, dashes=(4, 3), zorder=1.8, gid="plot-boundary")
