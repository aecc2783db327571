"""Which beliefs rest on which, read from the store into memory."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import accumulate, compress, count, starmap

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


def key_of(serial: int, id: str) -> tuple[int, str]:
    """A key for this id that is unique in the store. The serial tells which ARA the id is in."""
    return serial // SERIALS_PER_ARA, match_key(id)


class RelianceGraph:
    """Who rests on whom, below some roots or `within` some entries.

    Entries are numbered by their place in `serials`, and links are held in arrays. A large graph then fits
    the processor's caches, and is searched in about half the time that dicts and sets take.
    """

    def __init__(self, view: View, roots: set[int], within: set[int] | None) -> None:
        self._view = view
        self.ids: dict[int, str] = {}
        """Of the beliefs, by serial."""
        self.aras: dict[int, str] = {}
        """Likewise, but empty if no link leaves its ARA."""
        self.excuses: dict[int, set[tuple[int, str]]] = defaultdict(set)
        """The keys of the ids that a belief supersedes or has acknowledged."""
        self._depending: list[tuple[int, int]] = []
        self._naming: list[tuple[int, int]] = []
        if within is not None:
            self._read_beliefs(within)
            self._read_links("source", within)
        self.serials: Sequence[int] = self._read_below(roots) if within is None else sorted(within)
        size = len(self.serials)
        self._number_of: Callable[[int], int]
        if isinstance(self.serials, range):
            self._number_of = self.serials.index
            links = view.packed_links(LinkType.DEPENDS_ON, self.serials)
        else:
            self._number_of = dict(zip(self.serials, count(), strict=False)).__getitem__
            links = list(starmap(self._packed, self._depending))
        links.sort()
        self.leaning = {link for link in self._naming if not _contains(links, self._packed(*link))}
        """The (premise, belief) of each link that is only a mention."""
        if self.leaning:
            links = sorted([*links, *starmap(self._packed, self.leaning)])
        counts = [0] * size
        for link in links:
            counts[link // size] += 1
        self.starts = array("q", accumulate(counts, initial=0))
        self.dependents = array("q", [link % size for link in links])
        """Those of entry number n stand from `starts[n]` up to `starts[n + 1]`."""

    def _packed(self, premise: int, serial: int) -> int:
        return self._number_of(premise) * len(self.serials) + self._number_of(serial)

    def _read_below(self, roots: set[int]) -> Sequence[int]:
        """Gives the serials that it met. If they are a range, their dependencies are still to be read."""
        whole, seen, fresh = self._view.all_serials(), set(roots), roots
        while fresh:
            if whole and len(seen) * _WORTH_A_SCAN > len(whole):
                self._read_beliefs(whole)
                mentioners = self._view.column("serial", Where(KINDS_RELYING_ON_MENTIONS))
                self._read_links("source", mentioners, _NAMING)
                return whole
            fresh = self._read_links("target", fresh) - seen
            seen |= fresh
        self._read_beliefs(seen)
        return sorted(seen)

    def _read_beliefs(self, serials: Collection[int]) -> None:
        """Reads the beliefs among these entries, and what they excuse."""
        view, beliefs = self._view, Where(BELIEF, serial=serials)
        self.ids.update(view.by_serial("id", beliefs))
        if view.crosses_aras:
            self.aras.update(view.by_serial("ara", beliefs))
        is_all = isinstance(serials, range)  # then other indexes serve better
        chosen = Where(BELIEF, serial=None if is_all else serials, has=("acknowledged",))
        acknowledging = view.read(chosen, only=("acknowledged",))
        for entry in acknowledging:
            listed = re.sub(r"\(.*?\)", " ", as_text(entry.acknowledged) or "")
            self.excuses[entry.serial].update(key_of(entry.serial, id) for id in _LISTED_ID.findall(listed))
        for link in view.foreign_links({entry.serial for entry in acknowledging}) if acknowledging else ():
            if key_of(link.owner, link.written) in self.excuses[link.owner]:
                self.excuses[link.owner].add(key_of(link.target, link.written.partition(":")[2]))
        end = "target" if is_all else "source"
        superseded = view.links_at([LinkType.SUPERSEDES], end, serials, ("source", "target", "target_id"))
        for serial, target, id in zip(*superseded, strict=True):
            if serial in self.ids:
                self.excuses[serial].add(key_of(target, id))

    def _read_links(
        self, end: str, serials: Collection[int], types: Sequence[LinkType] = (LinkType.DEPENDS_ON, *_NAMING)
    ) -> set[int]:
        """Notes the links that have this end among these entries. Gives the entries that rest on others."""
        columns = self._view.links_at(types, end, serials, ("target", "source", "type"))
        depending, naming = list[tuple[int, int]](), list[tuple[int, int]]()
        for premise, serial, type in zip(*columns, strict=True):
            (depending if type == LinkType.DEPENDS_ON else naming).append((premise, serial))
        self._depending += depending
        return {*(serial for _, serial in depending), *self._note_mentions(naming)}

    def _note_mentions(self, naming: list[tuple[int, int]]) -> list[int]:
        """Keeps the links by which a belief leans on a claim that it names, and gives those beliefs."""
        view, sources = self._view, [serial for _, serial in naming]
        if not naming or not (leaning := view.those_among(sources, Where(KINDS_RELYING_ON_MENTIONS))):
            return []
        links = [link for link in naming if link[1] in leaning]
        claims = view.heads_by_serial({premise for premise, _ in links})
        found = []
        for premise, serial in links:
            claim = claims[premise]
            is_warning = (
                claim.kind == "claim" and claim.status in FALSE_PREMISES and self._warns_of(serial, claim.id)
            )
            if claim.kind == "claim" and not is_warning:
                self._naming.append((premise, serial))
                found.append(serial)
        return found

    def _warns_of(self, serial: int, id: str) -> bool:
        prose = ("statement", "rationale", "conditions", "proof", "body", "comments", "extra")
        (entry,) = self._view.read(Where(serial=[serial]), only=prose)
        texts = *entry.all_texts(), *entry.comments
        sentences = (part for text in texts for part in re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n\n", text))
        return any(id in sentence and _WARNING.search(sentence) for sentence in sentences)

    def numbers_of(self, serials: Iterable[int]) -> Iterator[int]:
        return map(self._number_of, serials)

    def premises_of(self, serials: Collection[int]) -> dict[int, list[int]]:
        numbers, premises = set(self.numbers_of(serials)), defaultdict(list)
        for at in compress(count(), map(numbers.__contains__, self.dependents)):
            premise = bisect_right(self.starts, at) - 1
            premises[self.serials[self.dependents[at]]].append(self.serials[premise])
        return premises


def _contains(ordered: list[int], value: int) -> bool:
    return bisect_left(ordered, value) < bisect_right(ordered, value)
