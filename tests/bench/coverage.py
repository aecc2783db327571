"""How often noise refutes a true claim, and how often a real effect is found, over simulated studies.

`python -m tests.bench.coverage` prints the tables of docs/reference/coverage.md. Every decision is made by
the product's own `interval_decisions`. A true claim lies exactly on its clause's boundary, the hardest case.
"""

from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy import stats

from epistemic.falsify.bootstrap_intervals import Bootstrap, bootstrap_rounds
from epistemic.falsify.estimators import Correlation, OneMean, OneShare, Slope, TwoMeans, TwoShares
from epistemic.falsify.interval_decisions import Boundary, Comparison, outcome_of, supports_final_move
from tests.bench.figures import Figure
from tests.falsify.judging import verdict_of

LEVEL = 0.95
STUDIES = 4000
BOOTSTRAP_STUDIES = 1000
STUDIES_THROUGH_VALIDATE = 200
SIZES = (2, 3, 5, 10, 30, 100, 200)
COUNTS = (1, 2, 5, 10, 50)
"""Of looks, and of groups."""
FIRST_LOOK, UNITS_A_LOOK, UNITS_A_GROUP = 3, 2, 5

_SKEWED = stats.lognorm(1)
# Each has mean 0 and standard deviation 1.
NOISE = {
    "normal": stats.norm(),
    "skewed": stats.lognorm(1, loc=-_SKEWED.mean() / _SKEWED.std(), scale=1 / _SKEWED.std()),
    "heavy-tailed": stats.t(3, scale=3**-0.5),
    "ties": stats.rv_discrete(values=([-(2**0.5), 0, 2**0.5], [0.25, 0.5, 0.25])),
    "mostly constant": stats.rv_discrete(values=([-1 / 3, 3], [0.9, 0.1])),
}


class Method(NamedTuple):
    name: str
    data: str
    simulate: object
    """`simulate(pick, units, effect)` gives an estimator for each study. The effect is in deviations."""
    truth: float = 0.0
    """The quantity's true value when the effect is 0."""
    anytime: bool = False
    sizes: tuple = SIZES


def noise(name, pick, *shape):
    return NOISE[name].rvs(size=shape, random_state=pick) if name in NOISE else np.zeros(shape)


def means(values):
    summaries = zip(values.mean(axis=1).tolist(), values.var(axis=1, ddof=1).tolist(), strict=True)
    return [OneMean(values.shape[1], mean, variance) for mean, variance in summaries]


def one_mean(name):
    return lambda pick, n, effect: means(noise(name, pick, STUDIES, n) + effect)


def two_means(left, right, spread=1):
    def simulate(pick, n, effect):
        a, b = spread * noise(left, pick, STUDIES, n) + effect, noise(right, pick, STUDIES, n)
        return list(map(TwoMeans, means(a), means(b)))

    return simulate


def one_share(share):
    def simulate(pick, n, effect):
        moved = min(share + effect * (share * (1 - share)) ** 0.5, 1)
        return [OneShare(n, hits) for hits in pick.binomial(n, moved, STUDIES).tolist()]

    return simulate


def two_shares(share):
    side = one_share(share)
    return lambda pick, n, effect: list(map(TwoShares, side(pick, n, effect), side(pick, n, 0)))


def line(kind, name, *, spread_grows=False):
    def simulate(pick, n, effect):
        x = noise(name, pick, STUDIES, n)
        y = effect * x + noise(name, pick, STUDIES, n) * (abs(x) if spread_grows else 1)
        covariance = (x * y).mean(axis=1) - x.mean(axis=1) * y.mean(axis=1)
        return [kind(n, *moments) for moments in np.c_[x.var(axis=1), y.var(axis=1), covariance].tolist()]

    return simulate


def bootstrapped(statistic, name, **traits):
    def simulate(pick, n, effect):
        resamples = pick.integers(n, size=(bootstrap_rounds(LEVEL), n))
        return [
            Bootstrap(n, statistic(values) + effect, np.sort(statistic(values[resamples])) + effect, **traits)
            for values in noise(name, pick, BOOTSTRAP_STUDIES, n)
        ]

    return simulate


def quantile_of(fraction):
    def statistic(values):
        ordered = np.sort(values, axis=-1)  # several times faster than np.quantile on many short rows
        below, part = divmod(fraction * (values.shape[-1] - 1), 1)
        return ordered[..., int(below)] * (1 - part) + ordered[..., int(below) + 1] * part

    return statistic


