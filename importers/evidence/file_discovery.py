"""From what the user names (files, folders, patterns, standard input) to tables."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

from epistemic.importers.evidence.delimited import DelimitedTable
from epistemic.importers.evidence.duckdb_connection import Database
from epistemic.importers.evidence.json_layouts import json_table
from epistemic.importers.evidence.markdown import markdown_tables
from epistemic.importers.evidence.number_formats import Mark
from epistemic.importers.evidence.parquet import ParquetTable
from epistemic.importers.evidence.table import Table, not_utf8
from epistemic.importers.evidence.text_tables import TextTable
from epistemic.importers.markdown_tables import is_rule
from epistemic.model.diagnostics import Diagnostic, EpistemicError, did_you_mean
from epistemic.model.vocabulary import some_of

STANDARD_INPUT = "-"
MAX_FILES = 10_000
KEPT_FOLDER = "evidence/recorded"
"""Within an ARA. Each kept file lies in a folder named by the first digits of its hash."""
KEPT_DIGITS = 12
EXCERPT_SUFFIX = ".counterexamples.jsonl"
_KEPT = re.compile(rf"/{KEPT_FOLDER}/[0-9a-f]{{{KEPT_DIGITS}}}/[^/]+$")
FORMATS = {
    ".jsonl": "json", ".ndjson": "json", ".json": "json", ".csv": "delimited", ".tsv": "delimited",
    ".tab": "delimited", ".parquet": "parquet", ".pq": "parquet", ".md": "markdown", ".markdown": "markdown",
}  # fmt: skip
_UNREAD_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip", ".xlsx", ".xls", ".ods", ".feather", ".arrow")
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


def named_files(arguments: Iterable[str], within: str | None, unread: set[str]) -> list[EvidenceFile]:
    """The files that these arguments name, each once. A name is a pattern only if no file has it.

    `within` is the real path of a folder. Names start from it, and none may lead out of it.
    `unread` gains the names of files that were passed over, but may well hold results.
    """
    files: dict[str, EvidenceFile] = {}
    for argument in arguments:
        if argument == STANDARD_INPUT and not within:
            matches = [EvidenceFile("<stdin>", STANDARD_INPUT)]
        else:
            place = confined(argument, within) if within else os.path.expanduser(argument)
            if not (matches := _live(_matches(argument if within else place, within or "", within, unread))):
                raise _nothing_at(argument, place)
        for file in matches:
            files.setdefault(file.path, file)
    return list(files.values())


def matching_files(
    patterns: Iterable[str], bases: Sequence[str], within: str | None, unread: set[str]
) -> list[EvidenceFile]:
    """All that any pattern matches from any base, each once."""
    files: dict[str, EvidenceFile] = {}
    for pattern, base in product(patterns, bases):
        if not within or _lies_in(os.path.join(base or within, pattern), within):
            for file in _matches(pattern, base or within or "", within, unread):
                files.setdefault(file.path, file)
    return _live(list(files.values()))


def passed_over(unread: set[str]) -> Diagnostic:
    message = f"passed over, since the format is not read: {some_of(sorted(unread))}."
    return Diagnostic("unread-format", message, severity="warning", hint=_FORMATS_HINT)


def confined(name: str, within: str) -> str:
    """The path that a name has from this folder, unless it leads out of it or to a stream."""
    path = os.path.join(within, name)
    if name == STANDARD_INPUT or not _lies_in(path, within) or _is_stream(path):
        raise _outside(name)
    return path


def copy_bytes(file: EvidenceFile, destination: str) -> None:
    try:
        with open(destination, "wb") as copy:
            if file.path == STANDARD_INPUT:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            else:  # the real path of a shell's `<(…)` can't be opened
                with open(file.path if os.path.exists(file.path) else file.name, "rb") as data:
                    shutil.copyfileobj(data, copy)
    except OSError as error:
        raise EpistemicError("unreadable-evidence", f"{error.strerror}.", file=file.name) from None


def read_tables(
    database: Database, file: EvidenceFile, decimal: Mark | None = None, copy: str | None = None
) -> Sequence[Table]:
    """With `copy`, the bytes are read from there."""
    path = copy or file.path
    if path == STANDARD_INPUT or not os.path.isfile(path):  # a pipe can be read only once
        copy_bytes(file, path := database.scratch_file())
    try:
        tables = _read(database, file.name, path)
        for table in tables:
            if isinstance(table, TextTable):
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


def _matches(pattern: str, base: str, within: str | None, unread: set[str]) -> list[EvidenceFile]:
    def name_of(path: str) -> str:
        return _shortened(path, within) if base else path

    literal, others = os.path.join(base, pattern), list[str]()
    if exact := os.path.exists(literal) and not os.path.isdir(literal):
        paths = [literal]
    else:
        places = (
            [literal]
            if os.path.isdir(literal)
            else glob.iglob(os.path.join(glob.escape(base), pattern), recursive=True)
        )
        found = (path for place in places for path in _files_at(place, pattern, others))
        paths = list(islice(found, MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise EpistemicError("too-large", f"{pattern} holds more than {MAX_FILES:,} files.", "Name fewer.")
    if within and any(not _lies_in(path, within) or _is_stream(path) for path in paths):
        raise _outside(pattern)
    unread.update(name_of(path) for path in others if not within or _lies_in(path, within))
    return [EvidenceFile(name_of(path), os.path.realpath(path), not exact) for path in sorted(set(paths))]


def _live(files: list[EvidenceFile]) -> list[EvidenceFile]:
    """Without the copies that `--record` kept, unless there is nothing else: they would count twice."""
    kept = {file for file in files if file.found and _KEPT.search(file.path.replace(os.sep, "/"))}
    live = [file for file in files if file not in kept]
    return live or [file for file in files if not file.path.endswith(EXCERPT_SUFFIX)]


def _lies_in(path: str, folder: str) -> bool:
    return "\0" not in path and Path(os.path.realpath(path)).is_relative_to(folder)


def _is_stream(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _outside(name: str) -> EpistemicError:
    message = f"{name} leads to something that is not a file under the project's folder."
    return EpistemicError("outside-folder", message, "Copy the file into that folder.")


def _files_at(place: str, pattern: str, unread: list[str]) -> Iterator[str]:
    """A folder, or a pattern that leaves the suffix open, gives only the files of known formats."""
    if os.path.isfile(place) and (_has_known_suffix(place) or not pattern.endswith("*")):
        yield place
    elif place.lower().endswith(_UNREAD_SUFFIXES) and os.path.isfile(place):
        unread.append(place)
    for folder, inner, names in os.walk(place):
        inner[:] = [name for name in inner if not name.startswith(".")]
        for path in (os.path.join(folder, name) for name in names if not name.startswith(".")):
            if _has_known_suffix(path) and os.path.isfile(path):
                yield path
            elif path.lower().endswith(_UNREAD_SUFFIXES):
                unread.append(path)


def _has_known_suffix(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in FORMATS


def _shortened(path: str, start: str | None) -> str:
    relative = os.path.relpath(path, start)
    return os.path.abspath(path) if relative.startswith(os.path.join(os.pardir, os.pardir)) else relative


def _nothing_at(argument: str, place: str) -> EpistemicError:
    if os.path.isdir(place):
        return EpistemicError("no-evidence", f"there is no evidence in {argument}.", _FORMATS_HINT)
    folder, name = os.path.split(place)
    neighbours = (
        os.listdir(folder or ".")
        if os.access(folder or ".", os.R_OK) and os.path.isdir(folder or ".")
        else []
    )
    return EpistemicError("no-evidence", f"there is no file {argument}.", did_you_mean(name, neighbours))
