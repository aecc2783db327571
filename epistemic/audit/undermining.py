"""Follows a fallen premise to the beliefs that rest on it."""

from collections.abc import Collection

from epistemic.audit.nearest_causes import FallenPremise, Root, nearest_causes
from epistemic.audit.reliance_graph import KINDS_RELYING_ON_MENTIONS, RelianceGraph
from epistemic.model.kinds import LinkType
from epistemic.model.status import FALSE_PREMISES
from epistemic.store.link_traversal import closure, walk
from epistemic.store.view import View
from epistemic.store.where import Where


def fallen_premises(
    view: View, among: Collection[int] | None = None, *, supposed: Collection[int] | None = None
) -> dict[int, FallenPremise]:
    """The beliefs that rest on a fallen entry or, if some are `supposed` to fall, on those."""
    within = None if among is None else _with_premises(view, among)
    fallen = Where(status=FALSE_PREMISES, serial=within) if supposed is None else Where(serial=supposed)
    rows = view.columns(Root._fields, fallen)
    is_whole_view = among is None and supposed is None
    if is_whole_view and (foreign := {link.target for link in view.foreign_links()}):
        rows += view.columns(Root._fields, fallen._replace(serial=_with_premises(view, foreign)))
    roots = list(map(Root._make, sorted(set(rows))))
    if not roots:
        return {}
    found = nearest_causes(RelianceGraph(view, {root.serial for root in roots}, within), roots)
    if is_whole_view and view.crosses_aras:
        return {serial: cause for serial, cause in found.items() if view.holds(cause.own_ara)}
    return found if among is None else {serial: found[serial] for serial in among if serial in found}


def _with_premises(view: View, serials: Collection[int]) -> set[int]:
    within = set(serials)
    fresh = set(serials)
    while fresh:
        fresh = closure(view, [LinkType.DEPENDS_ON], fresh, forward=True)
        within |= fresh
        mentioners = view.column("serial", Where(KINDS_RELYING_ON_MENTIONS, serial=fresh))
        named = walk(view, [LinkType.CITES, LinkType.MENTIONS], mentioners, forward=True, directly=True)
        fresh = named.depth.keys() - within
    return within
