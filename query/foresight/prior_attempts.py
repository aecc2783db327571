"""`has "…" been tried`: the attempts that match, with their lessons and what became of them."""

from collections import Counter
from typing import Any

from epistemic.model.answer import Answer
from epistemic.model.status import FALLEN
from epistemic.model.vocabulary import LinkType
from epistemic.query.foresight.answer_builder import Ground, Size, listed, most_rows, reply
from epistemic.query.foresight.cards import ASSERTED, DEAD_END, Card, read_cards
from epistemic.query.foresight.follow_ups import Sequel, sequels, settlements
from epistemic.query.foresight.similarity_search import CLOSE, PARTIAL, Match, recall
from epistemic.query.foresight.tokenizer import as_asked
from epistemic.query.language import syntax as s
from epistemic.store.view import View

SIZE = Size(rows=6, characters=4000)
FAILURES = (DEAD_END, f"{ASSERTED} AND e.status IN {FALLEN!r}")
ATTEMPTS = "e.kind = 'node' AND coalesce(e.type, '') NOT IN ('dead_end', 'question', 'handoff')"

_FAILURE_PRIOR = 2.0  # a repeated failure costs more than a repeated success
_ASIDE_PRIOR = 0.8  # a decision or a plan is no attempt
_KEPT_FAILURES = 2
_TAIL = 0.3  # of the best score


def has_been_tried(view: View, query: s.Foresight) -> Answer:
    assert query.text
    found = recall(view, query.text.text, (*FAILURES, ATTEMPTS, "e.kind = 'experiment'"), query.text.span)
    ranked = [] if found.is_foreign else _ranked(found.matches)
    failures = [match for match in ranked if match.card.is_failure][:_KEPT_FAILURES]
    chosen = list({match.card: match for match in (*ranked[: most_rows(query, SIZE)], *failures)}.values())
    aftermath = aftermath_of(view, [match.card for match in chosen])
    grounds = [
        _ground(match, aftermath[match.card], -(match in failures or match is ranked[0])) for match in chosen
    ]
    unread = Counter(_role(match.card) for match in ranked if match not in chosen)
    notes = found.notes
    if found.unknown and all(match.closeness < CLOSE for match in chosen):
        notes.append(
            f"No entry has these words, so try others: {listed(as_asked(found.unknown, query.text.text))}."
        )
    return reply(view, query, grounds, SIZE, _summary(view, chosen), notes, unread)


def _ranked(matches: list[Match]) -> list[Match]:
    """Failures are favoured, but never over an attempt that is plainly the very thing."""
    weights = {match.card: match.score * _prior(match.card) for match in matches}
    heaviest = max(weights.values(), default=0)
    if matches and matches[0].closeness >= CLOSE:
        weights[matches[0].card] = heaviest
    kept = [match for match in matches if weights[match.card] >= _TAIL * heaviest]
    return sorted(kept, key=lambda match: -weights[match.card])


def aftermath_of(view: View, cards: list[Card]) -> dict[Card, dict[str, Any]]:
    """For each, the passages that say how it went, and what was later said of it."""
    later = sequels(view, cards)
    refuters = _refuters(view, [card for card in cards if card.is_fallen])
    found = {}
    for card in cards:
        after = later.get(card.head.serial, [])
        passages: dict[str, Any] = _outcome(card)
        if card.is_fallen:
            by = refuters.get(card.head.serial, []) + [sequel for sequel in after if sequel.overturns]
            passages |= {"refuted_by": [by[0].to_json()]} if by else {}
        elif overturning := [sequel.to_json() for sequel in after if sequel.overturns]:
            passages["overturned_by"] = overturning[:2]
        elif after and card.is_dead_end:
            passages["followed_by"] = [after[0].to_json()]
        found[card] = passages
    return found


def _outcome(card: Card) -> dict[str, str]:
    if card.is_dead_end:
        return card.passages("hypothesis", "failure_mode", "lesson") or card.gist()
    if card.is_fallen:
        return card.gist() | ({} if card.fields.get("conditions") is None else card.passages("conditions"))
    return card.passages("result", "lesson", "choice", "alternatives", "from", "to", "trigger") or card.gist()


def _refuters(view: View, fallen: list[Card]) -> dict[int, list[Sequel]]:
    """What settled a prediction; else a dead end that refutes, names, or is cited by the belief."""
    serials = [card.head.serial for card in fallen]
    pairs = [
        (link.target, link.source)
        for types in ([LinkType.CONTRADICTS], [LinkType.MENTIONS, LinkType.CITES])
        for link in view.links(types, targets=serials)
    ]
    pairs += [(link.source, link.target) for link in view.links([LinkType.CITES], sources=serials)]
    dead = {head.serial for head in view.heads(other for _, other in pairs) if head.type == "dead_end"}
    first = dict(settlements(view, fallen))
    for belief, other in pairs:
        if other in dead:
            first.setdefault(belief, other)
    cards = read_cards(view, first.values())
    return {
        belief: [
            Sequel(cards[other], True, " ".join(cards[other].gist().values()) or cards[other].head.title)
        ]
        for belief, other in first.items()
    }


def _prior(card: Card) -> float:
    if card.is_failure:
        return _FAILURE_PRIOR
    return 1 if _role(card) == "tried" else _ASIDE_PRIOR


def _role(card: Card) -> str:
    if card.is_failure:
        return "failed"
    if card.head.kind == "experiment":
        return "planned"
    return "weighed" if card.head.type in ("decision", "pivot") else "tried"


def _match(match: Match) -> str:
    return "close" if match.closeness >= CLOSE else "partial" if match.closeness >= PARTIAL else "loose"


def _ground(match: Match, passages: dict[str, Any], priority: int) -> Ground:
    overturned = "; later overturned" * ("overturned_by" in passages)
    reason = f"{_match(match)} match, {match.evidence}{overturned}"
    return Ground(match.card, _role(match.card), reason, passages, {"match": _match(match)}, priority)


def _summary(view: View, matches: list[Match]) -> str:
    if not matches:
        return "No attempt like it is on file. `predict` looks through the beliefs too."
    if close := [view.name_of(match.card.head) for match in matches if _match(match) == "close"]:
        return f"Close to {listed(close)}."
    return "No close match. These are the nearest, and may be about something else."
