"""Compiles a clause to DuckDB expressions. Columns become slots and text is bound: neither is ever SQL.

Missing is NULL, so that SQL's own logic is three-valued. Within arithmetic NaN stands for it too,
and is turned to NULL before anything is compared or summed.
"""

import re
from collections.abc import Sequence
from copy import copy
from unicodedata import normalize

from epistemic.falsify.evidence_table import EvidenceTable
from epistemic.falsify.parsed_clauses import AGGREGATES, NOWHERE, Clause
from epistemic.importers.evidence.cell_types import UNPARSABLE, CellType, TypedColumn
from epistemic.importers.evidence.table import Table
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse, unparse_value

_ARITHMETIC = ("+", "-", "*", "/", "negative")
_TRANSPARENT = ("prev", "min", "max")  # their kind is their argument's
_SQL_NAMES = {"mean": "avg", "std": "stddev_samp"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?")
_MOST_DIGITS = 300
_ROUNDING = 1e-13
_LARGEST_EXACT = 2**53


class CompiledClause:
    """One clause, for the tables that it runs on."""

    def __init__(self, clause: Clause, evidence: EvidenceTable, tables: Sequence[Table]) -> None:
        self.clause, self.evidence, self.tables = clause, evidence, tables
        self.readings: dict[TypedColumn, None] = {}
        """The readings in which a stray is an error."""
        self.numbers_taken_for_text: dict[TypedColumn, str] = {}
        """Columns of numbers that the clause compares with some text."""
        self.texts: dict[tuple[TypedColumn, str], None] = {}
        """Each column, with each text that it is tested for."""
        self.measures_in_order: dict[str, None] = {}
        """Columns such as `900K`, which the clause puts in order with some text."""
        self.tested_for_gaps: dict[TypedColumn, None] = {}
        self.shown: dict[str, str] = {}
        """What explains a trial: the SQL of each term, under its label."""
        self.left_out: list[str] = []
        """When a row gives an aggregate nothing to go on."""
        self.near_ties: list[str] = []
        """When two computed numbers differ by no more than rounding."""
        self.looks_back = False
        self._back = self._quiet = 0
        for table in tables:
            evidence.wanted.setdefault(table, {})
        self.key_readings = [
            self._reading(name, evidence.profile(name.text, tables).only) for name in clause.per
        ]
        self.keys = [self._comparable(evidence.slots[reading], reading.kind) for reading in self.key_readings]
        for name, reading in zip(clause.per, self.key_readings, strict=True):
            value = self._value(evidence.slots[reading], reading.kind)
            self.shown[unparse(name)] = f"min({value})" if clause.is_aggregate else value
        self.scope = self.scope_for(clause.scope) if clause.is_aggregate else self.condition(clause.scope)
        self.trial, self.outcome = self.condition(clause.trial), self.condition(clause.outcome)

    def condition(self, term: s.Expression | None) -> str:
        return self._sql(term, CellType.TRUTH) if term else "true"

    def scope_for(self, term: s.Expression | None) -> str:
        """A condition whose terms are not among those shown."""
        self._quiet += 1
        sql = self.condition(term)
        self._quiet -= 1
        return sql

    def showing(self, column: str) -> "CompiledClause":
        """The same clause, with this column among those that explain a trial."""
        other = copy(self)
        other.shown = dict(self.shown)
        other._sql(s.Name(column, True, NOWHERE), self.evidence.profile(column, self.tables).only)
        return other

    def _sql(self, term: s.Expression, kind: CellType) -> str:
        own = _kind_of(term)
        if own not in (None, kind):
            message = f"`{unparse(term)}` is {own}, but {kind} is needed here."
            raise EpistemicError("type-mismatch", message, span=term.span)
        match term:
            case s.Constant(value=str(text)):
                return self.evidence.database.text(normalize("NFC", text))
            case s.Constant(value=value):
                return unparse_value(value) if kind is CellType.TRUTH else f"'{float(value)!r}'::DOUBLE"
            case s.Name():
                return self._show(term, self._value(self._slot(self._reading(term, kind)), kind))
            case s.Call(function="prev"):
                return self._show(term, self._previous(term.arguments[0], kind))
            case s.Call() if term.function in AGGREGATES:
                return self._show(term, self._aggregate(term, kind))
            case s.Call():
                return self._function(term)
        return self._operation(term)

    def _reading(self, name: s.Name, kind: CellType) -> TypedColumn:
        reading = self.evidence.reading(name.text, kind, self.tables)
        self.readings[reading] = None
        return reading

    def _slot(self, reading: TypedColumn) -> str:
        slot = self.evidence.slots[reading]
        return self.evidence.earlier(slot, self._back, self.keys) if self._back else slot

    def _value(self, slot: str, kind: CellType) -> str:
        if kind is CellType.TRUTH:
            return f"(nullif({slot}, {UNPARSABLE[kind]}) = 1)"
        return f"nullif({slot}, {UNPARSABLE[kind]})" if kind is CellType.DATE else slot

    def _show(self, term: s.Expression, sql: str) -> str:
        if not self._quiet:
            self.shown.setdefault(unparse(term), sql)
        return sql

    def _previous(self, term: s.Expression, kind: CellType) -> str:
        self.looks_back = True
        self._back, self._quiet = self._back + 1, self._quiet + 1
        sql = self._sql(term, kind)
        if not isinstance(term, s.Name):  # `prev(x is missing)` says nothing where no row comes before
            sql = f"CASE WHEN {self.evidence.earlier('true', self._back, self.keys)} THEN {sql} END"
        self._back, self._quiet = self._back - 1, self._quiet - 1
        return sql

    def _aggregate(self, call: s.Call, kind: CellType) -> str:
        self._quiet += 1
        chosen = self.condition(call.filter)
        if call.function == "count":
            value = self.condition(call.arguments[0] if call.arguments else None)
            sql = f"(count(*) FILTER ({chosen} AND {value}))::DOUBLE"
            self.left_out.append(gap := f"({chosen} AND {value}) IS NULL")
            # With nothing but gaps to go on, a count of none would be a pass.
            sql = (
                f"(CASE WHEN bool_or({chosen} AND {value} IS NOT NULL) OR NOT bool_or({gap}) THEN {sql} END)"
            )
        else:
            (argument,) = call.arguments
            if kind is CellType.NUMBER and self._usual_kind(argument) is CellType.TRUTH:
                value = f"({self.condition(argument)})::DOUBLE"  # so that a mean is a rate
            else:
                value = self._comparable(self._sql(argument, kind), kind)
            sql = f"({_SQL_NAMES.get(call.function, call.function)}({value}) FILTER ({chosen}))"
            self.left_out.append(f"({chosen} IS NULL OR {chosen} AND {value} IS NULL)")
        self._quiet -= 1
        return sql

    def _function(self, call: s.Call) -> str:
        x, *rest = (self._sql(argument, CellType.NUMBER) for argument in call.arguments)
        match call.function, call.arguments[1:]:
            case "sqrt", _:
                return f"CASE WHEN {x} >= 0 THEN sqrt({x}) END"
            case "log", _:
                return f"CASE WHEN {x} > 0 THEN ln({x}) END"
            case "round", (s.Constant(value=int(digits)),) if abs(digits) <= _MOST_DIGITS:
                return f"round({x}, {digits})"
            case "round", _ if rest:
                message = "round takes a whole number of digits."
                raise EpistemicError("invalid-clause", message, "Try: round(loss, 2)", span=call.span)
        return f"{call.function}({x})"

    def _operation(self, term: s.Operation) -> str:
        operator, operands = term.operator, term.operands
        if operator in ("and", "or"):
            return f"({f' {operator} '.join(map(self.condition, operands))})"
        if operator == "not":
            return f"(NOT {self.condition(operands[0])})"
        if operator == "missing":
            return self._missing(operands[0])
        if operator == "contains":
            return f"contains({', '.join(f'lower({self._sql(each, CellType.TEXT)})' for each in operands)})"
        if operator == "in":
            return self._membership(operands[0], operands[1:])
        if operator in s.COMPARISONS:
            return self._comparison(operator, *operands)
        x, *y = (self._sql(operand, CellType.NUMBER) for operand in operands)
        if operator == "negative":
            return f"(- {x})"
        return f"({x} / nullif({y[0]}, 0))" if operator == "/" else f"({x} {operator} {y[0]})"

    def _missing(self, term: s.Expression) -> str:
        kind = self._usual_kind(term) or CellType.NUMBER
        if not isinstance(term, s.Name):
            return f"({self._comparable(self._sql(term, kind), kind)} IS NULL)"
        reading = self.evidence.reading(term.text, kind, self.tables)  # a stray is there, so no fault
        self.tested_for_gaps[reading] = None
        slot = self._slot(reading)
        self._show(term, self._value(slot, kind))
        return f"({slot} IS NULL)"

    def _membership(self, term: s.Expression, members: Sequence[s.Expression]) -> str:
        kinds = {self._shared_kind("=", term, member) for member in members}
        if len(kinds) > 1 or CellType.DATE in kinds:
            return f"({' OR '.join(self._comparison('=', term, member) for member in members)})"
        (kind,) = kinds
        self._note_texts("=", term, members)
        value, *values = (self._comparable(self._sql(each, kind), kind) for each in (term, *members))
        return f"({value} IN ({', '.join(values)}))"

    def _comparison(self, operator: str, left: s.Expression, right: s.Expression) -> str:
        kind = self._shared_kind(operator, left, right)
        sides = []
        for side, other in ((left, right), (right, left)):
            if kind is CellType.DATE and (date := _date_in(side)):
                sides.append(self.evidence.database.text(date))
            elif kind is CellType.DATE and (date := _date_in(other)):  # a day takes in all its hours
                sides.append(f"left({self._sql(side, kind)}, {len(date)})")
            else:
                self._note_texts(operator, side, [other])
                sides.append(self._comparable(self._sql(side, kind), kind))
        if kind is CellType.NUMBER and not self._quiet and any(map(_is_computed, (left, right))):
            x, y = sides
            self.near_ties.append(f"({x} != {y} AND abs({x} - {y}) < {_ROUNDING} * abs({y}))")
        return f"({sides[0]} {operator} {sides[1]})"

    def _comparable(self, sql: str, kind: CellType) -> str:
        if kind is CellType.NUMBER:
            return f"nullif({sql}, {UNPARSABLE[kind]})"
        return f"lower({sql})" if kind is CellType.TEXT else sql

    def _shared_kind(self, operator: str, left: s.Expression, right: s.Expression) -> CellType:
        """What both sides are read as. The clause decides where it can, and else the first values."""
        for side, other in ((left, right), (right, left)):
            if kind := _kind_of(side):
                return CellType.DATE if _date_in(side) and not _kind_of(other) else kind
        profiles = [
            self.evidence.profile(name.text, self.tables) for name in map(_column_in, (left, right)) if name
        ]
        if operator in ("=", "!="):
            if any(profile.long_digits for profile in profiles):
                return CellType.TEXT
            seen = {profile.usual for profile in profiles}
        else:  # to order numbers, measures or dates as text is never meant
            seen = {kind for profile in profiles for kind in profile.kinds}
            if CellType.DATE not in seen and any(profile.measures for profile in profiles):
                return CellType.NUMBER
        if CellType.TEXT in seen and CellType.NUMBER not in seen and operator in ("=", "!="):
            return CellType.TEXT
        return next((kind for kind in CellType if kind in seen), CellType.NUMBER)

    def _usual_kind(self, term: s.Expression) -> CellType | None:
        name = _column_in(term)
        return self.evidence.profile(name.text, self.tables).usual if name else _kind_of(term)

    def _note_texts(self, operator: str, term: s.Expression, others: Sequence[s.Expression]) -> None:
        for other in others if operator in ("=", "!=") else ():
            if (
                isinstance(other, s.Constant)
                and isinstance(other.value, int)
                and other.value > _LARGEST_EXACT
            ):
                message = f"{other.value} has too many digits to be told from its neighbours."
                raise EpistemicError("invalid-clause", message, "Put it in quotes.", span=other.span)
        texts = [
            other.value for other in others if isinstance(other, s.Constant) and isinstance(other.value, str)
        ]
        if not texts or not (name := _column_in(term)):
            return
        nested = any(table.nested.intersection(table.spellings(name.text)) for table in self.tables)
        if nested and not any(text.startswith(("[", "{")) for text in texts):
            message = f"{unparse(name)} holds lists or records, which never equal {unparse_value(texts[0])}."
            hint = "Use `contains`, or name a key within it."
            raise EpistemicError("type-mismatch", message, hint, span=term.span)
        profile = self.evidence.profile(name.text, self.tables)
        if profile.measures and operator not in ("=", "!="):
            self.measures_in_order[unparse(name)] = None
        labels = (
            profile.textual or profile.only is not CellType.NUMBER or any(map(_is_oddly_spelt_number, texts))
        )
        if profile.usual is CellType.NUMBER and not (labels and operator in ("=", "!=")):
            self.numbers_taken_for_text[self._reading(name, CellType.TEXT)] = texts[0]
        elif profile.usual in (CellType.TEXT, CellType.TRUTH) and operator in ("=", "!="):
            self.texts.update(((self._reading(name, CellType.TEXT), text), None) for text in texts)


def _kind_of(term: s.Expression) -> CellType | None:
    """None for a column, which is read as whatever its place calls for."""
    match term:
        case s.Constant(value=value):
            return {bool: CellType.TRUTH, str: CellType.TEXT}.get(type(value), CellType.NUMBER)
        case s.Call():
            return _kind_of(term.arguments[0]) if term.function in _TRANSPARENT else CellType.NUMBER
        case s.Operation():
            return CellType.NUMBER if term.operator in _ARITHMETIC else CellType.TRUTH
    return None


def _is_computed(term: s.Expression) -> bool:
    return not isinstance(term, s.Constant) and not _column_in(term)


def _column_in(term: s.Expression) -> s.Name | None:
    if isinstance(term, s.Call) and term.function in _TRANSPARENT:
        return _column_in(term.arguments[0])
    return term if isinstance(term, s.Name) else None


def _date_in(term: s.Expression) -> str | None:
    is_date = isinstance(term, s.Constant) and _DATE.fullmatch(term.text)
    return is_date[0].replace(" ", "T") if is_date else None


def _is_oddly_spelt_number(text: str) -> bool:
    """ "007" and "1.10" can only be meant as labels."""
    try:
        return unparse_value(float(text)) != text
    except ValueError:
        return False
