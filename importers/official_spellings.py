"""Reads back what a node holds only for the sake of the official ARA tools."""

from collections.abc import Mapping
from typing import Any

DEAD_END_FIELDS = ("hypothesis", "failure_mode", "lesson")
NOT_RECORDED = "(not recorded)"
"""Stands in for a field that the official checklist wants of each dead end, where the writer gave none."""


def implied_support_level(fields: Mapping[str, Any]) -> str:
    """A node is explicit if it says who recorded it, when, or from what source."""
    is_on_record = any(fields.get(name) for name in ("provenance", "timestamp", "source_refs", "evidence"))
    return "explicit" if is_on_record else "inferred"


def drop_assumed_support_level(fields: dict[str, Any], comments: list[str]) -> None:
    """`export --canonical` marks a level that the authors did not give with the comment `(not recorded)`."""
    if NOT_RECORDED in comments and fields.get("support_level") == implied_support_level(fields):
        comments.remove(NOT_RECORDED)
        del fields["support_level"]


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
