"""Type-checks an expression and compiles it to SQL. Every value is a parameter.

Text ignores letter case, division is true division, and what has no answer (a missing field, a
division by zero) is neither true nor false.
"""

import json
import re
from collections.abc import Callable

from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.query.engine.field_sql import Term
from epistemic.query.language import syntax as s
from epistemic.store.database import Bind, Database

FUNCTIONS = {"abs": (1,), "sqrt": (1,), "log": (1,), "round": (1, 2)}
_FOR_EVIDENCE = ("prev", "count", "sum", "mean", "median", "std", "min", "max")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d(T\d\d:\d\d(:\d\d)?)?)?")


class Compiler:
    def __init__(self, db: Database, bind: Bind, field: Callable[[s.Name], Term]) -> None:
        self.db, self.bind, self.field = db, bind, field

    def condition(self, expression: s.Expression) -> str:
        term = self.term(expression)
        if term.type == "truth":
            return term.sql
        if term.type == "text" and isinstance(expression, s.Name):
            return f"({self.folded(term)} IN ('true', 'yes'))"
        hint = "Compare it with something, as in `status = supported`."
        raise EpistemicError(
            "type-error", "this is a value, where a condition should be.", hint, span=expression.span
        )

    def term(self, expression: s.Expression) -> Term:
        match expression:
            case s.Constant(value=bool() as truth):
                return Term("TRUE" if truth else "FALSE", "truth")
            case s.Constant(value=str() as text):
                return self.text(text)
            case s.Constant(value=number):
                return Term(f"CAST({self.bind(float(number))} AS FLOAT)", "number")
            case s.Name():
                return self.field(expression)
            case s.Call():
                return self._call(expression)
        return self._operation(expression)

    def text(self, text: str) -> Term:
        return Term(f"CAST({self.bind(text)} AS TEXT)", "text")

    def folded(self, term: Term) -> str:
        return (
            term.sql
            if term.field in ("status", "kind", "type", "provenance")
            else self.db.call("fold", term.sql)
        )

    def number(self, expression: s.Expression) -> str:
        """A field's text counts as a number where it spells one."""
        term = self.term(expression)
        if term.type == "number":
            return term.sql
        if (
            term.type == "text"
            and isinstance(expression, s.Name)
            and term.field not in ("id", "kind", "status")
        ):
            return self.db.call("number", term.sql)
        raise EpistemicError("type-error", "this is not a number.", span=expression.span)

    def compare(self, operator: str, left: s.Expression, right: s.Expression) -> str:
        term = self.term(left)
        if isinstance(right, s.Constant) and term.type == "text" and _means_text(right, left):
            return self._compare_text(operator, term, right.text)
        types = {term.type, (other := self.term(right)).type}
        if types == {"text"}:
            as_numbers = f"{self.db.call('number', term.sql)} {operator} {self.db.call('number', other.sql)}"
            return f"coalesce({as_numbers}, {self.folded(term)} {operator} {self.folded(other)})"
        if "truth" in types:
            return f"({self.condition(left)} {operator} {self.condition(right)})"
        return f"({self.number(left)} {operator} {self.number(right)})"

    def _compare_text(self, operator: str, term: Term, text: str) -> str:
        if _DATE.fullmatch(text):  # a day stands for all of that day
            return f"(replace(substr({term.sql}, 1, {len(text)}), ' ', 'T') {operator} {self.text(text).sql})"
        value, folded = self.text(text.lower()).sql, self.folded(term)
        if not term.listed or operator not in ("=", "!="):
            return f"({folded} {operator} {value})"
        member = self.db.call("contains", folded, self.text(json.dumps(text.lower(), ensure_ascii=False)).sql)
        equal = f"({folded} = {value} OR (substr({term.sql}, 1, 1) = '[' AND {member}))"
        return equal if operator == "=" else f"(NOT {equal})"

    def _operation(self, operation: s.Operation) -> Term:
        operator, operands = operation.operator, operation.operands
        match operator:
            case "and" | "or":
                sql = f"({f' {operator.upper()} '.join(map(self.condition, operands))})"
            case "not":
                sql = f"(NOT {self.condition(operands[0])})"
            case "missing":
                sql = f"({self.term(operands[0]).sql} IS NULL)"
            case "in":
                sql = self.one_of(operands[0], operands[1:])
            case "contains":
                sql = self.db.call(
                    "contains", *(self.folded(self._as_text(part)) for part in self.sides(*operands))
                )
            case "negative":
                return Term(f"(- {self.number(operands[0])})", "number")
            case "/":
                dividend, divisor = map(self.number, operands)
                return Term(f"(CAST({dividend} AS FLOAT) / nullif({divisor}, 0))", "number")
            case "+" | "-" | "*":
                return Term(f"({f' {operator} '.join(map(self.number, operands))})", "number")
            case _:
                sql = self.compare(operator, *self.sides(*operands))
        return Term(sql, "truth")

    def sides(self, *operands: s.Expression) -> tuple[s.Expression, ...]:
        """The two sides of a comparison, as they are meant."""
        return operands

    def one_of(self, operand: s.Expression, values: tuple[s.Expression, ...]) -> str:
        tests = [self.compare("=", operand, value) for value in values]
        while len(tests) > 1:  # a balanced tree, since SQLite bounds an expression's depth
            tests = [f"({' OR '.join(tests[n : n + 50])})" for n in range(0, len(tests), 50)]
        return tests[0]

    def _as_text(self, expression: s.Expression) -> Term:
        term = self.text(expression.text) if isinstance(expression, s.Constant) else self.term(expression)
        if term.type != "text":
            raise EpistemicError(
                "type-error", "`contains` needs text, and this is not.", span=expression.span
            )
        return term

    def _call(self, call: s.Call) -> Term:
        name = call.function
        if name in _FOR_EVIDENCE or call.filter:
            counting = "To count entries, ask `how many …` or `count … by …`."
            message = f"`{name}` is for rows of evidence here."
            raise EpistemicError("type-error", message, counting, span=call.span)
        if name not in FUNCTIONS:
            hint = did_you_mean(name, FUNCTIONS, f"There are {', '.join(FUNCTIONS)}.")
            raise EpistemicError("unknown-function", f"there is no function `{name}`.", hint, span=call.span)
        if len(call.arguments) not in FUNCTIONS[name]:
            raise EpistemicError("type-error", f"`{name}` takes one number.", span=call.span)
        numbers = [*map(self.number, call.arguments), "0.0"]
        return Term(f"abs({numbers[0]})" if name == "abs" else self.db.call(name, *numbers), "number")


def _means_text(constant: s.Constant, other: s.Expression) -> bool:
    """`010` keeps its spelling."""
    padded = isinstance(other, s.Name) and re.match(r"0\d", constant.text) is not None
    return isinstance(constant.value, str) or padded
