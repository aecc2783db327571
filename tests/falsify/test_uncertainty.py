"""Clauses with `confidence`, from the file to the verdict, beside scipy on the same numbers."""

import random
import subprocess
import sys

import pytest
from scipy import stats

from epistemic.falsify.checks import Check
from epistemic.falsify.judge import judge
from epistemic.falsify.junit_report import as_junit
from epistemic.falsify.report_text import render_verdict
from tests.falsify.judging import CLAIM, fault, report_of, verdict_of, write

A_LOSES = 'mean(y where arm = "a") <= mean(y where arm = "b")'
CHANCE = random.Random(0)
B = [CHANCE.gauss(0, 1) for _ in range(60)]
A = [y + CHANCE.gauss(0.3, 0.2) for y in B]


def arms(folder, a, b, name="runs.jsonl"):
    rows = [{"arm": arm, "seed": n, "y": y} for arm, ys in (("a", a), ("b", b)) for n, y in enumerate(ys)]
    return write(folder, name, rows)


def interval_of(clause, path, **options):
    (estimate,) = verdict_of(clause, path, **options).estimates
    return pytest.approx((estimate.low, estimate.high))


@pytest.fixture
def runs(tmp_path):
    return arms(tmp_path, A, B)


@pytest.fixture
def steps(tmp_path):
    """Three runs an arm, which differ far more than the steps of any one."""
    levels = {"a0": 1.0, "a1": 3.0, "a2": 2.3, "b0": 1.2, "b1": 2.8, "b2": 1.4}
    rows = [
        {"run": run, "arm": run[0], "seed": int(run[1]), "step": step, "y": level + step / 1000}
        for run, level in levels.items()
        for step in range(100)
    ]
    return write(tmp_path, "steps.jsonl", rows)


@pytest.mark.parametrize(
    ("clause", "oracle"),
    [
        (A_LOSES, lambda: stats.ttest_ind(A, B, equal_var=False)),
        (f"{A_LOSES} paired by seed", lambda: stats.ttest_rel(A, B)),
        ('0 > mean(y where arm = "a")', lambda: stats.ttest_1samp(A, 0)),
        (
            "mean(y) not between -1 and 1 over seed",
            lambda: stats.ttest_1samp([(a + b) / 2 for a, b in zip(A, B, strict=True)], 0),
        ),
        ('1 - 100 * mean(y where arm = "a") > 0', lambda: stats.ttest_1samp([1 - 100 * a for a in A], 0)),
        (
            'mean(y where arm = "a") < 2 * mean(y where arm = "b") + 1',
            lambda: stats.ttest_ind(A, [2 * b + 1 for b in B], equal_var=False),
        ),
        (
            'abs(mean(y where arm = "a") - mean(y where arm = "b")) > 1 paired by seed',
            lambda: stats.ttest_rel(A, B),
        ),
        ('corr(y, seed where arm = "a") > 0', lambda: stats.pearsonr(A, range(60))),
    ],
)
def test_intervals_are_those_of_scipy(runs, clause, oracle):
    assert tuple(oracle().confidence_interval(0.9)) == interval_of(f"{clause} with 90% confidence", runs)


def test_a_slope_and_shares(runs):
    fit = stats.linregress(range(60), A)
    radius = stats.t.ppf(0.975, 58) * fit.stderr
    slope = 'slope(y by seed where arm = "a") > 0 with 95% confidence'
    assert (fit.slope - radius, fit.slope + radius) == interval_of(slope, runs)
    wilson = stats.binomtest(sum(y > 1 for y in A + B), 120).proportion_ci(method="wilson")
    assert tuple(wilson) == interval_of("mean(y > 1) > 0.5 with 95% confidence", runs)
    two = 'mean(y > 1 where arm = "a") < mean(y > 1 where arm = "b") with 95% confidence'
    assert verdict_of(two, runs).estimates[0].method == "Newcombe"


