"""How the cost of `epistemic import` grows with the ARA."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from tests.bench.figures import Figure, at_most
from tests.bench.generator import generate

SMALL, LARGE = 10_000, 100_000
ROUNDS = 2

# A process inherits its parent's peak memory, so a small one stands between the benchmark and the import.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
RSS_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def run(scratch: Path) -> Iterator[Figure]:
    costs = {claims: [] for claims in (10, SMALL, LARGE)}
    for claims in costs:
        generate(scratch / str(claims), claims, nodes=claims // 5, observations=claims // 20)
    for round in range(ROUNDS):
        for claims, seen in costs.items():
            seen.append(cost_of_import(scratch / str(claims), scratch / f"{claims}-{round}.db"))
    seconds = {claims: min(time for time, _ in seen) for claims, seen in costs.items()}
    memory = {claims: min(peak for _, peak in seen) for claims, seen in costs.items()}
    what = f"Importing {LARGE:,} claims, beside {SMALL:,}"
    yield at_most(
        12, f"{what}: time, less start-up", seconds[LARGE] - seconds[10], seconds[SMALL] - seconds[10]
    )
    yield at_most(12, f"{what}: peak memory", memory[LARGE], memory[SMALL], "MB")


def cost_of_import(ara, store):
    command = [sys.executable, "-m", "epistemic", "import", ara, "--store", store]
    meter = subprocess.run([sys.executable, "-c", METER, *command], check=True, stdout=subprocess.PIPE)
    seconds, peak = map(float, meter.stdout.split())
    return seconds, peak / RSS_UNITS_PER_MB
