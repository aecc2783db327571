"""Renders the nodes of an exploration tree in the official dialect: nested by `children`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from epistemic.export.official_nodes import (
    LINTER_PIVOT_KEYS,
    MAX_GENERATIONS,
    dependencies_in_cycles,
    is_nested,
    node_mapping,
    official_fields,
)
from epistemic.export.yaml_text import OFFICIAL_KEYS, item_text
from epistemic.importers.official_spellings import NOT_RECORDED
from epistemic.model.entities import Entry
from epistemic.model.kinds import LinkType


def official_tree(nodes: Sequence[Entry]) -> tuple[str, list[Entry]]:
    """The items of `tree:`, and the nodes that they should read back as, in their new order."""
    is_assumed = [not node.support_level for node in nodes]
    nodes = _with_parents([replace(node, fields=official_fields(node.fields)) for node in nodes])
    container = _containers(nodes)
    ids = {node.id for node in nodes}
    premises = {node.id: [id for id in node.dependencies if id in ids] for node in nodes if _lists_ids(node)}
    parents = {nodes[child].id: nodes[parent].id for child, parent in container.items() if parent is not None}
    in_cycles, has_children = dependencies_in_cycles(parents, premises), set(container.values())
    parts: list[str] = []
    ordered = []
    for index, depth in _depth_first(container):
        node, parent = nodes[index], container[index]
        builds_on = node.dependencies or ()
        if _lists_ids(node):
            builds_on = [id for id in builds_on if id not in ids or (node.id, id) in in_cycles]
            node.fields["depends_on"] = sorted(node.dependencies, key=builds_on.__contains__)
        keys = OFFICIAL_KEYS | (LINTER_PIVOT_KEYS if node.type == "pivot" else {})
        mapping = node_mapping(node, None if parent is None else nodes[parent].id, builds_on, keys)
        unknown_children, indent = mapping.pop("children", []), 2 + 4 * depth
        parts.append("\n" * bool(parts and not depth))
        parts += (f"{' ' * indent}# {comment}\n" for comment in node.comments)
        text = item_text({"id": node.id} | mapping, indent)
        if is_assumed[index]:
            line = f"\n{' ' * indent}  support_level: {node.fields.pop('support_level')}"
            text = text.replace(line, f"{line}  # {NOT_RECORDED}", 1)
        parts.append(text)
        if index in has_children or unknown_children:
            parts.append(f"{' ' * indent}  children:\n")
            listed = unknown_children if isinstance(unknown_children, list) else [unknown_children]
            parts += (item_text(id, indent + 4) for id in listed)
        ordered.append(node)
    return "".join(parts), ordered


def _lists_ids(node: Entry) -> bool:
    return isinstance(node.dependencies, list) and all(isinstance(id, str) for id in node.dependencies)


def _with_parents(nodes: list[Entry]) -> list[Entry]:
    """Gives each node all its parents in `parent`, including those that list it by id under `children`."""
    by_id = {node.id: node for node in nodes}
    for node in nodes:
        if isinstance(node.parent, list) and len(named := node.names(LinkType.CHILD_OF)) > len(node.parent):
            node.fields["parent"] = named
    for node in nodes:
        if not isinstance(node.children, list):
            continue
        for id in node.fields.pop("children"):
            child = by_id.get(id) if isinstance(id, str) else None
            if child is None or not isinstance(child.parent or [], list):
                node.fields.setdefault("children", []).append(id)
            elif node.id not in (child.parent or []):
                child.fields["parent"] = [*(child.parent or []), node.id]
    return nodes


def _containers(nodes: list[Entry]) -> dict[int, int | None]:
    """For each node, by index, the node that it is to be nested in."""
    index_of = {node.id: index for index, node in reversed(list(enumerate(nodes)))}
    parents: dict[int, int | None] = {}
    for index, node in enumerate(nodes):
        first = node.parent[0] if isinstance(node.parent, list) and node.parent else None
        parents[index] = index_of.get(first) if isinstance(first, str) else None
        index_of[node.id] = index  # of two nodes with one id, a child means the nearest above it
    container: dict[int, int | None] = dict.fromkeys(parents)  # nodes in a cycle of parents stay at the top
    depth = dict.fromkeys(parents, 0)
    for index, _ in _depth_first(parents):
        parent = parents[index]
        if parent is not None and nodes[parent].is_dead_end:
            parent = container[parent]
        if parent is None:
            continue
        was_nested = is_nested(nodes[index]) and nodes[index].position == nodes[parent].position
        if was_nested or depth[parent] + 1 < MAX_GENERATIONS:
            container[index], depth[index] = parent, depth[parent] + 1
    return container


def _depth_first(parents: dict[int, int | None]) -> Iterator[tuple[int, int]]:
    """Each index that a root leads to, with its depth. Siblings keep their order."""
    children = defaultdict(list)
    for index, parent in parents.items():
        children[parent].append(index)
    pending = [(index, 0) for index in reversed(children[None])]
    while pending:
        index, depth = pending.pop()
        yield index, depth
        pending += ((child, depth + 1) for child in reversed(children[index]))
