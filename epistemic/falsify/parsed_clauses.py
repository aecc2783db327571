"""A check's clauses as syntax trees, with the faults that show before any evidence is read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from epistemic.falsify.checks import Check
from epistemic.model.diagnostics import EpistemicError, Span
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import function_of, is_aggregate
from epistemic.query.language.parser import parse_falsifier, parse_scope
from epistemic.query.language.unparse import unparse

NOWHERE = Span(0, 0)
"""The place of a term that no user wrote."""
MAX_NESTED_FUNCTIONS = 6  # each function or division may double the SQL within it


@dataclass(frozen=True)
class Clause:
    """A scope and a falsifier. `measure` has no outcome, and lists what it wants as `measured`."""

    scope: s.Expression | None
    trial: s.Expression | None
    outcome: s.Expression | None
    per: tuple[s.Name, ...] = ()
    along: s.Name | None = None
    over: tuple[s.Name, ...] = ()
    paired_by: tuple[s.Name, ...] = ()
    confidence: s.Confidence | None = None
    measured: tuple[s.Expression, ...] = ()

    @property
    def parts(self) -> list[s.Expression]:
        """Its expressions, but for the scope."""
        return [part for part in (self.trial, self.outcome, *self.measured) if part]

    @property
    def units(self) -> tuple[s.Name, ...]:
        """The columns that tell one unit from another. With none, each row is a unit."""
        return (*self.paired_by, *self.over)

    @cached_property
    def is_aggregate(self) -> bool:
        """A trial is a group of rows. Beside a plain column, `overall(…)` is only a constant."""
        outer = [term for part in self.parts for term in outermost(part, _ends_row_term)]
        return any(map(is_aggregate, outer)) or (bool(outer) and all(map(is_overall, outer)))

    @cached_property
    def steps_are_groups(self) -> bool:
        """It compares an aggregate with the one before, so each value of `along` makes a group."""
        return any(looks_back(term) and has_aggregate(term) for term in terms(*self.parts))

    @property
    def columns(self) -> list[str]:
        return columns_in(self.scope, *self.parts, *self.per, self.along, *self.units)

    def refuse_faults(self) -> None:
        """Raises if its parts do not fit together. The scope is checked by `scope_of`."""
        for part in self.parts:
            _check_calls(part)
            (self._check_group_term if self.is_aggregate else self._check_row_term)(part)
        if self.along and not any(map(looks_back, terms(self.scope, *self.parts))):
            hint = "For the last value of a run, write last(x by step)."
            raise refusal(
                "`along` orders the rows for prev, rises and falls, and there is none.", self.along, hint
            )
        if self.outcome and not self.is_aggregate and (self.units or self.confidence):
            message = (
                "`over`, `paired by` and `confidence` are for aggregates, and this is about single rows."
            )
            hint = f"For a rate, try: mean({unparse(self.outcome)}) > 0.05 with 95% confidence"
            raise refusal(message, self.outcome, hint)
        per = {name.text.casefold() for name in self.per}
        for name in self.units:
            if name.text.casefold() in per:
                raise refusal(f"{unparse(name)} can't be both the group and the unit within it.", name)

    def _check_group_term(self, term: s.Expression) -> None:
        for part in outermost(term, lambda each: _ends_row_term(each) or looks_back(each)):
            if isinstance(part, s.Name):
                hint = f"Put {part.text} within an aggregate or its `where`, or move it to Holds when."
                message = f"{part.text} is about one row, but the rest is about all rows together."
                raise EpistemicError("mixed-clause", message, hint, span=part.span)
            if isinstance(part, s.Call) and is_aggregate(part):
                self._check_aggregate(part, may_nest=bool(self.units))
                continue
            self._check_group_term(s.parts_of(part)[0])
            if looks_back(part) and any(map(is_overall, terms(part))) and not has_aggregate(part):
                raise refusal("overall is the same at every step.", part, "Leave overall out.")
            if looks_back(part) and not self.along:
                message = "to compare an aggregate with the one before it, say what orders them."
                raise refusal(message, part, "End the clause with, for example: along step")

    def _check_aggregate(self, call: s.Call, may_nest: bool) -> None:
        for part in s.parts_of(call):
            if not has_aggregate(part):
                self._check_row_term(part)
            elif not may_nest or part is call.filter:
                hint = None if self.units else "To reduce each run first, end the clause with: over run"
                raise refusal(
                    f"{call.function} works on rows here, so it can't hold an aggregate.", call, hint
                )
            else:
                for inner in outermost(part, lambda each: _ends_row_term(each) or looks_back(each)):
                    if not (isinstance(inner, s.Call) and is_aggregate(inner)):
                        message = f"{unparse(inner)} is not about one unit, as the aggregate beside it is."
                        raise EpistemicError("mixed-clause", message, span=inner.span)
                    self._check_aggregate(inner, may_nest=False)

    def _check_row_term(self, term: s.Expression) -> None:
        for part in outermost(term, is_overall):
            self._check_group_term(part)


def terms(*expressions: s.Expression | None) -> Iterator[s.Expression]:
    return (term for expression in expressions if expression for term in s.walk(expression))


def outermost(term: s.Expression, wanted: Callable[[s.Expression], bool]) -> Iterator[s.Expression]:
    """The wanted terms that lie within no other wanted term."""
    if wanted(term):
        yield term
    else:
        for part in s.parts_of(term):
            yield from outermost(part, wanted)


def columns_in(*expressions: s.Expression | None) -> list[str]:
    return list(dict.fromkeys(term.text for term in terms(*expressions) if isinstance(term, s.Name)))


def is_overall(term: s.Expression) -> bool:
    return isinstance(term, s.Call) and term.function == "overall"


def is_trend(term: s.Expression) -> bool:
    return isinstance(term, s.Operation) and term.operator in s.TRENDS


def looks_back(term: s.Expression) -> bool:
    return is_trend(term) or (isinstance(term, s.Call) and term.function == "prev")


def has_aggregate(term: s.Expression) -> bool:
    """Whether it holds an aggregate, other than within `overall(…)`."""
    return any(map(is_aggregate, outermost(term, _ends_row_term)))


def comparison(operator: s.Operator, name: s.Name, *values: str | float) -> s.Operation:
    constants = (s.Constant(value, str(value), NOWHERE) for value in values)
    return s.Operation(operator, (name, *constants), NOWHERE)


def refusal(message: str, term: s.Expression, hint: str | None = None) -> EpistemicError:
    return EpistemicError("invalid-clause", message, hint, span=term.span)


def check_scope(scope: s.Expression) -> None:
    _check_calls(scope)
    for term in s.walk(scope):
        if is_aggregate(term) or is_trend(term):
            raise refusal("a scope picks rows, so it can't hold an aggregate, `rises` or `falls`.", term)


def scope_of(check: Check) -> s.Expression | None:
    if not check.holds_when:
        return None
    with _located(check, "holds_when"):
        check_scope(scope := parse_scope(check.holds_when))
        return scope


def clause_of(check: Check) -> Clause | None:
    scope = scope_of(check)
    if not check.falsified_when:
        return None
    with _located(check, "falsified_when"):
        clause = Clause(scope, **parse_falsifier(check.falsified_when)._asdict())
        clause.refuse_faults()
        return clause


@contextmanager
def _located(check: Check, key: str) -> Iterator[None]:
    try:
        yield
    except EpistemicError as error:
        error.file, error.line = check.origin(key)
        error.message = f"in {key.replace('_', ' ').capitalize()}, {error.message}"
        raise


def _ends_row_term(term: s.Expression) -> bool:
    return isinstance(term, s.Name) or is_aggregate(term) or is_overall(term)


def _check_calls(term: s.Expression, depth: int = 0) -> None:
    if depth > MAX_NESTED_FUNCTIONS:
        message = f"functions and divisions nest deeper than the limit of {MAX_NESTED_FUNCTIONS}."
        raise EpistemicError("too-deep", message, "Flatten it.", span=term.span)
    if isinstance(term, s.Call):
        function_of(term)
    within = list(terms(*s.parts_of(term))) if looks_back(term) or is_overall(term) else []
    if is_overall(term) and (
        not any(map(is_aggregate, within)) or any(looks_back(t) or is_overall(t) for t in within)
    ):
        raise refusal("overall takes plain aggregates.", term, "Write it as in overall(mean(x)).")
    if (is_trend(term) and any(map(looks_back, within))) or any(map(is_trend, within)):
        raise refusal("`rises` and `falls` look back by themselves, and can't be nested with prev.", term)
    for position, part in enumerate(s.parts_of(term)):
        divisor = isinstance(term, s.Operation) and term.operator == "/" and position == 1
        _check_calls(part, depth + (divisor or isinstance(term, s.Call)))
