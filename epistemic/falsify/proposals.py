"""Narrower and wider scopes. Ideas come from a sample; each is then tried on all the evidence."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from epistemic.falsify.clauses import columns_in
from epistemic.falsify.spelling import spell
from epistemic.falsify.trials import FAILED, PASSED, Counts, Trials
from epistemic.falsify.verdicts import Proposal
from epistemic.importers.evidence.cells import Kind, Reading
from epistemic.importers.evidence.table import column_key
from epistemic.model.diagnostics import EpistemicError, Span
from epistemic.query.language import syntax as s

MOST_PROPOSALS = 3
_SAMPLE = 2000
_MOST_EXCLUDED = 3
_MOST_ADDED = 8
# A condition separates if it keeps most passed trials, or if what it leaves out often fails.
_MOST, _OFTEN = 0.5, 0.25
_LIKELIEST_FLUKE = 0.34  # the chance that all counterexamples fall among the excluded trials by luck
_NEARLY_AS_GOOD = 0.7
_NOWHERE = Span(0, 0)
_MIRRORED: dict[str, s.Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}


def narrower(trials: Trials, counts: Counts) -> list[Proposal]:
    """Scopes that add a condition on one column, and so leave every counterexample out."""
    readings = _separating_readings(trials)
    if not readings or counts.within.trials == counts.within.counterexamples:
        return []
    slots = [trials.pool.slots[reading] for reading in readings]
    failed, passed = (
        trials.database.rows(f"SELECT r, {', '.join(slots)} FROM {trials.sql} WHERE {which} LIMIT {_SAMPLE}")
        for which in (FAILED, PASSED)
    )
    movement, rate = _movement(trials, slots, failed), counts.within.counterexamples / counts.within.trials

    def idea(n: int, more_failed: Sequence[Any] = ()) -> tuple[float, s.Expression] | None:
        bad, good = [*(row[n + 1] for row in failed), *more_failed], [row[n + 1] for row in passed]
        best = max(_separations(readings[n], bad, good, rate), key=lambda each: each[0], default=None)
        # A column that changes just as the claim fails is more likely an effect than a condition.
        return best and (best[0] * (1 - movement[n] / 4), best[1])

    found = {n: best for n in range(len(readings)) if (best := idea(n))}
    if found and len(failed) == _SAMPLE:  # later counterexamples may reach further
        extremes = ", ".join(f"[min({slots[n]}), max({slots[n]})]" for n in found)
        ends = trials.database.row(f"SELECT {extremes} FROM {trials.sql} WHERE {FAILED}")
        found = {n: best for n, both in zip(found, ends, strict=True) if (best := idea(n, both))}
    ranked = sorted(found.values(), key=lambda each: -each[0])[:MOST_PROPOSALS]
    ideas = [new for score, new in ranked if score >= _NEARLY_AS_GOOD * ranked[0][0]]
    old = _conjuncts(trials.compiled.clause.scope)
    tried = (
        _tried(
            trials, "narrower", [*(part for part in old if not _implies(new, part)), new], new, more_than=0
        )
        for new in ideas
    )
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
    except (
        EpistemicError
    ):  # spelt out, it would read its column as another kind: a label that looks like a date
        return None
    if counts.within.counterexamples or counts.within.trials <= more_than:
        return None
    columns = columns_in(changed)
    column = columns[0] if len(columns) == 1 else None
    return Proposal(direction, spell(scope), column, counts.within.trials, 0, counts.outside)


def _separating_readings(trials: Trials) -> list[Reading]:
    """The columns that a scope could turn on. To scope by the outcome itself would say nothing."""
    compiled, pool = trials.compiled, trials.pool
    outcome = set(map(column_key, columns_in(compiled.clause.outcome)))
    loaded = [
        reading for reading in pool.slots if all(reading in pool.wanted[table] for table in compiled.tables)
    ]
    order = {column: n for n, column in enumerate(compiled.tables[0].columns)}
    return [
        reading
        for reading in sorted(loaded, key=lambda reading: order.get(reading.column, len(order)))
        if (
            reading in compiled.key_readings
            if compiled.clause.is_aggregate
            else column_key(reading.column) not in outcome
        )
        and reading not in pool.with_strays
        and reading.kind is pool.profile(reading.column, compiled.tables).only
        and reading.column.count("[") == reading.column.count("]")  # or no clause could name it
    ]


def _movement(trials: Trials, slots: Sequence[str], failed: Sequence[tuple[Any, ...]]) -> list[float]:
    """For each slot, the share of the first counterexamples at which it differs from the row before."""
    rows = {row[0]: row[1:] for row in failed[:50]}
    before = trials.database.rows(
        f"SELECT rowid + 1, {', '.join(slots)} FROM pool WHERE rowid BETWEEN {min(rows) - 1} AND {max(rows)} "
        f"AND rowid IN ({', '.join(str(r - 1) for r in rows)})"
    )
    return [sum(values[n] != rows[r][n] for r, *values in before) / len(rows) for n in range(len(slots))]


def _separations(
    reading: Reading, failed: list[Any], passed: list[Any], failure_rate: float
) -> Iterator[tuple[float, s.Expression]]:
    """Conditions that no counterexample meets, each scored by the share of passed trials that do."""
    if None in failed or (reading.kind is Kind.NUMBER and not all(map(math.isfinite, failed))):
        return
    name = s.Name(reading.column, True, _NOWHERE)
    present = [value for value in passed if value is not None]
    ideas: list[tuple[int, s.Expression, int]] = []  # trials kept, the condition, and values that it lists
    if reading.kind is Kind.NUMBER:
        least, most = min(failed), max(failed)
        if below := [value for value in present if -math.inf < value < least]:
            ideas.append((len(below), _compare("<=", name, max(below)), 1))
        if above := [value for value in present if most < value < math.inf]:
            ideas.append((len(above), _compare(">=", name, min(above)), 1))
    fold = str.lower if reading.kind is Kind.TEXT else lambda value: value
    excluded = {fold(value): value for value in failed}
    repeats = len(set(failed + present)) * 3 <= len(failed + present) * 2  # or it merely numbers the rows
    if len(excluded) <= _MOST_EXCLUDED and repeats and reading.kind is not Kind.DATE:
        values = sorted(excluded.values())
        condition: s.Expression
        if reading.kind is Kind.TRUTH:
            condition = s.Operation("not", (name,), _NOWHERE) if values[0] else name
        elif len(values) == 1:
            condition = _compare("!=", name, *values)
        else:
            condition = s.Operation("not", (_compare("in", name, *values),), _NOWHERE)
        ideas.append((sum(fold(value) not in excluded for value in present), condition, len(values)))
    for kept, condition, listed in ideas:
        fluke = (1 - kept / (len(failed) + len(passed))) ** len(failed)
        share = kept / len(passed)
        failing = failure_rate / (1 - share * (1 - failure_rate))
        if kept and (share >= _MOST or failing >= _OFTEN) and fluke <= _LIKELIEST_FLUKE:
            yield share * 0.8 ** (listed - 1), condition


def _relaxations(
    trials: Trials, part: s.Expression, others: Sequence[s.Expression]
) -> Iterator[list[s.Expression]]:
    """A bound moved out, or a list of values added to, as far as trials beyond it were passed."""
    compiled = trials.compiled
    if not (bound := _bound(part)) or compiled.clause.is_aggregate:
        return
    name, operator, constants = bound
    kind = Kind.TEXT if isinstance(constants[0], str) else Kind.NUMBER
    slot = next(
        (
            trials.pool.slots[r]
            for r in compiled.readings
            if r.kind is kind and column_key(r.column) == column_key(name.text)
        ),
        None,
    )
    if not slot or (kind is Kind.TEXT and operator not in ("=", "in")):
        return
    value, usable = (f"lower({slot})", "true") if kind is Kind.TEXT else (slot, f"isfinite({slot})")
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
            yield [_compare("in", name, *constants, *(x for (x,) in added))]
        return
    sign = "" if operator in ("<", "<=") else "-"
    (furthest,) = trials.database.row(
        f"WITH beyond AS {beyond} SELECT {sign}max({sign}x) FROM beyond "
        f"WHERE {sign}x < (SELECT coalesce(min({sign}x), 'inf') FROM beyond WHERE failed)"
    )
    if furthest is not None:
        yield [_compare(">=" if sign else "<=", name, furthest)]


def _bound(part: s.Expression) -> tuple[s.Name, s.Operator, list[Any]] | None:
    """The column, operator and values of a condition such as `level <= 4` or `arm in (a, b)`."""
    if not isinstance(part, s.Operation) or part.operator not in (*_MIRRORED, "in"):
        return None
    operator, (first, *rest) = part.operator, part.operands
    if isinstance(first, s.Constant) and operator != "in":
        operator, first, rest = _MIRRORED[operator], rest[0], [first]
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
        return s.Operation("and", tuple(parts), _NOWHERE)
    return parts[0] if parts else s.Constant(True, "true", _NOWHERE)


def _compare(operator: s.Operator, name: s.Name, *values: Any) -> s.Operation:
    return s.Operation(
        operator, (name, *(s.Constant(value, str(value), _NOWHERE) for value in values)), _NOWHERE
    )
