"""What it costs to read an ARA into a store: at first, after a hand edit, and as the ARA grows."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from epistemic.model.kinds import TREE
from tests.bench.figures import Figure, at_most, beside, best_times, python
from tests.bench.generator import generate

SMALL, LARGE = 10_000, 100_000
ROUNDS = 2
ENTRIES = 30_000  # of each kind
NODES_IN_550_KB = 1660
LIBYAML = "import sys, yaml; yaml.load(open(sys.argv[1], 'rb'), yaml.CSafeLoader)"

# A process inherits its parent's peak memory, so a small one stands between the benchmark and the import.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
RSS_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def run(scratch: Path) -> Iterator[Figure]:
    yield after_a_hand_edit(scratch / "flat", "tree", "tree:\n")
    yield after_a_hand_edit(scratch / "nested", "tree under one root", "tree:\n- id: root\n  children:\n")
    yield from beside_libyaml(scratch)
    yield from growth(scratch)


def after_a_hand_edit(folder, shape, top):
    """Each edit adds a line near the top of the tree, so that nearly every node moves."""
    tree = generate(folder, 100, nodes=NODES_IN_550_KB).folder / TREE
    tree.write_text(tree.read_text().replace("tree:\n", top))
    edited = []

    def edit():
        edited.append(f"N{10 + len(edited)}")
        opening = f"  - id: {edited[-1]}\n"
        tree.write_text(tree.read_text().replace(opening, f"{opening}    status: open\n"))

    def ask():
        answer = python("-m", "epistemic", "query", "nodes where status = open", "--ara", folder, "--json")
        assert [row["id"] for row in json.loads(answer)["rows"]] == edited

    ask()
    _, first, warm = best_times(edit, ask, ask, rounds=15)
    what = f"The first answer after a one-line edit to a 550 KB {shape}, beside a warm one"
    return at_most(2.5, what, first, warm)


def beside_libyaml(scratch):
    folder = generate(scratch / "both", ENTRIES, nodes=ENTRIES).folder
    costs = [
        (*cost_of_import(folder, scratch / f"both-{round}.db"), *cost_of("-c", LIBYAML, folder / TREE))
        for round in range(ROUNDS)
    ]
    seconds, memory, peer_seconds, peer_memory = map(min, zip(*costs, strict=True))
    what = f"Importing {ENTRIES:,} claims and {ENTRIES:,} nodes, beside libyaml loading the tree"
    yield at_most(2.5, f"{what}: time", seconds, peer_seconds)
    yield beside(f"{what}: peak memory", memory, peer_memory, "MB")


def growth(scratch):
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
    return cost_of("-m", "epistemic", "import", ara, "--store", store)


def cost_of(*arguments):
    """The seconds and the peak megabytes of a new interpreter."""
    command = [sys.executable, *arguments]
    meter = subprocess.run([sys.executable, "-c", METER, *command], check=True, stdout=subprocess.PIPE)
    seconds, peak = map(float, meter.stdout.split())
    return seconds, peak / RSS_UNITS_PER_MB
