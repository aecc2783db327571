"""`which claims depend on …` beside ladybug, pyoxigraph and networkx, on the same graphs."""

import csv
import gc
import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import epistemic
from epistemic.model.kinds import CLAIMS
from tests.bench import graph_stores
from tests.bench.figures import Figure, at_most, beside, best_times, python
from tests.bench.generator import generate
from tests.bench.graph_stores import COLUMNS, PEERS, Ladybug, Oxigraph

DATABASES = ("ladybug", "ladybug without `via`", "pyoxigraph")


def run(scratch: Path) -> Iterator[Figure]:
    return among(100_000, scratch)


def among(claims, folder):
    ara = generate(folder / "ara", claims, terse=True)
    write_tables(ara.folder / CLAIMS, folder)
    Ladybug.load(folder)
    Oxigraph.load(folder)
    yield from one_shot(
        ara.folder, folder, ara.with_dependents[50], f"among {claims:,} claims"
    )  # fills our cache
    with epistemic.open(ara.folder) as store:
        for name, peer in PEERS.items():
            yield from warm(store, name, peer(folder), ara.with_dependents, f"of {claims:,} claims")


def write_tables(claims_file, folder):
    """The peers' input is read without this project's reader, so that their rows are a check on ours."""
    with (
        claims_file.open(encoding="utf-8") as lines,
        (folder / "claims.csv").open("w", encoding="utf-8", newline="") as claims,
        (folder / "dependencies.csv").open("w", encoding="utf-8", newline="") as dependencies,
    ):
        for number, line in enumerate(lines, 1):
            label, _, value = line.strip().partition(": ")
            if label.startswith("## "):
                id, title, start = label[3:], value, number
            elif label == "- **Status**":
                csv.writer(claims).writerow((id, "claim", title, value, CLAIMS, start))
            elif label == "- **Dependencies**":
                csv.writer(dependencies).writerows((id, premise) for premise in re.findall(r"\w+", value))


def same_rows(ours, theirs):
    """But for `via`: of several shortest chains, each may choose its own."""
    keys = (*COLUMNS, "depth")
    ours, theirs = [tuple(map(row.get, keys)) for row in ours], [tuple(row[: len(keys)]) for row in theirs]
    if len(theirs[0]) == len(COLUMNS):
        return sorted(row[:-1] for row in ours) == sorted(theirs)
    return ours == theirs


def warm(store, name, peer, with_dependents, among):
    for dependents, claim in with_dependents.items():
        ours, theirs = (
            partial(store.query, f"which claims depend on {claim}"),
            partial(peer.dependents, claim),
        )
        assert len(ours()) == dependents and same_rows(ours(), theirs())
        gc.collect()
        what = f"Warm, {dependents:,} {among}, beside {name}"
        yield (partial(at_most, 1) if name in DATABASES else beside)(
            what, *best_times(ours, theirs, rounds=40)
        )


def one_shot(ara, folder, claim, among):
    ours = partial(
        python, "-m", "epistemic", "query", f"which claims depend on {claim}", "--ara", ara, "--json"
    )
    for name, rounds in (("ladybug", 15), ("pyoxigraph", 15), ("networkx", 1)):
        theirs = partial(python, graph_stores.__file__, name, folder, claim)
        assert same_rows(json.loads(ours())["rows"], json.loads(theirs()))
        what = f"One-shot {among}, beside {name}"
        yield (partial(at_most, 1) if name == "ladybug" else beside)(
            what, *best_times(ours, theirs, rounds=rounds)
        )
