"""The parts of a YAML file: trees, staged observations, day records and logs."""

import copy
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple, Self

from epistemic.export.text_patches import Patch, at_end, end_of_line
from epistemic.export.yaml_text import flow, item_text, mapping_text, scalar, value_text
from epistemic.importers.id_lists import looks_like_id
from epistemic.importers.source_text import Source
from epistemic.importers.yaml_entries import last_line
from epistemic.importers.yaml_values import Value, parse
from epistemic.merge.parts import Document, Part, Role, UnmergeableError, numbered
from epistemic.model.fields import YAML_KEYS, as_text, field_name
from epistemic.model.ids import match_key

# An item of a log whose other fields change is still the same item.
_TELLING = ("id", "turn", "timestamp", "date", "type", "action", "entry", "field")


class _Node(NamedTuple):
    value: Value
    label: str | None
    """Its key; None for an item of a list."""
    in_flow: bool


class YamlDocument(Document):
    def __init__(self, source: Source, *, has_entries: bool) -> None:
        super().__init__(source)
        parsed = parse(source.text, source)
        for code, message, at in parsed.doubts:
            source.warn(code, message, source.line_at(at))
        if parsed.fault:
            source.warn("invalid-yaml", f"{parsed.fault[0]}.", source.line_at(parsed.fault[1]))
        source.warn_of_conflict_markers()
        documents = parsed.documents or [Value(None, 0, 0)]
        top = documents[0] if len(documents) == 1 else Value(documents, 0, len(source.text), "---")
        self.root = Part(Role.RECORD, "", "", 0, len(source.text), _Node(top, None, False))
        found = list(self._find_entries(top)) if has_entries else []
        self.entries = {part.key: part for part in numbered(part for part, _ in found)}
        self.parents = {
            part.key: around.key if isinstance(around, Part) else around for part, around in found
        }
        self._entry_of = {id(part.node.value): part for part, _ in found}
        self._left_out: list[Part] = []

    def without(self, entries: Iterable[Part]) -> Self:
        rest = copy.copy(self)
        rest._left_out = sorted(entries, key=lambda part: part.start)
        return rest

    def text(self, part: Part) -> str:
        pieces, done = [], part.start
        for inner in self._left_out:
            if done <= inner.start and inner.end <= part.end and inner is not part:
                start, end, _ = self._cut(inner)
                pieces.append(self.source.text[done:start])
                done = end
        return "".join([*pieces, self.source.text[done : part.end]])

    def children(self, part: Part) -> list[Part] | None:
        if part.role is Role.COMMENT or not _has_parts(value := part.node.value):
            return None
        if value.style == "---":
            return [
                Part(
                    Role.RECORD, "", n, document.start, self._end(document, -1), _Node(document, None, False)
                )
                for n, document in enumerate(value.data)
            ]
        parts = [self._entry_of.get(id(node.value)) or self._part(node) for node in _members(value)]
        if not value.style:
            parts = list(self._with_comments(part, parts))
        numbered(child for child in parts if child.role is not Role.ENTRY)
        return [child for child in parts if not self._is_left_out(child)] if self._left_out else parts

    def value(self, part: Part) -> Any:
        if part.role is Role.COMMENT:
            return part.name
        plain = part.node.value.plain()
        return None if plain in ("", [], {}) else plain

    def is_list(self, part: Part) -> bool:
        return type(part.node.value.data) is list

    def remark(self, part: Part) -> str:
        if part.role is Role.COMMENT or "#" not in self.text(part):
            return ""
        value, text = part.node.value, self.source.text
        scalars = value.data if type(value.data) is list and value.style != "*" else [value]
        starts, ends = [part.start, *(s.end for s in scalars)], [*(s.start for s in scalars), part.end]
        between = "\n".join(text[start:end] for start, end in zip(starts, ends, strict=True))
        return " ".join(filter(None, (line.partition("#")[2].strip() for line in between.split("\n"))))

    def insertion(self, parent: Part, after: Part | None, other: Self, new: Part) -> Patch:
        siblings, source = parent.node.value, self.source
        if siblings.style == "---":
            return at_end(source, f"---\n{other.text(new)}\n")
        first = self._start(next(_members(siblings)))
        if siblings.style:
            if new.role is Role.COMMENT:
                raise UnmergeableError
            text = other._as_flow(new)
            return Patch(after.end, after.end, f", {text}") if after else Patch(first, first, f"{text}, ")
        column = source.column_at(first)
        gap, text = other._gap_above(new), other._as_block(new, column)
        if after:
            return Patch(after.end, after.end, f"{gap}{' ' * column}{text}")
        return Patch(first, first, f"{text}\n{' ' * column}")

    def replacement(self, part: Part, other: Self, new: Part) -> Patch:
        if part is self.root:
            if self.value(part) is None and not part.node.value.style:
                return at_end(self.source, other.text(new))
            return Patch(part.start, part.end, other.text(new))
        if part.node.in_flow:
            return Patch(part.start, part.end, other._as_flow(new))
        return Patch(part.start, part.end, other._as_block(new, self.source.column_at(part.start)))

    def rewriting(self, part: Part, value: Any) -> Patch:
        held, label, in_flow = part.node
        column = self.source.column_at(part.start)
        if type(held.data) is list and held.data and value[: len(held.data)] == held.plain():
            added = value[len(held.data) :]
            if held.style == "[":
                return Patch(held.data[-1].end, held.data[-1].end, "".join(f", {flow(v)}" for v in added))
            if not held.style:
                indent = self.source.column_at(self._start(_Node(held.data[0], None, False)))
                return Patch(part.end, part.end, "".join(f"\n{item_text(v, indent)[:-1]}" for v in added))
        if label is None:
            raise UnmergeableError
        if in_flow or held.style == "[":
            return Patch(held.start, held.end, flow(value))
        remark = f"# {self.remark(part)}\n{' ' * column}" if self.remark(part) else ""
        return Patch(part.start, part.end, f"{remark}{scalar(label)}:{value_text(value, column)}")

    def move(self, key: Hashable, parent: Hashable) -> list[Patch]:
        """Makes an entry the last child of another, or the last item of a list at the top."""
        entry = self.entries.get(key)
        source, target = self._children_of(self.parents.get(key)), self._children_of(parent)
        if entry is None or source is None or entry.node.label is not None:
            raise UnmergeableError
        is_emptied = self.children(source) == [entry] and self.parents[key] in self.entries
        cut = self._cut(source if is_emptied else entry)
        if target and (siblings := self.children(target)):
            if not self.is_list(target):
                raise UnmergeableError
            return [cut, self.insertion(target, siblings[-1], self, entry)]
        owner = self.entries.get(parent)
        if owner is None or owner.node.value.style or (target and self.value(target)):
            raise UnmergeableError
        column = self.source.column_at(self._start(next(_members(owner.node.value))))
        text = f"children:\n{' ' * (column + 2)}{self._as_block(entry, column + 2)}"
        if target:
            return [cut, Patch(target.start, target.end, text)]
        return [cut, Patch(owner.end, owner.end, f"\n{' ' * column}{text}")]

    def _children_of(self, parent: Hashable) -> Part | None:
        owner, name = (self.entries[parent], "children") if parent in self.entries else (self.root, parent)
        if not name:
            return self.root
        return next((part for part in self.children(owner) or () if part.name == name), None)

    def _cut(self, part: Part) -> Patch:
        if part.node.in_flow:
            raise UnmergeableError
        return self.removal(part)

    def _is_left_out(self, part: Part) -> bool:
        """So is a list of children that holds no others."""
        if part.role is Role.RECORD and part.name == "children" and _has_parts(part.node.value):
            return all(self._entry_of.get(id(m.value)) in self._left_out for m in _members(part.node.value))
        return part in self._left_out

    def _find_entries(self, top: Value) -> Iterator[tuple[Part, Part | str]]:
        """Within an entry, a mapping with an id is another only if it is a child, or has a type."""
        pending: list[tuple[_Node, bool, Part | str]] = [(_Node(top, None, False), True, "")]
        while pending:
            node, expected, around = pending.pop()
            value = node.value
            name = _id_of(node, expected) if value is not top else None
            if name:
                start, end = self._span(node)
                entry = Part(Role.ENTRY, name, match_key(name), start, end, node)
                yield entry, around
                around = entry
            elif not around and node.label:
                around = _name_of(node.label)
            if _has_parts(value):
                inner = [member for member in _members(value) if _has_parts(member.value)]
                pending += [(m, m.label == "children" if name else expected, around) for m in reversed(inner)]

    def _part(self, node: _Node) -> Part:
        start, end = self._span(node)
        value = node.value
        if node.label is not None:
            name = _name_of(node.label)
            is_log = type(value.data) is list and _has_parts(value)
            return Part(
                Role.RECORD if is_log or name == "children" else Role.FIELD, name, name, start, end, node
            )
        plain = value.plain()
        if not isinstance(plain, dict):
            return Part(Role.RECORD, "", repr(plain), start, end, node)
        likeness = tuple((name, repr(plain[name])) for name in _TELLING if name in plain)
        name = as_text(plain.get("id") or plain.get("turn")) or ""
        return Part(Role.RECORD, name, repr(sorted(plain.items())), start, end, node, likeness)

    def _span(self, node: _Node) -> tuple[int, int]:
        start = self._start(node)
        return start, node.value.end if node.in_flow else self._end(node.value, self.source.column_at(start))

    def _start(self, node: _Node) -> int:
        if node.label is not None:
            return node.value.key_start
        return node.value.start if node.in_flow else self.source.text.rfind("-", 0, node.value.start)

    def _end(self, value: Value, column: int) -> int:
        """Comments below a part are its own if they are indented further."""
        lines, last = self.source.lines, last_line(self.source, value)
        while last < len(lines) and lines[last].lstrip().startswith("#") and lines[last].index("#") > column:
            last += 1
        return end_of_line(self.source, last)

    def _with_comments(self, parent: Part, parts: list[Part]) -> Iterator[Part]:
        source, text = self.source, self.source.text
        done = parent.start
        for part in [*parts, None]:
            stop = part.start if part else parent.end
            if text.find("#", done, stop) >= 0:
                for line in range(source.line_at(done), source.line_at(stop) + 1):
                    if (comment := source.lines[line - 1].strip()).startswith("#"):
                        start, end = text.index("#", source.line_starts[line - 1]), end_of_line(source, line)
                        if start >= done:
                            yield Part(Role.COMMENT, comment, comment, start, end)
            if part:
                yield part
                done = part.end

    def _gap_above(self, part: Part) -> str:
        line = self.source.line_at(part.start)
        starts_line = not self.source.lines[line - 1][: self.source.column_at(part.start)].strip()
        return "\n" * (1 + (starts_line and line > 1 and not self.source.lines[line - 2].strip()))

    def _as_flow(self, part: Part) -> str:
        value, label, in_flow = part.node
        if in_flow:
            return self.text(part)
        return flow(value.plain()) if label is None else f"{scalar(label)}: {flow(value.plain())}"

    def _as_block(self, part: Part, column: int) -> str:
        """Its text, to start at this column."""
        if part.role is not Role.COMMENT and part.node.in_flow:
            value, label, _ = part.node
            text = (
                item_text(value.plain(), column)
                if label is None
                else mapping_text({label: value.plain()}, column)
            )
            return text.strip()
        own = self.source.column_at(part.start)
        first, *rest = self.text(part).split("\n")
        if own != column:
            rest = [line and " " * column + line[:own].lstrip(" ") + line[own:] for line in rest]
        return "\n".join([first, *rest])


def _has_parts(value: Value) -> bool:
    """A list of words is one value."""
    if value.style == "*":
        return False
    if type(value.data) is list:
        return value.style == "---" or any(type(item.data) is dict for item in value.data)
    return type(value.data) is dict and any(item.key_start >= value.start for item in value.data.values())


def _members(value: Value) -> Iterator[_Node]:
    in_flow = value.style in ("[", "{")
    if type(value.data) is list:
        return (_Node(item, None, in_flow) for item in value.data)
    # A key that `<<` brought in stands elsewhere.
    return (_Node(item, key, in_flow) for key, item in value.data.items() if item.key_start >= value.start)


def _name_of(label: str) -> str:
    known = YAML_KEYS.get(field_name(label))
    return known.name if known else field_name(label) or label


def _id_of(node: _Node, expected: bool) -> str | None:
    if type(node.value.data) is not dict or node.value.style == "*":
        return None
    fields = {_name_of(label): item for label, item in node.value.data.items()}
    if "id" in fields and (expected or "type" in fields):
        return as_text(fields["id"].plain())
    return node.label if expected and node.label and looks_like_id(node.label) else None
