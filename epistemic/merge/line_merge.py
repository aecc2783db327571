"""The three-way merge of text that has no entries, in time close to linear."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

Lines: TypeAlias = Sequence[str]
Region: TypeAlias = tuple[Lines, Lines, Lines]
"""Some lines of the base, and what ours and theirs have in their place."""
MergeBlock: TypeAlias = Callable[[str, str, str], str | None]
"""Merges three versions of one element, such as a table. None if they clash."""


def merge_lines(
    base: Lines, ours: Lines, theirs: Lines, *, keep_both: bool, merge_block: MergeBlock = lambda *_: None
) -> tuple[list[str], list[str]]:
    """The result with our side of each clash, and with theirs. They are equal if nothing clashes.

    With `keep_both`, lines that both sides added at one place are no clash: ours come first.
    """
    with_ours: list[str] = []
    with_theirs: list[str] = []
    for region in _regions(base, ours, theirs):
        merged = _merged(*region, keep_both, merge_block)
        with_ours += region[1] if merged is None else merged
        with_theirs += region[2] if merged is None else merged
    return with_ours, with_theirs


def line_end(data: bytes) -> bytes | None:
    match = re.search(rb"\r\n|\r|\n", data)
    return match[0] if match else None


def with_line_ends_of(model: bytes, data: bytes) -> bytes:
    end = line_end(model)
    return data if end in (None, line_end(data)) else re.sub(rb"\r\n|\r|\n", end or b"", data)


def _regions(base: Lines, ours: Lines, theirs: Lines) -> Iterator[Region]:
    """Splits the versions at each line that occurs once in all three, and in the same order."""
    in_base, in_ours, in_theirs = map(_unique, (base, ours, theirs))
    anchors = [
        (at, in_ours[line], in_theirs[line])
        for line, at in in_base.items()
        if line in in_ours and line in in_theirs
    ]
    b = o = t = 0
    for next_b, next_o, next_t in _longest_in_order(_longest_in_order(anchors, 1), 2):
        if (b, o, t) != (next_b, next_o, next_t):
            yield from _trimmed(base[b:next_b], ours[o:next_o], theirs[t:next_t])
        yield [base[next_b]], [base[next_b]], [base[next_b]]
        b, o, t = next_b + 1, next_o + 1, next_t + 1
    yield from _trimmed(base[b:], ours[o:], theirs[t:])


def _unique(lines: Lines) -> dict[str, int]:
    counts = Counter(lines)
    return {line: at for at, line in enumerate(lines) if counts[line] == 1 and line.strip()}


def _longest_in_order(anchors: list[tuple[int, int, int]], side: int) -> list[tuple[int, int, int]]:
    """The longest run of anchors that is in order on this side too."""
    ends: list[int] = []
    lengths = []
    for anchor in anchors:
        length = bisect_left(ends, anchor[side])
        ends[length : length + 1] = [anchor[side]]
        lengths.append(length)
    kept: list[tuple[int, int, int]] = []
    for anchor, length in zip(reversed(anchors), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(kept):
            kept.append(anchor)
    return kept[::-1]


def _trimmed(base: Lines, ours: Lines, theirs: Lines) -> Iterator[Region]:
    room = min(len(base), len(ours), len(theirs))
    head = next((n for n in range(room) if not base[n] == ours[n] == theirs[n]), room)
    tail = next((n for n in range(room - head) if not base[~n] == ours[~n] == theirs[~n]), room - head)
    for cut in (slice(head), slice(head, -tail or None)):
        yield base[cut], ours[cut], theirs[cut]
    if tail:
        yield base[-tail:], ours[-tail:], theirs[-tail:]


def _merged(
    base: Lines, ours: Lines, theirs: Lines, keep_both: bool, merge_block: MergeBlock
) -> Lines | None:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if not base:
        new = _not_yet_in(ours, theirs)
        return [*ours, *new] if keep_both and not _rows_of_blocks(ours) & _rows_of_blocks(new) else None
    added, removed = Counter(theirs) - Counter(base), Counter(base) - Counter(theirs)
    is_in_ours = added <= Counter(ours) - Counter(base) and removed <= Counter(base) - Counter(ours)
    if is_in_ours and removed.total() <= added.total() and any(map(str.strip, added)):
        return ours  # an earlier merge brought their change
    for grown, edited in ((ours, theirs), (theirs, ours)):  # one side only added beside the other's edit
        if edited and not set(edited) & (set(grown) - set(base) - {""}):
            if grown[: len(base)] == base and len(edited) == len(base):
                return [*edited, *grown[len(base) :]]
            if grown[-len(base) :] == base and len(edited) == len(base):
                return [*grown[: -len(base)], *edited]
    if len(base) == len(ours) == len(theirs):
        lines = [
            their if our == old else our if their in (old, our) else merge_block(old, our, their)
            for old, our, their in zip(base, ours, theirs, strict=True)
        ]
        return None if None in lines else [line or "" for line in lines]
    return _beside_one_block(base, ours, theirs, keep_both, merge_block)


def _beside_one_block(
    base: Lines, ours: Lines, theirs: Lines, keep_both: bool, merge_block: MergeBlock
) -> Lines | None:
    """Both sides changed a table, and one of them also changed the lines that follow it."""
    if not (ours and theirs and "\n" in base[0].strip()) or len({base[0], ours[0], theirs[0]}) < 3:
        return None
    block = merge_block(base[0], ours[0], theirs[0])
    rest = None if block is None else _merged(base[1:], ours[1:], theirs[1:], keep_both, merge_block)
    return None if block is None or rest is None else [block, *rest]


def _rows_of_blocks(lines: Lines) -> set[str]:
    """Below each table's header and rule. Two new tables that share a row may be one table, merged before."""
    return {row for line in lines for row in line.split("\n")[2:] if "|" in row}


def _not_yet_in(ours: Lines, theirs: Lines) -> Lines:
    """Their added lines, without those at the start that an earlier merge already brought in."""
    remaining = iter(ours)
    known = next((n for n, line in enumerate(theirs) if line not in remaining), len(theirs))
    while known and known < len(theirs) and not re.search(r"\w", theirs[known - 1]):
        known -= 1
    return theirs[known:]
