"""The one type checker. It compiles the expressions of queries, scopes and falsifiers to SQL.

A name has no type of its own: it is read as what its place calls for. Text ignores letter case, division
is true division, and what has no answer (a missing value, a division by zero) is neither true nor false.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import DATE, FUNCTIONS, NUMBER, TEXT, TRUTH, ValueType, function_of
from epistemic.query.language.unparse import unparse
from epistemic.store.database import Bind, Database

_ARITHMETIC = ("+", "-", "*", "/", "negative")


def source_of(term: s.Expression) -> s.Expression:
    """The term from which this one takes its type: `x`, for `max(prev(x))`."""
    function = FUNCTIONS.get(term.function) if isinstance(term, s.Call) else None
    parts = s.parts_of(term)
    return source_of(parts[0]) if function and function.gives is None and parts else term


def type_of(term: s.Expression) -> ValueType | None:
    """None for a name."""
    match term := source_of(term):
        case s.Constant(value=value):
            return {bool: TRUTH, str: TEXT}.get(type(value), NUMBER)
        case s.Call():
            return FUNCTIONS[term.function].gives if term.function in FUNCTIONS else None
        case s.Operation():
            return NUMBER if term.operator in _ARITHMETIC else TRUTH
    return None


class ExpressionCompiler(ABC):
    """The rules that all engines share. A subclass says what names mean, and how its engine spells things."""

    type_error = "type-error"
    date_pattern = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?")

    @abstractmethod
    def name(self, name: s.Name, type: ValueType) -> str:
        """SQL for a column or field, read as this type."""

    @abstractmethod
    def usual_type(self, name: s.Name) -> ValueType | None:
        """What its values look like, where nothing in the expression tells."""

    @abstractmethod
    def constant(self, value: str | float) -> str: ...

    @abstractmethod
    def comparable(self, sql: str, type: ValueType) -> str:
        """A value in the form in which it is compared: text in lower case, and no NaN."""

    @abstractmethod
    def contains(self, whole: str, part: str) -> str: ...

    @abstractmethod
    def call(self, call: s.Call, type: ValueType) -> str: ...

    def condition(self, term: s.Expression | None) -> str:
        return self.sql(term, TRUTH) if term else "true"

    def sql(self, term: s.Expression, type: ValueType) -> str:
        if (own := type_of(term)) not in (None, type):
            raise self.mismatch(term, own, type)
        match term:
            case s.Constant(value=value):
                return str(value).lower() if type is TRUTH else self.constant(value)
            case s.Name():
                return self.name(term, type)
            case s.Call():
                return self.call(term, type)
        return self.operation(term)

    def mismatch(self, term: s.Expression, own: ValueType | None, wanted: ValueType) -> EpistemicError:
        message = f"`{unparse(term)}` is {own}, but {wanted} is needed here."
        hint = "Compare it with something." if wanted is TRUTH else None
        return EpistemicError(self.type_error, message, hint, span=term.span)

    def natural_type(self, term: s.Expression) -> ValueType:
        """The type to read a term as where any would do."""
        source = source_of(term)
        return (self.usual_type(source) if isinstance(source, s.Name) else type_of(term)) or NUMBER

    def key_type(self, term: s.Expression) -> ValueType:
        """The type to read a term as, to tell its values apart."""
        return self.natural_type(term)

    def ordering_type(self, term: s.Expression) -> ValueType:
        """The type to read a term as, to put its values in order."""
        return self.shared_type("<", term, term)

    def typed_arguments(self, call: s.Call, type: ValueType) -> list[tuple[s.Expression, ValueType]]:
        """Each argument of a call that must give `type`, with the type to read it as."""
        function, typed = FUNCTIONS[call.function], []
        for n, argument in enumerate(call.arguments):
            place = min(n, len(function.takes) - 1)
            if wanted := function.takes[place]:
                typed.append((argument, wanted))
            elif place == 0:
                typed.append((argument, type if function.gives is None else self.key_type(argument)))
            else:
                typed.append((argument, self.ordering_type(argument)))
        return typed

    def operation(self, term: s.Operation) -> str:
        operator, operands = term.operator, term.operands
        if operator in ("and", "or"):
            return f"({f' {operator.upper()} '.join(map(self.condition, operands))})"
        if operator == "not":
            return f"(NOT {self.condition(operands[0])})"
        if operator == "missing":
            return self.missing(operands[0])
        if operator in s.TRENDS:
            return self.trend(term)
        if operator == "in":
            return self.membership(operands[0], operands[1:])
        if operator == "contains":  # a number stands for its spelling
            texts = (
                each._replace(value=each.text) if isinstance(each, s.Constant) else each for each in operands
            )
            return self.contains(*(self.compared(each, TEXT) for each in texts))
        if operator in s.COMPARISONS:
            return self.comparison(operator, *operands)
        x, *y = (self.sql(operand, NUMBER) for operand in operands)
        if operator == "negative":
            return f"(- {x})"
        return f"({x} / nullif({y[0]}, 0))" if operator == "/" else f"({x} {operator} {y[0]})"

    def compared(self, term: s.Expression, type: ValueType) -> str:
        return self.comparable(self.sql(term, type), type)

    def missing(self, term: s.Expression) -> str:
        return f"({self.compared(term, self.natural_type(term))} IS NULL)"

    def trend(self, term: s.Operation) -> str:
        raise EpistemicError(
            self.type_error, f"`{term.operator}` is only for rows of evidence.", span=term.span
        )

    def membership(self, term: s.Expression, members: Sequence[s.Expression]) -> str:
        tests = [self.comparison("=", term, member) for member in members]
        while len(tests) > 1:  # a balanced tree, since engines bound an expression's depth
            tests = [f"({' OR '.join(tests[n : n + 50])})" for n in range(0, len(tests), 50)]
        return tests[0]

    def comparison(self, operator: str, left: s.Expression, right: s.Expression) -> str:
        type, sides = self.shared_type(operator, left, right), []
        for side, other in ((left, right), (right, left)):
            if type is DATE and (date := self._date_in(side)):
                sides.append(self.constant(date))
            elif type is DATE and (date := self._date_in(other)):  # a day takes in all its hours
                sides.append(f"substr({self.sql(side, type)}, 1, {len(date)})")
            else:
                sides.append(self.compared(side, type))
        return f"({sides[0]} {operator} {sides[1]})"

    def shared_type(self, operator: str, left: s.Expression, right: s.Expression) -> ValueType:
        """What both sides are read as. The expression decides where it can, and else the values do."""
        for side, other in ((left, right), (right, left)):
            if type := type_of(side):
                return DATE if self._date_in(side) and not type_of(other) else type
        names = [name for name in map(source_of, (left, right)) if isinstance(name, s.Name)]
        seen = self.types_seen(names, ordering=operator not in ("=", "!="))
        if TEXT in seen and NUMBER not in seen and operator in ("=", "!="):
            return TEXT
        return next((type for type in ValueType if type in seen), NUMBER)

    def types_seen(self, names: Sequence[s.Name], ordering: bool) -> set[ValueType | None]:
        return set(map(self.usual_type, names))

    def _date_in(self, term: s.Expression) -> str | None:
        date = isinstance(term, s.Constant) and self.date_pattern.fullmatch(term.text)
        return date[0].replace(" ", "T") if date else None


class StoreCompiler(ExpressionCompiler):
    """For SQLite and PostgreSQL. Every value is a parameter."""

    def __init__(self, db: Database, bind: Bind) -> None:
        self.db, self.bind = db, bind

    def constant(self, value: str | float) -> str:
        if isinstance(value, str):
            return f"CAST({self.bind(value)} AS TEXT)"
        return f"CAST({self.bind(float(value))} AS FLOAT)"

    def comparable(self, sql: str, type: ValueType) -> str:
        return self.db.call("fold", sql) if type is TEXT else sql

    def contains(self, whole: str, part: str) -> str:
        return self.db.call("contains", whole, part)

    def call(self, call: s.Call, type: ValueType) -> str:
        function = function_of(call, self.type_error)
        if not function.postgresql:
            hint = "To count entries, ask `how many …` or `count … by …`."
            message = f"`{call.function}` is only for rows of evidence."
            raise EpistemicError(self.type_error, message, hint, span=call.span)
        template = (
            function.postgresql if self.db.driver != "sqlite" else f"expression_{call.function}({{all}})"
        )
        return function.sql(template, [self.sql(*each) for each in self.typed_arguments(call, type)])
