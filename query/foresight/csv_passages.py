"""The rows of an ARA's CSV and TSV files, as passages. The text index holds only these files' names."""

import codecs
import csv
import heapq
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from epistemic.importers.evidence.header_rows import OPENING_RECORDS, Record, main_header_row
from epistemic.model.entities import Entry
from epistemic.model.text import one_line
from epistemic.query.foresight.passages import Passage
from epistemic.query.foresight.tokenizer import words_in
from epistemic.store.view import View
from epistemic.store.where import Where

MOST_FILES = 100
MOST_BYTES = 1 << 20
"""Of all the files together. The smallest are read first."""
_MOST_ROWS_OF_A_FILE = 200
_SEPARATORS = "\t;|,"


class CsvPassages:
    """The rows that may match some words."""

    def __init__(self, view: View, words: Collection[str]) -> None:
        self.by_file: list[list[Passage]] = []
        self.words_found: set[str] = set()
        self.unsearched: list[str] = []
        """The files that are past the limits."""
        files = [
            (view.within(head.ara).file_size(head.file), head.serial, head.file)
            for suffix in (".csv", ".tsv", ".CSV", ".TSV")
            for head in view.heads_where(Where("evidence", contains=("file", suffix)))
            if head.file.endswith(suffix)
        ]
        serials: list[int] = []
        total = 0
        for size, serial, path in sorted(files):
            total += size
            if total <= MOST_BYTES and len(serials) < MOST_FILES:
                serials.append(serial)
            else:
                self.unsearched.append(path)
        for entry in view.read_by_serial(serials).values():
            if file := view.within(entry.ara).file(entry.file):
                self._add(entry, _text_of(file.data), set(words))

    def _add(self, entry: Entry, text: str, words: set[str]) -> None:
        header, rows = _table_in(text)
        held = {line: words.intersection(words_in(" ".join(cells))) for line, cells in rows}
        in_header = words.intersection(words_in(" ".join(header)))
        self.words_found.update(in_header, *held.values())
        # If only the header or the file's name matches, the first row stands for the table.
        matching = [row for row in rows if held[row[0]]] or rows[:1]
        if best := heapq.nlargest(_MOST_ROWS_OF_A_FILE, matching, key=lambda row: len(held[row[0]])):
            self.by_file.append(
                [Passage(entry, "body", _joined(cells), _joined(header), line=line) for line, cells in best]
            )


def _text_of(data: bytes) -> str:
    """Excel and PowerShell save UTF-16, with a byte-order mark."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace").replace("\0", "\ufffd")


def _joined(cells: list[str]) -> str:
    return " | ".join(one_line(cell).replace("|", r"\|") for cell in cells)


def _table_in(text: str) -> tuple[list[str], list[Record]]:
    """The header, and the rows below it. The separator is the one that splits the most opening records."""
    openings = {each: list(islice(_records(text, each), OPENING_RECORDS)) for each in _SEPARATORS}
    separator = max(openings, key=lambda each: sum(len(cells) > 1 for _, cells in openings[each]))
    if not openings[separator]:
        return [], []
    header_line, header = main_header_row(openings[separator])
    return header, [record for record in _records(text, separator) if record[0] > header_line]


def _records(text: str, separator: str) -> Iterator[Record]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):  # a cell of over 128 KB ends the table
        for cells in reader:
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
