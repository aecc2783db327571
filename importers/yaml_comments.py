"""Which entry of a YAML list each comment belongs to."""

import re
from bisect import bisect_right

from epistemic.importers.source_text import Source
from epistemic.importers.yaml_layout import Item
from epistemic.importers.yaml_values import Parsed

_COMMENT_START = re.compile(r"(?<!\S)#")
_RULING = "#=-─ "


def share_out_comments(
    source: Source, parsed: Parsed, placed: list[tuple[int, Item]], cuts: list[int]
) -> list[tuple[str, int]]:
    """Gives each to the entry that its own line or the next line of YAML is part of, within one chunk.

    `placed` has each item with its line. Comments below the last list are no item's, or each new item
    would take them over: those are returned, with their lines.
    """
    starts, items = zip(*sorted(placed, key=lambda pair: pair[1].value.start), strict=True)
    hashed = sorted(parsed.hashed)
    last_lines = {cut - 1 for cut in cuts if cut > starts[0]} | {len(source.lines)}
    below_list = max(cuts) if cuts and max(cuts) > starts[-1] else len(source.lines) + 1
    waiting: list[tuple[str, int]] = []
    for number, line in enumerate(source.lines, 1):
        code, comment = _split_comment(line, source.line_starts[number - 1], hashed)
        if comment.strip(_RULING):
            waiting.append((comment.lstrip("#").strip(), number))
        if waiting and number < below_list and (code.strip() or number in last_lines):
            items[max(bisect_right(starts, number) - 1, 0)].comments += (text for text, _ in waiting)
            waiting = []
    return waiting


def _split_comment(line: str, start: int, hashed: list[tuple[int, int]]) -> tuple[str, str]:
    for mark in _COMMENT_START.finditer(line) if "#" in line else ():
        at = start + mark.start()
        scalar = bisect_right(hashed, (at, at)) - 1
        if scalar < 0 or hashed[scalar][1] <= at:
            return line[: mark.start()], line[mark.start() :]
    return line, ""