@pytest.mark.parametrize(
    ("clause", "outcome"),
    [
        (f"{A_LOSES} with 95% confidence", "inconclusive"),
        (f"{A_LOSES} with 95% confidence paired by seed", "survived"),
        (f"not {A_LOSES} with 95% anytime confidence paired by seed", "falsified"),
        ("mean(y) between -1 and 1 with 95% confidence", "falsified"),
        ("mean(y) < -1 or mean(y) > 0.2 with 95% confidence", "inconclusive"),
        ("mean(y > 100) > 0.1 with 95% confidence", "survived"),
        ("max(y) > 0 with 95% confidence", "inconclusive"),
        ("count() > 500 but mean(y) > 0 with 95% confidence", "untested"),
    ],
)
def test_outcomes(runs, clause, outcome):
    assert verdict_of(clause, runs).verdict == outcome


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ([1], [2], "at least 2"),
        ([1, 1, 1], [0, 0, 0], "no noise"),
        ([1, "inf", 3], [2, 3, 4], "no finite value"),
    ],
)
def test_too_little_to_go_on_is_inconclusive(tmp_path, a, b, reason):
    report = report_of(f"{A_LOSES} with 95% confidence", arms(tmp_path, a, b))
    (estimate,) = report["C01"].estimates
    assert (report["C01"].verdict, estimate.low, report.exit_code) == ("inconclusive", None, 0)
    assert reason in estimate.reason and reason in render_verdict(report["C01"])


def test_a_seed_that_lacks_a_side_is_undecided(tmp_path):
    verdict = verdict_of(f"{A_LOSES} with 95% confidence paired by seed", arms(tmp_path, [*A[:5], 99], B[:5]))
    assert (verdict.undecided, verdict.undecided_examples[0].line, verdict.estimates[0].units) == (1, 6, 5)
    assert verdict.estimates[0].value == pytest.approx((sum(A[:5]) - sum(B[:5])) / 5)


def test_steps_are_reduced_to_runs_and_the_verdict_says_when_they_should_be(steps):
    assert "`over run`" in verdict_of(f"{A_LOSES} with 95% confidence", steps).doubts[0]
    final = 'mean(last(y by step) where arm = "a") <= mean(last(y by step) where arm = "b")'
    a, b = [1.0, 3.0, 2.3], [1.2, 2.8, 1.4]
    welch = tuple(stats.ttest_ind(a, b, equal_var=False).confidence_interval())
    assert welch == interval_of(f"{A_LOSES} with 95% confidence over run", steps)
    assert welch == interval_of(f"{final} with 95% confidence over run", steps)
    paired = tuple(stats.ttest_rel(a, b).confidence_interval())
    assert paired == interval_of(f"{final} with 95% confidence over run paired by seed", steps)
    assert verdict_of("count() = 3 and count(y > 2.5) = 1 over run per arm", steps).counterexamples == 2


def test_seeds_on_both_sides_are_pointed_out(runs):
    assert "`paired by seed`" in verdict_of(f"{A_LOSES} with 95% confidence", runs).doubts[0]
    assert verdict_of(f"{A_LOSES} with 95% confidence paired by seed", runs).doubts == []


def test_one_group_among_many_must_be_clearer_to_falsify(tmp_path):
    # p is about 0.03 in the first group.
    rows = [{"set": "x", "y": y} for y in (1, 2, 3, 4.2)]
    rows += [{"set": name, "y": -y} for name in "pq" for y in (5, 6, 7)]
    path, clause = write(tmp_path, "sets.jsonl", rows), "mean(y) > 0 with 95% confidence per set"
    assert verdict_of(clause, path, scope='set = "x"').verdict == "falsified"
    verdict = verdict_of(clause, path)
    assert [(e.group, e.outcome) for e in verdict.estimates] == [
        ({"set": "x"}, "inconclusive"), ({"set": "p"}, "survived"), ({"set": "q"}, "survived")
    ]  # fmt: skip
    assert (verdict.verdict, verdict.needed, verdict.estimates[0].low > 0) == ("inconclusive", 5, True)


@pytest.mark.parametrize(
    ("units", "test"),
    [("paired by seed", stats.ttest_rel), ("", lambda a, b: stats.ttest_ind(a, b, equal_var=False))],
)
def test_a_baseline_and_the_step_before_have_their_own_noise(tmp_path, runs, units, test):
    wanted = tuple(test(A, B).confidence_interval())
    baseline = f'mean(y) < overall(mean(y where arm = "b")) per arm with 95% confidence {units}'
    assert wanted == interval_of(baseline, runs)
    rows = [{"size": size, "seed": n, "y": y} for size, ys in ((10, A), (9, B)) for n, y in enumerate(ys)]
    sizes = write(tmp_path, "sizes.jsonl", rows)
    assert wanted == interval_of(f"mean(y) falls along size with 95% confidence {units}", sizes)


