"""Each harness holds on its own seeds, with no fuzzer."""

import math
from importlib import import_module

import pytest

from tests.fuzz.__main__ import flags_for
from tests.fuzz.corpus import HARNESSES
from tests.fuzz.growth import grown


@pytest.mark.slow
@pytest.mark.parametrize("name", HARNESSES)
def test_a_harness_holds_on_its_seeds(name, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.fuzz.growth.NOTICEABLE", math.inf)  # the suite judges no time
    monkeypatch.setattr("tests.fuzz.growth.SIZE", 400)
    harness = import_module(f"tests.fuzz.{name}")
    flags_for(harness, tmp_path)
    seeds = sorted((tmp_path / "corpus").iterdir())
    assert len(seeds) >= 10
    with harness.checking(tmp_path) as check:
        for seed in seeds:
            check(seed.read_bytes())


def test_the_marked_stretch_is_repeated():
    assert grown("\0a§C¤ §z".encode(), 8).data == b"aC00000 C00001 z"
