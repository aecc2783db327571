"""Settling a contradiction."""

from epistemic.audit.contradictions import open_contradictions
from epistemic.discipline import operations as op
from epistemic.discipline.contradictions import unresolved_against
from epistemic.discipline.draft import Draft
from epistemic.discipline.journey import resolve_node
from epistemic.discipline.lookup import belief_named, entry_named, head_named, is_belief
from epistemic.discipline.revising import apply_changes, checked_changes
from epistemic.discipline.statuses import check_move, has_evidence, known_status
from epistemic.model.changes import Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.vocabulary import LinkType


def resolve(draft: Draft, operation: op.Resolve) -> Changeset:
    view = draft.view
    entry, nodes = _contested(draft, operation.id)
    if draft.signal not in op.PERSONS_WORD:
        _check_second_evidence(draft, nodes)
    fields = checked_changes(
        draft, entry, operation.set | ({"status": operation.status} if operation.status else {})
    )
    if "status" in fields:
        check_move(draft, entry, known_status(entry.kind, fields["status"]))
    outcome = f"is {fields['status']}" if "status" in fields else "stands, as revised" if fields else "stands"
    grounds = ", ".join(draft.grounds) or "a person's word"
    choice = {"choice": operation.reason or f"{entry.id} {outcome}, on {grounds}.", "evidence": draft.grounds}
    decision = draft.log(
        "decision", f"{entry.id} {outcome}", choice | {"depends_on": [node.id for node in nodes]}
    )
    for node in nodes:
        resolve_node(draft, node, decision.id)

    def flag(side: Entry) -> dict[str, str]:
        left = [node.id for node in unresolved_against(view, side) if node not in nodes]
        return {"conflict": f"unresolved, see {', '.join(left)}" if left else f"resolved by {decision.id}"}

    apply_changes(draft, entry, fields | flag(entry), operation.reason, "resolved")
    for id in dict.fromkeys(id for node in nodes for id in node.names(LinkType.CONTRADICTS)):
        others = [head.serial for head in view.find(id) if is_belief(head) and head.id != entry.id]
        for other in view.entries(others[:1]):
            draft.change(other, flag(other), "resolved")
    return draft.done(decision.id)


def _contested(draft: Draft, id: str) -> tuple[Entry, list[Entry]]:
    """The belief, and the nodes that record what is open against it. Older ARAs have only a comment."""
    view = draft.view
    head = head_named(view, id, code="unknown-id")
    if head.kind == "node":
        node = entry_named(view, id, "node")
        if node.status == "unresolved" and (sides := node.names(LinkType.CONTRADICTS)):
            return belief_named(view, sides[0]), [node]
    else:
        entry = belief_named(view, id)
        if (nodes := unresolved_against(view, entry)) or open_contradictions(view, [head.serial]):
            return entry, nodes
    raise EpistemicError("not-contested", f"{id} has no open contradiction.", "Use `revise` or `close`.")


def _check_second_evidence(draft: Draft, nodes: list[Entry]) -> None:
    """The same file under another node's name is still the same evidence."""
    view = draft.view
    opened_by = [min(nodes, key=lambda node: node.line)] if nodes else []
    first = view.entries(
        [h.serial for node in opened_by for id in node.names(LinkType.CITES) for h in view.find(id)]
    )
    used = {mark for entry in (*first, *nodes) for mark in _marks(entry)}
    offered = view.entries([head.serial for head in draft.because])
    if not has_evidence(draft) or all(_marks(entry) & used for entry in offered):
        message = (
            "a contradiction is settled by a person's word, or by a second, different piece of evidence."
        )
        raise EpistemicError("same-evidence", message, "Log a new experiment, and name it in `because`.")


def _marks(entry: Entry) -> set[str]:
    files = entry.fields.get("evidence_files")
    hashes = (
        [file.get("sha256") for file in files if isinstance(file, dict)] if isinstance(files, list) else []
    )
    return {entry.id, "+".join(sorted(map(str, hashes))) or entry.id}
