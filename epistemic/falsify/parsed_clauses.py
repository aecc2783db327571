"""A check's clauses as syntax trees, with the faults that show before any evidence is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from epistemic.falsify.checks import Check
from epistemic.model.diagnostics import EpistemicError, Span
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import function_of, is_aggregate
from epistemic.query.language.parser import parse_falsifier, parse_scope

NOWHERE = Span(0, 0)
"""The place of a term that no user wrote."""
MAX_NESTED_GUARDS = 6  # each doubles the SQL within it


@dataclass(frozen=True)
class Clause:
    scope: s.Expression | None
    trial: s.Expression | None
    outcome: s.Expression
    per: tuple[s.Name, ...] = ()

    @property
    def is_aggregate(self) -> bool:
        return any(map(is_aggregate, terms(self.trial, self.outcome)))

    @property
    def columns(self) -> list[str]:
        return columns_in(self.scope, self.trial, self.outcome, *self.per)


def terms(*expressions: s.Expression | None) -> Iterator[s.Expression]:
    return (term for expression in expressions if expression for term in s.walk(expression))


def columns_in(*expressions: s.Expression | None) -> list[str]:
    return list(dict.fromkeys(term.text for term in terms(*expressions) if isinstance(term, s.Name)))


def comparison(operator: s.Operator, name: s.Name, *values: str | float) -> s.Operation:
    constants = (s.Constant(value, str(value), NOWHERE) for value in values)
    return s.Operation(operator, (name, *constants), NOWHERE)


def scope_of(check: Check) -> s.Expression | None:
    if not check.holds_when:
        return None
    with _located(check, "holds_when"):
        scope = parse_scope(check.holds_when)
        _inspect(scope)
        for term in filter(is_aggregate, s.walk(scope)):
            raise _refusal("a scope picks rows, so it can't hold an aggregate.", term)
        return scope


def clause_of(check: Check) -> Clause | None:
    scope = scope_of(check)
    if not check.falsified_when:
        return None
    with _located(check, "falsified_when"):
        falsifier = parse_falsifier(check.falsified_when)
        clause = Clause(scope, falsifier.trial, falsifier.outcome, falsifier.per)
        for part in filter(None, (clause.trial, clause.outcome)):
            _inspect(part)
            if clause.is_aggregate:
                _refuse_row_terms(part)
        return clause


@contextmanager
def _located(check: Check, key: str) -> Iterator[None]:
    try:
        yield
    except EpistemicError as error:
        error.file, error.line = check.origin(key)
        error.message = f"in {key.replace('_', ' ').capitalize()}, {error.message}"
        raise


def _inspect(term: s.Expression, guards: int = 0) -> None:
    if guards > MAX_NESTED_GUARDS:
        message = f"functions and divisions nest deeper than the limit of {MAX_NESTED_GUARDS}."
        raise EpistemicError("too-deep", message, "Flatten it.", span=term.span)
    if isinstance(term, s.Call):
        _inspect_call(term)
    for position, part in enumerate(s.parts_of(term)):
        divisor = isinstance(term, s.Operation) and term.operator == "/" and position == 1
        _inspect(part, guards + (divisor or isinstance(term, s.Call)))


def _inspect_call(call: s.Call) -> None:
    on_rows = function_of(call).aggregate or call.function == "prev"
    if on_rows and any(map(is_aggregate, terms(*s.parts_of(call)))):
        raise _refusal(f"{call.function} works on rows, so it can't hold an aggregate.", call)


def _refuse_row_terms(term: s.Expression) -> None:
    if isinstance(term, s.Name):
        hint = f"Put {term.text} within an aggregate or its `where`, or move it to Holds when."
        message = f"{term.text} is about one row, but the rest is about all rows together."
        raise EpistemicError("mixed-clause", message, hint, span=term.span)
    if not is_aggregate(term):
        for part in s.parts_of(term):
            _refuse_row_terms(part)


def _refusal(message: str, term: s.Expression) -> EpistemicError:
    return EpistemicError("invalid-clause", message, span=term.span)