def test_the_bootstrap_is_near_scipys_and_ignores_the_order_of_rows(tmp_path):
    a, b = ([10 + y for y in ys * 2] for ys in (A, B))
    clause = 'mean(y where arm = "a") / mean(y where arm = "b") < 1 with 95% confidence'
    (estimate,) = verdict_of(clause, arms(tmp_path, a, b)).estimates
    theirs = stats.bootstrap(
        (a, b), lambda x, y, axis: x.mean(axis) / y.mean(axis), method="percentile", rng=0
    )
    assert (estimate.low, estimate.high) == pytest.approx(tuple(theirs.confidence_interval), abs=0.003)
    assert (estimate.low, estimate.high) == interval_of(clause, arms(tmp_path, a[::-1], b[::-1]))
    few = verdict_of(clause, arms(tmp_path, a[:5], b[:5]))
    assert (few.verdict, few.estimates[0].low) == ("inconclusive", None)


def test_a_large_sample_is_resampled_in_part_and_scaled(tmp_path, monkeypatch):
    monkeypatch.setattr("epistemic.falsify.bootstrap._ENOUGH_UNITS", 1)
    ys = [y + n / 997 for n in range(50) for y in B]
    path = write(tmp_path, "many.csv", "y\n" + "".join(f"{y}\n" for y in ys))
    (estimate,) = verdict_of("mean(y) * mean(1) > 5 with 95% confidence", path).estimates
    low, high = stats.ttest_1samp(ys, 0).confidence_interval()
    assert (estimate.method, estimate.high - estimate.low) == (
        "bootstrap",
        pytest.approx(high - low, rel=0.1),
    )


@pytest.mark.parametrize(
    ("clause", "words"),
    [
        ("y > 1 with 95% confidence", "mean(y > 1)"),
        ("mean(y) > 1 with 100% confidence", "level"),
        ("mean(y) > 1 with 95% confidence with 90% confidence", "twice"),
        ("mean(y) > 1 and std(y) > 1 with 95% confidence", "one comparison"),
        ('argmax(arm by y) = "a" with 95% confidence', "one comparison"),
        (f"{A_LOSES} with 95% anytime confidence", "paired by seed"),
        ("median(y) > 1 with 95% anytime confidence", "anytime"),
        ("mean(max(y)) > 1", "over run"),
        ("mean(max(y) - y) > 1 over seed", "one unit"),
        ("mean(y) > 1 over seed per seed", "both the group and the unit"),
        ("mean(y) > 1 / 0 with 95% confidence", "not a number"),
    ],
)
def test_what_can_have_no_interval_is_refused(runs, clause, words):
    verdict = verdict_of(clause, runs)
    assert fault(verdict) and words in verdict.reason


@pytest.mark.parametrize(
    ("a", "b", "doubted"),
    [
        (A, B, True),
        ([1], [2], True),
        ([1, 1.1, 0.9], [5, 5.1, 4.9], False),
        ([1, 1], [2, 2], False),
        ([1e200, 1], [2, 3], False),
    ],
)
def test_a_plain_comparison_of_means_keeps_its_verdict_and_may_be_within_noise(tmp_path, a, b, doubted):
    verdict = verdict_of(A_LOSES, arms(tmp_path, a, b))
    assert verdict.verdict == ("falsified" if sum(a) <= sum(b) else "survived")
    assert any("within noise" in doubt for doubt in verdict.doubts) == doubted


def test_the_finding_leads_in_the_datas_own_terms(tmp_path):
    path = arms(tmp_path, [0.98, 0.99, 0.97], [0.96, 0.975, 0.953])
    report = report_of(f"{A_LOSES} with 95% confidence paired by seed", path)
    _, finding, drawing, scale, *_ = render_verdict(report["C01"]).split("\n")
    assert finding.strip() == "a − b = +0.017 (95%: 0.011 to 0.024), 3 pairs by seed."
    assert drawing.index("│") == scale.index("0") < drawing.index("─") < drawing.index("●")


@pytest.mark.parametrize(("strict", "code", "tag"), [(False, 0, "<skipped"), (True, 1, "<failure")])
def test_strict_fails_what_is_inconclusive(runs, strict, code, tag):
    report = report_of(f"{A_LOSES} with 95% confidence", runs, strict=strict)
    report["C01"].named = True
    assert (report.exit_code, tag in as_junit(report)) == (code, True)


