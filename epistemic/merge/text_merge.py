"""Merges markdown prose by line, while each table and each fenced block is kept in one piece."""

import re
from collections.abc import Iterator

from epistemic.importers.markdown_tables import is_rule, split_row
from epistemic.merge.data_rows import RowJoiner, has_data_tables
from epistemic.merge.line_merge import Lines, merge_lines

_FENCE = re.compile(r"[\s>]*(`{3,}(?=[^`]*$)|~{3,})(?!markdown|md)")


def merge_prose(base: str, ours: str, theirs: str, joiner: RowJoiner) -> tuple[str, str]:
    """The text with our side of each clash, and with theirs. They are equal if nothing clashes."""

    def merge_block(*versions: str) -> str | None:
        old, our, their = (version.split("\n") for version in versions)
        if not all(_is_header(lines, 0) for lines in (old, our, their)):
            return None
        if has_data_tables(joiner.path):
            joined = joiner.join(old, our, their)
            return None if joined is None else "\n".join(joined)
        if not split_row(old[0]) == split_row(our[0]) == split_row(their[0]):
            return None
        with_ours, with_theirs = merge_lines(old, our, their, keep_both=True)
        return "\n".join(with_ours) if with_ours == with_theirs else None

    blocks = (list(_blocks(text.split("\n"))) for text in (base, ours, theirs))
    with_ours, with_theirs = merge_lines(*blocks, keep_both=True, merge_block=merge_block)
    return "\n".join(with_ours), "\n".join(with_theirs)


def table_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each table starts and ends."""
    start = 0
    for block in _blocks(text.split("\n")):
        if _is_header(block.split("\n", 2), 0):
            yield start, start + len(block)
        start += len(block) + 1


def _blocks(lines: Lines) -> Iterator[str]:
    """Each table and fenced block as one string, and every other line by itself."""
    start = 0
    unclosed: set[str] = set()
    while start < len(lines):
        last = start
        if _is_header(lines, start):
            last = _last_row(lines, start + 1)
        elif (fence := _FENCE.match(lines[start])) and fence[1] not in unclosed:
            last = next(
                (n for n in range(start + 1, len(lines)) if lines[n].strip("> \t") == fence[1]), start
            )
            if last == start:
                unclosed.add(fence[1])
        yield "\n".join(lines[start : last + 1])
        start = last + 1


def _is_header(lines: Lines, index: int) -> bool:
    return "|" in lines[index] and index + 1 < len(lines) and is_rule(lines[index + 1].lstrip("> \t"))


def _last_row(lines: Lines, last: int) -> int:
    """As in the reader of evidence, rows below a blank line or a comment still belong to the table."""
    for index in range(last + 1, len(lines)):
        line = lines[index].lstrip("> \t")
        if line and not (line.startswith("<!--") and line.rstrip().endswith("-->")):
            is_row = line.startswith("|") or ("|" in line and index == last + 1)
            if not is_row or (_is_header(lines, index) and "---" in lines[index + 1]):
                break
            last = index
    return last
