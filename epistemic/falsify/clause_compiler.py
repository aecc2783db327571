"""Compiles a clause to DuckDB: its terms that span rows, on top of those that `ColumnCompiler` knows.

An aggregate is compiled in stages, which `group_sql` stacks: a column for each row, perhaps one for each
unit, and the aggregate of those for each group.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from epistemic.falsify.column_compiler import ColumnCompiler
from epistemic.falsify.evidence_table import EvidenceTable
from epistemic.falsify.parsed_clauses import NOWHERE, Clause, has_aggregate, is_overall, refusal
from epistemic.importers.evidence.cell_types import TypedColumn
from epistemic.importers.evidence.table import Table
from epistemic.query.engine.expressions import source_of
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import FUNCTIONS, NUMBER, TEXT, TRUTH, ValueType, is_aggregate
from epistemic.query.language.unparse import unparse

Origin = Literal["own", "overall", "previous"]
"""Whose rows an aggregate takes: its group's, all in scope, or those of the group before."""


class Key(NamedTuple):
    """A column that groups or orders rows."""

    name: s.Name
    column: TypedColumn
    slot: str
    sql: str
    """Its value as it is compared."""


@dataclass
class AggregateInputs:
    """The columns that the aggregates of one origin read. Each is listed as its SQL, with its name."""

    prefix: str
    of_rows: dict[str, str] = field(default_factory=dict)
    of_units: dict[str, str] = field(default_factory=dict)
    types: dict[str, ValueType] = field(default_factory=dict)
    """Of the units' columns, by name."""

    def row_column(self, sql: str) -> str:
        return self.of_rows.setdefault(sql, f"{self.prefix}_row{len(self.of_rows)}")

    def unit_column(self, sql: str, type: ValueType) -> str:
        name = self.of_units.setdefault(sql, f"{self.prefix}_unit{len(self.of_units)}")
        self.types[name] = type
        return name


def one_value(column: str, type: ValueType) -> str:
    """SQL that reduces a unit's rows: numbers to their mean, truths to whether any is true."""
    if type in (NUMBER, TRUTH):
        return f"nullif(avg({column}), 'nan')" if type is NUMBER else f"bool_or({column})"
    return f"CASE WHEN min({column}) = max({column}) THEN min({column}) END"


