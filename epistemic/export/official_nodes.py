"""What the official ARA tools need of a node. New nodes and `export --canonical` both follow it."""

from collections.abc import Collection, Mapping
from typing import Any

from epistemic.export.yaml_text import OFFICIAL_KEYS, entry_mapping
from epistemic.importers.official_spellings import DEAD_END_FIELDS, NOT_RECORDED
from epistemic.model.entities import Entry, column_value
from epistemic.model.fields import as_text

MAX_GENERATIONS = 24
"""A node that would nest deeper starts again at the top, with a `parent` key. YAML readers limit nesting."""
SUPPORT_LEVELS = ("explicit", "inferred")
LINTER_PIVOT_KEYS = {"from": "prior_direction", "to": "new_direction", "trigger": "reason"}

# The official parser refuses the whole tree if one of these keys has another shape.
TEXT_KEYS = (
    "id", "type", "title", "support_level", "description", "thinking", "provenance", "timestamp", "result",
    "status", "exploration", "outcome", "why_failed", "hypothesis", "failure_mode", "lesson", "choice",
    "rationale", *LINTER_PIVOT_KEYS, *LINTER_PIVOT_KEYS.values(),
)  # fmt: skip
LIST_KEYS = ("alternatives", "source_refs", "also_depends_on")


def node_type(fields: Mapping[str, Any]) -> str | None:
    return column_value("type", fields.get("type"))


def official_value(key: str, value: Any) -> Any:
    """The value in the shape that the official parser takes under this key. Its words stay the same."""
    if key in LIST_KEYS or (key == "evidence" and isinstance(value, list | dict)):
        return list(filter(None, map(as_text, value if isinstance(value, list) else [value])))
    if key in TEXT_KEYS and isinstance(value, list | dict):
        return as_text(value)
    return value


def official_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A node's fields in their official shapes, with a `support_level`."""
    shaped = {name: official_value(name, value) for name, value in fields.items() if value != NOT_RECORDED}
    return shaped | {"support_level": shaped.get("support_level") or implied_support_level(fields)}


def implied_support_level(fields: Mapping[str, Any]) -> str:
    """A node is explicit if it says who recorded it, when, or from what source."""
    is_on_record = any(fields.get(name) for name in ("provenance", "timestamp", "source_refs", "evidence"))
    return "explicit" if is_on_record else "inferred"


def node_mapping(
    node: Entry, parent_id: str | None, builds_on: Collection[str], keys: Mapping[str, str] = OFFICIAL_KEYS
) -> dict[str, Any]:
    """The keys and values to write for a node that is nested under `parent_id`.

    `builds_on` names the premises that may not stand under `also_depends_on`.
    """
    fields = dict(node.fields)
    if node_type(fields) == "dead_end":
        fields |= {name: NOT_RECORDED for name in DEAD_END_FIELDS if not as_text(fields.get(name))}
    if builds_on:
        premises = fields.pop("depends_on")
        fields["builds_on"] = [id for id in premises if id in builds_on]
        if nodes := [id for id in premises if id not in builds_on]:
            fields["depends_on"] = nodes
    if parent_id and fields.get("parent") == [parent_id]:
        del fields["parent"]
    return entry_mapping(node, keys, fields)
