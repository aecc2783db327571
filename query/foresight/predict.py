"""`predict "…"`: the grounds for a forecast, and how far they reach. It makes no forecast itself."""

from collections import Counter
from itertools import pairwise
from typing import Any

from epistemic.audit.standing import Standing
from epistemic.model.answer import Answer
from epistemic.query.foresight.answer_builder import Ground, Size, listed, most_rows, reply
from epistemic.query.foresight.cards import ASSERTED, HELD, Card
from epistemic.query.foresight.premises import doubts_of
from epistemic.query.foresight.prior_attempts import ATTEMPTS, FAILURES, aftermath_of
from epistemic.query.foresight.similarity_search import (
    PARTIAL,
    REWORDED,
    UNRELATED,
    Match,
    Recalled,
    recall,
    text_of,
)
from epistemic.query.foresight.tokenizer import EMPTY_WORDS, as_asked, stems_of, words_in
from epistemic.query.language import syntax as s
from epistemic.store.view import View

SIZE = Size(rows=8, characters=4000)
POOLS = (
    f"{ASSERTED} AND {HELD}",
    *FAILURES,
    ATTEMPTS,
    "e.kind IN ('concept', 'observation', 'problem', 'architecture')",
)

_SETTLED = (None, "supported", "active", "confirmed")
_PRIORS = {
    "claim": 1.5,
    "prediction": 1.5,
    "heuristic": 1.3,
    "observation": 0.7,
    "concept": 0.7,
}  # a belief has been through closure
_KEPT = 3  # of each side, whatever the other scores
_TAIL = 0.35
_INSIDE, _NEARBY = 0.6, 0.35
_COVERAGE = {
    "in-artifact": "entries speak to the whole question",
    "edge": "entries speak to part of the question; the rest is a leap",
    "thin": "little or nothing here speaks to it",
}


def predict(view: View, query: s.Foresight) -> Answer:
    assert query.text
    found = recall(view, query.text.text, POOLS, query.text.span)
    coverage = _coverage(found)
    ranked = sorted(found.matches, key=lambda match: -match.score * _PRIORS.get(match.card.head.kind, 1))
    best = max((match.score for match in ranked), default=0)
    ranked = [
        match
        for match in ranked
        if match.score >= _TAIL * best or (match.card.is_failure and match.closeness >= PARTIAL)
    ]
    if coverage == "thin":
        ranked = [match for match in ranked if match.closeness >= _NEARBY / 2][:_KEPT]
    beliefs = [match.card.head.serial for match in ranked if match.card.is_belief]
    doubts = doubts_of(view, beliefs[: most_rows(query, SIZE) * 4])
    roles = {match.card: _role(match.card, doubts.get(match.card.head.serial)) for match in ranked}
    if coverage == "thin":
        roles = dict.fromkeys(roles, "context")
    turns = _turns(ranked, roles)
    chosen = sorted(ranked, key=lambda match: turns[match.card])[: most_rows(query, SIZE)]
    chosen.sort(key=ranked.index)
    aftermath = aftermath_of(view, [match.card for match in chosen if match.card.is_failure])
    grounds = [
        _ground(match, roles[match.card], doubts.get(match.card.head.serial), aftermath, turns[match.card])
        for match in chosen
    ]
    unknown = listed(as_asked(found.unknown, query.text.text))
    notes = found.notes + [f"No entry has these words: {unknown}."] * bool(unknown)
    unread = Counter(roles[match.card] for match in ranked if match not in chosen)
    answer = reply(
        view, query, grounds, SIZE, f"Coverage is {coverage}: {_COVERAGE[coverage]}.", notes, unread
    )
    answer.coverage = coverage
    return answer


def _coverage(found: Recalled) -> str:
    """One entry must speak to the question: words that are scattered over many are no ground."""
    cosine = max((match.similarity for match in found.matches if match.similarity is not None), default=None)
    strange = len(found.unknown) / len(found.words)
    if cosine is not None and cosine < UNRELATED and all(match.share < _INSIDE for match in found.matches):
        return "thin"
    for match in found.matches if len(found.words) > 1 and not strange else ():
        needed = _NEARBY if (match.similarity or 0) >= REWORDED else _INSIDE
        if match.share >= needed and _is_grounded(match.card) and _has_numbers(match.card, found.words):
            return "in-artifact"
    for match in found.matches if strange < 0.5 else ():
        exact = sum(word in found.words for word in match.words)
        if match.share >= _NEARBY and (exact >= min(2, len(found.words)) or not strange):
            return "edge"
    return "edge" if (cosine or 0) >= (UNRELATED + REWORDED) / 2 else "thin"


def _has_numbers(card: Card, asked: list[str]) -> bool:
    """Each must have a neighbour that it has in the question: `8 cells` says nothing of `level 8`."""
    numbers = [word for word in asked if word[0].isdigit()]
    if not numbers:
        return True
    text = [word for word in words_in(" ".join(text_of(card))) if word not in EMPTY_WORDS]
    stems = stems_of({*asked, *text})
    shared = set(pairwise(map(stems.get, asked))) & set(pairwise(map(stems.get, text)))
    return all(any(number in pair for pair in shared) for number in numbers)


def _is_grounded(card: Card) -> bool:
    return _role(card, None) != "context"


def _role(card: Card, standing: Standing | None) -> str:
    if card.is_failure or card.head.status == "weakened" or standing:
        return "warns"
    if card.head.kind == "node":
        return "supports" if "result" in card.fields else "context"
    asserted = card.head.kind in ("claim", "heuristic", "recipe", "constraint", "prediction")
    return "supports" if asserted and card.head.status in _SETTLED else "context"


def _turns(ranked: list[Match], roles: dict[Card, str]) -> dict[Card, float]:
    """The two sides take the first places in turn, and what warns goes first."""
    seen: Counter[str] = Counter()
    turns = {}
    for place, match in enumerate(ranked):
        role = roles[match.card]
        seen[role] += 1
        reserved = role != "context" and seen[role] <= _KEPT
        turns[match.card] = seen[role] - (role == "warns") / 2 if reserved else _KEPT + 1 + place
    return turns


def _ground(
    match: Match, role: str, standing: Standing | None, aftermath: dict[Card, dict[str, Any]], turn: float
) -> Ground:
    card = match.card
    passages = aftermath.get(card) or card.gist() | card.passages("conditions", "holds_when", "bounds")
    if "lesson" in passages:
        passages.pop("failure_mode", None)
    doubt = f"; {standing.word}: it {standing.reason}" if standing and not card.is_fallen else ""
    overturned = "; later overturned" * ("overturned_by" in passages)
    return Ground(card, role, f"{match.evidence}{doubt}{overturned}", passages, priority=turn)
