"""The charts of how an ARA grew, from `stats`."""

from datetime import date
from typing import NamedTuple

from epistemic.query.foresight.stats import Stats

WIDTH, HEIGHT = 280, 96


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
        return f"M0,{HEIGHT}" + "".join(f"H{point.x}V{point.y}" for point in self.points) + f"H{WIDTH}"


def curves_of(stats: Stats) -> list[Curve]:
    """One for each kind, on its own scale from zero. Periods lie as far apart as their dates."""
    if not stats.growth:
        return []
    days = _days([row["period"] for row in stats.growth])
    span = (days[-1] - days[0]) or 1
    xs = [round(WIDTH * (0.06 + 0.88 * (day - days[0]) / span), 1) for day in days]
    curves = []
    for kind, top in stats.growth[-1].items():
        if kind != "period":
            points = [
                Point(x, round(HEIGHT * (1 - row[kind] / top), 1), row["period"], row[kind])
                for x, row in zip(xs, stats.growth, strict=True)
            ]
            curves.append(Curve(kind, points, stats.undated.get(kind, 0)))
    return curves


def _days(periods: list[str]) -> list[int]:
    """A period is a day, a month or a year. If one is no real date, they are spaced evenly."""
    try:
        return [date.fromisoformat(f"{period}-01-01"[:10]).toordinal() for period in periods]
    except ValueError:
        return list(range(len(periods)))
