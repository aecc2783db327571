"""`what should I test next`: beliefs, by how much rests on them and how little they have been tested."""

from collections import Counter
from collections.abc import Iterable

from epistemic.audit.standing import Standing
from epistemic.model.answer import Answer
from epistemic.model.entities import Entry
from epistemic.model.kinds import KINDS, Trait, kinds_with
from epistemic.model.status import FALLEN
from epistemic.model.text import counted
from epistemic.query.foresight.answer_builder import AnswerItem, Size, build_answer, most_rows
from epistemic.query.foresight.premises import doubts_of
from epistemic.query.foresight.trial_counts import Testing, testing_of
from epistemic.query.foresight.what_would_falsify import clauses_of
from epistemic.query.language import syntax as s
from epistemic.store.view import View
from epistemic.store.where import BELIEF, Not, Where

SIZE = Size(rows=8, characters=4000)
SHORTLIST = 300
MOST_COUNTED = 500

_STRIDE = 20  # entries expanded at a time; a whole level could read far more than MOST_COUNTED
_SETTLED = ("supported", "active")
_ACTIVE_FROM_THE_START = tuple(kind.name for kind in KINDS.values() if kind.statuses[:1] == ("active",))
_TESTABLE = Where(kinds_with(Trait.TESTABLE), status=Not(*FALLEN, "confirmed"))
_SETTLED_BELIEFS = (_TESTABLE._replace(status=_SETTLED), Where(_ACTIVE_FROM_THE_START, lacks="status"))


def what_to_test(view: View, query: s.Foresight) -> Answer:
    """Open beliefs come first. Settled ones follow, since much may depend on one that was tested once."""
    most = max(SHORTLIST, most_rows(query, SIZE))
    unsettled = _TESTABLE._replace(unless=_SETTLED_BELIEFS)
    shortlist = dict.fromkeys(view.most_depended_on(unsettled, most), False)
    shortlist |= dict.fromkeys(
        view.most_depended_on(_TESTABLE._replace(unless=(unsettled,)), most - len(shortlist)), True
    )
    entries = list(view.read_by_serial(shortlist).values())
    entries.sort(key=lambda entry: entry.place)
    testing, counts = testing_of(view, entries), _dependent_counts(view, shortlist)
    doubts = doubts_of(view, shortlist)
    items = []
    for entry in entries:
        serial = entry.serial
        items.append(_item(entry, shortlist[serial], counts[serial], testing[serial], doubts.get(serial)))
    items.sort(key=lambda item: (item.role == "settled", -item.facts["score"]))
    unread = Counter(open=view.count(unsettled), settled=sum(map(view.count, _SETTLED_BELIEFS)))
    unread -= Counter("settled" if settled else "open" for settled in shortlist.values())
    notes = [f"Only the {most} beliefs with the most direct dependents were weighed."] * bool(unread.total())
    opened = sum(item.role == "open" for item in items) + unread["open"]
    summary = f"{counted(opened, 'open belief')}, the most loaded and least tested first."
    if not opened:
        summary = "No belief is open. These are settled, the most loaded and least tested first."
    return build_answer(
        view, query, items, SIZE, summary if items else "No belief is held yet.", notes, unread
    )


def _item(entry: Entry, settled: bool, count: int, testing: Testing, doubt: Standing | None) -> AnswerItem:
    resting = {0: "nothing depends", 1: "1 belief depends", MOST_COUNTED: f"{count} or more beliefs depend"}
    reason = f"{resting.get(count, f'{count} beliefs depend')} on it; {testing}"
    reason += f"; {doubt.word}: it {doubt.reason}" if doubt else ""
    facts = {"dependents": count, "score": round((1 + count) / (1 + testing.weight), 3)} | testing.facts()
    return AnswerItem(
        entry,
        "settled" if settled and not (doubt or testing.is_unsettled) else "open",
        reason,
        clauses_of(entry) or entry.main_passage(),
        facts,
    )


def _dependent_counts(view: View, serials: Iterable[int]) -> dict[int, int]:
    """How many held beliefs depend on each, up to `MOST_COUNTED`. The walks share their queries."""
    dependents: dict[int, dict[int, bool]] = {}
    seen = {serial: {serial} for serial in serials}
    counts = dict.fromkeys(seen, 0)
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
            counts[start] = min(counts[start] + sum(arrivals.values()), MOST_COUNTED)
            waiting[start] = [*waiting[start][len(step) :], *arrivals]
            if not waiting[start] or counts[start] == MOST_COUNTED:
                del waiting[start]
    return counts


def _dependents(view: View, serials: set[int]) -> dict[int, dict[int, bool]]:
    """The beliefs that depend directly on each, and whether they are still held."""
    found: dict[int, dict[int, bool]] = {serial: {} for serial in serials}
    for premise, dependent, status in view.dependents(serials, Where(BELIEF)):
        found[premise][dependent] = status not in FALLEN
    return found
