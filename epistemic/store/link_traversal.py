"""Follows links through the store, a level at a time.

A recursive query that carries a depth never ends on a cycle, and one that does not can't give the
shortest. So each level is one indexed query, and the cost depends on the answer's size only.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, TypeAlias

from epistemic.store.view import View
from epistemic.store.where import Where

FollowedLink: TypeAlias = tuple[int, str, int, int]
"""A link as it is followed: the near entry's id length, id and serial, and the far entry's serial."""


class Reach(NamedTuple):
    depth: dict[int, int]
    via: dict[int, tuple[int, str]]
    """The serial and id of the entry before, on a shortest chain. Of several, the lowest id."""


def walk(
    view: View, types: Iterable[str], starts: Collection[int], *, forward: bool, directly: bool = False
) -> Reach:
    """What each start reaches, other than itself; `forward` goes from a link's source to its target."""
    here, there = _ends(forward)
    frontier: Collection[int]
    frontier = starts = set(starts)
    depths, via = dict.fromkeys(starts, 0), dict[int, tuple[int, str]]()
    levels: list[list[list[Any]]] = []
    while frontier and not (directly and levels):
        levels.append(view.links_at(types, here, frontier, (f"{here}_id", here, there)))
        arrivals: dict[int, tuple[int, str]] = {}
        for id, near, far in zip(*levels[-1], strict=True):
            if far in depths:
                continue
            if far in arrivals:
                rival, rival_id = arrivals[far]
                if (len(rival_id), rival_id, rival) < (len(id), id, near):
                    continue
            arrivals[far] = near, id
        frontier = arrivals
        via |= arrivals
        depths |= dict.fromkeys(arrivals, len(levels))
    for start in starts:
        del depths[start]
    if len(starts) > 1 and not all(starts.isdisjoint(fars) for _, _, fars in levels):
        steps = ((len(id), id, near, far) for level in levels for id, near, far in zip(*level, strict=True))
        for start, (depth, (_, id, near, _)) in _reached_by_others(starts, steps).items():
            depths[start], via[start] = depth, (near, id)
    return Reach(depths, _with_ara_names(view, via) if view.crosses_aras else via)


def _with_ara_names(view: View, via: dict[int, tuple[int, str]]) -> dict[int, tuple[int, str]]:
    """Writes `lab:C05` where the bare id would be taken for another entry."""
    serials = {*via, *(near for near, _ in via.values())}
    aras = dict(view.columns(("serial", "ara"), Where(serial=serials)))
    return {far: (near, view.name_beside(aras[far], aras[near], id)) for far, (near, id) in via.items()}


def closure(view: View, types: Iterable[str], starts: Iterable[int], *, forward: bool) -> set[int]:
    """The starts and all that they reach, where it does not matter how."""
    here, there = _ends(forward)
    frontier = set(starts)
    reached = set(frontier)
    while frontier:
        frontier = set(view.links_at(types, here, frontier, [there])[0]) - reached
        reached |= frontier
    return reached


def _ends(forward: bool) -> tuple[str, str]:
    return ("source", "target") if forward else ("target", "source")


def _reached_by_others(
    starts: set[int], steps: Iterable[FollowedLink]
) -> dict[int, tuple[int, FollowedLink]]:
    """To tell another start from a cycle back, each entry passes on the first two starts that reach it."""
    onward = defaultdict(list)
    for step in steps:
        onward[step[2]].append(step)
    origins = defaultdict(list, {start: [start] for start in starts})
    pending = deque((start, start, 1) for start in starts)
    found: dict[int, tuple[int, FollowedLink]] = {}
    while pending:
        near, origin, depth = pending.popleft()
        for step in onward[near]:
            far = step[3]
            if far in starts and far != origin:
                found[far] = min(found.get(far, (depth, step)), (depth, step))
            if len(origins[far]) < 2 and origin not in origins[far]:
                origins[far].append(origin)
                pending.append((far, origin, depth + 1))
    return found
