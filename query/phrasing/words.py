"""Splits a question into words. Contractions are written out, and punctuation is left out."""

import re
from typing import NamedTuple

from epistemic.model.diagnostics import Span

_TOKEN = re.compile(
    r"""(?P<quoted>"(?:[^"\\]|\\.)*"|“[^”]*”|`[^`]+`|(?<!\w)['‘].+?['’](?!\w))
      | (?P<word>\w+(?:(?:[-:./@'’]|(?<=\d),(?=\d{3}\b))\w+)*[%+]*)
      | (?P<punctuation>[,?？]|[.!;:]+(?=\s|$)|(?<=s)['’])
      | (?P<symbol>\S)""",
    re.VERBOSE | re.DOTALL,
)
_CONTRACTION = re.compile(r"(.+?)(n't|'s|'ve|'re|'d|'ll|'m)")
_ENDINGS = {"n't": "not", "'ve": "have", "'re": "are", "'d": "would", "'ll": "will", "'m": "am"}
_NEGATED = "do does did is are was were has have had could would should"
_WRITTEN_OUT = {f"{verb}nt": (verb, "not") for verb in _NEGATED.split()} | {
    "can't": ("can", "not"),
    "cannot": ("can", "not"),
    "won't": ("will", "not"),
    "let's": ("let", "us"),
    "whats": ("what", "is"),
}
_PRONOUNS = ("what", "who", "where", "when", "why", "how", "that", "there", "it", "here")

_FUNCTION_WORDS = """
a about above after again against ago all already also although am an and another any anybody anyone
anything apart are as at be because been before being below besides between both but by can could currently
did directly do does during each either else ever every everything except excluding few fewer first for from
had has have he her here him his how i if in including indirectly instead into is it its just last lately
later latest least less limit many me more most much my neither never newest no none nor not nothing now of
oldest on once only onto or other our out over per please rather recent recently same she should since so
some somebody someone something sorted still such than thanks that the their them then there these they this
those though through till to too under unless until upon us versus very via vs was we were what when where
whether which while who whom whose why will with within without would yet you your 's
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
"""Words that shape a question. A search for them would hide what they mean, so no topic holds one."""


class Word(NamedTuple):
    text: str
    """In lower case. That of a quotation keeps its quotes, so that no row takes it for a keyword."""
    typed: str
    """As it was typed, without any quotes."""
    span: Span
    quoted: bool = False


def words_of(question: str) -> list[Word]:
    words = []
    for token in _TOKEN.finditer(question):
        typed, span = token[0], Span(*token.span())
        if token["quoted"]:
            words.append(Word(typed, re.sub(r'\\(["\\])', r"\1", typed[1:-1]), span, quoted=True))
        elif not token["punctuation"]:
            first, *rest = _written_out(typed.casefold().replace("’", "'"))
            words.append(Word(first, typed[: len(first)] if rest else typed, span))
            words += [Word(part, part, span) for part in rest]
    return words


def _written_out(word: str) -> tuple[str, ...]:
    if word in _WRITTEN_OUT:
        return _WRITTEN_OUT[word]
    if not (parts := _CONTRACTION.fullmatch(word)):
        return (word,)
    stem, ending = parts.groups()
    return stem, _ENDINGS.get(ending, "is" if stem in _PRONOUNS else "'s")
