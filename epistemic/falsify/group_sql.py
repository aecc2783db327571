"""The SQL that takes a compiled clause from rows to units, and from units to groups.

Every stage has `r` (the first row), `inside` (whether it is in scope), `key0`, `key1`, … (its group), the
slots of those keys, and `gaps` (how many of its rows or units gave an aggregate nothing to go on).
"""

from collections.abc import Iterable, Sequence

from epistemic.falsify.clause_compiler import AggregateInputs, CompiledClause, Key, one_value


class GroupSql:
    """Builds the stages for one clause under one scope."""

    def __init__(self, compiled: CompiledClause, scope: str) -> None:
        self._compiled = compiled
        rows = compiled.evidence.rows(compiled.tables, compiled.looks_back)
        self.scoped_rows = f"(SELECT *, {scope} AS inside FROM {rows})"
        self.keys = ["inside", *_names("key", compiled.groups)]
        self._unit_keys = _names("unit_key", compiled.units)
        self._slots = list(dict.fromkeys(key.slot for key in compiled.groups))

    def with_overall(self, select: str) -> str:
        """The statement, with the values of its `overall(…)` terms defined before it."""
        compiled = self._compiled
        if not compiled.overall_values:
            return select
        inputs = [compiled.inputs["overall"]]
        source = f"(SELECT * FROM {self._rows(inputs, keys=compiled.units, gaps=False)} WHERE inside)"
        if compiled.units:
            source = (
                f"(SELECT {_aliased(inputs[0].of_units)} FROM {source} GROUP BY {_listed(self._unit_keys)})"
            )
        return f"WITH overall AS (SELECT {_aliased(compiled.overall_values)} FROM {source}) {select}"

    def groups(self, columns: str) -> str:
        """A row for each group, with these aggregate columns. A table with no rows is one empty group."""
        compiled = self._compiled
        if not compiled.groups and not any(compiled.evidence.sizes[table] for table in compiled.tables):
            return f"(SELECT NULL::BIGINT AS r, true AS inside, 0 AS gaps, {columns} FROM {self.units()})"
        return self._reduced(self.units(), self.keys, columns)

    def units(self, *slots: str) -> str:
        """A row for each unit, with the columns that the aggregates read. Single rows keep `slots` too."""
        compiled = self._compiled
        inputs = list(compiled.inputs.values()) if compiled.borrows_rows else [compiled.inputs["own"]]
        rows = self._rows(inputs, keys=[*compiled.groups, *compiled.units], gaps=True, slots=slots)
        rows = self._with_borrowed(rows) if compiled.borrows_rows else rows
        if not compiled.units:
            return rows
        values = {sql: name for each in inputs for sql, name in each.of_units.items()}
        unit_gaps = [gap for gap in compiled.unit_gaps if compiled.borrows_rows or "overall_" not in gap]
        units = self._reduced(rows, [*self.keys, *self._unit_keys], _aliased(values), unit_gaps)
        if not compiled.clause.paired_by:
            return units
        if compiled.clause.over:
            types = {name: type for each in inputs for name, type in each.types.items()}
            values = {one_value(name, type): name for name, type in types.items()}
            pairing = self._unit_keys[: len(compiled.clause.paired_by)]
            units = self._reduced(units, [*self.keys, *pairing], _aliased(values))
        return self._whole_pairs(units)

    def _rows(
        self, inputs: Sequence[AggregateInputs], keys: Sequence[Key], gaps: bool, slots: Sequence[str] = ()
    ) -> str:
        """A row that lacks one of `keys` belongs to no group, and is neither in scope nor out of it."""
        compiled = self._compiled
        keyed = " AND ".join(f"{key.sql} IS NOT NULL" for key in keys) or "true"
        placed = f"SELECT * REPLACE (CASE WHEN {keyed} OR NOT inside THEN inside END AS inside)"
        named_keys = zip([*compiled.groups, *compiled.units], [*self.keys[1:], *self._unit_keys], strict=True)
        columns = [f"{key.sql} AS {name}" for key, name in named_keys]
        columns += [_aliased(each.of_rows) for each in inputs if each.of_rows]
        if gaps:
            lacks = " OR ".join(compiled.row_gaps) or "false"
            columns.append(f"(inside IS NULL OR inside AND ({lacks}))::INTEGER AS gaps")
        return (
            f"(SELECT {_listed(['r', 'inside', *self._slots, *slots, *columns])} "
            f"FROM ({placed} FROM {self.scoped_rows}) WHERE inside IS NOT false OR {keyed})"
        )

    def _with_borrowed(self, rows: str) -> str:
        """Each group's own rows, with copies of those that `overall(…)` and `prev(…)` take."""
        own, overall, previous = (list(each.of_rows.values()) for each in self._compiled.inputs.values())
        if not (overall or previous):
            return rows
        keys, source = self.keys, "own_rows"
        *outer, step = keys
        groups = f"SELECT DISTINCT {_listed(keys)} FROM own_rows WHERE inside"
        if previous:  # the first step, and a step with no values, are compared with nothing
            before = f"lag({step}) OVER (PARTITION BY {_listed(outer)} ORDER BY {step}) AS before"
            groups = f"SELECT *, {before} FROM ({groups} AND {_any_of(previous)}) QUALIFY before IS NOT NULL"
            source += f" LEFT JOIN each_group USING ({_listed(keys)})"
            source += " WHERE inside IS NULL OR before IS NOT NULL"
        parts = [
            f"SELECT {_listed(['r', 'gaps', *keys, *self._slots, *self._unit_keys, *own])} FROM {source}"
        ]
        for columns, same in ((overall, ["inside"]), (previous, outer)):
            if columns:
                join = [f"g.{key} = o.{key}" for key in same]
                join += [f"g.before = o.{step}"] * (columns is previous)
                copied = _listed(["0 AS gaps", *(f"g.{key}" for key in keys), *self._unit_keys, *columns])
                parts.append(
                    f"SELECT {copied} FROM each_group AS g JOIN own_rows AS o ON {' AND '.join(join)} "
                    f"WHERE {_any_of(columns)}"
                )
        return f"(WITH own_rows AS {rows}, each_group AS ({groups}) {' UNION ALL BY NAME '.join(parts)})"

    def _reduced(self, source: str, keys: Sequence[str], columns: str, gaps: Sequence[str] = ()) -> str:
        carried = [f"min({name}) AS {name}" for name in ("r", *self._slots)]
        counted = f"greatest(sum(gaps), (inside AND ({' OR '.join(gaps)}))::INTEGER)" if gaps else "sum(gaps)"
        return (
            f"(SELECT {_listed(filter(None, [*keys, *carried, columns]))}, {counted}::BIGINT AS gaps "
            f"FROM {source} GROUP BY {_listed(keys)})"
        )

    def _whole_pairs(self, units: str) -> str:
        """A unit that lacks a side is left out of both, and is undecided."""
        columns = list(self._compiled.paired_columns)
        whole = " AND ".join(f"{column} IS NOT NULL" for column in columns)
        replaced = [f"CASE WHEN {whole} THEN {column} END AS {column}" for column in columns]
        replaced.append(f"greatest(gaps, (inside AND {_any_of(columns)} AND NOT ({whole}))::INTEGER) AS gaps")
        return f"(SELECT * REPLACE ({_listed(replaced)}) FROM {units})" if columns else units


def _names(prefix: str, keys: Sequence[Key]) -> list[str]:
    return [f"{prefix}{n}" for n in range(len(keys))]


def _listed(parts: Iterable[str]) -> str:
    return ", ".join(parts)


def _aliased(columns: dict[str, str]) -> str:
    return _listed(f"{sql} AS {name}" for sql, name in columns.items())


def _any_of(columns: Sequence[str]) -> str:
    return f"({' OR '.join(f'{column} IS NOT NULL' for column in columns)})"
