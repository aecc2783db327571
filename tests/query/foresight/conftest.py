import pytest

import epistemic
from epistemic.query.foresight.brief import brief


@pytest.fixture
def store_of(store_url, make_ara):
    """`store_of(folder or files, other=…)` is a store on each engine that holds these ARAs."""
    with epistemic.Store.at(store_url, create=True) as store:

        def fill(ara=None, **others):
            for name, source in ({"ara": ara} if ara is not None else others).items():
                store.import_ara(make_ara(source, name) if isinstance(source, dict) else source, name=name)
            return store

        yield fill


@pytest.fixture
def study(store_of, example):
    return store_of(example)


@pytest.fixture
def brief_of():
    def of(store, **options):
        with store.workspace.reading() as view:
            return brief(view, **options)

    return of
