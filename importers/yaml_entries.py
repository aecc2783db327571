"""YAML lists to entries: the exploration tree, staged observations and the logs."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from epistemic.importers.references import Written, references_in
from epistemic.importers.shapes import shaped
from epistemic.importers.source import Source
from epistemic.importers.yaml_recovery import parse_leniently
from epistemic.importers.yaml_values import MAX_FIELD_NESTING, Parsed, Value
from epistemic.model.entities import Entry, implied_id, implied_title, make_entry
from epistemic.model.fields import YAML_KEYS, as_text, field_name
from epistemic.model.files import Chunk
from epistemic.model.ids import slug
from epistemic.model.vocabulary import plural_of

_ROOTS = ("tree", "root", "roots", "nodes", "research_dag", "exploration_tree", "observations")


@dataclass
class Item:
    """A mapping that is an entry."""

    value: Value
    parent: "Item | None" = None
    id: str | None = None
    comments: list[str] = field(default_factory=list)


@dataclass
class Layout:
    """Where a file keeps its entries."""

    lists: list[Value] = field(default_factory=list)
    roots: list[Item] = field(default_factory=list)
    other: dict[str, Value] = field(default_factory=dict)
    """What stands beside the entries."""


def read_yaml_list(source: Source, kind: str) -> list[Chunk]:
    parsed = parse_leniently(source)
    layout = layout_of(parsed, kind, source)
    items = list(_with_descendants(layout.roots, kind))
    _share_out_comments(source, parsed, items)
    entries = [_entry(source, kind, item) for item in items]
    if layout.other:
        entries.insert(0, _header(source, layout.other))
    if not items and kind != "section" and any(value.size > 100 for value in layout.other.values()):
        root = "tree" if kind == "node" else plural_of(kind)
        source.warn(
            "no-entries", f"no {plural_of(kind)} were found in this file.", 1, f"List them under `{root}:`."
        )
    return source.chunks(entries, _cuts(source, layout))


def layout_of(parsed: Parsed, kind: str, source: Source) -> Layout:
    layout = Layout()

    def search(key: str, value: Value, expected: bool, depth: int) -> None:
        data = value.data
        if type(data) is list and (expected or _lists_entries(data, kind)):
            layout.lists.append(value)
            layout.roots += _items(data, kind, source)
        elif type(data) is dict and expected and _is_entry(data):
            layout.roots.append(Item(value))
        elif type(data) is dict and expected and depth and all(_is_keyed_entry(v) for v in data.values()):
            layout.roots += [Item(item, id=id) for id, item in data.items()]
        elif type(data) is dict and depth < MAX_FIELD_NESTING and (expected or _wraps_entries(data, kind)):
            for name, item in data.items():
                search(
                    name, item, _is_root(name) or (type(item.data) is dict and _is_node(item.data)), depth + 1
                )
        elif data is not None or not expected:
            layout.other[key] = value

    for document in parsed.documents:
        search("text", document, True, 0)
    return layout


def last_line(source: Source, value: Value) -> int:
    """The last line that holds any of this value."""
    end = value.end
    while end > value.start and source.text[end - 1].isspace():
        end -= 1
    return source.line_at(max(end - 1, value.start))


def first_line(source: Source, value: Value) -> int:
    """The line of an entry's key or dash, which may stand above its first field."""
    if value.key_start >= 0:
        return source.line_at(value.key_start)
    line = source.line_at(value.start)
    return line - (line > 1 and source.lines[line - 2].strip() == "-")


def _is_root(key: str) -> bool:
    return field_name(key) in _ROOTS or field_name(key).endswith("stream")


def _has(mapping: dict[str, Value], *names: str) -> bool:
    return any((known := YAML_KEYS.get(field_name(key))) and known.name in names for key in mapping)


def _is_entry(mapping: dict[str, Value]) -> bool:
    return _has(mapping, "id", "children") and not any(map(_is_root, mapping))


def _is_node(mapping: dict[str, Value]) -> bool:
    return _has(mapping, "id") and _has(mapping, "type", "children")


def _is_keyed_entry(value: Value) -> bool:
    return (
        type(value.data) is dict
        and _has(value.data, "type", "title", "content")
        and not _has(value.data, "id")
    )


def _lists_entries(items: list[Value], kind: str) -> bool:
    mappings = (item.data for item in items if type(item.data) is dict)
    return any(kind == "section" or _has(mapping, "id", "content") for mapping in mappings)


def _wraps_entries(mapping: dict[str, Value], kind: str) -> bool:
    return any(type(value.data) is list and _lists_entries(value.data, kind) for value in mapping.values())


