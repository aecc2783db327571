"""Parses a half-typed line, to tell what may follow. A new form of query needs nothing added here."""

import re
from contextlib import suppress
from typing import NamedTuple

from lark import Token, UnexpectedInput
from lark.lexer import PatternStr
from lark.parsers.lalr_analysis import Reduce
from lark.parsers.lalr_interactive_parser import InteractiveParser

from epistemic.export.table_rendering import cell
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language.keywords import PHRASES
from epistemic.query.language.parser import MAX_LENGTH, lark

_LONGEST_PHRASE = 4
_FOR_EVIDENCE = {"RISES", "FALLS"}


class Expectation(NamedTuple):
    """What may follow some text."""

    tokens: list[Token]
    """The text so far."""
    keywords: list[str]
    roles: set[str]
    """The rules that would take a bare word here, such as `kinds`, `target` or `field`."""


def is_test(line: str) -> bool:
    return start_rule_of(line) == "test"


def start_rule_of(line: str) -> str:
    """`test` and `measure` read evidence, and each has its own rule. Any other line is a `query`."""
    word = re.match(r"\s*(test|measure)\b", line, re.IGNORECASE)
    return word[1].lower() if word else "query"


def reads_evidence(line: str) -> bool:
    return start_rule_of(line) != "query"


def keyword_of(terminal: str) -> str | None:
    """How a terminal is typed, if it is a keyword."""
    if terminal in PHRASES or terminal == "$END":
        return PHRASES.get(terminal)
    pattern = lark().get_terminal(terminal).pattern
    return pattern.value if isinstance(pattern, PatternStr) and pattern.value.isalpha() else None


def spelling_of(word: str) -> str:
    """An id or a value as it is typed in a query: bare, or in quotes if it has to be."""
    if re.fullmatch(r"\w+([-:.]\w+)*", word):
        return word
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", cell(word)))


def tokens_of(text: str) -> list[Token]:
    """The tokens as far as the text parses."""
    return _read(text)[0]


def expectation_after(text: str) -> Expectation | None:
    """None if the text has already gone wrong."""
    tokens, parser = _read(text)
    if parser is None:
        return None
    accepted = parser.accepts() - (set() if reads_evidence(text) else _FOR_EVIDENCE)
    keywords = sorted(filter(None, (_phrase(parser, terminal) for terminal in accepted)))
    return Expectation(tokens, keywords, _roles(parser) if "WORD" in accepted else set())


def _read(text: str) -> tuple[list[Token], InteractiveParser | None]:
    tokens: list[Token] = []
    if len(text) <= MAX_LENGTH:
        parser = lark().parse_interactive(text, start_rule_of(text))
        with suppress(UnexpectedInput, EpistemicError):
            for token in parser.iter_parse():
                tokens.append(token)
            return tokens, parser
    return tokens, None


def _after(parser: InteractiveParser, terminal: str, text: str) -> InteractiveParser | None:
    """The parser as it would stand after one more token."""
    try:
        probe: InteractiveParser = parser.copy()
        probe.feed_token(Token(terminal, text))
    except (EpistemicError, RecursionError):
        return None
    return probe


def _phrase(parser: InteractiveParser, terminal: str, room: int = _LONGEST_PHRASE) -> str | None:
    """A keyword with those that must follow it: `how many`, `order by`."""
    keyword = keyword_of(terminal)
    if keyword and room and (probe := _after(parser, terminal, keyword)):
        following = list(probe.accepts())
        if len(following) == 1 and (rest := _phrase(probe, following[0], room - 1)):
            return f"{keyword} {rest}"
    return keyword


def _roles(parser: InteractiveParser) -> set[str]:
    probe = _after(parser, "WORD", "x")
    rules = (rule for action, rule in probe.choices().values() if action is Reduce) if probe else ()
    # lark names the rule behind `kinds: WORD+` something like `__kinds_plus_3`.
    return {re.sub(r"^_+|_(plus|star)_\d+$", "", rule.origin.name) for rule in rules}
