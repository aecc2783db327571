"""The words of a question and of an entry, in the form in which they are compared."""

import re
from collections.abc import Iterable, Sequence

from epistemic.store.stemmer import stem_each
from epistemic.store.text_index import searchable

_EMPTY = """
a about after again all also am an and another any anything are as at be because been before being both but
by can could did do does doing each either else for from get gets getting go going had happen happens has
have having he her here him his how i if in instead into is it its itself just let like may maybe me might
must my no nor not now of off on once only onto or other our out over own perhaps rather really s same shall
she should simply so some something still such t than that the their them then there these they thing things
this those through to too tried try trying until up us use used using very via was way we were what whatever
when where whether which while who why will with would yet you your
的 了 是 在 吗 呢 吧 会 能 把 被 让 和 与 或 就 也 都 这 那 我 你 它 们 什 么 否
"""
EMPTY_WORDS = frozenset(_EMPTY.split())


def words_in(text: str) -> list[str]:
    """Letters and digits are parted, so that `stop3200` holds 3200; a decimal stays whole."""
    return re.findall(r"[^\W\d_]\d{1,3}\b|[^\W\d_]+|\d+(?:\.\d+)?", searchable(text))


def as_asked(words: Sequence[str], question: str) -> list[str]:
    """In an unspaced script each character is a word. Neighbours in the question are rejoined."""
    loose = "".join(word for word in words if len(word) == 1 and searchable(word) != word)
    runs = re.findall(f"[{loose}]+", question) if loose else []
    return list(dict.fromkeys(next((run for run in runs if word in run), word) for word in words))


def stems_of(words: Iterable[str]) -> dict[str, str]:
    """The stem of each word. British spellings get the stem of the American one."""
    stems = {word: word for word in words}
    english = [word for word in stems if word.isascii() and word.isalpha()]
    found = stem_each(list(map(_american, english)))
    return stems | {word: stem for word, (stem,) in zip(english, found, strict=True)}


def _american(word: str) -> str:
    word = re.sub(r"(?<=...[iy])s(?=(e|es|ed|er|ers|ing|ation|ations)$)", "z", word)
    return re.sub(r"(?<=...)our(?=(s|ed|ing|al)?$)", "or", word)


def sentences_in(text: str) -> list[str]:
    return re.split(r"(?<=[.!?;])\s+(?=\S)|(?<=[。！？；])", text)
