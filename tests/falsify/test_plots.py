"""What a verdict's plots hold. They must tell the same story as its counts."""

import math
import operator
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from epistemic.export.table_rendering import unpainted
from epistemic.falsify.checks import Check
from epistemic.falsify.estimate_text import drawn_intervals
from epistemic.falsify.judge import judge
from epistemic.falsify.plots import Intervals, Scatter, Strips
from epistemic.falsify.settings import Settings
from epistemic.falsify.trial_plots import CORRECTED, plots_of
from tests.falsify.judging import CLAIM, verdict_of, write
from tests.falsify.test_against_python import GROUP_CONDITIONS, ROW_CONDITIONS, ROWS, SCOPES, clauses

TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
TESTS |= {"=": operator.eq, "!=": operator.ne}
RUNS = "arm,seed,size,loss\n" + "".join(
    f"{arm},{seed},{size},{base + seed * seed / 10 * (arm == 'a') + seed - size}\n"
    for arm, base in (("a", 10), ("b", 20))
    for seed in (1, 2, 3)
    for size in (1, 2, 4)
)


def is_past(boundary, value):
    value = abs(value - boundary.centre) if boundary.absolute else value
    return TESTS[boundary.operator](value, boundary.value)


def check_agreement(verdict):
    """Its first plot has each trial, and each lies on the side of the boundary that its mark says."""
    plot = verdict.plots[0] if verdict.plots else None
    if isinstance(plot, Intervals):
        marked = [(row.outcome == "falsified", row.value) for row in plot.rows]
    elif isinstance(plot, Scatter) and plot.title.startswith("Each trial"):
        marked = [(p.role == "failed", p.y) for p in plot.points if p.role in ("failed", "passed")]
    else:
        assert verdict.aggregate and verdict.trials == 1
        return
    assert (len(marked), sum(failed for failed, _ in marked)) == (verdict.trials, verdict.counterexamples)
    if plot.boundary and plot.boundary_decides:
        assert all(failed == is_past(plot.boundary, y) for failed, y in marked if y is not None)
    for plot in verdict.plots:
        for point in plot.points if isinstance(plot, Scatter) and plot.scope else ():
            assert "beyond" in point.role or any(low <= point.x <= high for low, high in plot.scope)


@pytest.mark.slow
@settings(max_examples=30)
@given(ROWS, st.lists(st.tuples(SCOPES, clauses(ROW_CONDITIONS) | clauses(GROUP_CONDITIONS)), max_size=5))
def test_a_plot_never_contradicts_its_verdict(tmp_path, monkeypatch, rows, cases):
    def never_fails(*arguments):
        try:
            return plots_of(*arguments)
        except Exception as error:
            raise AssertionError from error

    monkeypatch.setattr("epistemic.falsify.judge.plots_of", never_fails)
    checks, files = [Check(CLAIM, *case) for case in cases], [write(tmp_path, "rows.jsonl", rows)]
    report = judge(checks, files, Settings(plots=True))
    assert report.to_json() == judge(checks, files).to_json()
    for verdict in report:
        if verdict.is_result:
            check_agreement(verdict)


@pytest.fixture
def plots(tmp_path):
    def of(clause, table=RUNS, scope=None):
        return verdict_of(clause, write(tmp_path, "runs.csv", table), scope=scope, plots=True).plots

    return of


def test_rows_are_laid_along_the_scope_which_is_shaded(plots):
    (plot,) = plots('arm = "b" but loss > 20', scope="size >= 2")
    assert (plot.categories, plot.scope) == (("1", "2", "4"), ((0.5, 1.5), (1.5, 2.5)))
    assert Counter(point.role for point in plot.points) == dict(plot.totals)
    assert dict(plot.totals) == {"failed": 1, "passed": 5, "failed beyond": 2, "beyond": 1}
    (plot,) = plots("x > 50", "x\n" + "\n".join(map(str, range(20))), "x between 3 and 7.5")
    assert (plot.categories, plot.scope) == ((), ((3, 7.5),))


def test_a_trend_joins_the_steps_of_each_run(plots):
    (plot,) = plots("loss rises along size per arm, seed")
    assert (plot.x_label, plot.y_label, plot.boundary) == ("size", "loss", None)
    assert Counter(Counter(point.line for point in plot.points).values()) == {3: 6}


def test_a_sample_keeps_the_extremes_and_is_not_joined(plots):
    (plot,) = plots("x falls along n", "n,x\n" + "".join(f"{n},{n}\n" for n in range(5000)))
    assert {point.line for point in plot.points} == {None}
    assert len(plot.points) == 401 and {0, 1, 4999} <= {point.y for point in plot.points}


def test_a_counterexample_is_kept_though_it_has_no_value_or_no_place(plots):
    (plot,) = plots("x > 5 or x is missing", "k,x\n1,\n2,inf\n3,1\n")[:1]
    assert [(p.y, p.role) for p in plot.points] == [(None, "failed"), (math.inf, "failed"), (1, "passed")]
    assert not plot.boundary_decides
    table = "k,x\n,9\n" + "".join(f"{n},1\n" for n in range(20))
    (plot,) = plots("x > 5", table, "k > 0 or k is missing")
    assert plot.x_label.startswith("rows") and plot.points[0].role == "failed"


def test_a_paired_clause_has_its_intervals_its_pairs_and_its_scope(plots):
    clause = 'mean(loss where arm = "a") >= mean(loss where arm = "b") with 95% confidence paired by seed'
    intervals, pairs, rows = plots(f"{clause} per size", scope="size < 4")
    assert [(row.label, row.outcome) for row in intervals.rows] == [
        ("size 1", "survived"),
        ("size 2", "survived"),
    ]
    assert isinstance(pairs, Strips) and (pairs.groups, pairs.sides) == (("size 1", "size 2"), ("a", "b"))
    assert [(p.x, p.side) for p in pairs.points if p.line == 0] == [(10.1, 0), (20, 1)]
    assert dict(rows.totals) == {"run": 12, "beyond": 6}


