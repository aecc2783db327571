"""The evidence of one run in one DuckDB table, so that each file is parsed once for all clauses.

Only the columns that are asked for are loaded, each into a slot of the kind that it is asked for as.
A row's `t` is its table's number, and `r` its place in the evidence.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import duckdb

from epistemic.falsify.column_roles import is_repeat
from epistemic.falsify.settings import Progress
from epistemic.importers.evidence.cell_types import (
    SQL_TYPES,
    UNPARSABLE,
    CellType,
    TypedColumn,
    cell_type_of,
    read_as,
)
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.row_places import Place
from epistemic.importers.evidence.run_folders import JoinedTable
from epistemic.importers.evidence.table import Table, select_cells
from epistemic.model.diagnostics import EpistemicError

_EXACT_DIGITS = 15
# Padded times of day, and stamps that start with the year, are in order letter by letter.
_CLOCK = r"[0-2]\d:\d\d|\d\d:\d\d:\d\d(?:[.,]\d+)?"
_STAMP = r"(?:19|20)\d\d(?:[-_/][01]\d(?:[-_/]\d\d[-_:T\d]*)?|-?(?:Q\d|W\d\d)|\d{4}[-_T]\d{4,}Z?)"
_MEASURE = re.compile(rf"(?!(?:{_CLOCK}|{_STAMP})$)\W*\d")


class ColumnProfile(NamedTuple):
    """What a column's first values look like."""

    kinds: Counter[CellType]
    textual: bool
    long_digits: bool
    """It holds whole numbers that a double can't tell apart, such as ids."""
    measures: bool
    """Some of its text starts as a number does, as `900 ms` and `3.2 ± 0.1` do."""

    @property
    def usual(self) -> CellType | None:
        return max(CellType, key=self.kinds.__getitem__) if self.kinds else None

    @property
    def only(self) -> CellType:
        """The type that all its sampled values have, or else text. Values are told apart as this type."""
        return (
            (self.usual or CellType.TEXT) if len(self.kinds) == 1 and not self.long_digits else CellType.TEXT
        )


