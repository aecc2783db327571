"""The same three runs, as each format's users save them. The second run is the bad one."""

import duckdb
import pytest

from epistemic.falsify.checks import Check
from epistemic.falsify.judge import judge
from epistemic.falsify.settings import Settings
from epistemic.importers.evidence import json_records
from epistemic.model.diagnostics import EpistemicError
from tests.falsify.judging import CLAIM, fault, figures, report_of, verdict_of, write

SAME_RUNS = {
    "plain.csv": ("seed,loss\n1,3.1\n2,10.5\n3,3.2\n", 3),
    "excel.csv": ("\ufeffsep=;\r\nseed;loss\r\n1;3,1\r\n2;10,5\r\n3;3,2\r\n;\r\n", 4),
    "mac.csv": ("seed,loss\r1,3.1\r2,10.5\r3,3.2", 3),
    "titled.csv": ("Results, March\n\nSeed, Loss \n1, 3.1\n\n2, 10.5\n3, 3.2\n", 6),
    "padded.csv": ("Results,,\nRun by,me,\n,,\nseed,loss,arm\n1,3.1,a\n2,10.5,a\n3,3.2,a\n", 6),
    "settings.csv": ("Seeds,3\nDate,2026-01-01\n\nseed,loss\n1,3.1\n2,10.5\n3,3.2\n", 6),
    "pandas.csv": (",loss\n0,3.1\n1,1.05E+01\n2,3.2\n", 3),
    "one-column.csv": ("loss\n3,1\n10,5\n3,2\n", 3),
    "years.csv": ("run,2025,loss\na,1,3.1\nb,1,10.5\nc,1,3.2\n", 3),
    "commented.csv": ("# made by train.py, twice\nseed,loss\n1,3.1\n# resumed\n2,10.5\n3,3.2\n", 5),
    "joined.csv": ("seed,loss\n1,3.1\nseed,loss\n2,10.5\n3,3.2\n", 4),
    "totalled.csv": ("seed,loss\n1,3.1\n2,10.5\n3,3.2\nTotal,16.8\nMax,10.5\n", 3),
    "total-first.csv": ("seed,loss\nTotal,16.8\n1,3.1\n2,10.5\n3,3.2\n", 4),
    "by-arm.csv": ("arm,seed,loss\na,1,3.1\na,2,10.5\na,mean,6.8\na,max,10.5\nb,1,3.2\n", 3),
    "by-arm.md": ("|arm|set|loss|\n|-|-|-|\n|a|x|3.1|\n|a|y|10.5|\n|a|**Average**|6.8|\n|b|x|3.2|\n"
                  "|**Macro avg**||5|\n", 4),
    "set-aside.csv": ("seed,loss\n1,3.1\n#2,99\n2,10.5\n# 3,99\n3,3.2\n", 4),
    "quoted.tsv": ('seed\tloss\tnote\n1\t3.1\t"a\n\nb"\n2\t10.5\t\n3\t3.2\t5" disk\n', 5),
    "grouped.csv": ('seed,loss\n1,−3.1\n2,"1,010.5"\n3,+3.2\n', 3),
    "gaps.jsonl": ('\n{"loss":3.1}\r\n \r\n{"loss":10.5}\n{"loss":3.2}', 4),
    "marked.jsonl": ('\ufeff{"loss":3.1}\n{"loss":10.5}\n{"loss":3.2}\n', 2),
    "respelt.jsonl": ('{"loss":3.1}\n{"Loss ":"10.5"}\n{"LOSS":3}\n', 2),
    "list.json": ('[\n {"loss": 3.1},\n {\n  "loss": 10.5\n },\n {"loss": 3.2}\n]', 3),
    "wrapped.json": ('{"by": "a: [b",\n"runs": [{"loss": 3.1},\n{"loss": 10.5}, {"loss": 3.2}]}', 3),
    "pretty.jsonl": ('{\n"loss": 3.1\n}\n{\n"loss": 10.5\n}\n{"loss": 3.2}\n', 4),
    "a [1]*?'.jsonl": ('{"loss":3.1}\n{"loss":10.5}\n{"loss":3.2}\n', 2),
    "no-suffix": ("seed,loss\n1,3.1\n2,10.5\n3,3.2\n", 3),
    "bold.md": ("# Runs\n\n| Run | **Loss** |\n|---|--:|\n| a | −3.1 |\n| b | **10.5** |\n| c | `3.2` |\n"
                "| **Mean** | **5.6** |\n", 6),
    "several.md": ("|x|\n|-|\n|9|\n\n```\n|loss|\n|-|\n|9|\n```\n<!--\n|loss|\n|-|\n|9|\n-->\n"
                   "a | loss\n--- | ---\n1 | 3.1\n\nThen | more prose\n\n"
                   "|loss|b|\n|-|-|\n|10.5|1|\n\n|3.2|1|\n", 23),
}  # fmt: skip


