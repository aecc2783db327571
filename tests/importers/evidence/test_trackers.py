"""Each tracker writes a study, and what is read from it is compared with what its own client reads."""

import json
import math
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

import epistemic
from epistemic.importers.evidence.cell_types import CellType, TypedColumn
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.file_discovery import named_files
from epistemic.importers.evidence.table_selection import EvidenceReader
from epistemic.importers.evidence.trackers import wandb
from epistemic.model.diagnostics import EpistemicError
from tests.falsify.judging import fault, figures, report_of, verdict_of, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="session")
def written_by(tmp_path_factory):
    @cache
    def study(tracker):
        (folder := tmp_path_factory.mktemp(tracker) / "study").mkdir()
        script = Path(__file__).with_name("real_trackers.py")
        done = subprocess.run([sys.executable, script, tracker, folder], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return folder, json.loads(done.stdout.splitlines()[-1])

    return study


@pytest.fixture
def study(written_by, tmp_path):
    """`study("optuna")` gives a copy of its folder, and what its client read."""

    def copy(tracker):
        folder, read_back = written_by(tracker)
        return shutil.copytree(folder, tmp_path / "study", symlinks=True), read_back

    return copy


def rows_of(source, *names):
    with DuckDB() as database:
        (table,) = EvidenceReader(database).select(named_files([str(source)], None, set()), names).tables
        cells = table.cells([TypedColumn(name, CellType.TEXT) for name in names])
        return [[cell or None for cell in row[:-1]] for row in database.rows(cells)]


def bytes_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def codes(report):
    return [diagnostic.code for diagnostic in report.diagnostics]


@pytest.mark.parametrize("name", ["mlflow.db", "mlruns"])
def test_mlflow_has_the_runs_that_its_client_has(study, name):
    folder, read_back = study("mlflow")
    before = bytes_under(folder)
    # Its client gives the largest double for an infinity in the database.
    theirs = {id: [s, arm, str(math.inf if x > 1e308 else x)] for id, (s, arm, x) in read_back[name].items()}
    ours = {id: rest for id, *rest in rows_of(folder / name, "run_id", "state", "arm", "val/loss")}
    assert ours == theirs and len(ours) == 4
    assert len({run for (run,) in rows_of(folder / name, "run")}) == 4  # two are called twin
    assert figures(verdict_of('tags.team = "vision" but [val/loss] > 2', folder / name))[:4] == (
        "falsified",
        3,
        2,
        1,
    )
    assert bytes_under(folder) == before


@pytest.mark.parametrize("name", ["mlflow.db", "mlruns"])
def test_a_step_logged_again_has_its_later_value(study, name):
    report = report_of('step = 1 and arm = "ema" but [val/loss] > 2.7', study("mlflow")[0] / name)
    first = report["C01"].first
    assert (first.run, first.step, first.values["[val/loss]"]) == ("resumed", 1, 2.75)
    assert report["C01"].undecided == 1 and codes(report) == ["repeated-step"]


def test_a_parameter_and_a_metric_of_one_name(study):
    source = study("mlflow")[0] / "mlflow.db"
    error = verdict_of("acc < 0.5", source).error
    assert error.code == "ambiguous-column" and "params.acc, metrics.acc" in error.message
    assert verdict_of('params.acc = "exact" but metrics.acc < 0.95', source).counterexamples == 1
    assert verdict_of('params.arm = "base" but [metrics.val/loss] > 1', source).counterexamples == 1


def test_a_broken_artifact_matters_only_to_a_clause_on_artifacts(study):
    folder = study("mlflow")[0] / "mlruns"
    run = next(folder.glob("*/*/metrics/acc")).parents[1]
    write(run, "artifacts/input.json", "[1, 2]")
    write(run, "artifacts/errors.csv", "wrong\n3\n")
    assert verdict_of("metrics.acc < 0.5", folder).verdict == "survived"
    assert fault(verdict_of("wrong > 4", folder))[0] == "invalid-json"
    write(run, "meta.yaml", "")
    assert fault(verdict_of("metrics.acc < 0.5", folder))[0] == "unreadable-evidence"


def test_the_artifacts_of_a_deleted_run_are_not_evidence(study):
    folder = study("mlflow")[0] / "mlruns"
    for meta in folder.glob("*/*/meta.yaml"):
        write(
            meta.parent,
            "artifacts/errors.csv",
            f"wrong\n{9 if 'stage: deleted' in meta.read_text() else 1}\n",
        )
    assert figures(verdict_of("wrong > 4", next(folder.glob("[1-9]*"))))[:3] == ("survived", 4, 0)


def test_a_metric_line_that_is_still_being_written(study):
    folder = study("mlflow")[0] / "mlruns"
    with next(folder.glob("*/*/metrics/acc")).open("a") as metric:
        metric.write("1798280306152 0.")
    report = report_of("metrics.acc < 0.5", folder)
    assert (report["C01"].verdict, codes(report)) == ("survived", ["cut-off"])


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_database_is_read_during_a_write_and_left_as_it_was(study, journal):
    folder = study("optuna")[0]
    writer = sqlite3.connect(folder / "optuna.db")
    writer.execute(f"PRAGMA journal_mode = {journal}")
    writer.execute("UPDATE trial_values SET value = 7 WHERE trial_id = 1")
    assert verdict_of("value = 7", folder / "optuna.db").verdict == "survived"
    writer.commit()
    assert verdict_of("value = 7", folder / "optuna.db").verdict == "falsified"
    writer.close()
    before = bytes_under(folder)
    assert verdict_of("value = 7", f"sqlite:///{folder}/optuna.db").verdict == "falsified"
    assert bytes_under(folder) == before


def test_optuna_has_the_trials_that_its_client_has(study):
    folder, read_back = study("optuna")
    ours = {
        run: rest for run, *rest in rows_of(folder / "optuna.db", "run", "state", "width", "act", "value")
    }
    assert ours == {run: [None if v is None else str(v) for v in row] for run, row in read_back.items()}
    assert figures(verdict_of("step = 1 but value > 0.6", folder / "optuna.db"))[:4] == ("survived", 5, 0, 1)
    assert verdict_of("seconds = 10", folder / "optuna.db").first.run == "5"


def test_optuna_2_has_no_types_for_its_values(study):
    source = study("optuna")[0] / "optuna.db"
    expected = rows_of(source, "run", "width", "act", "value")[:2]
    with sqlite3.connect(source) as connection:
        connection.executescript(
            "ALTER TABLE trial_values DROP value_type;"
            "ALTER TABLE trial_intermediate_values DROP intermediate_value_type;"
            "UPDATE trial_params SET distribution_json = replace(distribution_json, 'IntD', 'IntUniformD')"
        )
    assert rows_of(source, "run", "width", "act", "value")[:2] == expected
    assert rows_of(source, "step", "value")[:2] == [["0", "1.0"], ["1", "0.5"]]


def test_optuna_with_several_studies_and_objectives(study):
    rows = rows_of(study("optuna")[0] / "several.db", "run", "value_0", "acc")
    assert rows == [["small/0", "10.0", "0.5"], ["large/0", "10.0", "0.5"]]


def test_tensorboard_has_the_scalars_that_its_reader_has(study):
    folder, read_back = study("tensorboard")
    theirs = {(run, step): value for run, points in read_back.items() for step, value in points}
    theirs |= {("tensors", 0): 0.5, ("tensors", 1): 0.8}
    ours = {
        (run, int(step)): float(acc) for run, step, acc in rows_of(folder / "tb", "run", "step", "val/acc")
    }
    assert ours == pytest.approx(theirs, nan_ok=True) and ("resumed", 2) not in ours
    last = {run: float(acc) for run, acc in rows_of(folder / "tb", "run", "val/acc")}
    expected = {run: points[-1][1] for run, points in read_back.items()} | {"tensors": 0.8}
    assert last == pytest.approx(expected, nan_ok=True)


def test_single_precision_makes_no_counterexample(study):
    clause = 'arm = "ema" and seed = 3 and lr = 0.1 but [val/acc] < 0.9 or best != 0.9'
    assert figures(verdict_of(clause, study("tensorboard")[0] / "tb"))[:3] == ("survived", 1, 0)


def test_every_way_to_name_event_files_gives_the_same_runs(study):
    folder = study("tensorboard")[0]
    for source in ("tb", "tb/*", "tb/**", "tb/*/events*", "."):
        assert figures(verdict_of("[val/acc] < 0.55", folder / source))[:4] == ("falsified", 4, 1, 1), source


@pytest.mark.parametrize(
    ("tracker", "pattern"), [("tensorboard", "tb/diverged/*"), ("wandb", "wandb/off*/*.wandb")]
)
def test_a_log_that_is_cut_off_or_damaged(study, tracker, pattern):
    log = min(study(tracker)[0].glob(pattern), key=lambda path: path.stat().st_size)
    data, clause = log.read_bytes(), "step = 0 but either(loss, [val/acc]) > 0"
    for missing in (1, 5, 20):
        log.write_bytes(data[:-missing])
        report = report_of(clause, log.parent)
        assert (report["C01"].counterexamples, codes(report)) == (1, ["cut-off"])
    log.write_bytes(data[:30] + bytes([data[30] ^ 1]) + data[31:])
    assert fault(verdict_of(clause, log))[0] == "unreadable-evidence"


def test_wandb(study):
    folder = study("wandb")[0] / "wandb"
    assert sorted(rows_of(folder, "run", "state", "opt.lr", "seed", "loss", "val.acc", "best")) == [
        ["first", "finished", "0.1", "3", "2.5", "0.5", "0.9"],
        ["second", "failed", "1.0", None, "nan", None, None],
    ]
    first = verdict_of("step > 0 and opt.lr < 1 but loss > 2", folder).first
    assert (first.run, first.step) == ("first", 5)
    assert not any("weights" in column for column in report_of("loss > 2", folder).evidence[0].columns)


def test_the_folders_of_a_resumed_wandb_run_are_one_run(study):
    folder = study("wandb")[0] / "resumed"
    assert len(list(folder.glob("wandb/offline-run-*"))) == 2
    assert rows_of(folder, "run", "state", "net.depth", "loss") == [["abc", "finished", "3", "2"]]
    for step in ("step", "_step"):
        assert rows_of(folder, step, "loss") == [["0", "9"], ["1", "5"], ["2", "3"], ["3", "2"]]
    assert codes(report_of("step > 1 but loss > 3", folder)) == ["repeated-step"]


def test_the_fields_of_wandb_records_are_those_of_its_schema(study):
    theirs = study("wandb")[1]
    names = {"Run": "RunRecord", "Exit": "RunExitRecord", "Changes": "SummaryRecord", "Item": "ConfigItem"}
    names |= {"History": "HistoryRecord", "Step": "HistoryStep"}
    for name, message in wandb._MESSAGES.items():
        assert {f.name: f.number for f in message.DESCRIPTOR.fields}.items() <= theirs[
            names.get(name, name)
        ].items()


def test_a_table_beside_a_tracker_comes_first(study):
    folder = study("tensorboard")[0]
    write(folder, "results.csv", "val/acc\n0.1\n")
    write(folder, "tb/rerun/hparams.yaml", "arm: base\n")
    verdict = verdict_of("[val/acc] < 0.55", folder)
    assert (verdict.trials, [each.file for each in verdict.skipped]) == (1, [str(folder)])
    assert verdict_of('arm = "base" but [val/acc] < 0.55', folder).first.run == "tb/rerun"


def test_a_tracker_may_not_lead_out_of_the_project(study, tmp_path):
    folder = study("tensorboard")[0]
    (tmp_path / "project/tb").mkdir(parents=True)
    (tmp_path / "project/tb/events.out.tfevents.1").symlink_to(next(folder.glob("tb/diverged/*")))
    with pytest.raises(EpistemicError, match="outside-folder"):
        verdict_of("[val/acc] < 1", "tb", within=str(tmp_path / "project"))


@pytest.mark.parametrize("clause", ["[val/loss] > 2", "step = 1 but [val/loss] > 2"])
def test_recording_keeps_the_rows_and_not_the_database(study, make_ara, cli, clause):
    source = study("mlflow")[0] / "mlflow.db"
    claim = f"## C01: Low loss\n- **Status**: hypothesis\n- **Falsified when**: `{clause}`\n"
    ara = make_ara({"logic/claims.md": claim, "trace/exploration_tree.yaml": "tree: []\n"})
    record = ("validate", source, "--only", "C01", "--record", "--json", "--ara", ara)
    reply = cli(*record).json
    (verdict,), (kept,) = reply["verdicts"], reply["recorded"]["kept"]
    assert (
        verdict["first"]["run"] == "resumed"
        and "run: resumed" in (ara / "trace/exploration_tree.yaml").read_text()
    )
    assert kept.endswith(".jsonl") and "deleted" not in (ara / kept).read_text()
    again = verdict_of(clause, ara / kept)
    keys = ("verdict", "trials", "counterexamples", "undecided")
    assert figures(again) == (*map(verdict.get, keys), verdict["first"]["line"])
    with sqlite3.connect(source) as connection:  # other bytes, and the same rows
        connection.execute("UPDATE experiments SET last_update_time = 1")
    assert cli(*record).json["recorded"]["nodes"] == []


def test_a_logged_name_wins_over_the_trackers_in_kept_rows_too(study, make_ara, cli):
    source, clause = study("optuna")[0] / "optuna.db", "number = 10"
    with sqlite3.connect(source) as connection:
        connection.execute("UPDATE trial_user_attributes SET key = 'number'")
    ara = make_ara({"logic/claims.md": f"## C01: a\n- Falsified when: `{clause}`\n"})
    (kept,) = cli("validate", source, "--only", "C01", "--record", "--json", "--ara", ara).json["recorded"][
        "kept"
    ]
    assert figures(verdict_of(clause, ara / kept)) == ("falsified", 6, 1, 0, 6)


@pytest.mark.parametrize("tested_on", ["study/mlflow.db", "study/mlruns"])
def test_a_slice_has_the_rows_and_not_the_tracker(study, make_ara, tmp_path, tested_on):
    study("mlflow")
    clauses = ['arm = "ema" but [val/loss] > 2', "max([val/loss]) > 2.6 per step"]
    claims = (
        f"## C0{n}: Low\n- Falsified when: `{c}`\n- Tested on: {tested_on}\n\n"
        for n, c in enumerate(clauses, 1)
    )
    store = epistemic.open(make_ara({"logic/claims.md": "".join(claims)}))
    assert store.export(tmp_path / "far/slice", select="claims") == []
    assert not any(b"deleted" in data for data in bytes_under(tmp_path / "far").values())
    again = epistemic.open(tmp_path / "far/slice").validate()
    assert list(map(figures, again)) == list(map(figures, store.validate())) and again.exit_code == 1


def test_a_slice_of_a_store_leaves_a_tracker_behind(study, make_ara, tmp_path):
    ara = make_ara(
        {"logic/claims.md": "## C01: Low\n- Falsified when: `value > 2`\n- Tested on: optuna.db\n"}
    )
    shutil.copy(study("optuna")[0] / "optuna.db", ara)
    with epistemic.open(tmp_path / "store.db", create=True) as store:
        store.import_ara(ara)
        (warning,) = store.export(tmp_path / "slice", select="claims")
    assert warning.code == "evidence-left-out" and not list((tmp_path / "slice").rglob("*.db"))


def test_a_slice_leaves_a_cited_tracker_behind(study, make_ara, tmp_path):
    source = study("optuna")[0] / "optuna.db"
    ara = make_ara({"logic/claims.md": "## C01: Low\n- Proof: evidence/optuna.db\n"})
    write(ara, "evidence/optuna.db", source.read_bytes())
    (warning,) = epistemic.open(ara).export(tmp_path / "slice", select="claims")
    assert warning.code == "evidence-left-out" and not list((tmp_path / "slice").rglob("*.db"))


def test_steps_are_described_only_if_some_were_logged(study, cli):
    source = study("mlflow")[0] / "mlflow.db"
    assert len(cli("measure", source, "--json").json["tables"]) == 2
    with closing(sqlite3.connect(source)) as database, database:
        database.execute("DELETE FROM metrics WHERE step != 0")
    assert len(cli("measure", source, "--json").json["tables"]) == 1
