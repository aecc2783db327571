"""Texts that once got past the parser's limits, or broke it."""

import pytest

from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language.parser import parse_query, parse_scope, parse_test


@pytest.mark.parametrize("wrapping", ["({}) between true and true", "true <= ({}) <= true"])
def test_ranges_within_ranges_do_not_multiply_without_limit(wrapping):
    text = f"line in ({','.join('1' * 500)})"
    parse_scope(wrapping.format(text))
    for _ in range(9):
        text = wrapping.format(text)
    with pytest.raises(EpistemicError, match="too-long"):
        parse_scope(text)


@pytest.mark.parametrize(("word", "link"), [("CİTED", "cites"), ("verıfied", "verifies")])
def test_a_participle_ignores_case_as_the_lexer_does(word, link):
    assert parse_query(f"nodes {word} by C07").conditions[0].link == link


def test_a_query_in_place_of_the_id_to_test_is_underlined():
    with pytest.raises(EpistemicError) as caught:
        parse_test('test (claims) against "runs.csv"')
    assert (caught.value.code, caught.value.span) == ("syntax", (5, 6))
