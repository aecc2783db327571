"""A clause with `confidence` beside the same clause without, over a million CSV rows.

Each runs in a new process, so that importing scipy counts. The cost is CPU time.
"""

import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from tests.bench.figures import Figure, at_most, python

ROWS = 1_000_000
MEANS = 'mean(loss where arm = "a") >= mean(loss where arm = "b")'
# A plain comparison of means is checked for noise too. Written with sums, it is not.
SUMS = 'sum(loss where arm = "a") / count(arm = "a") >= sum(loss where arm = "b") / count(arm = "b")'
CASES = {
    "Two means (Welch)": (MEANS, MEANS),
    "Two means, beside sums that get no check for noise": (MEANS, SUMS),
    "Pairs, in 20 groups": (f"{MEANS} paired by seed per size",) * 2,
    "A share (Wilson)": ("mean(loss > 4) > 0.5",) * 2,
    "A slope": ("slope(loss by size) > 0.1",) * 2,
    "A median (bootstrap)": ("median(loss) > 4",) * 2,
}


def run(scratch: Path) -> Iterator[Figure]:
    chance, table = random.Random(0), scratch / "runs.csv"
    with table.open("w") as out:
        out.write("size,seed,arm,loss\n")
        for n in range(ROWS):
            out.write(
                f"{n // 1000 % 20},{n // 2 % 500},{'ab'[n % 2]},{chance.gauss(3 + n % 2 / 10, 1):.4f}\n"
            )
    for what, (clause, plain) in CASES.items():
        rounds = [
            [float(python("-m", __name__, text, table)) for text in (f"{clause} with 95% confidence", plain)]
            for _ in range(3)
        ]
        yield at_most(1.5, what, *map(min, zip(*rounds, strict=True)))


if __name__ == "__main__":
    from tests.falsify.judging import verdict_of

    assert verdict_of(*sys.argv[1:]).verdict == "survived"
    print(time.process_time())
