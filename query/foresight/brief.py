"""What a fresh context must know of an ARA, within a budget of tokens."""

from collections import Counter
from typing import NamedTuple

from epistemic.audit.standing import Standing, standings
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.ids import index_key
from epistemic.model.vocabulary import LinkType, counted
from epistemic.query.foresight import project_state
from epistemic.query.foresight.answer_builder import listed, shortened
from epistemic.query.foresight.cards import DEAD_END, HELD, Card, cards_where
from epistemic.query.foresight.follow_ups import sequels
from epistemic.query.foresight.token_budget import BYTES_PER_TOKEN, Line, Section, clipped, fit, size_of
from epistemic.store.database import Bindings
from epistemic.store.view import View

DEFAULT_TOKENS = 3000

_SHORTEST_LINE = 40
_FEWEST_READ = 200
_LEAST_FOR_AN_ARA = 600  # bytes
_NEWEST = 4
_TITLE_OF_A_BELIEF = 110
_ON_THE_TASK = 8
_PRACTICE = "e.kind IN ('heuristic', 'recipe', 'constraint')"


class Brief(NamedTuple):
    text: str
    ids: list[str]
    """The entries that it speaks of. Over several ARAs each is `name:id`."""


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
        own = View(view.db, [name], view.folder, view.root)
        sections = _Briefing(own, share, about).sections()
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
        self._passed = {card.head.serial for card in self._left_behind}
        steps = project_state.newest_steps(view)
        self._steps = [card for card in steps if card.head.serial not in self._passed][:_NEWEST]

    def sections(self) -> list[Section]:
        return [
            self._handoff(),
            *self._task(),
            self._problem(),
            self._newest(),
            self._beliefs("Claims", 5, "e.kind = 'claim'", "claims"),
            self._beliefs("Practice", 1.5, _PRACTICE, "heuristics, or recipes"),
            self._dead_ends(),
            self._open(),
        ]

    def _handoff(self) -> Section:
        will = project_state.last_handoff(self._view)
        if will is None:
            return Section("Last handoff", 1, [])
        id, since = will.head.id, project_state.steps_since(self._view, will)
        label = _joined(will.day, f"{counted(since, 'step')} ago" if since else "")
        said = will.text("hypothesis") or will.head.title
        lines = [Line(_labelled(id, label, said), 500, 2000, (id,))]
        for name, opening in (("next_tries", "Try next"), ("ruled_out", "Ruled out")):
            lines += [Line(f"{opening}: {self._titled(item)}", 300, 1000) for item in will.items(name)]
        return Section("Last handoff", 15, lines, f"show {id}")

    def _titled(self, item: str) -> str:
        """A bare id tells a fresh context nothing."""
        heads = [] if " " in item else [head for head in self._view.find(item) if head.id == item]
        return f"{item} {' '.join(heads[0].title.split())}" if len(heads) == 1 else item

    def _task(self) -> list[Section]:
        if not self._about:
            return []
        from epistemic.query.foresight.predict import POOLS
        from epistemic.query.foresight.similarity_search import recall

        found = recall(self._view, self._about, POOLS)
        matches = [] if found.is_foreign else found.matches
        self._relevance = {match.card.head.serial: match.score for match in matches}
        near = [match.card for match in matches if match.score >= matches[0].score / 2]
        warnings = [card for card in near if card.is_failure]
        chosen = list(dict.fromkeys([*near[:1], *warnings[:2], *near]))[:_ON_THE_TASK]
        overturned, lines = self._overturned(chosen), []
        for card in chosen:
            status = "passed since" if card.head.serial in self._passed else card.head.status
            by = overturned.get(card.head.serial)
            lines.append(_line(card, _joined(_noun(card), f"overturned by {by}" if by else status), 260, 600))
        lines = lines or [Line("Nothing here speaks of it.", 40, 40)]
        lines += [Line(note, 120, 240, aside=True) for note in found.notes]
        return [Section(f"About “{shortened(' '.join(self._about.split()), 60)}”", 5, lines)]

    def _problem(self) -> Section:
        lines = [
            Line(text, 260, 900) if card.head.kind == "section" else _line(card, "", 200, 600)
            for card, text in project_state.problem_of(self._view)
        ]
        return Section("Problem", 1.5, lines)

    def _newest(self) -> Section:
        lines: list[Line] = []
        for card in self._steps:
            least, most = (140, 300) if lines else (300, 800)
            lines.append(_line(card, _joined(_noun(card), card.day), least, most, card.text("result")))
        return Section("Newest steps", 2, lines)

    def _beliefs(self, name: str, share: float, condition: str, ask: str) -> Section:
        """When not all fit, those on the task come first, then the doubted, then those that most rests on."""
        cards, total = self._read(condition, f"ORDER BY NOT {HELD}, e.key DESC")
        serials = [card.head.serial for card in cards]
        doubts = standings(self._view, serials)
        loads = Counter(link.target for link in self._view.links([LinkType.DEPENDS_ON], targets=serials))

        def urgency(card: Card) -> tuple[float, bool, bool, int]:
            serial = card.head.serial
            doubted = serial in doubts and doubts[serial].word != "ungrounded"
            return -self._relevance.get(serial, 0), card.is_fallen, not doubted, -loads[serial]

        lines = [_belief(card, doubts.get(card.head.serial)) for card in sorted(cards, key=urgency)]
        return Section(name, share, lines, ask, total)

    def _dead_ends(self) -> Section:
        """One that was overturned no longer binds, nor does a blocker that the work has since got past."""
        cards, total = self._read(DEAD_END, project_state.NEWEST)
        overturned = self._overturned(cards)
        lifted = [f"{card.head.id} (by {by})" for card in cards if (by := overturned.get(card.head.serial))]
        binding = [card for card in cards if card.head.serial not in overturned.keys() | self._passed]
        binding.sort(key=lambda card: -self._relevance.get(card.head.serial, 0))
        lines = [
            _line(card, "", 200, 480, title_room=80)._replace(order=(0, index_key(card.head.id)))
            for card in binding
        ]
        if lifted:
            lines.insert(
                _NEWEST, Line(f"Since overturned: {listed(lifted, 12)}.", 120, 300, order=(1,), aside=True)
            )
        return Section("Dead ends", 3.5, lines, "dead ends with lesson", total - len(cards) + len(binding))

    def _open(self) -> Section:
        view, threads = self._view, project_state.last_threads(self._view)
        lines = [_line(card, _joined(_noun(card), card.head.status), 160, 400) for card in self._still_open]
        outdated = sorted((card.head.id for card in self._left_behind), key=index_key)
        if threads and not threads.outdated:
            lines += [Line(f"Thread: {text}", 160, 500) for text in threads.open]
        elif threads and threads.open:
            outdated.insert(0, f"the threads of {threads.record.head.id}")
        for card in self._read("e.kind = 'prediction' AND e.status = 'open'", project_state.NEWEST)[0]:
            lines.append(_line(card, _joined("prediction", card.text("confidence")), 140, 300))
        fresh = project_state.fresh_observations(view, self._steps, self._most)[:_NEWEST]
        lines += [_line(card, "staged", 120, 300) for card in fresh]
        asides = []
        if older := view.select("count(*)", project_state.STAGED)[0][0] - len(fresh):
            asides.append(f"{counted(older, 'older observation')} still staged; ask: open observations")
        if outdated:
            asides.append(f"Marked open, but later work went past them: {listed(outdated, 14)}.")
        return Section("Still open", 2, lines + [Line(text, 160, 300, aside=True) for text in asides])

    def _overturned(self, cards: list[Card]) -> dict[int, str]:
        """For each node that a later entry overturned, the id of that entry."""
        later = sequels(self._view, [card for card in cards if card.head.kind == "node"])
        return {
            serial: after[0].card.head.id for serial, after in later.items() if after and after[0].overturns
        }

    def _read(self, condition: str, order: str) -> tuple[list[Card], int]:
        """As many as could ever fit, with those on the task; and how many there are."""
        view = self._view
        cards = cards_where(view, condition, rest=f"{order} LIMIT {self._most}")
        if len(cards) < self._most:
            return cards, len(cards)
        bind = Bindings()
        missed = view.db.among(
            "e.serial", self._relevance.keys() - {card.head.serial for card in cards}, bind
        )
        total = view.select("count(*)", condition)[0][0]
        return cards + cards_where(view, f"{condition} AND {missed}", bind), total


