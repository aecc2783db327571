"""Decides where a new node goes in the tree, and under which keys, so that the official tools can read it."""

import re
from dataclasses import replace
from functools import cache

from epistemic.discipline.entry_lookup import entries_with_id
from epistemic.export.official_nodes import LINTER_PIVOT_KEYS, MAX_GENERATIONS, is_nested, official_fields
from epistemic.model.changeset import AddEntry
from epistemic.model.entities import Entry
from epistemic.model.kinds import LinkType
from epistemic.store.view import View
from epistemic.store.where import Not, Where

_NODES_THAT_SHOW_THE_DIALECT = 20
_MOST_SEARCHED_FOR_A_CYCLE = 200
_SKILLS_PIVOT_KEY = re.compile(rb"""(?m)(?:^|[{,])[\s-]*["']?(?:from|to|trigger)["']?\s*:""")


def node_addition(view: View, node: Entry) -> AddEntry:
    """The edit that adds this node."""
    tree, fields = _StoredTree(view, node.file), official_fields(node.fields)
    ancestors = tree.ancestors_for(node)
    premises = [*fields.pop("depends_on", ()), *fields.pop("builds_on", ())]
    builds_on = [id for id in dict.fromkeys(premises) if not tree.can_be_depended_on(id, ancestors)]
    if premises:
        fields["depends_on"] = [id for id in dict.fromkeys(premises) if id not in builds_on] + builds_on
    keys = _pivot_keys(view, node.file) if node.type == "pivot" else {}
    parent = tree.node(ancestors[0]) if ancestors else None
    return AddEntry(replace(node, fields=fields), parent, builds_on, keys)


def _pivot_keys(view: View, path: str) -> dict[str, str]:
    """The spelling of the file's last pivot or, if it has none, the official linter's."""
    for pivot in view.read(Where("node", "pivot", file=path), "last in file", 1):
        data, first = view.chunk(path, pivot.position)
        others = view.node_lines(path, pivot.position)
        stop = next((line - first for line, _ in others if line > pivot.line), None)
        if _SKILLS_PIVOT_KEY.search(b"\n".join(data.splitlines()[pivot.line - first : stop])):
            return {name: name for name in LINTER_PIVOT_KEYS}
    return LINTER_PIVOT_KEYS


class _StoredTree:
    """The nodes of one file, by id. Only the few that a question needs are read."""

    def __init__(self, view: View, path: str) -> None:
        self._view, self._path = view, path
        self.node = cache(self._read_node)

    def _read_node(self, id: str) -> Entry | None:
        serials = [node.serial for node in entries_with_id(self._view, self._path, id)]
        return self._view.entry(serials[0]) if serials else None

    def ancestors_for(self, new: Entry) -> list[str]:
        """The nodes that a new one is to be nested in, nearest first. Empty if it goes at the top."""
        parent = self.node(new.parent[0]) if new.parent else None
        if parent is None or self._is_flat(parent):
            return []
        ancestors = self._ancestors(parent)
        if not parent.is_dead_end:
            ancestors = [parent.id, *ancestors]
        elif ancestors and (container := self.node(ancestors[0])) and container.is_dead_end:
            return []
        return ancestors if len(ancestors) < MAX_GENERATIONS else []

    def _ancestors(self, node: Entry) -> list[str]:
        """The nodes that this one is nested in, nearest first, up to the limit of generations."""
        ancestors: list[str] = []
        for _ in range(4 * MAX_GENERATIONS):  # `parent` keys may form a cycle
            parent = self._parent_in_same_chunk(node)
            if parent is None or len(ancestors) == MAX_GENERATIONS:
                break
            if is_nested(node):
                ancestors.append(parent.id)
            elif not parent.is_dead_end:  # the child of a dead end stands beside it
                break
            node = parent
        return ancestors

    def _parent_in_same_chunk(self, node: Entry) -> Entry | None:
        parent = self._parent(node)
        return parent if parent and parent.position == node.position else None

    def _parent(self, node: Entry) -> Entry | None:
        return next(map(self.node, node.names(LinkType.CHILD_OF)), None)

    def _is_flat(self, parent: Entry) -> bool:
        """Whether the file links its nodes by `parent` or by lists of ids, and nests none of its latest."""
        if self._ancestors(parent):
            return False
        nodes = Where(Not("section"), file=self._path)
        latest = self._view.entries(
            self._view.column("serial", nodes, "last in file", _NODES_THAT_SHOW_THE_DIALECT)
        )
        if any(is_nested(node) and self._parent_in_same_chunk(node) for node in latest):
            return False
        return any(node.children or self._is_flat_by_choice(node) for node in (parent, *latest))

    def _is_flat_by_choice(self, node: Entry) -> bool:
        """Whether it names a parent that it could have been nested in."""
        parent = self._parent(node)
        return parent is not None and not parent.is_dead_end and not self._ancestors(parent)

    def can_be_depended_on(self, id: str, ancestors: list[str]) -> bool:
        """Whether `also_depends_on` may name this id, on a node that is nested in these.

        The official parser wants a node there, and refuses a cycle of nesting and dependencies together.
        """
        if self.node(id) is None:
            return False
        if id in ancestors:  # it drops such a link as redundant
            return True
        leading_to_new, pending = set(ancestors), list(ancestors)
        while pending and id not in leading_to_new:
            if len(leading_to_new) > _MOST_SEARCHED_FOR_A_CYCLE:
                return False
            found = self._linking_to(pending.pop()) - leading_to_new
            leading_to_new |= found
            pending += found
        return id not in leading_to_new

    def _linking_to(self, id: str) -> set[str]:
        """The nodes that this one is nested in, and those outside it that depend on it."""
        node = self.node(id)
        assert node
        links = self._view.links([LinkType.DEPENDS_ON], targets=[node.serial])
        heads = self._view.heads({link.source for link in links})
        dependents = filter(None, (self.node(head.id) for head in heads if head.file == self._path))
        return {*self._ancestors(node), *(n.id for n in dependents if id not in self._ancestors(n))}