@pytest.mark.parametrize(
    ("column", "proposed"),
    [("seed", False), ("params.randomSeed", False), ("Run ID", False), ("fold", False), ("_timestamp", False),
     ("created_at", False), ("task_id", True), ("runtime", True), ("seed_size", True)],
)  # fmt: skip
def test_no_scope_hides_a_bad_run(tmp_path, column, proposed):
    path = write(tmp_path, "a.jsonl", [{column: n, "loss": 9 if n == 2 else 3} for n in range(5)] * 3)
    assert bool(verdict_of("loss > 4", path).proposals) == proposed


def test_beyond_its_scope_is_told_only_of_like_groups(runs):
    pooled, grouped = (verdict_of(f"max(y) > 9{per}", runs, scope='arm = "a"') for per in ("", " per arm"))
    assert ["Beyond its scope" in render_verdict(verdict) for verdict in (pooled, grouped)] == [False, True]


def test_a_survivors_failure_rate_is_bounded(tmp_path):
    verdict = verdict_of("loss > 4", write(tmp_path, "a.csv", "loss\n" + "3\n" * 9))
    assert verdict.failure_rate_at_most == pytest.approx(stats.beta.ppf(0.95, 1, 9))
    assert "at most 28%" in render_verdict(verdict)


@pytest.mark.parametrize("clause", ["count() > 120 or mean(y) > 9", "mean(y) > 9 with 95% confidence"])
def test_a_clause_does_not_count_the_rows_that_a_later_clause_reads(tmp_path, runs, clause):
    checks = [Check(CLAIM, None, clause), Check(CLAIM, None, "loss > 4")]
    first, _ = judge(checks, [runs, write(tmp_path, "log.csv", "loss\n1\n2\n")])
    assert (first.verdict, first.undecided) == ("survived", 0)


MEAN_A, MEAN_B = 'mean(y where arm = "a")', 'mean(y where arm = "b")'


@pytest.mark.parametrize(
    ("clause", "outcome", "doubted"),
    [
        (f"{MEAN_A} / {MEAN_B} > 1", "falsified", True),
        (f"{MEAN_A} / {MEAN_B} > 0.2", "falsified", False),
        (f"100 * ({MEAN_A} - {MEAN_B}) / {MEAN_B} > 1", "falsified", True),
        (f"5 > ({MEAN_A} / {MEAN_B} - 1) * 100", "falsified", True),
        (f"100 * abs({MEAN_A} - {MEAN_B}) > 1", "falsified", True),
        (f"{MEAN_A} > {MEAN_B} and count() > 3", "falsified", True),
        (f"{MEAN_A} > {MEAN_B} or count() > 3", "falsified", False),
        (f"{MEAN_A} > {MEAN_B} or mean(y) > 11", "falsified", True),
        (f"{MEAN_A} > {MEAN_B} and count() > 9", "survived", False),
        (f"not ({MEAN_A} > {MEAN_B} and count() > 3)", "survived", True),
    ],
)
def test_noise_is_noticed_in_a_ratio_and_in_part_of_a_clause(tmp_path, clause, outcome, doubted):
    verdict = verdict_of(clause, arms(tmp_path, [10, 11, 13], [10, 11, 12]))
    assert (verdict.verdict, any("within noise" in doubt for doubt in verdict.doubts)) == (outcome, doubted)


def test_a_distance_in_percent_gets_the_interval_of_the_difference(runs):
    clause = f"abs({MEAN_A} - {MEAN_B}) * 100 > 5 with 95% confidence paired by seed"
    assert tuple(100 * end for end in stats.ttest_rel(A, B).confidence_interval()) == interval_of(
        clause, runs
    )


def test_without_an_interval_no_number_of_runs_is_promised_to_decide(tmp_path):
    text = render_verdict(verdict_of(f"{A_LOSES} with 95% confidence", arms(tmp_path, [1], [2])))
    assert "at least 2 rows a side" in text and "would decide" not in text


@pytest.mark.slow
def test_a_clear_comparison_of_means_does_not_load_scipy(runs):
    program = (
        "import sys; from tests.falsify.judging import verdict_of; "
        "print(verdict_of(*sys.argv[1:]).verdict, 'scipy' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, f"{A_LOSES} - 2", runs], text=True)
    assert printed == "survived False\n"
