"""Shadows tables with what they would have held, so that every query runs unchanged on the past."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any

from epistemic.store.database import Bindings, Database, Parameters

_NUMBERS = ("serial", "position", "line", "owner", "number", "line_offset")
_TRUTHS = ("duplicate", "required")


class _OwnBindings(Bindings):
    def __call__(self, value: Any) -> str:
        name = f"past{len(self)}"
        self[name] = value
        return f":{name}"


class Overlay:
    """A `WITH` clause that names its queries after the tables."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.bind = _OwnBindings()
        self._tables: dict[str, Callable[[str], str]] = {}
        """Each gives its part of the clause for a statement."""

    def shadow(
        self,
        table: str,
        columns: Sequence[str],
        kept: str,
        rows: Sequence[Mapping[str, Any]],
        lasting: Collection[str] = (),
    ) -> None:
        """The table's `kept` rows, and these. With `lasting` columns, they replace those of their serials."""
        # SQLite would take the bare name for the query itself.
        real = f"main.{table}" if self._db.driver == "sqlite" else table
        given = [{name: value for name, value in row.items() if value is not None} for row in rows]
        members = self._db.json_names(self.bind(json.dumps(dict(enumerate(given)))))
        values = {column: self._member(table, column) for column in columns}

        def clause(statement: str) -> str:
            named = [column for column in columns if column in statement] or columns[:1]
            changed = [column for column in named if column not in lasting]
            past = [f"{values[column]} AS past_{column}" for column in changed]
            select = f"SELECT {', '.join(named)} FROM {real} WHERE {kept}"
            if not (rows and changed):
                return f"{table} AS NOT MATERIALIZED ({select})"
            if lasting:  # unlike a union, a join leaves SQLite its indexes whatever the statement does
                past.append(f"{values['serial']} AS past_serial")
                either = "CASE WHEN past_serial IS NULL THEN {0} ELSE past_{0} END AS {0}"
                listed = ", ".join(either.format(name) if name in changed else name for name in named)
                select = (
                    f"SELECT {listed} FROM {real} LEFT JOIN past_{table} ON past_serial = serial WHERE {kept}"
                )
            else:
                select += f" UNION ALL SELECT * FROM past_{table}"
            # The rows of the past stand apart, so that a join can index them.
            apart = f"past_{table} AS MATERIALIZED (SELECT {', '.join(past)} FROM {members})"
            return f"{apart}, {table} AS NOT MATERIALIZED ({select})"

        self._tables[table] = clause

    def _member(self, table: str, column: str) -> str:
        """SQLite searches a union through its tables' indexes only if both sides have the same types."""
        text = self._db.json_text("member.value", column, self.bind)
        if column in _TRUTHS:
            return f"CAST(({text}) IN ('true', '1') AS BOOLEAN)"
        is_number = column in _NUMBERS or (table == "link" and column in ("source", "target"))
        return f"CAST({text} AS {'BIGINT' if is_number else 'TEXT'})"

    def database(self) -> Database:
        """The same connection. Statements with named parameters, which all queries are, see the past."""

        def rows(sql: str, parameters: Parameters = ()) -> list[Any]:
            used = [clause(sql) for table, clause in self._tables.items() if f" {table} AS " in sql]
            if not used or not isinstance(parameters, Mapping):
                return self._db.rows(sql, parameters)
            return self._db.rows(f"WITH {', '.join(used)}\n{sql}", {**self.bind, **parameters})

        past = copy(self._db)
        vars(past)["rows"] = rows
        # For an aggregate, SQLite would copy the whole of a union.
        vars(past)["columns"] = partial(Database.columns, past)
        return past
