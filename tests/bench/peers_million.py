"""The comparisons of `peers`, among a million claims."""

from collections.abc import Iterator
from pathlib import Path

from tests.bench.figures import Figure
from tests.bench.peers import among


def run(scratch: Path) -> Iterator[Figure]:
    return among(1_000_000, scratch)
