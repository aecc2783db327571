"""What the questions that look over a whole store cost among 100,000 claims, beside reading it all again."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import epistemic
from epistemic.query.foresight import embeddings
from tests.bench.figures import Figure, best_times, faster_by
from tests.bench.generator import generate
from tests.bench.growth import ask

CLAIMS = 100_000
SURVEYS = ("what should I test next", 'predict "warmup kernel"', "brief")


def run(scratch: Path) -> Iterator[Figure]:
    ara = generate(scratch / "ara", CLAIMS, nodes=CLAIMS // 5)
    with (
        epistemic.open(scratch / "store.db", create=True) as store,
        mock.patch.dict(os.environ, {embeddings.SWITCH: "off"}),
    ):
        start = time.perf_counter()
        store.import_ara(ara.folder)
        importing = time.perf_counter() - start
        for question in SURVEYS:
            [asking] = best_times(partial(ask, store, question), rounds=3)
            yield faster_by(20, f"`{question}`, beside importing the claims", asking, importing)
