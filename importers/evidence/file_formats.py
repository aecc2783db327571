"""Chooses the reader for an evidence file, by its suffix or else by its first bytes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from epistemic.importers.evidence.delimited import delimited_layouts
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.file_discovery import FORMATS_HINT, STANDARD_INPUT, EvidenceFile, copy_bytes
from epistemic.importers.evidence.folder_contents import FORMATS, PACKED_SUFFIXES
from epistemic.importers.evidence.json_layouts import json_layouts
from epistemic.importers.evidence.junit import junit_table
from epistemic.importers.evidence.markdown import markdown_tables
from epistemic.importers.evidence.number_formats import Mark
from epistemic.importers.evidence.parquet import ParquetTable
from epistemic.importers.evidence.table import Layouts, decoding_error
from epistemic.importers.evidence.text_tables import TextTable
from epistemic.importers.evidence.trackers.detection import run_readers
from epistemic.importers.evidence.trackers.run_tables import RunTable, StepTable
from epistemic.importers.evidence.trackers.runs import RunReader
from epistemic.importers.evidence.yaml_records import yaml_table
from epistemic.importers.markdown_tables import is_rule
from epistemic.model.diagnostics import EpistemicError

_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"BZh91AY&SY": "bzip2",
    b"\xfd7zXZ\0": "xz",
}


def read_layouts(
    database: DuckDB, file: EvidenceFile, decimal: Mark | None = None, copy: str | None = None
) -> Layouts:
    """Each layout is read only when it is asked for. With `copy`, the bytes are read from there."""
    path = copy or file.path
    if not file.is_tracker and (path == STANDARD_INPUT or not os.path.isfile(path)):
        copy_bytes(file, path := database.scratch_file())  # a pipe can be read only once
    with _errors_located(file.name, path):
        if file.is_tracker:
            layouts = _tracker_layouts(database, file, run_readers(file.name, path, file.members))
        else:
            name, path = _unpacked(database, file.name, path)
            layouts = _file_layouts(database, file.name, path, name)
    with _errors_located(file.name, path):
        for tables in layouts:
            for table in tables:
                table.source_paths = [file.path]
                if isinstance(table, TextTable):
                    table.read_first_rows(decimal)
            yield tables


@contextmanager
def _errors_located(name: str, path: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        if os.path.isfile(path):
            raise decoding_error(name, path) from None
        raise EpistemicError("not-utf8", "a file in this folder is not UTF-8 text.", file=name) from None
    except OSError as error:
        raise EpistemicError("unreadable-evidence", f"{error.strerror}.", file=name) from None


def _tracker_layouts(database: DuckDB, file: EvidenceFile, readers: Sequence[RunReader]) -> Layouts:
    for shape in (RunTable, StepTable):
        yield list(map(partial(shape, database, file.name, file.path), readers))


def _unpacked(database: DuckDB, name: str, path: str) -> tuple[str, str]:
    """The name and the path of what a compressed file holds. Any other file's are its own."""
    head = _first_bytes(path)
    stem, suffix = os.path.splitext(name)
    inner_name = stem if suffix.lower() in PACKED_SUFFIXES else name
    compression = next((each for magic, each in _COMPRESSIONS.items() if head.startswith(magic)), None)
    if compression := compression or ("bzip2" if suffix.lower() == ".bz2" else None):
        from epistemic.importers.evidence.compressed import unpack

        unpack(name, path, compression, path := database.scratch_file())
    return inner_name, path


def _file_layouts(database: DuckDB, file: str, path: str, name: str) -> Layouts:
    format = _format_of(file, name, _first_bytes(path))
    if format == "workbook":
        from epistemic.importers.evidence.workbooks import workbook_layouts

        yield from workbook_layouts(database, file, path)
    elif format == "json":
        yield from json_layouts(database, file, path, name)
    elif format == "delimited":
        yield from delimited_layouts(database, file, path)
    elif format == "markdown":
        yield markdown_tables(database, file, path)
    else:
        yield [
            {"parquet": ParquetTable, "junit": junit_table, "yaml": yaml_table}[format](database, file, path)
        ]


def _format_of(file: str, name: str, head: bytes) -> str:
    format = FORMATS.get(os.path.splitext(name)[1].lower())
    if format in ("parquet", "workbook", "junit"):
        return format
    if not format and head.startswith((b"PAR1", b"PK\3\4")):
        return "parquet" if head.startswith(b"PAR1") else "workbook"
    if b"\0" in head:
        raise EpistemicError("unreadable-evidence", "this is not UTF-8 text.", FORMATS_HINT, file=file)
    text = head.decode("utf-8-sig", errors="replace").lstrip()
    if format:
        return format
    if text.startswith(("{", "[")):
        return "json"
    if text.startswith(("<?xml", "<testsuite")):
        return "junit"
    return "markdown" if any("|" in line and is_rule(line) for line in text.splitlines()) else "delimited"


def _first_bytes(path: str) -> bytes:
    with open(path, "rb") as data:
        return data.read(1 << 16)
