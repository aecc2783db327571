"""Draws each kind of plot. Titles, the names of axes and the key are left to the page, where they wrap."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from string import ascii_uppercase
from typing import Any, NamedTuple

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epistemic.export.table_rendering import cell, width_of
from epistemic.falsify.interval_decisions import Boundary
from epistemic.falsify.plots import Bars, Intervals, Plot, Point, Role, Scatter, Strips
from epistemic.model.text import counted
from epistemic.web.inline_svg import AMBER, BLUE, GREEN, INK, PAPER, RED, RULE, SOFT, VIOLET, inline_svg
from epistemic.web.plot_axes import (
    LETTER,
    WIDTH,
    Range,
    draw_boundary,
    edges_of,
    falsifying_ranges,
    fitted,
    frame,
    indent,
    is_drawable,
    number_axis,
    number_label,
    on_scale,
    shade,
    wants_log,
)

_EVERYWHERE = (-math.inf, math.inf)
_CROWD = 150  # more points than this are drawn smaller
_GOLDEN = (5**0.5 - 1) / 2
_LINE = 14
_LETTERS_IN_A_LINE = int((WIDTH - 12) / LETTER)


class Mark(NamedTuple):
    """A shape as well as a colour. `name` is its symbol in the key."""

    name: str
    marker: str
    colour: str
    size: float = 7
    is_hollow: bool = False


_CROSS, _DISC = Mark("cross", "X", RED, 9.5), Mark("disc", "o", GREEN)
_OUTCOMES = {"falsified": _CROSS, "survived": _DISC, "inconclusive": Mark("ring", "o", AMBER, 7, True)}
_ROLES: dict[Role, tuple[Mark, str, str]] = {
    "failed": (_CROSS, "counterexample", ""),
    "passed": (_DISC, "trial", " passed"),
    "failed beyond": (Mark("faint-cross", "x", SOFT, 6, True), "counterexample", " beyond the scope"),
    "beyond": (Mark("faint-ring", "o", SOFT, 5.5, True), "row", " beyond the scope"),
}
_SIDES = (
    Mark("side0", "o", BLUE, 6.5),
    Mark("side1", "D", VIOLET, 5.5),
    Mark("side2", "s", INK, 5.5),
    Mark("side3", "^", SOFT, 7),
)


class Drawing(NamedTuple):
    title: str
    x_label: str
    y_label: str | None
    svg: Markup
    key: list[tuple[str, str]]
    """The name of each symbol, and what it means."""
    notes: list[str]


@lru_cache(maxsize=256)
def drawing_of(plot: Plot) -> Drawing:
    if isinstance(plot, Scatter):
        return _scatter(plot)
    if isinstance(plot, Strips):
        key = [(mark.name, side) for mark, side in zip(_SIDES, plot.sides, strict=False) if plot.sides[1:]]
        svg = inline_svg(partial(_draw_strips, plot), cell(f"{plot.title}: {plot.x_label}"))
        notes = [*plot.notes, *_hidden([point for point in plot.points if point.line is not None])]
        return Drawing(plot.title, _scaled(plot.x_label, [p.x for p in plot.points]), None, svg, key, notes)
    if isinstance(plot, Bars):
        words = "; ".join(f"{bar.label}: {bar.counterexamples} of {bar.trials} failed" for bar in plot.bars)
        key = [("failed-bar", "counterexamples")] * any(bar.counterexamples for bar in plot.bars)
        svg = inline_svg(partial(_draw_bars, plot), cell(words))
        return Drawing(plot.title, "trials", None, svg, [*key, ("passed-bar", "passed")], list(plot.notes))
    outcomes = {row.outcome for row in plot.rows}
    key = [(mark.name, outcome) for outcome, mark in _OUTCOMES.items() if outcome in outcomes]
    words = "; ".join(f"{row.label} {row.figures}, {row.outcome}".strip() for row in plot.rows)
    svg = inline_svg(partial(_draw_intervals, plot), cell(f"{plot.x_label}: {words}"))
    key += _boundary_key(plot.boundary, plot.boundary_decides)
    return Drawing(plot.title, _scaled(plot.x_label, _ends(plot)), None, svg, key, list(plot.notes))


def _scaled(label: str, values: Sequence[float]) -> str:
    return label + " (log scale)" * wants_log(values)


def _hidden(points: Sequence[Point]) -> list[str]:
    """A note on ties, among points that are not spread."""
    tied = len(points) - len({point._replace(line=None) for point in points})
    return [f"Hidden behind an equal value: {counted(tied, 'point')}."] * bool(tied)


def _boundary_key(boundary: Boundary | None, decides: bool) -> list[tuple[str, str]]:
    if boundary is None:
        return []
    edges = " and ".join(map(number_label, edges_of(boundary)))
    if not decides:
        return [("boundary", f"{edges}, one of the clause’s bounds")]
    if not falsifying_ranges(boundary):
        return [("boundary", f"falsified {'at' if boundary.operator == '=' else 'off'} {edges}")]
    above, inclusive = boundary.operator[0] == ">", "at or " * boundary.operator.endswith("=")
    if len(edges_of(boundary)) > 1:
        return [("region", f"falsified {'outside' if above else 'between'} {edges}")]
    side = "away from" if boundary.absolute and above else "above" if above else "below"
    return [("region", f"falsified {inclusive}{side} {edges}")]


def _mark(
    axes: Axes, mark: Mark, places: Sequence[tuple[float, float]], gid: str, small: bool = False
) -> None:
    style: dict[str, Any] = {"markerfacecolor": mark.colour, "markeredgecolor": PAPER, "markeredgewidth": 0.6}
    if mark.is_hollow:
        style = {"markerfacecolor": PAPER, "markeredgecolor": mark.colour, "markeredgewidth": 1.2}
    size = mark.size * (0.72 if small else 1)
    if places:
        zorder = 5 if mark is _CROSS else 3 if mark.colour == SOFT else 4
        xs, ys = zip(*places, strict=True)
        axes.plot(
            xs,
            ys,
            linestyle="",
            marker=mark.marker,
            markersize=size,
            zorder=zorder,
            gid=f"plot-{gid}",
            **style,
        )


def _join(axes: Axes, places: Iterable[tuple[int | None, float, float]]) -> None:
    lines: dict[int | None, list[tuple[float, float]]] = {}
    for line, x, y in places:
        lines.setdefault(line, []).append((x, y))
    lines.pop(None, None)
    path = [place for line in lines.values() for place in (*line, (math.nan, math.nan))]
    if path:
        axes.plot(*zip(*path, strict=True), color=SOFT, linewidth=0.8, alpha=0.45, zorder=2)


def _scattered(n: int) -> float:
    """From -0.5 to 0.5, starting at 0, and evenly spread for any run of `n`."""
    return (n * _GOLDEN + 0.5) % 1 - 0.5


# Trials against a column


def _scatter(plot: Scatter) -> Drawing:
    key, notes = [], list(plot.notes)
    for role, total in plot.totals:
        if role == "run":
            sides = plot.sides or [counted(total, "row")]
            key += [(mark.name, side) for mark, side in zip(_SIDES, sides, strict=False)]
        else:
            mark, noun, rest = _ROLES[role]
            key.append((mark.name, counted(total, noun) + rest))
    totals = dict(plot.totals)
    if len(plot.points) < sum(totals.values()):
        failed, drawn = totals.get("failed", 0), sum(point.role == "failed" for point in plot.points)
        kept = "every counterexample" if drawn == failed else f"{drawn:,} of the counterexamples"
        share = f"A sample: {len(plot.points):,} of {sum(totals.values()):,} are drawn"
        notes.append(f"{share}, with {kept}." if failed else f"{share}.")
    if plot.y_label and not all(is_drawable(point.y) for point in plot.points):
        notes.append("Values that are missing or infinite are drawn off the scale.")
    if plot.y_label and (not plot.categories or any(point.line is not None for point in plot.points)):
        notes += _hidden(plot.points)
    description = cell(f"{plot.title}: {', '.join(words for _, words in key)}")
    key += _boundary_key(plot.boundary, plot.boundary_decides)
    key += [("scope", f"{plot.x_label} in scope")] * bool(plot.scope)
    if not _fit_side_by_side(plot.categories):
        letters = tuple(ascii_uppercase[: len(plot.categories)])
        key += [("", f"{a}: {fitted(name, 76)}") for a, name in zip(letters, plot.categories, strict=True)]
        plot = plot._replace(categories=letters)
    svg = inline_svg(partial(_draw_scatter, plot), description)
    y_label = plot.y_label and _scaled(plot.y_label, _heights(plot))
    x_label = plot.x_label if plot.categories else _scaled(plot.x_label, [p.x for p in plot.points])
    return Drawing(plot.title, x_label, y_label, svg, key, notes)


def _fit_side_by_side(labels: Sequence[str]) -> bool:
    widths = [width_of(cell(label)) for label in labels]
    pairs = pairwise([*widths[:1], *widths, *widths[-1:]])
    return all(((a + b) / 2 + 0.5) * len(labels) * LETTER <= WIDTH - 40 for a, b in pairs)


def _heights(plot: Scatter) -> list[float]:
    return [p.y for p in plot.points if p.y is not None and is_drawable(p.y)] + edges_of(plot.boundary)


def _draw_scatter(plot: Scatter, figure: Figure) -> None:
    axes = frame(figure, 170 if plot.y_label else 80, top=6, bottom=20)
    ys, labels = _place_heights(axes, plot) if plot.y_label else _place_in_lanes(axes, plot)
    indent(axes, max(map(len, labels), default=0) * LETTER + 10)
    axes.grid(axis="y")
    xs = _place_across(axes, plot)
    for stretch in _merged(plot.scope):
        shade(axes, stretch, _EVERYWHERE, BLUE, "plot-scope")
    for heights in falsifying_ranges(plot.boundary) if plot.boundary_decides else ():
        for stretch in _merged(plot.scope) or [_EVERYWHERE]:
            shade(axes, stretch, heights, RED, "plot-region")
    draw_boundary(axes, "y", plot.boundary, axes.get_xlim())
    is_joined = any(point.line is not None for point in plot.points)
    placed = list(zip(plot.points, xs, ys, strict=True))
    _join(axes, sorted(((p.line, x, y) for p, x, y in placed if is_drawable(p.y)), key=lambda each: each[1]))
    for role, side in dict.fromkeys((point.role, point.side) for point in plot.points):
        places = [(x, y) for point, x, y in placed if (point.role, point.side) == (role, side)]
        mark = _SIDES[side] if role == "run" else _ROLES[role][0]
        is_crowded = len(placed) > _CROWD or (role != "failed" and is_joined)
        _mark(axes, mark, places, role.replace(" ", "-"), is_crowded)


def _place_heights(axes: Axes, plot: Scatter) -> tuple[list[float], list[str]]:
    """What is missing or infinite gets a lane of its own: below the scale if negative, or else above."""
    heights = _heights(plot)
    log = wants_log(heights)
    labels = number_axis(axes, "y", heights, log)
    ticks, limits, lanes = list(axes.get_yticks()), list(axes.get_ylim()), {}
    low, high = (math.log10(end) if log else end for end in limits)

    def lane_of(y: float | None) -> str:
        return "missing" if y is None else "−∞" if y < 0 else "∞"

    for name in sorted({lane_of(p.y) for p in plot.points if not is_drawable(p.y)}, reverse=True):
        end = 0 if name == "−∞" else 1
        step = (high - low) * 0.07 * (1 if end else -1)
        lanes[name] = limits[end] * 10**step if log else limits[end] + step
        limits[end] = lanes[name] * 10**step if log else lanes[name] + step
    axes.set_yticks([*ticks, *lanes.values()], [*labels, *lanes])
    axes.set_ylim(limits[0], limits[1])
    ys = [p.y if p.y is not None and is_drawable(p.y) else lanes[lane_of(p.y)] for p in plot.points]
    return ys, [*labels, *lanes]


def _place_in_lanes(axes: Axes, plot: Scatter) -> tuple[list[float], list[str]]:
    axes.set_yticks([0, 1], labels := ["passed", "failed"])
    axes.set_ylim(-0.5, 1.5)
    spread = 0.6 * (len(plot.points) > 30)
    return [
        p.role.startswith("failed") + spread * _scattered(n * n) for n, p in enumerate(plot.points)
    ], labels


def _place_across(axes: Axes, plot: Scatter) -> list[float]:
    """The points of one category are spread a little, so that they hide one another less."""
    xs = [point.x for point in plot.points]
    if not plot.categories:
        number_axis(axes, "x", xs, wants_log(xs), whole=all(x == round(x) for x in xs))
        return xs
    axes.set_xticks(range(len(plot.categories)), list(map(cell, plot.categories)))
    axes.set_xlim(-0.5, len(plot.categories) - 0.5)
    if any(point.line is not None for point in plot.points):
        return xs
    return _spread(plot.points, len(plot.sides) or 1)


def _spread(points: Sequence[Point], sides: int) -> list[float]:
    seen: dict[tuple[float, int], int] = {}
    xs, width = [], 0.7 / sides
    for point in points:
        n = seen[point.x, point.side] = seen.get((point.x, point.side), -1) + 1
        xs.append(point.x + width * (point.side - (sides - 1) / 2 + 0.7 * _scattered(n)))
    return xs


def _merged(stretches: Sequence[Range]) -> list[Range]:
    merged: list[Range] = []
    for low, high in stretches:
        merged.append((merged.pop()[0] if merged and merged[-1][1] == low else low, high))
    return merged


# A row for each group


def _rows_frame(figure: Figure, rows: int, row_height: float) -> Axes:
    """Row n reaches from n down to n + 1."""
    axes = frame(figure, rows * row_height, top=2, bottom=20)
    axes.set_yticks([])
    axes.set_ylim(rows, 0)
    for row in range(1, rows):
        axes.axhline(row, color=RULE, linewidth=0.6)
    return axes


def _write(axes: Axes, row: int, text: str, at_right: bool = False, line: int = 0) -> None:
    axes.annotate(
        text,
        (int(at_right), row),
        xytext=(-4 if at_right else 4, -13 - _LINE * line),
        xycoords=axes.get_yaxis_transform(),
        textcoords="offset points",
        horizontalalignment="right" if at_right else "left",
        color=SOFT if at_right else INK,
    )


def _ends(plot: Intervals) -> list[float]:
    ends = [x for row in plot.rows for x in (row.value, row.low, row.high)]
    return [x for x in ends if x is not None and is_drawable(x)] + (edges_of(plot.boundary) or [0.0])


def _draw_intervals(plot: Intervals, figure: Figure) -> None:
    wraps = any(width_of(cell(row.label) + row.figures) > _LETTERS_IN_A_LINE for row in plot.rows)
    height = (40 if len(plot.rows) > 1 else 56) + _LINE * wraps
    axes = _rows_frame(figure, len(plot.rows), height)
    number_axis(axes, "x", _ends(plot), wants_log(_ends(plot)))
    left, right = axes.get_xlim()
    for n, row in enumerate(plot.rows):
        band = (n + (19 + _LINE * wraps) / height, n + 0.94)  # clear of the row's words
        for stretch in falsifying_ranges(plot.boundary) if plot.boundary_decides else ():
            shade(axes, stretch, band, RED, "plot-region")
        draw_boundary(axes, "x", plot.boundary, band)
        mark, y = _OUTCOMES.get(row.outcome, _ROLES["beyond"][0]), sum(band) / 2
        _write(axes, n, fitted(row.label, _LETTERS_IN_A_LINE))
        _write(axes, n, row.figures, at_right=True, line=wraps)
        if row.low is not None and row.high is not None:
            line = [max(row.low, left), min(row.high, right)]
            axes.plot(
                line, [y, y], color=mark.colour, linewidth=2, solid_capstyle="butt", gid="plot-interval"
            )
        if row.value is not None:
            outcome = row.outcome if row.outcome in _OUTCOMES else "other"
            _mark(axes, mark, [(on_scale(axes, row.value), y)], outcome)


def _draw_bars(plot: Bars, figure: Figure) -> None:
    axes = _rows_frame(figure, len(plot.bars), 38)
    most = max(1, *(bar.trials for bar in plot.bars))
    number_axis(axes, "x", [0, most], whole=True)
    axes.set_xlim(-most * 0.012, most * 1.1)
    for n, (label, trials, failed) in enumerate(plot.bars):
        _write(axes, n, fitted(label, _LETTERS_IN_A_LINE // 2))
        _write(axes, n, f"{failed:,} of {trials:,} failed", at_right=True)
        axes.barh(n + 0.68, trials, 0.28, color=GREEN, alpha=0.45, linewidth=0)
        if failed:  # one in a million must still be seen
            axes.barh(n + 0.68, max(failed, most / 150), 0.28, color=RED, linewidth=0)


def _draw_strips(plot: Strips, figure: Figure) -> None:
    heading, lane = 18 if any(plot.groups) else 4, 16 if len(plot.groups) > 1 else 30
    height = heading + lane * len(plot.sides) + 4
    axes = _rows_frame(figure, len(plot.groups), height)
    xs = [point.x for point in plot.points]
    number_axis(axes, "x", xs, wants_log(xs))
    axes.grid(axis="x")
    for n, group in enumerate(plot.groups):
        _write(axes, n, fitted(group, _LETTERS_IN_A_LINE))
    is_paired = any(point.line is not None for point in plot.points)
    placed = [
        (p, (p.y or 0) + (heading + lane * (p.side + 0.5 + 0.55 * _scattered(n) * (not is_paired))) / height)
        for n, p in enumerate(plot.points)
    ]
    _join(axes, ((point.line, point.x, y) for point, y in placed))
    for side, mark in enumerate(_SIDES):
        _mark(
            axes,
            mark,
            [(point.x, y) for point, y in placed if point.side == side],
            "run",
            len(placed) > _CROWD,
        )
