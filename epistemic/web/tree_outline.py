"""The exploration tree as an outline: all of it if it is small, else the branches that were asked about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from epistemic.model.entities import EntryHeader
from epistemic.model.kinds import LinkType
from epistemic.model.upstream_names import shown_name
from epistemic.store.view import View
from epistemic.store.where import Order, Where
from epistemic.web.answer_subgraph import latest, neighbourhood
from epistemic.web.doubts import missing_premises

WHOLE = 500
"""Up to this many nodes, all are listed."""

_MOST_FOCUS, _NEIGHBOURHOOD, _REACH, _LATEST = 200, 300, 12, 40
_DEEPEST = 14  # levels of indentation
_BRANCHES = (LinkType.CHILD_OF, LinkType.DEPENDS_ON)


class TreeRow(NamedTuple):
    head: EntryHeader
    rails: tuple[bool, ...]
    """For each level down to its own, whether the branch there goes on below this row."""
    continues: bool
    """It carries on the line of the node that it follows, and is not indented from it."""
    forks: bool
    day: str
    lesson: str | None
    """What a dead end taught."""
    after: list[EntryHeader]
    """What it depends on, beside the node that it hangs from."""
    missing_premises: list[str]


class Tree(NamedTuple):
    steps: list[TreeRow]
    whole: bool
    total: int
    """The nodes of the ARAs that it is drawn from."""
    aras: list[str]
    """The names of those ARAs, if the view holds several."""


def exploration_tree(view: View, focus: Sequence[EntryHeader]) -> Tree:
    """Many traces are flat lists. There, a node hangs from the last earlier one that it depends on."""
    focused = [head for head in focus if head.kind == "node"][:_MOST_FOCUS]
    aras = sorted({head.ara for head in focused or focus}) if len(view.aras) > 1 else []
    view = view.within(*aras) if aras else view
    serials = latest(view, "node", WHOLE + 1)
    whole = len(serials) <= WHOLE
    if not whole:
        seeds = [head.serial for head in focused] or _newest_nodes(view)
        serials = neighbourhood(view, seeds, _BRANCHES, _NEIGHBOURHOOD, _REACH)
    heads = {head.serial: head for head in view.heads(serials) if head.kind == "node"}
    places = {serial: place for place, serial in enumerate(heads)}
    parents: dict[int, int] = {}
    premises = defaultdict(list)
    for link in view.links(_BRANCHES, sources=heads):
        if link.target in heads and link.type == LinkType.CHILD_OF:
            parents.setdefault(link.source, link.target)
        elif link.target in heads:
            premises[link.source].append(link.target)
    follows = {
        serial: max(earlier, key=places.__getitem__)
        for serial, targets in premises.items()
        if serial not in parents and (earlier := [each for each in targets if places[each] < places[serial]])
    }
    nodes = {
        node.serial: node
        for node in view.read(Where(serial=heads), only=("timestamp", "lesson", "failure_mode", "result"))
    }
    missing = missing_premises(view, heads.values())
    steps = []
    for serial, rails, continues, forks in _outline(list(heads), parents, follows):
        head, node = heads[serial], nodes[serial]
        after = [heads[each] for each in premises[serial] if each != follows.get(serial)]
        lesson = (node.lesson or node.failure_mode or node.result) if node.is_dead_end else None
        steps.append(TreeRow(head, rails, continues, forks, node.day, lesson, after, missing.get(serial, [])))
    total = len(steps) if whole else view.count(Where("node"))
    return Tree(steps, whole, total, [shown_name(ara) for ara in aras])


def _newest_nodes(view: View) -> list[int]:
    """By time, by id and by place, since a new node may have no time, and may be nested high in the file."""
    orders: tuple[Order, ...] = "newest", "highest id", "last in store"
    most = max(_LATEST // len(view.aras), 1)
    return [
        serial
        for order in orders
        for ara in view.aras[:_LATEST]
        for serial in view.within(ara).column("serial", Where("node"), order, most)
    ]


def _outline(
    serials: list[int], parents: dict[int, int], follows: dict[int, int]
) -> Iterator[tuple[int, tuple[bool, ...], bool, bool]]:
    """The rows, depth first. In a cycle of parents, the first node is taken as the root.

    Of the nodes that follow one, that with the most below it comes last and is not indented, so that a long
    chain stays in one column.
    """
    above, children = parents | follows, defaultdict(list)
    for serial in serials:
        children[above.get(serial)].append(serial)
    weights = dict.fromkeys(serials, 1)
    for serial in filter(above.__contains__, reversed(serials)):
        weights[above[serial]] += weights[serial]
    seen = set()
    for root in (*children[None], *serials):
        pending: list[tuple[int, tuple[bool, ...], bool]] = [] if root in seen else [(root, (), False)]
        while pending:
            serial, rails, continues = pending.pop()
            seen.add(serial)
            below = [child for child in reversed(children[serial]) if child not in seen]
            yield serial, rails[-_DEEPEST:], continues, bool(below)
            trunk = max(filter(follows.__contains__, below), key=weights.__getitem__, default=None)
            last = below[0] if below and trunk is None else trunk
            pending += [(child, rails, True) for child in below if child == trunk]
            pending += [(child, (*rails, child != last), False) for child in below if child != trunk]
