"""Renders entries as YAML that every reader takes the same way. A dumper can't match a file's own layout."""

import json
import re
from collections.abc import Mapping
from typing import Any

from epistemic.model.entities import Entry, implied_id, implied_title
from epistemic.model.fields import YAML_FIELDS

OFFICIAL_KEYS = {field.name: field.label for field in YAML_FIELDS}
ROOT_KEYS = {"node": "tree", "observation": "observations"}

_PLAIN = re.compile(r"[A-Za-z][\w./-]*")
_RESERVED = re.compile(r"y|n|yes|no|on|off|true|false|null", re.I)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_LONGEST_FLOW = 100


def scalar(value: Any) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not _RESERVED.fullmatch(value):
        return value
    return json_text(value)


def json_text(value: Any, indent: str | None = None) -> str:
    """JSON that is also YAML, which refuses some characters that JSON allows unescaped."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def flow(value: Any) -> str:
    """The value as YAML on one line."""
    if isinstance(value, list):
        return f"[{', '.join(map(flow, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{scalar(key)}: {flow(item)}' for key, item in value.items())}}}"
    return scalar(value)


def value_text(value: Any, indent: int) -> str:
    """What follows the colon of a key that stands at this column."""
    inner = indent + 2
    if isinstance(value, dict) and value:
        return "\n" + mapping_text(value, inner).rstrip("\n")
    if isinstance(value, list) and (
        len(flow(value)) > _LONGEST_FLOW or any(isinstance(v, dict) for v in value)
    ):
        return "\n" + "".join(item_text(item, inner) for item in value).rstrip("\n")
    if isinstance(value, str) and _fits_a_block_scalar(value):
        return " |-" + "".join(f"\n{' ' * inner}{line}" if line else "\n" for line in value.split("\n"))
    return f" {flow(value)}"


def _fits_a_block_scalar(text: str) -> bool:
    return "\n" in text and text == text.strip() and text.replace("\n", "").isprintable()


def mapping_text(mapping: dict[str, Any], indent: int = 0) -> str:
    return "".join(
        f"{' ' * indent}{scalar(key)}:{value_text(value, indent)}\n" for key, value in mapping.items()
    )


def item_text(value: Any, indent: int) -> str:
    """An item of a block list whose dash stands at this column."""
    if isinstance(value, dict) and value:
        return f"{' ' * indent}- {mapping_text(value, indent + 2).lstrip(' ')}"
    return f"{' ' * indent}- {flow(value)}\n"


def entry_mapping(
    entry: Entry, keys: Mapping[str, str] = OFFICIAL_KEYS, fields: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The keys and values to write for an entry, in the official order. `fields` replaces the entry's own.

    An id or title that the reader would derive from the fields is not written.
    """
    fields = dict(entry.fields if fields is None else fields)
    if entry.id != implied_id(entry.kind, entry.title, entry.fields):
        fields["id"] = entry.id
    if entry.title and entry.title != implied_title(entry.fields):
        fields["title"] = entry.title
    if isinstance(parents := fields.get("parent"), list) and len(parents) == 1:
        fields["parent"] = parents[0]
    names = dict.fromkeys([*(name for name in OFFICIAL_KEYS if name in fields), *fields])
    return {keys.get(name, name): fields[name] for name in names}
