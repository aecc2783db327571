"""`predict "…"`: the entries that bear on a forecast, and how much of the question they cover."""

from collections import Counter
from itertools import pairwise
from typing import Any

from epistemic.audit.standing import Standing
from epistemic.model.answer import Answer
from epistemic.model.entities import Entry
from epistemic.model.kinds import Trait, kind_of, kinds_with
from epistemic.query.foresight.answer_builder import AnswerItem, Size, build_answer, listed, most_rows
from epistemic.query.foresight.premises import doubts_of
from epistemic.query.foresight.prior_attempts import ATTEMPTS, FAILURES, outcomes_of
from epistemic.query.foresight.similarity_search import (
    PARTIAL,
    REWORDED,
    UNRELATED,
    Match,
    SearchResult,
    find_similar,
    text_of,
)
from epistemic.query.foresight.tokenizer import EMPTY_WORDS, as_asked, stems_of, words_in
from epistemic.query.language import syntax as s
from epistemic.store.view import View
from epistemic.store.where import HELD, Where

SIZE = Size(rows=8, characters=4000)
POOLS = (
    Where(kinds_with(Trait.ASSERTED), status=HELD),
    *FAILURES,
    ATTEMPTS,
    Where(kinds_with(Trait.BACKGROUND)),
)

_SETTLED = (None, "supported", "active", "confirmed")
_KEPT = 3  # warnings, and supporting entries, are shown however well the others score
_TAIL = 0.35
_INSIDE, _NEARBY = 0.6, 0.35
_COVERAGE = {
    "in-artifact": "entries speak to the whole question",
    "edge": "entries speak to part of the question; the rest is a leap",
    "thin": "little or nothing here speaks to it",
}


def predict(view: View, query: s.Foresight) -> Answer:
    assert query.text
    found = find_similar(view, query.text.text, POOLS, query.text.span)
    coverage = _coverage(found)
    ranked = sorted(found.matches, key=lambda match: -match.score * kind_of(match.entry.kind).weight)
    best = max((match.score for match in ranked), default=0)
    ranked = [
        match
        for match in ranked
        if match.score >= _TAIL * best or (match.entry.is_failure and match.closeness >= PARTIAL)
    ]
    if coverage == "thin":
        ranked = [match for match in ranked if match.closeness >= _NEARBY / 2][:_KEPT]
    beliefs = [match.entry.serial for match in ranked if match.entry.is_belief]
    doubts = doubts_of(view, beliefs[: most_rows(query, SIZE) * 4])
    roles = {match.entry: _role(match.entry, doubts.get(match.entry.serial)) for match in ranked}
    if coverage == "thin":
        roles = dict.fromkeys(roles, "context")
    ranks = _ranks(ranked, roles)
    chosen = sorted(ranked, key=lambda match: ranks[match.entry])[: most_rows(query, SIZE)]
    chosen.sort(key=ranked.index)
    outcomes = outcomes_of(view, [match.entry for match in chosen if match.entry.is_failure])
    items = [
        _item(match, roles[match.entry], doubts.get(match.entry.serial), outcomes, ranks[match.entry])
        for match in chosen
    ]
    unknown = listed(as_asked(found.unknown, query.text.text))
    notes = found.notes + [f"No entry has these words: {unknown}."] * bool(unknown)
    unread = Counter(roles[match.entry] for match in ranked if match not in chosen)
    answer = build_answer(
        view, query, items, SIZE, f"Coverage is {coverage}: {_COVERAGE[coverage]}.", notes, unread
    )
    answer.coverage = coverage
    return answer


def _coverage(found: SearchResult) -> str:
    """Judged by the best single entry: words that are scattered over many entries don't count."""
    cosine = max((match.similarity for match in found.matches if match.similarity is not None), default=None)
    strange = len(found.unknown) / len(found.words)
    if cosine is not None and cosine < UNRELATED and all(match.share < _INSIDE for match in found.matches):
        return "thin"
    for match in found.matches if len(found.words) > 1 and not strange else ():
        needed = _NEARBY if (match.similarity or 0) >= REWORDED else _INSIDE
        if (
            match.share >= needed
            and _role(match.entry, None) != "context"
            and _has_numbers(match.entry, found.words)
        ):
            return "in-artifact"
    for match in found.matches if strange < 0.5 else ():
        exact = sum(word in found.words for word in match.words)
        if match.share >= _NEARBY and (exact >= min(2, len(found.words)) or not strange):
            return "edge"
    return "edge" if (cosine or 0) >= (UNRELATED + REWORDED) / 2 else "thin"


def _has_numbers(entry: Entry, asked: list[str]) -> bool:
    """Whether it has each number of the question beside the same word: `8 cells` is not `level 8`."""
    numbers = [word for word in asked if word[0].isdigit()]
    if not numbers:
        return True
    text = [word for word in words_in(" ".join(text_of(entry))) if word not in EMPTY_WORDS]
    stems = stems_of({*asked, *text})
    shared = set(pairwise(map(stems.get, asked))) & set(pairwise(map(stems.get, text)))
    return all(any(number in pair for pair in shared) for number in numbers)


def _role(entry: Entry, standing: Standing | None) -> str:
    if entry.is_failure or entry.status == "weakened" or standing:
        return "warns"
    if entry.kind == "node":
        return "supports" if "result" in entry.fields else "context"
    return "supports" if entry.has(Trait.ASSERTED) and entry.status in _SETTLED else "context"


def _ranks(ranked: list[Match], roles: dict[Entry, str]) -> dict[Entry, float]:
    """The rank of each. Warnings and support alternate in the first places, a warning first."""
    seen: Counter[str] = Counter()
    ranks = {}
    for place, match in enumerate(ranked):
        role = roles[match.entry]
        seen[role] += 1
        reserved = role != "context" and seen[role] <= _KEPT
        ranks[match.entry] = seen[role] - (role == "warns") / 2 if reserved else _KEPT + 1 + place
    return ranks


def _item(
    match: Match, role: str, standing: Standing | None, outcomes: dict[Entry, dict[str, Any]], rank: float
) -> AnswerItem:
    entry = match.entry
    passages = outcomes.get(entry) or entry.main_passage() | entry.passages(
        "conditions", "holds_when", "bounds"
    )
    if "lesson" in passages:
        passages.pop("failure_mode", None)
    doubt = f"; {standing.word}: it {standing.reason}" if standing and not entry.is_fallen else ""
    overturned = "; later overturned" * ("overturned_by" in passages)
    return AnswerItem(entry, role, f"{match.explanation}{doubt}{overturned}", passages, priority=rank)
