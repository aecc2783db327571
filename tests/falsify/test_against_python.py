"""Random clauses on random rows with gaps, beside a plain Python evaluator that shares only the parser."""

import math
import operator
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from epistemic.falsify.checks import Check
from epistemic.falsify.judge import judge
from epistemic.query.language import syntax as s
from epistemic.query.language.parser import parse_falsifier, parse_scope
from epistemic.query.language.unparse import unparse
from tests.falsify.judging import CLAIM, write

NUMBERS = st.sampled_from([-2, -0.5, 0, 1, 2.5, 4])
ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "x": NUMBERS | st.sampled_from([None, math.nan]),
            "y": NUMBERS | st.none(),
            "ok": st.sampled_from([True, False, None]),
            "arm": st.sampled_from(["a", "A", "ab", "b", None]),
        }
    ),
    min_size=1,
    max_size=12,
)


def joined(template, *parts):
    return st.tuples(*parts).map(lambda values: template.format(*values))


def one_of(words):
    return st.sampled_from(words.split())


def numbers(leaves):
    def grown(inner):
        return joined("({} {} {})", inner, one_of("+ - * /"), inner) | joined(
            "{}({})", one_of("abs sqrt log round -"), inner
        )

    return st.recursive(leaves | NUMBERS.map(str), grown, max_leaves=3).filter(
        lambda text: text.count("(") < 5
    )


def conditions(leaves):
    def grown(inner):
        return joined("({} {} {})", inner, one_of("and or"), inner) | joined("(not {})", inner)

    return st.recursive(leaves, grown, max_leaves=3)


COMPARATORS = one_of("= != < <= > >=")
ROW_NUMBERS = numbers(one_of("x y prev(x) prev(prev(y))"))
ROW_CONDITIONS = conditions(
    joined("{} {} {}", ROW_NUMBERS, COMPARATORS, ROW_NUMBERS)
    | joined("{} is missing", ROW_NUMBERS)
    | joined("{} between 0 and 2.5", ROW_NUMBERS)
    | st.sampled_from(
        ["ok", "prev(ok)", "ok = prev(ok)", 'arm = "a"', "arm != prev(arm)", 'arm contains "B"',
         "arm in (a, b)", "x not in (0, -2)", "arm is missing", "prev(x is missing)"]
    )
)  # fmt: skip
# Sums of these values are exact, so both sides agree to the last bit. `std` has a test of its own.
AGGREGATES = joined("count({})", st.just("") | ROW_CONDITIONS) | joined(
    "{}({}{})",
    one_of("sum mean median min max"),
    one_of("x y prev(x) x*y"),
    st.sampled_from(["", " where ok", ' where arm = "a"']),
)
GROUP_CONDITIONS = conditions(joined("{} {} {}", AGGREGATES, COMPARATORS, numbers(AGGREGATES)))


def clauses(condition):
    trial = st.just("") | joined("{} but ", condition)
    return joined("{}{}{}", trial, condition, st.sampled_from(["", " per arm", " per ok, y"]))


OPERATORS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "negative": operator.neg,
    "=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
    "not": operator.not_, "contains": operator.contains, "in": lambda value, *members: value in members,
    "abs": abs, "sqrt": math.sqrt, "log": math.log,
    "round": lambda x: math.copysign(math.floor(abs(x) + 0.5), x),
}  # fmt: skip
SUMMARIES = {"sum": sum, "mean": statistics.fmean, "median": statistics.median, "min": min, "max": max}


def value(term, row):
    """`row` is a record with its predecessor under "before", or for aggregates a list of those."""
    if term is None:
        return True
    if isinstance(term, s.Constant | s.Name):
        found = term.value if isinstance(term, s.Constant) else row[term.text]
        return found.lower() if isinstance(found, str) else None if found != found else found
    name, parts = (
        (term.function, term.arguments) if isinstance(term, s.Call) else (term.operator, term.operands)
    )
    if name == "prev":
        return row["before"] and value(parts[0], row["before"])
    if name == "count":
        truths = [value(parts[0] if parts else None, each) for each in row]
        return None if set(truths) == {None} else truths.count(True)
    if name in SUMMARIES:
        values = [v for each in row if value(term.filter, each) and (v := value(parts[0], each)) is not None]
        return SUMMARIES[name](values) if values else None
    values = [value(part, row) for part in parts]
    if name == "missing":
        return values[0] is None
    if name in ("and", "or"):
        decisive = name == "or"
        return decisive if decisive in values else None if None in values else not decisive
    try:
        return None if None in values else OPERATORS[name](*values)
    except (ValueError, ZeroDivisionError):
        return None


def expected(rows, scope, clause, aggregate):
    scope, clause = scope and parse_scope(scope), parse_falsifier(clause)
    latest, units, groups = {}, [], {}
    for line, record in enumerate(rows, 1):
        key = tuple(value(name, record) for name in clause.per)
        latest[key] = row = record | {"before": None if None in key else latest.get(key)}
        inside = value(scope, row)
        if not aggregate:
            units.append((line, inside, row))
        elif inside is not None and None not in key:
            if (inside, key) not in groups:
                units.append((line, inside, groups.setdefault((inside, key), [])))
            groups[inside, key].append(row)
    judged = [
        (line, inside, value(clause.trial, unit), value(clause.outcome, unit)) for line, inside, unit in units
    ]
    decided = [
        (line, inside, outcome) for line, inside, trial, outcome in judged if trial and outcome is not None
    ]
    within = [outcome for _, inside, outcome in decided if inside]
    beyond = [outcome for _, inside, outcome in decided if inside is False]
    first = next((line for line, inside, outcome in decided if inside and outcome), None)
    undecided = sum(None in truths and False not in truths for _, *truths in judged)
    return (len(within), sum(within), first, len(beyond), sum(beyond)), undecided


def compare(tmp_path, rows, cases, aggregate):
    checks = [Check(CLAIM, scope, clause) for scope, clause in cases]
    for (scope, clause), v in zip(cases, judge(checks, [write(tmp_path, "rows.jsonl", rows)]), strict=True):
        figures, undecided = expected(rows, scope, clause, aggregate)
        assert v.error is None
        assert (v.trials, v.counterexamples, v.first and v.first.line, *vars(v.outside).values()) == figures
        assert v.undecided >= undecided if aggregate else v.undecided == undecided
        for proposal in v.proposals:
            assert expected(rows, proposal.holds_when, clause, aggregate)[0][:2] == (proposal.trials, 0)


SCOPES = st.none() | ROW_CONDITIONS | st.sampled_from(["y <= 0", "0 < x and ok", 'arm = "a"'])


@pytest.mark.slow
@settings(max_examples=40)
@given(ROWS, st.lists(st.tuples(SCOPES, clauses(ROW_CONDITIONS)), min_size=4, max_size=4))
def test_row_clauses(tmp_path, rows, cases):
    compare(tmp_path, rows, cases, aggregate=False)


@pytest.mark.slow
@settings(max_examples=25)
@given(ROWS, st.lists(st.tuples(SCOPES, clauses(GROUP_CONDITIONS)), min_size=4, max_size=4))
def test_aggregate_clauses(tmp_path, rows, cases):
    compare(tmp_path, rows, cases, aggregate=True)


@given(ROW_CONDITIONS, ROWS)
def test_spelling_keeps_the_meaning(text, rows):
    original = parse_scope(text)
    respelt = parse_scope(unparse(original))
    rows = [row | {"before": None} for row in rows]
    assert [value(respelt, row) for row in rows] == [value(original, row) for row in rows]
