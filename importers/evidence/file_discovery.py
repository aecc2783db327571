"""Finds the evidence files that the user names: files, folders, patterns and standard input."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from epistemic.importers.evidence.folder_contents import FORMATS, MAX_FILES, FileRole, FolderContents
from epistemic.importers.evidence.trackers.detection import is_database, is_tracker_log
from epistemic.model.diagnostics import Diagnostic, EpistemicError, did_you_mean
from epistemic.model.text import some_of

STANDARD_INPUT = "-"
KEPT_FOLDER = "evidence/recorded"
"""Within an ARA. Each kept file lies in a folder named by the first digits of its hash."""
KEPT_DIGITS = 12
EXCERPT_SUFFIX = ".counterexamples.jsonl"
_KEPT = re.compile(rf"/{KEPT_FOLDER}/[0-9a-f]{{{KEPT_DIGITS}}}/[^/]+$")
FORMATS_HINT = (
    "Evidence is CSV, TSV, JSON, JSON Lines, YAML or a markdown table, in UTF-8; or Parquet, .xlsx, .ods, "
    "JUnit XML, or the files of MLflow, TensorBoard, Optuna or W&B."
)
_SUFFIX_THEN_STAR = re.compile(rf"(?:{'|'.join(map(re.escape, FORMATS))})\.?\*$")  # as in `*.csv*`
_SQLITE_URL = "sqlite:///"


class EvidenceFile(NamedTuple):
    name: str
    """As the user gave it, or as they would from the current folder."""
    path: str
    """Where it really is: the same for every name of one file."""
    found: bool = False
    """It lay in a folder or matched a pattern, so it need not hold a table."""
    role: FileRole = FileRole.MAIN
    is_tracker: bool = False
    """It is a tracker's database, log or folder. Its rows are kept as evidence, and not its bytes."""
    members: tuple[str, ...] = ()
    """The files that a tracker's folder is read from."""


def named_files(arguments: Iterable[str], within: str | None, unread: set[str]) -> list[EvidenceFile]:
    """The files that these arguments name, each once. A name is a pattern only if no file has it.

    `within` is the real path of a folder. Names start from it, and none may lead out of it.
    `unread` gains the names of files that were passed over, but may well hold results.
    """
    files: dict[str, EvidenceFile] = {}
    for argument in arguments:
        argument = argument.removeprefix(_SQLITE_URL)  # as MLflow and Optuna name their databases
        if argument == STANDARD_INPUT and not within:
            matches = [EvidenceFile("<stdin>", STANDARD_INPUT)]
        else:
            place = confined(argument, within) if within else os.path.expanduser(argument)
            matches = without_kept_copies(
                _matches(argument if within else place, within or "", within, unread)
            )
            if not matches:
                raise _nothing_at(argument, place)
        for file in matches:
            _add_once(files, file)
    return list(files.values())


def matching_files(
    patterns: Iterable[str], bases: Sequence[str], within: str | None, unread: set[str]
) -> list[EvidenceFile]:
    """All that any pattern matches from any base, each once."""
    files: dict[str, EvidenceFile] = {}
    for pattern, base in product(patterns, bases):
        if not within or _lies_in(os.path.join(base or within, pattern), within):
            for file in _matches(pattern, base or within or "", within, unread):
                _add_once(files, file)
    return without_kept_copies(list(files.values()))


def passed_over(unread: set[str]) -> Diagnostic:
    message = f"passed over: {some_of(sorted(unread))}."
    hint = "A workbook or compressed file is read if you name it, or match its suffix as in runs/*.gz."
    return Diagnostic("unread-format", message, severity="warning", hint=hint)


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


def names_in(folder: str) -> list[str]:
    """Empty if it is no folder that can be read."""
    return sorted(os.listdir(folder)) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []


def _add_once(files: dict[str, EvidenceFile], file: EvidenceFile) -> None:
    """A file that is both found in a folder and named is read as a named one."""
    if files.setdefault(file.path, file).role is not FileRole.MAIN and file.role is FileRole.MAIN:
        files[file.path] = file


