"""The store on PostgreSQL, for agents on many machines."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, ClassVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import one_line
from epistemic.store.database import NUMERAL, Bind, Bindings, Database, Parameters
from epistemic.store.postgres_search import SEARCH_COLUMNS, TextSearch

# Compiling takes longer than any of our queries. A writer whose machine has vanished gives up its lock
# within a minute, and the others wait for one as long as they do on SQLite, unless the URL says otherwise.
_SETTINGS = """SET jit = off;
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SELECT set_config('lock_timeout', '120s', false) WHERE current_setting('lock_timeout') = '0'"""
_STORE_LOCK = 0x6570_6973  # any number that is ours alone
_WORTH_A_COPY = 200
_MOST_HELD = 50
_WRITES_BETWEEN_SIZE_CHECKS = 16
_TABLES_THAT_DOUBLED = """SELECT relname FROM pg_class
    WHERE oid = ANY(CAST(ARRAY['entry', 'chunk', 'reference', 'link', 'search', 'file'] AS regclass[]))
    AND pg_relation_size(oid) > 8192 * 2 * CAST(greatest(relpages, 1) AS BIGINT)"""
_CHANGES = ("INSERT", "UPDATE", "DELETE")
_as_json = json.JSONEncoder(ensure_ascii=False, default=lambda data: f"\\x{data.hex()}").encode


@lru_cache(maxsize=512)
def _for_psycopg(sql: str) -> str:
    """Users' text is never in the SQL itself, so each `?` or `:name` outside quotes is a placeholder."""
    placeholders = re.compile(r"('[^']*')|\?|:(\w+)")
    return placeholders.sub(lambda m: m[1] or (f"%({m[2]})s" if m[2] else "%s"), sql.replace("%", "%%"))


def _array_text(numbers: Iterable[object]) -> str:
    """An array as text, such as `{1,2}`. psycopg sends that far faster than a list."""
    return f"{{{','.join(map(str, numbers))}}}"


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
        connection.execute(_SETTINGS)
        return connection, location
    except psycopg.Error as error:
        reason = one_line(str(error))
        if password := settings.get("password"):
            reason = reason.replace(str(password), "…")
        raise EpistemicError("store-error", f"{location}: {reason}") from None


