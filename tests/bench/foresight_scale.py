"""What foresight costs among 100,000 claims."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import epistemic
from epistemic.query.foresight import meaning
from epistemic.query.foresight.brief import brief
from tests.bench.figures import Figure, at_most, best_times, faster_by
from tests.bench.generator import generate

RARE_DEAD_END = """\
  - id: N0
    type: dead_end
    title: Anneal the zebra coefficient
    lesson: The zebra coefficient does nothing.
"""


def run(scratch: Path) -> Iterator[Figure]:
    (small, near, _), (large, far, import_time) = (store_of(scratch, claims) for claims in (5_000, 100_000))
    with small, large, mock.patch.dict(os.environ, {meaning.SWITCH: "off"}):
        for question in ("what if {} is refuted", "why {}", 'has "annealing a zebra" been tried'):
            jobs = (partial(large.query, question.format(far)), partial(small.query, question.format(near)))
            what = f"`{question.format('…')}`, among 100,000 claims beside 5,000"
            yield at_most(3, what, *best_times(*jobs, rounds=10))
        surveys = {
            "`what should I test next`": partial(large.query, "what should I test next"),
            "`predict` with words that half of all entries hold": partial(
                large.query, 'predict "warmup kernel"'
            ),
            "`brief`": partial(brief_of, large),
        }
        for what, job in surveys.items():
            yield faster_by(
                20, f"{what}, beside importing the claims", *best_times(job, rounds=3), import_time
            )


def store_of(scratch, claims):
    """The store, a claim in it with 50 dependents, and how long the import took."""
    ara = generate(scratch / str(claims), claims, nodes=claims // 5)
    with (ara.folder / "trace/exploration_tree.yaml").open("a", encoding="utf-8") as tree:
        tree.write(RARE_DEAD_END)
    start = time.perf_counter()
    store = epistemic.Store.at(str(scratch / f"{claims}.db"), create=True)
    store.import_ara(ara.folder)
    return store, ara.with_dependents[50], time.perf_counter() - start


def brief_of(store):
    with store.workspace.reading() as view:
        return brief(view)
