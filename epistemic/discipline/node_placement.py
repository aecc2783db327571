"""Decides where a new node goes in the tree, and under which keys, so that the official tools can read it."""

import re
from functools import cache

from epistemic.discipline.entry_lookup import placed_in
from epistemic.export.official_nodes import (
    LINTER_PIVOT_KEYS,
    MAX_GENERATIONS,
    node_type,
    official_fields,
)
from epistemic.model.changeset import AddEntry
from epistemic.model.entities import Entry
from epistemic.model.vocabulary import LinkType
from epistemic.store.tree_reads import last_node_serials, text_of_last_pivot
from epistemic.store.view import View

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
    keys = _pivot_keys(view, node.file) if node_type(fields) == "pivot" else {}
    parent = tree.node(ancestors[0]) if ancestors else None
    return AddEntry(node.model_copy(update={"fields": fields}), parent, builds_on, keys)


def _pivot_keys(view: View, path: str) -> dict[str, str]:
    """The spelling of the file's last pivot or, if it has none, the official linter's."""
    if _SKILLS_PIVOT_KEY.search(text_of_last_pivot(view, path)):
        return {name: name for name in LINTER_PIVOT_KEYS}
    return LINTER_PIVOT_KEYS


class _StoredTree:
    """The nodes of one file, by id. Only the few that a question needs are read."""

    def __init__(self, view: View, path: str) -> None:
        self._view, self._path = view, path
        self._stored = cache(lambda id: next(iter(placed_in(view, path, id=id)), None))
        self.node = cache(self._read_node)

    def _read_node(self, id: str) -> Entry | None:
        stored = self._stored(id)
        return self._view.entries([stored.serial])[0] if stored else None

    def ancestors_for(self, new: Entry) -> list[str]:
        """The nodes that a new one is to be nested in, nearest first. Empty if it goes at the top."""
        parent = self.node(new.fields["parent"][0]) if new.fields.get("parent") else None
        if parent is None or self._is_flat(parent):
            return []
        ancestors = self._ancestors(parent)
        if not _is_dead_end(parent):
            ancestors = [parent.id, *ancestors]
        elif ancestors and _is_dead_end(self.node(ancestors[0])):
            return []
        return ancestors if len(ancestors) < MAX_GENERATIONS else []

    def _ancestors(self, node: Entry) -> list[str]:
        """The nodes that this one is nested in, nearest first, up to the limit of generations."""
        ancestors: list[str] = []
        for _ in range(4 * MAX_GENERATIONS):  # `parent` keys may form a cycle
            parent = self._parent_in_same_chunk(node)
            if parent is None or len(ancestors) == MAX_GENERATIONS:
                break
            if _is_nested(node):
                ancestors.append(parent.id)
            elif not _is_dead_end(parent):  # the child of a dead end stands beside it
                break
            node = parent
        return ancestors

    def _parent_in_same_chunk(self, node: Entry) -> Entry | None:
        own = self._stored(node.id)
        parent = next(map(self._stored, node.names(LinkType.CHILD_OF)), None)
        return self.node(parent.entry.id) if own and parent and own.position == parent.position else None

    def _is_flat(self, parent: Entry) -> bool:
        """Whether the file links its nodes by `parent` or by lists of ids, and nests none of its latest."""
        if self._ancestors(parent):
            return False
        latest = self._view.entries(last_node_serials(self._view, self._path, _NODES_THAT_SHOW_THE_DIALECT))
        if any(_is_nested(node) and self._parent_in_same_chunk(node) for node in latest):
            return False
        return any(node.fields.get("children") or self._is_flat_by_choice(node) for node in (parent, *latest))

    def _is_flat_by_choice(self, node: Entry) -> bool:
        """Whether it names a parent that it could have been nested in."""
        parent = next(map(self.node, node.names(LinkType.CHILD_OF)), None)
        return parent is not None and not _is_dead_end(parent) and not self._ancestors(parent)

    def can_be_depended_on(self, id: str, ancestors: list[str]) -> bool:
        """Whether `also_depends_on` may name this id, on a node that is nested in these.

        The official parser wants a node there, and refuses a cycle of nesting and dependencies together.
        """
        if self._stored(id) is None:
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
        stored, node = self._stored(id), self.node(id)
        assert stored and node
        links = self._view.links([LinkType.DEPENDS_ON], targets=[stored.serial])
        heads = self._view.heads({link.source for link in links})
        dependents = filter(None, (self.node(head.id) for head in heads if head.file == self._path))
        return {*self._ancestors(node), *(n.id for n in dependents if id not in self._ancestors(n))}


def _is_dead_end(node: Entry | None) -> bool:
    return node is not None and node_type(node.fields) == "dead_end"


def _is_nested(node: Entry) -> bool:
    """Whether its link to its parent comes from nesting. A `parent` key has a line of its own."""
    return any(r.type == LinkType.CHILD_OF and r.target and not r.line_offset for r in node.references)