def methods():
    shapes = ("normal", "skewed", "heavy-tailed")
    for name in (*NOISE, "constant"):
        yield Method("one mean, or pairs", name, one_mean(name))
    for name in NOISE:
        yield Method("two means", name, two_means(name, name))
    yield Method("two means", "spreads 5 to 1", two_means("normal", "normal", spread=5))
    yield Method("two means", "one side skewed", two_means("skewed", "normal", spread=5))
    yield Method("two means", "one side constant", two_means("normal", "constant"))
    for name in NOISE:
        yield Method("one mean, `anytime`", name, one_mean(name), anytime=True)
    for share in (0.5, 0.1, 0.01):
        yield Method("one share", f"{share:.0%}", one_share(share), share)
    for share in (0.5, 0.01):
        yield Method("one share, `anytime`", f"{share:.0%}", one_share(share), share, anytime=True)
    for share in (0.5, 0.1):
        yield Method("two shares", f"{share:.0%}", two_shares(share))
    for label, kind in (("`slope`", Slope), ("`corr`", Correlation)):
        for name in shapes:
            yield Method(label, name, line(kind, name))
        yield Method(label, "spread grows with x", line(kind, "normal", spread_grows=True))
    for label, statistic, truth, sizes, traits in (
        ("`median`", quantile_of(0.5), lambda shape: shape.median(), (30, 100), {}),
        ("`quantile` 0.9", quantile_of(0.9), lambda shape: shape.ppf(0.9), (200,), {"quantile": 0.9}),
        (
            "`std`",
            lambda values: values.std(axis=-1, ddof=1),
            lambda shape: 1.0,
            (200,),
            {"uses_spread": True},
        ),
        ("arithmetic on means", lambda values: values.mean(axis=-1), lambda shape: 0.0, (30, 100), {}),
    ):
        for name in shapes:
            simulate = bootstrapped(statistic, name, **traits)
            yield Method(f"bootstrap: {label}", name, simulate, truth(NOISE[name]), sizes=sizes)


def both_directions(truth):
    return Boundary("<", truth), Boundary(">", truth)


def is_refuted(comparisons, *, anytime, recorded_before=False):
    """Whether `--record` would refute the claim for good."""
    outcomes = (outcome_of(group, LEVEL, groups=len(comparisons), anytime=anytime) for group in comparisons)
    return "falsified" in outcomes and supports_final_move(
        comparisons, "falsified", LEVEL, anytime=anytime or recorded_before
    )


def one_look(method, units):
    """The interval's coverage, and how often a true claim is refuted, in the worse of its two directions."""
    estimators = method.simulate(np.random.default_rng(units), units, 0)
    intervals = [estimator.interval(LEVEL, anytime=method.anytime) for estimator in estimators]
    if not any(intervals):
        return None
    covered = np.mean([not found or found.low <= method.truth <= found.high for found in intervals])
    refuted = max(
        np.mean([is_refuted([Comparison(e, boundary)], anytime=method.anytime) for e in estimators])
        for boundary in both_directions(method.truth)
    )
    return covered, refuted


def power(method, units, effect):
    """How often a claim that is true by this margin survives."""
    estimators = method.simulate(np.random.default_rng(units), units, effect)
    comparisons = (Comparison(estimator, Boundary("<=", method.truth)) for estimator in estimators)
    return np.mean([outcome_of(c, LEVEL, anytime=method.anytime) == "survived" for c in comparisons])


class Refuted(NamedTuple):
    """The share of studies that end in a refutation, under each way of deciding."""

    plain_test: float
    recorded: float
    anytime: float


def growing(data, looks, effect=0.0, studies=STUDIES):
    """Evidence grows, and is recorded at every look. `data` names a noise, or is a true share."""
    pick = np.random.default_rng(1)
    sizes = [FIRST_LOOK + UNITS_A_LOOK * look for look in range(looks)]
    if isinstance(data, str):
        values, truth = noise(data, pick, studies, sizes[-1]) + effect, 0.0
        estimators = [means(values[:, :n]) for n in sizes]
    else:
        values, truth = pick.random((studies, sizes[-1])) < data, data
        estimators = [[OneShare(n, hits) for hits in values[:, :n].sum(axis=1).tolist()] for n in sizes]

    def rates(boundary):
        ever = np.zeros((studies, 3), bool)
        for look, at_look in enumerate(estimators):
            for study, estimator in enumerate(at_look):
                comparison = [Comparison(estimator, boundary)]
                if outcome_of(comparison[0], LEVEL) == "falsified":  # a sequence is never the narrower
                    recorded = is_refuted(comparison, anytime=False, recorded_before=look > 0)
                    ever[study] |= (True, recorded, is_refuted(comparison, anytime=True))
        return ever.mean(axis=0)

    return Refuted(*np.maximum(*map(rates, both_directions(truth))))


