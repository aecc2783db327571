"""Tells which files belong to a tracker, and which reader reads them."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from epistemic.importers.evidence.trackers.runs import RunReader
from epistemic.importers.evidence.trackers.sqlite_files import SQLITE_MAGIC, read_only, table_names
from epistemic.model.diagnostics import EpistemicError

MLFLOW_META = "meta.yaml"
MLFLOW_RUN_FOLDERS = ("metrics", "params", "tags")
DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_MLFLOW_TABLES = {"experiments", "runs", "params", "tags", "metrics", "latest_metrics"}
_OPTUNA_TABLES = {"studies", "trials", "trial_params", "trial_values"}
_MLFLOW_ID = re.compile(r"(m-)?[0-9a-f]{32}")
_DELETED = re.compile(rb"^lifecycle_stage: deleted\s*$", re.MULTILINE)
_SETTINGS_FILE = re.compile(r"(hparams|config|params|args)\.(json|ya?ml)")


def is_mlflow_run(folder: str, names: Sequence[str]) -> bool:
    """Whether a folder with these files is a run, or a logged model, in `mlruns`."""
    return MLFLOW_META in names and bool(_MLFLOW_ID.fullmatch(os.path.basename(os.path.abspath(folder))))


def is_deleted_mlflow_run(folder: str) -> bool:
    try:
        return bool(_DELETED.search(Path(folder, MLFLOW_META).read_bytes()))
    except OSError:
        return False  # the tracker's reader reports it


def is_event_file(path: str) -> bool:
    name = os.path.basename(path)
    return "tfevents" in name and not name.endswith((".profile-empty", ".csv", ".json", ".jsonl"))


def is_wandb_log(path: str) -> bool:
    return path.endswith(".wandb")


def is_tracker_log(path: str) -> bool:
    return is_event_file(path) or is_wandb_log(path)


def is_settings_file(path: str) -> bool:
    """Whether a file beside TensorBoard's events is taken to hold the run's parameters."""
    return bool(_SETTINGS_FILE.fullmatch(os.path.basename(path)))


def is_database(path: str) -> bool:
    try:
        with open(path, "rb") as data:
            return data.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
    except OSError:
        return False


def is_tracker_database(path: str) -> bool:
    try:
        return is_database(path) and bool(_database_reader(path, path))
    except EpistemicError:
        return False


def run_readers(file: str, path: str, members: Sequence[str]) -> list[RunReader]:
    """A reader for each tracker at this path. `members` are the trackers' files, if the path is a folder."""
    if not members:
        return [_database_reader(file, path)]
    logs = list(filter(is_wandb_log, members))
    events = [each for each in members if is_event_file(each) or is_settings_file(each)]
    others = sorted(set(members).difference(logs, events))
    readers: list[RunReader] = []
    # Each reader is imported only when it is needed, since two of them load protobuf.
    if others:
        from epistemic.importers.evidence.trackers.mlflow import read_mlflow_folder

        readers.append(partial(read_mlflow_folder, others))
    if any(map(is_event_file, events)):
        from epistemic.importers.evidence.trackers.tensorboard import read_tensorboard

        readers.append(
            partial(read_tensorboard, path if os.path.isdir(path) else os.path.dirname(path), events)
        )
    if logs:
        from epistemic.importers.evidence.trackers.wandb import read_wandb

        readers.append(partial(read_wandb, logs))
    return readers


def _database_reader(file: str, path: str) -> RunReader:
    with read_only(file, path) as connection:
        tables = table_names(connection)
    if tables >= _MLFLOW_TABLES:
        from epistemic.importers.evidence.trackers.mlflow import read_mlflow_database

        return partial(read_mlflow_database, file, path)
    if tables >= _OPTUNA_TABLES:
        from epistemic.importers.evidence.trackers.optuna import read_optuna

        return partial(read_optuna, file, path)
    message = "this SQLite database is neither MLflow's nor Optuna's."
    raise EpistemicError("unreadable-evidence", message, "Export the table as CSV.", file=file)
