"""Proposes narrower and wider scopes. Each candidate is tried on all the evidence first."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from epistemic.falsify.column_roles import is_label
from epistemic.falsify.parsed_clauses import NOWHERE, columns_in, comparison
from epistemic.falsify.scope_candidates import rankings
from epistemic.falsify.trial_counting import Counts, Trials
from epistemic.falsify.verdicts import Proposal
from epistemic.importers.evidence.cell_types import CellType
from epistemic.importers.evidence.table import column_key
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse

MOST_PROPOSALS = 3
_MOST_ADDED = 8
_NEARLY_AS_GOOD = 0.7


def narrower(trials: Trials, counts: Counts) -> list[Proposal]:
    """Scopes that add a condition on one column, and so leave every counterexample out."""
    old = _conjuncts(trials.compiled.clause.scope)
    tried: list[Proposal | None] = []
    for ranked in rankings(trials, counts.within):
        tried = [
            _tried(trials, "narrower", [*(p for p in old if not _implies(new, p)), new], new, more_than=0)
            for score, new in ranked[:MOST_PROPOSALS]
            if score >= _NEARLY_AS_GOOD * ranked[0].score
        ]
        if all(tried):
            break
    return list(filter(None, tried))


def wider(trials: Trials, counts: Counts) -> list[Proposal]:
    """Scopes that relax one condition, as far as the claim was tried and survived."""
    if counts.outside.trials == counts.outside.counterexamples:
        return []
    old, proposals = _conjuncts(trials.compiled.clause.scope), []
    for n, part in enumerate(old):
        before, after = old[:n], old[n + 1 :]
        for relaxed in (*_relaxations(trials, part, before + after), []):
            if proposal := _tried(
                trials, "wider", [*before, *relaxed, *after], part, more_than=counts.within.trials
            ):
                proposals.append(proposal)
                break
    if (
        not proposals
        and len(old) > 1
        and (anywhere := _tried(trials, "wider", [], None, counts.within.trials))
    ):
        proposals.append(anywhere)
    return sorted(proposals, key=lambda proposal: -proposal.trials)[:MOST_PROPOSALS]


def _tried(
    trials: Trials,
    direction: Literal["narrower", "wider"],
    parts: Sequence[s.Expression],
    changed: s.Expression | None,
    more_than: int,
) -> Proposal | None:
    scope = _all_of(parts)
    try:
        counts = trials.under(scope).count()
    except EpistemicError:  # a label that looks like a date would be read as one in the new scope
        return None
    if counts.within.counterexamples or counts.within.trials <= more_than:
        return None
    columns = columns_in(changed)
    column = columns[0] if len(columns) == 1 else None
    return Proposal(direction, unparse(scope), column, counts.within.trials, 0, counts.outside)


def _relaxations(
    trials: Trials, part: s.Expression, others: Sequence[s.Expression]
) -> Iterator[list[s.Expression]]:
    """The condition with its bound moved out, or with more values, up to the first counterexample."""
    compiled = trials.compiled
    if not (bound := _bound(part)) or compiled.clause.is_aggregate:
        return
    name, operator, constants = bound
    if is_label(name.text):
        return
    kind = CellType.TEXT if isinstance(constants[0], str) else CellType.NUMBER
    named = (each for each in compiled.readings if column_key(each.column) == column_key(name.text))
    slot = next((trials.evidence.slots[each] for each in named if each.kind is kind), None)
    if not slot or (kind is CellType.TEXT and operator not in ("=", "in")):
        return
    value, usable = (f"lower({slot})", "true") if kind is CellType.TEXT else (slot, f"isfinite({slot})")
    beyond = (
        f"(SELECT min({slot}) AS x, bool_or(outcome) AS failed FROM {trials.under(_all_of(others)).sql} "
        f"WHERE inside AND trial AND outcome IS NOT NULL AND {usable} AND NOT {compiled.scope} "
        f"GROUP BY {value})"
    )
    if operator in ("=", "in"):
        added = trials.database.rows(
            f"SELECT x FROM {beyond} WHERE NOT failed ORDER BY x LIMIT {_MOST_ADDED + 1}"
        )
        if 0 < len(added) <= _MOST_ADDED:
            yield [comparison("in", name, *constants, *(x for (x,) in added))]
        return
    sign = "" if operator in ("<", "<=") else "-"
    (furthest,) = trials.database.row(
        f"WITH beyond AS {beyond} SELECT {sign}max({sign}x) FROM beyond "
        f"WHERE {sign}x < (SELECT coalesce(min({sign}x), 'inf') FROM beyond WHERE failed)"
    )
    if furthest is not None:
        yield [comparison(">=" if sign else "<=", name, furthest)]


def _bound(part: s.Expression) -> tuple[s.Name, s.Operator, list[Any]] | None:
    """The column, operator and values of a condition such as `level <= 4` or `arm in (a, b)`."""
    if not isinstance(part, s.Operation) or part.operator not in ("<", "<=", ">", ">=", "=", "in"):
        return None
    operator: s.Operator = part.operator
    first, *rest = part.operands
    if isinstance(first, s.Constant) and operator != "in":
        operator, first, rest = s.MIRRORED[operator], rest[0], [first]
    values = [
        each.value for each in rest if isinstance(each, s.Constant) and not isinstance(each.value, bool)
    ]
    return (first, operator, values) if isinstance(first, s.Name) and len(values) == len(rest) else None


def _implies(new: s.Expression, old: s.Expression) -> bool:
    """Whether the new condition is a tighter bound on the same side, given that both hold of some trial."""
    a, b = _bound(new), _bound(old)
    return bool(a and b and column_key(a[0].text) == column_key(b[0].text) and a[1][0] == b[1][0])


def _conjuncts(scope: s.Expression | None) -> list[s.Expression]:
    if isinstance(scope, s.Operation) and scope.operator == "and":
        return [part for operand in scope.operands for part in _conjuncts(operand)]
    return [] if scope is None or (isinstance(scope, s.Constant) and scope.value is True) else [scope]


def _all_of(parts: Sequence[s.Expression]) -> s.Expression:
    if len(parts) > 1:
        return s.Operation("and", tuple(parts), NOWHERE)
    return parts[0] if parts else s.Constant(True, "true", NOWHERE)
