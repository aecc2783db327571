"""The store on PostgreSQL, for agents on many machines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, ClassVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from epistemic.model.diagnostics import EpistemicError
from epistemic.store.database import NUMERAL, Bind, Database, Parameters
from epistemic.store.postgres_search import SEARCH_COLUMNS, Search

_STORE_LOCK = 0x6570_6973  # any number that is ours alone
_WORTH_A_COPY = 200
_MOST_HELD = 50
_CHANGES = ("INSERT", "UPDATE", "DELETE")


@lru_cache(maxsize=512)
def _for_psycopg(sql: str) -> str:
    """Users' text is never in the SQL itself, so each `?` or `:name` outside quotes is a placeholder."""
    placeholders = re.compile(r"('[^']*')|\?|:(\w+)")
    return placeholders.sub(lambda m: m[1] or (f"%({m[2]})s" if m[2] else "%s"), sql.replace("%", "%%"))


def _connect(url: str) -> tuple[Any, str]:
    """A connection and a name for it. libpq's messages may quote the URL, so none is passed on unread."""
    hint = "Write postgresql://user:password@host/database, with any @ / ? % in the password percent-encoded."
    try:
        settings = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):
        settings = {"host": "@"}
    # A stray @ or / makes libpq take part of the password for the host, the port or the database.
    if any("@" in str(value) for key, value in settings.items() if key not in ("password", "user")):
        raise EpistemicError("store-error", "this PostgreSQL URL can't be read.", hint)
    port = f":{settings['port']}" if "port" in settings else ""
    location = f"postgresql://{settings.get('host', '')}{port}/{settings.get('dbname', '')}"
    defaults: dict[str, Any] = {} if "connect_timeout" in settings else {"connect_timeout": 10}
    try:
        connection = psycopg.connect(url, autocommit=True, client_encoding="utf8", **defaults)
        connection.prepared_max = 500
        connection.execute("SET jit = off")  # compiling takes longer than any of our queries
        return connection, location
    except psycopg.Error as error:
        reason = " ".join(str(error).split())
        if password := settings.get("password"):
            reason = reason.replace(str(password), "…")
        raise EpistemicError("store-error", f"{location}: {reason}") from None


