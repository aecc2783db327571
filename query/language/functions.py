"""The types and the functions of expressions. A row of `FUNCTIONS` is all that a new function takes."""

import math
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Literal, NamedTuple

from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.query.language import syntax as s


class ValueType(StrEnum):
    NUMBER = "a number"
    TRUTH = "true or false"
    DATE = "a date"
    TEXT = "text"


NUMBER, TRUTH, DATE, TEXT = ValueType


Aggregate = Literal["average", "total", "extreme"]
"""How an aggregate behaves as a sample grows: it settles, grows in step with it, or has no known error."""


class Function(NamedTuple):
    """A function's signature, and what each engine runs for it.

    In the SQL, `{0}` and `{1}` are the arguments, and `{all}` is all of them. A missing argument, or one
    with no answer, gives NULL. An aggregate passes over the rows in which an argument is NULL.
    """

    example: str
    """How it is written. It must be called with `by` just if this has one."""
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
    aggregate: Aggregate | None = None
    accepts: Callable[[s.Call], bool] = lambda call: True
    """A further test of its arguments, for those that must be certain constants."""

    def sql(self, template: str, arguments: Sequence[str]) -> str:
        left_out = max(len(self.takes) - len(arguments), 0)
        arguments = [*arguments, *self.defaults[len(self.defaults) - left_out :]]
        return template.format(*arguments, all=", ".join(arguments))


def _round_half_away(number: float, digits: float) -> float:
    if digits > 30:
        return number
    scale = 10.0 ** int(digits)
    return math.copysign(math.floor(abs(number) * scale + 0.5) / scale, number)


def _has_whole_digits(call: s.Call) -> bool:
    constants = (each.value for each in call.arguments[1:] if isinstance(each, s.Constant))
    return not any(isinstance(value, float) and value % 1 for value in constants)


def _has_fraction(call: s.Call) -> bool:
    fraction = call.arguments[1]
    return (
        isinstance(fraction, s.Constant) and not isinstance(fraction.value, str) and 0 <= fraction.value <= 1
    )


def _value_at(example: str, direction: str) -> Function:
    """`{0}` in the row with the least or greatest `{1}`. It is missing if such rows differ in it."""
    low, high = (
        f"any_value({{0}} ORDER BY {{1}} {direction}, {{0}} {ties}) FILTER ({{1}} IS NOT NULL)"
        for ties in ("ASC", "DESC")
    )
    sql = f"CASE WHEN {low} = {high} THEN {low} END"
    return Function(example, (None, None), sql, gives=None, aggregate="extreme")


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
    "overall": Function("overall(mean(x))", (None,), "{0}", gives=None),
    "spread": Function(
        "spread(x)", (NUMBER,), "{0}", accepts=lambda call: isinstance(call.arguments[0], s.Name)
    ),
    # The parser makes a Name of it, so a call that is left has something other than columns in it.
    "either": Function("either(acc, [test/acc])", (None,), "{0}", repeats=True, accepts=lambda call: False),
    "count": Function(
        "count()", (TRUTH,), "count(nullif({0}, false))::DOUBLE", defaults=("true",), aggregate="total"
    ),
    "count distinct": Function(
        "count(distinct x)", (None,), "count(DISTINCT {0})::DOUBLE", aggregate="extreme"
    ),
    "sum": Function("sum(x)", (NUMBER,), "sum({0})", aggregate="total"),
    "mean": Function("mean(x)", (NUMBER,), "avg({0})", aggregate="average"),
    "median": Function("median(x)", (NUMBER,), "median({0})", aggregate="average"),
    "quantile": Function(
        "quantile(x, 0.95)",
        (NUMBER, NUMBER),
        "quantile_cont({0}, {1})",
        aggregate="average",
        accepts=_has_fraction,
    ),
    "std": Function("std(x)", (NUMBER,), "stddev_samp({0})", aggregate="average"),
    "corr": Function("corr(x, y)", (NUMBER, NUMBER), "corr({0}, {1})", aggregate="average"),
    "slope": Function("slope(y by x)", (NUMBER, NUMBER), "regr_slope({0}, {1})", aggregate="average"),
    "min": Function("min(x)", (None,), "min({0})", gives=None, aggregate="extreme"),
    "max": Function("max(x)", (None,), "max({0})", gives=None, aggregate="extreme"),
    "first": _value_at("first(x by step)", "ASC"),
    "last": _value_at("last(x by step)", "DESC"),
    "argmin": _value_at("argmin(name by score)", "ASC"),
    "argmax": _value_at("argmax(name by score)", "DESC"),
}
_SYNONYMS = {
    "avg": "mean",
    "average": "mean",
    "ln": "log",
    "lag": "prev",
    "stdev": "std",
    "stddev": "std",
    "percentile": "quantile",
}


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
    too_few_or_many = extra < -len(function.defaults) or (extra > 0 and not function.repeats)
    if call.filter and not function.aggregate:
        problem = f"{name} takes no `where`; only aggregates do."
    elif too_few_or_many or call.by != (" by " in function.example) or not function.accepts(call):
        problem = f"{name} does not take these arguments."
    else:
        return function
    raise EpistemicError(error_code, problem, f"Write it as in {function.example}.", span=call.span)


def is_aggregate(term: s.Expression) -> bool:
    return (
        isinstance(term, s.Call) and term.function in FUNCTIONS and bool(FUNCTIONS[term.function].aggregate)
    )
