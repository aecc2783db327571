from dataclasses import replace

import pytest

from epistemic.falsify import judge as judging
from epistemic.falsify.checks import Check
from epistemic.falsify.judge import judge
from epistemic.falsify.verdicts import Tally
from epistemic.importers import tested_on
from tests.conformance import CASES, COLUMN_CASES, ROW
from tests.falsify.judging import CLAIM, fault, figures, report_of, verdict_of, write


@pytest.fixture
def runs(tmp_path):
    return write(
        tmp_path,
        "runs.csv",
        "arm,seed,loss,ok,day,id\n"
        "ema,1,3.0,yes,2026-03-09,007\nbase,1,3.5,no,2026-03-10 14:00,7\n"
        "ema,2,NaN,yes,2026/3/11,8\nbase,2,4.5,TRUE,,9\n",
    )


def test_duckdb_agrees_with_the_other_engines(tmp_path):
    row = write(tmp_path, "row.csv", f"{','.join(ROW)}\n{','.join(ROW.values())}\n")
    report = judge([Check(CLAIM, None, expression) for expression, _ in CASES + COLUMN_CASES], [row])
    meaning = {"falsified": True, "survived": False, "untested": None}
    assert [(v.falsified_when, meaning[v.verdict]) for v in report] == CASES + COLUMN_CASES


@pytest.mark.parametrize(
    ("clause", "wanted"),
    [
        ("loss > 4", ("falsified", 3, 1, 1, 5)),
        ('arm = "EMA" but loss > 4', ("survived", 1, 0, 1, None)),
        ("loss is missing", ("falsified", 4, 1, 0, 4)),
        ("loss < prev(loss) per arm", ("survived", 1, 0, 3, None)),
        ('mean(loss where arm = "ema") >= mean(loss where arm = "base")', ("survived", 1, 0, 1, None)),
        ("abs(std(loss) - sqrt(0.5)) < 0.000001 per arm", ("falsified", 1, 1, 1, 3)),
        ("mean(ok) = 0.75 and count(ok) = 3 and count() = 4", ("falsified", 1, 1, 0, 2)),
        ("day = 2026-03-10", ("falsified", 3, 1, 1, 3)),
        ("day > 2026-03-10", ("falsified", 3, 1, 1, 4)),
        ('id = "007"', ("falsified", 4, 1, 0, 2)),
        ('file contains "runs.csv" but not ok', ("falsified", 4, 1, 0, 3)),
        ('arm = "\'); DROP TABLE pool; --"', ("survived", 4, 0, 0, None)),
    ],
)
def test_clauses(runs, clause, wanted):
    assert figures(verdict_of(clause, runs)) == wanted


@pytest.mark.parametrize(
    ("clause", "code"),
    [
        ("loss >", "syntax"),
        ("avg(loss) > 4", "unknown-function"),
        ("loss > mean(loss)", "mixed-clause"),
        ("mean(max(loss)) > 1", "invalid-clause"),
        ("abs(loss, 2) > 1", "invalid-clause"),
        ("loss + 1", "type-mismatch"),
        ("loss", "type-mismatch"),
        ("arm > 1", "type-mismatch"),
        ("arm = seed", "type-mismatch"),
        ('loss = "high"', "type-mismatch"),
        ('loss > "4"', "type-mismatch"),
        ("sqrt(" * 8 + "loss" + ")" * 8 + " > 1", "too-deep"),
    ],
)
def test_a_bad_clause_spoils_only_its_own_verdict(runs, clause, code):
    report = judge([Check(CLAIM, None, clause), Check(CLAIM, None, "loss > 4")], [runs])
    bad, good = report
    assert (fault(bad)[0], good.verdict, report.exit_code) == (code, "falsified", 2)


@pytest.mark.parametrize(
    ("scope", "clause", "reason"),
    [
        ("seed > 5", "loss > 4", "out of scope"),
        ("seed > 5", "count() < 9", "out of scope"),
        (None, "seed > 5 but loss > 4", "never triggered"),
        (None, "loss / 0 > 4", "could be decided"),
        (None, "los > 4", "Did you mean loss?"),
        (None, "arm = ema", 'write "ema"'),
    ],
)
def test_what_was_never_at_risk_has_not_survived(runs, scope, clause, reason):
    verdict = verdict_of(clause, runs, scope=scope)
    assert verdict.verdict == "untested" and reason in verdict.reason


