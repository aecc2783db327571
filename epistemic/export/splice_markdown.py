"""Adds and changes markdown entries in the style of their neighbours."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from epistemic.export.markdown_text import (
    OFFICIAL,
    Style,
    entry_text,
    escape,
    field_text,
    heading_text,
    in_official_order,
    label_of,
)
from epistemic.export.patches import Patch, after_line, at_end, end_of_line, without_lines
from epistemic.importers.markdown_fields import Labelled, read_fields
from epistemic.importers.markdown_headings import Opening, openings
from epistemic.importers.markdown_outline import outline_of
from epistemic.importers.markdown_tables import is_rule, split_row
from epistemic.importers.source import Source
from epistemic.model.entities import Entry
from epistemic.model.fields import MARKDOWN_LABELS, as_text, field_name
from epistemic.model.vocabulary import plural_of

_RULES = ("---", "***", "___")
_BREAKS_A_LINE = r"[\n|:：]|^\s|\s$|&(?=#)|<(?=!--)|(?<=--)>|\\$"


class _Block(NamedTuple):
    """An entry as it stands in the file. Lines count from 0."""

    opening: Opening
    stop: int
    fields: list[Labelled]
    prose: list[int]


class MarkdownFile:
    def __init__(self, source: Source, kind: str) -> None:
        self.source, self.outline = source, outline_of(source)
        self._openings = openings(self.outline, kind)

    def add(self, entry: Entry) -> Iterator[Patch]:
        source = self.source
        last = next(
            (n for n in reversed(range(len(self._openings))) if self._openings[n].kind != "section"), None
        )
        if last is None:
            title = "" if source.text.strip() else f"# {plural_of(entry.kind).capitalize()}\n\n"
            yield at_end(source, title + entry_text(entry), blank_line=True)
            return
        model = self._block(last)
        labels = {found.name: found.label.text for found in model.fields if "(" not in found.label.text}
        text = entry_text(entry, self._style(model), labels)
        end = self._last_line(model, skipping=("",))
        if source.lines[end].strip() in _RULES:
            text += f"\n{source.lines[end]}\n"
        yield after_line(source, end + 1, f"\n{text}")

    def set_fields(self, entry: Entry, fields: dict[str, Any]) -> Iterator[Patch]:
        index = entry.line - 1
        number = next((n for n, o in enumerate(self._openings) if o.heading.index == index), None)
        if number is None:
            yield from self._set_cells(entry, fields)
            return
        block = self._block(number)
        style = self._style(block)
        if "title" in fields:
            heading = heading_text(entry.model_copy(update={"title": fields["title"]}), style).partition(
                "\n"
            )[0]
            yield self._in_place_of(index, index, 0, heading)
        if "body" in fields:
            yield from self._set_body(block, entry, fields["body"] or "")
        for name in in_official_order({n: v for n, v in fields.items() if n not in ("title", "body")}):
            written = [found for found in block.fields if found.name == name]
            if name == "status":  # the last one counts; an earlier one is history
                written = written[-1:]
            if fields[name] is not None:
                yield (
                    self._replace(written.pop(0), fields[name], style)
                    if written
                    else self._insert(block, name, fields[name], style)
                )
            yield from (without_lines(self.source, found.first + 1, found.last + 1) for found in written)

    def _block(self, number: int) -> _Block:
        opening, following = self._openings[number], self._openings[number + 1 : number + 2]
        stop = following[0].heading.index if following else len(self.outline.lines)
        return _Block(opening, stop, *read_fields(self.outline, opening.heading.index + 1, stop))

    def _last_line(self, block: _Block, skipping: tuple[str, ...]) -> int:
        lines = reversed(range(block.opening.heading.index, block.stop))
        return next(index for index in lines if self.source.lines[index].strip() not in skipping)

    def _style(self, block: _Block) -> Style:
        lines, opening = self.outline.lines, block.opening
        index = opening.heading.index
        style = OFFICIAL._replace(below_heading=index + 1 < block.stop - 1 and not lines[index + 1].strip())
        if heading := _heading_template(lines[index], opening):
            underline = lines[index + 1 : index + 2] if index + 1 in self.outline.hidden else []
            style = style._replace(heading="\n".join([heading, *filter(None, underline)]))
        leading = [f for n, f in enumerate(block.fields) if not n or f.first > block.fields[n - 1].last]
        plain = [f for f in leading if f.label.known and not f.label.qualifier and f.label.style != "table"]
        if plain:
            model = next((found for found in plain if found.name == "status"), plain[0])
            style = style._replace(
                label=_literal(self._prefix(model)).replace(model.label.text, "{label}", 1)
            )
            probe = leading[1].first - 1 if len(leading) > 1 else index
            style = style._replace(spaced=not lines[probe].strip())
        listed = next((found.text for found in block.fields if found.name == "depends_on"), "[")
        return style._replace(bracketed=listed.startswith("["))

    def _prefix(self, found: Labelled) -> str:
        prefix = self.outline.lines[found.first][: found.label.end]
        if found.lines[0].strip():
            return prefix
        # A label with its value below. With a colon, the value may as well stand beside it.
        return f"{prefix.rstrip()} " if re.search("[:：]", prefix) else f"{prefix.rstrip()}\n"

    def _replace(self, found: Labelled, value: Any, style: Style) -> Patch:
        line, label = self.outline.lines[found.first], found.label
        if found.stop is None and label.style != "table" and not re.search("[:：].*[:：]", line[: label.end]):
            prefix = (
                style.label.format(label=label_of(found.name)) if label.qualifier else self._prefix(found)
            )
            if text := field_text(found.name, value, prefix, style):
                return self._in_place_of(found.first, found.last, 0, text.rstrip("\n"))
        # It shares its line with another field, or stands in a table.
        start = self.source.line_starts[found.first] + label.end
        stop = len(line.rstrip(" |")) if label.style == "table" else found.stop
        end = (
            end_of_line(self.source, found.last + 1)
            if stop is None
            else self.source.line_starts[found.last] + stop
        )
        return Patch(start, end, _on_one_line(found.name, value, style))

    def _in_place_of(self, first: int, last: int, column: int, text: str) -> Patch:
        """Comments within these lines are kept, below the new text."""
        comments = [
            comment for index in range(first, last + 1) for comment in self.outline.comments.get(index, ())
        ]
        while "<!--" in (old := "\n".join(self.source.lines[first : last + 1])) and old.rfind(
            "<!--"
        ) > old.rfind("-->"):
            if last + 1 not in self.outline.hidden:
                break
            last += 1
        text += "".join(f"\n<!-- {comment} -->" for comment in comments)
        return Patch(self.source.line_starts[first] + column, end_of_line(self.source, last + 1), text)

    def _insert(self, block: _Block, name: str, value: Any, style: Style) -> Patch:
        text = field_text(name, value, style.label.format(label=label_of(name)), style)
        text = text or field_text(name, value, OFFICIAL.label.format(label=label_of(name))) or ""
        order = in_official_order(dict.fromkeys([*(found.name for found in block.fields), name]))
        earlier = [
            found for found in block.fields if order.index(found.name) < order.index(name)
        ] or block.fields
        if earlier:
            return after_line(self.source, earlier[-1].last + 1, "\n" * style.spaced + text)
        end = self._last_line(block, skipping=("", *_RULES))
        return after_line(self.source, end + 1, "\n" * (end > block.opening.heading.index) + text)

    def _set_body(self, block: _Block, entry: Entry, body: str) -> Iterator[Patch]:
        end = self._last_line(block, skipping=("", *_RULES))
        written = [index for index in block.prose if self.outline.lines[index].strip() and index <= end]
        bare = entry.model_copy(update={"body": body, "fields": {}, "comments": ()})
        text = entry_text(bare).partition("\n")[2]
        first = written[0] if written else block.opening.heading.index + 1
        field_lines = {found.first for found in block.fields}
        touching = first in field_lines or (bool(written) and written[-1] + 1 in field_lines)
        if text:
            yield after_line(self.source, first, text + "\n" * touching)
        for index in block.prose:
            if written and written[0] <= index <= written[-1]:
                yield without_lines(self.source, index + 1, index + 1)

    def _set_cells(self, entry: Entry, fields: dict[str, Any]) -> Iterator[Patch]:
        """A row takes what it has columns for. For more, the entry gets a heading, and the row is its summary."""
        lines, index = self.source.lines, entry.line - 1
        header = split_row(lines[next(n for n in reversed(range(index)) if is_rule(lines[n])) - 1])
        names = [
            MARKDOWN_LABELS[name].name if name in MARKDOWN_LABELS else name
            for name in map(field_name, header)
        ]
        bars = [bar.start() for bar in re.finditer(r"(?<!\\)\|", lines[index])]
        edges = [-1] * (not lines[index].lstrip().startswith("|")) + bars + [len(lines[index])]
        start = self.source.line_starts[index]
        for column, name in enumerate(names[: len(edges) - 1]):
            if name in fields:
                text = (
                    "" if fields[name] is None else _on_one_line(name, fields[name], Style(bracketed=False))
                )
                yield Patch(start + edges[column] + 1, start + edges[column + 1], f" {text} ")
        if fields.keys() - {*names, "last_revised"}:
            merged = {name: value for name, value in (entry.fields | fields).items() if value is not None}
            own = {"title": merged.pop("title", entry.title), "body": merged.pop("body", "")}
            yield from self.add(entry.model_copy(update={"fields": merged, **own}))


def _on_one_line(name: str, value: Any, style: Style) -> str:
    prefix = OFFICIAL.label.format(label=label_of(name))
    text = (field_text(name, value, prefix, OFFICIAL._replace(bracketed=style.bracketed)) or "")[
        len(prefix) : -1
    ]
    return text if not re.search(r"[\n|]", text) else escape(as_text(value) or "", _BREAKS_A_LINE)


def _heading_template(line: str, opening: Opening) -> str | None:
    if not opening.id:
        return f"{'#' * opening.heading.level} {{id}}: {{title}}"
    before, id, after = line.rstrip().partition(opening.id)
    if not id or (opening.title and opening.title in before):
        return None
    between, title, closing = after.rpartition(opening.title) if opening.title else ("", "", "")
    if not title:
        between, closing = f"{after.rstrip(':： ')}: ", ""
    if re.search(r"\w", between + closing):  # as in `C01 (main): t`, that is the entry's own
        return None
    return f"{_literal(before)}{{id}}{_literal(between)}{{title}}{_literal(closing)}"


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
