"""What a fresh context must know of an ARA, within a budget of tokens."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from epistemic.audit.standing import Standing, standings
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.fields import as_text
from epistemic.model.ids import index_key
from epistemic.model.vocabulary import LinkType
from epistemic.query.foresight import situation
from epistemic.query.foresight.budget import BYTES_PER_TOKEN, Line, Section, clipped, fit, size_of
from epistemic.query.foresight.cards import ASSERTED, DEAD_END, HELD, Card, cards_where
from epistemic.query.foresight.reply import counted, listed, shortened
from epistemic.query.foresight.sequels import sequels
from epistemic.store.database import Bindings
from epistemic.store.view import View

DEFAULT_TOKENS = 3000

_SHORTEST_LINE = 40
_FEWEST_READ = 200
_LEAST_FOR_AN_ARA = 600  # bytes
_NEWEST = 4
_TITLE_OF_A_BELIEF = 110
_ON_THE_TASK = 8
_UNLISTED = ("claim", "prediction")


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

    def sections(self) -> list[Section]:
        task = self._task()
        still_open, left_behind = situation.open_nodes(self._view, self._most)
        claims, practices = (
            self._beliefs("Claims", 5, "e.kind = 'claim'", "claims"),
            self._beliefs(
                "Heuristics, recipes and constraints",
                1.5,
                f"{ASSERTED} AND e.kind NOT IN {_UNLISTED!r}",
                "heuristics",
            ),
        )
        return [
            self._handoff(),
            *task,
            self._problem(),
            self._newest(),
            claims,
            practices,
            self._dead_ends(left_behind),
            self._open(still_open, left_behind),
        ]

    def _handoff(self) -> Section:
        lines = []
        if will := situation.last_handoff(self._view):
            since = situation.steps_since(self._view, will)
            when = ", ".join(filter(None, (will.day, f"{counted(since, 'step')} ago" * bool(since))))
            said = will.text("hypothesis") or will.head.title
            lines.append(
                Line(f"{will.head.id}{f' ({when})' * bool(when)}: {said}", 500, 2000, (will.head.id,))
            )
            for name, label in (("next_tries", "Try next"), ("ruled_out", "Ruled out")):
                value = will.fields.get(name)
                items = filter(None, map(as_text, value if isinstance(value, list) else [value]))
                lines += [Line(f"{label}: {' '.join(item.split())}", 300, 1000) for item in items]
        return Section("Last handoff", 12, lines, f"show {will.head.id}" if will else "")

    def _task(self) -> list[Section]:
        if not self._about:
            return []
        from epistemic.query.foresight.forecast import BACKGROUND, BELIEFS
        from epistemic.query.foresight.precedents import ATTEMPTS, FAILURES, is_failure
        from epistemic.query.foresight.recall import recall

        found = recall(self._view, self._about, (BELIEFS, *FAILURES, ATTEMPTS, BACKGROUND))
        self._relevance = {match.card.head.serial: match.score for match in found.matches}
        near = [match.card for match in found.matches if match.score >= found.matches[0].score / 2]
        warnings = [card for card in near if is_failure(card)]
        chosen = list(dict.fromkeys([*near[:1], *warnings[:2], *near]))[:_ON_THE_TASK]
        later = sequels(self._view, [card for card in chosen if card.head.kind == "node"])
        lines = []
        for card in chosen:
            by = [sequel.card.head.id for sequel in later.get(card.head.serial, []) if sequel.overturns]
            lines.append(_line(card, _label(card) + f", overturned by {listed(by, 2)}" * bool(by), 260, 600))
        lines = lines or [Line("Nothing here speaks of it.", 40, 40)]
        lines += [Line(note, 120, 240) for note in found.notes]
        return [Section(f"About “{shortened(' '.join(self._about.split()), 60)}”", 5, lines)]

    def _problem(self) -> Section:
        lines = []
        for card, text in situation.problem_of(self._view):
            if card.head.kind == "section":
                lines.append(Line(text, 260, 900))
            else:
                lines.append(_line(card, "", 200, 600))
        return Section("Problem", 1.5, lines)

    def _newest(self) -> Section:
        lines = []
        for card in situation.newest_steps(self._view, _NEWEST):
            label = ", ".join(filter(None, (_label(card, status=False), card.day)))
            outcome = card.passages("result") or card.gist()
            lines.append(_line(card, label, *((140, 350) if lines else (420, 900)), outcome))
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

        return Section(
            name,
            share,
            [_belief(card, doubts.get(card.head.serial)) for card in sorted(cards, key=urgency)],
            ask,
            total,
        )

    def _dead_ends(self, left_behind: Sequence[Card]) -> Section:
        """One that was overturned no longer binds, nor does a blocker that the work has since got past."""
        cards, total = self._read(DEAD_END, situation.NEWEST)
        later, passed = sequels(self._view, cards), {card.head.serial for card in left_behind}
        lines, lifted = [], []
        for card in sorted(cards, key=lambda card: -self._relevance.get(card.head.serial, 0)):
            by = [sequel.card.head.id for sequel in later.get(card.head.serial, []) if sequel.overturns]
            if by:
                lifted.append(f"{card.head.id} (by {by[0]})")
            elif card.head.serial not in passed:
                lines.append(
                    _line(card, "", 200, 480, title_room=80)._replace(order=(0, index_key(card.head.id)))
                )
        total -= len(cards) - len(lines)
        if lifted:
            lines.append(Line(f"Since overturned: {listed(lifted, 12)}.", 120, 300, order=(1, "")))
        return Section("Dead ends", 3.5, lines, "dead ends with lesson", total + bool(lifted))

    def _open(self, still_open: Sequence[Card], left_behind: Sequence[Card]) -> Section:
        view, lines, asides = self._view, [], []
        lines += [_line(card, _label(card), 160, 400) for card in still_open]
        if (threads := situation.last_threads(view)) and threads.outdated and threads.open:
            asides.append(f"the threads of {threads.record.head.id}")
        elif threads:
            lines += [Line(f"Thread ({threads.record.day}): {thread}", 160, 500) for thread in threads.open]
        for card in cards_where(
            view, "e.kind = 'prediction' AND e.status = 'open'", rest=f"{situation.NEWEST} LIMIT {self._most}"
        ):
            lines.append(_line(card, f"prediction {card.text('confidence')}".strip(), 140, 300))
        lines += [
            _line(card, "staged", 120, 300)
            for card in situation.fresh_observations(view, self._most)[:_NEWEST]
        ]
        asides += [listed(sorted((card.head.id for card in left_behind), key=index_key), 12)] * bool(
            left_behind
        )
        lines = lines or [Line("Nothing.", 20, 20)] * bool(asides)
        if asides:
            lines.append(Line(f"Marked open, but later work went past them: {'; '.join(asides)}.", 160, 300))
        return Section("Still open", 2, lines, "open nodes")

    def _read(self, condition: str, order: str) -> tuple[list[Card], int]:
        """As many as could ever fit, with those on the task, and how many there are."""
        cards = cards_where(self._view, condition, rest=f"{order} LIMIT {self._most}")
        if len(cards) < self._most:
            return cards, len(cards)
        bind = Bindings()
        missed = self._view.db.among(
            "e.serial", self._relevance.keys() - {card.head.serial for card in cards}, bind
        )
        return cards + cards_where(self._view, f"{condition} AND {missed}", bind), self._view.select(
            "count(*)", condition
        )[0][0]


def _label(card: Card, status: bool = True) -> str:
    what = (card.head.type if card.head.kind == "node" else None) or card.head.kind
    return ", ".join(filter(None, (what.replace("_", " "), status and shortened(card.head.status or "", 30))))


def _belief(card: Card, doubt: Standing | None) -> Line:
    words = [shortened(card.head.status or "", 30)]
    if doubt and not card.is_fallen:
        words.append(f"undermined: {doubt.reason}" if doubt.word == "undermined" else doubt.word)
    label = ", ".join(filter(None, words))
    headline = len(card.head.id) + len(label) + 4 + min(len(card.head.title), _TITLE_OF_A_BELIEF)
    line = _line(card, label, headline + 2, headline + 300, card.passages("statement", "rationale"))
    return line._replace(order=(card.head.file, card.head.line))


def _line(
    card: Card,
    label: str,
    least: int,
    most: int,
    passages: dict[str, str] | None = None,
    title_room: int = 200,
) -> Line:
    title, detail = (
        " ".join(card.head.title.split()),
        " ".join((card.gist() if passages is None else passages).values()),
    )
    said = (
        detail
        if detail.startswith(title[:80])
        else " — ".join(filter(None, (shortened(title, title_room), detail)))
    )
    return Line(f"{card.head.id}{f' [{label}]' * bool(label)} {said}", least, most, (card.head.id,))
