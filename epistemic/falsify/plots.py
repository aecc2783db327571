"""What the plots of a verdict show, as data. `epistemic.web` draws them."""

from typing import Literal, NamedTuple, TypeAlias

from epistemic.falsify.interval_decisions import Boundary

Role: TypeAlias = Literal["failed", "passed", "failed beyond", "beyond", "run"]
"""`beyond` is beyond the scope. A `run` is no trial by itself."""


class Point(NamedTuple):
    x: float
    """On an axis of categories, the position of its category."""
    y: float | None
    """None if it is missing. It may be infinite."""
    role: Role
    side: int = 0
    """For a run, its position among the plot's `sides`."""
    line: int | None = None
    """Points that share it are joined, as the steps of one run are, or the two sides of a pair."""


class Scatter(NamedTuple):
    """Trials or runs, against one column."""

    title: str
    x_label: str
    y_label: str | None
    """None if the clause compares no number. Counterexamples are then set above the other trials."""
    points: tuple[Point, ...]
    totals: tuple[tuple[Role, int], ...]
    """How many there are of each role, whether drawn or not."""
    categories: tuple[str, ...] = ()
    scope: tuple[tuple[float, float], ...] = ()
    """The stretches of x that the scope allows."""
    boundary: Boundary | None = None
    boundary_decides: bool = True
    """False if the clause has other tests, so that crossing the boundary need not falsify it."""
    sides: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class IntervalRow(NamedTuple):
    label: str
    figures: str
    outcome: str
    value: float | None = None
    low: float | None = None
    high: float | None = None


class Intervals(NamedTuple):
    """A row for each group, or for each recording."""

    title: str
    x_label: str
    rows: tuple[IntervalRow, ...]
    boundary: Boundary | None = None
    boundary_decides: bool = True
    notes: tuple[str, ...] = ()


class Strips(NamedTuple):
    """The units behind an aggregate. A point's y is the position of its group, and its x is its value."""

    title: str
    x_label: str
    groups: tuple[str, ...]
    sides: tuple[str, ...]
    points: tuple[Point, ...]
    notes: tuple[str, ...] = ()


class Bar(NamedTuple):
    label: str
    trials: int
    counterexamples: int


class Bars(NamedTuple):
    """The counts of each recording."""

    title: str
    bars: tuple[Bar, ...]
    notes: tuple[str, ...] = ()


Plot: TypeAlias = Scatter | Intervals | Strips | Bars

MOST_ROWS = 16
"""Of an `Intervals`."""
LARGEST_DRAWN = 1e100
"""A greater number is drawn as if it were infinite."""
