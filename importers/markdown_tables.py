"""The rows of markdown tables."""

import re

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


def is_rule(line: str) -> bool:
    """Whether this is the line of dashes under a table's header."""
    return "|" in line and _RULE.fullmatch("".join(line.split())) is not None
