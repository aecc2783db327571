"""Syntax trees back to text that parses to the same tree, for labels and proposals."""

import re
from collections.abc import Callable
from typing import TypeAlias

from epistemic.query.language import syntax as s

_Spelling: TypeAlias = Callable[[s.Name | s.Constant], str]
_BINDING = {"or": 1, "and": 2, "not": 3, "+": 5, "-": 5, "*": 6, "/": 6, "negative": 7}
_COMPARISON = 4
_RESERVED = re.compile(
    "and|or|not|in|is|are|was|were|between|contains|missing|null|true|false|but|per|where|when|falsified"
)


def unparse_column(name: str) -> str:
    if isinstance(name, s.Either):
        return name
    bare = re.fullmatch(r"[^\W\d]\w*(\.\w+)*", name) and not _RESERVED.fullmatch(name.lower())
    return name if bare else f"[{name}]"


def unparse_value(value: str | float | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return '"' + re.sub(r'(["\\])', r"\\\1", value) + '"'
    return repr(value).removesuffix(".0")


def _spelt_for_a_clause(term: s.Name | s.Constant) -> str:
    return unparse_column(term.text) if isinstance(term, s.Name) else unparse_value(term.value)


def unparse(term: s.Expression, within: int = 0, spell: _Spelling = _spelt_for_a_clause) -> str:
    """`within` is how tightly the place where the text goes binds."""
    match term:
        case s.Constant() | s.Name():
            return spell(term)
        case s.Call():
            name, _, distinct = term.function.partition(" ")
            arguments = (" by " if term.by else ", ").join(unparse(each, 0, spell) for each in term.arguments)
            where = term.filter and f"where {unparse(term.filter, 0, spell)}"
            return f"{name}({' '.join(filter(None, (distinct, arguments, where)))})"
    binding = _BINDING.get(term.operator, _COMPARISON)
    first, *rest = term.operands
    match term.operator:
        case "not" if isinstance(first, s.Operation) and first.operator in ("in", "missing", "contains"):
            text, binding = _comparison(first, "not ", spell), _COMPARISON
        case "not":
            text = f"not {unparse(first, binding, spell)}"
        case "negative":
            text = f"-{unparse(first, binding, spell)}"
        case operator if operator in _BINDING:
            text = f" {operator} ".join(
                [unparse(first, binding, spell), *(unparse(each, binding + 1, spell) for each in rest)]
            )
        case _:
            text = _comparison(term, "", spell)
    return f"({text})" if binding < within else text


def _comparison(term: s.Operation, negation: str, spell: _Spelling) -> str:
    first, *rest = (unparse(operand, _COMPARISON + 1, spell) for operand in term.operands)
    if term.operator in s.TRENDS:
        return f"{first} {term.operator}"
    if term.operator == "missing":
        return f"{first} is {negation}missing"
    return f"{first} {negation}{term.operator} " + (
        f"({', '.join(rest)})" if term.operator == "in" else rest[0]
    )


def unparse_confidence(confidence: s.Confidence) -> str:
    return f"with {unparse_value(confidence.percent)}%{' anytime' * confidence.anytime} confidence"


def unparse_falsifier(falsifier: s.Falsifier) -> str:
    parts = [" but ".join(unparse(part) for part in (falsifier.trial, falsifier.outcome) if part)]
    parts += [unparse_confidence(falsifier.confidence)] if falsifier.confidence else []
    settings = {
        "along": [falsifier.along] if falsifier.along else [],
        "over": falsifier.over,
        "paired by": falsifier.paired_by,
        "per": falsifier.per,
    }
    parts += [f"{word} {', '.join(map(unparse, names))}" for word, names in settings.items() if names]
    return " ".join(parts)
