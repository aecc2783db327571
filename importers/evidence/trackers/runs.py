"""One run of an experiment, in the form that every tracker's reader gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

Point: TypeAlias = tuple[str, int, Any]
"""A metric's name, a step, and the value logged there."""

_DEEPEST_PATH = 8


@dataclass
class Run:
    name: str
    id: str = ""
    """Tells apart runs of one name."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What the tracker itself knows, such as `state` and `experiment`."""
    params: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    """The last value of each."""
    points: list[Point] = field(default_factory=list)
    """Filled only if steps are asked for. Of two points at one step, the later one counts."""
    warnings: list[tuple[str, str]] = field(default_factory=list)
    """Codes and messages."""


RunReader: TypeAlias = Callable[[bool], Iterator[Run]]
"""Reads a tracker afresh. The argument says whether to fill each run's points."""


def flattened(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The values within nested mappings, under names such as `optimizer.lr`."""
    if isinstance(value, dict) and depth < _DEEPEST_PATH:
        for key, inner in value.items():
            yield from flattened(f"{name}.{key}" if name else str(key), inner, depth + 1)
    else:
        yield name, value
