"""Splits the rows of markdown tables into cells."""

import re
from itertools import pairwise

_RULE = re.compile(r"\|?:?-+:?(?:\|:?-+:?)*\|?")
_BAR = re.compile(r"(?<!\\)\|")


def split_row(line: str) -> list[str]:
    """The cells of a row, with their markup but without the space around them."""
    cells = _BAR.split(line.strip())
    if len(cells) > 1 and not cells[0]:
        del cells[0]
    if len(cells) > 1 and not cells[-1]:
        del cells[-1]
    return [cell.strip().replace("\\|", "|") for cell in cells]


def cell_spans(line: str) -> list[tuple[int, int]]:
    """The columns between which each cell of a row stands, with the space around it."""
    bars = [bar.start() for bar in _BAR.finditer(line)]
    edges = [-1] * (not line.lstrip().startswith("|")) + bars + [len(line)]
    return [(left + 1, right) for left, right in pairwise(edges)][: len(split_row(line))]


def is_rule(line: str) -> bool:
    """Whether this is the line of dashes under a table's header."""
    return "|" in line and _RULE.fullmatch("".join(line.split())) is not None
