"""Rows that stand among the data but are none: summaries, and rows that were commented out."""

import re
from collections.abc import Callable
from functools import lru_cache

from epistemic.importers.evidence.cell_types import CellType, cell_type_of
from epistemic.importers.evidence.table import Table

_TOTALS = r"(grand |sub-?)?totals?|合计|总计"
_AVERAGES = r"(macro|micro|weighted|geo(metric)?)?[ -]?(mean|average|avg)|sum|overall|平均值?|média"
_SPREADS = r"median|std|stdev|std\.? ?dev|sd|sem|count"
_SUMMARY = re.compile(
    rf"(?:(?P<total>{_TOTALS})|(?P<average>{_AVERAGES})|(?P<setting>min|max|n(?!/))|{_SPREADS})\.?"
    r"(?: ?[(±/].*| (?:of|over|across) .*)?:?",
    re.IGNORECASE,
)
_summary_in = lru_cache(maxsize=4096)(_SUMMARY.fullmatch)
_INITIALS = frozenset("tgsmwaocnTGSMWAOCN合总平")  # of those words: a quick look that most cells fail
_SUMMARY_WORD = re.compile(rf"(?:{_TOTALS}|{_AVERAGES})\b", re.IGNORECASE)
_COMMENTED = re.compile(r"#(?![A-Z])")  # but not a spreadsheet's #N/A
_NAME = re.compile(r"(?!(?:over)?all\b)[^\W\d]", re.IGNORECASE)  # unlike `All`, a dash or a row's number
_WAYS_TO_COMBINE = re.compile(r"pooling|aggregat(ion|or)|reduction|fusion|readout", re.IGNORECASE)
_LABEL_COLUMNS = 3
_OPENING_ROWS = 10
_MOST_NAMES = 10_000
_LONGEST_LABEL = 60
_MOST_WARNINGS = 5


class RowFilter:
    """Goes down a table once. It names each row that it leaves out, and the first that it is unsure of."""

    def __init__(self, table: Table, is_bold: Callable[[int, int], bool]) -> None:
        self._table, self._is_bold = table, is_bold
        self._opening: list[list[str]] = []
        self._names: set[str] = set()
        self._summing_up = False
        self._doubted: set[str] = set()

    def is_not_data(self, line: int, cells: list[str]) -> bool:
        label = cells[0] or next(filter(None, cells), "")
        if label.startswith(("#", "~~")) and not (self._opening and self._opening[0][0].startswith(label[0])):
            if _COMMENTED.match(cells[0]) and self._among_numbers(0) and self._table.suffix != ".md":
                self._table.warn("comment-row", "this row is commented out.", line, "note")
                return True
            self._doubt(label, line)
        start = cells.index(label)
        for at, cell in enumerate(cells[start:_LABEL_COLUMNS] or [label], start):
            if cell[:1] in _INITIALS and self._sums_up(cells, line, at, start):
                self._table.warn("summary-row", f"the {cell} row is a summary, not data.", line, "note")
                self._summing_up = bool(self._opening)
                return True
        if len(self._names) == _MOST_NAMES:
            self._names.clear()
        self._names.add(label)
        if len(self._opening) < _OPENING_ROWS:
            self._opening.append(cells)
        self._summing_up = False
        return False

    def _sums_up(self, cells: list[str], line: int, at: int, start: int) -> bool:
        """`mean` and `max` also name methods, so the label alone is not enough."""
        label, leads = cells[at], at == start
        summary = _summary_in(label) if len(label) <= _LONGEST_LABEL else None
        if not summary:
            if leads and _SUMMARY_WORD.match(label) and (label[0].isupper() or self._is_bold(line, at)):
                self._doubt(label, line)  # Total cost, or Mean Teacher
            return False
        marked = self._among_numbers(at) or self._is_bold(line, at)
        has_own_name = not leads and _NAME.match(cells[start]) and cells[start] not in self._names
        if marked and not summary["total"] and (has_own_name or self._names_methods(at)):
            self._doubt(label, line)  # it has no rows to sum up, or is the best of an ablation
            return False
        signs = (leads, self._summing_up, self._among_numbers(at))
        if summary["setting"]:  # the likeliest to be a value, so any one sign is too little
            return sum(signs) > 1
        if marked or (leads and (self._summing_up or summary["total"])):
            return True
        if (summary["total"] or summary["average"]) and (leads or label[0].isupper()):
            self._doubt(label, line)
        return False

    def _among_numbers(self, at: int) -> bool:
        """The column's first value is a number."""
        return (
            next(filter(None, (cell_type_of(cells[at]) for cells in self._opening)), None) is CellType.NUMBER
        )

    def _names_methods(self, at: int) -> bool:
        return bool(_WAYS_TO_COMBINE.search(self._table.columns[at])) and not self._among_numbers(at)

    def _doubt(self, label: str, line: int) -> None:
        if label not in self._doubted and len(self._doubted) < _MOST_WARNINGS:
            self._doubted.add(label)
            self._table.warn("summary-row", f"the {label[:_LONGEST_LABEL]} row is counted as data.", line)
