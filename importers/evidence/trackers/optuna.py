"""Reads Optuna's SQLite database. Each trial is a run."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any

from epistemic.importers.evidence.trackers.runs import Run, flattened
from epistemic.importers.evidence.trackers.sqlite_files import read_only

_NOT_FINITE = {"INF_POS": math.inf, "INF_NEG": -math.inf, "NAN": math.nan}


def read_optuna(file: str, path: str, with_steps: bool) -> Iterator[Run]:
    with read_only(file, path) as connection:
        connection.row_factory = sqlite3.Row

        def rows(table: str) -> list[dict[str, Any]]:
            """Whole rows, because Optuna 2 lacks some of the columns."""
            return list(map(dict, connection.execute(f"SELECT * FROM {table} ORDER BY 1").fetchall()))

        trials = {trial["trial_id"]: trial for trial in rows("trials")}
        studies = {study["study_id"]: study["study_name"] for study in rows("studies")}
        objectives = Counter(direction["study_id"] for direction in rows("study_directions"))
        objective_names = {
            attribute["study_id"]: json.loads(attribute["value_json"])
            for attribute in rows("study_system_attributes")
            if attribute["key"] == "study:metric_names"
        }
        runs = {id: _new_run(trial, studies) for id, trial in trials.items()}

        def rows_by_run(table: str) -> Iterator[tuple[Run, dict[str, Any]]]:
            """Without the trials that have started since `trials` was read."""
            return ((runs[row["trial_id"]], row) for row in rows(table) if row["trial_id"] in runs)

        for run, row in rows_by_run("trial_params"):
            run.params[row["param_name"]] = _param(row["param_value"], json.loads(row["distribution_json"]))
        for run, row in rows_by_run("trial_user_attributes"):
            attributes = flattened(row["key"], json.loads(row["value_json"]))
            run.metrics |= {"user_attrs.value" if key == "value" else key: value for key, value in attributes}
        for id, run in runs.items():
            if objectives[trials[id]["study_id"]] == 1:
                run.metrics["value"] = None  # a trial that failed is undecided
        for run, row in rows_by_run("trial_values"):
            study, objective = trials[row["trial_id"]]["study_id"], row["objective"]
            names = ["value" if objectives[study] == 1 else f"value_{objective}"]
            names += objective_names.get(study, [])[objective : objective + 1]
            run.metrics |= dict.fromkeys(names, _NOT_FINITE.get(row.get("value_type", ""), row["value"]))
        for run, row in rows_by_run("trial_intermediate_values") if with_steps else ():
            value = _NOT_FINITE.get(row.get("intermediate_value_type", ""), row["intermediate_value"])
            run.points.append(("value", row["step"], value))
    yield from runs.values()


def _new_run(trial: dict[str, Any], studies: dict[int, str]) -> Run:
    study, number = studies[trial["study_id"]], trial["number"]
    name = f"{study}/{number}" if len(studies) > 1 else str(number)
    return Run(name, facts={"state": trial["state"], "study": study, "number": number})


def _param(stored: float, distribution: dict[str, Any]) -> Any:
    """Every parameter is stored as a float: a category as its position among the choices."""
    if distribution["name"] == "CategoricalDistribution":
        return distribution["attributes"]["choices"][int(stored)]
    return int(stored) if distribution["name"].startswith("Int") else stored
