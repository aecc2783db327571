"""The brief: what a reader with no context must know of an ARA, within a budget of tokens."""

from collections import Counter
from typing import NamedTuple

from epistemic.audit.standing import Standing, standings
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.ids import index_key
from epistemic.model.kinds import LinkType, Trait, kinds_with
from epistemic.model.text import counted, one_line, shortened
from epistemic.query.foresight import project_state
from epistemic.query.foresight.answer_builder import listed
from epistemic.query.foresight.current_program import current_program
from epistemic.query.foresight.follow_ups import follow_ups
from epistemic.query.foresight.token_budget import BYTES_PER_TOKEN, Line, Section, clipped, fit, size_of
from epistemic.store.slice_notice import slice_notice
from epistemic.store.view import View
from epistemic.store.where import DEAD_ENDS, Order, Where

DEFAULT_TOKENS = 3000

_SHORTEST_LINE = 40
_FEWEST_READ = 200
_LEAST_FOR_AN_ARA = 600  # bytes
_NEWEST = 4
_MOST_NEWS = 8
_TITLE_OF_A_BELIEF = 110
_ON_THE_TASK = 8


class Brief(NamedTuple):
    text: str
    ids: list[str]
    """The entries that it shows. Over several ARAs each is `name:id`."""


def brief(view: View, *, tokens: int = DEFAULT_TOKENS, about: str | None = None) -> Brief:
    """Several ARAs share the budget. What one does not need goes to those after it."""
    if tokens < 1:
        raise EpistemicError(
            "bad-budget", "a brief needs at least 1 token.", f"The default is {DEFAULT_TOKENS}."
        )
    about = about if about and any(map(str.isalnum, about)) else None
    size, several = tokens * BYTES_PER_TOKEN, len(view.aras) > 1
    names = view.aras[: max(size // _LEAST_FOR_AN_ARA, 1)]
    rest = view.aras[len(names) :]
    tail = clipped(f"Left out: {listed(rest)}. Pick one with --name.", size // 3) if rest else ""
    parts, ids = [], []
    size -= size_of(tail)
    for at, name in enumerate(names):
        share = size // (len(names) - at)
        heading = clipped(f"# {name}", share // 3) + "\n" if several else ""
        if notice := slice_notice(view.within(name)):
            heading += clipped(notice, share // 3) + "\n"
        sections = _Briefing(view.within(name), share, about).sections()
        text, found = fit(sections, share - size_of(heading) - several)
        parts.append(
            heading + (text or clipped("Nothing is recorded yet.", share - size_of(heading) - several))
        )
        ids += [f"{name}:{id}" if several else id for id in found]
        size -= size_of(parts[-1]) + 1
    return Brief("\n".join(filter(None, (*parts, tail))), ids)


class _Briefing:
    def __init__(self, view: View, size: int, about: str | None) -> None:
        self._view, self._about = view, about
        self._most = max(size // _SHORTEST_LINE, _FEWEST_READ)
        self._relevance: dict[int, float] = {}
        self._still_open, self._left_behind = project_state.open_nodes(view, self._most)
        self._passed = {entry.serial for entry in self._left_behind}
        steps = project_state.newest_steps(view)
        self._steps = [entry for entry in steps if entry.serial not in self._passed][:_NEWEST]

    def sections(self) -> list[Section]:
        return [
            *self._upstream(),
            self._handoff(),
            self._program(),
            *self._task(),
            self._problem(),
            self._newest(),
            self._beliefs("Claims", 5, Where("claim"), "claims"),
            self._beliefs("Practice", 1.5, Where(kinds_with(Trait.PRACTICE)), "heuristics, or recipes"),
            self._dead_ends(),
            self._open(),
        ]

    def _upstream(self) -> list[Section]:
        if not self._view.crosses_aras:
            return []
        from epistemic.query.foresight.upstream_news import missing_premises, pending_news, their_reason

        view = self._view
        news, missing = pending_news(view), missing_premises(view)
        lines = [
            _news_line(f"{view.name_of(premise)} {event}", ids, premise.title, their_reason(view, premise))
            for premise, event, ids in news[:_MOST_NEWS]
        ]
        lines += [_news_line(f"{name} is missing from its ARA", ids) for name, ids in missing.items()]
        total = len(news) + len(missing)
        return (
            [Section("News from upstream", 15, lines[:_MOST_NEWS], "undermined claims", total)]
            if total
            else []
        )

    def _handoff(self) -> Section:
        handoff = project_state.last_handoff(self._view)
        if handoff is None:
            return Section("Last handoff", 1, [])
        id, since = handoff.id, project_state.steps_since(self._view, handoff)
        label = _joined(handoff.day, f"{counted(since, 'step')} ago" if since else "")
        said = one_line(handoff.hypothesis) or handoff.title
        lines = [Line(_labelled(id, label, said), 500, 2000, (id,))]
        for items, opening in ((handoff.next_tries, "Try next"), (handoff.ruled_out, "Ruled out")):
            lines += [Line(f"{opening}: {self._titled(one_line(item))}", 300, 1000) for item in items]
        return Section("Last handoff", 15, lines, f"show {id}")

    def _program(self) -> Section:
        program = current_program(self._view)
        return Section("World program", 1, [Line(program.text, 240, 400, program.ids)] if program else [])

    def _titled(self, item: str) -> str:
        """Adds the title to a bare id, which a reader with no context would not know."""
        heads = [] if " " in item else [head for head in self._view.find(item) if head.id == item]
        return f"{item} {one_line(heads[0].title)}" if len(heads) == 1 else item

    def _task(self) -> list[Section]:
        if not self._about:
            return []
        from epistemic.query.foresight.predict import POOLS
        from epistemic.query.foresight.similarity_search import find_similar

        found = find_similar(self._view, self._about, POOLS)
        matches = [] if found.is_unrelated else found.matches
        self._relevance = {match.entry.serial: match.score for match in matches}
        near = [match.entry for match in matches if match.score >= matches[0].score / 2]
        warnings = [entry for entry in near if entry.is_failure]
        chosen = list(dict.fromkeys([*near[:1], *warnings[:2], *near]))[:_ON_THE_TASK]
        overturned, lines = self._overturned(chosen), []
        for entry in chosen:
            status = "passed since" if entry.serial in self._passed else entry.status
            by = overturned.get(entry.serial)
            lines.append(
                _line(entry, _joined(_noun(entry), f"overturned by {by}" if by else status), 260, 600)
            )
        lines = lines or [Line("Nothing here speaks of it.", 40, 40)]
        lines += [Line(note, 120, 240, aside=True) for note in found.notes]
        return [Section(f"About “{shortened(one_line(self._about), 60, at_word=True)}”", 5, lines)]

    def _problem(self) -> Section:
        lines = [
            Line(text, 260, 900) if entry.kind == "section" else _line(entry, "", 200, 600)
            for entry, text in project_state.problem_of(self._view)
        ]
        return Section("Problem", 1.5, lines)

    def _newest(self) -> Section:
        lines: list[Line] = []
        for entry in self._steps:
            least, most = (140, 300) if lines else (300, 800)
            lines.append(_line(entry, _joined(_noun(entry), entry.day), least, most, one_line(entry.result)))
        return Section("Newest steps", 2, lines)

    def _beliefs(self, name: str, share: float, where: Where, ask: str) -> Section:
        """When not all fit, those on the task come first, then the doubted, then the most depended on."""
        entries, total = self._read(where, "held first")
        serials = [entry.serial for entry in entries]
        doubts = standings(self._view, serials)
        loads = Counter(link.target for link in self._view.links([LinkType.DEPENDS_ON], targets=serials))

        def urgency(entry: Entry) -> tuple[float, bool, bool, int]:
            serial = entry.serial
            doubted = serial in doubts and doubts[serial].word != "ungrounded"
            return -self._relevance.get(serial, 0), entry.is_fallen, not doubted, -loads[serial]

        lines = [_belief(entry, doubts.get(entry.serial)) for entry in sorted(entries, key=urgency)]
        return Section(name, share, lines, ask, total)

    def _dead_ends(self) -> Section:
        """Leaves out those that were overturned, and blockers that later work got past."""
        entries, total = self._read(DEAD_ENDS, "newest")
        overturned = self._overturned(entries)
        lifted = [f"{entry.id} (by {by})" for entry in entries if (by := overturned.get(entry.serial))]
        binding = [entry for entry in entries if entry.serial not in overturned.keys() | self._passed]
        binding.sort(key=lambda entry: -self._relevance.get(entry.serial, 0))
        lines = [
            _line(entry, "", 200, 480, title_room=80)._replace(order=(0, index_key(entry.id)))
            for entry in binding
        ]
        if lifted:
            lines.insert(
                _NEWEST, Line(f"Since overturned: {listed(lifted, 12)}.", 120, 300, order=(1,), aside=True)
            )
        return Section("Dead ends", 3.5, lines, "dead ends with lesson", total - len(entries) + len(binding))

    def _open(self) -> Section:
        view, threads = self._view, project_state.last_threads(self._view)
        lines = [_line(entry, _joined(_noun(entry), entry.status), 160, 400) for entry in self._still_open]
        outdated = sorted((entry.id for entry in self._left_behind), key=index_key)
        if threads and not threads.outdated:
            lines += [Line(f"Thread: {text}", 160, 500) for text in threads.open]
        elif threads and threads.open:
            outdated.insert(0, f"the threads of {threads.record.id}")
        for entry in self._read(Where("prediction", status="open"), "newest")[0]:
            lines.append(_line(entry, _joined("prediction", one_line(entry.confidence)), 140, 300))
        fresh = project_state.fresh_observations(view, self._steps, self._most)[:_NEWEST]
        lines += [_line(entry, "staged", 120, 300) for entry in fresh]
        asides = []
        if older := view.count(project_state.STAGED) - len(fresh):
            asides.append(f"{counted(older, 'older observation')} still staged; ask: open observations")
        if outdated:
            asides.append(f"Marked open, but later work went past them: {listed(outdated, 14)}.")
        return Section("Still open", 2, lines + [Line(text, 160, 300, aside=True) for text in asides])

    def _overturned(self, entries: list[Entry]) -> dict[int, str]:
        """For each node that a later entry overturned, the id of that entry."""
        later = follow_ups(self._view, [entry for entry in entries if entry.kind == "node"])
        return {serial: after[0].entry.id for serial, after in later.items() if after and after[0].overturns}

    def _read(self, where: Where, order: Order) -> tuple[list[Entry], int]:
        """As many entries as could ever fit, plus those on the task; and how many there are in all."""
        entries = self._view.read(where, order, self._most)
        if len(entries) < self._most:
            return entries, len(entries)
        missed = self._relevance.keys() - {entry.serial for entry in entries}
        return entries + self._view.read(where._replace(serial=missed)), self._view.count(where)


def _noun(entry: Entry) -> str:
    return ((entry.kind == "node" and entry.type) or entry.kind).replace("_", " ")


def _joined(*words: str | None) -> str:
    return ", ".join(shortened(word, 80, at_word=True) for word in words if word)


def _labelled(id: str, label: str, text: str) -> str:
    return f"{id} [{label}] {text}" if label else f"{id} {text}"


def _belief(entry: Entry, doubt: Standing | None) -> Line:
    standing = None
    if doubt and not entry.is_fallen:
        standing = f"undermined: {doubt.reason}" if doubt.word == "undermined" else doubt.word
    label = _joined(entry.status, standing)
    headline = _labelled(entry.id, label, shortened(one_line(entry.title), _TITLE_OF_A_BELIEF, at_word=True))
    line = _line(
        entry,
        label,
        len(headline),
        len(headline) + 320,
        one_line(entry.statement) or one_line(entry.rationale),
    )
    return line._replace(order=(entry.file, entry.line), headline=headline)


def _line(entry: Entry, label: str, least: int, most: int, detail: str = "", title_room: int = 200) -> Line:
    title = one_line(entry.title)
    detail = detail or entry.main_text
    if not detail.startswith(title[:80]):
        detail = " — ".join(filter(None, (shortened(title, title_room, at_word=True), detail)))
    return Line(_labelled(entry.id, label, detail), least, most, (entry.id,))


def _news_line(event: str, dependents: list[str], *details: str) -> Line:
    headline = f"{event}, and {listed(dependents)} {'rest' if dependents[1:] else 'rests'} on it"
    said = " — ".join(filter(None, map(one_line, details)))
    text = f"{headline}: {said}" if said else f"{headline}."
    return Line(text, len(headline) + 120, len(headline) + 500, tuple(dependents[:6]))
