"""Parses numbers as people and spreadsheets write them: −0.5, 591,978, 3,2, 1 234,5, 1.8×10⁹."""

import re
from typing import Literal, TypeAlias

Mark: TypeAlias = Literal[".", ","]
"""A decimal mark."""
MARKS: tuple[Mark, ...] = (".", ",")

_TYPESET = str.maketrans("−–‑\u00a0\u202f\u2009’０１２３４５６７８９．，＋－", "---   '0123456789.,+-")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_POWER = re.compile(r" ?[×x·] ?10(?:\^([-+]?[0-9]+)|(⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+))$")
_INFINITY = re.compile(r"([-+]?)(?:inf|infinity|∞)", re.IGNORECASE)


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<by>[{grouping} '])\d{{3}}(?:(?P=by)\d{{3}})*"
    return re.compile(rf"[-+]?(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def plain_number(cell: str, mark: Mark) -> str | None:
    """The number as a program writes it, if the cell is one under this decimal mark."""
    text = _POWER.sub(
        lambda power: f"e{power[1] or power[2].translate(_SUPERSCRIPTS)}", cell.translate(_TYPESET)
    )
    if _PATTERNS[mark].fullmatch(text):
        return re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", ".")
    infinity = _INFINITY.fullmatch(text)
    return f"{infinity[1]}inf" if infinity else None


def marks_that_fit(cell: str) -> list[Mark]:
    """One mark for `3,2`; both for `12` and for `1,234`; none for a cell that is not a number."""
    return [mark for mark in MARKS if plain_number(cell, mark)]


def is_number(cell: str) -> bool:
    text = cell.removesuffix("%").rstrip()
    return any(plain_number(text, mark) for mark in MARKS)
