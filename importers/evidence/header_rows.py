"""Finds the header of a table that may have titles above it, or a header of several rows."""

from collections.abc import Sequence
from itertools import accumulate, zip_longest
from typing import TypeAlias

from epistemic.importers.evidence.cell_types import CellType, cell_type_of
from epistemic.importers.evidence.printed_numbers import split_printed

Record: TypeAlias = tuple[int, list[str]]
"""A line number, and the cells of the row that starts on that line."""

OPENING_RECORDS = 50
"""How many records are looked at to find the header."""
_MOST_HEADER_ROWS = 4


def header_candidates(opening: Sequence[Record]) -> list[list[Record]]:
    """The rows of the likeliest header. In a table of text alone, a second possible header may follow."""
    main = opening.index(main_header_row(opening))
    rows = header_starting_at(opening, main)
    if main and _groups_the_header(opening[main - 1], rows):
        below = opening[main + len(rows) : main + len(rows) + 1]
        index_names = [record for record in below if not rows[0][1][0] and _names_the_index(record[1])]
        return [[opening[main - 1], *rows, *index_names]]
    # A note in an unnamed last column makes a row of data fuller than the header, as a header is fuller
    # than a title. Only the rows below can tell the two apart.
    top = next((n for n in range(main) if _is_header_but_for_notes(opening[n : main + 1])), None)
    if top is None:
        return [rows]
    named = _filled_width(opening[top][1])
    notes = [any(cells[named:]) for _, cells in opening[top + 1 :]]
    return [[opening[top]], rows] if 2 * sum(notes) <= len(notes) else [rows, [opening[top]]]


def main_header_row(opening: Sequence[Record]) -> Record:
    """The fullest record before the data starts. Titles above it are shorter, or a blank line away."""
    lines = [line for line, _ in opening]
    fullness = [1 + sum(map(bool, cells[1:])) for _, cells in opening]  # the first name is often blank
    has_values = [has_a_value(cells) for _, cells in opening]
    fullest, count = max(fullness), len(opening)

    def starts_data(n: int) -> bool:
        under_names = (
            0 < n < count - 1 and not has_values[n - 1] and has_values[n + 1] and fullness[n - 1] > 1
        )
        return has_values[n] and (fullness[n] * 2 > fullest + (fullest > 2) or under_names)

    def is_set_apart(n: int) -> bool:
        """It has an empty line above, and values straight below."""
        between = 0 < n < count - 1 and lines[n - 1] + 1 < lines[n] == lines[n + 1] - 1
        return between and not has_values[n] and has_values[n + 1] and fullness[n] == fullest

    start = next(filter(starts_data, range(count)), count)
    most = max(fullness[:start], default=0)
    if start < count and most <= 1 < fullest:  # lines such as `Seeds,3`, or a header such as `model,2025`
        return opening[next(filter(is_set_apart, range(start, count)), start)]
    candidates = [n for n in range(start) if fullness[n] == most] or [0]
    candidates = [n for n in candidates if not opening[n][1][0].startswith("#")] or candidates
    return opening[candidates[1] if len(candidates) == 2 and is_set_apart(candidates[1]) else candidates[0]]


def header_levels(rows: Sequence[Record]) -> list[tuple[str, ...]]:
    """For each column, the parts of its name from the top down, such as `("acc", "mean")`."""
    levels = [cells for _, cells in rows]
    index_names = levels.pop() if len(levels) > 2 and _names_the_index(levels[-1]) else []
    # A merged cell is saved as its text followed by blanks.
    upper = [list(accumulate(cells, _or_the_one_before)) for cells in levels[:-1]]
    columns = []
    for at, parts in enumerate(zip_longest(*levels, fillvalue="")):
        if at < _filled_width(index_names):
            parts = (index_names[at],)
        elif parts[-1] and at:
            parts = (*("".join(cells[at : at + 1]) for cells in upper), parts[-1])
        columns.append(tuple(dict.fromkeys(filter(None, parts))))
    return columns


def has_a_value(cells: Sequence[str]) -> bool:
    """Whether some cell is a number, or a word for a missing one. Names of columns seldom are."""
    return any(cell and cell_type_of(cell) in (CellType.NUMBER, None) for cell in cells)


def header_starting_at(opening: Sequence[Record], top: int) -> list[Record]:
    """The header row at `top`, and the rows under it that continue it."""
    names = opening[top][1]
    repeats = _repeats_a_name(names) or "" in names[1 : _filled_width(names)]
    for end in range(top + 2, min(top + _MOST_HEADER_ROWS, len(opening) - 1)):
        # pandas ends such a header with a row that names the index, and has nothing else.
        rows = list(opening[top : end + 1])
        could_be_names = repeats or not any(has_a_value(cells) for _, cells in rows)
        if could_be_names and _names_the_index(rows[-1][1]) and not names[0] and _gives_distinct_names(rows):
            return rows
    rows = [opening[top]]
    for n in range(top + 1, min(top + _MOST_HEADER_ROWS - 1, len(opening) - 1)):
        cells = opening[n][1]
        if any(map(_is_numeric, cells)):
            break
        rows.append(opening[n])
        above_numbers = sum(
            bool(cell_type_of(cell)) and _is_numeric(below)
            for cell, below in zip(cells, opening[n + 1][1], strict=False)
        )
        if above_numbers:
            continues = repeats or (not cells[0] and above_numbers > 1)
            return rows if continues and _gives_distinct_names(rows) else rows[:1]
    return rows[:1]


def _groups_the_header(above: Record, rows: Sequence[Record]) -> bool:
    """Whether the record above a header holds merged cells, each of which spans several of its columns."""
    names = rows[0][1]
    spans = any(above[1][1:]) and (_repeats_a_name(names) or not (names[0] or above[1][0]))
    return above[0] + 1 == rows[0][0] and spans and _gives_distinct_names([above, *rows])


def _is_header_but_for_notes(records: Sequence[Record]) -> bool:
    """Whether the first record could head the others, if what lies past its last name is a note."""
    (first_line, names), (last_line, last) = records[0], records[-1]
    width = _filled_width(names)
    adjacent = last_line - first_line == len(records) - 1
    lacks_last_names = len(names) == len(last) and 1 < width < _filled_width(last) and all(names[1:width])
    return adjacent and lacks_last_names and not names[0].startswith("#") and not has_a_value(last)


def _names_the_index(cells: Sequence[str]) -> bool:
    width = _filled_width(cells)
    return 0 < width < len(cells) and all(cells[:width]) and not has_a_value(cells)


def _gives_distinct_names(rows: Sequence[Record]) -> bool:
    return not _repeats_a_name([".".join(parts) for parts in header_levels(rows)])


def _repeats_a_name(names: Sequence[str]) -> bool:
    return len(set(filter(None, names))) < sum(map(bool, names))


def _or_the_one_before(before: str, cell: str) -> str:
    return cell or before


def _filled_width(cells: Sequence[str]) -> int:
    """The number of cells, without the blank ones at the end."""
    return max((at for at, cell in enumerate(cells, 1) if cell), default=0)


def _is_numeric(cell: str) -> bool:
    return cell_type_of(cell) is CellType.NUMBER or split_printed(cell) is not None
