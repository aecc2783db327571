"""Any text parses as a query, a falsifier, a scope and a `test`, or is refused with a place in it."""

from contextlib import contextmanager

from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language.keywords import PHRASES
from epistemic.query.language.parser import lark, parse_falsifier, parse_query, parse_scope, parse_test
from tests.fuzz.corpus import found_in

LONGEST = 300
# Digits, letters and spaces that the lexer and Python may see differently, and numbers at the edges.
ODD = [*"٣²ſİıK茶\xa0\u2028“”‘’−×≠？", "1e308", "1e-400", "9" * 19, "2026-13-45", "0001-01-01", "''", "[x]"]


def seeds():
    tests = [b'test C07 against "a.csv", "b.csv" holds when lr < 1 falsified when x = 1 but y > 2 per run?']
    tests += ["nodes cİted by C07".encode(), b"(1 < (x between 1 and 2) < 3) in (true)"]
    return found_in("docs/reference/falsifiers.md", r"`([^`\n]* [<>=]+ [^`\n]*)`") + tests


def words():
    keywords = [terminal.pattern.value for terminal in lark().terminals if terminal.pattern.type == "str"]
    return [*(f" {word} " for word in (*keywords, *PHRASES.values())), *ODD]


def as_typed(data):
    """As a command line gives it."""
    return data.decode(errors="surrogateescape")


def check_refusal(error, text):
    assert error.message
    if error.span:  # the end of the text is underlined as one more character
        assert 0 <= error.span.start < error.span.end <= len(text) + 1


def check(data):
    text = as_typed(data)
    for parse in (parse_query, parse_falsifier, parse_scope, check_test):
        try:
            parse(text)
        except EpistemicError as error:
            assert error.span or error.code != "syntax"
            check_refusal(error, text)


def check_test(text):
    """The clauses that a `test` cuts out of its text parse by themselves."""
    test = parse_test(text)
    try:
        assert test.holds_when is None or parse_scope(test.holds_when)
        assert test.falsified_when is None or parse_falsifier(test.falsified_when)
    except EpistemicError as error:
        raise AssertionError(test) from error


@contextmanager
def checking(scratch):
    yield check
