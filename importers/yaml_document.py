"""Where the entries of a YAML file stand, and where any value's lines start and end.

Reading, editing and merging all start from this model, so they agree on what an entry is.
Lines are counted from 1.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from epistemic.importers.source_text import Source
from epistemic.importers.yaml_layout import Item, Layout, children_of, layout_of
from epistemic.importers.yaml_values import ParsedYaml, Value

_COMMENT_START = re.compile(r"(?<!\S)#")


class YamlDocument:
    """`kind` is the kind of entry that the file holds."""

    def __init__(self, source: Source, kind: str, parsed: ParsedYaml) -> None:
        self.source, self.kind, self.parsed = source, kind, parsed
        parsed.scalars_with_hash.sort()

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.parsed, self.kind)

    @cached_property
    def items(self) -> list[Item]:
        """Every entry, each parent before the nodes nested in it."""
        items, pending = [], self.layout.roots[::-1]
        while pending:
            items.append(pending.pop())
            if self.kind == "node":
                pending += [child for _, child in children_of(items[-1])][::-1]
        return items

    def item_at(self, line: int, id: str) -> Item:
        """The entry that starts on this line; of several, the one with this id. Raises LookupError."""
        found = [item for item in self.items if first_line(self.source, item.value) == line]
        return next((item for item in found if item.written_id == id), None) or found[0]

    def comments(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        """Each comment that starts between these offsets, with its own offset."""
        source, scalars = self.source, self.parsed.scalars_with_hash
        while mark := _COMMENT_START.search(source.text, start, end):
            at, start = mark.span()
            scalar = bisect_right(scalars, (at, at)) - 1
            if scalar < 0 or scalars[scalar][1] <= at:
                start = source.end_of_line(source.line_at(at))
                yield at, source.text[at:start]


def first_line(source: Source, value: Value) -> int:
    """The line of a value's key or dash, which may stand above the value."""
    if value.key_start >= 0:
        return source.line_at(value.key_start)
    line = source.line_at(value.start)
    return line - (line > 1 and source.line(line - 1).strip() == "-")


def last_line(source: Source, value: Value) -> int:
    """The last line that holds any of this value."""
    end = value.end
    while end > value.start and source.text[end - 1].isspace():
        end -= 1
    return source.line_at(max(end - 1, value.start))


def last_line_with_comments(source: Source, value: Value) -> int:
    """Comments right below a value are its own if they are indented further than its key or dash."""
    end = last_line(source, value)
    if "#" in source.line(end + 1):
        column = source.column_at(start_of(source, value))
        while (below := source.line(end + 1)).lstrip().startswith("#") and below.index("#") > column:
            end += 1
    return end


def start_of(source: Source, value: Value) -> int:
    """The offset of a value's key or dash. An item between brackets has neither."""
    if value.key_start >= 0:
        return value.key_start
    return value.start if value.in_flow else max(source.text.rfind("-", 0, value.start), 0)
