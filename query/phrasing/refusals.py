"""What comes with a refusal: queries that run on this ARA, and the passages that match the words."""

import re
from difflib import get_close_matches

from epistemic.model.answer import Answer
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import one_line
from epistemic.query.engine.foreign_rows import show_other_aras
from epistemic.query.foresight.find import passages_for
from epistemic.query.language.unparse import unparse_value
from epistemic.query.phrasing.matching import Cost
from epistemic.query.phrasing.readings import LONGEST_QUESTION, Question, Reading, is_empty
from epistemic.query.phrasing.slots import SEARCHED_WORD
from epistemic.query.phrasing.table import known_words
from epistemic.query.phrasing.words import FUNCTION_WORDS, Word, words_of

MOST_SUGGESTIONS = 3
MOST_PASSAGES = 3
_MOST_TRIED = 4
_MISREAD = ("syntax", "unknown-kind", "unknown-status")
_OF_PLAIN_FORM = re.compile(r"[=<>(\[&|]|\b(?:limit|order by)\b|\w\s+where\b", re.IGNORECASE)
# What it costs a suggestion to leave a word out. It is more than to search for the word.
_OMITTED_FUNCTION_WORD, _OMITTED_WORD, _OMITTED_ID = 1, 2 * SEARCHED_WORD, 10 * SEARCHED_WORD
_LIKENESS = 0.8
_LIKENESS_IF_IN_USE = 0.91  # the text index knows stems, so it takes `dependancies` for a word in use


def refusal_of(question: Question, parser_error: EpistemicError) -> EpistemicError:
    error = question.unknown_id() or parser_error
    corrected = _corrected_by_hint(question, error)
    search = f"find {unparse_value(one_line(question.text).rstrip('?'))}"
    error.suggestions = _that_run(question, corrected, search)
    passages = Answer(passages_for(question.view.with_upstream(), question.text, MOST_PASSAGES), ())
    show_other_aras(question.view, passages)
    error.passages = passages.rows
    if set(corrected) & set(error.suggestions):
        return error
    misread = error.code in _MISREAD
    is_sentence = len(question.words) > 1 and not _OF_PLAIN_FORM.search(question.text)
    if (
        misread and is_sentence and "never closed" not in error.message
    ):  # the parser's complaint would mislead
        error.message, error.hint, error.span = _why_not_answered(question), None, None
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
    if question.view.matches(question.text[start:end], limit=1) and error.code in _MISREAD:
        return []  # the ARA uses the word, so it is no slip
    rest = question.text[end:]
    first, space, second = meant[1].partition(" ")  # `depnd on` is offered `depend on`
    text = f"{question.text[:start]}{first if rest.startswith(space + second) else meant[1]}{rest}".strip()
    if isinstance(question.outcome(text), Answer):
        return [text]
    return [each.text for each in question.read(text, words_of(text))[:1] if not each.cost.unread]


def _that_run(question: Question, corrected: list[str], search: str) -> list[str]:
    """Readings of all the words come first. One that searches for words or omits some must have rows."""
    whole = question.readings
    if not whole or whole[0].cost.unread:
        whole = sorted([*whole, *_respelt(question)], key=lambda reading: reading.cost)
    understood = [*corrected, *(reading.text for reading in whole[:_MOST_TRIED] if not reading.cost.unread)]
    if found := [text for text in dict.fromkeys(understood) if _answer_to(question, text) is not None]:
        return sorted(found, key=lambda text: not _has_rows(question, text))[:MOST_SUGGESTIONS]
    costs = tuple(_omission_cost(question, word) for word in question.words)
    # The search comes after any reading that keeps an id, or two fifths of the question.
    searching = Reading(Cost(sum(costs) if _OMITTED_ID in costs else sum(costs) * 3 // 5), search)
    partial = question.read(question.text, question.words, costs)[:_MOST_TRIED]
    for reading in [*whole[:_MOST_TRIED], *sorted([*partial, searching])]:
        if len(found) < MOST_SUGGESTIONS and reading.text not in found and _has_rows(question, reading.text):
            found.append(reading.text)
        if reading is searching and found:
            break  # what omits still more is noise
    return found


def _answer_to(question: Question, plain: str) -> Answer | None:
    outcome = question.outcome(plain) if question.can_run(plain) else None
    return outcome if isinstance(outcome, Answer) else None


def _has_rows(question: Question, plain: str) -> bool:
    answer = _answer_to(question, plain)
    return answer is not None and not is_empty(answer)


def _omission_cost(question: Question, word: Word) -> int:
    if question.vocabulary.id(word.typed):
        return _OMITTED_ID
    return _OMITTED_FUNCTION_WORD if word.text in FUNCTION_WORDS else _OMITTED_WORD


def _respelt(question: Question) -> list[Reading]:
    """The readings once each misspelt word is replaced by the nearest known one."""
    vocabulary, text = question.vocabulary, question.text
    if len(question.words) > LONGEST_QUESTION:
        return []
    known = known_words() | FUNCTION_WORDS | {*vocabulary.nouns, *vocabulary.statuses, *vocabulary.fields}
    for word in reversed(question.words):
        if word.text.isalpha() and word.text not in known:
            likeness = _LIKENESS_IF_IN_USE if question.view.matches(word.text, limit=1) else _LIKENESS
            for meant in get_close_matches(word.text, sorted(known), n=1, cutoff=likeness):
                text = text[: word.span.start] + meant + text[word.span.end :]
    return question.read(text, words_of(text)) if text != question.text else []