class CompiledClause(ColumnCompiler):
    """One clause, for the tables that it runs on."""

    def __init__(self, clause: Clause, evidence: EvidenceTable, tables: Sequence[Table]) -> None:
        super().__init__(evidence, tables)
        self.clause = clause
        self.inputs: dict[Origin, AggregateInputs] = {
            origin: AggregateInputs(origin) for origin in ("own", "overall", "previous")
        }
        self.borrows_rows = bool(clause.confidence or clause.paired_by)
        """The rows of the other origins join each group, since an interval or a pair needs their units."""
        self.overall_values: dict[str, str] = {}
        """Where no rows are borrowed, the SQL of each `overall(…)`, with its name."""
        self.row_gaps: dict[str, None] = {}
        """SQL for when a row should give an aggregate a value, and does not."""
        self.unit_gaps: dict[str, None] = {}
        self.paired_columns: dict[str, None] = {}
        """The columns of a unit that it must all have, to count as a pair."""
        self.values_in_order: dict[str, None] = {}
        """What is compared from row to row along a column, and so must not differ within one step."""
        self.trend_columns: list[s.Expression] = []
        self.looks_back = False
        """It needs the evidence table's columns of earlier rows."""
        self._origin: Origin = "own"
        self._on_rows, self._in_scope, self._in_trend, self._back = not clause.is_aggregate, False, False, 0
        self._unit_filter: str | None = None
        """Within an aggregate over units, its `where`."""
        self._trend_applies: list[str] = []
        self.per = [self._key(name, self.key_type(name), shown=True) for name in clause.per]
        self.along = clause.along and self._key(clause.along, self.ordering_type(clause.along), shown=True)
        self.units = [self._key(name, self.key_type(name), shown=False) for name in clause.units]
        self.groups = [*self.per, self.along] if self.along and clause.steps_are_groups else self.per
        self.scope = self.scope_for(clause.scope, shown=not clause.is_aggregate)
        trial = self.condition(clause.trial)
        self.paired_columns.clear()  # a count in the trial does not decide which units are pairs
        self.outcome = self.condition(clause.outcome)
        self.measured = [self.sql(term, self.measured_type(term)) for term in clause.measured]
        self.trial = self._where_trends_apply(trial)

    def measured_type(self, term: s.Expression) -> ValueType:
        """Under `min` or `max`, `9.5 ± 1` is a number: as text it would be greater than `10.2 ± 1`."""
        inner = term
        while isinstance(inner, s.Call) and inner is not source_of(term):
            if inner.function in ("min", "max"):
                return self.ordering_type(term)
            inner = inner.arguments[0]
        return self.key_type(term)

    @property
    def is_plain(self) -> bool:
        """Each trial is a row, and can be judged without sorting or aggregating the others."""
        return not (self.clause.is_aggregate or self.along or self.trend_columns or self.overall_values)

    @property
    def group_columns(self) -> list[TypedColumn]:
        """Those that `per` names."""
        return [key.column for key in self.per]

    def scope_for(self, term: s.Expression | None, shown: bool = False) -> str:
        with self._with(_in_scope=True, _on_rows=True, _showing=shown):
            return self.condition(term)

    def showing(self, column: str) -> "CompiledClause":
        """The same clause, with this column among those that explain a trial."""
        other, name = copy(self), s.Name(column, True, NOWHERE)
        other.shown = dict(self.shown)
        other.sql(name, self.key_type(name))
        return other

    def inputs_of(self, term: s.Expression, type: ValueType | None = None) -> list[str]:
        """The columns that an aggregate reads. It may stand within `prev(…)` or `overall(…)`."""
        assert isinstance(term, s.Call)
        if is_aggregate(term):
            return self._arguments(term, type or self.natural_type(term))[0]
        with self._with(_origin="overall" if is_overall(term) else "previous"):
            return self.inputs_of(term.arguments[0], type)

    @contextmanager
    def _with(self, **state: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        yield
        vars(self).update(before)

    def _key(self, name: s.Name, type: ValueType, shown: bool) -> Key:
        slot = self.evidence.slots[column := self._reading(name, type)]
        value = self._value(slot, type)
        if shown and (self._on_rows or name is not self.clause.along or self.clause.steps_are_groups):
            self.shown[unparse(name)] = value if self._on_rows else f"min({value})"
        return Key(name, column, slot, self.comparable(value, type))

    def call(self, call: s.Call, type: ValueType) -> str:
        if call.function == "prev":
            return self._show(call, self._previous(call.arguments[0], type))
        if is_overall(call):
            return self._show(call, self._overall(call, type))
        if not is_aggregate(call):
            return super().call(call, type)
        sql = self._aggregate(call, type)
        return self._show(call, self._lag(sql) if self._back else sql)

    # Aggregates

    def _aggregate(self, call: s.Call, type: ValueType) -> str:
        function = FUNCTIONS[call.function]
        arguments, gap = self._arguments(call, type)
        sql = function.sql(function.duckdb, arguments)
        if call.function.startswith("count") and gap:  # if every value is missing, a 0 would be a pass
            return f"(CASE WHEN count({arguments[0]}) > 0 OR count({gap}) = 0 THEN {sql} END)"
        return f"({sql})"

    def _arguments(self, call: s.Call, type: ValueType) -> tuple[list[str], str | None]:
        """The aggregate's arguments as columns. For a count of rows, also a column that marks its gaps."""
        inputs, outer = self.inputs[self._origin], self._unit_filter
        over_units = bool(self.units) and outer is None
        typed = self.typed_arguments(call, type) or [(s.Constant(True, "true", NOWHERE), TRUTH)]
        columns, gap = [], None
        with self._with(_showing=False, _on_rows=True, _back=0, _trend_applies=[]):
            chosen = self.condition(call.filter) + (f" AND {outer}" if outer else "")
            for n, (argument, wanted) in enumerate(typed):
                if n and isinstance(argument, s.Constant):
                    columns.append(self.sql(argument, wanted))
                    continue
                if has_aggregate(argument):
                    with self._with(_unit_filter=chosen):
                        value = self._argument(call, argument, wanted)
                    has_rows = f"count({inputs.row_column(f'CASE WHEN {chosen} THEN true END')}) > 0"
                    self.unit_gaps[f"({has_rows} AND {value} IS NULL)"] = None
                    column = inputs.unit_column(f"CASE WHEN {has_rows} THEN {value} END", wanted)
                else:
                    value = self._argument(call, argument, wanted)
                    picked = self._where_trends_apply(chosen)
                    column = inputs.row_column(f"CASE WHEN {picked} THEN {value} END")
                    lacks = self._note_gap(call, picked, value)
                    if over_units:
                        column = inputs.unit_column(one_value(column, wanted), wanted)
                    if call.function.startswith("count"):
                        gap = inputs.row_column(f"CASE WHEN {lacks} THEN true END")
                        gap = inputs.unit_column(f"bool_or({gap})", TRUTH) if over_units else gap
                if over_units:
                    self.paired_columns[column] = None
                columns.append(column)
        return columns, gap

    def _argument(self, call: s.Call, argument: s.Expression, type: ValueType) -> str:
        if type is NUMBER and self.natural_type(argument) is TRUTH:
            return f"({self.condition(argument)})::DOUBLE"  # so that a mean is a rate
        if type is TEXT and call.by and argument is call.arguments[0]:
            return self.sql(argument, type)  # it is only picked, so it keeps its letter case
        return self.compared(argument, type)

    def _note_gap(self, call: s.Call, picked: str, value: str) -> str:
        if call.function == "count":
            gap = f"(({picked} AND {value}) IS NULL)"
        else:
            gap = f"(({picked}) IS NULL OR {picked} AND {value} IS NULL)"
        self.row_gaps[f"(({picked}) IS NULL)" if self._in_trend else gap] = None
        return gap

    def _overall(self, call: s.Call, type: ValueType) -> str:
        if self.borrows_rows and self._on_rows:
            message = "with `confidence` or `paired by`, overall can't stand within another aggregate."
            raise refusal(message, call, "Write its value as a number.")
        with self._with(_origin="overall", _on_rows=False, _showing=False, _back=0, _unit_filter=None):
            sql = self.sql(call.arguments[0], type)
        if self.borrows_rows:
            return sql
        name = self.overall_values.setdefault(sql, f"value{len(self.overall_values)}")
        return f"(SELECT {name} FROM overall)"

    # Order

    def _slot(self, reading: TypedColumn) -> str:
        slot = super()._slot(reading)
        return self._lag(slot) if self._back else slot

    def _previous(self, term: s.Expression, type: ValueType) -> str:
        if self.borrows_rows and not self._on_rows:
            if self._origin != "own":
                raise refusal("with `confidence` or `paired by`, prev looks back one step only.", term)
            with self._with(_origin="previous", _showing=False):
                return self.sql(term, type)
        with self._with(_back=self._back + 1, _showing=False):
            sql = self.sql(term, type)
            # `prev(x is missing)` says nothing where no row comes before.
            return sql if isinstance(term, s.Name) else f"CASE WHEN {self._lag('true')} THEN {sql} END"

    def _lag(self, value: str) -> str:
        """The value as it was `_back` rows or groups before."""
        per, along = [key.sql for key in self.per], self.along
        if along and not self._in_scope:
            if self._on_rows:
                self.values_in_order["r"] = None
            partition, order, placed = self._window()
            order += ", r" * self._on_rows
            return f"CASE WHEN {placed} THEN lag({value}, {self._back}) OVER ({partition} {order}) END"
        self.looks_back = True
        if along:
            return self.evidence.earlier(value, self._back, per, along.sql, self.tables)
        return self.evidence.earlier(value, self._back, per)

    def _window(self) -> tuple[str, str, str]:
        """PARTITION BY and ORDER BY for the rows or groups in scope, and SQL for having a place in them."""
        keys = [*self.per, self.along] if self.along else self.per
        names = [key.sql for key in keys] if self._on_rows else [f"key{n}" for n in range(len(keys))]
        placed = " AND ".join(f"{name} IS NOT NULL" for name in names) or "true"
        *partition, order = names if self.along else ["t", *names, "r"]
        return f"PARTITION BY {', '.join(('inside', *partition))}", f"ORDER BY {order}", placed

    def trend(self, term: s.Operation) -> str:
        """If the step before has several values, only what holds of all of them is decided."""
        (operand,), rises = term.operands, term.operator == "rises"
        self.trend_columns.append(operand)
        type = self.ordering_type(operand)
        with self._with(_in_trend=not self._on_rows):
            if self.borrows_rows and not self._on_rows:
                before = s.Call("prev", (operand,), None, term.span)
                return self.comparison(">" if rises else "<", operand, before)
            value = self.compared(operand, type)
        partition, order, placed = self._window()
        window = f"{partition}, {value} IS NULL {order} GROUPS BETWEEN 1 PRECEDING AND 1 PRECEDING"
        least, most = (
            f"CASE WHEN {placed} THEN {end}({value}) OVER ({window}) END" for end in ("min", "max")
        )
        self._trend_applies.append(f"({value} IS NOT NULL AND ({least} IS NOT NULL OR NOT ({placed})))")
        if self._on_rows and self.along:
            self.values_in_order[value] = None
        if self._showing:
            self.shown.setdefault(f"{unparse(operand)} before", most if rises else least)
            if type is NUMBER and not isinstance(operand, s.Name):
                self._note_near_tie(value, most if rises else least)
        if rises:
            return f"(CASE WHEN {value} > {most} THEN true WHEN {value} <= {least} THEN false END)"
        return f"(CASE WHEN {value} < {least} THEN true WHEN {value} >= {most} THEN false END)"

    def _where_trends_apply(self, condition: str) -> str:
        """A row with no value, or with none before it, is passed over."""
        return f"({condition} AND ({' OR '.join(self._trend_applies)}))" if self._trend_applies else condition
