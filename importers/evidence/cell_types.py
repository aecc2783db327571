"""What a cell can be read as. Every format hands over text, so nothing rests on DuckDB's guesses."""

import re
from enum import StrEnum
from typing import NamedTuple

from epistemic.importers.evidence.number_formats import is_number


class Kind(StrEnum):
    NUMBER = "a number"
    TRUTH = "true or false"
    DATE = "a date"
    TEXT = "text"


class Reading(NamedTuple):
    column: str
    kind: Kind


# These mean "no value" wherever a number, a truth or a date belongs. In a column of text they are text.
GAPS = (
    "", "nan", "-nan", "na", "n/a", "n.a.", "#n/a", "<na>", "nat", "null", "none", "-", "--", "–", "—", "−",
)  # fmt: skip
_YES = ("true", "on", "yes", "y", "t", "1", "1.0", "✓", "✔", "✅")
_NO = ("false", "off", "no", "n", "f", "0", "0.0", "✗", "✘", "❌")
_TRUTH_WORDS = frozenset((*_YES, *_NO)) - {"on", "off", "y", "t", "n", "f"}
_DATE = re.compile(
    r"\d{4}([-/])\d\d?\1\d\d?([T ]\d.*)?|\d\d?([-/.])\d\d?\3\d{4}( \d.*)?"
    r"|(\d\d?[- ][A-Z][a-z]{2,8}|[A-Z][a-z]{2,8} \d\d?,)[- ]\d{4}"
)
# Besides year first, the spellings in which day and month can't be confused.
_DATE_FORMATS = ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%d.%m.%Y"]

SQL_TYPES = {Kind.NUMBER: "DOUBLE", Kind.TRUTH: "TINYINT", Kind.DATE: "VARCHAR", Kind.TEXT: "VARCHAR"}
# What is stored for a stray: a cell that holds something, but not of the kind asked for.
STRAY = {Kind.NUMBER: "'nan'::DOUBLE", Kind.TRUTH: "2", Kind.DATE: "'?'"}


def kind_of(cell: str) -> Kind | None:
    """What this cell looks like. None for a gap."""
    word = cell.strip().lower()
    if word in GAPS:
        return None
    if is_number(word):
        return Kind.NUMBER
    if word in _TRUTH_WORDS:
        return Kind.TRUTH
    return Kind.DATE if _DATE.fullmatch(cell.strip()) else Kind.TEXT


def truth_of(word: str) -> bool | None:
    return True if word in _YES else False if word in _NO else None


def read_as(kind: Kind, cell: str, number: str) -> str:
    """SQL that reads the text in `cell` as this kind: its value, NULL for a gap, or else `STRAY`.

    `number` is the cell cast to a double, so that this is done just once.
    """
    if kind is Kind.TEXT:
        # Nearly every cell takes the first branch, and testing is much cheaper than trimming.
        bare = f"NOT prefix({cell}, ' ') AND NOT suffix({cell}, ' ')"
        present = " AND ".join(f"{cell} != '{gap}'" for gap in ("", "NaN", "nan"))
        trimmed = f"CASE WHEN trim({cell}) NOT IN ('', 'NaN', 'nan') THEN trim({cell}) END"
        return f"nfc_normalize(CASE WHEN {bare} AND {present} THEN {cell} ELSE {trimmed} END)"
    word = f"lower(trim({cell}))"
    gap_or_stray = f"CASE WHEN {word} NOT IN {GAPS} THEN {STRAY[kind]} END"
    if kind is Kind.NUMBER:
        return f"CASE WHEN NOT isnan({number}) THEN {number} ELSE {gap_or_stray} END"
    if kind is Kind.TRUTH:
        return (
            f"CASE WHEN {cell} = 'false' THEN 0 WHEN {cell} = 'true' OR {word} IN {_YES} THEN 1 "
            f"WHEN {word} IN {_NO} THEN 0 ELSE {gap_or_stray} END"
        )
    instant = f"TRY_CAST({cell} AS TIMESTAMPTZ)::TIMESTAMP"
    year_first = rf"CASE WHEN regexp_matches({cell}, '^\s*\d{{4}}[-/]') THEN {instant} END"
    worded = f"CASE WHEN regexp_matches({cell}, '[0-9]{{4}}$') THEN try_strptime({cell}, {_DATE_FORMATS}) END"
    return f"coalesce(strftime(coalesce({year_first}, {worded}), '%Y-%m-%dT%H:%M:%S.%f'), {gap_or_stray})"
