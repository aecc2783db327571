"""How the cost of a page of the viewer grows with the ARA."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import epistemic
from epistemic.web.graph_layout import lay_out
from epistemic.web.routes import Address, Site
from tests.bench.figures import Figure, at_most, best_times
from tests.bench.generator import generate

SMALL, LARGE = 10_000, 100_000


def run(scratch: Path) -> Iterator[Figure]:
    sides = []
    for claims in (LARGE, SMALL):
        ara = generate(scratch / str(claims), claims, nodes=claims // 5)
        store = epistemic.open(scratch / f"{claims}.db", create=True)
        store.import_ara(ara.folder)
        sides.append((store, ara.with_dependents))
    pages = {
        "The first page": lambda ids: Address(),
        "An answer of 50 dependents": lambda ids: Address(q=f"which claims depend on {ids[50]}"),
        "A claim, and its 2,000 that would fall": lambda ids: Address(entry=ids[2000], whatif="1"),
        "Growth": lambda ids: Address(view="growth"),
    }
    for what, address in pages.items():
        large, small = best_times(*(partial(page, store, address(ids)) for store, ids in sides), rounds=5)
        yield at_most(12, f"{what}, at {LARGE:,} claims beside {SMALL:,}", large, small)


def page(store, address):
    """As after a write: nothing is remembered."""
    lay_out.cache_clear()
    Site(store).page(address)
