"""Follows a fallen premise to the beliefs that rest on it."""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from epistemic.audit.beliefs import FALSE_PREMISES, beliefs_where
from epistemic.model.fields import as_text
from epistemic.model.ids import match_key
from epistemic.model.vocabulary import LinkType
from epistemic.store.database import Bindings
from epistemic.store.link_traversal import closure, walk
from epistemic.store.view import View

# A heuristic that names a refuted claim in such a sentence is warning of it, not leaning on it.
_WARNING = re.compile(
    r"refut|withdr[ae]w|supersed|disprov|falsif|false|wrong|mistak|error|dead.?end|artifact|correct|retract"
    r"|\b(not|never|no longer|unlike|instead|despite|contra\w*|old|earlier|avoid|trap|\w+n['’]t)\b",
    re.I,
)
_LEANERS = ("heuristic", "recipe")


class Root(NamedTuple):
    serial: int
    id: str
    status: str | None


class Weakness(NamedTuple):
    root: Root
    via: int
    via_id: str
    depth: int
    by_dependency: bool


class _Belief(NamedTuple):
    id: str
    kind: str
    status: str | None


def weaknesses(
    view: View, among: Collection[int] | None = None, *, supposed: Collection[int] | None = None
) -> dict[int, Weakness]:
    """The beliefs that rest on a fallen entry or, if some are `supposed` to fall, on those."""
    within = None if among is None else _with_premises(view, among)
    bind = Bindings()
    fallen = f"e.status IN {FALSE_PREMISES!r}"
    if supposed is not None:
        fallen = view.db.among("e.serial", supposed, bind)
    elif within is not None:
        fallen += f" AND {view.db.among('e.serial', within, bind)}"
    roots = sorted(Root(*row) for row in view.select("e.serial, e.id, e.status", fallen, bind))
    if not roots:
        return {}
    graph = _Support(view, roots, within)

    # Roots that nobody has excused spread together. Each other one spreads alone, into what is left.
    excused = {premise for premises in graph.excuses.values() for premise in premises}
    plain = [root for root in roots if match_key(root.id) not in excused]
    settled = graph.spread(plain, {})
    found = dict(settled)
    for root in roots:
        if match_key(root.id) in excused:
            for serial, weakness in graph.spread([root], settled).items():
                found.setdefault(serial, weakness)
    return found if among is None else {serial: found[serial] for serial in among if serial in found}


def _with_premises(view: View, serials: Collection[int]) -> set[int]:
    within = set(serials)
    fresh = set(serials)
    while fresh:
        fresh = closure(view, [LinkType.DEPENDS_ON], fresh, forward=True)
        within |= fresh
        leaners = [row[0] for row in beliefs_where(view, "1", fresh, f"e.kind IN {_LEANERS!r}")]
        named = walk(view, [LinkType.CITES, LinkType.MENTIONS], leaners, forward=True, directly=True)
        fresh = named.depth.keys() - within
    return within


class _Support:
    """Who rests on whom, below some roots or `within` some entries."""

    def __init__(self, view: View, roots: list[Root], within: set[int] | None) -> None:
        self._view = view
        self._beliefs: dict[int, _Belief] = {}
        self._dependents: dict[int, list[int]] = defaultdict(list)
        self._leaners: dict[int, list[int]] = defaultdict(list)
        self.excuses: dict[int, set[str]] = defaultdict(set)
        """The keys of the ids that a belief supersedes or has acknowledged."""
        if within is not None:
            self._meet(within)
            self._join("source", within)
            return
        frontier = {root.serial for root in roots}
        self._meet(frontier)
        seen = set(frontier)
        while frontier:
            frontier = self._join("target", frontier) - seen
            seen |= frontier

    def _meet(self, serials: set[int]) -> None:
        """Reads the beliefs among these entries, and what they excuse."""
        view, bind = self._view, Bindings()
        acknowledging = "CASE WHEN e.extra LIKE '%\"acknowledged\":%' THEN e.extra END"
        for serial, *belief, extra in beliefs_where(
            view, f"e.id, e.kind, e.status, {acknowledging}", serials
        ):
            self._beliefs[serial] = _Belief(*belief)
            if extra:
                listed = re.sub(r"\(.*?\)", " ", as_text(json.loads(extra).get("acknowledged")) or "")
                self.excuses[serial].update(map(match_key, re.findall(r"\w(?:[\w.-]*\w)?", listed)))
        for serial, id in view.db.rows(
            f"SELECT l.source, l.target_id FROM link AS l WHERE {view.scope('l', bind)}"
            f" AND l.type = 'supersedes' AND {view.db.among('l.source', serials, bind)}",
            bind,
        ):
            self.excuses[serial].add(match_key(id))

    def _join(self, end: str, serials: set[int]) -> set[int]:
        """Keeps the links at these entries that bear weight, and gives the beliefs that they hold up."""
        beliefs = self._beliefs
        depending = self._view.links_at([LinkType.DEPENDS_ON], end, serials, ("target", "source"))
        naming = self._view.links_at([LinkType.CITES, LinkType.MENTIONS], end, serials, ("target", "source"))
        if end == "target":
            self._meet({*depending[1], *naming[1]}.difference(beliefs))
        held = set(filter(beliefs.__contains__, depending[1]))
        for premise, serial in sorted(zip(*depending, strict=True)):
            if serial in held:
                self._dependents[premise].append(serial)
        for premise, serial in sorted(zip(*naming, strict=True)):
            if (
                serial in beliefs
                and beliefs[serial].kind in _LEANERS
                and self._leans(serial, beliefs.get(premise))
            ):
                self._leaners[premise].append(serial)
                held.add(serial)
        return held

    def _leans(self, serial: int, named: _Belief | None) -> bool:
        if named is None or named.kind != "claim":
            return False
        return named.status not in FALSE_PREMISES or not self._warns_of(serial, named.id)

    def _warns_of(self, serial: int, id: str) -> bool:
        columns = "e.title, e.statement, e.rationale, e.conditions, e.proof, e.body, e.comments, e.extra"
        _, *texts, extra = beliefs_where(self._view, columns, [serial])[0]
        texts += map(as_text, json.loads(extra or "{}").values())
        sentences = (part for text in texts for part in re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n\n", text or ""))
        return any(id in sentence and _WARNING.search(sentence) for sentence in sentences)

    def spread(self, roots: list[Root], settled: Collection[int]) -> dict[int, Weakness]:
        """Breadth first, so that each belief gets its nearest cause. Nothing is undermined by itself."""
        found: dict[int, Weakness] = {}
        frontier = [(root, root.serial, root.id) for root in roots]
        # Each entry passes on two causes, since one of them may come back round to itself.
        first_cause = {root.serial: root.serial for root in roots}
        done = set[int]()
        depth = 0
        while frontier:
            depth += 1
            following = []
            for root, premise, premise_id in frontier:
                for by_dependency, resting in ((True, self._dependents), (False, self._leaners)):
                    for serial in resting.get(premise, ()):
                        if serial in done or serial in settled or first_cause.get(serial) == root.serial:
                            continue
                        excuses = self.excuses.get(serial)
                        if excuses and excuses & {match_key(premise_id), match_key(root.id)}:
                            continue
                        if first_cause.setdefault(serial, root.serial) != root.serial:
                            done.add(serial)
                        if serial not in found:
                            found[serial] = Weakness(root, premise, premise_id, depth, by_dependency)
                        following.append((root, serial, self._beliefs[serial].id))
            frontier = following
        return found