@pytest.mark.parametrize("name", SAME_RUNS)
def test_the_same_runs_give_the_same_verdict(tmp_path, name):
    text, line = SAME_RUNS[name]
    write(tmp_path, "a 1xx'.jsonl", [{"loss": 99}])  # what the odd name would match as a pattern
    assert figures(verdict_of("loss > 4", write(tmp_path, name, text))) == ("falsified", 3, 1, 0, line)


UNUSABLE = {
    "text.csv": ("seed,loss\n1,3.1\n\n2,diverged\n", "type-mismatch", 4),
    "percent.csv": ("seed,loss\n1,3%\n", "type-mismatch", 2),
    "cut.csv": ("seed,loss,arm\n1,3.1,a\n2,1", "cut-off", 3),
    "quote.csv": ('seed,loss,arm\n1,3.1,"a\n2,10.5,b\n', "cut-off", 2),
    "ragged.csv": ("seed,loss\n1,3.1\n2,10,5\n", "ragged-row", 3),
    "two-tables.csv": ("seed,loss\n1,9\n2,9\n\nrun,loss,n\na,1,2\n", "ragged-row", 5),
    "headless.csv": ("1,3.1\n2,10.5\n", "no-header", 1),
    "twice.csv": ("loss,loss\n1,9\n", "ambiguous-column", None),
    "latin.csv": ("arm,loss\na,1\né,2\n".encode("latin-1"), "not-utf8", 3),
    "utf16.csv": ("loss\n1\n".encode("utf-16"), "unreadable-evidence", None),
    "either.tsv": ("seed\tloss\n1\t1,234\n", "ambiguous-number", 2),
    "both.csv": ("seed;loss\n1;3.1\n2;3,2\n3;1,234\n", "ambiguous-number", 4),
    "truth.jsonl": ('{"loss": 3}\n{"loss": true}\n', "type-mismatch", 2),
    "list.jsonl": ('{"loss": 3}\n{"loss": [9]}\n', "type-mismatch", 2),
    "late-text.jsonl": ('{"loss": 3}\n\n' * 3000 + '{"loss": "oops"}\n', "type-mismatch", 6001),
    "late-cut.jsonl": ('{"loss": 3}\n\n' * 3000 + '{"loss": 1', "cut-off", 6001),
    "late-scalar.jsonl": ('{"loss": 3}\n' * 3000 + "9\n", "invalid-json", 3001),
    "repeat.jsonl": ('{"loss": 3}\n{"loss": 3, "loss": 9}\n', "ambiguous-column", 2),
    "deep.json": ("[" * 100_000, "invalid-json", 1),
    "cut.json": ('[{"loss": 3},\n{"loss": 1}\n', "cut-off", 2),
    "cut.md": ("|a|loss|\n|-|-|\n|1|3.1|\n|2|1", "cut-off", 4),
    "broken.parquet": (b"PAR1 and no more", "unreadable-evidence", None),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_what_is_unusable_is_named_and_never_passes(tmp_path, name):
    content, code, line = UNUSABLE[name]
    verdict = verdict_of("loss > 4", path := write(tmp_path, name, content))
    assert (*fault(verdict), verdict.error.file) == (code, line, str(path))


@pytest.mark.parametrize(
    ("name", "text", "total", "warned"),
    [
        ("a.md", "|n|\n|-|\n|591,978|\n|22|\n", 592_000, True),
        ("a.md", "|n|\n|-|\n|591,978|\n|1,000,022|\n", 1_592_000, False),
        ("a.md", "|n|\n|-|\n|1,500|\n|0,5|\n", 2, False),
        ("a.md", "|n|\n|-|\n|1.8×10³|\n|1 200|\n|—|\n", 3000, False),
        ("a.csv", "a;n\n1;1,500\n2;2,500\n", 4, True),
        ("a.csv", "a;n\n0,5;1.500\n2;2.500\n", 4000, False),
        ("a.csv", "a;n\n1;1.500\n2;2.500\n", 4, True),
        ("a.csv", "a;n\n0.5;1.500\n2;2.500\n", 4, False),
        ("a.csv", 'n,other\n1,"1,500"\n', 1, False),
    ],
)
def test_decimal_commas_and_thousands(tmp_path, name, text, total, warned):
    report = report_of(f"sum(n) = {total}", write(tmp_path, name, text))
    assert report["C01"].verdict == "falsified"
    assert ("ambiguous-number" in {d.code for d in report.diagnostics}) == warned


def test_the_user_settles_the_decimal_mark(tmp_path):
    path = write(tmp_path, "a.tsv", "a\tn\n1\t1,234\n")
    assert verdict_of("n = 1.234", path, decimal=",").verdict == "falsified"
    assert verdict_of("n = 1234", path, decimal=".").verdict == "falsified"


def test_a_method_called_mean_is_data(tmp_path):
    path = write(tmp_path, "a.csv", "pooling,loss\ncls,3\nmax,5\nmean,6\n")
    assert figures(verdict_of("loss > 4", path))[:3] == ("falsified", 3, 2)


def test_columns_that_differ_only_in_case(tmp_path):
    for path in write(tmp_path, "a.csv", "Ab,aB\n1,9\n"), write(tmp_path, "a.jsonl", [{"Ab": 1, "aB": 9}]):
        assert verdict_of("aB - Ab = 8", path).verdict == "falsified"
        assert fault(verdict_of("ab > 4", path))[0] == "ambiguous-column"


@pytest.mark.parametrize("searched_whole", [0, 1 << 30])
def test_a_key_that_first_appears_late(tmp_path, monkeypatch, searched_whole):
    monkeypatch.setattr(json_records, "_LARGEST_SEARCHED_WHOLE", searched_whole)
    path = write(tmp_path, "a.jsonl", [{"step": 1}] * 3000 + [{"eval": {"Loss": 9}}])
    assert figures(verdict_of("eval.loss > 4", path)) == ("falsified", 1, 1, 3000, 3001)


def test_a_recording_has_the_keys_of_its_data_as_columns(tmp_path):
    steps = [
        {"timestamp": "t", "data": {"frame": [[[0]]], "action_input": {"id": "UP"}, "won": n}}
        for n in (0, 0, 1)
    ]
    verdict = verdict_of('action_input.id = "up" but won > prev(data.won)', write(tmp_path, "a.jsonl", steps))
    assert figures(verdict) == ("falsified", 2, 1, 1, 3)


def test_parquet(tmp_path):
    rows = "(3.1::FLOAT, {'a b': true}, '007'), (10.5, {'a b': false}, '7'), ('nan', NULL, '8')"
    duckdb.execute(f"COPY (FROM (VALUES {rows}) t(Loss, m, id)) TO '{tmp_path}/a.parquet'")
    path = tmp_path / "a.parquet"
    assert figures(verdict_of("loss > 4", path)) == ("falsified", 2, 1, 1, 2)
    assert figures(verdict_of('id = "7" but not [m.a b]', path)) == ("falsified", 1, 1, 0, 2)
    assert figures(verdict_of("loss = 3.1", path))[4] == 1


def test_a_folder_is_read_once_and_its_other_files_are_passed_over(tmp_path):
    first = write(tmp_path, "runs/a.csv", "loss\n9\n")
    for name, text in {
        "deep/b.jsonl": '{"loss": 1}',
        "README.md": "Prose.",
        "a.png": "",
        ".git/c.csv": "loss\n9",
    }.items():
        write(tmp_path, f"runs/{name}", text)
    report = report_of("loss > 4", tmp_path / "runs", first)
    assert (figures(report["C01"])[:3], report.diagnostics) == (("falsified", 2, 1), [])


def test_a_file_that_is_not_there(tmp_path):
    write(tmp_path, "runs.csv", "loss\n1\n")
    with pytest.raises(EpistemicError, match=r"Did you mean runs\.csv"):
        verdict_of("loss > 4", tmp_path / "run.csv")


def test_every_real_table_reads(shared):
    report = report_of("count() < 1", *(shared / "aras").glob("*/evidence"))
    assert report["C01"].verdict == "survived" and report["C01"].rows > 200
    assert [d for d in report.diagnostics if d.severity == "error"] == []


def test_old_line_ends_and_a_pasted_fence(tmp_path):
    returns = write(tmp_path, "runs.jsonl", '{"loss": 3}\r{"loss": 9}\r')
    assert figures(verdict_of("loss > 4", returns)) == ("falsified", 2, 1, 0, 2)
    fenced = write(tmp_path, "runs.csv", "```csv\nseed,loss\n1,3\n2,9\n```\n")
    assert figures(verdict_of("loss > 4", fenced)) == ("falsified", 2, 1, 0, 4)


@pytest.mark.parametrize("label", ["**Total cost**", "Mean Teacher", "~~r2~~", "# r2", "macro avg"])
def test_a_row_that_may_be_no_data_is_counted_with_a_warning(tmp_path, label):
    report = report_of("loss > 4", write(tmp_path, "a.md", f"|run|loss|\n|-|-|\n|r1|3|\n|{label}|9|\n"))
    assert report["C01"].trials == 2
    assert [(d.severity, d.line) for d in report.diagnostics] == [("warning", 4)]


def test_a_label_is_warned_of_once(tmp_path):
    report = report_of("loss > 4", write(tmp_path, "a.csv", "pooling,loss\n" + "cls,3\nmean,3\n" * 1000))
    assert (report["C01"].trials, len(report.diagnostics)) == (2000, 1)


def test_a_value_called_max_is_data_beyond_the_first_column(tmp_path):
    assert (
        verdict_of("loss > 4", write(tmp_path, "a.csv", "run,context,loss\na,512,3\nb,max,9\n")).trials == 2
    )


@pytest.mark.parametrize(("key", "severity"), [("acc", "warning"), ("model", "note")])
def test_keys_beside_a_list_of_records_are_named(tmp_path, key, severity):
    path = write(tmp_path, "a.json", f'{{"{key}": 0.9, "by_class": [{{"acc": 0.2}}]}}')
    (remark,) = report_of("acc < 0.5", path).diagnostics
    assert remark.severity == severity and key in remark.message and "by_class" in remark.message


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "|model|head|loss|\n|-|-|-|\n|Base|cls|3|\n|**Ours**|**Avg**|**9**|\n"),
        ("a.md", "|model|Pooling|loss|\n|-|-|-|\n|ViT|cls|3|\n|ViT|**Mean**|**9**|\n"),
        ("a.md", "|rank|loss|\n|-|-|\n|1|3|\n|#2|9|\n"),
        ("a.csv", "model,layer,loss\n\nbert,12,3\nsbert,mean,9\n"),
    ],
)
def test_a_row_that_only_looks_like_a_summary_is_data(tmp_path, name, text):
    report = report_of("loss > 4", write(tmp_path, name, text))
    assert figures(report["C01"]) == ("falsified", 2, 1, 0, 4)
    assert [(d.severity, d.line) for d in report.diagnostics] == [("warning", 4)]


