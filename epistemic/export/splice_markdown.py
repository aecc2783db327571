"""Adds and changes markdown entries in the style of their neighbours."""

import re
from collections.abc import Iterator
from typing import Any

from epistemic.export.markdown_text import (
    OFFICIAL,
    Style,
    entry_text,
    field_text,
    heading_text,
    in_official_order,
    label_of,
)
from epistemic.export.splice_rows import columns_of, on_one_line, set_cells
from epistemic.export.splice_style import Block, prefix_of, style_of, with_tags_as_in
from epistemic.export.splice_terms import Glossary
from epistemic.export.text_patches import Patch, after_line, at_end, end_of_line, without_lines
from epistemic.importers.markdown_fields import Labelled, read_fields
from epistemic.importers.markdown_headings import openings
from epistemic.importers.markdown_outline import outline_of
from epistemic.importers.markdown_rows import Row, rows_in
from epistemic.importers.source_text import Source
from epistemic.model.entities import Entry
from epistemic.model.fields import MARKDOWN_FIELDS, Shape
from epistemic.model.ids import match_key
from epistemic.model.vocabulary import KINDS, plural_of

SUMMARISED = frozenset(field.name for field in MARKDOWN_FIELDS if field.shape is not Shape.TEXT)
"""The fields that a summary table repeats. Prose there is in its own words."""
_RULES = ("---", "***", "___")


