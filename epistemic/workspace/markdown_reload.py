"""Follows an outside edit to one entry of a long markdown file without reading the rest again.

An entry's meaning can depend on its file: on a table that sums it up, or a fence left open above it.
So this is done only where the old text, read alone, gives just what the store holds.
"""

from epistemic.importers.ara_file import read_chunks
from epistemic.importers.markdown_headings import is_own_id, split_heading
from epistemic.importers.markdown_outline import outline_of
from epistemic.importers.source_text import Source
from epistemic.model.ara_files import Chunk, File
from epistemic.model.entities import Entry
from epistemic.model.kinds import KINDS, Trait
from epistemic.store.view import View
from epistemic.store.where import Where


def local_edit(view: View, file: File) -> tuple[range, list[Chunk]] | None:
    """The position of the one chunk that differs, and what it now is. None if the file must be read whole."""
    changed = _changed_chunk(view, file)
    if changed is None or view.fault_in(file.path):
        return None
    position, old, new = changed
    held = view.entries_where(Where(file=file.path, position=position))
    before, after = _alone(file.path, old), _alone(file.path, new)
    if not (before and after and len(held) == 1 and _content(before.entries[0]) == _content(held[0])):
        return None
    was, now = before.entries[0], after.entries[0]
    same_start = (was.kind, was.id, old.split()[0]) == (now.kind, now.id, new.split()[0])
    is_local = same_start and was.fields.keys() <= now.fields.keys()
    return (range(position, position + 1), [after]) if is_local else None


def _changed_chunk(view: View, file: File) -> tuple[int, bytes, bytes] | None:
    chunks = view.chunks(file.path)
    start = first = 0
    while first < len(chunks) and file.data.startswith(chunks[first][1], start):
        start += len(chunks[first][1])
        first += 1
    if first and not file.data.startswith(b"#", start):  # something was added to the end of the one before
        first -= 1
        start -= len(chunks[first][1])
    rest = b"".join(data for _, data in chunks[first + 1 :])
    new = file.data[start : max(len(file.data) - len(rest), 0)]
    if first == len(chunks) or not (new.endswith(b"\n") and file.data.endswith(rest)):
        return None
    return chunks[first][0], chunks[first][1], new


def _alone(path: str, data: bytes) -> Chunk | None:
    """The chunk that these bytes are, if they are one claim or heuristic under a heading with its id."""
    if not data.startswith(b"#"):
        return None
    chunk, *more = read_chunks(File(path, data))
    if more or chunk.diagnostics or len(chunk.entries) != 1:
        return None
    entry = chunk.entries[0]
    if not entry.has(Trait.GRADED):
        return None
    named = split_heading(data.splitlines()[0].decode().lstrip("# "), KINDS[entry.kind].prefix)
    is_own = named is not None and is_own_id(named[0], KINDS[entry.kind].prefix)
    return chunk if is_own and len(outline_of(Source(path, data)).headings) == 1 else None


def _content(entry: Entry) -> tuple[object, ...]:
    return entry.id, entry.kind, entry.title, entry.fields, entry.body, entry.comments, entry.references
