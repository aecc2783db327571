"""From what the user names (files, folders, patterns, standard input) to tables."""

import glob
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from epistemic.importers.evidence.database import Database
from epistemic.importers.evidence.delimited import DelimitedTable
from epistemic.importers.evidence.json_records import json_table
from epistemic.importers.evidence.markdown import markdown_tables
from epistemic.importers.evidence.numbers import Mark
from epistemic.importers.evidence.parquet import ParquetTable
from epistemic.importers.evidence.table import Table, not_utf8
from epistemic.importers.evidence.written import WrittenTable
from epistemic.importers.markdown_tables import is_rule
from epistemic.model.diagnostics import EpistemicError, did_you_mean

STANDARD_INPUT = "-"
MAX_FILES = 10_000
FORMATS = {
    ".jsonl": "json", ".ndjson": "json", ".json": "json", ".csv": "delimited", ".tsv": "delimited",
    ".tab": "delimited", ".parquet": "parquet", ".pq": "parquet", ".md": "markdown", ".markdown": "markdown",
}  # fmt: skip
_FORMATS_HINT = (
    "Evidence is JSON Lines, JSON, CSV, TSV, Parquet or a markdown table, in UTF-8 and not compressed."
)


class EvidenceFile(NamedTuple):
    name: str
    """As the user gave it, or as they would from the current folder."""
    path: str
    """Where it really is: the same for every name of one file."""
    found: bool = False
    """It lay in a folder or matched a pattern, so it need not hold a table."""


def named_files(arguments: Iterable[str]) -> list[EvidenceFile]:
    """The files that these arguments name, each once. A name is a pattern only if no file has it."""
    files: dict[str, EvidenceFile] = {}
    for argument in arguments:
        if argument == STANDARD_INPUT:
            matches = [EvidenceFile("<stdin>", STANDARD_INPUT)]
        elif not (matches := matching_files(os.path.expanduser(argument))):
            raise _nothing_at(argument)
        for file in matches:
            files.setdefault(file.path, file)
    return list(files.values())


def matching_files(pattern: str, base: str = "") -> list[EvidenceFile]:
    literal = os.path.join(base, pattern)
    if os.path.exists(literal) and not os.path.isdir(literal):
        return [EvidenceFile(_shortened(literal) if base else literal, os.path.realpath(literal))]
    places = (
        [literal]
        if os.path.isdir(literal)
        else glob.iglob(os.path.join(glob.escape(base), pattern), recursive=True)
    )
    paths = list(islice((path for place in places for path in _files_at(place, pattern)), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise EpistemicError("too-large", f"{pattern} holds more than {MAX_FILES:,} files.", "Name fewer.")
    return [
        EvidenceFile(_shortened(path) if base else path, os.path.realpath(path), True)
        for path in sorted(set(paths))
    ]


def read_tables(database: Database, file: EvidenceFile, decimal: Mark | None = None) -> Sequence[Table]:
    path = file.path
    try:
        if path == STANDARD_INPUT or not os.path.isfile(path):  # a pipe can be read only once
            with open(path := database.scratch_file(), "wb") as copy:
                if file.path == STANDARD_INPUT:
                    shutil.copyfileobj(sys.stdin.buffer, copy)
                else:
                    with open(file.name, "rb") as pipe:
                        shutil.copyfileobj(pipe, copy)
        tables = _read(database, file.name, path)
        for table in tables:
            if isinstance(table, WrittenTable):
                table.stated_mark = decimal
                table.read_head()
    except UnicodeDecodeError:
        raise not_utf8(file.name, path) from None
    except OSError as error:
        raise EpistemicError("unreadable-evidence", f"{error.strerror}.", file=file.name) from None
    return tables


def _read(database: Database, name: str, path: str) -> Sequence[Table]:
    with open(path, "rb") as data:
        head = data.read(1 << 16)
    format = FORMATS.get(os.path.splitext(name)[1].lower())
    if format == "parquet" or (not format and head.startswith(b"PAR1")):
        return [ParquetTable(database, name, path)]
    if b"\0" in head:
        raise EpistemicError("unreadable-evidence", "this is not UTF-8 text.", _FORMATS_HINT, file=name)
    text = head.decode("utf-8-sig", errors="replace").lstrip()
    if format == "json" or (not format and text.startswith(("{", "["))):
        return [json_table(database, name, path)]
    if format == "markdown" or (
        not format and any("|" in line and is_rule(line) for line in text.splitlines())
    ):
        return markdown_tables(database, name, path)
    return [DelimitedTable(database, name, path)]


def _files_at(place: str, pattern: str) -> Iterator[str]:
    """A folder, or a pattern that leaves the suffix open, gives only the files of known formats."""
    if os.path.isfile(place) and (_has_known_suffix(place) or not pattern.endswith("*")):
        yield place
    for folder, inner, names in os.walk(place):
        inner[:] = [name for name in inner if not name.startswith(".")]
        for name in names:
            path = os.path.join(folder, name)
            if not name.startswith(".") and _has_known_suffix(name) and os.path.isfile(path):
                yield path


def _has_known_suffix(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in FORMATS


def _shortened(path: str) -> str:
    relative = os.path.relpath(path)
    return os.path.abspath(path) if relative.startswith(os.path.join(os.pardir, os.pardir)) else relative


def _nothing_at(argument: str) -> EpistemicError:
    if os.path.isdir(argument):
        return EpistemicError("no-evidence", f"there is no evidence in {argument}.", _FORMATS_HINT)
    folder, name = os.path.split(argument)
    neighbours = (
        os.listdir(folder or ".")
        if os.access(folder or ".", os.R_OK) and os.path.isdir(folder or ".")
        else []
    )
    return EpistemicError("no-evidence", f"there is no file {argument}.", did_you_mean(name, neighbours))
