"""What all confidence intervals share: the `Estimator` interface, and the quantiles of t and the normal.

An interval is two-sided, and `level` is a fraction, such as 0.95. It is None where the sample is too small
for the method or does not vary. scipy is slow to import, so that waits until it is needed.
"""

import math
from abc import ABC, abstractmethod
from statistics import NormalDist
from typing import ClassVar, NamedTuple

ROUNDING_ERROR = 1e-12
"""A deviation this small beside the values comes from floating-point arithmetic, not from the data."""


class Interval(NamedTuple):
    low: float
    high: float


class Estimator(ABC):
    """One quantity, estimated from a sample by one method."""

    method: ClassVar[str]
    anytime_method: ClassVar[str | None] = None
    """The name of its confidence sequence, if it has one."""

    @property
    @abstractmethod
    def value(self) -> float:
        """The estimate."""

    @property
    @abstractmethod
    def units(self) -> int:
        """The number of independent units. With two sides, that of the smaller."""

    @property
    def fewest_units(self) -> int:
        """The smallest sample on which the method gives an interval."""
        return 2

    def interval(self, level: float, *, anytime: bool = False) -> Interval | None:
        """For one look at the data or, with `anytime`, for any number of looks as the data grows."""
        if self.units < self.fewest_units or not math.isfinite(self.value):
            return None
        return self._sequence(1 - level) if anytime else self._interval(1 - level)

    def exact_interval(self, level: float) -> Interval | None:
        """The interval that a final move needs. It is wider where the usual one errs too often."""
        return self.interval(level)

    def outer_interval(self, level: float) -> Interval | None:
        """One that contains `interval`, and for means needs no scipy."""
        return self.interval(level)

    @abstractmethod
    def with_units(self, units: int) -> "Estimator":
        """The same estimate and spread, as if from this many units a side."""

    @abstractmethod
    def _interval(self, alpha: float) -> Interval | None: ...

    def _sequence(self, alpha: float) -> Interval | None:
        return None


def failure_rate_at_most(trials: int) -> float:
    """The exact one-sided 95% bound on a failure rate, after this many independent trials with no failure."""
    return -math.expm1(math.log(0.05) / trials)


def around(centre: float, radius: float) -> Interval:
    return Interval(centre - radius, centre + radius)


def t_quantile(freedom: float, alpha: float) -> float:
    from scipy.special import stdtrit  # scipy.stats takes several times as long to import

    return -float(stdtrit(freedom, alpha / 2))


def t_quantile_at_most(freedom: float, alpha: float) -> float:
    """Wallace's bound (1959). At 95% it is within 0.1% of the quantile from 29 degrees of freedom up."""
    return math.sqrt(freedom * math.expm1(normal_quantile(alpha) ** 2 / (freedom - 0.5)))


def normal_quantile(alpha: float) -> float:
    return -NormalDist().inv_cdf(alpha / 2)
