"""Finds, in one search, the nearest fallen premise (its "root") of each belief that rests on any."""

from collections.abc import Collection
from typing import NamedTuple

from epistemic.audit.reliance_graph import RelianceGraph, key_of

# What a search knows of an entry. It is 0 if it has been reached, or can't fall.
_ORDINARY, _SPECIAL = 1, 2


class Root(NamedTuple):
    serial: int
    id: str
    status: str | None
    ara: str


class FallenPremise(NamedTuple):
    root: Root
    via: int
    via_id: str
    depth: int
    by_dependency: bool
    via_ara: str
    own_ara: str


def nearest_causes(graph: RelianceGraph, roots: list[Root]) -> dict[int, FallenPremise]:
    """For each belief that a fall reaches, the nearest root other than itself; of several, the first."""
    # Roots that no belief supersedes or acknowledges are followed together, and each other one alone.
    keys = {key for own in graph.excuses.values() for key in own}
    excused = {root for root in roots if key_of(root.serial, root.id) in keys} if keys else set()
    plain = [root for root in roots if root not in excused] if excused else roots
    search = _Search(graph)
    special = {*(root.serial for root in plain), *graph.excuses, *graph.aras}
    special.update(serial for _, serial in graph.leaning)
    beliefs = bytearray(map(graph.ids.__contains__, graph.serials))
    found, in_cycles = search.run(plain, search.marked(beliefs, special), {})
    if in_cycles and len(plain) > 1:
        search.find_other_causes(in_cycles, plain, found)
    if excused:
        # A root that is nearer to a belief is nearer to its dependents too, unless it is one of them.
        sooner = {
            serial: _rank(cause) for serial, cause in found.items() if cause.root.serial not in in_cycles
        }
        beliefs = beliefs.replace(bytes([_ORDINARY]), bytes([_SPECIAL]))
        for root in sorted(excused):
            for serial, cause in search.run([root], beliefs.copy(), sooner)[0].items():
                found[serial] = min(found.get(serial, cause), cause, key=_rank)
    return found


def _rank(cause: FallenPremise) -> tuple[int, int]:
    return cause.depth, cause.root.serial


class _Search:
    def __init__(self, graph: RelianceGraph) -> None:
        self._graph = graph
        self._ids = list(map(graph.ids.get, graph.serials))

    def marked(self, states: bytearray, special: set[int]) -> bytearray:
        """A copy, in which the beliefs among these entries get every check."""
        states = states.copy()
        for number in self._graph.numbers_of(filter(self._graph.ids.__contains__, special)):
            states[number] = _SPECIAL
        return states

    def run(
        self, roots: list[Root], states: bytearray, sooner: dict[int, tuple[int, int]]
    ) -> tuple[dict[int, FallenPremise], set[int]]:
        """Breadth first; it changes `states`. It also gives the roots that rest on themselves."""
        graph, ids = self._graph, self._ids
        serials, starts, dependents = graph.serials, graph.starts, graph.dependents
        found: dict[int, FallenPremise] = {}
        in_cycles = set()
        origins = dict.fromkeys(root.serial for root in roots)
        frontier = list(zip(roots, graph.numbers_of(origins), strict=True))
        depth = 0
        while frontier:
            depth += 1
            following = []
            for root, premise in frontier:
                cause = None
                for number in dependents[starts[premise] : starts[premise + 1]]:
                    if not states[number]:
                        continue
                    serial = serials[number]
                    if cause is None:  # one serves all the ordinary dependents
                        id = ids[premise] or root.id
                        cause = FallenPremise(root, serials[premise], id, depth, True, root.ara, root.ara)
                    if states[number] == _ORDINARY:
                        found[serial] = cause
                        following.append((root, number))
                    elif serial == root.serial:
                        in_cycles.add(serial)
                        continue
                    elif own := self._own_cause(serial, cause, sooner):
                        found[serial] = own
                        if serial not in origins:
                            following.append((root, number))
                    else:
                        continue
                    states[number] = 0
            frontier = following
        return found, in_cycles

    def _own_cause(
        self, serial: int, cause: FallenPremise, sooner: dict[int, tuple[int, int]]
    ) -> FallenPremise | None:
        """The cause as it holds for a special belief, if it does."""
        graph, root = self._graph, cause.root
        if serial in sooner and sooner[serial] < _rank(cause):
            return None
        if serial in graph.excuses and graph.excuses[serial] & {
            key_of(cause.via, cause.via_id),
            key_of(root.serial, root.id),
        }:
            return None
        if (cause.via, serial) in graph.leaning:
            cause = cause._replace(by_dependency=False)
        if graph.aras:
            cause = cause._replace(via_ara=graph.aras.get(cause.via, root.ara), own_ara=graph.aras[serial])
        return cause

    def find_other_causes(
        self, in_cycles: set[int], roots: list[Root], found: dict[int, FallenPremise]
    ) -> None:
        """Each root `in_cycles` was first reached from itself. This finds its nearest other root."""
        starts = {root.serial: root for root in roots}
        fallen = in_cycles | {serial for serial, cause in found.items() if cause.root.serial in in_cycles}
        premises, none = self._graph.premises_of(fallen), bytearray(len(self._ids))
        for serial in sorted(in_cycles):
            near = _leading_to(serial, premises, found, starts)
            others = [starts[other] for other in sorted(near) if other in starts and other != serial]
            if cause := self.run(others, self.marked(none, near), {})[0].get(serial):
                found[serial] = cause


def _leading_to(
    root: int, premises: dict[int, list[int]], found: dict[int, FallenPremise], roots: Collection[int]
) -> set[int]:
    """The entries that may lie on a shortest chain from another root to this one."""
    near, pending = {root}, [root]
    while pending:
        serial = pending.pop()
        if serial != root and serial in roots:
            continue
        # An entry that fell with this root may have any premise as its next cause. The others keep theirs.
        is_own = serial == root or found[serial].root.serial == root
        for premise in premises[serial] if is_own else [found[serial].via]:
            if premise not in near and (premise in found or premise in roots):
                near.add(premise)
                pending.append(premise)
    return near
