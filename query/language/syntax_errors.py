"""Turns the parser's complaint into an error that names the word at fault and the fix."""

import re
from collections.abc import Iterable

from lark import Lark, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.lexer import PatternStr

from epistemic.model.diagnostics import EpistemicError, Span, did_you_mean, nearest
from epistemic.model.kinds import KINDS
from epistemic.model.status import STATUSES
from epistemic.query.language.keywords import CLAUSES, OPENINGS, PHRASES
from epistemic.query.language.tree_builder import span_of

_DESCRIPTIONS = {
    "WORD": "a name",
    "NUMBER": "a number",
    "STRING": '"text in quotes"',
    "COMPARATOR": "a comparison such as =",
    "DATE": "a date",
    "$END": "the end",
}
_SHOWN = 8


def syntax_error_for(fault: UnexpectedInput, text: str, start: str, parser: Lark) -> EpistemicError:
    if isinstance(fault, UnexpectedCharacters):
        return _stray_character(text, fault.pos_in_stream or 0)
    assert isinstance(fault, UnexpectedToken)
    expected = fault.interactive_parser.accepts()
    if {"WORD", "WHERE"} <= expected and (misspelt := _keyword_taken_for_a_kind(text, fault.token.start_pos)):
        return misspelt
    keywords = _keywords(expected, parser)
    choices = [_DESCRIPTIONS[name] for name in _DESCRIPTIONS if name in expected] + keywords
    listing = f"Expected {', '.join(choices[:_SHOWN])}{', …' if len(choices) > _SHOWN else '.'}"
    if fault.token.type == "$END":
        end = len(text.rstrip())
        what = "query" if start == "query" else "clause"
        hint = "A `(` is never closed." if "RPAR" in expected else listing
        return EpistemicError("syntax", f"the {what} stops too early.", hint, span=Span(end, end + 1))
    word = str(fault.token)
    is_keyword = word.casefold() in _keywords((terminal.name for terminal in parser.terminals), parser)
    hint = listing if is_keyword else did_you_mean(word, keywords) or listing
    if word.casefold() == "but" and start != "query":
        hint = "One `but` splits the whole of a `Falsified when`; elsewhere write `and`."
    return EpistemicError("syntax", f"did not expect `{word}` here.", hint, span=span_of(fault.token))


def _keyword_taken_for_a_kind(text: str, stop: int | None) -> EpistemicError | None:
    """Any word may be a kind, so the parser sees `claims wher x = 1` go wrong only at the `=`."""
    keywords = [phrase.split()[0] for phrase in (*OPENINGS, *CLAUSES)] + ["many"]
    kinds = {word for kind in KINDS.values() for word in (kind.name, kind.plural)}
    for word in re.finditer(r"\w{3,}", text[:stop]):
        meant = nearest(word[0], [*keywords, *kinds, *STATUSES, "dead", "ends"])
        if meant in keywords and meant not in word[0].casefold():
            message = f"did not expect `{word[0]}` here."
            return EpistemicError("syntax", message, f"Did you mean {meant}?", span=Span(*word.span()))
    return None


def _keywords(terminals: Iterable[str], parser: Lark) -> list[str]:
    spelled = {
        t.name: t.pattern.value for t in parser.terminals if isinstance(t.pattern, PatternStr)
    } | PHRASES
    return sorted(
        (spelled[name] for name in terminals if name in spelled), key=lambda k: (not k[0].isalpha(), k)
    )


def _stray_character(text: str, at: int) -> EpistemicError:
    character = text[at]
    if character in "'’" and text[at - 1 : at].isalnum():
        hint = 'Put text that has one in "double quotes".'
        return EpistemicError("syntax", "did not expect an apostrophe here.", hint, span=Span(at, at + 1))
    if character in "\"'“‘[":
        return EpistemicError(
            "syntax", f"this {character} is never closed.", "Close it.", span=Span(at, len(text))
        )
    hints = {
        "&": "Write `and`.",
        "|": "Write `or`.",
        "!": "Write `not`, or `!=`.",
        "`": "Leave out the backticks.",
    }
    hint = hints.get(character, 'Put text in "quotes", and a name with punctuation in [brackets].')
    return EpistemicError("syntax", f"did not expect `{character}` here.", hint, span=Span(at, at + 1))
