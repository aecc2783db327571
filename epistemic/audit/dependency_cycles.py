"""Entries that depend on one another."""

from collections import defaultdict

from epistemic.model.entities import EntryHeader
from epistemic.model.kinds import LinkType
from epistemic.store.link_traversal import closure
from epistemic.store.view import View


def dependency_cycles(view: View) -> list[list[EntryHeader]]:
    """Cycles that share an entry are given as one group, since there can be exponentially many."""
    links = _links_near_cycles(view)
    if not links:
        return []
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph(links)
    group_of = {
        serial: number
        for number, group in enumerate(networkx.strongly_connected_components(graph))
        for serial in group
        if len(group) > 1 or graph.has_edge(serial, serial)
    }
    groups = defaultdict(list)
    for head in view.heads(group_of):
        groups[group_of[head.serial]].append(head)
    # A cycle that lies wholly within another ARA is that one's concern.
    ordered = (sorted(group, key=lambda head: not view.holds(head.ara)) for group in groups.values())
    return [group for group in ordered if view.holds(group[0].ara)]


def _links_near_cycles(view: View) -> list[tuple[int, int]]:
    """Every cycle is reached from a premise that was stored after its dependent, and those are few."""
    near = closure(view, [LinkType.DEPENDS_ON], view.late_premises(), forward=True)
    return list(zip(*view.links_at([LinkType.DEPENDS_ON], "source", near, ("source", "target")), strict=True))
