"""Follows an outside edit to a few items of a long YAML list without reading the rest again.

An item says the same wherever it stands if the list is in the official form, is the last thing in its file,
has no anchor near the edit, and reads without a warning. Any other file is read whole.
"""

import re
from collections.abc import Sequence

from epistemic.importers.ara_file import read_chunks
from epistemic.model.ara_files import Chunk, File
from epistemic.store.view import View

_LIST_KEY = re.compile(rb"^(?:tree|observations):\r?\n\Z", re.MULTILINE)
_FIRST_ITEM = re.compile(rb"(?: *+(?:#.*+)?\r?\n)*+( *)- id: ")
RARE_LINE_END = rb"\r(?!\n)|\xc2\x85|\xe2\x80[\xa8\xa9]"  # YAML also ends a line at these
ANCHOR = re.compile(rb"(?<!\w)&\S")  # an item elsewhere may repeat what it marks


def local_edit(view: View, file: File) -> tuple[range, list[Chunk]] | None:
    """The positions of the chunks around the edit, and what they now are. None if all must be read."""
    stored = view.chunks(file.path)
    old = [data for _, data in stored]
    start, stop = _around_the_edit(old, file.data)
    begin, end = sum(map(len, old[:start])), len(file.data) - sum(map(len, old[stop:]))
    # All that is read here is stored again, so a wide part is better compared entry by entry.
    is_narrow = 0 < start < stop and end - begin < len(file.data) / 2
    if not is_narrow or view.status_of(file.path).codes:
        return None
    key, first_item = _LIST_KEY.search(old[0]), _FIRST_ITEM.match(old[1])
    if not (key and first_item):
        return None
    # The list as it was counts too: a key below it shares one entry with the keys above it.
    other_line = _other_line(first_item[1])
    if any(other_line.search(b"\n" + lines) for lines in (b"".join(old[1:]), file.data[begin:end])):
        return None
    header = old[0] if start == 1 else key[0]  # comments above the list belong to its first item
    excerpt = header + file.data[begin:end]
    if any(map(ANCHOR.search, (excerpt, *old[start:stop]))):
        return None
    top, *chunks = read = read_chunks(File(file.path, excerpt))
    if top.data != header or len(chunks) < stop - start or any(chunk.diagnostics for chunk in read):
        return None
    ends_as_before = stop == len(old) or chunks[-1].data == old[stop - 1]
    return (range(stored[start][0], stored[stop - 1][0] + 1), chunks) if ends_as_before else None


def _around_the_edit(chunks: Sequence[bytes], data: bytes) -> tuple[int, int]:
    """The chunks that changed, and an item on each side, since lines can pass to a neighbour.

    It starts at 0 only if the first chunk changed.
    """
    start, stop, begin, end = 0, len(chunks), 0, len(data)
    while start < stop and data.startswith(chunks[start], begin):
        start, begin = start + 1, begin + len(chunks[start])
    while start < stop and data.endswith(chunks[stop - 1], begin, end):
        stop, end = stop - 1, end - len(chunks[stop - 1])
    # Two above, since the last chunk may be only the comments below the list.
    return start and max(start - 2, 1), min(stop + 1, len(chunks))


def _other_line(indent: bytes) -> re.Pattern[bytes]:
    """Finds a line that is no blank, no comment, and no part of an item that starts with its id."""
    return re.compile(rb"\n(?!%b(?:- id: | )| *(?:#|\r?\n|\Z))|%b" % (indent, RARE_LINE_END))
