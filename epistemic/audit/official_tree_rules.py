"""Finds what the official parser and checklist would refuse in the exploration tree.

It looks at the YAML as they do: only at `tree:` or `root:`, only at `children`, and with no aliases of keys.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from epistemic.audit.official_faults import CANONICAL_HINT, FIX_HINT, OfficialFault
from epistemic.export.official_nodes import (
    LINTER_PIVOT_KEYS,
    MAX_GENERATIONS,
    SUPPORT_LEVELS,
    dependencies_in_cycles,
    official_value,
)
from epistemic.importers.official_spellings import DEAD_END_FIELDS, NOT_RECORDED, implied_support_level
from epistemic.importers.source_text import Source
from epistemic.importers.yaml_values import Value, load
from epistemic.model.changeset import SetFields
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.fields import as_text, yaml_field
from epistemic.model.kinds import TREE
from epistemic.store.view import View
from epistemic.store.where import Where

_WANTED_BY_TYPE = {
    "question": ("description",),
    "experiment": ("result",),
    "decision": ("choice", "alternatives"),
    "pivot": tuple(LINTER_PIVOT_KEYS),
    "dead_end": (),
}
_EMPTY_ROOT = re.compile(r"^tree:(?=\s|$)", re.MULTILINE)


class _Node(NamedTuple):
    """A node as the official parser sees it."""

    id: str
    keys: dict[str, Any]
    """Without `children`."""
    line: int
    ancestors: int
    parent: "_Node | None"
    entry: Entry | None
    """The same node in the store, unless its id is missing or is taken twice."""

    def fault(
        self, code: str, message: str, hint: str = CANONICAL_HINT, fix: dict[str, Any] | None = None
    ) -> OfficialFault:
        edit = SetFields(self.entry, fix) if fix and self.entry else None
        return OfficialFault(code, message, TREE, self.line, self.id, FIX_HINT if edit else hint, edit)


def tree_faults(view: View) -> Iterator[OfficialFault]:
    if (file := view.file(TREE)) is None:
        return
    entries = view.read(Where("node", file=TREE), "first in file")
    try:
        document, source = load(TREE, file.data)
        keys = document.data if document and type(document.data) is dict else {}
        roots = keys.get("tree") or keys.get("root")
        nodes, faults = _nested_nodes(roots, source, entries)
    except EpistemicError as error:
        message = f"the official parser reads nothing of this tree: {error.message}"
        yield OfficialFault("official-tree", message, TREE, error.line or 1, hint="Mend the YAML.")
        return
    yield from (*_root_faults(keys, is_empty=not entries), *faults)
    ids, claims = {node.id for node in nodes}, set(view.column("id", Where("claim")))
    for entry in entries if nodes and "" not in ids else ():
        if entry.id not in ids:
            message = "the official tools see only the nodes under `tree`, and their `children`."
            yield OfficialFault("official-tree", message, TREE, entry.line, entry.id, CANONICAL_HINT)
    for node in nodes:
        yield from (*_shape_faults(node, claims), *_checklist_faults(node))
    yield from (*_nesting_faults(nodes), *_dependency_faults(nodes))


def _nested_nodes(
    roots: Value | None, source: Source, entries: list[Entry]
) -> tuple[list[_Node], list[OfficialFault]]:
    """The nodes in order, and a fault for each place that should hold nodes and holds something else."""
    by_id = {entry.id: entry for entry in entries if not entry.duplicate}
    nodes, faults = [], []
    listed = (
        [] if roots is None or roots.data is None else roots.data if type(roots.data) is list else [roots]
    )
    pending: list[tuple[Value, _Node | None]] = [(root, None) for root in reversed(listed)]
    while pending:
        value, parent = pending.pop()
        line = source.line_at(value.start)
        keys = dict(value.data) if type(value.data) is dict else {}
        children = keys.pop("children").data if "children" in keys else None
        if not keys or not isinstance(children, list | None):
            message = "`tree` and `children` must be lists of whole nodes, and not of ids."
            faults.append(OfficialFault("official-tree", message, TREE, line, hint=CANONICAL_HINT))
            continue
        own = {key: item.plain() for key, item in keys.items()}
        id = (as_text(own.get("id")) or "").strip()
        nodes.append(_Node(id, own, line, parent.ancestors + 1 if parent else 0, parent, by_id.get(id)))
        pending += ((child, nodes[-1]) for child in reversed(children or ()))
    return nodes, faults


def _root_faults(keys: dict[str, Value], *, is_empty: bool) -> Iterator[OfficialFault]:
    if "tree" in keys and "root" not in keys and type(keys["tree"].data) is list:
        return
    if is_empty and (not keys or ("tree" in keys and keys["tree"].data is None)):
        yield OfficialFault("official-tree", "an empty tree is `tree: []`.", TREE, fix=_with_empty_list)
    else:
        message = "the nodes must be a list under `tree`, with no `root` beside it."
        yield OfficialFault("official-tree", message, TREE, hint=CANONICAL_HINT)


def _with_empty_list(text: str) -> str:
    if _EMPTY_ROOT.search(text):
        return _EMPTY_ROOT.sub("tree: []", text, count=1)
    return f"{text.rstrip()}\ntree: []\n".lstrip()


def _shape_faults(node: _Node, claims: set[str]) -> Iterator[OfficialFault]:
    """What makes the parser refuse the whole tree."""
    if not node.id:
        yield node.fault("official-tree", "a node has no `id`.")
    for key, value in node.keys.items():
        shaped = official_value(key, value)
        if key != "also_depends_on" and not _has_shape_of(value, shaped):
            shape = "a list of texts" if isinstance(shaped, list) else "text"
            name = known.name if (known := yaml_field(key)) else key
            yield node.fault("official-tree", f"`{key}` must be {shape}.", fix={name: shaped})
    evidence = node.keys.get("evidence")
    for item in evidence if isinstance(evidence, list) else [evidence]:
        if isinstance(item, str) and re.fullmatch(r"C\d+", item) and item not in claims:
            hint = "Correct the id, or add the claim."
            yield node.fault("official-tree", f"`evidence` names {item}, which is no claim here.", hint)


def _has_shape_of(value: Any, shaped: Any) -> bool:
    """The parser takes a number for text, and an empty value for anything."""
    if value is None or value is shaped:
        return True
    lists = isinstance(value, list) and isinstance(shaped, list)
    return lists and not any(isinstance(item, list | dict) for item in value)


def _checklist_faults(node: _Node) -> Iterator[OfficialFault]:
    keys, type = node.keys, as_text(node.keys.get("type"))
    if not keys.get("support_level"):
        fix = {"support_level": implied_support_level(keys)}
        yield node.fault("official-node", "`support_level` is missing.", fix=fix)
    elif keys["support_level"] not in SUPPORT_LEVELS:
        yield node.fault("official-node", "`support_level` must be explicit or inferred.", "Choose one.")
    if not type:
        yield node.fault("official-node", "`type` is missing.", f"Give one of {', '.join(_WANTED_BY_TYPE)}.")
    elif type not in _WANTED_BY_TYPE:
        hint = "The official parser passes it with a warning."
        yield node.fault("official-content", f"the checklist has no type of node `{type}`.", hint)
    for key in DEAD_END_FIELDS if type == "dead_end" else ():
        if not keys.get(key):
            under_an_alias = node.entry and node.entry.fields.get(key)
            stand_in = None if under_an_alias else {key: NOT_RECORDED}
            yield node.fault("official-node", f"a dead end needs `{key}`.", fix=stand_in)
    for key in _WANTED_BY_TYPE.get(type or "", ()):
        if key not in keys and LINTER_PIVOT_KEYS.get(key) not in keys:
            hint = "Add it, if it is known."
            yield node.fault("official-content", f"the checklist wants `{key}` on each {type}.", hint)


def _nesting_faults(nodes: list[_Node]) -> Iterator[OfficialFault]:
    by_id, counts = {node.id: node for node in nodes}, Counter(node.id for node in nodes)
    for node in nodes:
        if node.id and counts[node.id] > 1 and by_id[node.id] is node:
            yield node.fault("official-tree", "two nodes have this id.", "Give one a new id.")
        if node.parent and node.parent.keys.get("type") == "dead_end":
            yield node.fault("official-node", "a dead end may have no children.")
        if node.parent and as_text(node.keys.get("parent")) not in (None, node.parent.id):
            message = "newer official parsers refuse a nested node whose `parent` is another node (ARA112)."
            yield node.fault("official-content", message, "For them, rename the key to `parents`.")
        named = node.entry and node.entry.parent
        parent = by_id.get(as_text(named[0]) or "") if isinstance(named, list) and named else None
        if parent and not node.parent and _could_hold_children(parent):
            yield node.fault("official-link", "the official tools do not see a `parent` key.")


def _could_hold_children(node: _Node) -> bool:
    return node.keys.get("type") != "dead_end" and node.ancestors + 1 < MAX_GENERATIONS


def _dependency_faults(nodes: list[_Node]) -> Iterator[OfficialFault]:
    ids = {node.id for node in nodes}
    stated = [(node, value) for node in nodes if (value := node.keys.get("also_depends_on")) is not None]
    premises = {node.id: official_value("also_depends_on", value) for node, value in stated}
    in_cycles = dependencies_in_cycles(
        {node.id: node.parent.id for node in nodes if node.parent},
        {id: ids.intersection(own) for id, own in premises.items()},
    )
    for node, value in stated:
        own = premises[node.id]
        if not _has_shape_of(value, own):
            message = "`also_depends_on` must be a list of ids."
        elif not ids.issuperset(own):
            message = "`also_depends_on` may name only nodes; other premises go under `builds_on`."
        elif any((node.id, id) in in_cycles for id in own):
            message = "`also_depends_on` closes a cycle with the nesting, which `builds_on` would not."
        else:
            continue
        read, fix = node.entry and node.entry.dependencies, None
        if isinstance(read, list) and all(isinstance(id, str) for id in read):
            others = official_value("also_depends_on", node.keys.get("builds_on"))
            kept = [id for id in read if id in ids and (node.id, id) not in in_cycles and id not in others]
            fix = {"depends_on": kept or None, "builds_on": [id for id in read if id not in kept] or None}
        yield node.fault("official-tree", message, fix=fix)
