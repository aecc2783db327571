"""What each form of query, `check` and `brief` cost at ten times the size.

The example ARA is set among generated entries that have nothing to do with it. A question about the
example then has the same job in both stores, and any other has ten times the job.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest import mock

import networkx

import epistemic
from epistemic import example
from epistemic.importers.folder import stamps
from epistemic.query.foresight import embeddings
from tests.bench.figures import Figure, at_most, best_times, python
from tests.bench.generator import generate

SMALL, LARGE = 10_000, 100_000

SAME_JOB = (
    "claims limit 5",
    "claims tagged qk-norm",
    'dead ends about "reshuffle" with lesson',
    "claims where id = C07 with statement",
    "show C06, N07",
    "which claims depend on C06",
    "which claims directly depend on C06",
    "what does C10 depend on",
    "which claims cite N08",
    "which nodes mention C08",
    "which claims depend on (claims tagged qk-norm) and are not refuted order by id desc",
    "which claims depend on C02 with standing",
    "path from C11 to C02",
    "history of C08",
    "explain which claims depend on C06",
    "why C07",
    "what if C06 is refuted",
    "what would falsify C07",
    'has "reshuffle the data" been tried',
    'predict "QK removes instability"',
    'find "reshuffle"',
    "track record",
    'show "QK-norm costs nothing"',
    'show "norm costs noth"',
    "show C06 as of 2026-03-09",
    "which claims depend on C02 as of 2026-03-09",
    "what changed since 2026-03-10",
)
TENFOLD_JOB = (
    "claims",
    "refuted claims",
    "open observations",
    "claims tagged warmup",
    'dead ends about "warmup"',
    "claims where status = supported and provenance != user order by id desc limit 5",
    "how many dead ends",
    "count nodes by type",
    "which claims are undermined",
    "count claims by standing",
    "which claims depend on (refuted claims)",
    "which claims hold when lr = 0.01",
    'show "costs nothing"',
    "what changed since 2026-03-09",
    "show C06 as of 2026-03-08",
    "news from upstream",
    "cycles",
    "what should I test next",
    'predict "warmup kernel"',
    "check",
    "brief",
)


def run(scratch: Path) -> Iterator[Figure]:
    folders = [example_among(scratch / str(claims), claims) for claims in (LARGE, SMALL)]
    with mock.patch.dict(os.environ, {embeddings.SWITCH: "off"}), ExitStack() as stack:
        stores = [stack.enter_context(epistemic.open(imported(folder))) for folder in folders]
        for questions, limit, rounds in ((SAME_JOB, 2, 20), (TENFOLD_JOB, 12, 5)):
            for question in questions:
                jobs = [partial(ask, store, question) for store in stores]
                yield at_most(limit, f"`{question}`", *best_times(*jobs, rounds=rounds))
        looks = [partial(stamps, str(folder)) for folder in folders]
        yield at_most(12, "The look at each file that `--ara` adds", *best_times(*looks, rounds=20))
        yield undermined_beside_networkx(stores[0])


def undermined_beside_networkx(store):
    """The peer has its graph in memory already, and gives only each claim's distance from a refuted one."""
    graph, refuted = in_networkx(store)
    ours = partial(store.query, "which claims are undermined")
    theirs = partial(networkx.multi_source_dijkstra_path_length, graph, refuted)
    assert {*ours().ids, *refuted} == theirs().keys()
    what = f"`which claims are undermined` among {LARGE:,}, beside networkx in memory"
    return at_most(1, what, *best_times(ours, theirs, rounds=5))


def imported(folder):
    store = folder.with_suffix(".db")
    python("-m", "epistemic", "import", folder, "--store", store)
    return store


def in_networkx(store):
    claims = store.entries("claims")
    graph = networkx.DiGraph((premise, claim.id) for claim in claims for premise in claim.depends_on)
    return graph, {claim.id for claim in claims if claim.status == "refuted"}


def ask(store, question):
    return getattr(store, question)() if question in ("check", "brief") else store.query(question)


def example_among(folder, claims):
    shutil.copytree(Path(example.__file__).with_name("ara"), folder)
    others = {"nodes": claims // 5, "observations": claims // 20, "days": claims // 200}
    return generate(folder, claims, **others, after=100).folder
