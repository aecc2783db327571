"""Our intervals beside those of scipy.stats and statsmodels, and the outcomes that follow from them."""

import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from epistemic.falsify.bootstrap_intervals import Bootstrap
from epistemic.falsify.estimators import Correlation, OneMean, OneShare, Slope, TwoMeans, TwoShares
from epistemic.falsify.interval_decisions import (
    Boundary,
    Comparison,
    decide,
    outcome_of,
    overall_outcome,
    supports_final_move,
)
from epistemic.falsify.intervals import Interval, failure_rate_at_most

sizes_and_levels = pytest.mark.parametrize(("n", "level"), [(4, 0.95), (7, 0.8), (30, 0.999), (500, 0.9)])


def draw(n, seed=0):
    return np.random.default_rng([n, seed]).lognormal(size=n)


def mean_of(values):
    return OneMean(len(values), np.mean(values), np.var(values, ddof=1))


def points(kind, x, y):
    (x_variance, covariance), (_, y_variance) = np.cov(x, y)
    return kind(len(x), x_variance, y_variance, covariance)


@sizes_and_levels
def test_means_agree_with_scipy(n, level):
    a, b = draw(n), 3 * draw(n + 3)
    assert mean_of(a).interval(level) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval(level))
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval(level)
    assert TwoMeans(mean_of(a), mean_of(b)).interval(level) == pytest.approx(welch)


