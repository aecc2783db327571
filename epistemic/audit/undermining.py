"""Follows a fallen premise to the beliefs that rest on it."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from epistemic.audit.beliefs import FALSE_PREMISES, beliefs_where, is_belief
from epistemic.model.fields import as_text
from epistemic.model.ids import match_key
from epistemic.model.vocabulary import LinkType
from epistemic.store.database import Bindings
from epistemic.store.view import View
from epistemic.store.walk import walk

# A heuristic that names a refuted claim in such a sentence is warning of it, not leaning on it.
_WARNING = re.compile(
    r"refut|withdr[ae]w|supersed|disprov|falsif|false|wrong|mistak|error|dead.?end|artifact|correct|retract"
    r"|\b(not|never|no longer|unlike|instead|despite|contra\w*|old|earlier|avoid|trap|\w+n['’]t)\b",
    re.I,
)
_LEANERS = "('heuristic', 'recipe')"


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


class _Step(NamedTuple):
    serial: int
    id: str
    by_dependency: bool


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
    graph = _Support(view, within)
    graph.load_below(root.serial for root in roots)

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
        fresh |= walk(view, [LinkType.DEPENDS_ON], fresh, forward=True).depth.keys()
        within |= fresh
        leaners = [row[0] for row in beliefs_where(view, "1", fresh, f"e.kind IN {_LEANERS}")]
        named = walk(view, [LinkType.CITES, LinkType.MENTIONS], leaners, forward=True, directly=True)
        fresh = named.depth.keys() - within
    return within


class _Support:
    """Who rests on whom, below some entries."""

    def __init__(self, view: View, within: set[int] | None) -> None:
        self._view, self._within = view, within
        self._above: dict[int, list[_Step]] = defaultdict(list)
        self.excuses: dict[int, set[str]] = defaultdict(set)
        """The keys of the ids that a belief supersedes or has acknowledged."""

    def load_below(self, roots: Iterable[int]) -> None:
        seen = set(roots)
        frontier = set(seen)
        dependents: set[int] = set()
        while frontier:
            reached = set()
            for premise, step in sorted(self._steps(frontier)):
                if self._within is None or step.serial in self._within:
                    self._above[premise].append(step)
                    reached.add(step.serial)
            dependents |= reached
            frontier = reached - seen
            seen |= frontier
        self._load_excuses(dependents)

    def _steps(self, premises: set[int]) -> Iterator[tuple[int, _Step]]:
        view, bind = self._view, Bindings()
        rows = view.db.rows(
            "SELECT l.target, l.target_id, l.source, l.source_id, l.type FROM link AS l CROSS JOIN entry AS e"
            f" WHERE {view.scope('l', bind)} AND l.type IN ('depends_on', 'cites', 'mentions')"
            f" AND {view.db.among('l.target', premises, bind)} AND e.ara = l.ara AND e.serial = l.source"
            f" AND {is_belief()} AND (l.type = 'depends_on' OR e.kind IN {_LEANERS})",
            bind,
        )
        named = {row[0] for row in rows if row[4] != LinkType.DEPENDS_ON}
        claims = dict(beliefs_where(view, "e.status", named, "e.kind = 'claim'")) if named else {}
        stated = {(row[0], row[2]) for row in rows if row[4] == LinkType.DEPENDS_ON}
        for premise, premise_id, serial, id, link in rows:
            if link == LinkType.DEPENDS_ON:
                yield premise, _Step(serial, id, True)
            elif premise not in claims or (premise, serial) in stated:
                continue
            elif claims[premise] not in FALSE_PREMISES or not self._warns_of(serial, premise_id):
                yield premise, _Step(serial, id, False)

    def _warns_of(self, serial: int, id: str) -> bool:
        columns = "e.title, e.statement, e.rationale, e.conditions, e.proof, e.body, e.comments, e.extra"
        _, *texts, extra = beliefs_where(self._view, columns, [serial])[0]
        texts += map(as_text, json.loads(extra or "{}").values())
        sentences = (part for text in texts for part in re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n\n", text or ""))
        return any(id in sentence and _WARNING.search(sentence) for sentence in sentences)

    def _load_excuses(self, serials: set[int]) -> None:
        view, bind = self._view, Bindings()
        for serial, id in view.db.rows(
            f"SELECT l.source, l.target_id FROM link AS l WHERE {view.scope('l', bind)} AND l.type = 'supersedes'"
            f" AND {view.db.among('l.source', serials, bind)}",
            bind,
        ):
            self.excuses[serial].add(match_key(id))
        for serial, extra in beliefs_where(view, "e.extra", serials, "e.extra LIKE '%\"acknowledged\":%'"):
            listed = re.sub(r"\(.*?\)", " ", as_text(json.loads(extra).get("acknowledged")) or "")
            self.excuses[serial].update(map(match_key, re.findall(r"\w(?:[\w.-]*\w)?", listed)))

    def spread(self, roots: list[Root], settled: Collection[int]) -> dict[int, Weakness]:
        """Breadth first, so that each belief gets its nearest cause. Nothing is undermined by itself."""
        found: dict[int, Weakness] = {}
        frontier = [(root, root.serial, root.id) for root in roots]
        # Each entry passes on two causes, since one of them may come back round to itself.
        passed = {root.serial: [root.serial] for root in roots}
        depth = 0
        while frontier:
            depth += 1
            following = []
            for root, premise, premise_id in frontier:
                for serial, id, by_dependency in self._above.get(premise, ()):
                    excuses = self.excuses.get(serial)
                    if serial in settled or (
                        excuses and excuses & {match_key(premise_id), match_key(root.id)}
                    ):
                        continue
                    causes = passed.setdefault(serial, [])
                    if len(causes) < 2 and root.serial not in causes:
                        causes.append(root.serial)
                        found.setdefault(serial, Weakness(root, premise, premise_id, depth, by_dependency))
                        following.append((root, serial, id))
            frontier = following
        return found