def test_units_are_drawn_as_they_were_reduced(plots):
    _, units = plots("mean(last(loss by size)) > 30 with 95% confidence over arm, seed")
    assert sorted(point.x for point in units.points) == pytest.approx([7.1, 8.4, 9.9, 17, 18, 19])


def test_numbers_as_papers_print_them_are_drawn_as_numbers(plots):
    _, units = plots("max(acc) > 20", "acc\n9.5 ± 1\n10.2 ± 1\n")
    assert [point.x for point in units.points] == [9.5, 10.2]


def test_a_slope_and_a_share_show_their_rows(plots):
    _, rows = plots("slope(loss by size) > 0 with 95% confidence")
    assert not rows.categories and {point.x for point in rows.points} == {1, 2, 4}
    _, rows = plots("mean(loss > 15) > 0.9 with 95% confidence")
    assert (rows.y_label, rows.boundary.value, rows.boundary_decides) == ("loss", 15, False)


def test_of_many_groups_those_that_fail_are_drawn(plots):
    table = "g,x\n" + "".join(f"{g},{(g == 39) * 100 + n / 10}\n" for g in range(40) for n in range(4))
    intervals, units = plots("mean(x) > 50 with 95% confidence per g", table)
    assert intervals.rows[-1][::2][:2] == ("g 39", "falsified") and "16 of 40" in intervals.notes[0]
    assert units.groups[-1] == "g 39" and "8 of 40" in units.notes[0]


def test_an_interval_past_the_boundary_that_falsifies_nothing_is_explained(plots):
    table = "g,x\n" + "".join(f"{g},{x}\n" for g in "ab" for x in (2, 3, 4))
    (intervals, _) = plots("mean(x) > 0 with 95% confidence per g", table)
    assert all(row.low > 0 and row.outcome == "inconclusive" for row in intervals.rows)
    assert intervals.notes[0].endswith(CORRECTED)


@pytest.mark.parametrize("confidence", ["", "with 95% confidence"])
@pytest.mark.parametrize(
    "order",
    ["0.005 0.1 2 10", "task2 task10 base", "small medium large", "2026-03-09 2026-03-09T08:00 2026-11-01"],
)
def test_groups_are_drawn_in_reading_order_and_reported_as_they_came(tmp_path, order, confidence):
    wanted = order.split()
    given = wanted if order.startswith("small") else [wanted[1], *wanted[2:], wanted[0]]
    table = "g,x\n" + "".join(f"{g},{wanted.index(g) * 10 + n}\n" for g in given for n in range(3))
    verdict = verdict_of(f"mean(x) > 99 {confidence} per g", write(tmp_path, "runs.csv", table), plots=True)
    intervals, units = verdict.plots
    assert [row.value // 10 for row in intervals.rows] == list(range(len(wanted)))
    assert units.groups == tuple(row.label for row in intervals.rows)
    assert all(point.x // 10 == point.y for point in units.points)
    if confidence:
        assert [each.value // 10 for each in verdict.estimates] == list(map(wanted.index, given))
        lines = list(drawn_intervals(verdict.estimates, verdict.confidence, unpainted))
        assert all(line.startswith(g) for line, g in zip(lines, wanted, strict=False))


@pytest.mark.parametrize(
    ("clause", "worst"),
    [
        ("mean(x) > 99 with 95% confidence", range(32, 40)),
        ("mean(x) > 3", range(32, 40)),
        ("mean(x) < -5", range(8)),
        ("abs(mean(x) - 19.65) > 30", [0, 1, 2, 3, 36, 37, 38, 39]),
    ],
)
def test_among_groups_with_one_outcome_the_worst_are_those_towards_the_falsifying_side(plots, clause, worst):
    table = "g,x\n" + "".join(f"t{g * 7 % 40},{g * 7 % 40 + n / 10}\n" for g in range(40) for n in range(4))
    first, units = plots(f"{clause} per g", table)
    assert units.groups == tuple(f"t{g}" for g in worst)
    if isinstance(first, Intervals):
        assert [row.label for row in first.rows] == [f"t{g}" for g in range(24, 40)]
    else:
        assert [point.x for point in first.points] == list(range(1, 41))


def test_a_figure_is_not_rounded_across_the_boundary(plots):
    values, _ = plots("mean(x) > 4 per g", "g,x\na,4.0000001\nb,4\nc,1.23456789\n")
    assert [row.figures for row in values.rows] == ["4.0000001", "4", "1.23457"]


@pytest.mark.parametrize("clause", ["x > 4", "mean(x) > 4", "mean(x) > 4 with 95% confidence"])
def test_runs_that_are_undecided_are_counted_under_the_plot(plots, clause):
    assert plots(clause, "x\n1\n2\nnan\n9\n")[0].notes == ("Undecided, and not drawn: 1.",)
    assert plots(clause, "x\n1\n2\n9\n")[0].notes == ()


def test_in_the_terminal_only_an_interval_that_reaches_the_boundary_crosses_it(tmp_path):
    verdict = verdict_of("mean(x) > 0 with 95% confidence", write(tmp_path, "runs.csv", "x\n-10\n-11\n"))
    for high, mark in ((-0.01, "│"), (0.01, "┼")):
        estimate = replace(verdict.estimates[0], high=high)
        assert next(drawn_intervals([estimate], verdict.confidence, unpainted)).endswith(f"─{mark}")
