"""Records a contradiction: an `unresolved` decision node, and a Conflict flag on each belief concerned."""

import re
from dataclasses import replace

from epistemic.audit.open_contradictions import open_contradictions
from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import ChangesetBuilder
from epistemic.discipline.entry_lookup import belief_named, head_named
from epistemic.importers.id_lists import ids_in_prose
from epistemic.model.changeset import Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.kinds import LinkType
from epistemic.model.status import FALLEN
from epistemic.model.upstream_names import split_foreign_id
from epistemic.store.link_traversal import walk
from epistemic.store.view import View

_OPEN = ("unresolved", "open")


def contradict(builder: ChangesetBuilder, operation: op.Contradict) -> Changeset:
    entry = _belief_or_foreign(builder.view, operation.id)
    if entry.status in FALLEN:
        raise EpistemicError(
            "final-status", f"{entry.id} is {entry.status} already.", "Log the finding instead."
        )
    if entry.id in builder.because_ids:
        raise EpistemicError(
            "invalid-operation", f"{entry.id} can't contradict itself.", "Name the other side."
        )
    node, flag = open_contradiction(builder, entry, operation.reason)
    if entry.ara in builder.view.aras:
        builder.change(entry, flag, "contested")
    return builder.finish(node.id)


def _belief_or_foreign(view: View, id: str) -> Entry:
    """Another ARA's belief can be contradicted too. Only our node records that."""
    head = head_named(view, id, code="unknown-id") if split_foreign_id(id) else None
    if head and head.is_belief and head.ara not in view.aras:
        return replace(view.entry(head.serial), id=head.id)
    return belief_named(view, id)


def open_contradiction(
    builder: ChangesetBuilder, entry: Entry, reason: str | None
) -> tuple[Entry, dict[str, str]]:
    """Logs the node, and flags the beliefs in `because`. Gives the node, and the flag to set on `entry`."""
    own = [head for head in builder.because if head.ara in builder.view.aras]
    others = builder.view.entries([head.serial for head in own if head.is_revisable and head.id != entry.id])
    sides = [entry.id, *(other.id for other in others)]
    unresolved = unresolved_against(builder.view, entry)
    for node in unresolved:
        if set(builder.because_ids) <= {*node.names(LinkType.CITES), *node.names(LinkType.CONTRADICTS)}:
            builder.warn("no-change", f"{node.id} records this contradiction already.", node)
            return node, {}
    against = ", ".join(builder.because_ids) or "An unnamed finding"
    fields = {
        "description": reason
        or f"{against} speaks against {entry.id}, which stays {entry.status or 'as it is'}.",
        "contradicts": sides,
        "evidence": [id for id in builder.because_ids if id not in sides],
        "status": "unresolved",
    }
    node = builder.log("decision", f"Does {entry.id} hold? {against} contradicts it", fields)
    for other in others:
        builder.change(other, _flag([*unresolved_against(builder.view, other), node]), "contested")
    return node, _flag([*unresolved, node])


def unresolved_against(view: View, entry: Entry) -> list[Entry]:
    """The open nodes that link to it as a contradiction, or that its Conflict flag or comment names."""
    own = entry.serial
    against = view.heads(walk(view, [LinkType.CONTRADICTS], [own], forward=False, directly=True).depth)
    against = [head for head in against if head.ara in view.aras]
    serials = [head.serial for head in against if head.kind == "node" and head.status in _OPEN]
    if flagged := _named_in_flags(entry):
        named = [head for id in flagged for head in view.find(id) if head.status == "unresolved"]
        if named and open_contradictions(view, [own]):
            serials += [head.serial for head in named if head.type == "decision"]
    return view.entries(list(dict.fromkeys(serials)))


def contested_by(view: View, node: Entry) -> list[Entry]:
    """The beliefs whose contradiction this node keeps open."""
    if node.status not in _OPEN:
        return []
    own = node.serial
    linked = [head for id in node.names(LinkType.CONTRADICTS) for head in view.find(id)]
    naming = view.heads({link.source for link in view.links([LinkType.MENTIONS], targets=[own])})
    serials = dict.fromkeys(
        head.serial
        for head in (*linked, *naming)
        if head.is_revisable and not head.duplicate and head.ara in view.aras
    )
    beliefs = (view.entry(serial) for serial in serials)
    return [belief for belief in beliefs if node in unresolved_against(view, belief)]


def _named_in_flags(entry: Entry) -> list[str]:
    comments = [comment for comment in entry.comments if re.search("conflict|contradict", comment, re.I)]
    flags = " ".join([*comments, entry.conflict or ""])
    return [id for id, _ in ids_in_prose(flags.replace(":", " "))]


def _flag(nodes: list[Entry]) -> dict[str, str]:
    return {"conflict": f"unresolved, see {', '.join(node.id for node in nodes)}"}
