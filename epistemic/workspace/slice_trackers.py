"""Gives a slice the rows of a tracker in place of its files, which also hold deleted runs and user names."""

import hashlib
import io
import posixpath
from collections.abc import Container, Sequence

from epistemic.importers.evidence.file_discovery import KEPT_DIGITS, KEPT_FOLDER, EvidenceFile
from epistemic.importers.evidence.trackers.detection import MLFLOW_META, is_mlflow_run, is_tracker_log
from epistemic.importers.evidence.trackers.sqlite_files import SQLITE_MAGIC
from epistemic.model.ara_files import File
from epistemic.model.entities import Entry
from epistemic.query.language import syntax as s
from epistemic.query.language.parser import parse_falsifier, parse_scope

_TRACKER_TABLES = (b"latest_metrics", b"trial_params")  # MLflow's and Optuna's; a schema is stored as text


def tracker_rows_for(
    entry: Entry, files: Sequence[EvidenceFile]
) -> tuple[list[tuple[EvidenceFile, File]], list[EvidenceFile]]:
    """What the entry's clauses run on: each tracker with a file of its rows, and the other files."""
    # DuckDB is slow to load, and most exports need none.
    from epistemic.importers.evidence.duckdb_connection import DuckDB
    from epistemic.importers.evidence.table_selection import EvidenceReader
    from epistemic.importers.evidence.trackers.run_tables import RunTable

    by_path, rows = {file.path: file for file in files}, []
    with DuckDB() as database:
        tables = EvidenceReader(database).select(files, _columns_of(entry), bound=True).tables
        for table in tables:
            if isinstance(table, RunTable):
                table.write_rows(text := io.StringIO())
                data = text.getvalue().encode(errors="replace")
                # Among the kept copies, no other entry's folder or pattern takes it in.
                path = f"{KEPT_FOLDER}/{hashlib.sha256(data).hexdigest()[:KEPT_DIGITS]}/runs{table.suffix}"
                rows.append((by_path[table.source_paths[0]], File(path, data)))
    used = {path for table in tables for path in table.source_paths}
    return rows, [file for file in files if file.path in used and not file.is_tracker]


def is_part_of_tracker(file: File, paths: Container[str]) -> bool:
    """For a file in a store, which holds these paths."""
    folder = file.path
    while folder := posixpath.dirname(folder):
        if f"{folder}/{MLFLOW_META}" in paths and is_mlflow_run(folder, [MLFLOW_META]):
            return True
    is_database = file.data.startswith(SQLITE_MAGIC) and any(name in file.data for name in _TRACKER_TABLES)
    return is_database or is_tracker_log(file.path)


def _columns_of(entry: Entry) -> list[str]:
    parts: list[s.Expression | None] = [parse_scope(entry.holds_when)] if entry.holds_when else []
    if entry.falsified_when:
        clause = parse_falsifier(entry.falsified_when)
        parts += [clause.trial, clause.outcome, *clause.per, clause.along, *clause.over, *clause.paired_by]
    names = (term for part in parts if part for term in s.walk(part) if isinstance(term, s.Name))
    return list(dict.fromkeys(name.text for name in names))
