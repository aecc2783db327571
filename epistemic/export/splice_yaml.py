"""Adds items and sets keys in a YAML file, in its own layout. A file that is strict JSON stays JSON."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

from epistemic.export.official_nodes import node_mapping
from epistemic.export.text_patches import Patch, after_line, at_end, without_lines
from epistemic.export.yaml_text import (
    OFFICIAL_KEYS,
    ROOT_KEYS,
    entry_mapping,
    flow,
    item_text,
    json_text,
    mapping_text,
    value_text,
)
from epistemic.importers.source_text import Source
from epistemic.importers.yaml_document import YamlDocument, first_line, last_line, last_line_with_comments
from epistemic.importers.yaml_layout import Item, children_of, name_of_key
from epistemic.importers.yaml_values import Value, parse
from epistemic.model.changeset import AddEntry
from epistemic.model.entities import Entry

_LONGEST_FLOW_ITEM = 240
_LEADING_ITEMS = re.compile(r"^(\w+:\n)((?:  - \{turn: .*\}\n)+)(?=  - )", re.MULTILINE)


class YamlEditor:
    def __init__(self, document: YamlDocument) -> None:
        self.document, self.source, self._parsed = document, document.source, document.parsed

    @classmethod
    def of(cls, source: Source, kind: str, *, ends_only: bool = False) -> Self:
        """With `ends_only`, the one-line items that lead a list are skipped: adding needs only its last."""
        text = source.text
        if ends_only:
            text = _LEADING_ITEMS.sub(lambda items: items[1] + " " * (len(items[2]) - 1) + "\n", text)
        return cls(YamlDocument(source, kind, parse(text, source)))

    def add_entry(self, edit: AddEntry) -> Iterator[Patch]:
        """Adds an entry, with the spellings of keys that its neighbours use."""
        entry, layout = edit.entry, self.document.layout
        parent = self.document.item_at(edit.under.line, edit.under.id) if edit.under else None
        neighbours = [parent, *(child for _, child in children_of(parent))] if parent else layout.roots
        keys = OFFICIAL_KEYS | {name_of_key(key): key for item in neighbours[-50:] for key in item.value.data}
        if entry.kind != "node":
            return self._add(layout.lists, ROOT_KEYS[entry.kind], entry_mapping(entry, keys))
        parent_id = edit.under.id if edit.under else None
        mapping = node_mapping(entry, parent_id, edit.builds_on, keys | dict(edit.keys))
        if not parent and layout.roots and not layout.lists and layout.roots[-1].id is None:
            parent = layout.roots[-1]  # a tree with one root has no other place
        return self._nest(parent, mapping) if parent else self._add(layout.lists, ROOT_KEYS["node"], mapping)

    def _nest(self, parent: Item, mapping: dict[str, Any]) -> Iterator[Patch]:
        key, last = [("children", None), *children_of(parent)][-1]
        held = parent.value.data.get(key)
        if last and last.id and type(held.data) is dict:  # the children stand under their ids
            return self._set(held, {mapping.pop(next(iter(mapping))): mapping})
        return self.extend(parent.value, {key: [mapping]})

    def add_item(self, root: str, item: dict[str, Any]) -> Iterator[Patch]:
        return self._add(self.document.layout.lists, root, item)

    def set_fields(self, entry: Entry, fields: dict[str, Any]) -> Iterator[Patch]:
        item = self.document.item_at(entry.line, entry.id.rpartition("#")[2])
        mapping = item.value
        if item.is_text:  # an item that is only its text gets keys
            written = self.source.text[mapping.start : mapping.end].rstrip()
            if self._is_json:
                keyed = self.inline(entry.fields | fields, mapping.start)
            else:
                keyed = mapping_text(entry.fields | fields, self.source.column_at(mapping.start))
            return iter([Patch(mapping.start, mapping.start + len(written), keyed.strip())])
        # Where a node has both `result` and `outcome`, the official key is the field.
        keys = {name_of_key(key): key for key in mapping.data} | {
            n: k for n, k in OFFICIAL_KEYS.items() if k in mapping.data
        }
        return self._set(
            mapping, {keys.get(n) or OFFICIAL_KEYS.get(n, n): value for n, value in fields.items()}
        )

    def extend_record(self, head: dict[str, Any], lists: dict[str, list[Any]]) -> Iterator[Patch]:
        if not self._parsed.documents:
            parts = (
                f"{name}:\n" + "".join(_item(item, 2, True) for item in items)
                for name, items in lists.items()
            )
            yield at_end(self.source, "\n".join([mapping_text({"session": head}), *parts]))
            return
        record = self._parsed.documents[-1]
        session = record.data.get("session")
        if record.style and not record.data:  # `{}`
            yield self._add_inside_brackets(record, {"session": head} | lists)
            return
        yield from self._set(session if session and type(session.data) is dict else record, head)
        yield from self.extend(record, lists)

    def _add(self, lists: list[Value], root: str, item: dict[str, Any]) -> Iterator[Patch]:
        document = self._parsed.documents[-1] if self._parsed.documents else None
        if lists:
            yield self.append(lists[-1], [item])
        elif document and type(document.data) is dict:
            empty = next((key for key, value in document.data.items() if value.data is None), None)
            free = root if root not in document.data else f"{root}_stream"
            yield from self.extend(document, {empty or free: [item]}, compact=False)
        else:
            yield at_end(self.source, f"{root}:\n{item_text(item, 2)}")

    def extend(self, mapping: Value, lists: dict[str, list[Any]], *, compact: bool = True) -> Iterator[Patch]:
        new = {}
        for key, items in lists.items():
            held = mapping.data.get(key)
            if held is None:
                new[key] = items
            elif type(held.data) is list and (held.data or mapping.style):
                yield self.append(held, items)
            else:
                kept = [] if held.data in (None, []) else [held.plain()]
                yield self._replace(mapping, held, kept + items)
        if new and mapping.style:
            yield self._add_inside_brackets(mapping, new)
        elif new:
            column = self.source.column_at(mapping.start)
            gap = "\n" * (not column)
            for key, items in new.items():
                listed = "".join(_item(item, column + 2, compact and key != "children") for item in items)
                yield after_line(
                    self.source, last_line(self.source, mapping), f"{gap}{' ' * column}{key}:\n{listed}"
                )

    def append(self, listed: Value, items: list[Any]) -> Patch:
        source = self.source
        is_top_key = listed.key_start >= 0 and not source.column_at(listed.key_start) and not self._is_json
        if listed.style and (listed.data or not is_top_key):
            return self._add_inside_brackets(listed, items)
        if listed.style:  # `tree: []`
            text = "".join(item_text(item, 2) for item in items)
            return self._block_in_place_of(listed, f"\n{text}".rstrip("\n"))
        model = listed.data[-1]
        line = first_line(source, model)
        indent = len(source.lines[line - 1]) - len(source.lines[line - 1].lstrip())
        above = line - 1
        while above and source.lines[above - 1].lstrip().startswith("#"):
            above -= 1
        gap = "\n" * (above > 0 and not source.lines[above - 1].strip())
        text = "".join(gap + _item(item, indent, model.style == "{") for item in items)
        return after_line(source, last_line_with_comments(source, model), text)

    def _set(self, mapping: Value, values: dict[str, Any]) -> Iterator[Patch]:
        source = self.source
        new = {key: value for key, value in values.items() if key not in mapping.data and value is not None}
        if new and mapping.style:
            yield self._add_inside_brackets(mapping, new)
        for key, value in values.items():
            held = mapping.data.get(key)
            if (
                held is not None
                and value is None
                and source.lines[first_line(source, held) - 1].lstrip().startswith(key)
            ):
                yield without_lines(source, first_line(source, held), last_line(source, held))
            elif held is not None:
                if held.plain() != value:
                    yield self._replace(mapping, held, value)
            elif value is not None and not mapping.style:
                own = [item for name, item in mapping.data.items() if name != "children"] or [mapping]
                line = max(last_line(source, item) for item in own)
                yield after_line(source, line, mapping_text({key: value}, source.column_at(mapping.start)))

    def _replace(self, mapping: Value, held: Value, value: Any) -> Patch:
        if self._is_json:
            return Patch(held.start, held.end, self.inline(value, held.key_start))
        text = (
            f" {flow(value)}" if mapping.style else value_text(value, self.source.column_at(held.key_start))
        )
        return self._block_in_place_of(held, text)

    def _add_inside_brackets(self, container: Value, new: list[Any] | dict[str, Any]) -> Patch:
        """Adds items to a `[…]` list, or keys to a `{…}` mapping."""
        held = container.data.values() if type(container.data) is dict else container.data
        text = self.inline(new, container.start)[1:-1]
        if not held:
            return Patch(
                container.start + 1, container.end - 1 if self._is_json else container.start + 1, text
            )
        at = max(item.end for item in held)
        return Patch(at, at, f",{text.rstrip()}" if text.startswith("\n") else f", {text}")

    def inline(self, value: Any, at: int) -> str:
        """The value in brackets or quotes. In a JSON file it is JSON, indented like the line at `at`."""
        if not self._is_json:
            return flow(value)
        step = re.search(r"\n([ \t]+)\S", self.source.text)
        line = self.source.lines[self.source.line_at(at) - 1]
        margin = line[: len(line) - len(line.lstrip())]
        return json_text(value, step[1] if step else None).replace("\n", f"\n{margin}")

    @cached_property
    def _is_json(self) -> bool:
        try:
            return isinstance(json.loads(self.source.text), dict | list)
        except (ValueError, RecursionError):
            return False

    def _block_in_place_of(self, held: Value, text: str) -> Patch:
        """Replaces a key's value with this text. A comment after the old value stays on the key's line.

        The patch starts at the colon so that, where the value is empty, it sorts before lines added below.
        """
        source = self.source
        start, end = source.text.index(":", held.key_start), held.end
        while end > start and source.text[end - 1].isspace():
            end -= 1
        end, text = max(end, start + 1), f":{text}"
        if "\n" not in text:
            return Patch(start, end, text)
        line_end = source.end_of_line(source.line_at(end))
        return Patch(start, line_end, text.replace("\n", f"{source.text[end:line_end]}\n", 1))


def _item(item: Any, indent: int, compact: bool) -> str:
    line = flow(item)
    return (
        f"{' ' * indent}- {line}\n"
        if compact and len(line) <= _LONGEST_FLOW_ITEM
        else item_text(item, indent)
    )
