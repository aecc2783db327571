"""Entries that depend on one another."""

from collections import defaultdict

from epistemic.model.vocabulary import LinkType
from epistemic.store.database import Bindings
from epistemic.store.link_traversal import closure
from epistemic.store.view import Head, View


def dependency_cycles(view: View) -> list[list[Head]]:
    """Loops that share an entry are one knot: there can be exponentially many of them."""
    links = _links_near_cycles(view)
    if not links:
        return []
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph(links)
    knot_of = {
        serial: number
        for number, knot in enumerate(networkx.strongly_connected_components(graph))
        for serial in knot
        if len(knot) > 1 or graph.has_edge(serial, serial)
    }
    knots = defaultdict(list)
    for head in view.heads(knot_of):
        knots[knot_of[head.serial]].append(head)
    return list(knots.values())


def _links_near_cycles(view: View) -> list[tuple[int, int]]:
    """Few premises were stored after what rests on them, and every cycle lies below one that was."""
    bind = Bindings()
    dependencies = f"FROM link AS l WHERE {view.scope('l', bind)} AND l.type = 'depends_on'"
    later = view.db.column(f"SELECT l.target {dependencies} AND l.target >= l.source", bind)
    below = view.db.among("l.source", closure(view, [LinkType.DEPENDS_ON], later, forward=True), bind)
    return view.db.rows(f"SELECT l.source, l.target {dependencies} AND {below}", bind)
