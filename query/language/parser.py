"""Text to syntax tree, within stated limits."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, cast

from lark import Lark, Token, UnexpectedInput
from lark.lark import PostLex

from epistemic.model.cache_folder import cache_folder
from epistemic.model.diagnostics import EpistemicError, Span
from epistemic.query.language import syntax as s
from epistemic.query.language.tree_builder import Builder, span_of

MAX_LENGTH = 4000
MAX_DEPTH = 24
MAX_PARTS = MAX_LENGTH  # only what is named twice can give a text more parts than characters
GRAMMAR = os.path.join(os.path.dirname(__file__), "grammar.lark")


def parse_query(text: str) -> s.Query:
    return cast(s.Query, _parse(text, "query"))


def parse_falsifier(text: str) -> s.Falsifier:
    """A `Falsified when` clause."""
    return cast(s.Falsifier, _parse(text, "falsifier"))


def parse_scope(text: str) -> s.Expression:
    """A `Holds when` clause."""
    return cast(s.Expression, _parse(text, "scope"))


def parse_test(text: str) -> s.Test:
    """The REPL's `test`. Its clauses are cut out as typed, to go the way of any other clause."""
    test = cast(s.Test, _parse(text, "test"))
    tokens = list(lark().parse_interactive(text, "test").iter_parse())
    clauses: dict[str, str] = {}
    end = len(text.rstrip().rstrip("?;？"))
    for keyword, following in reversed(list(pairwise(tokens))):
        if following.type == "WHEN":
            clauses[keyword.type] = text[span_of(following).end : end].strip()
            end = span_of(keyword).start
    return test._replace(holds_when=clauses.get("_HOLD"), falsified_when=clauses.get("FALSIFIED"))


def parse_measurement(text: str) -> s.Measurement:
    """What `epistemic measure` is to compute."""
    return cast(s.Measurement, _parse(text, "measurement"))


def parse_measure(text: str) -> s.Measure:
    """The REPL's `measure`."""
    return cast(s.Measure, _parse(text, "measure"))


class _WholeWords(PostLex):
    """Has the lexer look for a word everywhere, so that `android` is never `and` + `roid`."""

    always_accept = ("WORD",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@cache
def lark() -> Lark:
    """The parser. Its tables are cached in the user's own folder, since the cache is a pickle."""
    folder = cache_folder()
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        writable = os.access(folder, os.W_OK)
    except OSError:
        writable = False
    with open(GRAMMAR, encoding="utf-8") as grammar:
        return Lark(
            grammar.read(),
            parser="lalr",
            start=["query", "falsifier", "scope", "test", "measurement", "measure"],
            postlex=_WholeWords(),
            transformer=Builder(),
            cache=writable and os.path.join(folder, f"grammar-{sys.implementation.cache_tag}"),
        )


def _parse(text: str, start: str) -> Any:
    if len(text) > MAX_LENGTH:
        message = f"this is {len(text):,} characters long; the limit is {MAX_LENGTH:,}."
        raise EpistemicError("too-long", message, "Ask it in parts.")
    if not text.isprintable():
        _refuse_unstorable(text)
    try:
        tree = lark().parse(text, start)
    except UnexpectedInput as fault:
        from epistemic.query.language.syntax_errors import syntax_error_for

        raise syntax_error_for(fault, text, start, lark()) from None
    _refuse_large(tree)
    return tree


def _refuse_unstorable(text: str) -> None:
    for at, character in enumerate(text):
        if character == "\0" or "\ud800" <= character <= "\udfff":
            raise EpistemicError("syntax", "this is not text.", "Use UTF-8.", span=Span(at, at + 1))


def _refuse_large(tree: object) -> None:
    """`between` and `a < x < b` name one operand twice, so a short text may stand for a vast tree."""
    pending, parts = [(tree, 0)], 0
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            message = f"this nests deeper than the limit of {MAX_DEPTH}."
            raise EpistemicError("too-deep", message, "Flatten it.")
        if type(node) is tuple:
            pending.extend((part, depth) for part in node)
        elif isinstance(node, tuple) and type(node) is not Span:
            pending.extend((part, depth + 1) for part in node)
            parts += 1
        if parts > MAX_PARTS:
            message = f"written out, this has more parts than the limit of {MAX_PARTS:,}."
            raise EpistemicError("too-long", message, "Ask it in parts.")
