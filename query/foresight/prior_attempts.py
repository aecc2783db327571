"""`has "…" been tried`: the attempts that match, with their lessons and what became of them."""

import math
from collections import Counter
from typing import Any

from epistemic.model.answer import Answer
from epistemic.model.entities import Entry
from epistemic.model.kinds import LinkType, Trait, kinds_with
from epistemic.model.status import FALLEN
from epistemic.model.text import one_line
from epistemic.query.foresight.answer_builder import (
    TITLE_ONLY,
    AnswerItem,
    Size,
    build_answer,
    listed,
    most_rows,
)
from epistemic.query.foresight.follow_ups import FollowUp, follow_ups, settlements
from epistemic.query.foresight.similarity_search import CLOSE, PARTIAL, Match, find_similar
from epistemic.query.foresight.tokenizer import as_asked
from epistemic.query.language import syntax as s
from epistemic.store.view import View
from epistemic.store.where import DEAD_ENDS, Not, Where

SIZE = Size(rows=6, characters=3000)
FAILURES = (DEAD_ENDS, Where(kinds_with(Trait.ASSERTED), status=FALLEN))
ATTEMPTS = Where("node", Not("dead_end", "question", "handoff"))

_FAILURE_PRIOR = 2.0  # a repeated failure costs more than a repeated success
_ASIDE_PRIOR = 0.7  # a decision or a plan is no attempt
_KEPT_FAILURES = 2
_TAIL = 0.3  # of the best score
_RIVAL = 0.7  # of the best score
_IN_FULL = 3  # rows; the text gives the rest by title


def has_been_tried(view: View, query: s.Foresight) -> Answer:
    assert query.text
    found = find_similar(view, query.text.text, (*FAILURES, ATTEMPTS, Where("experiment")), query.text.span)
    ranked = [] if found.is_unrelated else _ranked(found.matches)
    if query.limit is None and any(match.closeness >= CLOSE for match in ranked):
        ranked[_IN_FULL:] = [match for match in ranked[_IN_FULL:] if match.closeness >= PARTIAL]
    failures = [match for match in ranked if match.entry.is_failure][:_KEPT_FAILURES]
    chosen = list({match.entry: match for match in (*ranked[: most_rows(query, SIZE)], *failures)}.values())
    outcomes = outcomes_of(view, [match.entry for match in chosen])
    items = [
        _item(match, outcomes[match.entry], -(match in failures or match is ranked[0])) for match in chosen
    ]
    in_full = _worth_reading(chosen)
    items = [
        item if match in in_full or match is chosen[0] else item._replace(folded=TITLE_ONLY)
        for match, item in zip(chosen, items, strict=True)
    ]
    unread = Counter(_role(match.entry) for match in ranked if match not in chosen)
    notes = found.notes
    if found.unknown and all(match.closeness < CLOSE for match in chosen):
        notes.append(
            f"No entry has these words, so try others: {listed(as_asked(found.unknown, query.text.text))}."
        )
    return build_answer(view, query, items, SIZE, _summary(view, chosen), notes, unread)


def _worth_reading(chosen: list[Match]) -> list[Match]:
    """Beside a close match, a weaker one is given by its title."""
    close, partial = ([match for match in chosen if match.closeness >= least] for least in (CLOSE, PARTIAL))
    best = max((match.score for match in close), default=0)
    return ([match for match in close if match.score >= _RIVAL * best] or partial)[:_IN_FULL] or chosen[:2]


def _ranked(matches: list[Match]) -> list[Match]:
    """Failures are favoured, but never over the best of the attempts if that is a close match."""
    weights = {match.entry: match.score * _prior(match.entry) for match in matches}
    heaviest = max(weights.values(), default=0)
    best = next((match for match in matches if _role(match.entry) in ("tried", "failed")), None)
    if best and best.closeness >= CLOSE:
        weights[best.entry] = math.inf
    kept = [match for match in matches if weights[match.entry] >= _TAIL * heaviest]
    return sorted(kept, key=lambda match: -weights[match.entry])


