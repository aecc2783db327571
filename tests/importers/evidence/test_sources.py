"""Folders of runs, JSON keyed by name or by column, JUnit reports, workbooks and compressed files."""

import bz2
import gzip
import json
import lzma
import shutil
import sqlite3
import subprocess
import sys
import zipfile

import pytest

from epistemic.falsify.checks import Check
from epistemic.falsify.judge import judge
from epistemic.importers.evidence import compressed, json_records
from tests.falsify.judging import CLAIM, fault, figures, report_of, verdict_of, write


@pytest.fixture
def runs(tmp_path):
    for name, model, acc in [("a", "rf", 0.9), ("b", "rf", 0.4), ("c", "svm", 0.3)]:
        write(tmp_path, f"runs/{name}/config.json", json.dumps({"model": model, "lr": 0.1, "seed": 1}))
        write(tmp_path, f"runs/{name}/metrics.json", json.dumps({"acc": acc, "seed": 2}))
        write(tmp_path, f"runs/{name}/log.csv", f"epoch,acc,lr\n1,0.1,0.1\n2,{acc},0.01\n")
    return tmp_path / "runs"


def test_the_records_of_a_folder_are_one_row(runs):
    verdict = verdict_of('model = "rf" but acc < 0.5', runs)
    assert (figures(verdict)[:4], verdict.first.file) == (
        ("falsified", 2, 1, 0),
        str(runs / "b/metrics.json"),
    )
    assert verdict_of('run = "c" but acc < 0.5 and model = "svm"', runs).counterexamples == 1


def test_a_record_lends_its_keys_to_a_longer_table(runs):
    verdict = verdict_of('model = "rf" and epoch = 2 but acc < 0.5 and lr < config.lr', runs)
    assert (figures(verdict), verdict.first.file) == (("falsified", 2, 1, 0, 3), str(runs / "b/log.csv"))


def test_a_record_lends_its_keys_to_lists_of_values(tmp_path):
    write(tmp_path, "config.json", '{"arm": "a"}')
    write(tmp_path, "history.json", '{"loss": [3, 9], "best": 3}')
    assert figures(verdict_of('arm = "a" but loss > best', tmp_path))[:3] == ("falsified", 2, 1)


def test_a_run_without_its_results_is_undecided(runs):
    write(runs, "crashed/config.json", '{"model": "rf"}')
    write(runs, "sweep.json", '{"model": "rf"}')
    bound = Check(CLAIM, None, 'model = "rf" but acc < 0.5', tested_on=("runs",), bases=(str(runs.parent),))
    assert figures(judge([bound])["C01"])[:4] == ("falsified", 2, 1, 1)


def test_runs_with_the_same_settings_are_not_copies(tmp_path):
    for n in (3, 9):
        write(tmp_path, f"r{n}/config.json", json.dumps({"arm": "a", "note": "long " * 30}))
        write(tmp_path, f"r{n}/log.csv", f"loss\n{n}\n")
    report = report_of('arm = "a" but loss > 4', tmp_path)
    assert (report["C01"].trials, report.diagnostics) == (2, [])


def test_a_file_named_without_its_settings_is_told_of_them(runs):
    assert "config.json" in verdict_of('model = "rf" but acc < 0.5', runs / "*/metrics.json").reason


def test_two_records_that_disagree(runs):
    error = verdict_of('model = "rf" and seed = 1 but acc < 0.5', runs).error
    assert error.code == "ambiguous-column" and "config.seed" in error.hint
    assert verdict_of("config.seed = 1 but metrics.seed = 2", runs).counterexamples == 3


def test_a_misspelt_name_is_sought_in_all_the_files_of_a_run(runs):
    assert "no column modle. Did you mean model?" in verdict_of('modle = "rf" but acc < 0.5', runs).reason


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hparams.yaml", "opt:\n  lr: 1e-3\nshape: !!python/tuple [1, 2]\n"),
        (".hydra/config.yaml", "opt: {lr: 0.001}\n"),
        ("config.yaml", "wandb_version: 1\nopt:\n  value: {lr: 0.001}\n"),
    ],
)
def test_settings_in_yaml(tmp_path, name, text):
    write(tmp_path, f"r/{name}", text)
    write(tmp_path, "r/log.jsonl", [{"loss": 3}, {"loss": 9}])
    write(tmp_path, "r/template.yaml", "{{ not: yaml")
    assert figures(verdict_of("opt.lr = 0.001 but loss > 4", tmp_path / "r")) == ("falsified", 2, 1, 0, 2)