def test_a_day_first_date_is_not_guessed_at(tmp_path):
    assert fault(verdict_of("day > 2026-02-01", write(tmp_path, "a.csv", "n,day\n1,03/01/2026\n"))) == (
        "type-mismatch",
        2,
    )


def test_a_month_in_words_and_a_decomposed_accent(tmp_path):
    path = write(tmp_path, "a.csv", "city,day\nZu\u0308rich,9 Mar 2026\n")
    assert verdict_of('city = "zürich" and day = 2026-03-09', path).verdict == "falsified"


def test_a_near_miss_of_a_value_is_pointed_out(tmp_path):
    path = write(tmp_path, "a.csv", "state\nGAME_OVER\nwon\nwon.\n")
    assert 'Did you mean "GAME_OVER"?' in verdict_of('state = "game_ovr"', path).doubts[0]
    assert 'also holds "won."' in verdict_of('state = "won"', path).doubts[0]
    assert verdict_of('state in ("game_over", "lost")', path).doubts == []


def test_times_are_compared_across_zones(tmp_path):
    path = write(tmp_path, "a.jsonl", [{"t": "2026-03-09T23:30:00-05:00"}, {"t": "2026-03-10T01:00:00Z"}])
    assert verdict_of("t < prev(t)", path).verdict == "falsified"


def test_long_ids_are_told_apart(tmp_path):
    path = write(tmp_path, "a.jsonl", [{"id": 2**60}, {"id": 2**60 + 1}])
    assert verdict_of("id = prev(id)", path).verdict == "survived"


def test_a_scope_can_leave_out_a_row_with_text(tmp_path):
    path = write(tmp_path, "a.csv", "seed,loss\n1,3\n2,crashed\n")
    verdict = verdict_of("loss > 4", path, scope="seed != 2")
    assert (figures(verdict), verdict.outside) == (("survived", 1, 0, 0, None), Tally())


def test_files_are_pooled_but_prev_stays_within_each(tmp_path):
    files = [
        write(tmp_path, "a.csv", "Loss\n1\n2\n"),
        write(tmp_path, "b.csv", "other\n1\n"),
        write(tmp_path, "c.jsonl", [{"loss": 0}, {"loss": -1}]),
    ]
    verdict = verdict_of("loss < prev(loss)", *files)
    assert figures(verdict) == ("falsified", 2, 1, 2, 2) and verdict.first.file == str(files[2])
    assert [skipped.file for skipped in verdict.skipped] == [str(files[1])]
    assert verdict_of("sum(loss) = 2", *files).verdict == "falsified"


def test_a_file_that_fails_late_does_not_shift_the_lines_of_the_next(tmp_path):
    broken = write(tmp_path, "a.csv", "x,y\n" + "1,1\n" * 2000 + "1")
    report = judge(
        [Check(CLAIM, None, "x > 4"), Check(CLAIM, None, "loss > 4")],
        [broken, write(tmp_path, "b.csv", "loss\n1\n9\n")],
    )
    assert [figures(v)[::4] for v in report] == [("error", None), ("falsified", 3)]


class TestBinding:
    def verdict(self, tmp_path, *given, clause="loss > 4"):
        write(tmp_path, "ara/runs/a.csv", "loss\n1\n")
        write(tmp_path, "other.csv", "loss\n9\n")
        belief = replace(CLAIM, fields={"falsified_when": clause, "tested_on": "runs/*.csv"})
        return judge([Check.of(belief, str(tmp_path / "ara"))], [tmp_path / name for name in given])["C01"]

    def test_with_no_evidence_it_finds_its_own(self, tmp_path):
        verdict = self.verdict(tmp_path)
        assert (verdict.verdict, verdict.bound) == ("survived", True)

    def test_among_other_files_it_keeps_to_its_own(self, tmp_path):
        verdict = self.verdict(tmp_path, "other.csv", "ara/runs/a.csv")
        assert (verdict.verdict, verdict.bound, len(verdict.skipped)) == ("survived", True, 1)

    def test_on_other_files_alone_it_runs_unbound(self, tmp_path):
        verdict = self.verdict(tmp_path, "other.csv")
        assert (verdict.verdict, verdict.bound) == ("falsified", False)

    def test_its_own_file_must_have_its_columns(self, tmp_path):
        assert fault(self.verdict(tmp_path, clause="los > 4"))[0] == "unknown-column"

    @pytest.mark.parametrize(
        "text", ["a b.csv, r/*.md", "`a b.csv` and `r/*.md` (nightly)", "- a b.csv\n- r/*.md"]
    )
    def test_several_patterns(self, text):
        assert tested_on.tested_on_patterns(text) == ("a b.csv", "r/*.md")


