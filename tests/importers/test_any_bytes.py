"""No file stops the reader, or costs it any bytes."""

import random

import pytest

import epistemic
from tests.importers.mangling import mangled

FILES = [
    "logic/claims.md",
    "trace/exploration_tree.yaml",
    "staging/observations.yaml",
    "trace/sessions/*.yaml",
    "logic/concepts.md",
]


@pytest.mark.slow
@pytest.mark.parametrize("pattern", FILES)
def test_a_damaged_file_is_stored_and_comes_back_whole(example, make_ara, tmp_path, pattern):
    chance, original = random.Random(pattern), sorted(example.glob(pattern))[0]
    path = original.relative_to(example).as_posix()
    with epistemic.open(tmp_path / "store.db", create=True) as store:
        for number in range(25):
            data = mangled(chance, original.read_bytes(), edits=12)
            told = store.import_ara(make_ara({path: data}), replace=True)
            store.export(tmp_path / f"out{number}")
            assert (tmp_path / f"out{number}" / path).read_bytes() == data
            lines = len(data.splitlines()) + 1
            assert all(1 <= found.line <= lines for found in [*told, *store.entries()])
