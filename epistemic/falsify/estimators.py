"""The estimators that have a formula: for means, shares, slopes and correlations."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from epistemic.falsify.intervals import (
    ROUNDING_ERROR,
    Estimator,
    Interval,
    around,
    normal_quantile,
    t_quantile,
    t_quantile_at_most,
)

_MIXTURE_PRECISION = 1.0
"""The constant c of the Gaussian-mixture t-test (Wang and Ramdas, 2023)."""
_Side = TypeVar("_Side", "OneMean", "OneShare")


class _Means(Estimator):
    """An estimate whose error follows Student's t."""

    @property
    @abstractmethod
    def _error_and_freedom(self) -> tuple[float, float] | None:
        """The standard error and its degrees of freedom. None if the values do not vary."""

    def outer_interval(self, level: float) -> Interval | None:
        return self._t_interval(1 - level, t_quantile_at_most) if self.units >= self.fewest_units else None

    def _interval(self, alpha: float) -> Interval | None:
        return self._t_interval(alpha, t_quantile)

    def _t_interval(self, alpha: float, quantile: Callable[[float, float], float]) -> Interval | None:
        if not (found := self._error_and_freedom):
            return None
        error, freedom = found
        return around(self.value, quantile(freedom, alpha) * error)


@dataclass(frozen=True)
class OneMean(_Means):
    """A mean, or the mean of the differences within pairs."""

    count: int
    mean: float
    variance: float
    """The sample variance, with `count - 1` as its divisor. Give 0 for a single unit."""
    magnitude: float = 0.0
    """For differences, how large the subtracted values were: their rounding error is no variance."""

    method = "Student's t"
    anytime_method = "Gaussian-mixture t sequence"

    @property
    def value(self) -> float:
        return self.mean

    @property
    def units(self) -> int:
        return self.count

    @property
    def varies(self) -> bool:
        rounding = ROUNDING_ERROR * max(abs(self.mean), abs(self.magnitude))
        return rounding < math.sqrt(max(self.variance, 0)) < math.inf

    def with_units(self, units: int) -> "OneMean":
        return replace(self, count=units)

    @property
    def _error_and_freedom(self) -> tuple[float, float] | None:
        return (math.sqrt(self.variance / self.count), self.count - 1) if self.varies else None

    def _sequence(self, alpha: float) -> Interval | None:
        """The boundaries at which the mixture's e-value stays under 1 / alpha, solved in closed form."""
        n, c = self.count, _MIXTURE_PRECISION
        threshold = -math.expm1(math.log(alpha**2 * c / (n + c)) / n) * (n + c)
        if not self.varies or threshold >= n:  # so few units can't reach 1 / alpha at any boundary
            return None
        return around(self.mean, math.sqrt(threshold * (n - 1) * self.variance / (n * (n - threshold))))


@dataclass(frozen=True)
class _Difference(Estimator, Generic[_Side]):
    """The estimate from one sample, less that from another, independent sample."""

    left: _Side
    right: _Side

    @property
    def value(self) -> float:
        return self.left.value - self.right.value

    @property
    def units(self) -> int:
        return min(self.left.count, self.right.count)

    def with_units(self, units: int) -> Estimator:
        return type(self)(*(side.with_units(max(units, side.count)) for side in (self.left, self.right)))


class TwoMeans(_Difference[OneMean], _Means):
    """The difference of two independent means, whose variances may differ."""

    method = "Welch's t"

    @property
    def _error_and_freedom(self) -> tuple[float, float] | None:
        sides = (self.left, self.right)
        squared_error = sum(side.variance / side.count for side in sides)
        if not any(side.varies for side in sides) or not 0 < squared_error < math.inf:
            return None
        freedom = 1 / sum((s.variance / s.count / squared_error) ** 2 / (s.count - 1) for s in sides)
        return math.sqrt(squared_error), freedom