class Postgres(Database):
    driver = "postgresql+psycopg"
    begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    # A write only looks rows up. A plan made while a table was small must not scan it once it has grown.
    begin_writing = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL enable_seqscan = off"
    functions: ClassVar[dict[str, str]] = {
        "fold": '(lower({0} COLLATE "default") COLLATE "C")',
        "contains": "(strpos({0}, {1}) > 0)",
        "number": "CAST(substring({0} FROM '("
        + NUMERAL.replace("{", "{{").replace("}", "}}")
        + ")') AS FLOAT)",
        "sqrt": "(SELECT sqrt(x) FROM (SELECT {0} AS x) AS argument WHERE x >= 0)",
        "log": "(SELECT ln(x) FROM (SELECT {0} AS x) AS argument WHERE x > 0)",
        "round": "CAST(round(CAST({0} AS NUMERIC), CAST(trunc({1}) AS INTEGER)) AS FLOAT)",
    }

    def __init__(self, url: str) -> None:
        super().__init__(*_connect(url), psycopg.Error)
        self._url = url
        self._search = Search()
        self._held: list[str] = []
        self._is_writing = False
        self._make_cursors()

    def run(self, sql: str, parameters: Parameters = ()) -> None:
        """Within a write, a change travels with the next question, or with the commit."""
        if self._is_writing and sql.startswith(_CHANGES) and len(self._held) < _MOST_HELD:
            with self._refusing():
                self._held.append(self._bound(sql, parameters))
        else:
            super().run(sql, parameters)

    def _begin(self, begin: str) -> None:
        self._held, self._is_writing = [], begin == self.begin_writing
        try:
            self.run(begin)
        except EpistemicError:
            if not self.connection.broken:
                raise
            # An agent's connection may have stood idle for hours. Nothing was under way on it.
            self.connection = _connect(self._url)[0]
            self._make_cursors()
            self.run(begin)

    def _ended(self) -> None:
        self._held, self._is_writing = [], False

    def _execute(self, sql: str, parameters: Parameters) -> list[Any]:
        if self._held:
            statements, self._held = [*self._held, self._bound(sql, parameters)], []
            cursor = self._cursor.execute(";\n".join(statements), prepare=False)
            while cursor.nextset():
                pass
        else:
            # A write repeats its statements. The best plan for a query or a search depends on its values.
            prepare = None if self._is_writing and parameters and " FROM search " not in sql else False
            cursor = self._cursor.execute(_for_psycopg(sql), parameters, prepare=prepare)
        return [] if cursor.rownumber is None else cursor.fetchall()

    def _bound(self, sql: str, parameters: Parameters) -> str:
        return self._binder.mogrify(_for_psycopg(sql), parameters)

    def _make_cursors(self) -> None:
        self._cursor: psycopg.Cursor[Any] = self.connection.cursor()
        self._binder = psycopg.ClientCursor(self.connection)

    def _execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.run(sql, row)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        listed, names = list(rows), ", ".join(columns)
        if len(listed) >= _WORTH_A_COPY:
            self.run("SELECT 1")  # takes along any changes that are held
            with (
                self._refusing(),
                self.connection.cursor().copy(f"COPY {table} ({names}) FROM STDIN") as copy,
            ):
                for row in listed:
                    copy.write_row(row)
            self._analyze_if_new(table, len(listed))
        elif listed:
            values = ", ".join([f"({', '.join('?' * len(columns))})"] * len(listed))
            self.run(f"INSERT INTO {table} ({names}) VALUES {values}", list(chain.from_iterable(listed)))

    def _analyze_if_new(self, table: str, added: int) -> None:
        """The rest of this transaction is planned before autovacuum sees these rows."""
        if self.value("SELECT reltuples FROM pg_class WHERE oid = CAST(? AS regclass)", (table,)) < added:
            self.run(f"ANALYZE {table}")

    def _refusal(self, error: Exception) -> EpistemicError:
        if isinstance(error, psycopg.errors.NumericValueOutOfRange):
            return EpistemicError("out-of-range", "a number here is too large or too small to work with.")
        return super()._refusal(error)

    def _was_interrupted(self, error: Exception) -> bool:
        return isinstance(error, psycopg.errors.QueryCanceled)

    def interrupt(self) -> None:
        self.connection.cancel_safe()

    def tables(self) -> set[str]:
        return set(self.column("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"))

    def lock_store(self) -> None:
        self.run("SELECT pg_advisory_xact_lock(?)", (_STORE_LOCK,))

    def lock_ara(self, name: str) -> None:
        self.run("SELECT 1 FROM ara WHERE name = ? FOR UPDATE", (name,))

    def among(self, column: str, values: Iterable[int] | Iterable[str], bind: Bind) -> str:
        listed = list(values)
        if not listed:
            return "FALSE"
        return (
            f"{column} = ANY(CAST({bind(listed)} AS {'TEXT' if isinstance(listed[0], str) else 'BIGINT'}[]))"
        )

    def ranked(self, ranks: Mapping[int, int], bind: Bind) -> str:
        serials, values = (f"CAST({bind(list(part))} AS BIGINT[])" for part in (ranks, ranks.values()))
        return f"SELECT * FROM unnest({serials}, {values}) AS given (serial, rank)"

    def json_text(self, column: str, name: str, bind: Bind) -> str:
        return f"(CAST({column} AS json) ->> CAST({bind(name)} AS TEXT))"

    def json_names(self, column: str) -> str:
        return f"json_each(CAST({column} AS json)) AS member"

    def matching(self, phrases: Sequence[str], substrings: Sequence[str], bind: Bind, *, every: bool) -> str:
        return self._search.matching(phrases, substrings, bind, every=every)

    def index_text(self, ara: str, texts: Iterable[tuple[int, str, str]]) -> None:
        self.insert("search", SEARCH_COLUMNS, self._search.rows(ara, list(texts)))

    def unindex_text(self, ara: str, serials: Sequence[int]) -> None:
        self.run(
            "DELETE FROM search WHERE ara = ? AND serial = ANY(CAST(? AS BIGINT[]))", (ara, list(serials))
        )
