"""One clause on a CSV file of two million rows, beside DuckDB by hand. Both are whole processes."""

import random
from collections.abc import Iterator
from pathlib import Path

from tests.bench.figures import Figure, at_most, best_times, python
from tests.bench.trackers import ara_with, validate

ROWS = 2_000_000
BY_HAND = """
import sys, duckdb
counts = "count(*) FILTER (arm = 'ema'), count(*) FILTER (arm = 'ema' AND loss > 7.999)"
print(*duckdb.execute(f"SELECT {counts} FROM read_csv(?)", sys.argv[1:]).fetchone())
"""


def run(scratch: Path) -> Iterator[Figure]:
    chance, path = random.Random(0), scratch / "steps.csv"
    with path.open("w") as out:
        out.write("run,arm,step,loss,acc\n")
        for row in range(ROWS):
            arm = ("base", "ema")[row // 1000 % 2]
            out.write(f"r{row // 1000},{arm},{row % 1000},{chance.uniform(2, 8):.4f},{chance.random():.4f}\n")
    ara, counts = ara_with('arm = "ema" but loss > 7.999', scratch), {}
    ours, theirs = best_times(
        lambda: counts.update(ours=validate(path, ara)),
        lambda: counts.update(theirs=list(map(int, python("-c", BY_HAND, path).split()))),
        rounds=3,
    )
    assert counts["ours"] == counts["theirs"], counts
    yield at_most(3, f"One clause on a CSV file of {ROWS:,} rows, beside DuckDB by hand", ours, theirs)
