"""Which beliefs rest on which, in memory, and how a fall spreads among them."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from epistemic.model.fields import as_text
from epistemic.model.ids import match_key
from epistemic.model.kinds import LinkType, Trait, kinds_with
from epistemic.model.status import FALSE_PREMISES
from epistemic.model.upstream_names import LOCAL_PREFIX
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
KINDS_RELYING_ON_MENTIONS = kinds_with(Trait.RELIES_ON_MENTIONS)
_NAMING = (LinkType.CITES, LinkType.MENTIONS)
_WORTH_A_SCAN = 16  # once one entry in so many is reached, all are read in one pass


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


def _key(serial: int, id: str) -> tuple[int, str]:
    """A key for this id that is unique in the store. The serial tells which ARA the id is in."""
    return serial // SERIALS_PER_ARA, match_key(id)


class RelianceGraph:
    """Who rests on whom, below some roots or `within` some entries."""

    def __init__(self, view: View, roots: list[Root], within: set[int] | None) -> None:
        self._view, self._roots = view, roots
        self._ids: dict[int, str] = {}
        """Of the beliefs, by serial."""
        self._aras: dict[int, str] = {}
        """Empty if no link leaves its ARA."""
        self._dependents: dict[int, list[int]] = defaultdict(list)
        self._mentioners: dict[int, list[int]] = defaultdict(list)
        self._excuses: dict[int, set[tuple[int, str]]] = defaultdict(set)
        """The keys of the ids that a belief supersedes or has acknowledged."""
        if within is None:
            self._read_below({root.serial for root in roots})
        else:
            self._read_beliefs(within)
            self._read_dependencies("source", within)
            self._read_mentions("source", within)

    def _read_below(self, frontier: set[int]) -> None:
        whole, seen = self._view.all_serials(), set(frontier)
        fresh = frontier
        while fresh:
            if whole and len(seen) * _WORTH_A_SCAN > len(whole):
                self._read_all(whole)
                return
            self._read_beliefs(fresh)
            if fresh is not frontier:  # a root need not be a belief
                frontier = set(filter(self._ids.__contains__, fresh))
            fresh = {
                *self._read_dependencies("target", frontier),
                *self._read_mentions("target", frontier),
            } - seen
            seen |= fresh

    def _read_all(self, serials: range) -> None:
        self._dependents.clear()
        self._mentioners.clear()
        self._read_beliefs(serials)
        self._read_dependencies("target", serials)
        self._read_mentions("source", self._view.column("serial", Where(KINDS_RELYING_ON_MENTIONS)))

    def _read_beliefs(self, serials: Collection[int]) -> None:
        """Reads the beliefs among these entries, and what they excuse."""
        view, beliefs = self._view, Where(BELIEF, serial=serials)
        self._ids.update(view.by_serial("id", beliefs))
        if view.crosses_aras:
            self._aras.update(view.by_serial("ara", beliefs))
        is_all = isinstance(serials, range)  # then other indexes serve better
        chosen = Where(BELIEF, serial=None if is_all else serials, has=("acknowledged",))
        acknowledging = view.read(chosen, only=("acknowledged",))
        for entry in acknowledging:
            listed = re.sub(r"\(.*?\)", " ", as_text(entry.acknowledged) or "")
            self._excuses[entry.serial].update(_key(entry.serial, id) for id in _LISTED_ID.findall(listed))
        for link in view.foreign_links({entry.serial for entry in acknowledging}) if acknowledging else ():
            if _key(link.owner, link.written) in self._excuses[link.owner]:
                self._excuses[link.owner].add(_key(link.target, link.written.partition(":")[2]))
        end = "target" if is_all else "source"
        superseded = view.links_at([LinkType.SUPERSEDES], end, serials, ("source", "target", "target_id"))
        for serial, target, id in zip(*superseded, strict=True):
            if serial in self._ids:
                self._excuses[serial].add(_key(target, id))

    def _read_dependencies(self, end: str, serials: Collection[int]) -> list[int]:
        """Notes the dependencies that have this end among these entries. Gives the dependents."""
        premises, dependents = self._view.links_at([LinkType.DEPENDS_ON], end, serials, ("target", "source"))
        resting = self._dependents
        for premise, serial in zip(premises, dependents, strict=True):
            resting[premise].append(serial)
        return dependents

    def _read_mentions(self, end: str, serials: Collection[int]) -> list[int]:
        """Likewise, for the beliefs that lean on a claim by naming it."""
        view = self._view
        named, naming = view.links_at(_NAMING, end, serials, ("target", "source"))
        if not naming or not (leaning := view.those_among(naming, Where(KINDS_RELYING_ON_MENTIONS))):
            return []
        links = [link for link in zip(named, naming, strict=True) if link[1] in leaning]
        claims = view.heads_by_serial({premise for premise, _ in links})
        found = []
        for premise, serial in links:
            claim = claims[premise]
            is_warning = (
                claim.kind == "claim" and claim.status in FALSE_PREMISES and self._warns_of(serial, claim.id)
            )
            if claim.kind == "claim" and not is_warning:
                self._mentioners[premise].append(serial)
                found.append(serial)
        return found

    def _warns_of(self, serial: int, id: str) -> bool:
        prose = ("statement", "rationale", "conditions", "proof", "body", "comments", "extra")
        (entry,) = self._view.read(Where(serial=[serial]), only=prose)
        texts = *entry.all_texts(), *entry.comments
        sentences = (part for text in texts for part in re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n\n", text))
        return any(id in sentence and _WARNING.search(sentence) for sentence in sentences)

    def nearest_causes(self) -> dict[int, FallenPremise]:
        """For each belief that a fall reaches, the nearest root other than itself; of several, the first."""
        # Roots that no belief supersedes or acknowledges are followed together, and each other one alone.
        keys = {key for own in self._excuses.values() for key in own}
        excused = {root for root in self._roots if _key(root.serial, root.id) in keys} if keys else set()
        plain = [root for root in self._roots if root not in excused]
        found, circled = self._search(plain, set(self._ids), {})
        if circled and len(plain) > 1:
            self._look_past_themselves(circled, plain, found)
        if excused:
            # Where a plain root's fall came sooner, it also comes sooner to all beyond, except to itself.
            sooner = {
                serial: _rank(cause) for serial, cause in found.items() if cause.root.serial not in circled
            }
            unreached = set(self._ids)
            for root in sorted(excused):
                causes, _ = self._search([root], unreached, sooner)
                unreached.update(causes)
                for serial, cause in causes.items():
                    found[serial] = min(found.get(serial, cause), cause, key=_rank)
        return found

    def _look_past_themselves(
        self, circled: set[int], roots: list[Root], found: dict[int, FallenPremise]
    ) -> None:
        """The first fall to reach each of these roots was its own, through a cycle. This finds the next."""
        starts = {root.serial: root for root in roots}
        fallen = circled | {serial for serial, cause in found.items() if cause.root.serial in circled}
        premises = self._premises_of(fallen)
        for serial in sorted(circled):
            near = _leading_to(serial, premises, found, starts)
            others = [starts[other] for other in sorted(near) if other in starts and other != serial]
            if cause := self._search(others, near, {})[0].get(serial):
                found[serial] = cause

    def _search(
        self, roots: list[Root], unreached: set[int], sooner: dict[int, tuple[int, int]]
    ) -> tuple[dict[int, FallenPremise], set[int]]:
        """Breadth first, using up the `unreached`. It also gives the roots that came to themselves."""
        found: dict[int, FallenPremise] = {}
        circled = set()
        ids, aras, excuses = self._ids, self._aras, self._excuses
        ways = [way for way in ((True, self._dependents), (False, self._mentioners)) if way[1]]
        starts = {root.serial for root in roots}
        frontier = [(root, root.serial) for root in roots]
        depth = 0
        while frontier:
            depth += 1
            following = []
            for root, premise in frontier:
                for by_dependency, resting in ways:
                    if premise not in resting or not (reached := unreached.intersection(resting[premise])):
                        continue
                    id, ara = (
                        (ids[premise], aras.get(premise, root.ara)) if depth > 1 else (root.id, root.ara)
                    )
                    cause = FallenPremise(root, premise, id, depth, by_dependency, ara, ara)
                    for serial in sorted(reached):
                        if serial in excuses and excuses[serial] & {
                            _key(premise, id),
                            _key(root.serial, root.id),
                        }:
                            continue
                        if serial in sooner and sooner[serial] < (depth, root.serial):
                            continue
                        if serial not in starts:
                            following.append((root, serial))
                        elif serial == root.serial:
                            circled.add(serial)
                            continue
                        unreached.remove(serial)
                        found[serial] = cause._replace(own_ara=aras[serial]) if aras else cause
            frontier = following
        return found, circled

    def _premises_of(self, serials: set[int]) -> dict[int, list[int]]:
        premises = defaultdict(list)
        for resting in (self._dependents, self._mentioners):
            for premise, dependents in resting.items():
                if not serials.isdisjoint(dependents):
                    for serial in serials.intersection(dependents):
                        premises[serial].append(premise)
        return premises


def _rank(cause: FallenPremise) -> tuple[int, int]:
    return cause.depth, cause.root.serial


def _leading_to(
    root: int, premises: dict[int, list[int]], found: dict[int, FallenPremise], roots: Collection[int]
) -> set[int]:
    """The entries by which another root's fall may come to this one, on a shortest chain."""
    near, pending = {root}, [root]
    while pending:
        serial = pending.pop()
        if serial != root and serial in roots:
            continue
        # An entry that fell with this root may have any premise as its next cause. The others keep theirs.
        is_own = serial == root or found[serial].root.serial == root
        for premise in premises[serial] if is_own else [found[serial].via]:
            if premise not in near and (premise in found or premise in roots):
                near.add(premise)
                pending.append(premise)
    return near