@pytest.mark.parametrize(
    "text",
    [
        "seed,loss\n1,3\nN/A,9\n",
        "arm,seed,loss\na,1,3\na,mean,3\na,n/a,9\n",
        "statistic,loss\nTotal,99\nMedian,3\nMax,9\n",
        "arm,seed,loss\na,,3\na,2,9\na,mean,6\n",
        ",seed,loss\n0,1,3\n1,2,9\n2,Mean,6\n",
        "arm,seed,loss\na,1,3\nb,1,9\na,mean,3\nb,mean,9\nAll,mean,6\n",
    ],
)
def test_summaries_take_no_data_with_them(tmp_path, text):
    assert figures(verdict_of("loss > 4", write(tmp_path, "a.csv", text)))[:3] == ("falsified", 2, 1)


@pytest.mark.parametrize(
    ("rows", "warned"),
    [
        ('1,3,"a\n2,9,b\n\n3,3,c"\n', True),
        ('1,3,"a\r\n2,9,"b"\r\n', True),
        ('"1,3,a\n2",3,b\n', True),
        ('1,3,"First, this.\nThen, a, b.\nLast."\n', False),
        ('1,3,"a\n"\n', False),
    ],
)
def test_stray_quotes_that_swallow_rows_are_warned_of(tmp_path, rows, warned):
    report = report_of("loss > 4", write(tmp_path, "a.csv", "seed,loss,note\n" + "0,3,x\n" * 600 + rows))
    assert [(d.code, d.line) for d in report.diagnostics] == [("stray-quote", 602)] * warned


