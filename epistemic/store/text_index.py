"""How text is prepared for the index, and a search for matching it."""

import re
import unicodedata
from typing import NamedTuple

# Scripts written without spaces. Each character is indexed as a word, and a search is a phrase of them.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_ACCENTS = "[\u0300-\u036f]"
# SQLite takes an emoji newer than its Unicode tables for a letter, and so for part of the word beside it.
_EMOJI = "[\U0001f000-\U0001faff]"
_BETWEEN_WORD_AND_EMOJI = rf"(?<=\w)(?={_EMOJI})|(?<={_EMOJI})(?=\w)"
_SENTENCE_MARKS = ".,;:!?\"'()“”‘’«»。，？！"
MOST_TERMS = 200


class Terms(NamedTuple):
    phrases: list[str]
    """Runs of words, matched by their stems."""
    substrings: list[str]
    """What must stand in the text letter for letter, since the index holds no punctuation."""


def searchable(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text.casefold()))
    bare = re.sub(_BETWEEN_WORD_AND_EMOJI, " ", bare)
    return re.sub(f"([{UNSPACED}])", r" \1 ", unicodedata.normalize("NFC", bare))


def words_of(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text))


def as_phrase(search: str) -> str:
    """A search for these words side by side, in this order."""
    return "-".join(words_of(searchable(search)).split()[:MOST_TERMS])


def terms_of(search: str) -> Terms:
    """`key-box` also finds "key box", but `C++`, `50%` and `%%` find only themselves."""
    phrases, substrings = [], []
    for term in search.split()[:MOST_TERMS]:
        text = searchable(term.strip(_SENTENCE_MARKS) or term)
        words = words_of(text)
        if words:
            phrases.append(words)
        if not words or re.search(r"[^\w\s'’-]", text):
            substrings.append(text.strip())
    return Terms(phrases, [text for text in substrings if text])
