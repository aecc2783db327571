"""The parts of a markdown file: entries and sections, their fields, prose and comments."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple, Self

from epistemic.export.splice_markdown import MarkdownFile
from epistemic.export.text_patches import Patch, end_of_line
from epistemic.importers.field_shapes import shaped
from epistemic.importers.markdown_entries import read_markdown
from epistemic.importers.markdown_fields import Labelled, read_fields
from epistemic.importers.markdown_headings import Opening, openings, split_heading
from epistemic.importers.markdown_outline import Heading, outline_of
from epistemic.importers.markdown_tables import is_rule, split_row
from epistemic.importers.source_text import Source
from epistemic.merge.parts import Document, Part, Role, UnmergeableError, numbered
from epistemic.model.entities import Entry
from epistemic.model.fields import MARKDOWN_LABELS, Shape, field_name
from epistemic.model.ids import match_key, slug
from epistemic.model.vocabulary import KINDS

_LISTS = (Shape.IDS, Shape.WORDS, Shape.SOURCES)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_CELL = re.compile(r"(?:\\\||[^|])+")
_BRACKETED = re.compile(r"\[[^\[\]()«\n]*\]")
_WORD = re.compile(r"\w+")
_RULES = ("---", "***", "___")


class _Block(NamedTuple):
    opening: Opening
    stop: int


class _Row(NamedTuple):
    header: list[str]


class _Leaf(NamedTuple):
    value: Any
    start: int
    """Where the value starts, after its label."""
    shape: Shape = Shape.TEXT
    has_own_lines: bool = True


class MarkdownDocument(Document):
    def __init__(self, source: Source, kind: str) -> None:
        super().__init__(source)
        self._kind, self._outline = kind, outline_of(source)
        if kind != "section":
            source.warn_of_conflict_markers()
        self.root = Part(Role.RECORD, "", "", 0, len(source.text))
        found = openings(self._outline, kind)
        if not found or found[0].heading.index:
            found.insert(0, Opening(Heading(-1, 0, ""), "section", None, ""))
        stops = [opening.heading.index for opening in found[1:]] + [len(source.lines)]
        blocks = [_Block(*pair) for pair in zip(found, stops, strict=True)]
        self._blocks = list(filter(None, map(self._block, blocks)))
        headed = {part.key for part in self._blocks}
        self._rows = {
            n: row for block in blocks for n, row in self._table_rows(block) if row.key not in headed
        }
        self.entries = {part.key: part for part in numbered([*self._blocks, *self._rows.values()])}

    def children(self, part: Part) -> list[Part] | None:
        if part is self.root:
            return self._blocks
        if isinstance(part.node, _Leaf):
            return None
        parts = list(self._cells(part) if isinstance(part.node, _Row) else self._within(part.node))
        parts.sort(key=lambda child: child.start)
        numbered(child for child in parts if child.role is not Role.ENTRY)
        return parts

    def value(self, part: Part) -> Any:
        return (part.node.value if isinstance(part.node, _Leaf) else self.text(part).strip()) or None

    def is_flat(self, entry: Part) -> bool:
        return isinstance(entry.node, _Row) or entry.node.opening.kind != "section"

    def remark(self, part: Part) -> str:
        return " ".join(_COMMENT.findall(self.text(part))) if part.role is Role.FIELD else ""

    def insertion(self, parent: Part, after: Part | None, other: Self, new: Part) -> Patch:
        if isinstance(parent.node, _Row) or (isinstance(new.node, _Leaf) and not new.node.has_own_lines):
            raise UnmergeableError
        text = other.lines_with_gap(new)
        if isinstance(new.node, _Block):
            text = "\n\n" + (self._restyled(other, new) or text).strip("\n")
        if after is None:
            return Patch(parent.start, parent.start, text.lstrip("\n") + "\n" * (1 + (parent is self.root)))
        end = end_of_line(self.source, self.source.line_at(after.end))
        return Patch(end, end, text)

    def replacement(self, part: Part, other: Self, new: Part) -> Patch:
        if not isinstance(part.node, _Leaf) or not isinstance(new.node, _Leaf):
            return Patch(part.start, part.end, other.text(new))
        text = other.source.text[new.node.start : new.end]
        if "\n" in text and not part.node.has_own_lines:
            raise UnmergeableError
        label, other_label = self._label(part), other._label(new)
        if label.strip() == other_label.strip():
            return Patch(part.node.start - len(label), part.end, other_label + text)
        return Patch(part.node.start, part.end, " " * (label[-1:] in (":", "*")) + text)

    def removal(self, part: Part) -> Patch:
        if not part.node.has_own_lines:
            raise UnmergeableError
        return super().removal(part)

    def rewriting(self, part: Part, value: Any) -> Patch:
        start, held = part.node.start, self.source.text[part.node.start : part.end]
        if isinstance(value, list) and (bullet := re.match(r"[-*+]\s+", held)):
            value = ("\n" + " " * self.source.column_at(start)).join(bullet[0] + item for item in value)
        elif isinstance(value, list):
            listed = ("; " if part.node.shape is Shape.SOURCES else ", ").join(value)
            value = f"[{listed}]" if held.startswith("[") else listed
        elif part.role is Role.FIELD:
            value = re.sub(r"\n(?=.)", "\n" + " " * self._indent_of(part), value)
        return Patch(start, part.end, " ".join(filter(None, (value, self.remark(part)))))

    def _block(self, block: _Block) -> Part | None:
        heading, _, id, title = block.opening
        source, first, last = self.source, max(heading.index, 0), block.stop - 1
        while last >= first and not source.lines[last].strip():
            last -= 1
        if last < first:
            return None
        start, end = source.line_starts[first], end_of_line(source, last + 1)
        if id:
            return Part(Role.ENTRY, id, match_key(id), start, end, block)
        name = slug(title) if heading.index >= 0 else "top"
        name = f"{source.path}#{name}" if block.opening.kind == "section" else name
        # A heading that is reworded keeps its text below it; the file's title keeps its place.
        below = "title" if heading.index == 0 else source.text[end_of_line(source, first + 1) : end].strip()
        return Part(Role.ENTRY, name, name, start, end, block, below or name)

    def _within(self, block: _Block) -> Iterator[Part]:
        (heading, kind, _, title), source, outline = block.opening, self.source, self._outline
        first = heading.index + 1
        if first:
            start, line = source.line_starts[first - 1], source.lines[first - 1]
            at = line.rfind(title) if title and line.rstrip().endswith(title) else 0
            yield Part(Role.FIELD, "title", "heading", start, start + len(line), _Leaf(title, start + at))
        fields = read_fields(outline, first, block.stop, kind)[0] if kind != "section" else []
        yield from map(self._field, fields)
        taken = {index for found in fields for index in range(found.first, found.last + 1)}

        def role_of(index: int) -> Role | None:
            if index in taken or index in self._rows:
                return None
            is_rule_between = source.lines[index].strip() in _RULES and kind != "section"
            return Role.COMMENT if index in outline.hidden or is_rule_between else Role.PROSE

        for role, run in groupby(range(first, block.stop), role_of):
            lines = [index for index in run if source.lines[index].strip()]
            if role is None:
                yield from (self._rows[index] for index in lines if index in self._rows)
            elif lines:
                cuts = [index for index in lines[1:] if role is Role.COMMENT and index in outline.comments]
                for low, high in pairwise([lines[0], *cuts, lines[-1] + 1]):
                    yield self._run(role, source.line_starts[low], end_of_line(source, high))

    def _run(self, role: Role, start: int, end: int) -> Part:
        text = self.source.text[start:end]
        name = "text" if role is Role.PROSE else " ".join(text.split())
        return Part(role, name, name, start, end, _Leaf(text if role is Role.PROSE else name, start))

    def _field(self, found: Labelled) -> Part:
        source, label = self.source, found.label
        line_start, end = source.line_starts[found.first], end_of_line(source, found.last + 1)
        own = found.stop is None and not re.search("[:：].*[:：]", source.lines[found.first][: label.end])
        if found.stop is not None:
            end = source.line_starts[found.last] + found.stop
        start = line_start + label.end
        while start < end and source.text[start].isspace():
            start += 1
        leaf = _Leaf(_value(found.shape, found.text), start, found.shape, own)
        return Part(Role.FIELD, found.name, found.name, line_start if own else start, end, leaf)

    def _indent_of(self, field: Part) -> int:
        """Of the lines that go on with its value."""
        return 2 if self._label(field).rstrip(" ")[-1:] != "\n" else self.source.column_at(field.node.start)

    def _label(self, part: Part) -> str:
        return self.source.text[part.start : part.node.start]

    def _table_rows(self, block: _Block) -> Iterator[tuple[int, Part]]:
        if block.opening.kind != "section" or self._kind not in ("claim", "heuristic"):
            return
        source, prefix = self.source, KINDS[self._kind].prefix
        header: list[str] = []
        for index in range(block.opening.heading.index + 1, block.stop):
            line = source.lines[index]
            if "|" not in line or index in self._outline.fenced:
                header = []
            elif is_rule(line):
                header = split_row(source.lines[index - 1])
            elif header:
                splits = (split_heading(cell, prefix) for cell in split_row(line)[:3])
                if id := next((split[0] for split in splits if split and prefix in split[0].upper()), None):
                    start = source.line_starts[index]
                    yield index, Part(Role.ENTRY, id, match_key(id), start, start + len(line), _Row(header))

    def _cells(self, row: Part) -> Iterator[Part]:
        text = self.text(row)
        cells = _CELL.finditer(text, len(text) - len(text.lstrip()))
        for label, cell in zip(row.node.header, cells, strict=False):
            known = MARKDOWN_LABELS.get(field_name(label))
            name, shape = (known.name, known.shape) if known else (field_name(label), Shape.TEXT)
            content = cell[0].strip()
            start = row.start + cell.start() + cell[0].find(content)
            leaf = _Leaf(_value(shape, content), start, shape, has_own_lines=False)
            yield Part(Role.FIELD, name, name, start, start + len(content), leaf)

    def _restyled(self, other: Self, new: Part) -> str | None:
        """An entry from a file that is written in another dialect, in this one's."""
        if new.node.opening.kind == "section" or not self._dialect or other._dialect in (None, self._dialect):
            return None
        entry = other._typed.get(new.node.opening.heading.index + 1)
        return "".join(patch.text for patch in self._splicer.add(entry)) if entry else None

    @cached_property
    def _dialect(self) -> str | None:
        """The marks in the heading and the first label of the first entry."""
        first = next((part for part in self._blocks if part.node.opening.id), None)
        fields = [part for part in self.children(first) or [] if part.role is Role.FIELD] if first else []
        return re.sub(r"[\w\s]", "", "".join(map(self._label, fields[:2]))) or None

    @cached_property
    def _typed(self) -> dict[int, Entry]:
        chunks = read_markdown(Source(self.source.path, self.source.data), self._kind)
        return {entry.line: entry for chunk in chunks for entry in chunk.entries}

    @cached_property
    def _splicer(self) -> MarkdownFile:
        return MarkdownFile(self.source, self._kind)


def _value(shape: Shape, text: str) -> Any:
    """A Proof such as `[E01, N04]` is a list too. `C02 (same kettle)` is not: a list would lose the note."""
    if shape is Shape.TEXT and _BRACKETED.fullmatch(text):
        return [item.strip() for item in text[1:-1].split(",") if item.strip()]
    if shape not in _LISTS:
        return text
    items, words = shaped(shape, text), _WORD.findall(text)
    says_none = not items and len(words) < 2
    return items if says_none or _WORD.findall(" ".join(items or ())) == words else text
