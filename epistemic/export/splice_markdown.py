"""Adds and changes markdown entries in the style of their neighbours."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from epistemic.export.markdown_text import (
    BUILDS_ON,
    OFFICIAL,
    Style,
    entry_text,
    field_text,
    foreign_premises,
    heading_text,
    in_official_order,
    label_of,
)
from epistemic.export.splice_rows import on_one_line, set_cells
from epistemic.export.splice_style import prefix_of, style_of, with_tags_as_in
from epistemic.export.splice_terms import add_term, replace_term
from epistemic.export.text_patches import Patch, after_line, at_end, without_lines
from epistemic.importers.markdown_document import RULES, MarkdownDocument
from epistemic.importers.markdown_fields import ParsedField
from epistemic.importers.markdown_headings import Block
from epistemic.model.entities import Entry
from epistemic.model.fields import MARKDOWN_FIELDS, Shape
from epistemic.model.ids import match_key
from epistemic.model.kinds import plural_of

SUMMARISED = frozenset(field.name for field in MARKDOWN_FIELDS if field.shape is not Shape.TEXT)
"""The fields that are updated in a summary table too. Its prose cells are left alone."""


class MarkdownEditor:
    def __init__(self, document: MarkdownDocument) -> None:
        self.document, self.source, self.outline = document, document.source, document.outline

    def add(self, entry: Entry) -> Patch:
        source, entries = self.source, [block for block in self.document.blocks if block.kind != "section"]
        if terms := [block for block in entries if block.term]:
            return add_term(self.document, terms, entry)
        if not entries:
            title = "" if source.text.strip() else f"# {plural_of(entry.kind).capitalize()}\n\n"
            return at_end(source, title + entry_text(entry), blank_line=True)
        model = entries[-1]
        labels = {found.name: found.label.text for found in model.fields if "(" not in found.label.text}
        text = with_tags_as_in(model, entry_text(entry, style_of(model), labels), entry.written_tags)
        end = self.document.last_line(model, skipping=())
        if source.lines[end].strip() in RULES:
            text += f"\n{source.lines[end]}\n"
        return after_line(source, end + 1, f"\n{text}")

    def set_fields(self, entry: Entry, fields: dict[str, Any]) -> Iterator[Patch]:
        block = next((block for block in self.document.blocks if block.start == entry.line - 1), None)
        if block and block.term:
            yield replace_term(self.document, block, _changed(entry, fields))
            return
        in_cells = {"last_revised"}
        for row in self.document.rows:
            if match_key(row.id) == match_key(entry.id):
                own = {n: value for n, value in fields.items() if row.line == entry.line or n in SUMMARISED}
                in_cells |= own.keys() & {column.name for column in row.columns}
                yield from set_cells(self.source, row, own)
        if block:
            yield from self._set_in_block(block, entry, fields)
        elif fields.keys() - in_cells:
            # The table has no column for some field, so the entry gets a heading and the row sums it up.
            yield self.add(_changed(entry, fields))

    def _set_in_block(self, block: Block, entry: Entry, fields: dict[str, Any]) -> Iterator[Patch]:
        style = style_of(block)
        if "title" in fields:
            heading = heading_text(replace(entry, title=fields["title"]), style)
            yield self._in_place_of(block.start, block.start, heading.partition("\n")[0])
            if entry.status and entry.status in entry.title.lower() and block.text_of("status") is None:
                fields = {"status": entry.status_text} | fields  # only the old title said it
            if "alias" in entry.fields and block.text_of("alias") is None:
                fields = {"alias": entry.fields["alias"]} | fields  # only the old heading gave it
        if "body" in fields:
            if any(found.label.style == "paragraph" for found in block.fields):
                fields = {"statement": entry.statement} | fields  # it needs a label beside a body
                style = OFFICIAL
            yield from self._set_body(block, _changed(entry, fields))
        for name in in_official_order({n: v for n, v in fields.items() if n not in ("title", "body")}):
            written = [found for found in block.fields if found.name == name]
            if name == "status":  # the last one counts; an earlier one is history
                written = written[-1:]
            if name == "depends_on" and any(map(foreign_premises, (fields[name], entry.dependencies))):
                yield from self._set_premises(block, written, fields[name] or [], style)
                continue
            if fields[name] is not None and written:
                yield self._replace(block, written.pop(0), fields[name], style)
            elif fields[name] is not None:
                yield self._insert(block, name, fields[name], style)
            yield from map(self._remove, written)

    def _set_premises(
        self, block: Block, written: list[ParsedField], ids: list[str], style: Style
    ) -> Iterator[Patch]:
        """Those in other ARAs go under `Builds on`, below the others."""
        foreign = foreign_premises(ids)
        local = [id for id in ids if id not in foreign]
        builds_on = field_text("depends_on", foreign, style.label.format(label=BUILDS_ON), style)
        builds_on = builds_on or field_text("depends_on", foreign, OFFICIAL.label.format(label=BUILDS_ON))
        own = next((found for found in written if found.label.text.lower() != BUILDS_ON.lower()), None)
        if own and own.text != on_one_line("depends_on", local, bracketed=style.bracketed):
            yield self._replace(block, own, local, style)
        elif not own and (local or not foreign):
            yield self._insert(block, "depends_on", local, style)
        yield from (self._remove(found) for found in written if found is not own)
        if foreign:
            place = self._insert(block, "depends_on", foreign, style)
            if own:
                place = after_line(self.source, self._past_comment(own.first, own.last) + 1, "")
            yield place._replace(text="\n" * (1 + style.spaced) + (builds_on or "").rstrip("\n"))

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
        """Replaces these lines. Comments within them are kept, below the new text."""
        kept = filter(None, [text, *self._comments(first, last)])
        return Patch(*self.document.span(first, self._past_comment(first, last)), "\n".join(kept))

    def _remove(self, found: ParsedField) -> Patch:
        if self._comments(found.first, found.last):
            return self._in_place_of(found.first, found.last, "")
        return without_lines(self.source, found.first + 1, found.last + 1)

    def _replace(self, block: Block, found: ParsedField, value: Any, style: Style) -> Patch:
        label = found.label
        if label.style != "table" and not self.document.shares_line(found):
            if label.style == "paragraph" and any(self.outline.lines[n].strip() for n in block.prose):
                style = OFFICIAL  # without a bullet, the field would take in the paragraphs below it
            plain = style.label.format(label=label_of(found.name, block.kind))
            prefix = (
                plain if label.qualifier or label.style == "paragraph" else prefix_of(self.outline, found)
            )
            if text := field_text(found.name, value, prefix, style):
                text = with_tags_as_in(block, text, value if found.name == "tags" else None)
                return self._in_place_of(found.first, found.last, text.rstrip("\n"))
        start, end = self.document.value_span(found)
        if label.style == "table":  # the bar that closes the row stays
            end = start + len(self.outline.lines[found.first][label.end :].rstrip(" |"))
        return Patch(start, end, on_one_line(found.name, value, bracketed=style.bracketed))

    def _insert(self, block: Block, name: str, value: Any, style: Style) -> Patch:
        text = field_text(name, value, style.label.format(label=label_of(name, block.kind)), style)
        text = text or field_text(name, value, OFFICIAL.label.format(label=label_of(name, block.kind))) or ""
        order = in_official_order(dict.fromkeys([*(found.name for found in block.fields), name]))
        earlier = [found for found in block.fields if order.index(found.name) < order.index(name)]
        if block.fields:
            above = (earlier or block.fields)[-1]
            end = self._past_comment(above.first, above.last)
            return after_line(self.source, end + 1, "\n" * style.spaced + text)
        end = self.document.last_line(block)
        return after_line(self.source, end + 1, "\n" * (end > block.start) + text)

    def _set_body(self, block: Block, entry: Entry) -> Iterator[Patch]:
        end = self.document.last_line(block)
        written = [index for index in block.prose if self.outline.lines[index].strip() and index <= end]
        text = entry_text(replace(entry, fields={}, comments=())).partition("\n")[2]
        if entry.kind == "claim" and not entry.statement:  # or its first paragraph would be read as one
            text = re.sub(r"\A(\s*)([^\s&])", lambda first: f"{first[1]}&#{ord(first[2])};", text)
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


def _changed(entry: Entry, changes: dict[str, Any]) -> Entry:
    fields = {name: value for name, value in (entry.fields | changes).items() if value is not None}
    title, body = fields.pop("title", entry.title), fields.pop("body", entry.body)
    return replace(entry, title=title, body=body, fields=fields)
