"""`dependents` as a field: how many entries depend on an entry, at any depth."""

from collections.abc import Collection

from epistemic.model.kinds import LinkType
from epistemic.store.link_traversal import closure
from epistemic.store.view import View

_DEPENDS_ON = [LinkType.DEPENDS_ON]
_FEW = 20


def dependent_counts(view: View, wanted: Collection[int] | None) -> dict[int, int]:
    """By serial, for at least the wanted entries, or for all. One that nothing depends on may be left out."""
    if wanted is not None and len(wanted) <= _FEW:
        return {serial: len(closure(view, _DEPENDS_ON, [serial], forward=False)) - 1 for serial in wanted}
    import networkx

    links = networkx.DiGraph((link.source, link.target) for link in view.links(_DEPENDS_ON))
    groups = networkx.condensation(links)  # the entries of a cycle have the same dependents
    counts: dict[int, int] = {}
    above: dict[int, int] = {}  # a bit for each entry that is known to depend on a group
    for group in networkx.topological_sort(groups):
        members = groups.nodes[group]["members"]
        reaching = above.pop(group, 0) | (((1 << len(members)) - 1) << len(counts))
        counts |= dict.fromkeys(members, reaching.bit_count() - 1)
        for premise in groups.successors(group):
            above[premise] = above.get(premise, 0) | reaching
    return counts