def test_a_key_that_is_repeated_late(tmp_path):
    flat = write(tmp_path, "a.jsonl", '{"loss": 3}\n' * 600 + '{"loss": 3, "loss": 9}\n')
    assert fault(verdict_of("loss > 4", flat)) == ("ambiguous-column", 601)
    nested = write(tmp_path, "b.jsonl", '{"m": {"loss": 3}}\n' * 600 + '{"m": {"loss": 3, "loss": 9}}\n')
    assert figures(verdict_of("m.loss > 4", nested))[:3] == ("survived", 601, 0)  # the limit in the docs


@pytest.mark.parametrize("place", ["runs", "runs/*"])
def test_packed_files_and_workbooks_are_named_when_passed_over(tmp_path, place):
    for name in ("a.csv", "b.jsonl.gz", "deep/c.XLSX", "d.png", ".e.gz"):
        write(tmp_path, f"runs/{name}", "loss\n3\n")
    bound = Check(CLAIM, None, "loss > 4", tested_on=(place,), bases=(str(tmp_path),))
    for report in (
        report_of("loss > 4", place, within=str(tmp_path)),
        judge([bound], (), Settings(within=tmp_path)),
    ):
        (warning,) = report.diagnostics
        assert report["C01"].trials == 1 and warning.message.endswith(": runs/b.jsonl.gz, runs/deep/c.XLSX.")