def test_recording_a_join_keeps_both_files(runs, make_ara, cli):
    claim = '## C01: Good\n- **Status**: hypothesis\n- **Falsified when**: `model = "svm" but acc < 0.5`\n'
    ara = make_ara({"logic/claims.md": claim, "trace/exploration_tree.yaml": "tree: []\n"})
    kept = cli("validate", runs, "--only", "C01", "--record", "--json", "--ara", ara).json["recorded"]["kept"]
    assert sorted(path.rpartition("/")[2] for path in kept) == ["config.json", "metrics.json"]


@pytest.mark.parametrize(
    "clause",
    [
        'model = "rf" but acc < 0.5',
        'model = "rf" and epoch = 2 but acc < 0.5',
        'count(where model = "rf" and acc > 0) = 3',
    ],
)
def test_the_kept_files_of_runs_join_again(runs, make_ara, cli, clause):
    if clause.startswith("count"):
        shutil.copytree(runs / "a", runs / "same as a")
    claim = f"## C01: Good\n- **Status**: hypothesis\n- **Falsified when**: `{clause}`\n"
    ara = make_ara({"logic/claims.md": claim, "trace/exploration_tree.yaml": "tree: []\n"})
    record = ("validate", runs, "--only", "C01", "--record", "--json", "--ara", ara)
    assert cli(*record).json["recorded"]["kept"]
    assert figures(verdict_of(clause, ara / "evidence/recorded")) == figures(verdict_of(clause, runs))
    assert cli(*record).json["recorded"]["nodes"] == []


JSON_LAYOUTS = {
    "top": '{"a": {"acc": 0.6},\n"b": {"acc": 0.2}}',
    "harness": '{"results": {"a": {"acc": 0.6},\n"b": {"acc": 0.2}}, "is_better": {"a": {"acc": true}}}',
    "two-levels": '{"svm": {"a": {"acc": 0.6}},\n"rf": {"b": {"acc": 0.2}}}',
    "lists": '{"key": ["a",\n"b"], "acc": [0.6, 0.2], "seed": 1}',
    "pandas-columns": '{"acc": {"a": 0.6,\n"b": 0.2}, "n": {"a": 1, "b": 1}}',
    "pandas-split": '{"columns": ["key", "acc"], "index": [0, 1], "data": [["a", 0.6],\n["b", 0.2]]}',
}


@pytest.mark.parametrize("layout", JSON_LAYOUTS)
def test_json_keyed_by_name_or_by_column(tmp_path, layout):
    path = write(tmp_path, "a.json", JSON_LAYOUTS[layout])
    assert figures(verdict_of("acc < 0.3", path)) == ("falsified", 2, 1, 0, 2)
    assert figures(verdict_of('key = "b" but acc < 0.3', path))[:3] == ("falsified", 1, 1)


def test_a_clause_that_fits_the_whole_object_reads_it_as_one_row(tmp_path):
    path = write(tmp_path, "a.json", JSON_LAYOUTS["top"])
    assert figures(verdict_of("a.acc > b.acc", path))[:3] == ("falsified", 1, 1)
    beside = verdict_of("acc < 0.3", path, write(tmp_path, "b.csv", "acc\n0.9\n"))
    assert (beside.trials, [each.file for each in beside.skipped]) == (1, [str(path)])


def test_more_names_than_a_record_may_have_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(json_records, "MAX_COLUMNS", 10)
    path = write(tmp_path, "a.json", json.dumps({f"task{n}": {"acc": n} for n in range(20)}))
    assert figures(verdict_of("acc > 18", path))[:3] == ("falsified", 20, 1)


@pytest.mark.parametrize("searched_whole", [0, 1 << 30])
def test_two_keys_that_give_one_column(tmp_path, monkeypatch, searched_whole):
    monkeypatch.setattr(json_records, "_LARGEST_SEARCHED_WHOLE", searched_whole)
    rows = [{"eval.loss": 1}] * 600 + [{"eval.loss": 1, "eval": {"loss": 1}, "n": 1}]
    assert verdict_of("eval.loss > 5", write(tmp_path, "a.jsonl", rows)).trials == 601
    path = write(tmp_path, "b.jsonl", [*rows, {"eval.loss": 1, "eval": {"loss": 9}, "n": 1}])
    assert fault(verdict_of("eval.loss > 5", path)) == ("ambiguous-column", 602)
    assert verdict_of("n > 5", path).verdict == "survived"


