"""A tracker as a table: a row for each run, or a row for each run and step."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, TextIO

from epistemic.importers.evidence.cell_types import TypedColumn
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.json_records import MAX_COLUMNS
from epistemic.importers.evidence.number_formats import is_number
from epistemic.importers.evidence.row_places import Place
from epistemic.importers.evidence.table import SAMPLE_ROWS, Table, cell_text, column_key, select_cells
from epistemic.importers.evidence.trackers.runs import Run, RunReader

RUN, STEP = "run", "step"
_RESERVED = (RUN, STEP, "state")  # a parameter or metric of such a name goes by its full name
_MOST_WARNINGS = 5
_BYTES_IN_A_CELL = 8


def names_a_step(names: Iterable[str]) -> bool:
    """Whether a clause with these columns is about steps. `_step` is W&B's name for them."""
    return any(column_key(name) in (STEP, "_step") for name in names)


class RunTable(Table):
    """A row for each run, with its parameters and the last value of each metric."""

    suffix = ".jsonl"  # the format in which its rows are kept

    def __init__(self, database: DuckDB, file: str, path: str, read: RunReader) -> None:
        super().__init__(database, file, path)
        self._runs = self._read(read)
        names = Counter(run.name for run in self._runs)
        for run in self._runs:
            if names[run.name] > 1:  # `per run` must not merge them
                run.name = f"{run.name} ({run.id[:8]})"
        for run in [run for run in self._runs if run.warnings][:_MOST_WARNINGS]:
            for code, message in run.warnings:
                self.warn(code, f"in run {run.name}, {message}")
        self._records = [self._record_of(run) for run in self._runs]
        self._name_columns(dict.fromkeys(name for record in self._records for name in record))

    def _read(self, read: RunReader) -> list[Run]:
        return list(read(False))

    def _record_of(self, run: Run) -> dict[str, Any]:
        """Its values under their full names."""
        params = {f"params.{name}": value for name, value in run.params.items()}
        metrics = {f"metrics.{name}": value for name, value in run.metrics.items()}
        return {RUN: run.name, **run.facts, **params, **metrics}

    def _name_columns(self, full_names: Collection[str]) -> None:
        """A column goes by its short name, unless another has the same one."""
        if len(full_names) > MAX_COLUMNS:
            raise self.refusal("too-large", f"a table may have up to {MAX_COLUMNS:,} columns.")
        logged = {
            name: name.partition(".")[2] for name in full_names if name.startswith(("params.", "metrics."))
        }
        uses = Counter(
            [*logged.values(), *(name for name in _RESERVED if name in full_names or name == STEP)]
        )
        self._full_names: dict[str, str] = {}
        self._by_full_name: dict[str, list[str]] = {}
        for name in full_names:
            if name in logged:
                column = (
                    logged[name] if uses[logged[name]] == 1 and column_key(logged[name]) != STEP else name
                )
            else:  # what the user logged as `experiment` or `group` is likelier meant than the tracker's
                column = f"run.{name}" if uses[name] and name not in _RESERVED else name
            self._full_names[column] = name
            self._by_full_name.setdefault(column_key(name), []).append(column)
            values = [record[name] for record in self._records if name in record]
            if any(isinstance(value, str) and not is_number(value) for value in values[:SAMPLE_ROWS]):
                self.textual.add(column)
            if any(isinstance(value, list | dict) for value in values):
                self.nested.add(column)
        self.columns = list(self._full_names)
        self._renamed = {name: column for column, name in self._full_names.items() if column == f"run.{name}"}
        self.textual.add(RUN)

    def columns_with_short_name(self, name: str) -> list[str]:
        if column_key(name) == STEP:
            return []  # so that a clause that names it gets the table of steps
        found = super().columns_with_short_name(name)
        return found or self._by_full_name.get(column_key(name), [])

    def column(self, name: str) -> str:
        column = super().column(name)
        if column in _RESERVED and column not in self.columns_no_clause_names:
            for other in Table.columns_with_short_name(self, column):
                self.warn(
                    "similar-columns", f"{column} is the tracker's own. The one that you logged is {other}."
                )
        return column

    @property
    def size_in_bytes(self) -> int:
        return _BYTES_IN_A_CELL * len(self._runs) * len(self.columns)

    def cells(self, wanted: Sequence[TypedColumn]) -> str:
        values = [self._run_values(self.column(each.column)) for each in wanted]
        return self.database.stage(
            ([each[n] for each in values] for n in range(len(self._runs))), len(wanted)
        )

    def places(self, rows: Collection[int]) -> dict[int, Place]:
        return {row: Place(self.file, row + 1, self._runs[row].name) for row in rows}

    def first_values(self, column: str) -> list[str]:
        return list(filter(None, self._run_values(column)))[:SAMPLE_ROWS]

    def write_rows(self, out: TextIO) -> None:
        """As JSON Lines, in which each row is on the line that its `Place` gives."""
        out.writelines(map(self._json_line, self._records))

    def _json_line(self, record: dict[str, Any]) -> str:
        """A column of the tracker's that gave way to a logged one is `run.experiment` here too."""
        named = {self._renamed.get(name, name): value for name, value in record.items()}
        return json.dumps(named, ensure_ascii=False) + "\n"

    def _run_values(self, column: str) -> list[str]:
        return [cell_text(record.get(self._full_names[column])) for record in self._records]


