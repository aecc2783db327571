"""The types that a cell can be read as. Every format supplies text, so DuckDB never guesses a type."""

import re
from typing import NamedTuple, TypeAlias

from epistemic.importers.evidence.number_formats import is_number
from epistemic.query.language.functions import ValueType

CellType: TypeAlias = ValueType


class TypedColumn(NamedTuple):
    """A column, and the type that a clause reads it as."""

    column: str
    kind: CellType
    spread: bool = False
    """Read the number after ± in each cell."""


# These mean "no value" wherever a number, a truth or a date belongs. In a column of text they are text.
MISSING_VALUES = (
    "", "nan", "-nan", "na", "n/a", "n.a.", "#n/a", "<na>", "nat", "null", "none", "-", "--", "–", "—", "−",
)  # fmt: skip
TRUE_WORDS = ("true", "on", "yes", "y", "t", "1", "1.0", "✓", "✔", "✅")
_NO = ("false", "off", "no", "n", "f", "0", "0.0", "✗", "✘", "❌")
_TRUTH_WORDS = frozenset((*TRUE_WORDS, *_NO)) - {"on", "off", "y", "t", "n", "f"}
_DATE = re.compile(
    r"\d{4}([-/])\d\d?\1\d\d?([T ]\d.*)?|\d\d?([-/.])\d\d?\3\d{4}( \d.*)?"
    r"|(\d\d?[- ][A-Z][a-z]{2,8}|[A-Z][a-z]{2,8} \d\d?,)[- ]\d{4}"
)
# Besides year first, the spellings in which day and month can't be confused.
_DATE_FORMATS = ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%d.%m.%Y"]

SQL_TYPES = {
    CellType.NUMBER: "DOUBLE",
    CellType.TRUTH: "TINYINT",
    CellType.DATE: "VARCHAR",
    CellType.TEXT: "VARCHAR",
}
# What is stored for a cell that has a value, but not of the type asked for.
UNPARSABLE = {CellType.NUMBER: "'nan'::DOUBLE", CellType.TRUTH: "2", CellType.DATE: "'?'"}


def cell_type_of(cell: str) -> CellType | None:
    """The type that this cell looks like. None for a missing value."""
    word = cell.strip().lower()
    if word in MISSING_VALUES:
        return None
    if is_number(word):
        return CellType.NUMBER
    if word in _TRUTH_WORDS:
        return CellType.TRUTH
    return CellType.DATE if _DATE.fullmatch(cell.strip()) else CellType.TEXT


def truth_of(word: str) -> bool | None:
    return True if word in TRUE_WORDS else False if word in _NO else None


def read_as(kind: CellType, cell: str, number: str) -> str:
    """SQL that reads the text in `cell` as this type: its value, NULL if missing, or else `UNPARSABLE`.

    `number` is the cell cast to a double, so that this is done just once.
    """
    if kind is CellType.TEXT:
        # Nearly every cell takes the first branch, and testing is much cheaper than trimming.
        bare = f"NOT prefix({cell}, ' ') AND NOT suffix({cell}, ' ')"
        present = " AND ".join(f"{cell} != '{gap}'" for gap in ("", "NaN", "nan"))
        trimmed = f"CASE WHEN trim({cell}) NOT IN ('', 'NaN', 'nan') THEN trim({cell}) END"
        return f"nfc_normalize(CASE WHEN {bare} AND {present} THEN {cell} ELSE {trimmed} END)"
    word = f"lower(trim({cell}))"
    missing_or_unparsable = f"CASE WHEN {word} NOT IN {MISSING_VALUES} THEN {UNPARSABLE[kind]} END"
    if kind is CellType.NUMBER:
        return f"CASE WHEN NOT isnan({number}) THEN {number} ELSE {missing_or_unparsable} END"
    if kind is CellType.TRUTH:
        return (
            f"CASE WHEN {cell} = 'false' THEN 0 WHEN {cell} = 'true' OR {word} IN {TRUE_WORDS} THEN 1 "
            f"WHEN {word} IN {_NO} THEN 0 ELSE {missing_or_unparsable} END"
        )
    instant = f"TRY_CAST({cell} AS TIMESTAMPTZ)::TIMESTAMP"
    year_first = rf"CASE WHEN regexp_matches({cell}, '^\s*\d{{4}}[-/]') THEN {instant} END"
    worded = f"CASE WHEN regexp_matches({cell}, '[0-9]{{4}}$') THEN try_strptime({cell}, {_DATE_FORMATS}) END"
    iso_text = f"strftime(coalesce({year_first}, {worded}), '%Y-%m-%dT%H:%M:%S.%f')"
    return f"coalesce({iso_text}, {missing_or_unparsable})"