def test_either_is_the_first_name_that_a_table_has(tmp_path):
    files = (
        write(tmp_path, "a.csv", "test/acc,acc\n0.1,0.9\n"),
        write(tmp_path, "b.jsonl", [{"test/acc": 0.2}]),
    )
    verdict = verdict_of("either(acc, [test/acc]) < 0.5", *files)
    assert (verdict.trials, verdict.first.values) == (2, {"either(acc, [test/acc])": 0.2})
    assert "no column x or y" in verdict_of("either(x, y) < 0.5", *files).reason
    assert fault(verdict_of("either(acc, 1) < 0.5", *files))[0] == "invalid-clause"


def test_no_scope_is_proposed_on_the_outcome_under_another_name(tmp_path):
    path = write(tmp_path, "a.csv", "metrics.acc\n" + "".join(f"0.{n}\n" for n in range(10, 90, 4)))
    checks = [Check(CLAIM, None, clause) for clause in ("acc < 0.2", "either(score, acc) < 0.2")]
    assert [(each.verdict, each.proposals) for each in judge(checks, [path])] == [("falsified", [])] * 2


def test_a_trackers_export_has_short_names(tmp_path):
    path = write(tmp_path, "a.csv", "run_id,metrics.acc,params.model\nx,0.2,rf\n")
    assert verdict_of('model = "rf" but acc < 0.5', path).counterexamples == 1


def test_the_same_runs_in_two_files_are_doubted(tmp_path):
    scores = [n / 7 for n in range(1, 6)]

    def export(name, column, seeds, digits=17):
        rows = "".join(
            f"{name}{seed},{seed},{acc:.{digits}f}\n" for seed, acc in zip(seeds, scores, strict=False)
        )
        return write(tmp_path, f"{name}.csv", f"name,seed,{column}\n{rows}")

    clause, first = "either(acc, score) > 1", export("a", "acc", range(5))
    (doubt,) = verdict_of(clause, first, export("b", "score", range(3), digits=7)).doubts
    assert "at least 3 rows with the same values" in doubt
    assert verdict_of(clause, first, export("c", "score", range(5, 10))).doubts == []


TESTS = """
import pytest
def test_passes(record_property): record_property("speed", 3)
def test_fails(): assert 1 == 2
def test_errs(no_such_fixture): pass
@pytest.mark.skip
def test_skipped(): pass
"""


@pytest.mark.slow
def test_a_report_that_pytest_wrote(tmp_path):
    write(tmp_path, "test_oven.py", TESTS)
    subprocess.run([sys.executable, "-m", "pytest", "--junitxml=r.xml"], cwd=tmp_path, capture_output=True)
    for name, outcome in {
        "passes": "passed",
        "fails": "failed",
        "errs": "error",
        "skipped": "skipped",
    }.items():
        clause = (
            f'name = "test_{name}" but outcome = "{outcome}" and seconds < 60 and classname = "test_oven"'
        )
        assert figures(verdict_of(clause, tmp_path / "r.xml"))[:3] == ("falsified", 1, 1)
    assert verdict_of("speed = 3", tmp_path / "r.xml").counterexamples == 1


