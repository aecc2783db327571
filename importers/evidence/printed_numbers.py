"""Reads cells as papers print them: `0.19 ± 0.26`, `6.43 (6.61 ± 0.16)`, `25.03†` and `12.3 ms`."""

import re
from array import array
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from epistemic.importers.evidence.number_formats import is_number, plain_number

_LONGEST_CELL = 100
_NUMBER = (
    r"[-+−–]?(?:\d+(?:[.,'’]\d+|[ \u00a0\u202f\u2009]\d{3}(?!\d))*|[.,]\d+)"
    r"(?:[eE][-+−]?\d+| ?[×x·] ?10(?:\^[-+]?\d+|⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+))?"
)
_WORD = r"[A-Za-zµμΩÅ]+[²³]?"
_UNIT = rf"%|‰|×|°[CF]?|[€£]|{_WORD}(?:/{_WORD})?"
_PLUS_MINUS = r"±|\+/[-−]|\+-|\\pm"
_FOOTNOTE = r"[*†‡§¶↑↓ᵃᵇᶜᵈᵉ]|\^\{?(?:[a-z*†‡]|\\d?dagger)\}?|<sup>[^<\d]{1,3}</sup>"
# After a whole number a raised digit may be a power, so it counts as a footnote only after decimals.
_NUMBERED_FOOTNOTE = re.compile(r"(\d[.,]\d+)(?:[¹²³⁴⁵⁶⁷⁸⁹]|<sup>\d</sup>)$")
_LATEX_LAYOUT = re.compile(r"\\(?:textbf|mathbf|underline|scriptsize|small|tiny)|\\[,;]|_(?=\{)|[{}]")
_SPREAD = re.compile(rf"(?:{_PLUS_MINUS})\s*(?P<spread>{_NUMBER})\s*(?P<spread_unit>{_UNIT})?")
_CELL = re.compile(
    rf"[*†‡]*(?:≈\s*)?(?P<currency>[$€£])?(?P<number>{_NUMBER})\**\s*(?P<unit>{_UNIT})?(?:\s*(?:{_FOOTNOTE}))*"
    rf"(?:\s*{_SPREAD.pattern})?(?:\s*(?:{_FOOTNOTE}))*"
    rf"(?:\s*(?P<brackets>\([^()]*\)|\[[^\[\]]*\])\s*(?P<last_unit>{_UNIT})?)?(?:\s*(?:{_FOOTNOTE}))*"
)
_SAME_UNITS = {"x": "×", "μs": "µs", "us": "µs", "sec": "s", "second": "s", "minute": "min", "k": "K"}
_SAME_UNITS |= {"hr": "h", "hour": "h"}
# Units that measure the same thing. Two columns in different units of one group can't be compared.
_UNIT_GROUPS = (
    {"ns", "µs", "ms", "s", "min", "h", "d", "day"},
    {"B", "kB", "KB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB"},
    {"$", "€", "£"},
)
_MULTIPLIERS = {
    **dict.fromkeys(("k", "thousand"), 10**3),
    **dict.fromkeys(("m", "mn", "million"), 10**6),
    **dict.fromkeys(("b", "g", "bn", "billion"), 10**9),
    **dict.fromkeys(("t", "trillion"), 10**12),
}


class PrintedNumber(NamedTuple):
    """The parts of a cell, each as written."""

    number: str
    unit: str
    spread: str
    """What follows ±. It keeps its unit if that is not the number's, and is then no number itself."""


@lru_cache(maxsize=4096)
def split_printed(cell: str) -> PrintedNumber | None:
    """None unless the cell is a number, perhaps with a unit, a spread, brackets or footnote marks."""
    if len(cell) > _LONGEST_CELL:
        return None
    parts = _CELL.fullmatch(_NUMBERED_FOOTNOTE.sub(r"\1", _LATEX_LAYOUT.sub("", cell).strip()))
    if not parts or not is_number(parts["number"]):
        return None
    unit = _unit_name(parts["currency"]) + _unit_name(
        parts["unit"] or parts["spread_unit"] or parts["last_unit"]
    )
    spread = parts if parts["spread"] else _SPREAD.search(parts["brackets"] or "")
    if not spread:
        return PrintedNumber(parts["number"], unit, "")
    own_unit = _unit_name(spread["spread_unit"])
    return PrintedNumber(parts["number"], unit, spread["spread"] + own_unit * (own_unit != unit))


def is_printed_number(cell: str) -> bool:
    """Whether the cell is a number with something around it."""
    return not is_number(cell) and split_printed(cell) is not None


def measure_the_same(unit: str, other: str) -> bool:
    # A small m, g or t may be metres, grams or tonnes.
    both_multiply = all(multiplier_of(each) and each not in ("m", "g", "t") for each in (unit, other))
    return both_multiply or any({unit, other} <= group for group in _UNIT_GROUPS)


def multiplier_of(unit: str) -> int | None:
    """1000000 for `M` or `$M`. None for a unit such as `ms`."""
    return _MULTIPLIERS.get(unit.lstrip("$€£").lower())


def _unit_name(unit: str | None) -> str:
    singular = unit.removesuffix("s") if unit and len(unit) > 2 and "/" not in unit else unit or ""
    return _SAME_UNITS.get(singular, singular)


def _with_decimal_point(number: str) -> str:
    return (plain_number(number, ".") if "," not in number else None) or number


class PrintedColumn:
    """Turns the cells of one column into plain numbers, and remembers what it dropped."""

    def __init__(self) -> None:
        self.example: tuple[str, str] | None = None
        """The first cell that held more than a number, and the number taken from it."""
        self.rows_by_unit: dict[str, array[int]] = {}
        self.is_constant = False
        """Whether the one cell that was read stands for every row."""

    def reader(
        self,
        spread: bool,
        respell: Callable[[str], str] = _with_decimal_point,
        percent_is_a_unit: bool = False,
    ) -> Callable[[int, str], str]:
        """A function from a row's position and its cell to the cell's number, or to its spread.

        A cell that it can't read comes back as it is, to be refused if a clause depends on it.
        `respell` rewrites a number as a program would write it.
        """

        def read(row: int, cell: str) -> str:
            parts = split_printed(cell)
            if not parts or (cell.endswith("%") and is_number(cell) and not percent_is_a_unit):
                return "" if spread and is_number(cell) else respell(cell)
            if parts.unit:
                self.rows_by_unit.setdefault(parts.unit, array("Q")).append(row)
            number = respell(parts.number)
            if not self.example and parts.number != cell and not is_number(cell):
                self.example = cell, number
            return respell(parts.spread) if spread else number

        return read
