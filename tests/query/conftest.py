import pytest

import epistemic


@pytest.fixture
def stored(store_url, make_ara):
    """`stored(files)` or `stored(folder)` imports an ARA into one store, on each engine in turn."""
    with epistemic.open(store_url, create=True) as store:

        def add(ara, name="ara"):
            store.import_ara(make_ara(ara, name) if isinstance(ara, dict) else ara, name=name, replace=True)
            return store

        yield add
