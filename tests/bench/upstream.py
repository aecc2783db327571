"""`what if … is refuted` across a field of ARAs in one PostgreSQL store, beside the same graph in one ARA."""

import os
import random
import sys
import uuid
from collections import defaultdict
from contextlib import contextmanager
from functools import partial

import epistemic
from tests.bench.figures import at_most, best_times

ARAS, CLAIMS_EACH, PREMISES_EACH = 1000, 5, 3
SMALL = 100
"""The first ARAs rest only on one another, so an answer about them is the same in a store of any size."""
_NEAR = 60  # an ARA rests on ARAs up to this far before it


def field_graph():
    """For each (ARA, claim), its premises. Within an ARA the claims form a chain."""
    draw, premises = random.Random(1), defaultdict(list)
    for ara in range(ARAS):
        for number in range(1, CLAIMS_EACH + 1):
            premises[ara, number] = [(ara, number - 1)] * (number > 1)
        earlier = range(max(ara - _NEAR, 0 if ara < SMALL else SMALL), ara)
        for other in draw.sample(earlier, min(PREMISES_EACH, len(earlier))):
            premises[ara, draw.randint(1, CLAIMS_EACH)].append((other, draw.randint(1, CLAIMS_EACH)))
    return premises


def dependent_counts(premises):
    above = defaultdict(set)
    for claim in reversed(premises):
        for premise in premises[claim]:
            above[premise] |= {claim, *above[claim]}
    return {claim: len(above[claim]) for claim in premises}


def write_ara(folder, claims):
    (folder / "logic").mkdir(parents=True)
    texts = (
        f"## {id}: A finding\n- **Statement**: It holds.\n- **Status**: supported\n"
        f"- **Dependencies**: [{', '.join(premises)}]\n\n"
        for id, premises in claims
    )
    (folder / "logic/claims.md").write_text("".join(texts))
    return folder


def id_in_field(claim, own=None):
    return f"C{claim[1]:02}" if claim[0] == own else f"lab{claim[0]}:C{claim[1]:02}"


def id_in_one(claim):
    return f"C{claim[0] * CLAIMS_EACH + claim[1]:04}"


@contextmanager
def empty_store(server):
    import psycopg

    schema = f"bench_{uuid.uuid4().hex}"
    url = f"{server}{'&' if '?' in server else '?'}options=-csearch_path%3D{schema}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        try:
            with epistemic.open(url, create=True) as store:
                yield url, store
        finally:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")


def what_if(store, name, expected):
    summary = store.query(f"what if {name} is refuted").summary
    assert f"undermine {expected:,} claim" in summary, summary


def run(scratch):
    if not (server := os.environ.get("EPISTEMIC_TEST_POSTGRES")):
        print("upstream: skipped, since EPISTEMIC_TEST_POSTGRES names no server", file=sys.stderr)
        return
    premises = field_graph()
    counts = dependent_counts(premises)
    with (
        empty_store(server) as (url, field),
        empty_store(server) as (_, small),
        empty_store(server) as (_, one),
    ):
        for ara in range(ARAS):
            own = [(ara, number) for number in range(1, CLAIMS_EACH + 1)]
            claims = [(id_in_field(c, ara), [id_in_field(p, ara) for p in premises[c]]) for c in own]
            folder = write_ara(scratch / f"lab{ara}", claims)
            for store in (field, small) if ara < SMALL else (field,):
                store.import_ara(folder)
        one.import_ara(
            write_ara(scratch / "one", [(id_in_one(c), map(id_in_one, premises[c])) for c in premises])
        )
        for store in (field, small, one):  # as autovacuum would have, a minute later
            for table in ("ara", "chunk", "diagnostic", "entry", "link", "reference"):
                store.workspace.db.run(f"VACUUM ANALYZE {table}")

        def with_about(size, among):
            return min(among, key=lambda claim: abs(counts[claim] - size))

        for size in (10, 100, 2000):
            claim = with_about(size, [claim for claim in premises if claim[0] >= SMALL])
            with epistemic.open(url, name=f"lab{claim[0]}") as named:
                asks = (
                    (field, id_in_field(claim)),
                    (named, id_in_field(claim, claim[0])),
                    (one, id_in_one(claim)),
                )
                whole, by_name, peer = best_times(
                    *(partial(what_if, *ask, counts[claim]) for ask in asks), rounds=15
                )
            what = f"what if, {counts[claim]:,} claims fall"
            yield at_most(2, f"{what}: {ARAS:,} ARAs ÷ one ARA", whole, peer)
            yield at_most(2, f"{what}: the same with --name", by_name, peer)
        claim = with_about(100, [claim for claim in premises if claim[0] < SMALL])
        jobs = (partial(what_if, store, id_in_field(claim), counts[claim]) for store in (field, small))
        what = f"what if, {counts[claim]:,} claims fall: {ARAS:,} ARAs ÷ {SMALL}"
        yield at_most(2, what, *best_times(*jobs, rounds=15))
