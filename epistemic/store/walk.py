"""Follows links through the store, a level at a time.

A recursive query that carries a depth never ends on a cycle, and one that does not can't give the
shortest. So each level is one indexed query, and the cost follows the answer, not the store.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from epistemic.store.database import Bindings
from epistemic.store.view import View


class Reach(NamedTuple):
    depth: dict[int, int]
    via: dict[int, tuple[int, str]]
    """The serial and id of the entry before, on a shortest chain. Of several, the lowest id."""


def walk(
    view: View,
    types: Iterable[str],
    starts: Collection[int],
    *,
    forward: bool,
    directly: bool = False,
    barred: Collection[tuple[int, int]] = (),
) -> Reach:
    """What each start reaches, other than itself; `forward` goes from a link's source to its target.

    One start is in the result if another reaches it. To tell that from a cycle back to itself, each
    entry passes on the first two starts that reach it. `barred` holds (source, target) links to skip.
    """
    reach = Reach({}, {})
    origins = {start: [start] for start in starts}
    frontier = {start: [start] for start in starts}
    depth = 0
    while frontier and not (directly and depth):
        depth += 1
        arrivals: dict[int, list[int]] = {}
        for near, near_id, far in _steps(view, types, frontier, forward):
            if barred and ((near, far) if forward else (far, near)) in barred:
                continue
            for origin in frontier[near]:
                known = origins.setdefault(far, [])
                if len(known) < 2 and origin not in known:
                    known.append(origin)
                    arrivals.setdefault(far, []).append(origin)
                if origin != far and reach.depth.setdefault(far, depth) == depth:
                    rival = reach.via.get(far)
                    if rival is None or (len(near_id), near_id) < (len(rival[1]), rival[1]):
                        reach.via[far] = (near, near_id)
        frontier = arrivals
    return reach


def _steps(
    view: View, types: Iterable[str], frontier: Iterable[int], forward: bool
) -> list[tuple[int, str, int]]:
    near, far = ("source", "target") if forward else ("target", "source")
    bind = Bindings()
    return view.db.rows(
        f"SELECT l.{near}, l.{near}_id, l.{far} FROM link AS l WHERE {view.scope('l', bind)}"
        f" AND l.type IN ({', '.join(bind(str(link)) for link in types)})"
        f" AND {view.db.among(f'l.{near}', frontier, bind)}",
        bind,
    )