def grouped(name, groups, studies=STUDIES):
    """How often some group refutes a true claim: by a plain test of each, and with our correction."""
    estimators = means(noise(name, np.random.default_rng(groups), studies * groups, UNITS_A_GROUP))

    def rates(boundary):
        found = np.zeros(2)
        for start in range(0, len(estimators), groups):
            study = [Comparison(estimator, boundary) for estimator in estimators[start : start + groups]]
            if any(outcome_of(group, LEVEL) == "falsified" for group in study):
                found += (1, is_refuted(study, anytime=False))
        return found / studies

    return np.maximum(*map(rates, both_directions(0.0)))


# The clause's left side, the data, the units, and the quantity's true value.
THROUGH_VALIDATE = (
    ("median(y)", "normal", 30, 0.0),
    ("quantile(y, 0.9)", "skewed", 200, NOISE["skewed"].ppf(0.9)),
    ("mean(y) * (mean(y) + 20)", "normal", 30, 0.0),
    ("median(y)", "skewed", 5000, NOISE["skewed"].median()),
)


def through_validate(quantity, name, units, truth, studies=STUDIES_THROUGH_VALIDATE):
    """As `one_look`, but each study is a CSV file, so the bootstrap is the one that DuckDB draws."""
    verdicts = []
    with TemporaryDirectory() as folder:
        for values in noise(name, np.random.default_rng(units), studies, units):
            np.savetxt(path := f"{folder}/study.csv", values, header="y", comments="")
            verdicts.append(verdict_of(f"{quantity} > 0 with {LEVEL:.0%} confidence", path))
    covered = np.mean([v.estimates[0].low <= truth <= v.estimates[0].high for v in verdicts])
    refuted = max(
        np.mean([is_refuted([v.comparisons[0]._replace(boundary=boundary)], anytime=False) for v in verdicts])
        for boundary in both_directions(truth)
    )
    return covered, refuted


def percent(rate):
    return f"{100 * rate:.1f}"


def marked(rate):
    """In bold where the promise fails."""
    return f"**{percent(rate)}**" if rate > 1 - LEVEL else percent(rate)


def print_table(header, rows):
    print(f"| {' | '.join(map(str, header))} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def print_tables():
    def rates_cell(found):
        return f"{marked(found[1])} ({100 * found[0]:.0f})" if found else "–"

    def look_cell(method, units):
        return rates_cell(units in method.sizes and one_look(method, units))

    def power_cell(method, units):
        if units not in method.sizes:
            return "–"
        return " / ".join(f"{100 * power(method, units, effect):.0f}" for effect in (0.5, 1))

    def looks_cell(data, looks, effect=0.0):
        plain, *ours = growing(data, looks, effect)
        return " / ".join([percent(plain), *map(percent if effect else marked, ours)])

    def groups_cell(name, groups):
        plain, ours = grouped(name, groups)
        return f"{percent(plain)} / {marked(ours)}"

    print_table(("Method", "Data", *SIZES), ([*m[:2], *(look_cell(m, n) for n in SIZES)] for m in methods()))
    print_table(
        ("Quantity", "Data", "Units", "Refuted (coverage)"),
        ([f"`{c[0]}`", c[1], f"{c[2]:,}", rates_cell(through_validate(*c))] for c in THROUGH_VALIDATE),
    )
    usual = [m for m in methods() if m.data in ("normal", "50%")]
    print_table(("Method", *SIZES), ([m.name, *(power_cell(m, n) for n in SIZES)] for m in usual))
    cases = [(name, name, 0.0) for name in NOISE] + [(f"a share of {p:.0%}", p, 0.0) for p in (0.5, 0.01)]
    cases.append(("normal, and the claim is false by 0.5", "normal", 0.5))
    print_table(
        ("Data", *COUNTS), ([row[0], *(looks_cell(row[1], k, row[2]) for k in COUNTS)] for row in cases)
    )
    print_table(("Data", *COUNTS), ([name, *(groups_cell(name, k) for k in COUNTS)] for name in NOISE))


def run(scratch):
    looks, groups = growing("normal", COUNTS[-1]), grouped("normal", COUNTS[-1])
    for what, ours, plain in (
        ("True claims refuted in 50 recorded looks", looks.recorded, looks.plain_test),
        ("The same with `anytime`", looks.anytime, looks.plain_test),
        ("True claims refuted by one of 50 groups", groups[1], groups[0]),
    ):
        yield Figure(what, f"{ours:.1%}", f"{plain:.1%}", ours / plain, "at most 5%", ours <= 1 - LEVEL)


if __name__ == "__main__":
    print_tables()
