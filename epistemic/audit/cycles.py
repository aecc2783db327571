"""Entries that depend on one another."""

from collections import defaultdict

from epistemic.store.database import Bindings
from epistemic.store.view import Head, View


def dependency_cycles(view: View) -> list[list[Head]]:
    """Loops that share an entry are one knot: there can be exponentially many of them."""
    import networkx

    bind = Bindings()
    sql = f"SELECT source, target FROM link AS l WHERE {view.scope('l', bind)} AND type = 'depends_on'"
    graph: networkx.DiGraph[int] = networkx.DiGraph(view.db.rows(sql, bind))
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
