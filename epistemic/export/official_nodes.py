"""What the official ARA tools need of a node. New nodes and `export --canonical` both follow it."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from epistemic.export.yaml_text import OFFICIAL_KEYS, entry_mapping
from epistemic.importers.official_spellings import DEAD_END_FIELDS, NOT_RECORDED, implied_support_level
from epistemic.model.entities import Entry
from epistemic.model.fields import as_text, texts_in
from epistemic.model.kinds import LinkType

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


def is_nested(node: Entry) -> bool:
    """Whether its link to its parent comes from nesting. A `parent` key has a line of its own."""
    return any(r.type == LinkType.CHILD_OF and r.target and not r.line_offset for r in node.references)


def official_value(key: str, value: Any) -> Any:
    """The value in the shape that the official parser takes under this key. Its words stay the same."""
    if key in LIST_KEYS or (key == "evidence" and isinstance(value, list | dict)):
        return texts_in(value)
    if key in TEXT_KEYS and isinstance(value, list | dict):
        return as_text(value)
    return value


def official_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A node's fields in their official shapes, with a `support_level`."""
    shaped = {name: official_value(name, value) for name, value in fields.items() if value != NOT_RECORDED}
    return shaped | {"support_level": shaped.get("support_level") or implied_support_level(fields)}


def node_mapping(
    node: Entry, parent_id: str | None, builds_on: Collection[str], keys: Mapping[str, str] = OFFICIAL_KEYS
) -> dict[str, Any]:
    """The keys and values to write for a node that is nested under `parent_id`.

    `builds_on` names the premises that may not stand under `also_depends_on`.
    """
    fields = dict(node.fields)
    if node.is_dead_end:
        fields |= {name: NOT_RECORDED for name in DEAD_END_FIELDS if not as_text(fields.get(name))}
    if builds_on and not isinstance(node.dependencies, list):
        fields["builds_on"] = fields.pop("depends_on")
    elif builds_on:
        premises = fields.pop("depends_on")
        fields["builds_on"] = [id for id in premises if id in builds_on]
        if nodes := [id for id in premises if id not in builds_on]:
            fields["depends_on"] = nodes
    if parent_id and fields.get("parent") == [parent_id]:
        del fields["parent"]
    elif isinstance(node.parent, list) and len(node.parent) > 1:  # officially, `parent` is one id
        keys = {**keys, "parent": "parents"}
    return entry_mapping(node, keys, fields)


def dependencies_in_cycles(
    parents: Mapping[str, str], premises: Mapping[str, Iterable[str]]
) -> set[tuple[str, str]]:
    """The (node, premise) pairs on a cycle as the official parser sees one, which makes it refuse the tree.

    To it, a parent leads to its children and a node to its premises, other than its own ancestors.
    """
    import networkx

    links = {(id, premise) for id, own in premises.items() for premise in own}
    links = {(id, premise) for id, premise in links if not _is_ancestor(premise, id, parents)}
    graph = networkx.DiGraph([*links, *((parent, child) for child, parent in parents.items())])
    groups = enumerate(networkx.strongly_connected_components(graph))
    group_of = {id: number for number, group in groups for id in group}
    return {(id, premise) for id, premise in links if group_of[id] == group_of[premise]}


def _is_ancestor(ancestor: str, id: str, parents: Mapping[str, str]) -> bool:
    seen = set()  # duplicate ids can make `parents` loop
    while id in parents and id not in seen:
        seen.add(id)
        id = parents[id]
        if id == ancestor:
            return True
    return False
