"""Finds the entries in a YAML file, whatever it calls its lists and however it nests them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from epistemic.importers.yaml_values import ParsedYaml, Value, free_name
from epistemic.model.fields import YAML_KEYS, as_text, field_name, yaml_field

_ROOTS = ("tree", "root", "roots", "nodes", "research_dag", "exploration_tree", "observations")
_EDGE_LISTS = ("edges", "links")
_DEEPEST_WRAPPING = 8  # levels of other keys that entries are looked for under


@dataclass(slots=True)
class Item:
    """A mapping that is an entry."""

    value: Value
    parent: "Item | None" = None
    id: str | None = None
    """The key that it stands under, if any. Reading it sets the id that it goes by."""
    is_text: bool = False
    """It is written as a bare text, which `value` holds as its `content`."""
    comments: list[str] = field(default_factory=list)

    @property
    def written_id(self) -> str | None:
        ids = (as_text(value.plain()) for key, value in self.value.data.items() if name_of_key(key) == "id")
        return (next(ids, self.id) or "").strip() or None


@dataclass
class Layout:
    """Where a file keeps its entries."""

    lists: list[Value] = field(default_factory=list)
    roots: list[Item] = field(default_factory=list)
    edges: dict[str, Value] = field(default_factory=dict)
    other: dict[str, Value] = field(default_factory=dict)
    """What else stands beside the entries."""
    not_entries: list[Value] = field(default_factory=list)
    """Items of its lists that have no fields."""


def layout_of(parsed: ParsedYaml, kind: str) -> Layout:
    search = _EntrySearch(kind)
    for document in parsed.documents:
        search.look_in("text", document, expected=True, depth=0)
    return search.layout


@lru_cache(maxsize=4096)
def name_of_key(key: str) -> str:
    """The name of the field that a key stands for."""
    known = yaml_field(key)
    return known.name if known else field_name(key) or key


def children_of(item: Item) -> Iterator[tuple[str, Item]]:
    """Nested nodes, each with the key that it stands under."""
    for key, value in item.value.data.items():
        if type(value.data) not in (list, dict):
            continue
        named = field_name(key) == "children"
        if named and type(value.data) is dict and not _is_entry(value):
            yield from ((key, Item(v, item, id)) for id, v in value.data.items() if type(v.data) is dict)
            continue
        for child in value.data if type(value.data) is list else [value]:
            if type(child.data) is dict and (named or _is_node(child)):
                yield key, _item(child, item)


class _EntrySearch:
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self.layout = Layout()

    def look_in(self, key: str, value: Value, *, expected: bool, depth: int) -> None:
        """`expected` is whether its key says that it holds entries."""
        data, within_reach = value.data, depth < _DEEPEST_WRAPPING
        if type(data) is list and self._kind == "node" and field_name(key) in _EDGE_LISTS and data:
            self.layout.edges[free_name(key, self.layout.edges)] = value
        elif type(data) is list and within_reach and (expected or self._holds_entries(value)):
            self.layout.lists.append(value)
            for item in data:
                self._take_item(key, item, depth)
        elif expected and _is_entry(value) and not self._is_group(value):
            self.layout.roots.append(Item(value))
        elif expected and _is_keyed_by_id(value, at_top=not depth) and self._kind != "section":
            self.layout.roots += (Item(item, id=id) for id, item in data.items())
        elif type(data) is dict and within_reach and (expected or self._holds_entries(value)):
            for name, item in data.items():
                self.look_in(name, item, expected=_is_root(name) or _is_node(item), depth=depth + 1)
        elif data is not None or not expected:
            self.layout.other[free_name(key, self.layout.other)] = value

    def _take_item(self, key: str, value: Value, depth: int) -> None:
        if type(value.data) is list or (not _has(value, "id") and self._is_group(value)):
            self.look_in(key, value, expected=True, depth=depth + 1)
        elif type(value.data) is dict:
            self.layout.roots.append(Item(value) if self._kind == "section" else _item(value, None))
        elif isinstance(value.data, str) and self._kind != "node":
            self.layout.roots.append(Item(Value({"content": value}, value.start, value.end), is_text=True))
        elif value.data is not None:
            self.layout.not_entries.append(value)

    def _is_group(self, value: Value) -> bool:
        """A mapping that only gathers entries, as a phase or a file's own header does."""
        if (
            self._kind == "section"
            or type(value.data) is not dict
            or _has(value, "type", "children", "content")
        ):
            return False
        lists = (item.data for item in value.data.values() if type(item.data) is list)
        return any(_is_node(item) or _has(item, "content") for items in lists for item in items)

    def _holds_entries(self, value: Value, depth: int = 0) -> bool:
        if type(value.data) is list:
            if self._kind == "section":
                return any(type(item.data) is dict for item in value.data)
            return any(_has(item, "id", "content") or self._is_group(item) for item in value.data)
        if type(value.data) is not dict or depth > _DEEPEST_WRAPPING:
            return False
        return any(self._holds_entries(item, depth + 1) for item in value.data.values())


def _item(value: Value, parent: Item | None) -> Item:
    """An item may stand under its id, as in `- N1: {…}`, or under a word, as in `- node: {…}`."""
    if len(value.data) == 1:
        ((key, only),) = value.data.items()
        if field_name(key) not in YAML_KEYS and _has(only, "id", "type", "title", "content"):
            return Item(only, parent, key)
    return Item(value, parent)


def _is_root(key: str) -> bool:
    return field_name(key) in _ROOTS or field_name(key).endswith("stream")


def _has(value: Value, *names: str) -> bool:
    """Whether this is a mapping with any of these fields."""
    keys = value.data if type(value.data) is dict else ()
    return any(name_of_key(key) in names for key in keys)


def _is_entry(value: Value) -> bool:
    return _has(value, "id", "children") and not any(map(_is_root, value.data))


def _is_node(value: Value) -> bool:
    return _has(value, "id") and _has(value, "type", "children")


def _is_keyed_by_id(value: Value, at_top: bool) -> bool:
    """At the top of a file, keys such as `meta` are as likely as ids, so only those with a digit count."""
    if type(value.data) is not dict or any(map(_is_root, value.data.keys() - {"root"})):
        return False
    numbered = not at_top or all(any(map(str.isdigit, key)) for key in value.data)
    return numbered and all(_has(item, "type", "title", "content") for item in value.data.values())