@sizes_and_levels
def test_shares_agree_with_statsmodels(n, level):
    for hits in (0, 1, n // 2, n):
        share, other = OneShare(n, hits), OneShare(11, 3)
        assert share.interval(level) == pytest.approx(proportion_confint(hits, n, 1 - level, "wilson"))
        assert share.exact_interval(level) == pytest.approx(proportion_confint(hits, n, 1 - level, "beta"))
        newcombe = confint_proportions_2indep(hits, n, 3, 11, method="newcomb", alpha=1 - level)
        assert TwoShares(share, other).interval(level) == pytest.approx(newcombe)


@sizes_and_levels
def test_slope_and_correlation_agree_with_scipy(n, level):
    x = draw(n)
    y = x + draw(n, seed=1)
    fit = stats.linregress(x, y)
    line = stats.t.interval(level, n - 2, fit.slope, fit.stderr)
    assert points(Slope, x, y).interval(level) == pytest.approx(line)
    fisher = stats.pearsonr(x, y).confidence_interval(level)
    assert points(Correlation, x, y).interval(level) == pytest.approx(fisher)


@pytest.mark.parametrize("n", [6, 12, 200])
def test_the_sequence_for_a_mean_ends_where_its_e_value_is_twenty(n):
    values = draw(n)
    for end in mean_of(values).interval(0.95, anytime=True):
        total, squares = sum(values - end), sum((values - end) ** 2)
        ratio = (n + 1) * squares / ((n + 1) * squares - total**2)
        assert math.sqrt(1 / (n + 1)) * ratio ** (n / 2) == pytest.approx(20)


@pytest.mark.parametrize(("n", "hits"), [(10, 0), (10, 3), (400, 399), (5, 5)])
def test_the_sequence_for_a_share_ends_where_its_e_value_is_twenty(n, hits):
    ends = [end for end in OneShare(n, hits).interval(0.95, anytime=True) if 0 < end < 1]
    e_values = [stats.betabinom.pmf(hits, n, 1, 1) / stats.binom.pmf(hits, n, end) for end in ends]
    assert e_values == pytest.approx([20] * (1 if hits in (0, n) else 2), rel=1e-5)


def test_the_bootstrap_is_a_little_wider_than_plain_percentiles():
    values = draw(60)
    plain = stats.bootstrap([values], np.std, method="percentile", n_resamples=2000, rng=0)
    low, high = Bootstrap(60, np.std(values), np.sort(plain.bootstrap_distribution)).interval(0.95)
    assert low < plain.confidence_interval.low < plain.confidence_interval.high < high
    assert (low, high) == pytest.approx(plain.confidence_interval, rel=0.05)


@pytest.mark.parametrize(
    "estimator",
    [
        OneMean(1, 3.0, 0.0),
        OneMean(9, 3.0, 0.0),
        mean_of([0.3 - 0.2, 0.2 - 0.1, 0.8 - 0.7]),
        OneMean(9, 5e-17, 1e-35, magnitude=0.3),
        OneMean(9, math.inf, math.nan),
        TwoMeans(OneMean(9, 3.0, 0.0), OneMean(9, 1.0, 0.0)),
        TwoMeans(OneMean(1, 3.0, 0.0), OneMean(9, 1.0, 1.0)),
        OneShare(1, 1),
        OneShare(0, 0),
        points(Slope, [1, 2, 3, 4], [0.1, 0.2, 0.3, 0.4]),
        points(Slope, [1, 1, 1, 1], [1, 2, 3, 4]),
        points(Correlation, [1, 2, 3], [1, 3, 2]),
        Bootstrap(29, 1.0, [0.5, 1.0, 1.5]),
        Bootstrap(99, 1.0, [0.5, 1.0, 1.5], quantile=0.95),
        Bootstrap(199, 1.0, [0.5, 1.0, 1.5], uses_spread=True),
        Bootstrap(99, 1.0, [1.0, 1.0, 1.0]),
    ],
    ids=repr,
)
def test_too_few_units_or_no_variance_decides_nothing(estimator):
    decision = decide(Comparison(estimator, Boundary(">", -5)), 0.95)
    assert (decision.outcome, decision.interval) == ("inconclusive", None)


@pytest.mark.parametrize(
    ("boundary", "interval", "outcome"),
    [
        (Boundary("<=", 0), (-2, 0), "falsified"),
        (Boundary("<", 0), (-2, 0), "inconclusive"),
        (Boundary("<=", 0), (1, 2), "survived"),
        (Boundary(">", 1, absolute=True), (-0.5, 0.9), "survived"),
        (Boundary(">", 1, absolute=True), (-3, 2), "inconclusive"),
        (Boundary(">", 1, absolute=True), (-3, -2), "falsified"),
        (Boundary("!=", 0), (1, 2), "falsified"),
        (Boundary("!=", 0), (-1, 2), "inconclusive"),
        (Boundary("=", 0), (1, 2), "survived"),
    ],
)
def test_an_outcome_needs_the_whole_interval(boundary, interval, outcome):
    assert boundary.outcome(Interval(*interval)) == outcome


def test_needed_is_the_first_size_at_which_the_same_estimate_decides():
    comparison = Comparison(OneMean(5, 0.3, 1.0), Boundary("<=", 0))
    needed = decide(comparison, 0.95).needed
    lows = [stats.t.interval(0.95, n - 1, 0.3, n**-0.5)[0] for n in (needed - 1, needed)]
    assert lows[0] <= 0 < lows[1]
    assert decide(comparison, 0.95, anytime=True).needed > needed
    assert decide(Comparison(OneMean(5, 0.0, 1.0), Boundary("<=", 0)), 0.95).needed is None
    assert decide(Comparison(OneMean(1, 0.3, 0.0), Boundary("<=", 0)), 0.95).needed == 2


def test_many_groups_make_it_harder_to_falsify_but_not_to_survive():
    marginal = OneMean(10, 0.8, 1.0)
    assert outcome_of(Comparison(marginal, Boundary(">", 0)), 0.95) == "falsified"
    assert outcome_of(Comparison(marginal, Boundary(">", 0)), 0.95, groups=20) == "inconclusive"
    assert outcome_of(Comparison(marginal, Boundary("<", 0)), 0.95, groups=20) == "survived"
    assert overall_outcome(["survived", "inconclusive"]) == "inconclusive"
    assert overall_outcome(["survived", "inconclusive", "falsified"]) == "falsified"


def test_a_final_move_needs_more_than_a_verdict():
    rare = Comparison(OneShare(10, 1), Boundary(">", 0.01))
    assert outcome_of(rare, 0.95) == "falsified"
    assert not supports_final_move([rare], "falsified", 0.95, anytime=False)
    marginal = [Comparison(OneMean(10, 0.8, 1.0), Boundary(">", 0))]
    assert supports_final_move(marginal, "falsified", 0.95, anytime=False)
    assert not supports_final_move(marginal, "falsified", 0.9, anytime=False)
    assert not supports_final_move(marginal, "falsified", 0.95, anytime=True)
    apart = [Comparison(TwoMeans(OneMean(50, 9.0, 1.0), OneMean(50, 0.0, 1.0)), Boundary(">", 0))]
    assert not supports_final_move(apart, "falsified", 0.95, anytime=True)


@pytest.mark.parametrize("trials", [1, 9, 10**6])
def test_the_bound_on_a_failure_rate_is_exact(trials):
    exact = stats.binomtest(0, trials, alternative="less").proportion_ci().high
    assert failure_rate_at_most(trials) == pytest.approx(exact)


@pytest.mark.parametrize("n", [2, 3, 5, 30, 1000, 10**6])
@pytest.mark.parametrize("level", [0.5, 0.95, 0.99995])
def test_the_outer_interval_contains_the_interval(n, level):
    for estimator in (OneMean(n, 0, 1), TwoMeans(OneMean(n, 0, 1), OneMean(2 * n, 0, 0.3))):
        ratio = estimator.outer_interval(level).high / estimator.interval(level).high
        assert 1 <= ratio < (1.05 if n >= 30 else math.inf)