def _matches(pattern: str, base: str, within: str | None, unread: set[str]) -> list[EvidenceFile]:
    def name_of(path: str) -> str:
        return _shortened(path, within) if base else path

    literal, contents = os.path.join(base, pattern), FolderContents()
    if exact := os.path.exists(literal) and not os.path.isdir(literal):
        if is_tracker_log(literal):
            contents.tracker_files[literal] = [literal]
        else:
            contents.roles[literal] = FileRole.MAIN
    elif os.path.isdir(literal):
        contents.add_folder(literal)
    else:
        _add_glob_matches(contents, glob.escape(base), pattern)
    if contents.is_too_large:
        raise EpistemicError("too-large", f"{pattern} holds more than {MAX_FILES:,} files.", "Name fewer.")
    roles = _final_roles(contents)
    if within:
        paths = [*roles, *(path for paths in contents.tracker_files.values() for path in paths)]
        for path in {path for path in paths if not _lies_in(path, within) or _is_stream(path)}:
            if roles.get(path) is not FileRole.SETTINGS or paths.count(path) > 1:
                raise _outside(pattern)
            del roles[path]
    unread.update(name_of(path) for path in contents.unread if not within or _lies_in(path, within))
    return [
        _evidence_file(name_of(path), path, not exact, role, contents.tracker_files.get(path, ()))
        for path, role in sorted(roles.items())
    ]


def _add_glob_matches(contents: FolderContents, escaped_base: str, pattern: str) -> None:
    suffix_is_open = pattern.endswith("*") and not _SUFFIX_THEN_STAR.search(pattern)
    walked: set[Path] = set()
    for place in glob.iglob(os.path.join(escaped_base, pattern), recursive=True):
        # `**` matches a folder, and all that is in it.
        was_walked = not walked.isdisjoint(Path(place).parents)
        if os.path.isfile(place) and not (was_walked and is_tracker_log(place)):
            contents.add_match(place, suffix_is_open)
        elif os.path.isdir(place) and not (was_walked and not os.path.islink(place)):
            walked.add(Path(place))
            contents.add_folder(place)
        if contents.is_too_large:
            break


def _final_roles(contents: FolderContents) -> dict[str, FileRole]:
    """Where there are no ordinary tables, whatever else was found is read in their place."""
    roles = contents.roles | dict.fromkeys(contents.tracker_files, FileRole.FALLBACK)
    if len(roles) > MAX_FILES:
        roles = {path: role for path, role in roles.items() if role is not FileRole.ARTIFACT}
    if {FileRole.MAIN, FileRole.ARTIFACT}.isdisjoint(roles.values()):
        return {path: FileRole.MAIN if role is FileRole.FALLBACK else role for path, role in roles.items()}
    return roles


def _evidence_file(name: str, path: str, found: bool, role: FileRole, members: Sequence[str]) -> EvidenceFile:
    real = os.path.realpath(path)
    real_members = tuple(os.path.normpath(os.path.join(real, os.path.relpath(m, path))) for m in members)
    has_no_format = os.path.splitext(name)[1].lower() not in FORMATS
    is_tracker = bool(members) or (has_no_format and os.path.isfile(real) and is_database(real))
    return EvidenceFile(name, real, found, role, is_tracker, real_members)


def without_kept_copies(files: list[EvidenceFile]) -> list[EvidenceFile]:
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


def _shortened(path: str, start: str | None) -> str:
    relative = os.path.relpath(path, start)
    return os.path.abspath(path) if relative.startswith(os.path.join(os.pardir, os.pardir)) else relative


def _nothing_at(argument: str, place: str) -> EpistemicError:
    if os.path.isdir(place):
        return EpistemicError("no-evidence", f"there is no evidence in {argument}.", FORMATS_HINT)
    folder, name = os.path.split(place)
    neighbours = names_in(folder or ".")
    return EpistemicError("no-evidence", f"there is no file {argument}.", did_you_mean(name, neighbours))
