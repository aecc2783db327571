"""Writes a question out again, with its shorthand in full and its typos corrected."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from epistemic.query.phrasing.dates import TIME_WORDS
from epistemic.query.phrasing.matching import Matcher
from epistemic.query.phrasing.table import known_words
from epistemic.query.phrasing.vocabulary import Vocabulary
from epistemic.query.phrasing.words import FUNCTION_WORDS, Word, words_of

_LIKENESS = 0.82  # one wrong letter in five more often makes another word
_LIKENESS_IF_IN_USE = 0.91  # the text index knows stems, so it takes `dependancies` for a word in use
_SHORT = 5
_WRITTEN_OUT = (
    (
        r"""(?:(?<=[:={,] )|(?<=[:=]))["'](\w+)["']|["'](\w+)["'](?= ?:)""",
        r"\1\2",
    ),  # the names in JSON or SQL
    (r"\.(?=\w+\()", " "),
    (r"(?<!\S)--(\w+)[ =]", r"\1: "),
    (r"\bw/o\b", "without"),
    (r"\bw/ ?", "with "),
    (r"(?<!\S)(?:#|no\.)(?= of\b)", "number"),
    (r"(?<!\S)#(?= ?[a-z]+s\b)", "number of "),
    (r"\btl;? ?dr\b", "summary"),
    (r"\b([a-z]\d+) ?(?:-|–|\.\.+) ?([a-z]\d+)\b", r"\1 to \2"),
    (r"\b([a-z]\d+)/(?=[a-z]\d+\b)", r"\1 and "),
    (r" ?(?:->|→) ?", " to "),
    (r"(?<= )[&+](?= )", "and"),
    (r"(?:\b\w\.|\b)(?:kind|type|is|status) ?[:=] ?(?=[a-z])|(?<=\()\w:", ""),
    (r"\b(tag|tags|provenance|standing) ?[:=] ?(?=[a-z])", r"\1 "),
    (r"(?<=\w)-(related|based|tagged|authored|made|proposed|created|written|generated|only)\b", r" \1"),
    (r"\b(get|list|show|count|find)_(?=\w)", r"\1 "),
)


def respelt(question: str, vocabulary: Vocabulary) -> str:
    for shorthand, in_full in _WRITTEN_OUT:
        question = re.sub(shorthand, in_full, question, flags=re.IGNORECASE)
    nouns = (part for noun in vocabulary.nouns for part in (noun, *noun.split("_")))
    known = known_words() | FUNCTION_WORDS | TIME_WORDS | {*nouns, *vocabulary.statuses, *vocabulary.fields}
    known |= {part for name in (*vocabulary.tags, *vocabulary.concepts) for part in name.split("-") if part}
    for word in reversed(words_of(question)):
        if word.text.isalpha() and (meant := _meant(word, known, vocabulary)):
            question = question[: word.span.start] + meant + question[word.span.end :]
    return question


def _meant(word: Word, known: Collection[str], vocabulary: Vocabulary) -> str | None:
    for match in Matcher([word.text], {}).whole("shorthand"):
        return match.text
    if word.text in known or (text := word.text).removesuffix("s") in known:
        return None
    is_in_use = vocabulary.uses(text)
    swaps = (text[:at] + text[at + 1] + text[at] + text[at + 2 :] for at in range(len(text) - 1)[::-1])
    if not is_in_use and len(text) > 2 and (meant := next((each for each in swaps if each in known), None)):
        return meant
    likeness = _LIKENESS_IF_IN_USE if is_in_use else _LIKENESS
    lengths = range(len(text) - (len(text) > _SHORT), len(text) + 2)  # `plain` is no slip for `plan`
    alike = sorted(each for each in known if each[0] == text[0] and len(each) in lengths)
    return next(iter(get_close_matches(text, alike, n=1, cutoff=likeness)), None)