@dataclass(frozen=True)
class OneShare(Estimator):
    """The share of units of which something is true. All or none of them still gives an interval."""

    count: int
    hits: float

    method = "Wilson"
    anytime_method = "beta-mixture sequence"

    @property
    def value(self) -> float:
        return self.hits / self.count if self.count else math.nan

    @property
    def units(self) -> int:
        return self.count

    def with_units(self, units: int) -> "OneShare":
        return OneShare(units, self.value * units)

    def exact_interval(self, level: float) -> Interval | None:
        """Clopper–Pearson."""
        from scipy.special import betaincinv

        if self.count < self.fewest_units:
            return None
        tail, hits, misses = (1 - level) / 2, self.hits, self.count - self.hits
        return Interval(
            float(betaincinv(hits, misses + 1, tail)) if hits else 0.0,
            float(betaincinv(hits + 1, misses, 1 - tail)) if misses else 1.0,
        )

    def _interval(self, alpha: float) -> Interval:
        n, share, z = self.count, self.value, normal_quantile(alpha)
        centre = (self.hits + z * z / 2) / (n + z * z)
        radius = z * math.sqrt(n * share * (1 - share) + z * z / 4) / (n + z * z)
        return Interval(centre - radius if share > 0 else 0.0, centre + radius if share < 1 else 1.0)

    def _sequence(self, alpha: float) -> Interval:
        """The shares whose likelihood is at least alpha times its mean under a uniform prior (Robbins)."""
        hits, misses = self.hits, self.count - self.hits
        mean_likelihood = math.lgamma(hits + 1) + math.lgamma(misses + 1) - math.lgamma(self.count + 2)

        def is_plausible(share: float) -> bool:
            return hits * math.log(share) + misses * math.log1p(-share) > mean_likelihood + math.log(alpha)

        return Interval(
            _edge(is_plausible, self.value, 0.0) if hits else 0.0,
            _edge(is_plausible, self.value, 1.0) if misses else 1.0,
        )


class TwoShares(_Difference[OneShare]):
    """The difference of two independent shares."""

    method = "Newcombe"

    def exact_interval(self, level: float) -> Interval | None:
        """Newcombe's construction, on the two Clopper–Pearson intervals."""
        return self._combined(self.left.exact_interval(level), self.right.exact_interval(level))

    def _interval(self, alpha: float) -> Interval | None:
        return self._combined(self.left.interval(1 - alpha), self.right.interval(1 - alpha))

    def _combined(self, left: Interval | None, right: Interval | None) -> Interval | None:
        if left is None or right is None:
            return None
        return Interval(
            self.value - math.hypot(self.left.value - left.low, right.high - self.right.value),
            self.value + math.hypot(left.high - self.left.value, self.right.value - right.low),
        )


@dataclass(frozen=True)
class _TwoColumns(Estimator):
    """A summary of (x, y) points. The variances and the covariance all have the same divisor."""

    count: int
    x_variance: float
    y_variance: float
    covariance: float

    @property
    def units(self) -> int:
        return self.count

    def with_units(self, units: int) -> Estimator:
        return replace(self, count=units)

    @property
    def _correlation(self) -> float:
        spread = math.sqrt(self.x_variance) * math.sqrt(self.y_variance)
        return max(-1.0, min(1.0, self.covariance / spread)) if 0 < spread < math.inf else math.nan

    @property
    def _scatters(self) -> bool:
        """Points on an exact line show no noise to estimate."""
        return 1 - self._correlation**2 > ROUNDING_ERROR


class Slope(_TwoColumns):
    """The slope of y on x."""

    method = "least squares"
    fewest_units = 3

    @property
    def value(self) -> float:
        return self.covariance / self.x_variance if self.x_variance > 0 else math.nan

    def _interval(self, alpha: float) -> Interval | None:
        if not self._scatters:
            return None
        freedom = self.count - 2
        error = math.sqrt((1 - self._correlation**2) * self.y_variance / self.x_variance / freedom)
        return around(self.value, t_quantile(freedom, alpha) * error)


class Correlation(_TwoColumns):
    """Pearson's correlation."""

    method = "Fisher's z"
    fewest_units = 4

    @property
    def value(self) -> float:
        return self._correlation

    def _interval(self, alpha: float) -> Interval | None:
        if not self._scatters:
            return None
        low, high = around(math.atanh(self.value), normal_quantile(alpha) / math.sqrt(self.count - 3))
        return Interval(math.tanh(low), math.tanh(high))


def _edge(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Where `holds` stops being true between two points, by bisection."""
    for _ in range(45):
        middle = (inside + outside) / 2
        if middle in (inside, outside):
            break
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return outside
