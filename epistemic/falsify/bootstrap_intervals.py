"""The bootstrap's interval, from the values that `bootstrap.resample` gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from epistemic.falsify.intervals import ROUNDING_ERROR, Estimator, Interval, t_quantile_at_most

BOOTSTRAP_SEED = 0
FEWEST_BOOTSTRAP_UNITS = 30
"""Below this many units a side, the bootstrap covers too little. See docs/reference/coverage.md."""
_FEWEST_UNITS_PAST_A_QUANTILE = 15
_FEWEST_UNITS_FOR_A_SPREAD = 200


@dataclass(frozen=True)
class Bootstrap(Estimator):
    """Any other quantity, from its values on resamples of the units.

    No size makes this right for an extreme (min, max, argmax) or a count of distinct values.
    """

    count: int
    estimate: float
    resampled: Sequence[float]
    """Its value on each of `bootstrap_rounds` resamples, in rising order. Empty if it was not resampled."""
    quantile: float = 0.5
    """The quantile furthest from the median that the quantity uses: a tail needs more units."""
    uses_spread: bool = False
    """Whether the quantity uses `std`, which needs more units too."""
    projected_count: int | None = None

    method = "bootstrap"

    @property
    def value(self) -> float:
        return self.estimate

    @property
    def units(self) -> int:
        return self.projected_count or self.count

    @property
    def fewest_units(self) -> int:
        tail = max(min(self.quantile, 1 - self.quantile), ROUNDING_ERROR)
        fewest = _FEWEST_UNITS_FOR_A_SPREAD if self.uses_spread else FEWEST_BOOTSTRAP_UNITS
        return max(fewest, round(_FEWEST_UNITS_PAST_A_QUANTILE / tail))

    def with_units(self, units: int) -> "Bootstrap":
        return replace(self, projected_count=units)

    def exact_interval(self, level: float) -> Interval | None:
        """There is none. A fifth of the error rate makes up for the errors that fall mostly on one side."""
        return self.interval(1 - (1 - level) / 5)

    def _interval(self, alpha: float) -> Interval | None:
        """Percentiles, moved outward as t is from the normal: plain ones are too narrow on small samples."""
        if not len(self.resampled):
            return None
        n = self.count
        widened = math.sqrt(n / (n - 1)) * t_quantile_at_most(n - 1, alpha) if n > 1 else math.inf
        beyond = int(math.erfc(widened / math.sqrt(2)) / 2 * len(self.resampled))
        low, high = float(self.resampled[beyond]), float(self.resampled[-1 - beyond])
        if not ROUNDING_ERROR * abs(self.estimate) < high - low < math.inf:
            return None
        shrink = math.sqrt(n / self.units)
        return Interval(*(self.estimate + (end - self.estimate) * shrink for end in (low, high)))


def bootstrap_rounds(level: float) -> int:
    """How many resamples leave about ten beyond each end of an interval at this level."""
    return min(max(2000, math.ceil(20 / (1 - level))), 50_000)