def _items(values: list[Value], kind: str, source: Source) -> Iterator[Item]:
    for value in values:
        if type(value.data) is dict:
            (key, only), *more = list(value.data.items()) or [("", value)]
            keyed = (
                not more and kind != "section" and field_name(key) not in YAML_KEYS and _is_keyed_entry(only)
            )
            yield Item(only, id=key) if keyed else Item(value)
        elif isinstance(value.data, str) and kind != "node":
            yield Item(Value({"content": value}, value.start, value.end))
        elif value.data is not None:
            source.warn(
                "not-an-entry", f"this item is no {kind}: it has no fields.", source.line_at(value.start)
            )


def _children(item: Item) -> Iterator[tuple[str, Item]]:
    """Nested nodes, each with the key that it stands under."""
    for key, value in item.value.data.items():
        if type(value.data) not in (list, dict):
            continue
        named = field_name(key) == "children"
        if named and type(value.data) is dict and not _is_entry(value.data):
            yield from ((key, Item(v, item, id)) for id, v in value.data.items() if type(v.data) is dict)
            continue
        for child in value.data if type(value.data) is list else [value]:
            if type(child.data) is dict and (named or _is_node(child.data)):
                yield key, Item(child, item)


def _with_descendants(roots: list[Item], kind: str) -> Iterator[Item]:
    pending = roots[::-1]
    while pending:
        item = pending.pop()
        yield item
        if kind == "node":
            pending += [child for _, child in _children(item)][::-1]


def _entry(source: Source, kind: str, item: Item) -> Entry:
    line = first_line(source, item.value)
    nesting = {key for key, _ in _children(item)} if kind == "node" else set()
    fields: dict[str, Any] = {}
    parts = [Written(comment, line) for comment in item.comments]
    for key, value in item.value.data.items():
        plain = _beside_children(value) if key in nesting else value.plain()
        if key in nesting and not plain:
            continue
        name, known = field_name(key) or key, YAML_KEYS.get(field_name(key))
        # `outcome` beside `result` is a field of its own, and not another word for it.
        if known and (known.name in fields or (known.label != name and known.label in item.value.data)):
            known = known if known.link else None
        elif known:
            name = known.name
        while name in fields:
            name += "_"
        fields[name] = shaped(known.shape, plain) if known else plain
        if name != "id":
            parts.append(Written(fields[name], max(line, source.line_at(value.key_start)), known))
    if item.parent and not fields.get("parent"):
        fields["parent"] = [item.parent.id]
        parts.append(Written(fields["parent"], line, YAML_KEYS["parent"]))
    elif item.parent:
        parts.append(Written([item.parent.id], line, YAML_KEYS["parent"]))
    id, title = as_text(fields.pop("id", item.id)), as_text(fields.pop("title", None))
    if kind == "section":
        title = title or implied_title(fields) or (as_text(fields.get("turn")) or "")
        id = f"{source.path}#{id or slug(title)}"
    elif kind == "node" and not id:
        source.warn("missing-id", "this node has no id, so nothing can link to it.", line, "Give it an `id`.")
    item.id = id = (id or implied_id(kind, title or implied_title(fields), fields)).strip()
    references = references_in(parts, id, line, source)
    title = title and title.strip()
    return make_entry(
        kind, id, title, fields, file=source.path, line=line, comments=item.comments, references=references
    )


def _beside_children(value: Value) -> list[Any]:
    """The ids in a list that also nests nodes."""
    items = value.data if type(value.data) is list else []
    return [item.plain() for item in items if type(item.data) is not dict and item.data is not None]


def _header(source: Source, other: dict[str, Value]) -> Entry:
    fields = {key: value.plain() for key, value in other.items()}
    line = min(first_line(source, value) for value in other.values())
    return make_entry(
        "section", f"{source.path}#top", ", ".join(fields)[:200], fields, file=source.path, line=line
    )


def _share_out_comments(source: Source, parsed: Parsed, items: list[Item]) -> None:
    """A comment line belongs to the entry right below it or, failing that, to the one that it stands in."""
    if not items or "#" not in source.text:
        return
    items = sorted(items, key=lambda item: item.value.start)
    starts = [first_line(source, item.value) for item in items]
    scalar_starts = [start for start, _ in parsed.long_scalars]
    waiting: list[str] = []
    for number, line in enumerate([*source.lines, "end"], 1):
        text = line.strip()
        if text.startswith("#"):
            at = source.line_starts[number - 1]
            scalar = bisect_right(scalar_starts, at) - 1
            if (scalar < 0 or parsed.long_scalars[scalar][1] <= at) and text.strip("#=-─ "):
                waiting.append(text.lstrip("#").strip())
        elif text and waiting:
            items[max(bisect_right(starts, number) - 1, 0)].comments += waiting
            waiting = []


def _cuts(source: Source, layout: Layout) -> Iterator[int]:
    """A chunk for each item of a block list, with the blank lines and comments above it."""
    for listed in layout.lists:
        if not listed.style and listed.data:
            yield (
                source.line_at(listed.key_start) + 1 if listed.key_start >= 0 else first_line(source, listed)
            )
            yield from (last_line(source, item) + 1 for item in listed.data)
