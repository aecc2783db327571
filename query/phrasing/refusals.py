"""What comes with a refusal: queries that run on this ARA, and the passages that match the words."""

import re

from epistemic.model.answer import Answer, Row
from epistemic.model.diagnostics import EpistemicError, Span
from epistemic.model.kinds import DOCUMENT_KINDS
from epistemic.model.text import one_line
from epistemic.query.engine.foreign_rows import show_other_aras
from epistemic.query.foresight.find import passages_for
from epistemic.query.language.unparse import unparse_value
from epistemic.query.language.unparse_query import unparse_word
from epistemic.query.phrasing.loose_readings import LooseQuestion
from epistemic.query.phrasing.readings import LONGEST_QUESTION, Question, Reading, is_empty
from epistemic.query.phrasing.spelling import respelt
from epistemic.query.phrasing.table import known_words
from epistemic.query.phrasing.words import words_of

MOST_SUGGESTIONS = 3
MOST_PASSAGES = 3
_MOST_TRIED = 4
_MISREAD = ("syntax", "unknown-kind", "unknown-status")
_OF_PLAIN_FORM = re.compile(r"[=<>(\[&|]|\b(?:limit|order by)\b|\w\s+where\b", re.IGNORECASE)
_SAYS_NOTHING = re.compile(r"^entries$|\(entries\)")
_MOST_GUESSES_RUN, _MOST_GUESSES_SUGGESTED = 10, 2
_COST_OF_NO_ROWS, _FAR_LESS_LIKELY = 3, 4


def refusal_of(question: Question, parser_error: EpistemicError) -> EpistemicError:
    error = question.unknown_id() or parser_error
    corrected = _corrected_by_hint(question, error)
    passages = Answer(passages_for(question.view.with_upstream(), question.text, MOST_PASSAGES), ())
    show_other_aras(question.view, passages)
    error.passages = passages.rows
    error.suggestions = _that_run(question, corrected, passages.rows)
    if set(corrected) & set(error.suggestions):
        return error
    misread = error.code in _MISREAD
    is_sentence = len(question.words) > 1 and not _OF_PLAIN_FORM.search(question.text)
    if (
        misread and is_sentence and "never closed" not in error.message
    ):  # the parser's complaint would mislead
        error.message, error.hint = _why_not_answered(question), None
        error.span = Span(0, len(question.text))
    if error.suggestions and (not error.hint or (misread and question.readings)):
        error.hint = f"Try: {error.suggestions[0]}"
    error.hint = error.hint or "`help` gives examples."
    return error


def _why_not_answered(question: Question) -> str:
    if question.readings:
        return "no one query is certain to mean this."
    return "this is not a query, and no known phrasing covers all of its words."


def _corrected_by_hint(question: Question, error: EpistemicError) -> list[str]:
    """The text with the word that the hint proposes, in plain form."""
    meant = re.fullmatch(r"Did you mean (.+)\?", error.hint or "")
    if not meant or not error.span:
        return []
    start, end = error.span
    if question.text[start:end].casefold() in known_words() and error.code in _MISREAD:
        return []
    if question.vocabulary.uses(question.text[start:end]) and error.code in _MISREAD:
        return []  # the ARA uses the word, so it is no slip
    rest = question.text[end:]
    first, space, second = meant[1].partition(" ")  # `depnd on` is offered `depend on`
    text = f"{question.text[:start]}{first if rest.startswith(space + second) else meant[1]}{rest}".strip()
    if isinstance(question.outcome(text), Answer):
        return [text]
    return [each.text for each in question.read(text)[:1] if not each.cost.unread]


def _that_run(question: Question, corrected: list[str], passages: list[Row]) -> list[str]:
    """Readings that understand every word, or else the likeliest of all others."""
    text = respelt(question.text, question.vocabulary) if len(question.words) <= LONGEST_QUESTION else ""
    whole = question.readings
    if text not in ("", question.text) and (not whole or whole[0].cost.unread):
        whole = sorted([*whole, *question.read(text)], key=lambda reading: reading.cost)
    understood = [*corrected, *(reading.text for reading in whole[:_MOST_TRIED] if not reading.cost.unread)]
    found = [text for text in dict.fromkeys(understood) if _answer_to(question, text) is not None]
    if found and (corrected or not whole[0].cost.doubt or any(_has_rows(question, text) for text in found)):
        return sorted(found, key=lambda text: not _has_rows(question, text))[:MOST_SUGGESTIONS]
    guesses = whole[:_MOST_TRIED]
    if 0 < len(words_of(text)) <= LONGEST_QUESTION:
        loose = LooseQuestion(text, question.vocabulary)
        most = loose.cost_of_searching + _FAR_LESS_LIKELY * (not passages)
        better = (match for match in loose.matches() if match.cost.total[0] < most)
        guesses = [
            *guesses,
            *(each for each in question.checked(better) if not _SAYS_NOTHING.search(each.text)),
        ]
    found = _likeliest(question, guesses) or _best_entry(question, passages)
    search = f"find {unparse_value(one_line(question.text).rstrip('?'))}"
    return list(dict.fromkeys([*found, *[search] * (bool(passages) and _has_rows(question, search))]))


def _best_entry(question: Question, passages: list[Row]) -> list[str]:
    """The whole of the entry whose passage matches best."""
    own = (row for row in passages[:1] if row["ara"] in question.view.aras)
    shown = (f"show {unparse_word(row['id'])}" for row in own if row["kind"] not in DOCUMENT_KINDS)
    return [text for text in shown if _has_rows(question, text)]


def _likeliest(question: Question, guesses: list[Reading]) -> list[str]:
    """A guess with no rows costs extra. One that costs far more than the best is left out."""
    costs: dict[str, int] = {}
    for reading in sorted(guesses, key=lambda reading: reading.cost.total)[:_MOST_GUESSES_RUN]:
        cost = reading.cost.total[0]
        if sum(other <= cost for other in costs.values()) >= _MOST_GUESSES_SUGGESTED:
            break
        if reading.text not in costs and (answer := _answer_to(question, reading.text)) is not None:
            costs[reading.text] = cost + is_empty(answer) * (_COST_OF_NO_ROWS + cost)
    ranked = sorted(costs, key=costs.__getitem__)
    return [text for text in ranked if costs[text] <= costs[ranked[0]] + _FAR_LESS_LIKELY][
        :_MOST_GUESSES_SUGGESTED
    ]


def _answer_to(question: Question, plain: str) -> Answer | None:
    outcome = question.outcome(plain) if question.can_run(plain) else None
    return outcome if isinstance(outcome, Answer) else None


def _has_rows(question: Question, plain: str) -> bool:
    answer = _answer_to(question, plain)
    return answer is not None and not is_empty(answer)
