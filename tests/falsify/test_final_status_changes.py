"""What `--record` does on noisy evidence."""

import pytest

from epistemic.falsify.report_text import render_report
from tests.falsify.judging import write
from tests.falsify.test_recording import DEEP, belief, project  # noqa: F401

TOO_HIGH = "mean(y) > 0 with 95% confidence"
TWO_SIDES = 'mean(y where arm = "a") > mean(y where arm = "b")'
UNCLEAR, JUST_CLEAR = [-1, 0.5, 2], [1, 2, 3, 4.2]
CLEAR = [3 + n / 10 for n in range(12)]


def table(ys, header="y"):
    return "\n".join((header, *map(str, ys), ""))


@pytest.fixture
def claim(project):  # noqa: F811
    return lambda clause, runs, status="hypothesis": project(belief("C01", status, clause), runs=runs)


def recorded(store, *evidence):
    (effect,) = store.validate(*evidence, record=True).recorded.effects
    assert effect.node
    return effect


@pytest.mark.parametrize(
    ("clause", "runs", "reason"),
    [
        (TOO_HIGH, table(JUST_CLEAR), None),
        ("mean(y) > 0 with 90% confidence", table(CLEAR), "at least 95%"),
        ("mean(y) > 0", table(UNCLEAR), "within noise"),
        ("mean(y) > 0", table(CLEAR), None),
        ("mean(y > 1) > 0.01 with 95% confidence", table([2] + [0] * 9), "stricter"),
        (TOO_HIGH, table([f"r{n % 2},{n},{y}" for n, y in enumerate(CLEAR)], "run,step,y"), "over run"),
        (
            "mean(x) > mean(y) with 95% confidence",
            table([f"{y},{-y}" for y in CLEAR], "x,y"),
            "not independent",
        ),
    ],
)
def test_only_strong_evidence_refutes(claim, clause, runs, reason):
    effect = recorded(claim(clause, runs))
    assert (effect.verdict, effect.change) == ("falsified", None if reason else "refuted")
    assert reason in effect.reason if reason else effect.reason is None


def test_weak_evidence_may_still_contest_a_supported_claim(claim):
    assert recorded(claim("mean(y) > 0 with 90% confidence", table(CLEAR), "supported")).change == "contested"


def test_an_inconclusive_claim_is_logged_once_and_is_next_to_test(claim):
    store = claim(TOO_HIGH, table(UNCLEAR), "supported")
    needed = store.validate()["C01"].needed
    effect = recorded(store)
    assert (effect.verdict, effect.change) == ("inconclusive", None)
    assert store.validate(record=True).recorded.nodes == []
    for question in ("what should I test next", "what would falsify C01"):
        row = store.query(question).rows[0]
        assert row["needed"] == needed and f"about {needed} runs" in row["reason"]
    assert store.query("what should I test next").rows[0]["role"] == "open"


@pytest.mark.parametrize(
    ("first", "name", "second", "change"),
    [
        (UNCLEAR, "more.csv", JUST_CLEAR, None),
        (UNCLEAR, "more.csv", CLEAR, "refuted"),
        (UNCLEAR, "runs.csv", UNCLEAR + CLEAR, "refuted"),
        ([-9, -8, -7] * 4 + [90], "more.csv", CLEAR, None),
    ],
)
def test_a_later_recording_needs_the_anytime_interval_over_all_the_evidence(
    claim, tmp_path, first, name, second, change
):
    store = claim(TOO_HIGH, table(first))
    assert recorded(store).verdict == "inconclusive"
    effect = recorded(store, write(tmp_path, name, table(second)))
    assert (effect.verdict, effect.change) == ("falsified", change)


def test_rows_that_are_saved_again_in_another_order_count_once(claim, tmp_path):
    ys = [1, 2, 3, 4.2, 2.5]
    store = claim("mean(y) > 0 with 94% confidence", table(ys))
    assert recorded(store).change is None
    checks = {"C01": {"falsified_when": TOO_HIGH}}
    again = write(tmp_path, "runs.csv", table([0.9, *reversed(ys)]))
    assert "anytime" in store.validate(again, checks=checks, record=True).recorded.effects[0].reason
    doubled = write(tmp_path, "doubled.csv", table([0.9, *ys, *ys]))
    checks = {"C01": {"falsified_when": "mean(y) > 0 with 95% anytime confidence"}}
    assert store.validate(doubled, checks=checks)["C01"].verdict == "falsified"


def test_with_no_anytime_interval_a_later_recording_moves_nothing(claim, tmp_path):
    store = claim(f"{TWO_SIDES} with 95% confidence", table(["a,1", "a,3", "b,0", "b,3"], "arm,y"))
    recorded(store)
    rows = [f"{arm},{y + 9 * (arm == 'a')}" for arm in "ab" for y in CLEAR]
    effect = recorded(store, write(tmp_path, "runs.csv", table(rows, "arm,y")))
    assert (effect.verdict, effect.change) == ("falsified", None) and "repeated looks" in effect.reason


