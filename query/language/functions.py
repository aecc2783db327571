"""The types and the functions of expressions. A row of `FUNCTIONS` is all that a new function takes."""

import math
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.query.language import syntax as s


class ValueType(StrEnum):
    NUMBER = "a number"
    TRUTH = "true or false"
    DATE = "a date"
    TEXT = "text"


NUMBER, TRUTH, DATE, TEXT = ValueType


class Function(NamedTuple):
    """A function's signature, and what each engine runs for it.

    In the SQL, `{0}` and `{1}` are the arguments, and `{all}` is all of them. An aggregate's `{rows}` is
    the FILTER that picks its rows. A missing argument, or one with no answer, gives NULL.
    """

    example: str
    takes: tuple[ValueType | None, ...]
    """None is any type."""
    duckdb: str
    postgresql: str | None = None
    python: Callable[..., float] | None = None
    """What SQLite calls. A function without this and `postgresql` is for rows of evidence alone."""
    gives: ValueType | None = NUMBER
    """None is the type of its first argument."""
    defaults: tuple[str, ...] = ()
    """SQL for its last arguments, where they are left out."""
    repeats: bool = False
    """It takes any number of further arguments like its last."""
    aggregate: bool = False
    accepts: Callable[[s.Call], bool] = lambda call: True
    """A further test of its arguments, for those that must be certain constants."""

    def sql(self, template: str, arguments: Sequence[str], rows: str = "") -> str:
        left_out = max(len(self.takes) - len(arguments), 0)
        arguments = [*arguments, *self.defaults[len(self.defaults) - left_out :]]
        return template.format(*arguments, all=", ".join(arguments), rows=rows)


def _round_half_away(number: float, digits: float) -> float:
    if digits > 30:
        return number
    scale = 10.0 ** int(digits)
    return math.copysign(math.floor(abs(number) * scale + 0.5) / scale, number)


def _has_whole_digits(call: s.Call) -> bool:
    constants = (each.value for each in call.arguments[1:] if isinstance(each, s.Constant))
    return not any(isinstance(value, float) and value % 1 for value in constants)


# Without OFFSET, PostgreSQL copies the argument to each use, which doubles at each level of nesting.
_ARGUMENT = "FROM (SELECT {0} AS x OFFSET 0) AS argument"

FUNCTIONS = {
    "abs": Function("abs(x)", (NUMBER,), "abs({0})", "abs({0})", abs),
    "sqrt": Function(
        "sqrt(x)",
        (NUMBER,),
        "CASE WHEN {0} >= 0 THEN sqrt({0}) END",
        f"(SELECT sqrt(x) {_ARGUMENT} WHERE x >= 0)",
        math.sqrt,
    ),
    "log": Function(
        "log(x)",
        (NUMBER,),
        "CASE WHEN {0} > 0 THEN ln({0}) END",
        f"(SELECT ln(x) {_ARGUMENT} WHERE x > 0)",
        math.log,
    ),
    "round": Function(
        "round(x, 2)",
        (NUMBER, NUMBER),
        "round({0}, TRY_CAST(trunc({1}) AS INTEGER))",
        "CAST(round(CAST({0} AS NUMERIC), CAST(trunc({1}) AS INTEGER)) AS FLOAT)",
        _round_half_away,
        defaults=("0.0",),
        accepts=_has_whole_digits,
    ),
    "prev": Function("prev(x)", (None,), "{0}", gives=None),
    "count": Function(
        "count()", (TRUTH,), "count(nullif({0}, false)) {rows}::DOUBLE", defaults=("true",), aggregate=True
    ),
    "sum": Function("sum(x)", (NUMBER,), "sum({0}) {rows}", aggregate=True),
    "mean": Function("mean(x)", (NUMBER,), "avg({0}) {rows}", aggregate=True),
    "median": Function("median(x)", (NUMBER,), "median({0}) {rows}", aggregate=True),
    "std": Function("std(x)", (NUMBER,), "stddev_samp({0}) {rows}", aggregate=True),
    "min": Function("min(x)", (None,), "min({0}) {rows}", gives=None, aggregate=True),
    "max": Function("max(x)", (None,), "max({0}) {rows}", gives=None, aggregate=True),
}
_SYNONYMS = {"avg": "mean", "average": "mean", "ln": "log", "lag": "prev", "stdev": "std", "stddev": "std"}


def function_of(call: s.Call, error_code: str = "invalid-clause") -> Function:
    """The function that is called. Refuses a call that does not fit its signature."""
    name = call.function
    if name not in FUNCTIONS:
        hint = did_you_mean(
            _SYNONYMS.get(name, name), FUNCTIONS, f"The functions are {', '.join(FUNCTIONS)}."
        )
        raise EpistemicError("unknown-function", f"there is no function {name}.", hint, span=call.span)
    function = FUNCTIONS[name]
    extra = len(call.arguments) - len(function.takes)
    if call.filter and not function.aggregate:
        problem = f"{name} takes no `where`; only aggregates do."
    elif (
        extra < -len(function.defaults) or (extra > 0 and not function.repeats) or not function.accepts(call)
    ):
        problem = f"{name} does not take these arguments."
    else:
        return function
    raise EpistemicError(error_code, problem, f"Write it as in {function.example}.", span=call.span)


def is_aggregate(term: s.Expression) -> bool:
    return isinstance(term, s.Call) and term.function in FUNCTIONS and FUNCTIONS[term.function].aggregate
