"""Changes stretches of a file's text, and leaves every other byte as it is."""

import codecs
import re
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from epistemic.importers.source_text import Source


class Patch(NamedTuple):
    """`start` and `end` are places in `Source.text`. Its lines will end as the file's do."""

    start: int
    end: int
    text: str


def patched(source: Source, patches: Iterable[Patch]) -> bytes:
    """Patches must not overlap. Those at one place keep their order."""
    data = source.data
    first_end = re.search(rb"\r\n|\r|\n", data)
    line_end = first_end[0] if first_end else b"\n"
    line_offsets = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    line_offsets[0] = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0

    def offset(index: int) -> int:
        line = source.line_at(index) - 1
        return line_offsets[line] + len(source.lines[line][: source.column_at(index)].encode())

    pieces, done = [], 0
    for patch in sorted(patches, key=lambda patch: patch[:2]):
        pieces += [data[done : offset(patch.start)], patch.text.encode().replace(b"\n", line_end)]
        done = offset(patch.end)
    return b"".join([*pieces, data[done:]])


def after_line(source: Source, line: int, text: str) -> Patch:
    """Whole lines, inserted below this one, whether or not it has a line end."""
    end = source.end_of_line(line)
    return Patch(end, end, "\n" + text.removesuffix("\n"))


def at_end(source: Source, text: str, *, blank_line: bool = False) -> Patch:
    gap = ""
    if source.text.strip():
        ends = len(source.text) - len(source.text.rstrip("\n"))
        gap = "\n" * max(0, 1 + blank_line - ends)
    return Patch(len(source.text), len(source.text), gap + text)


def without_lines(source: Source, first: int, last: int) -> Patch:
    return Patch(source.end_of_line(first - 1) if first > 1 else 0, source.end_of_line(last), "")
