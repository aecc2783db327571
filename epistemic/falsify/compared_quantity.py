"""What a clause with `confidence` estimates, and the boundary that it compares the estimate with."""

from typing import NamedTuple

from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.interval_decisions import Boundary
from epistemic.falsify.parsed_clauses import is_overall, looks_back, refusal, terms
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import NUMBER, is_aggregate
from epistemic.query.language.unparse import unparse

_LARGEST = 1e100  # so that its square is finite
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}


class Term(NamedTuple):
    """An aggregate in a weighted sum."""

    weight: float
    call: s.Call
    """The aggregate, or `prev(…)` or `overall(…)` around it."""

    @property
    def aggregate(self) -> s.Call:
        inner = self.call if is_aggregate(self.call) else self.call.arguments[0]
        assert isinstance(inner, s.Call)
        return inner


class Quantity(NamedTuple):
    """An expression to estimate. If it is a weighted sum of aggregates, `terms` and `offset` say which."""

    expression: s.Expression
    terms: list[Term]
    offset: float

    @property
    def is_of_means(self) -> bool:
        return bool(self.terms) and all(term.aggregate.function == "mean" for term in self.terms)


def quantity_of(expression: s.Expression, compiled: CompiledClause) -> Quantity:
    weights: dict[str, Term] = {}
    offset = 0.0

    def add(term: s.Expression, weight: float) -> bool:
        nonlocal offset
        if not _varies(term):
            offset += weight * _number(term, compiled)
            return True
        if isinstance(term, s.Call):
            before = weights.get(unparse(term), Term(0, term)).weight
            weights[unparse(term)] = Term(before + weight, term)
            return is_aggregate(term) or (
                (is_overall(term) or looks_back(term)) and is_aggregate(term.arguments[0])
            )
        match term:
            case s.Operation("negative", (x,)):
                return add(x, -weight)
            case s.Operation("+" | "-" as sign, (x, y)):
                return add(x, weight) and add(y, weight if sign == "+" else -weight)
            case s.Operation("*", (x, y)) if not (_varies(x) and _varies(y)):
                x, y = (x, y) if _varies(x) else (y, x)
                return add(x, weight * _number(y, compiled))
            case s.Operation("/", (x, y)) if not _varies(y) and (divisor := _number(y, compiled)):
                return add(x, weight / divisor)
        return False

    is_sum = add(expression, 1.0) and all(abs(term.weight) <= _LARGEST for term in weights.values())
    return Quantity(expression, [term for term in weights.values() if term.weight and is_sum], offset)


def comparison_in(outcome: s.Expression, compiled: CompiledClause) -> tuple[s.Expression, Boundary]:
    """The left side minus the right; against a constant the other side, and within abs what it encloses."""
    match outcome:
        case s.Operation("not", (inner,)):
            estimated, boundary = comparison_in(inner, compiled)
            return estimated, boundary._replace(operator=_NEGATED[boundary.operator])
        case s.Operation("rises" | "falls" as way, (x,), span):
            change = s.Operation("-", (x, s.Call("prev", (x,), None, span)), span)
            return change, Boundary(">" if way == "rises" else "<", 0)
        case s.Operation("and" | "or" as word, (first, second)):
            if found := _range(word, comparison_in(first, compiled), comparison_in(second, compiled)):
                return found
        case s.Operation(operator, (left, right), span) if (
            operator in s.COMPARISONS and compiled.shared_type(operator, left, right) is NUMBER
        ):
            if _varies(left) and _varies(right):
                return s.Operation("-", (left, right), span), Boundary(operator, 0)
            if _varies(right):
                operator, left, right = s.MIRRORED[operator], right, left
            if enclosed := _within_abs(left, compiled):
                return enclosed, Boundary(operator, _number(right, compiled), absolute=True)
            if _varies(left):
                return left, Boundary(operator, _number(right, compiled))
    message = "`confidence` puts an interval on one comparison of numbers, and this is not one."
    hint = "For the same comparison in several groups, use `per`. For different ones, write a claim for each."
    raise refusal(message, outcome, hint)


def without_ratio(comparison: s.Expression) -> s.Expression:
    """`a / b > k` as `a > k * b`, which is as much within noise (Fieller) and is a weighted sum."""
    if isinstance(comparison, s.Operation) and comparison.operator in s.COMPARISONS:
        for term in terms(comparison):
            if (
                isinstance(term, s.Operation)
                and term.operator == "/"
                and _varies(divisor := term.operands[1])
            ):
                return comparison._replace(operands=tuple(_times(x, divisor) for x in comparison.operands))
    return comparison


def _times(term: s.Expression, factor: s.Expression) -> s.Expression:
    match term:
        case s.Operation("/", (x, y)) if unparse(y) == unparse(factor):
            return x
        case s.Operation("+" | "-" as sign, (x, y), span):
            return s.Operation(sign, (_times(x, factor), _times(y, factor)), span)
        case s.Operation("*", (x, y), span) if _varies(term):
            operands = (_times(x, factor), y) if _varies(x) else (x, _times(y, factor))
            return s.Operation("*", operands, span)
    return s.Operation("*", (term, factor), term.span)


def _within_abs(term: s.Expression, compiled: CompiledClause) -> s.Expression | None:
    """`x` for `abs(x)`, and `100 * x` for `100 * abs(x)`."""
    match term:
        case s.Call("abs", (x,)):
            return x
        case s.Operation("*" | "/", (x, y)) if not _varies(y) and _number(y, compiled) > 0:
            return (inner := _within_abs(x, compiled)) and term._replace(operands=(inner, y))
        case s.Operation("*", (x, y)) if not _varies(x) and _number(x, compiled) > 0:
            return (inner := _within_abs(y, compiled)) and term._replace(operands=(x, inner))
    return None


def _range(
    word: str, first: tuple[s.Expression, Boundary], second: tuple[s.Expression, Boundary]
) -> tuple[s.Expression, Boundary] | None:
    """`x between a and b`, or `x < a or x > b`, as a distance from the middle."""
    low, high = sorted((first[1], second[1]), key=lambda boundary: boundary.value)
    directions = (low.operator[0], high.operator[0])
    if unparse(first[0]) != unparse(second[0]) or low.absolute or high.absolute:
        return None
    if directions != ((">", "<") if word == "and" else ("<", ">")):
        return None
    radius = (high.value - low.value) / 2
    return first[0], Boundary(high.operator, radius, absolute=True, centre=low.value + radius)


def _varies(term: s.Expression) -> bool:
    return any(is_aggregate(each) or isinstance(each, s.Name) for each in terms(term))


def _number(term: s.Expression, compiled: CompiledClause) -> float:
    if isinstance(term, s.Constant) and not isinstance(term.value, str):
        value = term.value
    else:
        with compiled.unshown():
            (value,) = compiled.evidence.database.row(f"SELECT {compiled.compared(term, NUMBER)}")
    if value is None or abs(value) > _LARGEST:
        raise refusal(f"{unparse(term)} is not a number within ±{_LARGEST:g}.", term)
    return float(value)