def outcomes_of(view: View, entries: list[Entry]) -> dict[Entry, dict[str, Any]]:
    """For each, the passages that say how it went, and what was later said of it."""
    later = follow_ups(view, entries)
    refuters = _refuters(view, [entry for entry in entries if entry.is_fallen])
    found = {}
    for entry in entries:
        after = later.get(entry.serial, [])
        passages: dict[str, Any] = _outcome(entry)
        if entry.is_fallen:
            by = refuters.get(entry.serial, []) + [follow_up for follow_up in after if follow_up.overturns]
            passages |= {"refuted_by": [by[0].to_json()]} if by else {}
        elif overturning := [follow_up.to_json() for follow_up in after if follow_up.overturns]:
            passages["overturned_by"] = overturning[:2]
        elif after and entry.is_dead_end:
            passages["followed_by"] = [_latest_follow_up(after).to_json()]
        found[entry] = passages
    return found


def _latest_follow_up(after: list[FollowUp]) -> FollowUp:
    """The newest step with a result, or else the newest of any kind, with what came of it."""
    results = (each for each in after if each.entry.result and not each.entry.is_dead_end)
    step = next(results, after[0])
    text = one_line(step.entry.result) or step.entry.main_text
    return step._replace(
        words=text if text.startswith(step.words[:80]) else f"{step.words}: {text}".rstrip(": ")
    )


def _outcome(entry: Entry) -> dict[str, str]:
    if entry.is_dead_end:
        return entry.passages("hypothesis", "failure_mode", "lesson") or entry.main_passage()
    if entry.is_fallen:
        return entry.main_passage() | entry.passages("conditions")
    told = entry.passages("result", "lesson", "choice", "alternatives", "from", "to", "trigger")
    return told or entry.main_passage()


def _refuters(view: View, fallen: list[Entry]) -> dict[int, list[FollowUp]]:
    """What settled a prediction; else a dead end that refutes, names, or is cited by the belief."""
    serials = [entry.serial for entry in fallen]
    pairs = [
        (link.target, link.source)
        for types in ([LinkType.CONTRADICTS], [LinkType.MENTIONS, LinkType.CITES])
        for link in view.links(types, targets=serials)
    ]
    pairs += [(link.source, link.target) for link in view.links([LinkType.CITES], sources=serials)]
    dead = view.those_among((other for _, other in pairs), Where(type="dead_end"))
    first = dict(settlements(view, fallen))
    for belief, other in pairs:
        if other in dead:
            first.setdefault(belief, other)
    entries = view.read_by_serial(first.values())
    return {
        belief: [FollowUp(entries[other], True, entries[other].main_text or entries[other].title)]
        for belief, other in first.items()
    }


def _prior(entry: Entry) -> float:
    if entry.is_failure:
        return _FAILURE_PRIOR
    return 1 if _role(entry) == "tried" else _ASIDE_PRIOR


def _role(entry: Entry) -> str:
    if entry.is_failure:
        return "failed"
    if entry.kind == "experiment":
        return "planned"
    return "weighed" if entry.type in ("decision", "pivot") else "tried"


def _match(match: Match) -> str:
    return "close" if match.closeness >= CLOSE else "partial" if match.closeness >= PARTIAL else "loose"


def _item(match: Match, passages: dict[str, Any], priority: int) -> AnswerItem:
    overturned = "; later overturned" * ("overturned_by" in passages)
    reason = f"{_match(match)} match, {match.explanation}{overturned}"
    return AnswerItem(match.entry, _role(match.entry), reason, passages, {"match": _match(match)}, priority)


def _summary(view: View, matches: list[Match]) -> str:
    if not matches:
        return "No attempt like it is on file. `predict` looks through the beliefs too."
    if close := [view.name_of(match.entry) for match in matches if _match(match) == "close"]:
        return f"Close to {listed(close)}."
    return "No close match. These are the nearest, and may be about something else."
