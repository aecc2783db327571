"""`what would falsify C07`: its clause, its premises' clauses, and how hard each has been tested."""

from collections import Counter

from epistemic.model.answer import Answer
from epistemic.model.vocabulary import counted
from epistemic.query.foresight.answer_builder import Ground, Size, most_rows, reply
from epistemic.query.foresight.cards import Card
from epistemic.query.foresight.premises import names_of, premises_of, subjects_of
from epistemic.query.foresight.trial_counts import Testing, testing_of
from epistemic.query.language import syntax as s
from epistemic.store.view import View

SIZE = Size(rows=15, characters=4000)


def what_would_falsify(view: View, query: s.Foresight) -> Answer:
    heads = subjects_of(view, query)
    subjects, premises, reach, unread = premises_of(view, heads, most_rows(query, SIZE))
    premises = [card for card in premises if card.is_belief]
    testing = testing_of(view, subjects + premises)
    grounds = [_ground(card, "subject", "", 0, testing[card.head.serial]) for card in subjects]
    for card in premises:
        serial = card.head.serial
        grounds.append(
            _ground(card, "premise", f"of {reach.via[serial][1]}; ", reach.depth[serial], testing[serial])
        )
    summary = f"What would falsify {names_of(view, heads)}" if heads else "No entries were named"
    if premises and not unread:
        weakest = min(premises, key=lambda card: testing[card.head.serial].weight)
        summary += (
            f", or a premise; of {counted(len(premises), 'premise')}, the least tested is {weakest.head.id}"
        )
    notes = [f"{card.head.id} is already {card.head.status}." for card in subjects[:3] if card.is_fallen]
    notes += [
        f"{card.head.id} is a step of the journey, not a belief. Try: what cites {card.head.id}"
        for card in subjects[:3]
        if not card.is_belief
    ]
    return reply(view, query, grounds, SIZE, f"{summary}.", notes, Counter(premise=unread))


def clauses_of(card: Card) -> dict[str, str]:
    return card.passages("falsification", "falsified_when", "holds_when")


def _ground(card: Card, role: str, relation: str, depth: int, testing: Testing) -> Ground:
    passages = clauses_of(card)
    stated = "falsification" in passages or "falsified_when" in passages
    if not stated:
        passages |= card.gist()
    if role == "subject":
        passages |= card.passages("conditions", "bounds", "tested_on")
    reason = f"{relation}{'' if stated else 'states no falsifier; '}{testing}"
    priority = 0.5 if card.is_fallen and depth else depth
    return Ground(card, role, reason, passages, {"depth": depth} | testing.facts(), priority)
