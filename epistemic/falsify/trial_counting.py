"""Counts a compiled clause's trials, and picks the first that failed, passed or were undecided."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.group_sql import GroupSql
from epistemic.falsify.verdicts import Example, Tally
from epistemic.importers.evidence.cell_types import CellType, TypedColumn, cell_type_of
from epistemic.importers.evidence.number_formats import marks_that_fit
from epistemic.importers.evidence.row_places import Place
from epistemic.model.text import shortened
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse_column, unparse_value

FAILED = "inside AND trial AND outcome"
PASSED = "inside AND trial AND NOT outcome"
UNDECIDED = "undecided > 0"
_LONGEST_VALUE = 200


class Counts(NamedTuple):
    within: Tally
    outside: Tally
    undecided: int


class Trials:
    """A relation with a row for each possible trial: a row of evidence, or a group of them.

    It has `r`, `inside`, `trial`, `outcome`, `undecided`, `near_tie`, and the slots of the rows or of the
    groups' keys. `v0`, `v1`, … are the terms that are shown, and `measured0`, … those that are measured.
    """

    def __init__(self, compiled: CompiledClause, scope: str | None = None) -> None:
        self.compiled, self.evidence, self.database = compiled, compiled.evidence, compiled.evidence.database
        self._rows = self.evidence.rows(compiled.tables, compiled.looks_back)
        self.scope = scope or compiled.scope
        self.stages = GroupSql(compiled, self.scope)

    @cached_property
    def sql(self) -> str:
        """SQL for the relation. Unless the clause is plain, it is computed once and kept as a table."""
        return f"({self._select({})})" if self.compiled.is_plain else self._table({})

    def with_figures(self, figures: Mapping[str, str]) -> str:
        """SQL for the relation with these further columns, by name."""
        return f"({self.stages.with_overall(self._select(figures))})"

    def _table(self, figures: Mapping[str, str]) -> str:
        table = self.database.fresh_name("trials")
        self.database.rows(
            f"CREATE TABLE {table} AS {self.stages.with_overall(self._select(figures))} ORDER BY r"
        )
        return table

    def _select(self, figures: Mapping[str, str]) -> str:
        """`figures` are further columns, by name."""
        compiled = self.compiled
        columns = {"trial": compiled.trial, "outcome": compiled.outcome, **figures}
        columns["near_tie"] = " OR ".join(compiled.near_ties) or "false"
        columns |= {f"v{n}": sql for n, sql in enumerate(compiled.shown.values())}
        columns |= {f"measured{n}": sql for n, sql in enumerate(compiled.measured)}
        listed = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
        undecided = "((inside AND trial AND outcome) IS NULL)::INTEGER"
        if compiled.clause.is_aggregate:
            return f"SELECT *, greatest(gaps, {undecided}) AS undecided FROM {self.stages.groups(listed)}"
        return f"SELECT *, {undecided} AS undecided FROM (SELECT *, {listed} FROM {self.stages.scoped_rows})"

    def under(self, scope: s.Expression) -> "Trials":
        """The same trials in another scope, which may use only what is loaded."""
        return type(self)(self.compiled, self.compiled.scope_for(scope))

    def count(self) -> Counts:
        if self.compiled.is_plain:
            return count_together([self])[0]
        tallies = _tallies("inside", "trial", "outcome")
        return _counts(self.database.row(f"SELECT {tallies}, sum(undecided) FROM {self.sql}"))

    def any_in_scope(self) -> bool:
        rows = self.stages.scoped_rows
        return bool(self.database.rows(f"SELECT 1 FROM {rows} WHERE inside IS NOT false LIMIT 1"))

    def first(self, which: str, limit: int) -> list[Example]:
        labels = list(self.compiled.shown)
        shown = "".join(f", v{n}" for n in range(len(labels)))
        rows = self.database.rows(f"SELECT r{shown} FROM {self.sql} WHERE {which} LIMIT {limit}")
        if which == UNDECIDED and self.compiled.clause.is_aggregate:
            units = f"SELECT r FROM {self.stages.units()} WHERE gaps > 0 AND r IS NOT NULL"
            gaps = self.database.rows(self.stages.with_overall(f"{units} ORDER BY r LIMIT {limit}"))
            rows, labels = (gaps, []) if gaps else (rows, labels)
        places = self.evidence.places([row[0] for row in rows if row[0] is not None])
        header = (self.compiled.tables[0].file, 1)  # the place of a group that has no rows
        return [
            Example.at(places.get(r, Place(*header)), dict(zip(labels, map(as_json, values), strict=True)))
            for r, *values in rows
        ]

    def refuse_misreadings(self) -> None:
        """Raises at the first cell that is not what the clause takes it for, unless it is out of scope."""
        for reading, text in self.compiled.numbers_taken_for_text.items():
            hint = "Write the number without quotes, or use `contains` to look at its spelling."
            problem = f"a number, but the clause compares it with the text {unparse_value(text)}"
            self._refuse(reading, f"{self.evidence.slots[reading]} IS NOT NULL", problem, hint)
        for reading in self.compiled.readings:
            if reading in self.evidence.with_unparsable_cells:
                hint = "Mend the cell, or leave its row out with Holds when."
                problem = f"not {reading.kind}"
                self._refuse(
                    reading,
                    f"{self.evidence.is_unparsable(reading)} AND {self.compiled.scope} IS NOT false",
                    problem,
                    hint,
                )

    def _refuse(self, reading: TypedColumn, where: str, problem: str, hint: str) -> None:
        for (row,) in self.database.rows(f"SELECT r FROM {self._rows} WHERE {where} LIMIT 1"):
            code, cell = "type-mismatch", self.evidence.as_written(row, reading.column)
            if reading.kind is CellType.DATE:
                hint = "Write dates year first, as 2026-03-09, so that day and month can't be confused."
            elif cell.startswith(("[", "{")):
                hint = "A row is a record with one value for each key. In pandas, save with orient='records'."
            elif reading.kind is CellType.TRUTH and cell_type_of(cell) is CellType.NUMBER:
                hint = f"Compare it with something, as in {unparse_column(reading.column)} > 0."
            elif reading.kind is CellType.NUMBER and cell.endswith("%"):
                hint = "It could be a share or a percentage: save it without the sign."
            elif reading.kind is CellType.NUMBER and len(marks_that_fit(cell)) == 2:
                code, problem = "ambiguous-number", "a number that could be read two ways"
                hint = "In CSV, TSV and markdown, --decimal point or --decimal comma settles it."
            message = (
                f"{unparse_column(reading.column)} is {unparse_value(as_json(cell))}, which is {problem}."
            )
            raise self.evidence.places([row])[row].error(code, message, hint)


def count_together(batch: Sequence[Trials]) -> list[Counts]:
    """Counts row clauses that run on the same tables, in one pass."""
    evidence, tables = batch[0].evidence, batch[0].compiled.tables
    rows = evidence.rows(tables, any(trials.compiled.looks_back for trials in batch))
    truths = ", ".join(
        f"{trials.scope} AS i{n}, {trials.compiled.trial} AS t{n}, {trials.compiled.outcome} AS o{n}"
        for n, trials in enumerate(batch)
    )
    figures = ", ".join(
        f"[{_tallies(inside, f't{n}', f'o{n}')}, count(*) - count({inside} AND t{n} AND o{n})]"
        for n, trials in enumerate(batch)
        for inside in ["true" if trials.scope == "true" else f"i{n}"]
    )
    at_risk = " WHERE t0 IS NOT false" * (len(batch) == 1)  # the other rows count for nothing
    return list(
        map(_counts, evidence.database.row(f"SELECT {figures} FROM (SELECT {truths} FROM {rows}){at_risk}"))
    )


def _tallies(inside: str, trial: str, outcome: str) -> str:
    """Failed and passed trials, within the scope and beyond it. `count_if` is far quicker than a FILTER."""
    sides, results = (inside, f"NOT {inside}"), (outcome, f"NOT {outcome}")
    return ", ".join(
        "0" if side == "NOT true" else f"count_if({side} AND {trial} AND {result})"
        for side in sides
        for result in results
    )


def _counts(figures: Sequence[int | None]) -> Counts:
    failed, passed, failed_beyond, passed_beyond, undecided = (figure or 0 for figure in figures)
    beyond = Tally(failed_beyond + passed_beyond, failed_beyond)
    return Counts(Tally(failed + passed, failed), beyond, undecided)


def as_json(value: Any) -> Any:
    if isinstance(value, float):
        if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    if isinstance(value, str):
        return shortened(value.removesuffix("T00:00:00.000000"), _LONGEST_VALUE)
    return value