@pytest.mark.parametrize(("runs", "status"), [("loss\n1\nNaN\n", "open"), ("loss\n1\n2\n", "confirmed")])
def test_undecided_rows_keep_a_prediction_open(project, runs, status):  # noqa: F811
    store = project(runs=runs)
    bet = {"op": "predict", "statement": "No run diverges.", "confidence": 0.8, "falsifier": "One does."}
    (id,) = store.record([bet | {"falsified_when": "loss > 4", "tested_on": "runs.csv"}]).ids
    assert store.validate(strict=True).exit_code == (status == "open")
    store.validate(record=True)
    assert store.query(f"show {id}").rows[0]["status"] == status


def test_a_fitted_scope_is_untested_until_new_evidence_tries_it(project, tmp_path):  # noqa: F811
    store = project(belief("C01", "supported"), runs=DEEP)
    (node,) = store.validate(accept="C01").recorded.nodes
    report = store.validate(strict=True)
    assert (report["C01"].verdict, report["C01"].scope_fitted_in, report.exit_code) == ("survived", node, 1)
    text = render_report(report)
    assert text.startswith("C01 untested") and "survived" not in text
    assert "untested in its scope" in store.query("what would falsify C01").rows[0]["reason"]
    write(tmp_path, "new.csv", "layers,loss\n12,2\n")
    assert store.validate(strict=True, record=True).exit_code == 0
    row = store.query("what would falsify C01").rows[0]
    assert (row["trials"], "untested" in row["reason"]) == (1, False)


@pytest.mark.parametrize(
    ("status", "tested_on", "code"),
    [("supported", "none/*.csv", 1), ("refuted", "none/*.csv", 0), ("supported", None, 0)],
)
def test_strict_fails_a_live_entry_whose_evidence_is_missing(project, cli, status, tested_on, code):  # noqa: F811
    project(belief("C01", status, tested_on=tested_on))
    assert (cli("validate").code, cli("validate", "--strict").code) == (0, code)


def recorded_with(store, path, clause, scope=None):
    checks = {"C01": {"falsified_when": clause} | ({"holds_when": scope} if scope else {})}
    (effect,) = store.validate(path, checks=checks, record=True).recorded.effects
    return effect


@pytest.mark.parametrize(
    ("clause", "scope"),
    [
        ("0 < mean(y)", None),
        ("not mean(Y) <= 0", None),
        ("100 * mean(y) > 0.001", None),
        ("mean(y) > 0", "y < 99"),
    ],
)
@pytest.mark.parametrize(("second", "change"), [(JUST_CLEAR, None), (CLEAR, "refuted")])
def test_a_respelt_clause_gets_no_second_first_look(claim, tmp_path, clause, scope, second, change):
    recorded(store := claim(TOO_HIGH, table(UNCLEAR)))
    more = write(tmp_path, "more.csv", table(second))
    effect = recorded_with(store, more, f"{clause} with 95% confidence", scope)
    assert (effect.verdict, effect.change) == ("falsified", change)


def test_a_clause_on_another_column_is_a_first_look(claim, tmp_path):
    recorded(store := claim(TOO_HIGH, table(UNCLEAR)))
    other = write(tmp_path, "other.csv", table(JUST_CLEAR, "z"))
    assert recorded_with(store, other, "mean(z) > 0 with 95% confidence").change == "refuted"


def test_earlier_files_that_lack_a_new_column_do_not_block_a_move(claim, tmp_path):
    recorded(store := claim(TOO_HIGH, table(UNCLEAR)))
    more = write(tmp_path, "more.csv", table([f"{n},{y}" for n, y in enumerate(CLEAR)], "run,y"))
    assert recorded_with(store, more, f"{TOO_HIGH} over run").change == "refuted"


def test_a_clause_that_is_mended_as_advised_can_refute_on_the_same_file(claim):
    rows = [
        f"{arm}{n},{arm},{step},{y + 9 * (arm == 'a') + step / 7}"
        for arm in "ab"
        for n, y in enumerate(CLEAR)
        for step in range(3)
    ]
    store = claim(clause := f"{TWO_SIDES} with 95% confidence", table(rows, "run,arm,step,y"))
    assert "add `over run`" in recorded(store).reason
    assert recorded_with(store, "runs.csv", f"{clause} over run").change == "refuted"


def test_runs_that_are_made_again_with_the_same_results_count_once(claim, tmp_path):
    ys = [1.0123, 2.0123, 3.0123, 4.2123]

    def runs(count, seconds):
        return table([f"{seed},{y},{seconds}" for seed, y in enumerate(ys[:count])], "seed,y,seconds")

    store = claim(TOO_HIGH, runs(2, 60))
    assert recorded(store).verdict == "inconclusive"
    for seconds in (61, 62, 63):
        effect = recorded(store, write(tmp_path, "runs.csv", runs(4, seconds)))
        assert (effect.verdict, effect.change) == ("falsified", None)
