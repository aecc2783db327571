"""Finds the numbers that a source's label reports and its quote does not hold, as in `99.9 ← … «0.9826»`."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import permutations

from epistemic.audit.citation_parser import ParsedSource

_NUMBER = r"(?P<digits>(?:\d{1,30}(?:[,_]\d{3}(?!\d))*(?:\.\d{1,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,2})?)"
_SCALE = r"(?P<scale>\s?(?:%|percent\b|thousand\b|million\b|billion\b|万|亿)|[kKMB]\b)?"
_IN_QUOTE = re.compile(rf"{_NUMBER}{_SCALE}")
_IN_LABEL = re.compile(
    rf"(?<![A-Za-z\d_.#§])(?<![A-Za-z\d][-:/]){_NUMBER}(?![-.:/_]?\d|[-_][A-Za-z]){_SCALE}"
)
_SCALES = {
    "%": 0.01, "percent": 0.01, "k": 1e3, "K": 1e3, "thousand": 1e3, "万": 1e4,
    "M": 1e6, "million": 1e6, "亿": 1e8, "B": 1e9, "billion": 1e9,
}  # fmt: skip
_NUMBER_WORDS = (
    "zero|no|none|never", "one|once|single", "two|twice|both|double", "three|triple", "four", "five", "six",
    "seven", "eight", "nine", "ten", "eleven", "twelve|dozen",
)  # fmt: skip
_NAMES_A_PLACE = re.compile(r"(?:\b(?:table|fig|figure|section|sec|eq|appendix|version)\.?|§)\s?$", re.I)
_INTRODUCES_A_VALUE = re.compile(r"(?:^[\W_]*|[=:≈~]\s?[-+]?)$")
_MOST_COMBINED = 6  # numbers in a quote; among more, some pair would give any difference by chance


def numbers_not_quoted(source: ParsedSource) -> list[str]:
    """As the label spells them. A number may be rounded, a percentage, or a difference or ratio of two."""
    label = _normalized(source.label)
    reported = list(filter(_is_reported_value, _IN_LABEL.finditer(label)))
    quotes = [citation.quote for citation in source.citations if citation.quote] if reported else []
    if not quotes:
        return []
    quote = " ".join(quotes)
    quoted = {*_values_in(quote), *_values_in(_normalized(quote))}  # `3,12` may be two cells of a row
    derived = set(_derived_from(quoted)) if len(quoted) <= _MOST_COMBINED else set()
    return [number[0] for number in reported if not _is_among(number, quoted | derived)]


def _normalized(text: str) -> str:
    """`0,98` becomes `0.98`, and `3 × 10^-4` becomes `3e-4`."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    text = re.sub(r"(?<=\d)\s?[x×*]\s?10\^?(?=-\d)|(?<=\d)\s?[x×*]\s?10\^", "e", text)
    return re.sub(r"(?<![\d.,])(0|\d+(?!,\d{3}(?!\d))),(?=\d+(?![\d.,]?\d))", r"\1.", text)


def _is_reported_value(number: re.Match[str]) -> bool:
    """A whole number within words, as in `level 5 budget`, is more often a name than a result."""
    before = number.string[max(0, number.start() - 20) : number.start()]
    if _NAMES_A_PLACE.search(before):
        return False
    return bool(not number["digits"].isdigit() or number["scale"] or _INTRODUCES_A_VALUE.search(before))


def _value_of(number: re.Match[str]) -> float:
    return float(number["digits"].replace(",", ""))


def _scale_of(number: re.Match[str]) -> float:
    return _SCALES.get((number["scale"] or "").strip(), 1)


def _values_in(quote: str) -> Iterator[float]:
    for number in _IN_QUOTE.finditer(quote):
        yield from (_value_of(number), _value_of(number) * _scale_of(number))
        if "," in number["digits"]:  # `3,128` may be two cells of a row
            yield from map(float, number["digits"].split(","))
    yield from (n for n, words in enumerate(_NUMBER_WORDS) if re.search(rf"\b(?:{words})\b", quote, re.I))


def _derived_from(values: set[float]) -> Iterator[float]:
    for first, second in permutations(values, 2):
        yield abs(first - second)
        if second:
            yield from (first / second, abs(first - second) / second)


def _is_among(number: re.Match[str], values: set[float]) -> bool:
    """Whether a value, rounded or cut to the number's last digit, is the number. Signs are ignored."""
    mantissa, _, exponent = number["digits"].lower().replace(",", "").partition("e")
    whole, point, decimals = mantissa.partition(".")
    unit = 10.0 ** (int(exponent or 0) - len(decimals))
    if not point and re.search(r"(?:[~≈]|about|roughly)\s?$", number.string[: number.start()]):
        unit *= 10 ** (len(whole) - len(whole.rstrip("0")))  # `~3000`
    value = _value_of(number)
    # A share may be given as a percentage with no sign, on either side.
    scales = {1, _scale_of(number)} if number["scale"] else {1, 0.01, 100} if point else {1, 0.01}
    return any(-0.5001 <= (other / scale - value) / unit < 0.9999 for other in values for scale in scales)