class StepTable(RunTable):
    """A row for each run and step. Parameters, and metrics that have no steps, repeat on every row."""

    suffix = ".steps.jsonl"

    def _read(self, read: RunReader) -> list[Run]:
        """The points go to DuckDB a run at a time, so that Python never holds them all."""
        runs: list[Run] = []
        metrics: dict[str, int] = {}

        def points() -> Iterator[tuple[int, int, int, object]]:
            for number, run in enumerate(read(True)):
                runs.append(run)
                for metric, step, value in run.points:
                    text = value if isinstance(value, float) else cell_text(value)
                    yield number, step, metrics.setdefault(metric, len(metrics)), text
                run.points = []

        staged = self.database.stage(points(), 4)
        self._metrics = {f"metrics.{name}": number for name, number in metrics.items()}
        self._points, self._steps = self.database.fresh_name("points"), self.database.fresh_name("steps")
        self.database.rows(
            f"CREATE TABLE {self._points} AS "
            "SELECT c0::INTEGER AS run, c1::BIGINT AS step, c2::INTEGER AS metric, c3 AS value "
            f"FROM ({staged}); "
            f"CREATE TABLE {self._steps} AS SELECT DISTINCT run, step FROM {self._points} ORDER BY run, step"
        )
        return runs

    def _record_of(self, run: Run) -> dict[str, Any]:
        record = super()._record_of(run)
        return {RUN: run.name, STEP: None} | {k: v for k, v in record.items() if k not in self._metrics}

    def _name_columns(self, full_names: Collection[str]) -> None:
        super()._name_columns(dict.fromkeys((RUN, STEP, *full_names, *self._metrics)))

    def columns_with_short_name(self, name: str) -> list[str]:
        return [STEP] if names_a_step([name]) else super().columns_with_short_name(name)

    @property
    def size_in_bytes(self) -> int:
        (rows,) = self.database.row(f"SELECT count(*) FROM {self._steps}")
        return int(_BYTES_IN_A_CELL * rows * len(self.columns))

    def cells(self, wanted: Sequence[TypedColumn]) -> str:
        columns = [self.column(each.column) for each in wanted]
        for column in set(columns) - self.columns_no_clause_names:
            self._warn_of_repeated_steps(column)
        cells = select_cells(map(self._cell, columns))
        return f"{cells} FROM {self._points} GROUP BY run, step ORDER BY run, step"

    def places(self, rows: Collection[int]) -> dict[int, Place]:
        listed = ", ".join(map(str, (-1, *rows)))
        found = self.database.rows(f"SELECT rowid, run, step FROM {self._steps} WHERE rowid IN ({listed})")
        return {row: Place(self.file, row + 1, self._runs[run].name, step) for row, run, step in found}

    def first_values(self, column: str) -> list[str]:
        if column == STEP:
            query = f"SELECT step FROM {self._steps}"
        elif (metric := self._metric_number(column)) is not None:
            query = f"SELECT value FROM {self._points} WHERE metric = {metric} AND value != ''"
        else:
            return super().first_values(column)
        return [str(value) for (value,) in self.database.rows(f"{query} LIMIT {SAMPLE_ROWS}")]

    def write_rows(self, out: TextIO) -> None:
        names = list(self._metrics)
        points = self.database.stream(f"SELECT * FROM {self._points} ORDER BY run, step, rowid")
        for (run, step), logged in groupby(points, key=lambda point: point[:2]):
            values = {names[metric]: _number_or_text(value) for *_, metric, value in logged}
            out.write(self._json_line(self._records[run] | {STEP: step} | values))

    def _metric_number(self, column: str) -> int | None:
        return self._metrics.get(self._full_names[column])

    def _cell(self, column: str) -> str:
        if column == STEP:
            return "step::VARCHAR"
        if (metric := self._metric_number(column)) is not None:
            return f"arg_max(value, rowid) FILTER (metric = {metric})"
        return f"({self.database.text(tuple(self._run_values(column)))}::VARCHAR[])[run + 1]"

    def _warn_of_repeated_steps(self, column: str) -> None:
        if (metric := self._metric_number(column)) is None:
            return
        for run, step, count in self.database.rows(
            f"SELECT run, step, count(*) OVER () FROM {self._points} WHERE metric = {metric} "
            "GROUP BY run, step HAVING min(value) != max(value) ORDER BY run, step LIMIT 1"
        ):
            others = f", and at {count - 1:,} more" * (count > 1)
            where = f"step {step} of run {self._runs[run].name}{others}"
            self.warn("repeated-step", f"{column} has several values at {where}. The last one logged counts.")


def _number_or_text(cell: str | None) -> object:
    try:
        return int(cell) if cell and cell.isdigit() else float(cell) if cell else None
    except ValueError:
        return cell