class EvidenceTable:
    def __init__(self, database: DuckDB, tables: Sequence[Table]) -> None:
        self.database = database
        self.numbers = {table: number for number, table in enumerate(tables)}
        self.slots: dict[TypedColumn, str] = {}
        self.wanted: dict[Table, dict[TypedColumn, None]] = {}
        self.faults: dict[Table, EpistemicError] = {}
        self.sizes: dict[Table, int] = {}
        self.with_unparsable_cells: set[TypedColumn] = set()
        self._starts: list[tuple[int, Table]] = []
        self._lags: dict[str, str] = {}
        self._profile_of = cache(_profile_of)

    # Before loading

    def profile(self, name: str, tables: Sequence[Table]) -> ColumnProfile:
        each = [self._profile_of(table, name) for table in tables]
        kinds = sum((profile.kinds for profile in each), Counter[CellType]())
        return ColumnProfile(
            kinds, *(any(flags) for flags in zip(*(profile[1:] for profile in each), strict=True))
        )

    def reading(
        self, name: str, kind: CellType, tables: Sequence[Table], spread: bool = False
    ) -> TypedColumn:
        """Asks for a column of these tables or, with `spread`, for the number after ± in it."""
        spellings = [table.column(name) for table in tables if table.spellings(name)]
        reading = TypedColumn(spellings[0] if len(set(spellings)) == 1 else name, kind, spread)
        if self.sizes and not all(reading in self.wanted[table] for table in tables):
            raise EpistemicError("not-computable", f"{name} was not read as {kind}.")
        self.slots.setdefault(reading, f"s{len(self.slots)}")
        for table in tables:
            self.wanted.setdefault(table, {})[reading] = None
        return reading

    def earlier(
        self,
        value: str,
        rows: int,
        keys: Sequence[str],
        along: str | None = None,
        tables: Sequence[Table] = (),
    ) -> str:
        """Asks for a value as it was some rows before under the same keys.

        The order is that of each table or, with `along`, that of this value over all of `tables`.
        """
        part = f"t IN ({', '.join(str(self.numbers[table]) for table in tables)})" if along else "t"
        order = f"{along}, rowid" if along else "rowid"
        window = f"lag({value}, {rows}) OVER (PARTITION BY {', '.join((part, *keys))} ORDER BY {order})"
        keyed = " AND ".join(f"{key} IS NOT NULL" for key in (*keys, along) if key) or "true"
        return self._lags.setdefault(f"CASE WHEN {keyed} THEN {window} END", f"p{len(self._lags)}")

    def load(self, progress: Progress, drop_repeated_rows: bool = False) -> None:
        slots = "".join(f", {slot} {SQL_TYPES[reading.kind]}" for reading, slot in self.slots.items())
        self.database.rows(f"CREATE TABLE evidence (t INTEGER{slots})")
        # A sweep has thousands of run folders of one row each, which are far quicker to insert together.
        runs = [table for table in self.wanted if isinstance(table, JoinedTable) and table.is_one_row]
        for _, alike in groupby(runs, key=lambda table: self.wanted[table]):
            self._insert_together(list(alike))
        for done, table in enumerate(self.wanted):
            if table in self.sizes or table in self.faults:
                continue

            def watch(share: float, done: int = done, file: str = table.file) -> None:
                progress(f"reading {file}", int((done + share) * 1000), len(self.wanted) * 1000)

            watch(0)
            try:
                (self.sizes[table],) = self._insert(table, watch)
            except EpistemicError as error:
                self.faults[table] = error
            except duckdb.Error as error:
                self.faults[table] = table.fault(str(error))
        tables = list(self.numbers)
        starts = self.database.rows("SELECT min(rowid), t FROM evidence GROUP BY t ORDER BY 1")
        self._starts = [(start, tables[number]) for start, number in starts]
        if drop_repeated_rows:
            self._drop_repeated_rows()
        if typed := [reading for reading in self.slots if reading.kind in UNPARSABLE]:
            tests = ", ".join(f"bool_or({self.is_unparsable(reading)})" for reading in typed)
            found = self.database.row(f"SELECT {tests} FROM evidence")
            self.with_unparsable_cells = {
                reading for reading, stray in zip(typed, found, strict=True) if stray
            }
        if self._lags:
            lags = ", ".join(f"{sql} AS {name}" for sql, name in self._lags.items())
            self.database.run_watched(
                f"CREATE TABLE earlier AS SELECT {lags} FROM evidence ORDER BY rowid",
                lambda share: progress("pairing each row with the one before", int(share * 1000), 1000),
            )

    def _insert(self, table: Table, watch: Callable[[float], None]) -> tuple[int]:
        try:
            return self.database.run_watched(self._insertion(table), watch)
        except duckdb.Error:
            if not table.switch_to_slower_reader():
                raise
            return self.database.run_watched(self._insertion(table), watch)

    def _insert_together(self, tables: Sequence[JoinedTable]) -> None:
        """Inserts tables of one row, of which the same columns are wanted."""
        wanted, rows = list(self.wanted[tables[0]]), []
        for table in tables:
            try:
                cells = [table.constant_cell(c) if table.spellings(c.column) else table.file for c in wanted]
                rows.append([*cells, self.numbers[table]])
                self.sizes[table] = 1
            except EpistemicError as error:
                self.faults[table] = error
        if rows:
            self.database.rows(
                self._insertion_of(wanted, self.database.stage(rows, len(wanted) + 1), f"c{len(wanted)}")
            )

    def _insertion(self, table: Table) -> str:
        own = [reading for reading in self.wanted[table] if table.spellings(reading.column)]
        file_names = [reading for reading in self.wanted[table] if reading not in own]
        cells = table.cells_with_plain_numbers(own)
        if file_names:
            values = [f"c{n}" for n in range(len(own))] + [self.database.text(table.file)] * len(file_names)
            cells = f"{select_cells(values)} FROM ({cells})"
        return self._insertion_of([*own, *file_names], cells, str(self.numbers[table]))

    def _insertion_of(self, wanted: Sequence[TypedColumn], cells: str, table_number: str) -> str:
        """`cells` is SQL for rows that have the text of these columns as `c0`, `c1`, …."""
        values = {self.slots[each]: read_as(each.kind, f"c{n}", f"n{n}") for n, each in enumerate(wanted)}
        numbers = "".join(f", TRY_CAST(c{n} AS DOUBLE) AS n{n}" for n in range(len(wanted)))
        return (
            f"INSERT INTO evidence ({', '.join(('t', *values))}) "
            f"SELECT {', '.join((table_number, *values.values()))} FROM (SELECT *{numbers} FROM ({cells}))"
        )

    # After loading

    def _drop_repeated_rows(self) -> None:
        """Of rows that are alike in the columns that all tables share, keeps as many as one table has.

        A run that is made again gives the same result in another time. So where a clause's column has a value
        that would hardly recur by chance, only the clause's columns and the seed need be alike.
        """
        shared = {
            reading: slot
            for reading, slot in self.slots.items()
            if all(
                reading in wanted and table.spellings(reading.column) for table, wanted in self.wanted.items()
            )
        }
        if not shared:
            return
        unnamed = {column for table in self.wanted for column in table.columns_no_clause_names}
        has_many_digits = " OR ".join(
            f"{slot} != round({slot}) AND printf('%.2e', {slot})::DOUBLE != printf('%.5e', {slot})::DOUBLE"
            for reading, slot in shared.items()
            if reading.kind is CellType.NUMBER and reading.column not in unnamed
        )
        columns = ", ".join(
            f"CASE WHEN ({has_many_digits}) IS NOT true THEN {slot} END"
            if has_many_digits and reading.column in unnamed and not is_repeat(reading.column)
            else slot
            for reading, slot in shared.items()
        )
        nth = f"SELECT rowid AS r, *, row_number() OVER (PARTITION BY t, {columns}) AS nth FROM evidence"
        later = f"row_number() OVER (PARTITION BY {columns}, nth ORDER BY t DESC) > 1"
        self.database.rows(f"DELETE FROM evidence WHERE rowid IN (SELECT r FROM ({nth}) QUALIFY {later})")

    def rows(self, tables: Sequence[Table], with_earlier: bool) -> str:
        """SQL for the rows of these tables, in order."""
        source = "(SELECT rowid AS r, * FROM evidence)" + " POSITIONAL JOIN earlier" * with_earlier
        numbers = ", ".join(str(self.numbers[table]) for table in tables)
        return f"(SELECT * FROM {source}{f' WHERE t IN ({numbers})' * (len(tables) < len(self.numbers))})"

    def is_unparsable(self, reading: TypedColumn) -> str:
        return f"{self.slots[reading]} = {UNPARSABLE[reading.kind]}"

    def places(self, rows: Collection[int]) -> dict[int, Place]:
        within: dict[Table, dict[int, int]] = {}
        for row in rows:
            table, position = self._locate(row)
            within.setdefault(table, {})[position] = row
        return {
            positions[position]: place
            for table, positions in within.items()
            for position, place in table.places(positions).items()
        }

    def first_row_of(self, table: Table) -> int:
        return next((start for start, each in self._starts if each is table), 0)

    def as_written(self, row: int, column: str) -> str:
        table, position = self._locate(row)
        if not table.spellings(column):
            return table.file
        cells = table.cells([TypedColumn(column, CellType.TEXT)])
        return str(self.database.row(f"SELECT c0 FROM ({cells}) LIMIT 1 OFFSET {position}")[0])

    def _locate(self, row: int) -> tuple[Table, int]:
        start, table = self._starts[bisect_right(self._starts, row, key=lambda each: each[0]) - 1]
        return table, row - start


def _profile_of(table: Table, name: str) -> ColumnProfile:
    if not table.spellings(name):
        return ColumnProfile(Counter([CellType.TEXT]), True, False, False)
    column = table.column(name)
    values, kinds = Counter(table.sample(column)), Counter[CellType]()
    for value, times in values.items():
        if kind := cell_type_of(value):
            kinds[kind] += times
    long_digits = any(len(value) > _EXACT_DIGITS and value.isdigit() for value in values)
    measures = CellType.TEXT in kinds and any(
        _MEASURE.match(v) and cell_type_of(v) is CellType.TEXT for v in values
    )
    return ColumnProfile(kinds, column in table.textual, long_digits, measures)
