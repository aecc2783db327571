"""Reads YAML files of settings or results: one record, or a list of records."""

from typing import Any

from epistemic.importers import yaml_values
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.json_records import JsonTable, table_of_records
from epistemic.importers.evidence.table import read_document
from epistemic.model.diagnostics import EpistemicError


def yaml_table(database: DuckDB, file: str, path: str) -> JsonTable:
    records, is_list = _records(file, path)
    table = table_of_records(database, file, records)
    table.suffix, table.is_one_record = ".yaml", not is_list
    return table


def read_yaml_record(file: str, path: str) -> dict[str, Any]:
    """The file's one record. JSON is YAML too."""
    records, is_list = _records(file, path)
    return {} if is_list else records[0][1]


def _records(file: str, path: str) -> tuple[list[tuple[int, dict[str, Any]]], bool]:
    """Each record with its line, and whether they are in a list."""
    document, source = yaml_values.load(file, read_document(file, path).encode())
    is_list = document is not None and isinstance(document.data, list)
    values = [] if document is None else document.data if is_list else [document]
    if not values or not all(isinstance(value.data, dict) for value in values):
        raise EpistemicError("no-table", "this file has no records.", file=file)
    return [
        (source.line_at(value.start), _without_wandb_wrappers(value.plain())) for value in values
    ], is_list


def _without_wandb_wrappers(record: dict[str, Any]) -> dict[str, Any]:
    """W&B's config.yaml has `lr: {value: 0.1}`."""
    if "_wandb" not in record and "wandb_version" not in record:
        return record
    settings = {key: wrapper for key, wrapper in record.items() if key != "_wandb"}
    return {key: wrapper.get("value") for key, wrapper in settings.items() if isinstance(wrapper, dict)}
