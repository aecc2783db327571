"""The store on SQLite."""

import json
import re
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, ClassVar

from epistemic.export.ownership import give_to_folder_owner
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language.functions import FUNCTIONS
from epistemic.store.database import NUMERAL, Bind, Bindings, Database, Parameters

_PATIENCE = 120  # seconds to wait for another writer
_CACHE, _SMALL_CACHE = 2**18, 2**13  # KiB, taken only as pages are read
_BATCH = 2000
_MANY = 1000


def _number(text: Any) -> float | None:
    return float(text) if text is not None and re.match(NUMERAL, str(text)) else None


def _partial(function: Callable[..., Any]) -> Callable[..., Any]:
    """Missing in, or no answer, is missing out."""

    def call(*arguments: Any) -> Any:
        try:
            return None if None in arguments else function(*arguments)
        except (ValueError, ArithmeticError):
            return None

    return call


def _functions() -> dict[str, Callable[..., Any]]:
    """SQLite's own `lower` knows only ASCII, and its maths functions are left out of some builds."""
    language = {
        f"expression_{name}": _partial(each.python) for name, each in FUNCTIONS.items() if each.python
    }
    return {"fold": _partial(str.lower), "number": _number, **language}


def _require_features() -> None:
    """Python uses whichever SQLite it was built with."""
    hint = "Use a Python with a newer SQLite, such as one from python.org, uv or conda-forge."
    if sqlite3.sqlite_version_info < (3, 35):
        message = f"epistemic needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}."
        raise EpistemicError("unsupported-sqlite", message, hint)
    with closing(sqlite3.connect(":memory:")) as probe:
        try:
            probe.execute("SELECT fts5_source_id(), json('1')")
        except sqlite3.OperationalError:
            message = "epistemic needs SQLite's FTS5 and JSON extensions, and this Python's SQLite lacks one."
            raise EpistemicError("unsupported-sqlite", message, hint) from None


