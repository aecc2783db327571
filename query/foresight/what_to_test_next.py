"""`what should I test next`: beliefs, by how much rests on them and how little they have been tested."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from epistemic.audit.beliefs import is_belief
from epistemic.audit.standing import Standing
from epistemic.model.answer import Answer
from epistemic.model.vocabulary import counted
from epistemic.query.foresight.answer_builder import Ground, Size, most_rows, reply
from epistemic.query.foresight.cards import HELD, Card, place_of, read_cards
from epistemic.query.foresight.premises import doubts_of
from epistemic.query.foresight.trial_counts import Testing, testing_of
from epistemic.query.foresight.what_would_falsify import clauses_of
from epistemic.query.language import syntax as s
from epistemic.store.database import Bindings
from epistemic.store.view import View

SIZE = Size(rows=8, characters=4000)
SHORTLIST = 300
MOST_COUNTED = 500

_STRIDE = 20  # a whole level at once would read far past the bound
_TESTABLE = (
    f"e.kind IN ('claim', 'heuristic', 'prediction') AND {HELD} AND coalesce(e.status, '') <> 'confirmed'"
)
_SETTLED = (
    "(coalesce(e.status, '') IN ('supported', 'active') OR (e.status IS NULL AND e.kind = 'heuristic'))"
)
_DIRECT = (
    "(SELECT count(*) FROM link AS l WHERE l.ara = e.ara AND l.type = 'depends_on' AND l.target = e.serial)"
)


def what_to_test(view: View, query: s.Foresight) -> Answer:
    """Open beliefs come first. Settled ones follow, since a load may rest on one that was tested once."""
    most = max(SHORTLIST, most_rows(query, SIZE))
    totals = {
        bool(settled): count
        for settled, count in view.select(f"{_SETTLED}, count(*)", _TESTABLE, rest="GROUP BY 1")
    }
    shortlist: dict[int, bool] = {}
    for settled in (False, True):
        order = f"ORDER BY {_DIRECT} DESC, e.ara, e.key LIMIT {most - len(shortlist)}"
        condition = f"{_TESTABLE} AND {'' if settled else 'NOT'} {_SETTLED}"
        shortlist |= {serial: settled for (serial,) in view.select("e.serial", condition, rest=order)}
    cards = list(read_cards(view, shortlist).values())
    cards.sort(key=lambda card: place_of(card.head))
    testing, loads = testing_of(view, cards), _loads(view, shortlist)
    doubts = doubts_of(view, shortlist)
    grounds = []
    for card in cards:
        serial = card.head.serial
        grounds.append(_ground(card, shortlist[serial], loads[serial], testing[serial], doubts.get(serial)))
    grounds.sort(key=lambda ground: (ground.role == "settled", -ground.facts["score"]))
    unread = Counter(
        open=totals.get(False, 0) - sum(not settled for settled in shortlist.values()),
        settled=totals.get(True, 0) - sum(shortlist.values()),
    )
    notes = [f"Only the {most} beliefs with the most direct dependents were weighed."] * bool(unread.total())
    opened = sum(ground.role == "open" for ground in grounds) + unread["open"]
    summary = f"{counted(opened, 'open belief')}, the most loaded and least tested first."
    if not opened:
        summary = "No belief is open. These are settled, the most loaded and least tested first."
    return reply(view, query, grounds, SIZE, summary if grounds else "No belief is held yet.", notes, unread)


def _ground(card: Card, settled: bool, load: int, testing: Testing, doubt: Standing | None) -> Ground:
    resting = {0: "nothing depends", 1: "1 belief depends", MOST_COUNTED: f"{load} or more beliefs depend"}
    reason = f"{resting.get(load, f'{load} beliefs depend')} on it; {testing}"
    reason += f"; {doubt.word}: it {doubt.reason}" if doubt else ""
    facts = {"dependents": load, "score": round((1 + load) / (1 + testing.weight), 3)} | testing.facts()
    return Ground(
        card, "settled" if settled and not doubt else "open", reason, clauses_of(card) or card.gist(), facts
    )


def _loads(view: View, serials: Iterable[int]) -> dict[int, int]:
    """How many held beliefs depend on each, up to `MOST_COUNTED`. The walks share their queries."""
    dependents: dict[int, dict[int, bool]] = {}
    seen = {serial: {serial} for serial in serials}
    loads = dict.fromkeys(seen, 0)
    waiting = {serial: [serial] for serial in seen}
    while waiting:
        steps = {start: queue[:_STRIDE] for start, queue in waiting.items()}
        dependents |= _dependents(
            view, {near for step in steps.values() for near in step} - dependents.keys()
        )
        for start, step in steps.items():
            arrivals = {
                far: held for near in step for far, held in dependents[near].items() if far not in seen[start]
            }
            seen[start].update(arrivals)
            loads[start] = min(loads[start] + sum(arrivals.values()), MOST_COUNTED)
            waiting[start] = [*waiting[start][len(step) :], *arrivals]
            if not waiting[start] or loads[start] == MOST_COUNTED:
                del waiting[start]
    return loads


def _dependents(view: View, serials: set[int]) -> dict[int, dict[int, bool]]:
    """The beliefs that depend directly on each, and whether they are still held."""
    bind = Bindings()
    found: dict[int, dict[int, bool]] = defaultdict(dict, {serial: {} for serial in serials})
    for target, source, held in view.db.rows(
        f"SELECT l.target, l.source, {HELD} FROM link AS l CROSS JOIN entry AS e"
        f" WHERE {view.scope('l', bind)} AND l.type = 'depends_on'"
        f" AND {view.db.among('l.target', serials, bind)}"
        f" AND e.ara = l.ara AND e.serial = l.source AND {is_belief()}",
        bind,
    ):
        found[target][source] = bool(held)
    return found