class Postgres(Database):
    driver = "postgresql+psycopg"
    begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    # A write only looks rows up. A plan made while a table was small must not scan it once it has grown, and
    # one made for an ARA that the statistics have not met would take it to be empty, and scan it.
    begin_writing = (
        "BEGIN ISOLATION LEVEL READ COMMITTED;"
        " SET LOCAL enable_seqscan = off; SET LOCAL plan_cache_mode = force_generic_plan"
    )
    functions: ClassVar[dict[str, str]] = {
        "fold": '(lower({0} COLLATE "default") COLLATE "C")',
        "contains": "(strpos({0}, {1}) > 0)",
        "number": "CAST(substring({0} FROM '("
        + NUMERAL.replace("{", "{{").replace("}", "}}")
        + ")') AS FLOAT)",
    }

    def __init__(self, url: str) -> None:
        super().__init__(*_connect(url), psycopg.Error)
        self._url = url
        self._search = TextSearch()
        self._held: list[tuple[str, Parameters]] = []
        self._is_writing = False
        self._cursor = self.connection.cursor()
        self._writes = 0
        self._copied: Counter[str] = Counter()

    def run(self, sql: str, parameters: Parameters = ()) -> None:
        """Within a write, a change is held back and sent with the next query or the commit."""
        if self._is_writing and sql.startswith(_CHANGES) and len(self._held) < _MOST_HELD:
            self._held.append((sql, parameters))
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
            self._cursor = self.connection.cursor()
            self.run(begin)

    def _ended(self) -> None:
        self._held, self._is_writing = [], False
        self._copied.clear()

    def _execute(self, sql: str, parameters: Parameters) -> list[Any]:
        # The best plan for a search depends on its words, so the server gets them within the statement.
        is_search = self._is_writing and " FROM search WHERE " in sql and not sql.startswith(_CHANGES)
        cursor = psycopg.ClientCursor(self.connection) if is_search else self._cursor
        held, self._held = self._held, []
        if held:
            self._send_together(cursor, [*held, (sql, parameters)])
        else:
            self._send(cursor, sql, parameters)
        return [] if cursor.rownumber is None else cursor.fetchall()

    def _send(self, cursor: psycopg.Cursor[Any], sql: str, parameters: Parameters) -> None:
        is_repeated = self._is_writing and bool(parameters)
        cursor.execute(_for_psycopg(sql), parameters, prepare=None if is_repeated else False)

    def _send_together(self, cursor: psycopg.Cursor[Any], statements: list[tuple[str, Parameters]]) -> None:
        """In one round trip. The cursor is left with the rows of the last."""
        failure = None
        with suppress(psycopg.errors.PipelineAborted), self.connection.pipeline():
            try:
                for statement in statements[:-1]:
                    self._send(self._cursor, *statement)
                self._send(cursor, *statements[-1])
            except psycopg.Error as error:  # raised from within, it would also be logged
                failure = error
        if failure:
            raise failure

    def _execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.run(sql, row)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        listed, names = list(rows), ", ".join(columns)
        if len(listed) >= _WORTH_A_COPY:
            self._copy(table, names, listed)
        elif listed:
            # As JSON, any number of rows is one prepared statement with one parameter.
            given = f"SELECT {names} FROM json_populate_recordset(CAST(NULL AS {table}), ?)"
            records = [dict(zip(columns, row, strict=True)) for row in listed]
            self.run(f"INSERT INTO {table} ({names}) {given}", (_as_json(records),))

    def _copy(self, table: str, names: str, rows: list[Sequence[Any]]) -> None:
        """Inserts with COPY. The statements that follow concern many rows, so each gets a new plan."""
        self.run("SET LOCAL plan_cache_mode = force_custom_plan")  # it takes along the changes that are held
        with self._refusing(), self.connection.cursor().copy(f"COPY {table} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        before = self._copied[table]
        self._copied[table] += len(rows)
        if self._copied[table].bit_length() > before.bit_length():
            self._analyze([table])

    def _analyze(self, tables: list[str]) -> None:
        """Updates the planner's statistics, but skips a table that another writer is analyzing."""
        if tables:
            self.run(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")

    def _refusal(self, error: Exception) -> EpistemicError:
        if isinstance(error, psycopg.errors.NumericValueOutOfRange):
            return EpistemicError("out-of-range", "a number here is too large or too small to work with.")
        if isinstance(error, psycopg.errors.LockNotAvailable):
            message = f"{self.location}: another writer has held the lock for too long."
            return EpistemicError("store-error", message, "Nothing was changed. Try again.")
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
        if not self._writes % _WRITES_BETWEEN_SIZE_CHECKS:  # autovacuum may be a minute away, or switched off
            self._analyze(self.column(_TABLES_THAT_DOUBLED))
        self._writes += 1
        self.run("SELECT 1 FROM ara WHERE name = ? FOR UPDATE", (name,))

    def among(self, column: str, values: Iterable[int] | Iterable[str], bind: Bind) -> str:
        listed = list(values)
        if not listed:
            return "FALSE"
        if isinstance(listed[0], str):
            return f"{column} = ANY(CAST({bind(listed)} AS TEXT[]))"
        return f"{column} = ANY(CAST({bind(_array_text(listed))} AS BIGINT[]))"

    def rows_among(self, table: str, column: str, serials: Collection[int], bind: Bind) -> str:
        """The list is in a subquery, since a planner that sees a few dozen serials may scan the table."""
        given = f"(SELECT CAST({bind(_array_text(serials))} AS BIGINT[]))"
        return f"FROM {table}\nWHERE {column} = ANY(CAST({given} AS BIGINT[]))"

    def ranked(self, ranks: Mapping[int, int], bind: Bind) -> str:
        serials, values = (f"CAST({bind(list(part))} AS BIGINT[])" for part in (ranks, ranks.values()))
        return f"SELECT * FROM unnest({serials}, {values}) AS given (serial, rank)"

    def json_text(self, column: str, name: str, bind: Bind) -> str:
        return f"(CAST({column} AS json) ->> CAST({bind(name)} AS TEXT))"

    def json_names(self, column: str) -> str:
        return f"json_each(CAST({column} AS json)) AS member"

    def matching(self, phrases: Sequence[str], substrings: Sequence[str], bind: Bind, *, every: bool) -> str:
        return self._search.matching(phrases, substrings, bind, every=every)

    def holding(self, word: str, bind: Bind) -> str:
        return self._search.holding(word, bind)

    def index_text(self, ara: str, texts: Iterable[tuple[int, str, str]]) -> None:
        self.insert("search", SEARCH_COLUMNS, self._search.rows(ara, list(texts)))

    def indexed_texts(self, serials: Iterable[int]) -> dict[int, str]:
        bind = Bindings()
        among = self.among("serial", serials, bind)
        return dict(self.rows(f"SELECT serial, text FROM search WHERE {among}", bind))

    def unindex_text(self, ara: str, serials: Sequence[int]) -> None:
        self.run(
            "DELETE FROM search WHERE ara = ? AND serial = ANY(CAST(? AS BIGINT[]))", (ara, list(serials))
        )
