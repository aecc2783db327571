"""The parts of a markdown file: entries and sections, their fields, prose and comments."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple, Self

from epistemic.export.splice_markdown import MarkdownEditor
from epistemic.export.text_patches import Patch
from epistemic.importers.ara_file import entries_in
from epistemic.importers.field_shapes import shaped
from epistemic.importers.markdown_document import RULES, MarkdownDocument
from epistemic.importers.markdown_fields import ParsedField
from epistemic.importers.markdown_headings import Block
from epistemic.importers.markdown_rows import Row
from epistemic.importers.markdown_tables import cell_spans
from epistemic.importers.source_text import Source
from epistemic.merge.parts import FileParts, Part, PartRole, UnmergeableError, numbered
from epistemic.model.ara_files import File
from epistemic.model.entities import Entry
from epistemic.model.fields import Shape
from epistemic.model.ids import match_key, slug
from epistemic.model.text import one_line

_LISTS = (Shape.IDS, Shape.WORDS, Shape.SOURCES)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_BRACKETED = re.compile(r"\[[^\[\]()«\n]*\]")
_WORD = re.compile(r"\w+")


class _ValueSpan(NamedTuple):
    value: Any
    start: int
    """Where the value starts, after its label."""
    shape: Shape = Shape.TEXT
    has_own_lines: bool = True


class MarkdownParts(FileParts):
    def __init__(self, source: Source, kind: str) -> None:
        super().__init__(source)
        self._document = document = MarkdownDocument(source, kind)
        if kind != "section":
            source.warn_of_conflict_markers()
        self.root = Part(PartRole.RECORD, "", "", 0, len(source.text))
        self._terms: dict[Block, list[Part]] = {}
        """Each block that is no term of a glossary, with the terms that it lists."""
        for block in document.blocks:
            if block.term:
                self._terms[next(reversed(self._terms))].append(self._block(block))
            else:
                self._terms[block] = []
        self._blocks = [part for part in map(self._block, self._terms) if part.start < part.end]
        headed = {part.key for part in self._blocks}
        self._rows = {
            row.line - 1: Part(
                PartRole.ENTRY, row.id, match_key(row.id), *document.span(row.line - 1, row.line - 1), row
            )
            for row in document.entry_rows
            if match_key(row.id) not in headed
        }
        entries = chain(self._blocks, self._rows.values(), *self._terms.values())
        self.entries = {part.key: part for part in numbered(entries)}

    def children(self, part: Part) -> list[Part] | None:
        if part is self.root:
            return self._blocks
        if isinstance(part.node, _ValueSpan):
            return None
        if isinstance(part.node, Row):
            parts = list(self._cells(part))
        else:
            parts = (
                [self._run(PartRole.PROSE, part.start, part.end)]
                if part.node.term
                else list(self._within(part.node))
            )
        parts.sort(key=lambda child: child.start)
        numbered(child for child in parts if child.role is not PartRole.ENTRY)
        return parts

    def value(self, part: Part) -> Any:
        return (part.node.value if isinstance(part.node, _ValueSpan) else self.text(part).strip()) or None

    def is_flat(self, entry: Part) -> bool:
        return isinstance(entry.node, Row) or entry.node.kind != "section"

    def keeps_layout_of(self, ours: Self, theirs: Self) -> bool:
        """A row must stay under the same columns, a term must stay a term, and no entry may be doubled."""
        known = theirs.entries | ours.entries
        return all(
            _layout(part) == _layout(known[key]) if key in known else key == (part.name, 1)
            for key, part in self.entries.items()
        )

    def comment_in(self, part: Part) -> str:
        return " ".join(_COMMENT.findall(self.text(part))) if part.role is PartRole.FIELD else ""

    def insertion(self, parent: Part, after: Part | None, other: Self, new: Part) -> Patch:
        if isinstance(parent.node, Row) or (isinstance(new.node, _ValueSpan) and not new.node.has_own_lines):
            raise UnmergeableError
        text = other.gap_above(new) + other.text(new)
        if isinstance(new.node, Block) and not new.node.term:
            text = "\n\n" + (self._restyled(other, new) or text).strip("\n")
        if after is None:
            return Patch(parent.start, parent.start, text.lstrip("\n") + "\n" * (1 + (parent is self.root)))
        end = self.source.end_of_line(self.source.line_at(after.end))
        return Patch(end, end, text)

    def replacement(self, part: Part, other: Self, new: Part) -> Patch:
        if not isinstance(part.node, _ValueSpan) or not isinstance(new.node, _ValueSpan):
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
        elif part.role is PartRole.FIELD:
            value = re.sub(r"\n(?=.)", "\n" + " " * self._indent_of(part), value)
        return Patch(start, part.end, " ".join(filter(None, (value, self.comment_in(part)))))

    def _block(self, block: Block) -> Part:
        first, terms = max(block.start, 0), self._terms.get(block)
        last = self._document.last_line(block, skipping=RULES if block.term else ())
        start, end = self._document.span(first, last) if last >= first else (0, 0)
        end = terms[-1].end if terms else end
        if block.id:
            return Part(PartRole.ENTRY, block.id, match_key(block.id), start, end, block)
        name = slug(block.title) if block.start >= 0 else "top"
        name = f"{self.source.path}#{name}" if block.kind == "section" else name
        # A reworded heading is recognised by the text below it, and the file's title by its position.
        below = start + len(block.term.lead) if block.term else self.source.end_of_line(first + 1)
        text = "title" if block.start == 0 and not block.term else self.source.text[below:end].strip()
        return Part(PartRole.ENTRY, name, name, start, end, block, text or name)

    def _within(self, block: Block) -> Iterator[Part]:
        source, outline, title = self.source, block.outline, block.title
        if block.text_start > block.start >= 0:
            start, line = source.line_starts[block.start], source.lines[block.start]
            at = line.rfind(title) if title and line.rstrip().endswith(title) else 0
            yield Part(
                PartRole.FIELD, "title", "heading", start, start + len(line), _ValueSpan(title, start + at)
            )
        yield from map(self._field, block.fields)
        yield from self._terms[block]
        taken = {index for found in block.fields for index in range(found.first, found.last + 1)}

        def role_of(index: int) -> PartRole | None:
            if index in taken or index in self._rows:
                return None
            is_rule_between = source.lines[index].strip() in RULES and block.kind != "section"
            return PartRole.COMMENT if index in outline.hidden or is_rule_between else PartRole.PROSE

        for role, run in groupby(range(block.text_start, block.stop), role_of):
            lines = [index for index in run if source.lines[index].strip()]
            if role is None:
                yield from (self._rows[index] for index in lines if index in self._rows)
            elif lines:
                cuts = [
                    index for index in lines[1:] if role is PartRole.COMMENT and index in outline.comments
                ]
                for low, high in pairwise([lines[0], *cuts, lines[-1] + 1]):
                    yield self._run(role, *self._document.span(low, high - 1))

    def _run(self, role: PartRole, start: int, end: int) -> Part:
        text = self.source.text[start:end]
        name = "text" if role is PartRole.PROSE else one_line(text)
        return Part(role, name, name, start, end, _ValueSpan(text if role is PartRole.PROSE else name, start))

    def _field(self, found: ParsedField) -> Part:
        (start, end), own = self._document.value_span(found), not self._document.shares_line(found)
        line_start = self.source.line_starts[found.first]
        while start < end and self.source.text[start].isspace():
            start += 1
        leaf = _ValueSpan(_value(found.shape, found.text), start, found.shape, own)
        return Part(PartRole.FIELD, found.name, found.name, line_start if own else start, end, leaf)

    def _indent_of(self, field: Part) -> int:
        """The indentation of the lines on which its value continues."""
        return 2 if self._label(field).rstrip(" ")[-1:] != "\n" else self.source.column_at(field.node.start)

    def _label(self, part: Part) -> str:
        return self.source.text[part.start : part.node.start]

    def _cells(self, row: Part) -> Iterator[Part]:
        text = self.text(row)
        for (name, known), (left, right) in zip(row.node.columns, cell_spans(text), strict=False):
            content, shape = text[left:right].strip(), known.shape if known else Shape.TEXT
            start = row.start + text.index(content, left)
            leaf = _ValueSpan(_value(shape, content), start, shape, has_own_lines=False)
            yield Part(PartRole.FIELD, name, name, start, start + len(content), leaf)

    def _restyled(self, other: Self, new: Part) -> str | None:
        """An entry from a file that is written in another dialect, in this one's."""
        if new.node.kind == "section" or not self._dialect or other._dialect in (None, self._dialect):
            return None
        entry = other._entries_by_line.get(new.node.start + 1)
        return MarkdownEditor(self._document).add(entry).text if entry else None

    @cached_property
    def _dialect(self) -> str | None:
        """The punctuation of the first entry's heading and first label, which tells dialects apart."""
        first = next((part for part in self._blocks if part.node.id), None)
        fields = [part for part in self.children(first) or [] if part.role is PartRole.FIELD] if first else []
        return re.sub(r"[\w\s]", "", "".join(map(self._label, fields[:2]))) or None

    @cached_property
    def _entries_by_line(self) -> dict[int, Entry]:
        return {entry.line: entry for entry in entries_in(File(self.source.path, self.source.data))}


def _layout(entry: Part) -> object:
    return entry.node.columns if isinstance(entry.node, Row) else entry.node.term is not None


def _value(shape: Shape, text: str) -> Any:
    """A Proof such as `[E01, N04]` is a list too. `C02 (same kettle)` is not: a list would lose the note."""
    if shape is Shape.TEXT and _BRACKETED.fullmatch(text):
        return [item.strip() for item in text[1:-1].split(",") if item.strip()]
    if shape not in _LISTS:
        return text
    items, words = shaped(shape, text), _WORD.findall(text)
    says_none = not items and len(words) < 2
    return items if says_none or _WORD.findall(" ".join(items or ())) == words else text
