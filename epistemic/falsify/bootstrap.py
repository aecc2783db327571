"""Resamples one group's units in DuckDB, so that any aggregate of the language can be bootstrapped."""

import math
from collections.abc import Sequence

from epistemic.falsify.bootstrap_intervals import BOOTSTRAP_SEED, Bootstrap, bootstrap_rounds
from epistemic.falsify.group_estimators import EstimationPlan
from epistemic.falsify.interval_decisions import corrected_level
from epistemic.importers.evidence.duckdb_connection import DuckDB

MOST_DRAWS = 200_000_000
"""In all the resamples of one clause. Its groups share them equally."""
_DRAWS_AT_ONCE = 4_000_000
_RANDOM = f"hash(((round + {BOOTSTRAP_SEED}) << 32) + draw)"
_ENOUGH_UNITS = 500
"""A resample of a larger side draws only about this many, and its error is scaled to the full size."""


def resample(
    database: DuckDB, plan: EstimationPlan, units: str, unsampled: Bootstrap, groups: int, level: float
) -> Sequence[float]:
    """The quantity on each resample, in rising order. Empty if that would take more than `MOST_DRAWS`.

    `units` is SQL for the group's units. Each side keeps its size, unless the quantity has a count or a sum.
    The units are numbered in the order of their values, so the order of the rows changes nothing.
    """
    estimate, fewest = unsampled.value, unsampled.fewest_units
    rounds = bootstrap_rounds(corrected_level(level, groups))
    columns = ", ".join(plan.all_columns)
    totals = plan.has_total
    side = "0" if totals else f"hash({', '.join(f'{c} IS NULL' for c in plan.sampled_columns)})"
    used = "true" if totals else " OR ".join(f"{c} IS NOT NULL" for c in plan.sampled_columns)
    in_order = f"SELECT {columns}, {side} AS side FROM {units} WHERE {used} ORDER BY side, {columns}"
    database.rows(
        f"CREATE OR REPLACE TABLE sample AS SELECT *, row_number() OVER () - 1 AS position FROM ({in_order})"
    )
    sides = database.rows("SELECT min(position), count(*) FROM sample GROUP BY side ORDER BY 1")
    fraction = 1.0 if totals else min(1.0, max(_ENOUGH_UNITS, 10 * fewest) / min(size for _, size in sides))
    draws = [(start, size, round(size * fraction)) for start, size in sides]
    each_round = sum(count for *_, count in draws)
    if each_round * rounds * groups > MOST_DRAWS:
        return []
    values, step = [], max(_DRAWS_AT_ONCE // each_round, 1)
    for first in range(0, rounds, step):
        picks = " UNION ALL ".join(
            f"SELECT round, {start} + ({_RANDOM} % {size})::BIGINT AS position "
            f"FROM range({first}, {min(first + step, rounds)}) AS a(round), "
            f"range({start}, {start + count}) AS b(draw)"
            for start, size, count in draws
        )
        values += database.rows(
            f"SELECT {plan.value} FROM ({picks}) JOIN sample USING (position) GROUP BY round"
        )
    if any(value is None for (value,) in values):  # the quantity is undefined on some samples like this one
        return [-math.inf, math.inf]
    return sorted(estimate + (value - estimate) * math.sqrt(fraction) for (value,) in values)
