"""What speaks against a belief stays open, in a node of its own, until it is resolved."""

from epistemic.discipline import operations as op
from epistemic.discipline.draft import Draft
from epistemic.discipline.lookup import belief_named, head_named, is_belief
from epistemic.model.changes import Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.status import FALLEN
from epistemic.model.vocabulary import LinkType
from epistemic.store.view import View
from epistemic.store.walk import walk


def contradict(draft: Draft, operation: op.Contradict) -> Changeset:
    entry = belief_named(draft.view, operation.id)
    if entry.status in FALLEN:
        raise EpistemicError(
            "final-status", f"{entry.id} is {entry.status} already.", "Log the finding instead."
        )
    if entry.id in draft.grounds:
        raise EpistemicError(
            "invalid-operation", f"{entry.id} can't contradict itself.", "Name the other side."
        )
    node, flag = open_contradiction(draft, entry, operation.reason)
    draft.change(entry, flag, "contested")
    return draft.done(node.id)


def open_contradiction(draft: Draft, entry: Entry, reason: str | None) -> tuple[Entry, dict[str, str]]:
    """Gives the node, and the flag that the caller is to set on the entry. Other beliefs are flagged here."""
    others = draft.view.entries(
        [head.serial for head in draft.because if is_belief(head) and head.id != entry.id]
    )
    sides = [entry.id, *(other.id for other in others)]
    unresolved = unresolved_against(draft.view, entry)
    for node in unresolved:
        if set(draft.grounds) <= {*node.names(LinkType.CITES), *node.names(LinkType.CONTRADICTS)}:
            draft.warn("no-change", f"{node.id} records this contradiction already.", node)
            return node, {}
    against = ", ".join(draft.grounds) or "An unnamed finding"
    fields = {
        "description": reason
        or f"{against} speaks against {entry.id}, which stays {entry.status or 'as it is'}.",
        "contradicts": sides,
        "evidence": [id for id in draft.grounds if id not in sides],
        "status": "unresolved",
    }
    node = draft.log("decision", f"Does {entry.id} hold? {against} contradicts it", fields)
    for other in others:
        draft.change(other, _flag([*unresolved_against(draft.view, other), node]), "contested")
    return node, _flag([*unresolved, node])


def unresolved_against(view: View, entry: Entry) -> list[Entry]:
    own = head_named(view, entry.id, (entry.kind,)).serial
    against = view.heads(walk(view, [LinkType.CONTRADICTS], [own], forward=False, directly=True).depth)
    return view.entries(
        [head.serial for head in against if head.kind == "node" and head.status == "unresolved"]
    )


def _flag(nodes: list[Entry]) -> dict[str, str]:
    return {"conflict": f"unresolved, see {', '.join(node.id for node in nodes)}"}
