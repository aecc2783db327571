"""Follows an outside edit to one node in a long subtree without reading the rest again.

The node is read in an excerpt, as it is for a write. That leaves out most nodes, so the edit must be one
that can't change how they read: it changes the node's fields, or adds nodes in or right after a leaf.
"""

import re
from itertools import islice

from epistemic.importers.ara_file import read_chunks
from epistemic.model.ara_files import File
from epistemic.store.view import View
from epistemic.store.writer import ChunkPatch
from epistemic.workspace.list_reload import ANCHOR, RARE_LINE_END
from epistemic.workspace.tree_excerpts import excerpt_around

_FIRST_LINE = re.compile(rb"( *)- id: ")


def node_edit(view: View, file: File) -> ChunkPatch | None:
    """What becomes of the chunk that was edited. None if more must be read."""
    old = b"".join(data for _, data in view.chunks(file.path)).splitlines(keepends=True)
    new = file.data.splitlines(keepends=True)
    alike = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    position, first_line = view.chunk_at(file.path, alike)
    above = [node for node in view.node_lines(file.path, position) if node[0] <= alike]
    if not above or view.status_of(file.path).codes:
        return None
    line, serial = above[-1]
    if not (excerpt := excerpt_around(view, file.path, position, serial)):
        return None
    span, added = excerpt.spans[excerpt.target], len(new) - len(old)
    start, stop = first_line - 1 + span.start, first_line - 1 + span.stop
    if stop + added < line or old[stop:] != new[stop + added :]:
        return None
    was, now = old[line - 1 : stop], new[line - 1 : stop + added]
    following = next((text for text in islice(old, stop, None) if text.strip()), b"")
    has_children = excerpt.target < len(excerpt.nodes) - 1
    if not all(_stands_alone(lines, following, has_children) for lines in (was, now)):
        return None
    edited = read_chunks(excerpt.with_text(excerpt.target, b"".join(new[start : stop + added])))
    ids = [entry.id for chunk in edited for entry in chunk.entries if entry.kind == "node"]
    held = [node.id for node in excerpt.nodes]
    has_the_same_nodes = (ids if has_children else ids[: len(held)]) == held
    return excerpt.patch(edited, excerpt.target) if has_the_same_nodes else None


def _stands_alone(lines: list[bytes], following: bytes, has_children: bool) -> bool:
    """Whether these lines stay at one node's depth or below it, and take in none of the lines that follow."""
    text, first = b"".join(lines), _FIRST_LINE.match(lines[0])
    if not (first and text.endswith(b"\n")) or ANCHOR.search(text) or re.search(RARE_LINE_END, text):
        return False
    inside = first[1] + b" "
    if not all(line.startswith((inside, first[0])) or line.isspace() for line in lines[1:]):
        return False
    if has_children:
        return lines[-1].rstrip() == inside + b" children:"
    return lines[-1].lstrip()[:1] not in (b"", b"#") and not following.startswith(inside)