class TestProposals:
    @pytest.fixture
    def levels(self, tmp_path):
        rows = [
            {"n": n, "level": n // 4 + 1, "arm": "ab"[n % 2], "hard": n // 4 == 5, "lost": n in (20, 21, 23)}
            for n in range(28)
        ]
        return write(tmp_path, "levels.jsonl", rows)

    def proposals(self, *args, **options):
        return [(p.holds_when, p.trials) for p in verdict_of(*args, **options).proposals]

    def test_narrower(self, levels):
        assert self.proposals("lost", levels)[:2] == [("level != 6", 24), ("not hard", 24)]

    def test_narrower_keeps_the_old_scope_and_tightens_its_bound(self, levels):
        scope = '(arm = "a" or arm = "b") and level <= 6'
        assert ('(arm = "a" or arm = "b") and level <= 5', 20) in self.proposals("lost", levels, scope=scope)

    def test_narrower_for_groups(self, levels):
        assert self.proposals("count(lost) > 0 per level", levels) == [("level <= 5", 5)]

    def test_one_that_cannot_be_run_does_not_spoil_the_verdict(self, tmp_path):
        rows = [{"tag": "2026-03-01" if n > 5 else "old", "lost": n > 5} for n in range(9)]
        assert verdict_of("lost", write(tmp_path, "a.jsonl", rows)).verdict == "falsified"

    def test_none_where_nothing_separates(self, tmp_path):
        rows = [{"n": n, "level": n // 4, "lost": n % 4 == 1 or n in (0, 27)} for n in range(28)]
        assert self.proposals("lost", write(tmp_path, "a.jsonl", rows)) == []

    @pytest.mark.parametrize(
        ("scope", "wanted"),
        [
            ("level < 3", ("level <= 5", 20)),
            ("level = 7", ("level in (7, 1, 2, 3, 4, 5)", 24)),
            ("level >= 7", None),
        ],
    )
    def test_wider_stops_short_of_the_first_failure(self, levels, scope, wanted):
        assert self.proposals("lost", levels, scope=scope) == [wanted] * bool(wanted)

    def test_large_evidence_is_searched_in_full_only_when_asked(self, levels, monkeypatch):
        monkeypatch.setattr(judging, "LARGE_EVIDENCE", 0)
        report = report_of("lost", levels)
        assert (report["C01"].proposals, [d.code for d in report.diagnostics]) == ([], ["some-columns"])
        assert self.proposals("lost", levels, all_columns=True)[0] == ("level != 6", 24)

    def test_real_play(self, shared):
        verdict = verdict_of(
            'tile = "keybox" and key_match but not level_completed', shared / "evidence/ls20_steps.jsonl"
        )
        assert (verdict.first.line, verdict.proposals[0].holds_when) == (1095, "level != 6")


def test_a_count_of_nothing_but_gaps_is_no_pass(tmp_path):
    gaps = write(tmp_path, "gaps.csv", "seed,loss\n1,nan\n2,\n")
    assert figures(verdict_of("count(loss > 4) > 0", gaps))[:4] == ("untested", 0, 0, 2)


@pytest.mark.parametrize(
    ("rows", "clause", "doubt"),
    [
        ([{"a": 0.3, "b": 0.1}], "a - b != 0.2", "rounding"),
        ([{"a": 0.1}, {"a": 0.2}], "sum(a) > 0.3", "rounding"),
        ([{"a": 0.4, "b": 0.1}], "a - b != 0.2", None),
        ([{"ok": True}, {"ok": False}], 'ok = "yes"', 'Did you mean "true"'),
        ([{"v": "1.1"}, {"v": "1.10"}], "count() > 1 per v", "one group"),
    ],
)
def test_a_verdict_that_is_right_only_by_the_letter_is_doubted(tmp_path, rows, clause, doubt):
    doubts = verdict_of(clause, write(tmp_path, "rows.jsonl", rows)).doubts
    assert [doubt in each for each in doubts] == [True] * bool(doubt)


def test_comparisons_that_cannot_be_told_are_refused(tmp_path):
    rows = write(tmp_path, "rows.jsonl", [{"id": 2**53, "tiles": ["wall"]}, {"id": 2**53 + 1, "tiles": []}])
    assert verdict_of(f"id = {2**53 + 1}", rows).error.code == "invalid-clause"
    assert figures(verdict_of(f'id = "{2**53 + 1}"', rows)) == ("falsified", 2, 1, 0, 2)
    assert verdict_of('tiles = "wall"', rows).error.code == "type-mismatch"


def test_a_header_that_comes_again(tmp_path):
    recased = write(tmp_path, "recased.csv", "arm,state\na,ok\nArm,State\nb,ok\n")
    assert figures(verdict_of('state != "ok"', recased))[:3] == ("survived", 2, 0)
    reordered = write(tmp_path, "reordered.csv", "arm,state\na,ok\nstate,arm\nbad,b\n")
    assert fault(verdict_of('state = "bad"', reordered)) == ("header-changed", 3)


def test_a_copied_file_is_pointed_out(tmp_path):
    files = [write(tmp_path, name, "loss\n" + "3.25\n" * 30) for name in ("a.csv", "copy.csv")]
    assert [found.code for found in report_of("loss > 4", *files).diagnostics] == ["same-evidence"]


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        ("9.1 ± 0.1,10.2 ± 0.2", None),
        ("900ms,1200ms", None),
        ("$9,$10", None),
        ("900K,1.2M", "mixed-units"),
        ("9:58,10:01", "type-mismatch"),
    ],
)
@pytest.mark.parametrize("clause", ["a > b", "max(a) > min(b)"])
def test_measures_are_never_put_in_order_as_text(tmp_path, cells, code, clause):
    verdict = verdict_of(clause, write(tmp_path, "a.csv", f"a,b\n{cells}\n"))
    assert (verdict.verdict, verdict.error and verdict.error.code) == ("error" if code else "survived", code)


def test_an_order_by_letters_that_is_asked_for_is_doubted(tmp_path):
    path = write(tmp_path, "a.csv", "size,grade\n900K,C\n")
    assert "letter by letter" in verdict_of('size > "1M"', path).doubts[0]
    assert verdict_of('grade > "B"', path).doubts == []


@pytest.mark.parametrize(
    ("word", "clause", "doubted"),
    [
        ("None", "cause is missing", True),
        ("NA", 'cause != "oom"', True),
        ("none", 'cause != "oom"', False),
        ("NA", 'cause is missing or cause = "NA"', False),
    ],
)
def test_a_gap_word_among_text_is_doubted(tmp_path, word, clause, doubted):
    verdict = verdict_of(clause, write(tmp_path, "a.csv", f"run,cause\na,oom\nb,{word}\n"))
    assert verdict.doubts == [f'In cause, "{word}" counts as text, not as missing.'] * doubted


def test_a_proposal_leaves_out_counterexamples_beyond_its_sample(tmp_path):
    early, late = "1,0\n2,0\n3,0\n4,0\n9,1\n" * 2100, "4,1\n"
    verdict = verdict_of("lost", write(tmp_path, "a.csv", f"level,lost\n{early}{late}"))
    assert [proposal.holds_when for proposal in verdict.proposals] == ["level <= 3"]


@pytest.mark.parametrize(
    "times",
    ["09:58 10:01", "09:58:01.5 10:00:00", "2025-12 2026-01", "2025Q4 2026Q1", "20260309_0958 20260309_1001",
     "2026-03-09_09-58-00 2026-03-10_08-00-00"],
)  # fmt: skip
def test_padded_times_are_in_order_as_text(tmp_path, times):
    early, late = times.split()
    path = write(tmp_path, "a.jsonl", [{"at": at} for at in (early, late, early)])
    assert figures(verdict_of("at < prev(at)", path)) == ("falsified", 2, 1, 1, 3)