class SQLite(Database):
    driver = "sqlite"
    begin_reading = "BEGIN"
    begin_writing = (
        "BEGIN IMMEDIATE"  # a deferred one fails, without waiting, if another writer gets in first
    )
    functions: ClassVar[dict[str, str]] = {
        "fold": "fold({0})",
        "contains": "(instr({0}, {1}) > 0)",
        "number": "number({0})",
    }

    def __init__(self, path: str, *, durable: bool = True) -> None:
        _require_features()
        try:
            connection = sqlite3.connect(
                path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise EpistemicError(
                "store-error", f"{path}: {error}.", "Check that its folder exists."
            ) from None
        super().__init__(connection, path, sqlite3.Error)
        for name, function in _functions().items():
            connection.create_function(name, -1, function, deterministic=True)
        self.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self.run(f"PRAGMA cache_size = -{_CACHE}")
        if not self.value("PRAGMA page_count"):
            give_to_folder_owner(path)  # SQLite gives its log files the same owner
            self._use_write_ahead_log()

    def _use_write_ahead_log(self) -> None:
        """This one statement does not wait for a lock by itself."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                return self.run("PRAGMA journal_mode = WAL")
            except EpistemicError as error:
                if "locked" not in error.message or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def sparing_memory(self, size: int = 0) -> Iterator[None]:
        before = self.value("PRAGMA cache_size")
        self.run(f"PRAGMA cache_size = -{min(max(_SMALL_CACHE, size // 2 // 1024), _CACHE)}")
        try:
            yield
        finally:
            self.run(f"PRAGMA cache_size = {before}")

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Columns that hold nothing are left out, since the driver is slow to bind None."""
        rest = iter(rows)
        while batch := list(islice(rest, _BATCH)):
            by_column, nothing = zip(columns, zip(*batch, strict=True), strict=True), (None,) * len(batch)
            filled = {name: values for name, values in by_column if values != nothing}
            super().insert(table, list(filled), zip(*filled.values(), strict=True))

    def columns(self, columns: Sequence[str], source: str, parameters: Parameters) -> list[list[Any]]:
        """As JSON arrays, since the driver takes longer to hand a row over than SQLite does to find it."""
        arrays = ", ".join(f"json_group_array({column})" for column in columns)
        return list(map(json.loads, self.rows(f"SELECT {arrays} {source}", parameters)[0]))

    def _execute(self, sql: str, parameters: Parameters) -> list[Any]:
        return list(self.connection.execute(sql, parameters))

    def _execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self.connection.executemany(sql, rows)

    def _refusal(self, error: Exception) -> EpistemicError:
        if str(error).startswith(("parser stack overflow", "Expression tree is too large")):
            return EpistemicError("too-deep", "this nests deeper than SQLite can follow.", "Flatten it.")
        return super()._refusal(error)

    def _was_interrupted(self, error: Exception) -> bool:
        # Ctrl-C within one of our functions reaches us as a failure of that function.
        return str(error) in ("interrupted", "user-defined function raised exception")

    def interrupt(self) -> None:
        self.connection.interrupt()

    def tables(self) -> set[str]:
        return set(self.column("SELECT name FROM sqlite_master WHERE type = 'table'"))

    def lock_store(self) -> None:
        """A writer here already has the whole store to itself."""

    def lock_ara(self, name: str) -> None:
        """See `lock_store`."""

    def among(self, column: str, values: Iterable[int] | Iterable[str], bind: Bind) -> str:
        listed: list[Any] = list(values)
        if len(listed) > _MANY and isinstance(listed[0], int):
            span = range(min(listed), max(listed) + 1)
            if len(span) < 1.5 * len(listed):  # most of a run: to read it all beats looking each one up
                gaps = bind(json.dumps(sorted(set(span).difference(listed))))
                within = f"{column} BETWEEN {bind(span[0])} AND {bind(span[-1])}"
                return f"({within} AND {column} NOT IN (SELECT value FROM json_each({gaps})))"
        return f"{column} IN (SELECT value FROM json_each({bind(json.dumps(sorted(listed)))}))"

    def rows_among(self, table: str, column: str, serials: Collection[int], bind: Bind) -> str:
        """As a join, since for `IN` SQLite first builds an index of the list."""
        given = f"json_each({bind(json.dumps(sorted(serials)))}) AS given"
        return f"FROM {given} CROSS JOIN {table}\nWHERE {column} = given.value"

    def ranked(self, ranks: Mapping[int, int], bind: Bind) -> str:
        in_order = json.dumps({serial: ranks[serial] for serial in sorted(ranks)})  # neighbours share pages
        return f"SELECT CAST(key AS INTEGER) AS serial, value AS rank FROM json_each({bind(in_order)})"

    def json_text(self, column: str, name: str, bind: Bind) -> str:
        member = f"{column}, {bind('$.' + json.dumps(name, ensure_ascii=False))}"
        booleans = "WHEN 'true' THEN 'true' WHEN 'false' THEN 'false'"
        return f"CASE json_type({member}) {booleans} ELSE CAST(json_extract({member}) AS TEXT) END"

    def json_names(self, column: str) -> str:
        return f"json_each({column}) AS member"

    def matching(self, phrases: Sequence[str], substrings: Sequence[str], bind: Bind, *, every: bool) -> str:
        conditions = [f"instr(title || ' ' || body, {bind(text)}) > 0" for text in substrings]
        if phrases:
            quoted = (f'"{phrase}"' for phrase in phrases)
            conditions.insert(0, f"search MATCH {bind((' AND ' if every else ' OR ').join(quoted))}")
        rank = "rank" if phrases else "0"
        return f"SELECT rowid AS serial, {rank} AS rank FROM search WHERE {' AND '.join(conditions)}"

    def index_text(self, ara: str, texts: Iterable[tuple[int, str, str]]) -> None:
        self.insert("search", ("rowid", "title", "body"), texts)

    def indexed_texts(self, serials: Iterable[int]) -> dict[int, str]:
        bind = Bindings()
        among = self.among("rowid", serials, bind)
        return dict(self.rows(f"SELECT rowid, title || ' ' || body FROM search WHERE {among}", bind))

    def unindex_text(self, ara: str, serials: Sequence[int]) -> None:
        self.run_many("DELETE FROM search WHERE rowid = ?", ((serial,) for serial in serials))
