"""Detects summary rows and commented-out rows."""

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
MAY_BE_A_SUMMARY = rf"(?i)^(?:{_TOTALS}|{_AVERAGES}|{_SPREADS}|min|max|n)\b"
"""Matches every label that `RowFilter` would leave out or warn of as a summary. DuckDB can run it too."""
_summary_in = lru_cache(maxsize=4096)(_SUMMARY.fullmatch)
_INITIALS = frozenset("tgsmwaocnTGSMWAOCN合总平")  # of the words above: a quick first test
_SUMMARY_WORD = re.compile(rf"(?:{_TOTALS}|{_AVERAGES})\b", re.IGNORECASE)
_COMMENTED = re.compile(r"#(?![A-Z])")  # but not a spreadsheet's #N/A
_NAME = re.compile(r"(?!(?:over)?all\b)[^\W\d]", re.IGNORECASE)  # unlike `All`, a dash or a row's number
_WAYS_TO_COMBINE = re.compile(r"pooling|aggregat(ion|or)|reduction|fusion|readout", re.IGNORECASE)
LABEL_COLUMNS = 3
_FIRST_ROWS = 10
_MOST_NAMES = 10_000
_LONGEST_LABEL = 60
_MOST_WARNINGS = 5


class RowFilter:
    """Sees each row of a table once, in order. It notes the rows that it leaves out, and warns if unsure."""

    def __init__(self, table: Table, is_bold: Callable[[int, int], bool]) -> None:
        self._table, self._is_bold = table, is_bold
        self._first_rows: list[list[str]] = []
        self._names: set[str] = set()
        self._after_summary = False
        self._warned_labels: set[str] = set()

    def is_not_data(self, line: int, cells: list[str]) -> bool:
        label = cells[0] or next(filter(None, cells), "")
        if label.startswith(("#", "~~")) and not (
            self._first_rows and self._first_rows[0][0].startswith(label[0])
        ):
            if _COMMENTED.match(cells[0]) and self._is_numeric_column(0) and self._table.suffix != ".md":
                self._table.warn("comment-row", "this row is commented out.", line, "note")
                return True
            self._warn_counted(label, line)
        start = cells.index(label)
        for at, cell in enumerate(cells[start:LABEL_COLUMNS] or [label], start):
            if cell[:1] in _INITIALS and self._is_summary(cells, line, at, start):
                self._table.warn("summary-row", f"the {cell} row is a summary, not data.", line, "note")
                self._after_summary = bool(self._first_rows)
                return True
        if len(self._names) == _MOST_NAMES:
            self._names.clear()
        self._names.add(label)
        if len(self._first_rows) < _FIRST_ROWS:
            self._first_rows.append(cells)
        self._after_summary = False
        return False

    def _is_summary(self, cells: list[str], line: int, at: int, start: int) -> bool:
        """`mean` and `max` also name methods, so the label alone is not enough."""
        label, leads = cells[at], at == start
        summary = _summary_in(label) if len(label) <= _LONGEST_LABEL else None
        if not summary:
            if leads and _SUMMARY_WORD.match(label) and (label[0].isupper() or self._is_bold(line, at)):
                self._warn_counted(label, line)  # Total cost, or Mean Teacher
            return False
        marked = self._is_numeric_column(at) or self._is_bold(line, at)
        has_own_name = not leads and _NAME.match(cells[start]) and cells[start] not in self._names
        if marked and not summary["total"] and (has_own_name or self._names_methods(at)):
            self._warn_counted(label, line)  # it has no rows to sum up, or is the best of an ablation
            return False
        signs = (leads, self._after_summary, self._is_numeric_column(at))
        if summary["setting"]:  # `max` is often a setting, so it takes two signs
            return sum(signs) > 1
        if marked or (leads and (self._after_summary or summary["total"])):
            return True
        if (summary["total"] or summary["average"]) and (leads or label[0].isupper()):
            self._warn_counted(label, line)
        return False

    def _is_numeric_column(self, at: int) -> bool:
        """The column's first value is a number."""
        return (
            next(filter(None, (cell_type_of(cells[at]) for cells in self._first_rows)), None)
            is CellType.NUMBER
        )

    def _names_methods(self, at: int) -> bool:
        return bool(_WAYS_TO_COMBINE.search(self._table.columns[at])) and not self._is_numeric_column(at)

    def _warn_counted(self, label: str, line: int) -> None:
        if label not in self._warned_labels and len(self._warned_labels) < _MOST_WARNINGS:
            self._warned_labels.add(label)
            self._table.warn("summary-row", f"the {label[:_LONGEST_LABEL]} row is counted as data.", line)
