"""`what would falsify C07`: its clause, its premises' clauses, and how hard each has been tested."""

from collections import Counter

from epistemic.model.answer import Answer
from epistemic.model.entities import Entry
from epistemic.model.text import counted
from epistemic.query.engine.selection_compiler import heads_in
from epistemic.query.foresight.answer_builder import TITLE_ONLY, AnswerItem, Size, build_answer, most_rows
from epistemic.query.foresight.premises import names_of, premises_of
from epistemic.query.foresight.trial_counts import Testing, testing_of
from epistemic.query.language import syntax as s
from epistemic.store.view import View

SIZE = Size(rows=15, characters=4000)


def what_would_falsify(view: View, query: s.Foresight) -> Answer:
    heads = heads_in(view, query.targets)
    subjects, premises, reach, unread = premises_of(view, heads, most_rows(query, SIZE))
    premises = [entry for entry in premises if entry.is_belief]
    testing = testing_of(view, subjects + premises)
    items = [_item(entry, "subject", "", 0, testing[entry.serial]) for entry in subjects]
    for entry in premises:
        serial = entry.serial
        items.append(
            _item(entry, "premise", f"of {reach.via[serial][1]}; ", reach.depth[serial], testing[serial])
        )
    summary = f"What would falsify {names_of(view, heads)}" if heads else "No entries were named"
    if premises and not unread:
        weakest = min(premises, key=lambda entry: testing[entry.serial].weight)
        summary += f", or a premise; of {counted(len(premises), 'premise')}"
        summary += f", the least tested is {view.name_of(weakest)}"
    notes = [f"{view.name_of(entry)} is already {entry.status}." for entry in subjects[:3] if entry.is_fallen]
    notes += [
        f"{entry.id} is a step of the journey, not a belief. Try: what cites {entry.id}"
        for entry in subjects[:3]
        if not entry.is_belief
    ]
    return build_answer(view, query, items, SIZE, f"{summary}.", notes, Counter(premise=unread))


def clauses_of(entry: Entry) -> dict[str, str]:
    return entry.passages("falsification", "falsified_when", "holds_when")


def _item(entry: Entry, role: str, relation: str, depth: int, testing: Testing) -> AnswerItem:
    passages = clauses_of(entry)
    stated = "falsification" in passages or "falsified_when" in passages
    if not stated:
        passages |= entry.main_passage()
    if role == "subject":
        passages |= entry.passages("conditions", "bounds", "tested_on")
    reason = f"{relation}{'' if stated else 'states no falsifier; '}{testing}"
    priority = 0.5 if entry.is_fallen and depth else depth
    folded = TITLE_ONLY if depth > 1 else None
    return AnswerItem(entry, role, reason, passages, {"depth": depth} | testing.facts(), priority, folded)