def _noun(card: Card) -> str:
    return ((card.head.kind == "node" and card.head.type) or card.head.kind).replace("_", " ")


def _joined(*words: str | None) -> str:
    return ", ".join(shortened(word, 80) for word in words if word)


def _labelled(id: str, label: str, text: str) -> str:
    return f"{id} [{label}] {text}" if label else f"{id} {text}"


def _belief(card: Card, doubt: Standing | None) -> Line:
    standing = None
    if doubt and not card.is_fallen:
        standing = f"undermined: {doubt.reason}" if doubt.word == "undermined" else doubt.word
    label = _joined(card.head.status, standing)
    headline = _labelled(
        card.head.id, label, shortened(" ".join(card.head.title.split()), _TITLE_OF_A_BELIEF)
    )
    line = _line(
        card, label, len(headline), len(headline) + 320, card.text("statement") or card.text("rationale")
    )
    return line._replace(order=(card.head.file, card.head.line), headline=headline)


def _line(card: Card, label: str, least: int, most: int, detail: str = "", title_room: int = 200) -> Line:
    title = " ".join(card.head.title.split())
    detail = detail or " ".join(card.gist().values())
    if not detail.startswith(title[:80]):
        detail = " — ".join(filter(None, (shortened(title, title_room), detail)))
    return Line(_labelled(card.head.id, label, detail), least, most, (card.head.id,))
