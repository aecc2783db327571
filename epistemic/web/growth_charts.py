"""The charts of how an ARA grew, from `stats`."""

from collections import Counter, defaultdict
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from epistemic.query.foresight.stats import Stats
from epistemic.store.view import View
from epistemic.store.where import Where

WIDTH, HEIGHT = 280, 96

_FEW_PERIODS = 7
_YEAR_OPENING = "0000-01-01 00:00"


class Point(NamedTuple):
    x: float
    y: float
    period: str
    total: int


class Curve(NamedTuple):
    kind: str
    points: list[Point]
    undated: int

    @property
    def path(self) -> str:
        """A total holds until the next period, so it is drawn in steps."""
        heights = {point.x: point.y for point in self.points}
        return f"M0,{HEIGHT}" + "".join(f"H{x}V{y}" for x, y in heights.items()) + f"H{WIDTH}"


def curves_of(view: View, stats: Stats) -> list[Curve]:
    """One for each kind. Agents do much in a day, so a few days are drawn by the clock, where it is told."""
    if not stats.growth:
        return []
    timed = _totals_by_minute(view) if len(stats.growth) <= _FEW_PERIODS else {}
    curves = []
    for kind, top in stats.growth[-1].items():
        if kind != "period":
            totals = timed.get(kind, {})
            if max(totals.values(), default=0) != top:  # some have only a day
                totals = {row["period"]: row[kind] for row in stats.growth}
            curves.append(Curve(kind, _points(totals), stats.undated.get(kind, 0)))
    return curves


def _totals_by_minute(view: View) -> dict[str, dict[str, int]]:
    added: dict[str, Counter[str]] = defaultdict(Counter)
    timed = Where(("node", "observation", "prediction"), has=("timestamp",))
    for kind, type, time, count in view.count_by(("kind", "type", "minute"), timed):
        if time[13:14] != ":":
            continue
        minute = time.replace("T", " ")
        added[kind][minute] += count
        if (kind, type) == ("node", "dead_end"):
            added[type][minute] += count
    return {
        kind: dict(zip(sorted(counts), accumulate(counts[minute] for minute in sorted(counts)), strict=True))
        for kind, counts in added.items()
    }


def _points(totals: dict[str, int]) -> list[Point]:
    """Totals rise from zero. Periods lie as far apart as their dates, or evenly if one is no real date."""
    try:
        starts = [datetime.fromisoformat(period + _YEAR_OPENING[len(period) :]) for period in totals]
        times = [(start - starts[0]).total_seconds() for start in starts]
    except ValueError:
        times = list(range(len(totals)))
    span, top = times[-1] or 1, max(totals.values())
    return [
        Point(
            round(WIDTH * (0.06 + 0.88 * time / span), 1), round(HEIGHT * (1 - total / top), 1), period, total
        )
        for time, (period, total) in zip(times, totals.items(), strict=True)
    ]
