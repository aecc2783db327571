"""The whole graph, for networkx."""

import networkx

from epistemic.query.engine.foreign_rows import as_shown
from epistemic.query.engine.listing import row_of
from epistemic.store.view import View


def to_networkx(view: View) -> "networkx.MultiDiGraph[str]":
    """Nodes go by id: `ara:id` among several ARAs, and `id@file:line` for an id that is already taken."""
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    names = {}
    links = view.links()
    heads = view.heads_where()
    heads += view.heads({end for link in links for end in link[1:3]} - {head.serial for head in heads})
    for head in heads:
        name = view.name_of(head)
        names[head.serial] = f"{name}@{head.file}:{head.line}" if name in graph else name
        graph.add_node(names[head.serial], **as_shown(row_of(head)))
    for link in links:
        graph.add_edge(
            names[link.source], names[link.target], link.type, type=link.type, file=link.file, line=link.line
        )
    return graph
