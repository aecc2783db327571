"""The exploration tree as an outline: all of it if it is small, else the branches that were asked about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from epistemic.model.vocabulary import LinkType
from epistemic.store.database import Bindings
from epistemic.store.view import Head, View
from epistemic.web.subgraph import latest, neighbourhood

WHOLE = 500
"""Up to this many nodes, all are listed."""

_MOST_FOCUS, _NEIGHBOURHOOD, _REACH, _LATEST = 200, 300, 12, 40
_DEEPEST = 14  # levels of indentation


class Step(NamedTuple):
    head: Head
    rails: tuple[bool, ...]
    """For each level down to its own, whether the branch there goes on below this row."""
    forks: bool
    day: str
    lesson: str | None
    """What a dead end taught."""
    after: list[Head]
    """What it depends on, beside its parent."""


class Tree(NamedTuple):
    steps: list[Step]
    whole: bool


def exploration_tree(view: View, focus: Sequence[Head]) -> Tree:
    serials = latest(view, "node", WHOLE + 1)
    whole = len(serials) <= WHOLE and len(view.aras) == 1
    if not whole:
        seeds = [head.serial for head in focus if head.kind == "node"][:_MOST_FOCUS] or serials[:_LATEST]
        serials = neighbourhood(view, seeds, [LinkType.CHILD_OF], _NEIGHBOURHOOD, _REACH)
    heads = {head.serial: head for head in view.heads(serials)}
    parents: dict[int, int] = {}
    after = defaultdict(list)
    for link in view.links([LinkType.CHILD_OF, LinkType.DEPENDS_ON], sources=heads):
        if link.target in heads and link.type == LinkType.CHILD_OF:
            parents.setdefault(link.source, link.target)
        elif link.target in heads:
            after[link.source].append(heads[link.target])
    bind = Bindings()
    columns = "e.serial, substr(e.timestamp, 1, 10), coalesce(e.lesson, e.failure_mode, e.result)"
    told = {row[0]: row[1:] for row in view.select(columns, view.db.among("e.serial", heads, bind), bind)}
    steps = []
    for serial, rails, forks in _outline(list(heads), parents):
        head, (day, lesson) = heads[serial], told[serial]
        steps.append(
            Step(head, rails, forks, day or "", lesson if head.type == "dead_end" else None, after[serial])
        )
    return Tree(steps, whole)


def _outline(serials: list[int], parents: dict[int, int]) -> Iterator[tuple[int, tuple[bool, ...], bool]]:
    """Depth first. Nodes that are their own ancestors have no root, so the first of them stands for one."""
    children = defaultdict(list)
    for serial in serials:
        children[parents.get(serial)].append(serial)
    seen = set()
    for root in (*children[None], *serials):
        pending: list[tuple[int, tuple[bool, ...]]] = [] if root in seen else [(root, ())]
        while pending:
            serial, rails = pending.pop()
            seen.add(serial)
            below = [child for child in children[serial] if child not in seen]
            yield serial, rails[-_DEEPEST:], bool(below)
            pending += [(child, (*rails, child != below[-1])) for child in reversed(below)]
