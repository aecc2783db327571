"""Settling a contradiction."""

from epistemic.audit.open_contradictions import open_contradictions
from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import Draft
from epistemic.discipline.contradiction_recording import contested_by, unresolved_against
from epistemic.discipline.entry_lookup import belief_named, entry_named, head_named, is_belief
from epistemic.discipline.evidence_identity import entries_named, is_evidence, pieces
from epistemic.discipline.revise import apply_changes, checked_changes
from epistemic.discipline.status_transitions import check_move, is_supported, known_status
from epistemic.discipline.trace_operations import resolve_node
from epistemic.model.changeset import Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.vocabulary import LinkType


def resolve(draft: Draft, operation: op.Resolve) -> Changeset:
    view = draft.view
    entry, nodes = _contested(draft, operation.id)
    given = operation.set | ({"status": operation.status} if operation.status else {})
    fields = checked_changes(draft, entry, given)
    status = known_status(entry.kind, fields["status"]) if "status" in fields else None
    if draft.signal not in op.PERSONS_WORD:
        _check_second_evidence(
            draft, nodes, demotes=is_supported(entry) and status not in (None, "supported")
        )
    if status:
        check_move(draft, entry, status)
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
        if sides := contested_by(view, node):
            return sides[0], [node]
    else:
        entry = belief_named(view, id)
        if (nodes := unresolved_against(view, entry)) or open_contradictions(view, [head.serial]):
            return entry, nodes
    raise EpistemicError("not-contested", f"{id} has no open contradiction.", "Use `revise` or `close`.")


def _check_second_evidence(draft: Draft, nodes: list[Entry], *, demotes: bool) -> None:
    """Where no evidence opened the contradiction, it takes two pieces to demote a supported claim."""
    view = draft.view
    offered = pieces(view, view.entries([head.serial for head in draft.because if is_evidence(head)]))
    first, wanted = set(), 1
    if opening := min(nodes, key=lambda node: node.line, default=None):
        first = pieces(view, entries_named(view, opening.names(LinkType.CITES)))
        wanted += demotes and not first and len(opening.names(LinkType.CONTRADICTS)) == 1
    if len(offered - first) < wanted:
        message = (
            "a contradiction is settled by a person's word, or by a second, different piece of evidence."
        )
        hint = "Log a new experiment, and name it in `because`."
        if wanted > 1:
            hint = "No evidence opened this one, so name two experiments in `because`."
        raise EpistemicError("same-evidence", message, hint)
