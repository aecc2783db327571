"""Rows that stand among the data but are none: summaries, and rows that were commented out."""

import re
from collections.abc import Callable
from functools import lru_cache

from epistemic.importers.evidence.numbers import is_number
from epistemic.importers.evidence.table import Table

_TOTALS = r"(grand |sub-?)?totals?|合计|总计"
_AVERAGES = r"(macro|micro|weighted|geo(metric)?)?[ -]?(mean|average|avg)|sum|overall|平均值?|média"
_SPREADS = r"median|std|stdev|std\.? ?dev|sd|sem|count"
_SUMMARY = re.compile(
    rf"(?:(?P<total>{_TOTALS})|(?P<average>{_AVERAGES})|(?P<setting>min|max|n)|{_SPREADS})\.?"
    r"(?: ?[(±/].*| (?:of|over|across) .*)?:?",
    re.IGNORECASE,
)
_summary_in = lru_cache(maxsize=4096)(_SUMMARY.fullmatch)
_SUMMARY_WORD = re.compile(rf"(?:{_TOTALS}|{_AVERAGES})\b", re.IGNORECASE)
_COMMENTED = re.compile(r"#(?![A-Z])")  # but not a spreadsheet's #N/A
_LABEL_COLUMNS = 3
_LONGEST_LABEL = 60
_MOST_WARNINGS = 5


class Sieve:
    """Goes down a table once. It names each row that it leaves out, and the first that it is unsure of."""

    def __init__(self, table: Table, is_bold: Callable[[int, int], bool]) -> None:
        self._table, self._is_bold = table, is_bold
        self._first: list[str] = []
        self._summing_up = False
        self._doubted: set[str] = set()

    def is_aside(self, line: int, cells: list[str]) -> bool:
        label = cells[0] or next(filter(None, cells), "")
        if label.startswith(("#", "~~")) and not (self._first and self._first[0].startswith(label[0])):
            if _COMMENTED.match(cells[0]) and self._among_numbers(0):
                self._table.remark("comment-row", "this row is commented out.", line, "note")
                return True
            self._doubt(label, line)
        start = cells.index(label)
        for at in range(start, min(max(start + 1, _LABEL_COLUMNS), len(cells))):
            if cells[at][:1].isalpha() and self._sums_up(cells[at], line, at, leads=at == start):
                self._table.remark(
                    "summary-row", f"the {cells[at]} row is a summary, not data.", line, "note"
                )
                self._summing_up = True
                return True
        self._first, self._summing_up = self._first or cells, False
        return False

    def _sums_up(self, label: str, line: int, at: int, leads: bool) -> bool:
        """`mean` and `max` also name methods, so the label alone is not enough."""
        summary = _summary_in(label) if len(label) <= _LONGEST_LABEL else None
        if not summary:
            if leads and _SUMMARY_WORD.match(label) and (label[0].isupper() or self._is_bold(line, at)):
                self._doubt(label, line)  # Total cost, or Mean Teacher
            return False
        signs = (leads, self._summing_up, self._among_numbers(at))
        if summary["setting"]:  # the likeliest to be a value, so any one sign is too little
            return sum(signs) > 1
        if self._among_numbers(at) or self._is_bold(line, at):
            return True
        if leads and (self._summing_up or summary["total"]):
            return True
        if (summary["total"] or summary["average"]) and (leads or label[0].isupper()):
            self._doubt(label, line)
        return False

    def _among_numbers(self, at: int) -> bool:
        return bool(self._first) and is_number(self._first[at])

    def _doubt(self, label: str, line: int) -> None:
        if label not in self._doubted and len(self._doubted) < _MOST_WARNINGS:
            self._doubted.add(label)
            self._table.remark("summary-row", f"the {label[:_LONGEST_LABEL]} row is counted as data.", line)
