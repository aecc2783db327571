"""Follows a fallen premise to the beliefs that rest on it."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from epistemic.model.fields import as_text
from epistemic.model.ids import match_key
from epistemic.model.kinds import LinkType, Trait, kinds_with
from epistemic.model.status import FALSE_PREMISES
from epistemic.model.upstream_names import LOCAL_PREFIX
from epistemic.store.link_traversal import closure, walk
from epistemic.store.snapshot import SERIALS_PER_ARA
from epistemic.store.view import View
from epistemic.store.where import BELIEF, Where

# A heuristic that names a refuted claim in such a sentence is warning of it, not leaning on it.
_WARNING = re.compile(
    r"refut|withdr[ae]w|supersed|disprov|falsif|false|wrong|mistak|error|dead.?end|artifact|correct|retract"
    r"|\b(not|never|no longer|unlike|instead|despite|contra\w*|old|earlier|avoid|trap|\w+n['’]t)\b",
    re.I,
)
_LISTED_ID = re.compile(rf"(?:(?!{LOCAL_PREFIX}:)(?<![\w./-])[\w-]+:)?\w(?:[\w.-]*\w)?")
_KINDS_RELYING_ON_MENTIONS = kinds_with(Trait.RELIES_ON_MENTIONS)


class Root(NamedTuple):
    serial: int
    id: str
    status: str | None
    ara: str


class FallenPremise(NamedTuple):
    root: Root
    via: int
    via_id: str
    depth: int
    by_dependency: bool
    via_ara: str
    own_ara: str


class _Belief(NamedTuple):
    id: str
    kind: str
    status: str | None
    ara: str


def _key(serial: int, id: str) -> tuple[int, str]:
    """A key for this id that is unique in the store. The serial tells which ARA the id is in."""
    return serial // SERIALS_PER_ARA, match_key(id)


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
    roots = sorted({Root(*row) for row in rows})
    if not roots:
        return {}
    graph = _RelianceGraph(view, roots, within)

    # Roots that no belief supersedes or acknowledges are followed together, and each other one alone.
    excused = {premise for premises in graph.excuses.values() for premise in premises}
    plain = [root for root in roots if _key(root.serial, root.id) not in excused]
    settled = graph.spread(plain, {})
    found = dict(settled)
    for root in roots:
        if _key(root.serial, root.id) in excused:
            for serial, cause in graph.spread([root], settled).items():
                found.setdefault(serial, cause)
    if is_whole_view and view.crosses_aras:
        return {serial: cause for serial, cause in found.items() if view.holds(cause.own_ara)}
    return found if among is None else {serial: found[serial] for serial in among if serial in found}


def _with_premises(view: View, serials: Collection[int]) -> set[int]:
    within = set(serials)
    fresh = set(serials)
    while fresh:
        fresh = closure(view, [LinkType.DEPENDS_ON], fresh, forward=True)
        within |= fresh
        mentioners = view.column("serial", Where(_KINDS_RELYING_ON_MENTIONS, serial=fresh))
        named = walk(view, [LinkType.CITES, LinkType.MENTIONS], mentioners, forward=True, directly=True)
        fresh = named.depth.keys() - within
    return within


class _RelianceGraph:
    """Who rests on whom, below some roots or `within` some entries."""

    def __init__(self, view: View, roots: list[Root], within: set[int] | None) -> None:
        self._view = view
        self._beliefs: dict[int, _Belief] = {}
        self._dependents: dict[int, list[int]] = defaultdict(list)
        self._mentioners: dict[int, list[int]] = defaultdict(list)
        self.excuses: dict[int, set[tuple[int, str]]] = defaultdict(set)
        """The keys of the ids that a belief supersedes or has acknowledged."""
        if within is not None:
            self._read_beliefs(within)
            self._read_links("source", within)
            return
        frontier = {root.serial for root in roots}
        self._read_beliefs(frontier)
        seen = set(frontier)
        while frontier:
            frontier = self._read_links("target", frontier) - seen
            seen |= frontier

    def _read_beliefs(self, serials: set[int]) -> None:
        """Reads the beliefs among these entries, and what they excuse."""
        view, beliefs = self._view, Where(BELIEF, serial=serials)
        for serial, *belief in view.columns(("serial", *_Belief._fields), beliefs):
            self._beliefs[serial] = _Belief(*belief)
        acknowledging = view.read(beliefs._replace(has=("acknowledged",)), only=("acknowledged",))
        for entry in acknowledging:
            listed = re.sub(r"\(.*?\)", " ", as_text(entry.acknowledged) or "")
            self.excuses[entry.serial].update(_key(entry.serial, id) for id in _LISTED_ID.findall(listed))
        for link in view.foreign_links({entry.serial for entry in acknowledging}) if acknowledging else ():
            if _key(link.owner, link.written) in self.excuses[link.owner]:
                self.excuses[link.owner].add(_key(link.target, link.written.partition(":")[2]))
        superseded = view.links_at(
            [LinkType.SUPERSEDES], "source", serials, ("source", "target", "target_id")
        )
        for serial, target, id in zip(*superseded, strict=True):
            self.excuses[serial].add(_key(target, id))

    def _read_links(self, end: str, serials: set[int]) -> set[int]:
        """Notes which beliefs rest on which, among the links at these entries. Gives those beliefs."""
        beliefs = self._beliefs
        depending = self._view.links_at([LinkType.DEPENDS_ON], end, serials, ("target", "source"))
        naming = self._view.links_at([LinkType.CITES, LinkType.MENTIONS], end, serials, ("target", "source"))
        if end == "target":
            self._read_beliefs({*depending[1], *naming[1]}.difference(beliefs))
        held = set(filter(beliefs.__contains__, depending[1]))
        for premise, serial in sorted(zip(*depending, strict=True)):
            if serial in held:
                self._dependents[premise].append(serial)
        for premise, serial in sorted(zip(*naming, strict=True)):
            if (
                serial in beliefs
                and beliefs[serial].kind in _KINDS_RELYING_ON_MENTIONS
                and self._relies_on_mention(serial, beliefs.get(premise))
            ):
                self._mentioners[premise].append(serial)
                held.add(serial)
        return held

    def _relies_on_mention(self, serial: int, named: _Belief | None) -> bool:
        if named is None or named.kind != "claim":
            return False
        return named.status not in FALSE_PREMISES or not self._warns_of(serial, named.id)

    def _warns_of(self, serial: int, id: str) -> bool:
        prose = ("statement", "rationale", "conditions", "proof", "body", "comments", "extra")
        (entry,) = self._view.read(Where(serial=[serial]), only=prose)
        texts = *entry.all_texts(), *entry.comments
        sentences = (part for text in texts for part in re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n\n", text))
        return any(id in sentence and _WARNING.search(sentence) for sentence in sentences)

    def spread(self, roots: list[Root], settled: Collection[int]) -> dict[int, FallenPremise]:
        """Breadth first, so that each belief gets its nearest cause. Nothing is undermined by itself."""
        found: dict[int, FallenPremise] = {}
        frontier = [(root, root.serial, root.id, root.ara) for root in roots]
        # Each entry passes on two causes, since in a cycle the first may be the dependent itself.
        first_cause = {root.serial: root.serial for root in roots}
        done = set[int]()
        depth = 0
        while frontier:
            depth += 1
            following = []
            for root, premise, premise_id, premise_ara in frontier:
                for by_dependency, resting in ((True, self._dependents), (False, self._mentioners)):
                    for serial in resting.get(premise, ()):
                        if serial in done or serial in settled or first_cause.get(serial) == root.serial:
                            continue
                        excuses = self.excuses.get(serial)
                        if excuses and excuses & {_key(premise, premise_id), _key(root.serial, root.id)}:
                            continue
                        if first_cause.setdefault(serial, root.serial) != root.serial:
                            done.add(serial)
                        id, _, _, ara = self._beliefs[serial]
                        if serial not in found:
                            found[serial] = FallenPremise(
                                root, premise, premise_id, depth, by_dependency, premise_ara, ara
                            )
                        following.append((root, serial, id, ara))
            frontier = following
        return found
