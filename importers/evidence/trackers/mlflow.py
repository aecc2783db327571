"""Reads MLflow's SQLite database and its `mlruns` folder."""

import math
import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from epistemic.importers.evidence.trackers.detection import MLFLOW_META, MLFLOW_RUN_FOLDERS
from epistemic.importers.evidence.trackers.runs import Run
from epistemic.importers.evidence.trackers.sqlite_files import read_only
from epistemic.importers.evidence.yaml_records import read_yaml_record
from epistemic.model.diagnostics import EpistemicError

_STATES = {1: "RUNNING", 2: "SCHEDULED", 3: "FINISHED", 4: "FAILED", 5: "KILLED"}
# The database stores NaN as 0 with a flag, and infinity as the largest double.
_VALUE = "CASE WHEN is_nan THEN 'nan' WHEN abs(value) >= 1.7976931348623157e308 THEN value * 2 ELSE value END"


def read_mlflow_database(file: str, path: str, with_steps: bool) -> Iterator[Run]:
    with read_only(file, path) as connection:
        listed = connection.execute(
            "SELECT run_uuid, runs.name, status, experiments.name, start_time "
            "FROM runs JOIN experiments USING (experiment_id) "
            "WHERE 'deleted' NOT IN (runs.lifecycle_stage, experiments.lifecycle_stage) "
            "ORDER BY start_time, run_uuid"
        )
        runs = {row[0]: _new_run(*row) for row in listed.fetchall()}
        for part, query in (
            ("params", "SELECT run_uuid, key, value FROM params"),
            ("tags", "SELECT run_uuid, key, value FROM tags"),
            ("metrics", f"SELECT run_uuid, key, {_VALUE} FROM latest_metrics"),
        ):
            for id, key, value in connection.execute(f"{query} ORDER BY key").fetchall():
                if id in runs:
                    _set(runs[id], part, key, value)
        history = f"SELECT key, step, {_VALUE} FROM metrics WHERE run_uuid = ? ORDER BY timestamp, value"
        for id, run in runs.items():
            if with_steps:
                run.points = connection.execute(history, [id]).fetchall()
            yield run


def read_mlflow_folder(paths: Sequence[str], with_steps: bool) -> Iterator[Run]:
    """`paths` are the files of the experiments and runs, without their artifacts."""
    metas = {os.path.dirname(p): _read_meta(p) for p in paths if os.path.basename(p) == MLFLOW_META}
    files: dict[str, list[str]] = {folder: [] for folder, meta in metas.items() if _run_id(meta)}
    for path in paths:
        folder = os.path.dirname(path)
        while folder not in metas and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        files.get(folder, []).append(path)
    for folder in sorted(files, key=lambda folder: (str(metas[folder].get("start_time")), folder)):
        meta, experiment = metas[folder], metas.get(os.path.dirname(folder), {})
        if "deleted" in (meta.get("lifecycle_stage"), experiment.get("lifecycle_stage")):
            continue
        state = _STATES.get(meta.get("status", 0))
        run = _new_run(
            _run_id(meta), meta.get("run_name"), state, experiment.get("name"), meta.get("start_time")
        )
        for path in files[folder]:
            part, _, key = path[len(folder) + 1 :].replace(os.sep, "/").partition("/")
            if part == "metrics":
                _read_metric_file(run, key, path, with_steps)
            elif part in MLFLOW_RUN_FOLDERS:
                _set(run, part, key, Path(path).read_text(encoding="utf-8", errors="replace"))
        yield run


def _read_meta(path: str) -> dict[str, Any]:
    try:
        return read_yaml_record(path, path)
    except EpistemicError as error:
        error.code = "unreadable-evidence"  # an empty one must not pass for a folder without tables
        raise


def _run_id(meta: dict[str, Any]) -> str:
    return str(meta.get("run_id") or meta.get("run_uuid") or "")


def _new_run(id: str, name: object, state: str | None, experiment: object, started: object) -> Run:
    facts = {"state": state, "experiment": experiment, "run_id": id}
    if isinstance(started, int):
        facts["start_time"] = f"{datetime.fromtimestamp(started // 1000, UTC):%Y-%m-%dT%H:%M:%S}"
    return Run(str(name or id), id, facts)


def _set(run: Run, part: str, key: str, value: object) -> None:
    if part == "params":
        run.params[key] = value
    elif part == "metrics":
        run.metrics[key] = value
    elif key == "mlflow.runName":
        run.name = str(value or run.name)
    elif key == "mlflow.parentRunId":
        run.facts["parent_run_id"] = value
    elif not key.startswith("mlflow."):  # MLflow's own tags hold user names and paths
        run.facts[f"tags.{key}"] = value


def _read_metric_file(run: Run, metric: str, path: str, with_steps: bool) -> None:
    """A line is a time stamp, a value and a step. As in MLflow, the highest step is the last."""
    *lines, unfinished = Path(path).read_text(encoding="utf-8", errors="replace").split("\n")
    if unfinished:
        run.warnings.append(("cut-off", f"the last line of {metric} is cut off, and is left out."))
    logged = []
    for number, line in enumerate(lines, 1):
        try:
            if fields := line.split():
                value = float(fields[1])
                step = int(fields[2]) if len(fields) > 2 else 0
                logged.append((step, int(fields[0]), 0 if math.isnan(value) else value, fields[1]))
        except (ValueError, IndexError):
            message = "this line is not a time stamp, a value and a step."
            raise EpistemicError("unreadable-evidence", message, file=path, line=number) from None
    if logged:
        run.metrics[metric] = float(max(logged)[-1])
    if with_steps:
        run.points += [(metric, step, text) for step, _, _, text in sorted(logged)]
