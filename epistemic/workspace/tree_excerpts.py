"""Cuts a few nodes out of a long nested subtree, so that an edit to one need not parse all the rest.

A subtree is one chunk. The excerpt holds the node, its ancestors, and its last child, that child's last
child and so on. Those lines are a small tree of their own, which ends where a new child would go.
"""

import re
from dataclasses import replace
from typing import NamedTuple

from epistemic.importers.ara_file import entries_in
from epistemic.model.ara_files import Chunk, File
from epistemic.model.entities import Entry
from epistemic.store.view import View
from epistemic.store.writer import ChunkPatch

FEWEST_NODES = 12
"""A smaller subtree is parsed whole."""
_ANCHOR = re.compile(rb"[:-] +&\w")  # other nodes may repeat what it marks


class Excerpt(NamedTuple):
    file: File
    nodes: list[Entry]
    """As they are read from the excerpt."""
    serials: list[int]
    target: int
    """The index of the node that it was cut for."""
    position: int
    chunk_lines: list[bytes]
    spans: list[range]
    """Which of the chunk's lines each node has."""

    def with_text(self, index: int, text: bytes) -> File:
        """The excerpt, with this text in place of the lines of the node at this index."""
        above, below = self._around(index)
        return self.file._replace(data=above + text + below)

    def _around(self, index: int) -> tuple[bytes, bytes]:
        lines, spans = self.chunk_lines, self.spans
        return _joined(lines, spans[:index]), _joined(lines, spans[index + 1 :])

    def patch(self, edited: list[Chunk], changed: int) -> ChunkPatch | None:
        """What the chunk becomes, given the excerpt after an edit to the lines of the node at this index."""
        data, lines, span = b"".join(chunk.data for chunk in edited), self.chunk_lines, self.spans[changed]
        above, below = self._around(changed)
        if not (data.startswith(above) and data.endswith(below)) or any(c.diagnostics for c in edited):
            return None
        text = data[len(above) : len(data) - len(below)]
        after = _nodes([entry for chunk in edited for entry in chunk.entries])
        # The edited node and a new one are the only nodes that start in the new text.
        shift = span.start - len(above.splitlines())
        rewritten = [after[changed], *after[len(self.nodes) :]]
        others = zip(self.nodes, after, strict=False)
        if any(_content(old) != _content(new) for n, (old, new) in enumerate(others) if n != changed):
            return None
        return ChunkPatch(
            self.position,
            b"".join([*lines[: span.start], text, *lines[span.stop :]]),
            span.stop,
            len(text.splitlines()) - len(span),
            self.serials[changed],
            [replace(node, line=node.line + shift) for node in rewritten],
        )


def excerpt_around(view: View, path: str, position: int, serial: int) -> Excerpt | None:
    """None if the chunk is small, or if the excerpt does not read as the store has its nodes."""
    stored = view.node_lines(path, position)
    if len(stored) < FEWEST_NODES:
        return None
    data, first_line = view.chunk(path, position)
    lines = data.splitlines(keepends=True)
    starts, serials = [line - first_line for line, _ in stored], [serial for _, serial in stored]
    indents = [_indent(lines[start]) for start in starts]
    target = last = serials.index(serial)
    while last + 1 < len(indents) and indents[last + 1] > indents[target]:
        last += 1
    chosen = [last]
    for index in range(last - 1, -1, -1):
        if indents[index] < indents[chosen[0]]:
            chosen.insert(0, index)
    if target not in chosen:
        return None
    spans = [range(_top(lines, starts, index), _top(lines, starts, index + 1)) for index in chosen]
    file = File(path, _joined(lines, spans))
    following = lines[spans[-1].stop : spans[-1].stop + 1]
    ends_in_a_comment = any(_is_comment(line) and _indent(line) > indents[last] for line in following)
    if ends_in_a_comment or _ANCHOR.search(file.data):
        return None
    nodes, serials = _nodes(entries_in(file)), [serials[index] for index in chosen]
    held, depth = view.entries(serials), chosen.index(target)
    # An ancestor is not stored again, and the first one also has the comments at the top of the file.
    same_ancestors = [(n.id, n.fields) for n in nodes[:depth]] == [(n.id, n.fields) for n in held[:depth]]
    if not same_ancestors or list(map(_content, nodes[depth:])) != list(map(_content, held[depth:])):
        return None
    return Excerpt(file, nodes, serials, depth, position, lines, spans)


def _top(lines: list[bytes], starts: list[int], index: int) -> int:
    """Where a node's lines begin: with the comments and blank lines above it."""
    if index in (0, len(starts)):
        return len(lines) if index else 0
    top = starts[index]
    while top and (_is_comment(lines[top - 1]) or not lines[top - 1].strip()):
        top -= 1
    return top


def _joined(lines: list[bytes], spans: list[range]) -> bytes:
    return b"".join(lines[number] for span in spans for number in span)


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _is_comment(line: bytes) -> bool:
    return line.lstrip().startswith(b"#")


def _nodes(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.kind == "node"]


def _content(node: Entry) -> tuple[object, ...]:
    return node.id, node.title, node.fields, node.comments, node.references