class MarkdownFile:
    def __init__(self, source: Source, kind: str) -> None:
        self.source, self.outline = source, outline_of(source)
        self._openings = openings(self.outline, kind)
        self._glossary = Glossary(source, self.outline) if kind == "concept" else None

    def add(self, entry: Entry) -> Iterator[Patch]:
        if self._glossary and self._glossary.terms:
            yield from self._glossary.add(entry)
            return
        source = self.source
        entries = [number for number, opening in enumerate(self._openings) if opening.kind != "section"]
        if not entries:
            title = "" if source.text.strip() else f"# {plural_of(entry.kind).capitalize()}\n\n"
            yield at_end(source, title + entry_text(entry), blank_line=True)
            return
        model = self._block(entries[-1])
        labels = {found.name: found.label.text for found in model.fields if "(" not in found.label.text}
        text = entry_text(entry, style_of(self.outline, model), labels)
        text = with_tags_as_in(model, text, entry.fields.get("tags"))
        end = self._last_line(model, skipping=("",))
        if source.lines[end].strip() in _RULES:
            text += f"\n{source.lines[end]}\n"
        yield after_line(source, end + 1, f"\n{text}")

    def set_fields(self, entry: Entry, fields: dict[str, Any]) -> Iterator[Patch]:
        if self._glossary and entry.line in self._glossary.terms:
            yield from self._glossary.set_fields(entry, fields)
            return
        number = next((n for n, o in enumerate(self._openings) if o.heading.index == entry.line - 1), None)
        summarised = {name: value for name, value in fields.items() if name in SUMMARISED}
        rows = self._rows_of(entry)
        for row in rows:
            yield from set_cells(self.source, row, fields if row.line == entry.line else summarised)
        if number is not None:
            yield from self._set_in_block(self._block(number), entry, fields)
        elif fields.keys() - {"last_revised", *(name for row in rows for name in self._taken(row, entry))}:
            # It gets a heading for what the table has no column for, and the row becomes its summary.
            merged = {name: value for name, value in (entry.fields | fields).items() if value is not None}
            own = {"title": merged.pop("title", entry.title), "body": merged.pop("body", "")}
            yield from self.add(entry.model_copy(update={"fields": merged, **own}))

    def _rows_of(self, entry: Entry) -> list[Row]:
        """In the tables that stand outside any entry."""
        if entry.kind not in KINDS or "|" not in self.source.text:
            return []
        starts = [-1, *(opening.heading.index for opening in self._openings), len(self.outline.lines)]
        kinds = ["section", *(opening.kind for opening in self._openings)]
        spans = (range(starts[n] + 1, starts[n + 1]) for n, kind in enumerate(kinds) if kind == "section")
        prefix = KINDS[entry.kind].prefix
        rows = (row for span in spans for row in rows_in(self.source, self.outline, prefix, span))
        return [row for row in rows if match_key(row.id) == match_key(entry.id)]

    def _taken(self, row: Row, entry: Entry) -> set[str]:
        columns = set(columns_of(self.source, row))
        return columns if row.line == entry.line else columns & SUMMARISED

    def _set_in_block(self, block: Block, entry: Entry, fields: dict[str, Any]) -> Iterator[Patch]:
        style = style_of(self.outline, block)
        if "title" in fields:
            heading = heading_text(entry.model_copy(update={"title": fields["title"]}), style)
            yield self._in_place_of(block.start, block.start, heading.partition("\n")[0])
            if entry.status and entry.status in entry.title.lower() and block.text_of("status") is None:
                fields = {"status": entry.fields["status"]} | fields  # only the old title said it
            if "alias" in entry.fields and block.text_of("alias") is None:
                fields = {"alias": entry.fields["alias"]} | fields  # only the old heading gave it
        if "body" in fields:
            if any(found.label.style == "paragraph" for found in block.fields):
                fields = {"statement": entry.fields["statement"]} | fields  # it needs a label beside a body
                style = OFFICIAL
            yield from self._set_body(block, entry, fields["body"] or "")
        for name in in_official_order({n: v for n, v in fields.items() if n not in ("title", "body")}):
            written = [found for found in block.fields if found.name == name]
            if name == "status":  # the last one counts; an earlier one is history
                written = written[-1:]
            if fields[name] is not None and written:
                yield self._replace(block, written.pop(0), fields[name], style)
            elif fields[name] is not None:
                yield self._insert(block, name, fields[name], style)
            yield from map(self._remove, written)

    def _block(self, number: int) -> Block:
        opening, following = self._openings[number], self._openings[number + 1 : number + 2]
        stop = following[0].heading.index if following else len(self.outline.lines)
        return Block(opening, stop, *read_fields(self.outline, opening.heading.index + 1, stop, opening.kind))

    def _last_line(self, block: Block, skipping: tuple[str, ...]) -> int:
        lines = reversed(range(block.start, block.stop))
        return next(index for index in lines if self.source.lines[index].strip() not in skipping)

    def _past_comment(self, first: int, last: int) -> int:
        """The last of these lines or, if a comment is still open there, the one that closes it."""
        while last + 1 in self.outline.hidden:
            text = "\n".join(self.source.lines[first : last + 1])
            if text.rfind("<!--") <= text.rfind("-->"):
                break
            last += 1
        return last

    def _comments(self, first: int, last: int) -> list[str]:
        lines = range(first, last + 1)
        return [f"<!-- {comment} -->" for index in lines for comment in self.outline.comments.get(index, ())]

    def _in_place_of(self, first: int, last: int, text: str) -> Patch:
        """Comments within these lines are kept, below the new text."""
        end = end_of_line(self.source, self._past_comment(first, last) + 1)
        kept = filter(None, [text, *self._comments(first, last)])
        return Patch(self.source.line_starts[first], end, "\n".join(kept))

    def _remove(self, found: Labelled) -> Patch:
        if self._comments(found.first, found.last):
            return self._in_place_of(found.first, found.last, "")
        return without_lines(self.source, found.first + 1, found.last + 1)

    def _replace(self, block: Block, found: Labelled, value: Any, style: Style) -> Patch:
        line, label = self.outline.lines[found.first], found.label
        if found.stop is None and label.style != "table" and not re.search("[:：].*[:：]", line[: label.end]):
            if label.style == "paragraph" and any(self.outline.lines[n].strip() for n in block.prose):
                style = OFFICIAL  # without a bullet, the field would take in the paragraphs below it
            plain = style.label.format(label=label_of(found.name))
            prefix = (
                plain if label.qualifier or label.style == "paragraph" else prefix_of(self.outline, found)
            )
            if text := field_text(found.name, value, prefix, style):
                text = with_tags_as_in(block, text, value if found.name == "tags" else None)
                return self._in_place_of(found.first, found.last, text.rstrip("\n"))
        # It shares its line with another field, or stands in a table.
        starts = self.source.line_starts
        stop = len(line.rstrip(" |")) if label.style == "table" else found.stop
        end = end_of_line(self.source, found.last + 1) if stop is None else starts[found.last] + stop
        text = on_one_line(found.name, value, bracketed=style.bracketed)
        return Patch(starts[found.first] + label.end, end, text)

    def _insert(self, block: Block, name: str, value: Any, style: Style) -> Patch:
        text = field_text(name, value, style.label.format(label=label_of(name)), style)
        text = text or field_text(name, value, OFFICIAL.label.format(label=label_of(name))) or ""
        order = in_official_order(dict.fromkeys([*(found.name for found in block.fields), name]))
        earlier = [found for found in block.fields if order.index(found.name) < order.index(name)]
        if block.fields:
            above = (earlier or block.fields)[-1]
            end = self._past_comment(above.first, above.last)
            return after_line(self.source, end + 1, "\n" * style.spaced + text)
        end = self._last_line(block, skipping=("", *_RULES))
        return after_line(self.source, end + 1, "\n" * (end > block.start) + text)

    def _set_body(self, block: Block, entry: Entry, body: str) -> Iterator[Patch]:
        end = self._last_line(block, skipping=("", *_RULES))
        written = [index for index in block.prose if self.outline.lines[index].strip() and index <= end]
        bare = entry.model_copy(update={"body": body, "fields": {}, "comments": ()})
        text = entry_text(bare).partition("\n")[2]
        first = written[0] if written else block.start + 1
        field_lines = {found.first for found in block.fields}
        touching = first in field_lines or (bool(written) and written[-1] + 1 in field_lines)
        if text:
            yield after_line(self.source, first, text + "\n" * touching)
        for index in block.prose if written else ():
            if written[0] <= index <= written[-1]:
                yield without_lines(self.source, index + 1, index + 1)
        if written and (comments := self._comments(written[0], written[-1])):
            yield after_line(self.source, written[-1] + 1, "\n".join(comments))
