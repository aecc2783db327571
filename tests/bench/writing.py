"""Many writers at once, beside locking and rewriting a YAML file; and one write in a large ARA."""

import fcntl
import multiprocessing
import os
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

import epistemic
from tests.bench.figures import Figure, at_most, faster_by
from tests.bench.generator import WORDS, generate

WRITERS, WRITES = 8, 200


def run(scratch: Path) -> Iterator[Figure]:
    (scratch / "peer.yaml").write_text("observations: []\n")
    peer = _crowd(_rewrite_yaml, scratch / "peer.yaml")
    assert (
        len(yaml.load((scratch / "peer.yaml").read_text(), yaml.CSafeLoader)["observations"])
        == WRITERS * WRITES
    )
    epistemic.init(scratch / "blank").close()
    epistemic.init(scratch / "folder").close()
    _crowd(_observe, scratch / "folder")
    yield _kept("a folder", scratch / "folder")
    with _stores(scratch) as stores:
        for engine, location in stores.items():
            with epistemic.open(location, create=True) as store:
                store.import_ara(scratch / "blank")
            ours = _crowd(_observe, location)
            yield _kept(engine, location)
            yield faster_by(10, f"{WRITERS} × {WRITES} writes on {engine}, beside rewriting YAML", ours, peer)
    yield from _growth(scratch)


@contextmanager
def _stores(scratch):
    """PostgreSQL too, in a schema of its own, if EPISTEMIC_TEST_POSTGRES names a server."""
    stores = {"SQLite": str(scratch / "store.db")}
    if not (url := os.environ.get("EPISTEMIC_TEST_POSTGRES")):
        yield stores
        return
    import psycopg

    schema = f"bench_{os.getpid()}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        try:
            yield stores | {
                "PostgreSQL": f"{url}{'&' if '?' in url else '?'}options=-csearch_path%3D{schema}"
            }
        finally:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")


def _sentence(chance):
    return " ".join(chance.choices(WORDS, k=12))


def _observe(place, contents, ready):
    with epistemic.open(place) as store:
        store.observe("Loads the code.", dry_run=True)
        ready.wait()
        for content in contents:
            store.observe(content)


def _rewrite_yaml(path, contents, ready):
    """With libyaml, and as durable as ours. It keeps no day's record and checks no rule."""
    ready.wait()
    for content in contents:
        with open(path, "r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            document = yaml.load(file, yaml.CSafeLoader)
            staged = document["observations"]
            stamp = {
                "id": f"O{len(staged) + 1:02}",
                "timestamp": "2026-01-01T12:00",
                "provenance": "ai-suggested",
            }
            state = {"potential_type": "unknown", "bound_to": [], "promoted": False, "stale": False}
            staged.append({**stamp, "content": content, **state})
            file.seek(0)
            yaml.dump(document, file, yaml.CSafeDumper, sort_keys=False)
            file.flush()
            os.fsync(file.fileno())


def _crowd(write, place):
    """Seconds from when every process is ready until the last is done."""
    context, chance = multiprocessing.get_context("spawn"), random.Random(0)
    ready = context.Barrier(WRITERS + 1)
    contents = [[f"w{writer}n{n} {_sentence(chance)}" for n in range(WRITES)] for writer in range(WRITERS)]
    processes = [context.Process(target=write, args=(place, own, ready)) for own in contents]
    for process in processes:
        process.start()
    ready.wait(timeout=300)
    start = time.perf_counter()
    for process in processes:
        process.join()
    return time.perf_counter() - start


def _kept(where, place):
    with epistemic.open(place) as store:
        rows = store.query("observations with content").rows
    kept, made = min(len({row[key] for row in rows}) for key in ("id", "content")), WRITERS * WRITES
    return Figure(f"Writes kept on {where}", f"{kept:,}", f"{made:,} made", kept / made, "all", kept == made)


def _growth(scratch):
    stores, chance = [], random.Random(0)
    for size in (100, 100_000):
        ara = generate(scratch / f"ara{size}", size // 5, nodes=size * 2 // 5, observations=size * 2 // 5)
        stores.append(epistemic.open(scratch / f"{size}.db", create=True))
        stores[-1].import_ara(ara.folder)
    writes = {
        "log": lambda store: store.log(
            "experiment", _sentence(chance), result=_sentence(chance), depends_on="N10"
        ),
        "log --parent": lambda store: store.log("experiment", _sentence(chance), parent="N10"),
        "observe": lambda store: store.observe(_sentence(chance), bound_to="N10"),
        "revise": lambda store: store.revise(
            "C10",
            {"conditions": "\n".join(["- a"] * chance.randint(1, 9)) + _sentence(chance)},
            signal="terminology-drift",
        ),
    }
    for name, write in writes.items():
        times = ([], [])
        for _ in range(40):
            for store, taken in zip(stores, times, strict=True):
                start = time.perf_counter()
                write(store)
                taken.append(time.perf_counter() - start)
        small, large = map(statistics.median, times)
        yield at_most(3, f"`{name}` among 100,000 entries, beside among 100", large, small)
