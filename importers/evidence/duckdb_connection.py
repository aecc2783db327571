"""A temporary DuckDB database, with a folder for scratch files and for what does not fit in memory."""

import csv
import glob
import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, Self

import duckdb
import duckdb.sqltypes

MEMORY_LIMIT = "1GB"
MAX_LINE_BYTES = 16 << 20
_BATCH_ROWS = 10_000
_MOST_THREADS = 8  # each holds read buffers, which count against the limit


class DuckDB:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="epistemic-")
        self._serial = itertools.count()
        self._variables: dict[str | tuple[str, ...], str] = {}
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "memory_limit": MEMORY_LIMIT,
                "threads": min(os.cpu_count() or 1, _MOST_THREADS),
                "temp_directory": os.path.join(self._folder.name, "spill"),
            }
        )
        self._connection.execute("SET TimeZone = 'UTC'")
        # This is only for `run_watched`. In Jupyter, DuckDB refuses it unless ipywidgets is installed.
        with suppress(duckdb.InvalidInputException):
            self._connection.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()
        self._folder.cleanup()

    def scratch_file(self) -> str:
        return os.path.join(self._folder.name, self.fresh_name("file"))

    def fresh_name(self, stem: str) -> str:
        return f"{stem}{next(self._serial)}"

    def text(self, value: str | tuple[str, ...]) -> str:
        """SQL that stands for a text, or a list of them. The text itself is bound, and is never SQL."""
        if value not in self._variables:
            name = self.fresh_name("text")
            bound = _storable(value) if isinstance(value, str) else list(map(_storable, value))
            self._connection.execute(f"SET VARIABLE {name} = ?", [bound])
            self._variables[value] = f"getvariable('{name}')"
        return self._variables[value]

    def text_columns(self, names: Sequence[str]) -> str:
        """SQL for a reader's `columns` option, with each of these as text."""
        name = self.fresh_name("columns")
        self._connection.execute(f"SET VARIABLE {name} = ?", [dict.fromkeys(names, "VARCHAR")])
        return f"getvariable('{name}')"

    def path(self, path: str) -> str:
        """SQL for this one file, whatever its name: DuckDB takes any path for a pattern."""
        return self.text(glob.escape(os.path.abspath(path)))

    def stage(self, rows: Iterable[Iterable[object]], width: int) -> str:
        """SQL for rows that come from Python, in order, as the text columns `c0`, `c1`, … and one spare."""
        path = self.scratch_file()
        with open(path, "w", encoding="utf-8", errors="replace", newline="") as out:
            # The spare column keeps a row without values from being taken for a blank line.
            csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows((*row, ".") for row in rows)
        types = ", ".join(f"c{n}: 'VARCHAR'" for n in range(width + 1))
        return (
            f"SELECT * FROM read_csv({self.path(path)}, columns = {{{types}}}, "
            f"""auto_detect = false, header = false, delim = ',', quote = '"', escape = '"', """
            f"new_line = '\\n', max_line_size = {MAX_LINE_BYTES}, buffer_size = {MAX_LINE_BYTES * 2})"
        )

    def stream(self, sql: str) -> Iterator[tuple[Any, ...]]:
        """The rows of a query, a batch in memory at a time. No other query may run until they are read."""
        result = self._connection.execute(sql)
        while batch := result.fetchmany(_BATCH_ROWS):
            yield from batch

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql).fetchall()

    def row(self, sql: str) -> tuple[Any, ...]:
        return self.rows(sql)[0]

    def types(self, sql: str) -> list[duckdb.sqltypes.DuckDBPyType]:
        return self._connection.sql(sql).types

    def run_watched(self, sql: str, watch: Callable[[float], None]) -> tuple[Any, ...]:
        """Runs a long statement, telling `watch` now and then what share of it is done."""
        with ThreadPoolExecutor(1) as worker:
            result = worker.submit(self.row, sql)
            try:
                while wait([result], timeout=0.1).not_done:
                    watch(max(self._connection.query_progress(), 0) / 100)
            except BaseException:
                self._connection.interrupt()
                raise
            return result.result()


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
