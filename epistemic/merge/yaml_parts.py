"""The parts of a YAML file: trees, staged observations, day records and logs."""

import copy
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Self

from epistemic.export.splice_yaml import YamlEditor
from epistemic.export.text_patches import Patch, at_end
from epistemic.export.yaml_text import item_text, mapping_text, scalar, value_text
from epistemic.importers.source_text import Source
from epistemic.importers.yaml_document import YamlDocument, last_line_with_comments, start_of
from epistemic.importers.yaml_layout import Item, name_of_key
from epistemic.importers.yaml_values import Value, parse
from epistemic.merge.parts import FileParts, Part, PartRole, UnmergeableError, numbered
from epistemic.model.fields import as_text
from epistemic.model.ids import match_key

# A log item that keeps these keys is the same item, even if its other fields change.
_IDENTIFYING_KEYS = ("id", "turn", "timestamp", "date", "type", "action", "entry", "field")


class YamlParts(FileParts):
    def __init__(self, source: Source, kind: str | None) -> None:
        """`kind` is that of its entries; None for a file whose items are not matched by id."""
        super().__init__(source)
        parsed = parse(source.text, source)
        for code, message, at in parsed.warnings:
            source.warn(code, message, source.line_at(at))
        if parsed.fault:
            source.warn("invalid-yaml", f"{parsed.fault[0]}.", source.line_at(parsed.fault[1]))
        source.warn_of_conflict_markers()
        documents = parsed.documents or [Value(None, 0, 0)]
        top = documents[0] if len(documents) == 1 else Value(documents, 0, len(source.text), "---")
        self.root = Part(PartRole.RECORD, "", "", 0, len(source.text), top)
        self._document = document = YamlDocument(source, kind or "section", parsed)
        self._editor = YamlEditor(document)
        found = list(self._entries_in(document.items)) if kind else []
        self.entries = {part.key: part for part in numbered(part for part, _ in found)}
        self._entry_of = {id(part.node): part for part, _ in found}
        self._lists = [held for held in _members(top) if id(held) not in self._entry_of] if found else []
        self.parents = {part.key: around.key if around else self._list_of(part) for part, around in found}
        self._left_out: list[Part] = []

    def without(self, entries: Iterable[Part]) -> Self:
        rest = copy.copy(self)
        rest._left_out = sorted(entries, key=lambda part: part.start)
        return rest

    def text(self, part: Part) -> str:
        pieces, done = [], part.start
        for inner in self._left_out:
            if done <= inner.start and inner.end <= part.end and inner is not part:
                start, end, _ = self._removal_of_lines(inner)
                pieces.append(self.source.text[done:start])
                done = end
        return "".join([*pieces, self.source.text[done : part.end]])

    def children(self, part: Part) -> list[Part] | None:
        if part.role is PartRole.COMMENT or not _has_parts(value := part.node):
            return None
        if value.style == "---":
            return [
                Part(PartRole.RECORD, "", n, one.start, self._span(one)[1], one)
                for n, one in enumerate(value.data)
            ]
        parts = [self._entry_of.get(id(member)) or self._part(member) for member in _members(value)]
        if not value.style:
            parts = self._with_comments(part, parts)
        numbered(child for child in parts if child.role is not PartRole.ENTRY)
        return [child for child in parts if not self._is_left_out(child)] if self._left_out else parts

    def value(self, part: Part) -> Any:
        if part.role is PartRole.COMMENT:
            return part.name
        plain = part.node.plain()
        return None if plain in ("", [], {}) else plain

    def is_list(self, part: Part) -> bool:
        return type(part.node.data) is list

    def comment_in(self, part: Part) -> str:
        comments = self._document.comments(part.start, part.end) if part.role is not PartRole.COMMENT else ()
        return " ".join(filter(None, (comment[1:].strip() for _, comment in comments)))

    def insertion(self, parent: Part, after: Part | None, other: Self, new: Part) -> Patch:
        siblings, source = parent.node, self.source
        if siblings.style == "---":
            return at_end(source, f"---\n{other.text(new)}\n")
        first = start_of(self.source, next(_members(siblings)))
        if siblings.style:
            if new.role is PartRole.COMMENT:
                raise UnmergeableError
            text = self._as_flow(other, new)
            return Patch(after.end, after.end, f", {text}") if after else Patch(first, first, f"{text}, ")
        column = source.column_at(first)
        gap, text = other.gap_above(new), other._as_block(new, column)
        if after:
            return Patch(after.end, after.end, f"{gap}{' ' * column}{text}")
        return Patch(first, first, f"{text}\n{' ' * column}")

    def replacement(self, part: Part, other: Self, new: Part) -> Patch:
        if part is self.root:
            if self.value(part) is None and not part.node.style:
                return at_end(self.source, other.text(new))
            return Patch(part.start, part.end, other.text(new))
        if part.node.in_flow:
            return Patch(part.start, part.end, self._as_flow(other, new))
        return Patch(part.start, part.end, other._as_block(new, self.source.column_at(part.start)))

    def rewriting(self, part: Part, value: Any) -> Patch:
        held, label = part.node, part.node.key
        column = self.source.column_at(part.start)
        items = held.plain() if type(held.data) is list and held.style != "*" else []
        if items and value[: len(items)] == items:
            return self._editor.append(held, value[len(items) :])
        if label is None:
            raise UnmergeableError
        if held.in_flow or held.style == "[":
            return Patch(held.start, held.end, self._editor.inline(value, held.key_start))
        comment = f"# {self.comment_in(part)}\n{' ' * column}" if self.comment_in(part) else ""
        return Patch(part.start, part.end, f"{comment}{scalar(label)}:{value_text(value, column)}")

    def move(self, key: Hashable, parent: Hashable) -> list[Patch]:
        """Makes an entry the last child of another, or the last item of a list at the top."""
        entry = self.entries.get(key)
        source, target = self._children_of(self.parents.get(key)), self._children_of(parent)
        if entry is None or source is None or entry.node.key is not None:
            raise UnmergeableError
        is_emptied = self.children(source) == [entry] and self.parents[key] in self.entries
        cut = self._removal_of_lines(source if is_emptied else entry)
        if target and (siblings := self.children(target)):
            if not self.is_list(target):
                raise UnmergeableError
            return [cut, self.insertion(target, siblings[-1], self, entry)]
        owner = self.entries.get(parent)
        if owner is None or owner.node.style or (target and self.value(target)):
            raise UnmergeableError
        column = self.source.column_at(start_of(self.source, next(_members(owner.node))))
        text = f"children:\n{' ' * (column + 2)}{self._as_block(entry, column + 2)}"
        if target:
            return [cut, Patch(target.start, target.end, text)]
        return [cut, Patch(owner.end, owner.end, f"\n{' ' * column}{text}")]

    def _children_of(self, parent: Hashable) -> Part | None:
        owner, name = (self.entries[parent], "children") if parent in self.entries else (self.root, parent)
        if not name:
            return self.root
        return next((part for part in self.children(owner) or () if part.name == name), None)

    def _removal_of_lines(self, part: Part) -> Patch:
        if part.node.in_flow:
            raise UnmergeableError
        return self.removal(part)

    def _is_left_out(self, part: Part) -> bool:
        """Whether `without` left it out. A list of children is left out if all its items are."""
        if part.role is PartRole.RECORD and part.name == "children" and _has_parts(part.node):
            return all(self._entry_of.get(id(m)) in self._left_out for m in _members(part.node))
        return part in self._left_out

    def _entries_in(self, items: list[Item]) -> Iterator[tuple[Part, Part | None]]:
        """Each item that has an id, with the entry around it. One that an alias repeats is left out."""
        innermost: dict[int, Part | None] = {}
        for item in items:
            if item.value.style == "*" or (item.parent and id(item.parent) not in innermost):
                continue
            around = innermost[id(item)] = innermost[id(item.parent)] if item.parent else None
            if (name := item.written_id) and item.value is not self.root.node:
                entry = Part(PartRole.ENTRY, name, match_key(name), *self._span(item.value), item.value)
                innermost[id(item)] = entry
                yield entry, around

    def _list_of(self, entry: Part) -> str:
        """The top-level key that it stands under, if any."""
        keys = (held.key for held in self._lists if held.start <= entry.node.start < held.end)
        return name_of_key(next(keys, None) or "")

    def _part(self, value: Value) -> Part:
        span = self._span(value)
        if value.key is not None:
            name = name_of_key(value.key)
            is_log = name == "children" or (type(value.data) is list and _has_parts(value))
            return Part(PartRole.RECORD if is_log else PartRole.FIELD, name, name, *span, value)
        plain = value.plain()
        if not isinstance(plain, dict):
            return Part(PartRole.RECORD, "", repr(plain), *span, value)
        fallback_key = tuple((name, repr(plain[name])) for name in _IDENTIFYING_KEYS if name in plain)
        name = as_text(plain.get("id") or plain.get("turn")) or ""
        return Part(PartRole.RECORD, name, repr(sorted(plain.items())), *span, value, fallback_key)

    def _span(self, value: Value) -> tuple[int, int]:
        source = self.source
        end = value.end if value.in_flow else source.end_of_line(last_line_with_comments(source, value))
        return start_of(source, value), end

    def _with_comments(self, parent: Part, parts: list[Part]) -> list[Part]:
        """The parts, and the comments on lines of their own between them."""
        starts, ends = [parent.start, *(part.end for part in parts)], [*(p.start for p in parts), parent.end]
        found = (
            comment for gap in zip(starts, ends, strict=True) for comment in self._document.comments(*gap)
        )
        comments = [
            Part(PartRole.COMMENT, c.strip(), c.strip(), at, at + len(c))
            for at, c in found
            if self.starts_line(at)
        ]
        return sorted([*parts, *comments], key=lambda part: part.start) if comments else parts

    def _as_flow(self, other: Self, part: Part) -> str:
        """The other version's part, to stand between this file's brackets."""
        value = part.node
        if value.in_flow:
            return other.text(part)
        alone = [value.plain()] if value.key is None else {value.key: value.plain()}
        return self._editor.inline(alone, 0)[1:-1].strip()

    def _as_block(self, part: Part, column: int) -> str:
        """A part's text in block style, indented to start at this column."""
        if part.role is not PartRole.COMMENT and part.node.in_flow:
            key, plain = part.node.key, part.node.plain()
            return (item_text(plain, column) if key is None else mapping_text({key: plain}, column)).strip()
        own = self.source.column_at(part.start)
        first, *rest = self.text(part).split("\n")
        if own != column:
            rest = [line and " " * column + line[:own].lstrip(" ") + line[own:] for line in rest]
        return "\n".join([first, *rest])


def _has_parts(value: Value) -> bool:
    """Whether a value is merged by its members. A list of scalars is merged as one value."""
    if value.style == "*":
        return False
    if type(value.data) is list:
        return value.style == "---" or any(type(item.data) is dict for item in value.data)
    return type(value.data) is dict and any(item.key_start >= value.start for item in value.data.values())


def _members(value: Value) -> Iterator[Value]:
    """A key that `<<` brought in stands elsewhere, and is left out."""
    if type(value.data) is list:
        return iter(value.data)
    return (item for item in value.data.values() if item.key_start >= value.start)
