"""Reads back what a node holds only for the sake of the official ARA tools."""

from typing import Any

DEAD_END_FIELDS = ("hypothesis", "failure_mode", "lesson")
NOT_RECORDED = "(not recorded)"
"""Stands in for a field that the official checklist wants of each dead end, where the writer gave none."""


def normalize_node_fields(fields: dict[str, Any]) -> None:
    """Drops the stand-ins and an empty list of children, and joins `builds_on` to the other premises."""
    if fields.get("children") == []:
        del fields["children"]
    for name in DEAD_END_FIELDS:
        if fields.get(name) == NOT_RECORDED:
            del fields[name]
    if "builds_on" in fields and "depends_on" not in fields:
        fields["depends_on"] = fields.pop("builds_on")
    elif isinstance(fields.get("builds_on"), list) and isinstance(fields["depends_on"], list):
        fields["depends_on"] = [*fields["depends_on"], *fields.pop("builds_on")]