def test_junit_as_other_tools_write_it(tmp_path):
    report = (
        '<testsuite name="s">\n<testcase name="a" time="1,234.5"><flakyFailure/></testcase>\n'
        '<testcase name="b" status="notrun"/>\n<error message="no database"/>\n</testsuite>'
    )
    path = write(tmp_path, "r.xml", report)
    assert figures(verdict_of('outcome != "passed"', path)) == ("falsified", 3, 2, 0, 3)
    assert verdict_of("seconds = 1234.5", path).counterexamples == 1


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("cut.xml", '<testsuite><testcase name="a"/>', "invalid-xml"),
        ("entities.xml", '<!DOCTYPE t [<!ENTITY a "b">]><testsuite/>', "invalid-xml"),
        ("cut.csv.gz", gzip.compress(b"loss\n3\n" * 99)[:-9], "cut-off"),
        ("cut.csv.zst", compressed.zstd.compress(b"loss\n3\n" * 99)[:-2], "cut-off"),
        ("damaged.csv.gz", b"\x1f\x8b" + b"x" * 30, "unreadable-evidence"),
        ("not.xlsx", "loss\n3\n", "unreadable-evidence"),
        ("cut.db", b"SQLite format 3\0 and no more", "unreadable-evidence"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_a_broken_file_is_an_error(tmp_path, name, content, code):
    assert fault(verdict_of("loss > 4", write(tmp_path, name, content)))[0] == code


def test_a_database_of_something_else(tmp_path):
    with sqlite3.connect(tmp_path / "a.db") as connection:
        connection.execute("CREATE TABLE runs (loss)")
    assert "neither MLflow's nor Optuna's" in verdict_of("loss > 4", tmp_path / "a.db").reason


@pytest.mark.parametrize(
    ("suffix", "module"), [("gz", gzip), ("zst", compressed.zstd), ("bz2", bz2), ("xz", lzma)]
)
def test_a_compressed_file_is_what_it_holds(tmp_path, suffix, module):
    parts = module.compress(b'{"loss": 3}\n\n') + module.compress(b'{"loss": 9}\n')  # as appending leaves it
    path = write(tmp_path, f"runs/a.jsonl.{suffix}", parts)
    for source in (path, tmp_path / f"runs/*.{suffix}", tmp_path / "runs/*.jsonl*", tmp_path / "runs/*"):
        report = report_of("loss > 4", source)
        assert (figures(report["C01"]), report.diagnostics) == (("falsified", 2, 1, 0, 3), [])


def test_the_limit_on_what_a_compressed_file_holds(tmp_path, monkeypatch):
    monkeypatch.setattr(compressed, "MAX_UNPACKED_BYTES", 100)
    assert (
        fault(verdict_of("loss > 4", write(tmp_path, "a.csv.gz", gzip.compress(b"1\n" * 99))))[0]
        == "too-large"
    )


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_that_pandas_wrote(tmp_path, suffix):
    import pandas

    days = pandas.to_datetime(["2026-03-09"] * 4)
    runs = pandas.DataFrame({"arm": list("aabb"), "seed": [1, 2] * 2, "loss": [1.234, 3, 9, 2], "day": days})
    with pandas.ExcelWriter(path := tmp_path / f"a.{suffix}") as book:
        runs.set_index(["arm", "seed"]).to_excel(book, sheet_name="Runs", startrow=2, startcol=1)
        runs.groupby("arm")[["loss"]].agg(["mean", "max"]).to_excel(book, sheet_name="Summary")
        pandas.DataFrame().to_excel(book, sheet_name="Empty")
    verdict = verdict_of('arm = "b" and day = 2026-03-09 but loss < 4', path)
    assert (figures(verdict), verdict.first.sheet) == (("falsified", 2, 1, 0, 7), "Runs")
    assert verdict_of("seed = 1 but loss = 1.234", path, decimal=",").counterexamples == 1
    summary = verdict_of('sheet = "summary" and arm = "b" but loss.mean = 5.5', path)
    assert figures(summary) == ("falsified", 1, 1, 0, 5)
    runs.set_index(["arm", "seed"]).to_excel(path)  # each arm's label is merged over its rows
    assert figures(verdict_of('arm = "a" but loss > 2', path)) == ("falsified", 2, 1, 0, 3)


def test_a_number_typed_as_text_in_a_sheet(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    for cell in ("n", "1,200", 2.5):
        book.active.append([cell])
    book.save(tmp_path / "a.xlsx")
    assert verdict_of("sum(n) = 1202.5", tmp_path / "a.xlsx").verdict == "falsified"


def test_a_stray_cell_far_from_the_table_is_refused_at_once(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "loss", 1
    book.save(tmp_path / "a.xlsx")
    assert fault(verdict_of("loss > 4", tmp_path / "a.xlsx"))[0] == "too-large"
    repeats = 'table:number-columns-repeated="1000" office:value-type="float"'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        cells = f"<table:table-cell {repeats}/>"
        row = f'<table:table-row table:number-rows-repeated="90000">{cells}</table:table-row>'
        archive.writestr("content.xml", f"<table:table>{row}</table:table>")
    assert fault(verdict_of("loss > 4", tmp_path / "a.ods"))[0] == "too-large"
