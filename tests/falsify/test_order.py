"""`along`, `rises`, `falls`, and the aggregates that pick a row or look past their group."""

import random

import pytest

from epistemic.query.language.parser import parse_falsifier
from epistemic.query.language.unparse import unparse_falsifier
from tests.falsify.judging import fault, figures, verdict_of, write

# Training and validation are interleaved, and steps 9 and 10 would be out of order as text.
LOG = [
    {"run": run, "step": step, "train": train, "val": val}
    for run, vals in {"A": (3, 2, 2.5), "B": (4, 1, 0.5)}.items()
    for step, value in zip((9, 10, 20), vals, strict=True)
    for train, val in ((5 - step / 10, None), (None, value))
]


@pytest.fixture(params=[0, 1])
def log(request, tmp_path):
    """The same rows in another order each time, in two files."""
    rows = random.Random(request.param).sample(LOG, len(LOG))
    return write(tmp_path, "a.jsonl", rows[:6]), write(tmp_path, "b.jsonl", rows[6:])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scope", "clause", "wanted"),
    [
        (None, "val rises along step per run", (4, 1, 0)),
        (None, "val falls per run along step", (4, 3, 0)),
        ('run = "B"', "val rises along step", (2, 0, 0)),
        (None, "step > 10 but val rises along step per run", (2, 1, 0)),
        (None, "val rises along step", (4, 1, 0)),
        ("val is not missing", "val > prev(val) along step per run", (4, 1, 2)),
        (None, "mean(val) rises along step", (2, 0, 0)),
        ("val is not missing", "max(val) > prev(max(val)) along step", (2, 1, 1)),
        (None, "count(val rises) = 1 along step per run", (2, 1, 0)),
        ("val is not missing", "first(val by step) = 3 and last(val by step) = 2.5 per run", (2, 1, 0)),
        ("val is not missing", 'argmin(run by val) = "b" and argmax(step by val) = 9', (1, 1, 0)),
        ("val is not missing", "last(val by step) > 0", (0, 0, 1)),
        (None, "count(distinct run) = 2 and count(distinct step) = 3", (1, 1, 0)),
        ("val is not missing", "quantile(val, 0.25) = 1.25", (1, 1, 0)),
        (
            "train is not missing",
            "round(slope(train by step), 9) = -0.1 and corr(train, step) < -0.99",
            (1, 1, 0),
        ),
        ("val is not missing", "mean(val) > overall(mean(val)) per run", (2, 1, 0)),
        ("val is not missing", "val > overall(median(val))", (6, 3, 0)),
        ("val is not missing", "overall(mean(last(val by step))) = 1.5 over run", (1, 1, 0)),
    ],
)
def test_the_order_of_the_rows_changes_nothing(log, scope, clause, wanted):
    verdict = verdict_of(clause, *log, scope=scope)
    assert (figures(verdict)[1:4], verdict.error) == (wanted, None)


def test_steps_that_repeat_are_doubted_and_decide_only_what_any_order_would(tmp_path):
    path = write(tmp_path, "a.csv", "step,val\n1,1\n1,3\n2,2\n2,4\n,9\n")
    verdict = verdict_of("val rises along step", path)
    assert figures(verdict) == ("falsified", 1, 1, 2, 5) and "per run" in verdict.doubts[0]


def test_prev_that_decides_nothing_points_to_rises(tmp_path):
    path = write(tmp_path, "a.jsonl", LOG[:6])
    assert "`val rises`" in verdict_of("val > prev(val)", path).reason
    assert figures(verdict_of("val rises", path)) == ("falsified", 2, 1, 0, 6)


def test_a_nan_that_is_passed_over_is_pointed_out(tmp_path):
    path = write(tmp_path, "a.csv", "step,val\n1,2\n2,1\n3,NaN\n")
    assert "NaN" in verdict_of("val rises along step", path).doubts[0]


@pytest.mark.parametrize(
    "clause",
    ["mean(val) rises", "val > 1 along step", "prev(val) rises", "last(val) > 1", "slope(val, step) > 1",
     "quantile(val, 95) > 1", "overall(val) > 1",
     "overall(mean(val)) rises along step", "sum(distinct val) > 1", "val rises along run along step"],
)  # fmt: skip
def test_refusals(tmp_path, clause):
    assert fault(verdict_of(clause, write(tmp_path, "a.jsonl", LOG)))[0] in (
        "invalid-clause",
        "unknown-function",
        "syntax",
    )


@pytest.mark.parametrize(
    "word", ["distinct", "over", "along", "paired", "by", "with", "rises", "last", "confidence", "overall"]
)
def test_a_column_may_be_named_as_a_keyword(tmp_path, word):
    path = write(tmp_path, "a.csv", f"{word}\n1\n0\n")
    clauses = ["{0} > 0 per {0}", "count({0}) = 1", "count({0} and {0} > 0) = 1",
               "sum({0} - 1 where {0} is not missing) < 0",
               "count(distinct {0}) = 2", "{0} rises along {0}"]  # fmt: skip
    assert [verdict_of(clause.format(word), path).counterexamples for clause in clauses] == [1] * 6


def test_a_clause_is_spelt_as_it_was_parsed():
    text = 'count(distinct a) > 2 but mean(last(x by step) where a = "b") falls with 97.5% anytime confidence'
    text += " along n over run paired by seed, fold per size"
    assert unparse_falsifier(parse_falsifier(text)) == text


def test_a_table_with_no_rows_has_a_count_of_0(tmp_path):
    empty = write(tmp_path, "a.csv", "run,loss\n")
    assert figures(verdict_of("count() < 3", empty)) == ("falsified", 1, 1, 0, 1)
    assert figures(verdict_of("mean(loss) > 3", empty))[:4] == ("untested", 0, 0, 0)
    assert verdict_of("count() < 3 per run", empty).verdict == "untested"
