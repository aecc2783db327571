"""Nodes that stand under different parents on the two sides of a nested tree.

Their fields are merged where we have them. Then those that theirs moved are moved here too.
"""

from collections.abc import Hashable, Iterator, Mapping

from epistemic.export.text_patches import patched
from epistemic.importers.source_text import Source
from epistemic.merge.field_resolution import FieldResolver, Side
from epistemic.merge.parts import FieldAddress, FileParts, UnmergeableError
from epistemic.merge.yaml_parts import YamlParts

_MOST_MOVES = 100  # the file is parsed again after each


class NodeMoves:
    def __init__(
        self, base: FileParts | None, ours: FileParts, theirs: FileParts, resolver: FieldResolver
    ) -> None:
        self._ours, self._theirs, self._resolver = ours, theirs, resolver
        self.reparented = {
            key: theirs.entries[key]
            for key, parent in theirs.parents.items()
            if key in ours.parents and ours.parents[key] != parent
        }
        """Their version of each node whose parent differs between the sides."""
        self._parents = {**theirs.parents, **ours.parents}
        disputed = []
        for key in self.reparented:
            old = base.parent_name(key) if base else None
            side = resolver.winner(self._place(key), old, ours.parent_name(key), theirs.parent_name(key))
            if side is Side.THEIRS and key not in _ancestors(theirs.parents[key], self._parents):
                self._parents[key] = theirs.parents[key]
            elif side is not Side.OURS:
                disputed.append(key)
        for key in disputed:
            self._settle(key)
        self._taken = [key for key in self.reparented if self._parents[key] == theirs.parents[key]]
        self.held_back = len(self._taken) < len(self.reparented)

    def applied(self, data: bytes) -> bytes:
        if len(self._taken) > _MOST_MOVES:
            raise UnmergeableError
        for key in sorted(self._taken, key=lambda key: len(list(_ancestors(key, self._parents)))):
            tree = YamlParts(Source(self._ours.source.path, data), "node")
            data = patched(tree.source, tree.move(key, self._parents[key]))
        return data

    def _settle(self, key: Hashable) -> None:
        ours, theirs = self._ours, self._theirs
        line = ours.source.line_at(ours.entries[key].start)
        sides = ours.parent_name(key), theirs.parent_name(key)
        if self._resolver.settle(ours.source.path, line, self._place(key), *sides) is Side.THEIRS:
            is_loop = key in _ancestors(theirs.parents[key], self._parents)
            for moving in _ancestors(key, theirs.parents) if is_loop else [key]:
                self._parents[moving] = theirs.parents[moving]

    def _place(self, key: Hashable) -> FieldAddress:
        return FieldAddress(self._ours.entries[key].name, "parent")


def _ancestors(key: Hashable, parents: Mapping[Hashable, Hashable]) -> Iterator[Hashable]:
    """The node and its ancestors."""
    while key in parents:
        yield key
        key = parents[key]
