"""The `resolve` operation, which settles a contradiction on a person's word or on new evidence."""

from epistemic.audit.open_contradictions import open_contradictions
from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import ChangesetBuilder
from epistemic.discipline.contradiction_recording import contested_by, unresolved_against
from epistemic.discipline.entry_lookup import belief_named, entry_named, head_named
from epistemic.discipline.evidence_identity import distinct_findings, entries_named, is_evidence
from epistemic.discipline.revise import apply_changes, checked_changes
from epistemic.discipline.status_transitions import check_status_change, is_supported, known_status
from epistemic.discipline.trace_operations import resolve_node
from epistemic.model.changeset import Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.kinds import LinkType


def resolve(builder: ChangesetBuilder, operation: op.Resolve) -> Changeset:
    view = builder.view
    entry, nodes = _contested(builder, operation.id)
    given = operation.set | ({"status": operation.status} if operation.status else {})
    fields = checked_changes(builder, entry, given)
    status = known_status(entry.kind, fields["status"]) if "status" in fields else None
    if builder.signal not in op.OVERRIDING_SIGNALS:
        _check_second_evidence(
            builder, nodes, demotes=is_supported(entry) and status not in (None, "supported")
        )
    if status:
        check_status_change(builder, entry, status)
    outcome = f"is {fields['status']}" if "status" in fields else "stands, as revised" if fields else "stands"
    grounds = ", ".join(builder.because_ids) or "a person's word"
    choice = {
        "choice": operation.reason or f"{entry.id} {outcome}, on {grounds}.",
        "evidence": builder.because_ids,
    }
    decision = builder.log(
        "decision", f"{entry.id} {outcome}", choice | {"depends_on": [node.id for node in nodes]}
    )
    for node in nodes:
        resolve_node(builder, node, decision.id)

    def flag(side: Entry) -> dict[str, str]:
        left = [node.id for node in unresolved_against(view, side) if node not in nodes]
        return {"conflict": f"unresolved, see {', '.join(left)}" if left else f"resolved by {decision.id}"}

    apply_changes(builder, entry, fields | flag(entry), operation.reason, "resolved")
    for id in dict.fromkeys(id for node in nodes for id in node.names(LinkType.CONTRADICTS)):
        others = [head.serial for head in view.find(id) if head.is_revisable and head.id != entry.id]
        for other in view.entries(others[:1]):
            builder.change(other, flag(other), "resolved")
    return builder.finish(decision.id)


def _contested(builder: ChangesetBuilder, id: str) -> tuple[Entry, list[Entry]]:
    """The belief, and the nodes that record what is open against it. Older ARAs have only a comment."""
    view = builder.view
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


def _check_second_evidence(builder: ChangesetBuilder, nodes: list[Entry], *, demotes: bool) -> None:
    """Refuses evidence that only repeats what opened the contradiction.

    If no evidence opened it, demoting a supported claim takes two different findings.
    """
    view = builder.view
    offered = distinct_findings(
        view, view.entries([head.serial for head in builder.because if is_evidence(head)])
    )
    first, wanted = set(), 1
    if opening := min(nodes, key=lambda node: node.line, default=None):
        first = distinct_findings(view, entries_named(view, opening.names(LinkType.CITES)))
        wanted += demotes and not first and len(opening.names(LinkType.CONTRADICTS)) == 1
    if len(offered - first) < wanted:
        message = (
            "a contradiction is settled by a person's word, or by a second, different piece of evidence."
        )
        hint = "Log a new experiment, and name it in `because`. One with the same words or files is not new."
        if wanted > 1:
            hint = "No evidence opened this one, so name two experiments in `because`."
        raise EpistemicError("same-evidence", message, hint)
