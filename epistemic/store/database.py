"""A connection, and the few pieces of SQL on which SQLite and PostgreSQL differ.

Statements are plain parameterized text (`?` or `:name`), so that a query needs only the driver.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, TypeAlias

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import one_line
from epistemic.model.upstream_names import KEY_SEPARATOR, is_pin_key

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]
Bind: TypeAlias = Callable[[Any], str]
"""Takes a value and gives the placeholder that stands for it."""

LAST_CHARACTER = chr(0x10FFFF)
"""Appended to a prefix, it sorts after all the texts that start with that prefix."""
NUMERAL = r"^\s*[-+]?([0-9]{1,99}(\.[0-9]{0,99})?|\.[0-9]{1,99})([eE][-+]?[0-9]{1,2})?\s*$"


class Bindings(dict[str, Any]):
    """The parameters of a statement under construction."""

    def __call__(self, value: Any) -> str:
        name = f"p{len(self)}"
        self[name] = value
        return f":{name}"


class Database(ABC):
    driver: ClassVar[str]
    begin_reading: ClassVar[str]
    begin_writing: ClassVar[str]
    functions: ClassVar[dict[str, str]]
    """SQL templates over `{0}` and `{1}`, with the same meaning on every engine."""

    def __init__(self, connection: Any, location: str, error: type[Exception]) -> None:
        self.connection = connection
        self.location = location
        """Fit to print: it holds no password."""
        self.trace: list[tuple[str, Parameters]] | None = None
        self.is_outdated = False
        """It has an earlier format and could not be upgraded, so it has no links between ARAs."""
        self.was_upgraded: Callable[[], bool] = lambda: False
        """Each transaction asks this while it is outdated, or a write would leave new columns empty."""
        self._error = error
        self._in_transaction = False
        self._after_commit: list[Callable[[], None]] = []

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        if self.trace is not None:
            self.trace.append((sql, parameters))
        try:
            return self._execute(sql, parameters)
        except self._error as error:
            raise self._refusal(error) from error

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def columns(self, columns: Sequence[str], source: str, parameters: Parameters) -> list[list[Any]]:
        """The integers or text that `SELECT columns source` gives, a list for each column, in any order."""
        rows = self.rows(f"SELECT {', '.join(columns)} {source}", parameters)
        return [[row[at] for row in rows] for at in range(len(columns))]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def run(self, sql: str, parameters: Parameters = ()) -> None:
        self.rows(sql, parameters)

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._refusing():
            self._execute_many(sql, rows)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        self.run_many(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})", rows
        )

    @contextmanager
    def transaction(self, begin: str) -> Iterator[None]:
        """A transaction. If one is open already, this joins it."""
        if self._in_transaction:
            yield
            return
        try:
            self._in_transaction = True
            self._begin(begin)
            self.is_outdated = self.is_outdated and not self.was_upgraded()
            yield
            self.run("COMMIT")
        except BaseException:
            with suppress(self._error):
                self.connection.rollback()
            raise
        finally:
            self._in_transaction = False
            self._ended()
            callbacks, self._after_commit = self._after_commit, []
        for callback in callbacks:
            callback()

    @contextmanager
    def sparing_memory(self, size: int = 0) -> Iterator[None]:
        """For work that passes over many rows once, and so gains little by keeping them.

        `size` is the bytes of text that it stores, since the indexes that it fills grow with that.
        """
        yield

    def afterwards(self, callback: Callable[[], None]) -> None:
        """Runs the callback after this transaction commits, so that a read can be followed by a write."""
        self._after_commit.append(callback)

    def reading(self) -> Any:
        """One consistent snapshot."""
        return self.transaction(self.begin_reading)

    def writing(self) -> Any:
        return self.transaction(self.begin_writing)

    def ara_names(self, *, pins: bool = False) -> list[str]:
        """The names of the store's ARAs or, with `pins`, the keys of those that they pin."""
        (names,) = self.columns(["name"], "FROM ara", ())
        return sorted(name for name in names if is_pin_key(name) == pins)

    def has_ara(self, name: str) -> bool:
        return self.value("SELECT 1 FROM ara WHERE name = ?", (name,)) is not None

    def pin_keys(self, ara: str, *, nested: bool = True) -> list[str]:
        """The keys of the ARAs that this one pins and, with `nested`, of those that they pin."""
        start = ara + KEY_SEPARATOR
        sql = "SELECT name FROM ara WHERE name > ? AND name < ? ORDER BY name"
        keys = self.column(sql, (start, start + LAST_CHARACTER))
        return [key for key in keys if nested or not is_pin_key(key[len(start) :])]

    def set_stamp(self, ara: str, path: str, digest: str | None, stamp: str | None) -> None:
        """Notes which version of a folder's file the store holds."""
        self.run(
            "UPDATE file SET digest = ?, stamp = ? WHERE ara = ? AND path = ?", (digest, stamp, ara, path)
        )

    def set_digest(self, ara: str, path: str, digest: str) -> None:
        self.run("UPDATE file SET digest = ? WHERE ara = ? AND path = ?", (digest, ara, path))

    def call(self, function: str, *arguments: str) -> str:
        return self.functions[function].format(*arguments)

    def close(self) -> None:
        self.connection.close()

    def _begin(self, begin: str) -> None:
        self.run(begin)

    def _ended(self) -> None:  # noqa: B027
        """Called after each transaction, however it ends."""

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except self._error as error:
            raise self._refusal(error) from error

    def _refusal(self, error: Exception) -> EpistemicError:
        if self._was_interrupted(error):
            return EpistemicError("cancelled", "the query was cancelled.")
        return EpistemicError("store-error", f"{self.location}: {one_line(str(error))}.")

    @abstractmethod
    def _execute(self, sql: str, parameters: Parameters) -> list[Any]: ...

    @abstractmethod
    def _execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    @abstractmethod
    def _was_interrupted(self, error: Exception) -> bool: ...

    @abstractmethod
    def interrupt(self) -> None:
        """Cancels the running statement, from any thread."""

    @abstractmethod
    def tables(self) -> set[str]: ...

    @abstractmethod
    def lock_store(self) -> None:
        """Keeps other writers from adding an ARA or a table until this transaction ends."""

    @abstractmethod
    def lock_ara(self, name: str) -> None:
        """Keeps other writers out of one ARA until this transaction ends."""

    @abstractmethod
    def among(self, column: str, values: Iterable[int] | Iterable[str], bind: Bind) -> str:
        """`column IN values`, as one parameter however many there are."""

    @abstractmethod
    def rows_among(self, table: str, column: str, serials: Collection[int], bind: Bind) -> str:
        """The FROM and WHERE for a table's rows that have one of these serials, which are distinct."""

    @abstractmethod
    def ranked(self, ranks: Mapping[int, int], bind: Bind) -> str:
        """A query for the rows (serial, rank)."""

    @abstractmethod
    def json_text(self, column: str, name: str, bind: Bind) -> str:
        """One member of a JSON object, as text."""

    @abstractmethod
    def json_names(self, column: str) -> str:
        """A table `member`, to join to, with a `key` for each member of a JSON object."""

    @abstractmethod
    def matching(self, phrases: Sequence[str], substrings: Sequence[str], bind: Bind, *, every: bool) -> str:
        """A query for the (serial, rank) of entries with `every` phrase, or with any; best is lowest."""

    def holding(self, word: str, bind: Bind) -> str:
        """A query for the serial of each entry with this word, where no rank is wanted."""
        return self.matching([word], [], bind, every=True)

    @abstractmethod
    def index_text(self, ara: str, texts: Iterable[tuple[int, str, str]]) -> None:
        """Adds (serial, title, body) to the text index."""

    @abstractmethod
    def indexed_texts(self, serials: Iterable[int]) -> dict[int, str]:
        """What the text index holds for these entries: the title, a space and the body."""

    @abstractmethod
    def unindex_text(self, ara: str, serials: Sequence[int]) -> None: ...
