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
from epistemic.store.text_index import words_of

_STORE_LOCK = 0x6570_6973  # any number that is ours alone
_INDEXED_CHARACTERS = 400_000  # a tsvector holds at most 1 MB
_WORTH_A_COPY = 200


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
        return psycopg.connect(url, autocommit=True, client_encoding="utf8", **defaults), location
    except psycopg.Error as error:
        reason = " ".join(str(error).split())
        if password := settings.get("password"):
            reason = reason.replace(str(password), "…")
        raise EpistemicError("store-error", f"{location}: {reason}") from None


class Postgres(Database):
    driver = "postgresql+psycopg"
    begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    begin_writing = "BEGIN"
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

    def _execute(self, sql: str, parameters: Parameters) -> Any:
        # Unprepared: a plan made while an ARA was small scans all of it once it has grown.
        return self.connection.execute(_for_psycopg(sql), parameters, prepare=False)

    def _execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        if listed := list(rows):
            self.connection.cursor().executemany(_for_psycopg(sql), listed)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        listed, names = list(rows), ", ".join(columns)
        if len(listed) >= _WORTH_A_COPY:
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
        conditions = [f"strpos(title || ' ' || body, {bind(text)}) > 0" for text in substrings]
        rank = "0"
        if phrases:
            parts = (f"phraseto_tsquery('epistemic_text', {bind(phrase)})" for phrase in phrases)
            query = f"({(' && ' if every else ' || ').join(parts)})"
            conditions.insert(0, f"words @@ {query}")
            rank = f"-ts_rank(words, {query}, 1)"
        return f"SELECT serial, {rank} AS rank FROM search WHERE {' AND '.join(conditions)}"

    def index_text(self, ara: str, texts: Iterable[tuple[int, str, str]]) -> None:
        # Cut into words here, or PostgreSQL would keep paths and hyphenated words whole.
        vector = "setweight(to_tsvector('epistemic_text', ?), 'A') || to_tsvector('epistemic_text', ?)"
        rows = (
            (ara, serial, title, body, *(words_of(text[:_INDEXED_CHARACTERS]) for text in (title, body)))
            for serial, title, body in texts
        )
        self.run_many(f"INSERT INTO search VALUES (?, ?, ?, ?, {vector})", rows)

    def unindex_text(self, ara: str, serials: Sequence[int]) -> None:
        self.run(
            "DELETE FROM search WHERE ara = ? AND serial = ANY(CAST(? AS BIGINT[]))", (ara, list(serials))
        )
