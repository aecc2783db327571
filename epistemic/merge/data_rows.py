"""Decides which files are data, and joins two versions of a table when that is certain to be right.

That is so only if each side appended whole rows under an unchanged header, and no row was appended by
both: two equal rows may be one measurement or two. Anything else is a conflict.
"""

import csv
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import TypeAlias

from epistemic.importers.markdown_tables import split_row
from epistemic.merge.field_history import ValueHash, value_hash
from epistemic.merge.parts import FieldAddress
from epistemic.model.ara_files import File

Rows: TypeAlias = Sequence[str]

_DELIMITED, _JSON_LINES = (".csv", ".tsv", ".tab"), (".jsonl", ".ndjson")
_DATA = (*_DELIMITED, *_JSON_LINES, ".json", ".log", ".out", ".dat", ".arff")
_IN_RESULTS_FOLDER = re.compile(r"(.*/)?(data|results?|runs?|logs?|outputs?|metrics)/.*\.(txt|ya?ml|xml)")
_NUMBER = re.compile(r"[\W_]*\d[\d.,eE+-]*[\W_]*")
_SAMPLE = 2**16  # bytes that are looked at in a file of unknown format


def is_data(file: File) -> bool:
    """For a text file that is not markdown: by its folder, its suffix, or its share of numbers."""
    path = file.path.lower()
    if path.startswith("evidence/") or path.endswith(_DATA) or _IN_RESULTS_FOLDER.fullmatch(path):
        return True
    words = re.findall(r"[^\s,;|]+", file.data[:_SAMPLE].decode(errors="replace"))
    numbers = sum(bool(_NUMBER.fullmatch(word)) for word in words)
    return numbers > max(3, len(words) / 3)


def has_data_tables(path: str) -> bool:
    """For a markdown file. The tables of the paper, a README and `logic/` are prose."""
    return not re.fullmatch(r"paper\.md|(.*/)?readme\.md|logic/.*", path.lower())


@dataclass
class RowJoiner:
    """Joins the rows that both sides appended to one file."""

    path: str
    joined_here: Set[ValueHash]
    """Runs of incoming rows that earlier merges joined to ours."""
    joined_there: Set[ValueHash]
    """The same, from the incoming copy's own log of merges."""
    was_taken: bool
    """An earlier merge took this very version of their file."""
    joined: list[str] = field(default_factory=list)
    """The hash of each run of their rows that this merge joined, for the log."""

    def join(self, base: Rows, ours: Rows, theirs: Rows) -> list[str] | None:
        """Our rows followed by their new ones, or None for a conflict. Each starts with its header."""
        base, theirs = _without_blank_end(base), _without_blank_end(theirs)
        if self.was_taken and ours[: len(theirs)] == theirs:
            return list(ours)
        if not base or theirs[: len(base)] != base:
            return None
        their_rows = [row for row in theirs[len(base) :] if row.strip()]
        taken = self._known_rows(their_rows, self.joined_here)
        if taken == their_rows:
            return list(ours)
        our_rows = [row for row in ours[len(base) :] if row.strip()]
        if ours[: len(base)] != base or not self._fit_header(base, [*our_rows, *their_rows]):
            return None
        shared = _counted(taken) | _counted(self._known_rows(our_rows, self.joined_there))
        if (_counted(our_rows) - shared) & (_counted(their_rows) - shared):
            return None
        self.joined.append([*_running_hashes(their_rows)][-1])
        joined = list(_without_blank_end(ours))
        for row in their_rows:
            shared[row.strip()] -= 1
            if shared[row.strip()] < 0:
                joined.append(row)
        return joined

    def _known_rows(self, rows: list[str], on_record: Set[ValueHash]) -> list[str]:
        """The longest start of these rows that a merge has already given to the other side."""
        place = FieldAddress(self.path, "rows")
        hashes = enumerate(_running_hashes(rows) if on_record else (), 1)
        return rows[
            : max((count for count, digest in hashes if value_hash(place, digest) in on_record), default=0)
        ]

    def _fit_header(self, base: Rows, rows: Rows) -> bool:
        path = self.path.lower()
        try:
            if path.endswith(_JSON_LINES):
                keys = {key for row in base if row.strip() for key in _json_keys(row)}
                return all(_json_keys(row) <= keys for row in rows)
            if path.endswith(_DELIMITED):
                delimiter = "\t" if "\t" in base[-1] else max(",;|", key=base[0].count)
                return _fit_cells(
                    base, rows, lambda row: next(csv.reader([row], delimiter=delimiter, strict=True))
                )
        except (ValueError, RecursionError, csv.Error):
            return False
        return path.endswith((".md", ".markdown")) and _fit_cells(base, rows, split_row)


def _json_keys(row: str) -> set[str]:
    record = json.loads(row.removeprefix("\ufeff"))
    if not isinstance(record, dict):
        raise ValueError(row)
    return set(record)


def _fit_cells(base: Rows, rows: Rows, cells_of: Callable[[str], list[str]]) -> bool:
    """Whether each row is as wide as the table, and none could be the header of another table."""
    names, last = {name.strip() for name in cells_of(base[0])}, cells_of(base[-1])
    table = [cells_of(row) for row in rows]
    has_numbers = any(_NUMBER.fullmatch(cell) for cells in (last, *table) for cell in cells)
    wordy = (cells for cells in table if not any(map(_NUMBER.fullmatch, cells)))
    is_header = (has_numbers or names & {cell.strip() for cell in cells} - {""} for cells in wordy)
    return all(len(cells) == len(last) for cells in table) and not any(is_header)


def _running_hashes(rows: Rows) -> Iterator[str]:
    digest = hashlib.sha256()
    for row in rows:
        digest.update(f"{row.strip()}\n".encode())
        yield f"sha256:{digest.hexdigest()}"


def _counted(rows: Rows) -> Counter[str]:
    return Counter(row.strip() for row in rows)


def _without_blank_end(rows: Rows) -> Rows:
    end = len(rows)
    while end and not rows[end - 1].strip():
        end -= 1
    return rows[:end]
