"""What a benchmark reports, and how it measures."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple


class Figure(NamedTuple):
    """Our cost beside a peer's, measured in the same run."""

    what: str
    ours: str
    peer: str
    ratio: float
    target: str
    met: bool


def at_most(limit: float, what: str, ours: float, peer: float, unit: str = "s") -> Figure:
    """We should cost at most `limit` times what the peer does."""
    ratio = ours / peer
    return Figure(
        what, _amount(ours, unit), _amount(peer, unit), ratio, f"at most {limit:g}×", ratio <= limit
    )


def faster_by(factor: float, what: str, ours: float, peer: float) -> Figure:
    """We should be at least `factor` times as fast as the peer. Both are in seconds."""
    ratio = peer / ours
    target = f"at least {factor:g}× faster"
    return Figure(what, _amount(ours, "s"), _amount(peer, "s"), ratio, target, ratio >= factor)


def beside(what: str, ours: float, peer: float, unit: str = "s") -> Figure:
    """A comparison for which no target is set."""
    return Figure(what, _amount(ours, unit), _amount(peer, unit), ours / peer, "none", True)


def python(*arguments: object) -> str:
    """What a new interpreter prints."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def best_times(*jobs: Callable[[], object], rounds: int) -> list[float]:
    """Each job's least time in seconds. They take turns, so that a busy spell slows them all."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for number, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[number] = min(best[number], time.perf_counter() - start)
    return best


def _amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        return f"{value * 1000:.3g} ms"
    return f"{value:.3g} {unit}" if value < 100 else f"{value:,.0f} {unit}"
