import random
from contextlib import closing

import pytest

from epistemic.store.connect import connect
from epistemic.store.database import Bindings


@pytest.mark.parametrize("share", [0.001, 0.5, 0.8, 1])
def test_among_picks_its_values_however_dense_they_are(store_url, share):
    chosen = random.Random(0).sample(range(2**36 + 100, 2**36 + 2100), int(2000 * share))
    with closing(connect(store_url, create=True)) as db:
        for negation in ("", "NOT "):
            bind = Bindings()
            numbers = db.ranked(dict.fromkeys(everything := range(2**36, 2**36 + 2200), 0), bind)
            sql = f"SELECT serial FROM ({numbers}) AS n WHERE {negation}{db.among('serial', chosen, bind)}"
            assert set(db.column(sql, bind)) == (set(everything) - set(chosen) if negation else set(chosen))
