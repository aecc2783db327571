"""Sorts the files under a folder into tables, trackers' files, and files that are passed over."""

import os
from dataclasses import dataclass, field
from enum import Enum

from epistemic.importers.evidence.trackers.detection import (
    DATABASE_SUFFIXES,
    MLFLOW_META,
    MLFLOW_RUN_FOLDERS,
    is_deleted_mlflow_run,
    is_event_file,
    is_mlflow_run,
    is_settings_file,
    is_tracker_database,
    is_tracker_log,
    is_wandb_log,
)

MAX_FILES = 10_000
PLAIN_FORMATS = {
    ".jsonl": "json", ".ndjson": "json", ".json": "json", ".csv": "delimited", ".tsv": "delimited",
    ".tab": "delimited", ".parquet": "parquet", ".pq": "parquet", ".md": "markdown", ".markdown": "markdown",
}  # fmt: skip
_YAML_SUFFIXES = (".yaml", ".yml")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods")
PACKED_SUFFIXES = (".gz", ".zst", ".bz2", ".xz")
FORMATS = {
    **PLAIN_FORMATS,
    **dict.fromkeys(_YAML_SUFFIXES, "yaml"),
    **dict.fromkeys(_WORKBOOK_SUFFIXES, "workbook"),
    ".xml": "junit",
}
_UNREAD_SUFFIXES = (*PACKED_SUFFIXES, *_WORKBOOK_SUFFIXES, ".zip", ".xls", ".feather", ".arrow")


class FileRole(Enum):
    """When a file that was found in a folder, or by a pattern, is read."""

    MAIN = "always"
    ARTIFACT = "always, but it lies within a tracker's run, so a fault in it is only a warning"
    FALLBACK = "if no ordinary table has the columns of a clause"
    SETTINGS = "last of all, as a record that can be joined to the other files of its folder"


@dataclass
class FolderContents:
    roles: dict[str, FileRole] = field(default_factory=dict)
    """By path."""
    tracker_files: dict[str, list[str]] = field(default_factory=dict)
    """By the folder, or the file, through which they were found."""
    unread: list[str] = field(default_factory=list)
    """Files that may well hold results, but are read only when they are named."""
    _tables: set[str] = field(default_factory=set)

    def add_match(self, path: str, suffix_is_open: bool) -> None:
        """Adds a file that a pattern matched. `runs/*` leaves the suffix open, and `runs/*.gz` does not."""
        stem, suffix = os.path.splitext(path.lower())
        if is_tracker_log(path):
            self.tracker_files.setdefault(os.path.dirname(path) or os.curdir, []).append(path)
        elif not suffix_is_open:
            self._add_table(path)
        else:
            self._add_file(path, in_a_run=False)
            inner_suffix = os.path.splitext(stem)[1] if suffix in PACKED_SUFFIXES else suffix
            if path not in self.roles and inner_suffix in FORMATS:
                self.roles[path] = FileRole.FALLBACK

    def add_folder(self, top: str) -> None:
        """Hidden files and folders are left out, but for the settings that Hydra keeps in one."""
        members: list[str] = []
        experiment_metas: list[str] = []
        has_mlflow_runs = False
        run_folder: str | None = None  # the MLflow or W&B run that the walk is in
        for folder, inner, names in os.walk(top):
            paths = [os.path.join(folder, name) for name in sorted(names) if not name.startswith(".")]
            paths += [os.path.join(folder, ".hydra", "config.yaml")] * (".hydra" in inner)
            paths = list(filter(os.path.isfile, paths))
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            if run_folder and folder.startswith(os.path.join(run_folder, "")):
                own = []
            elif is_mlflow_run(folder, names):
                own, run_folder, has_mlflow_runs = _mlflow_files(folder, inner), folder, True
                if inner and is_deleted_mlflow_run(folder):
                    inner.clear()  # its artifacts
            elif own := list(filter(is_wandb_log, paths)):
                run_folder = folder
            else:
                own, run_folder = list(filter(is_event_file, paths)), None
                members += filter(is_settings_file, paths if own else ())
                experiment_metas += (path for path in paths if os.path.basename(path) == MLFLOW_META)
            members += own
            for path in set(paths).difference(own):
                self._add_file(path, in_a_run=run_folder is not None)
            if self.is_too_large:
                break
        for path in experiment_metas if has_mlflow_runs else ():
            members.append(path)
            self.roles.pop(path, None)
        if members:
            self.tracker_files[top] = members

    @property
    def is_too_large(self) -> bool:
        return len(self._tables) > MAX_FILES

    def _add_table(self, path: str) -> None:
        self.roles[path] = FileRole.MAIN
        self._tables.add(path)

    def _add_file(self, path: str, in_a_run: bool) -> None:
        suffix = os.path.splitext(path)[1].lower()
        if in_a_run:
            if suffix in PLAIN_FORMATS:  # W&B's summary repeats what its log holds
                self.roles[path] = (
                    FileRole.SETTINGS if path.endswith("wandb-summary.json") else FileRole.ARTIFACT
                )
        elif suffix in PLAIN_FORMATS:
            self._add_table(path)
        elif suffix in _YAML_SUFFIXES:
            self.roles.setdefault(path, FileRole.SETTINGS)
        elif suffix in DATABASE_SUFFIXES and is_tracker_database(path):
            self.roles[path] = FileRole.FALLBACK
        elif suffix in _UNREAD_SUFFIXES:
            self.unread.append(path)


def _mlflow_files(folder: str, inner: list[str]) -> list[str]:
    """The files that describe a run. Their folders are removed from `inner`."""
    paths = [os.path.join(folder, MLFLOW_META)]
    for part in sorted(set(inner).intersection(MLFLOW_RUN_FOLDERS)):
        inner.remove(part)
        for below, _, names in os.walk(os.path.join(folder, part)):
            paths += (os.path.join(below, name) for name in names if not name.startswith("."))
    return list(filter(os.path.isfile, paths))
