"""Reads any file of an ARA into chunks and entries, by the syntax that its path calls for."""

import os
from collections.abc import Callable, Iterator

from epistemic.importers import folder
from epistemic.importers.source_text import Source
from epistemic.model.ara_files import Chunk, File, Mode, Reading
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.kinds import FileLayout, Syntax, home_of


def reading_of(file: File, report: Callable[[float], None] = lambda share: None) -> Reading:
    """Never raises: what can't be read is kept as it is, with a diagnostic.

    `report` is called now and then with the fraction of a long file that has been read.
    """
    path, data, mode = file
    if mode is Mode.UNREAD:
        return _unparsed(
            data, Diagnostic("unread-file", f"this file was not read: {data.decode()}.", path, 1)
        )
    if mode is Mode.LINK:
        message = "this is a symbolic link; it is kept as a link, and what it points to is not read."
        return _unparsed(data, Diagnostic("link-not-followed", message, path, 1))
    home = home_of(path)
    if home is None or mode is Mode.FOLDER:
        return Reading(data)
    try:
        return _parsed(path, data, home, report)
    except EpistemicError as limit:
        return _unparsed(data, Diagnostic(limit.code, limit.message, path, limit.line or 1, hint=limit.hint))


def _parsed(path: str, data: bytes, home: FileLayout, report: Callable[[float], None]) -> Reading:
    """Each reader is loaded when it is needed, since that takes longer than to read most files."""
    match home.syntax:
        case Syntax.EVIDENCE:
            from epistemic.importers.evidence_entries import read_evidence

            return Reading(data, [read_evidence(path, data)])
        case Syntax.LIST:
            from epistemic.importers.yaml_entries import read_yaml_list

            return read_yaml_list(Source(path, data, report), home.kind)
        case Syntax.RECORD:
            from epistemic.importers.sessions import read_session

            return read_session(Source(path, data))
        case Syntax.LINES:
            from epistemic.importers.predictions import read_predictions

            return read_predictions(Source(path, data))
        case _:
            from epistemic.importers.markdown_entries import read_markdown

            return read_markdown(Source(path, data, report), home.kind)


def read_chunks(file: File) -> list[Chunk]:
    return reading_of(file).chunks()


def entries_in(file: File) -> list[Entry]:
    return [entry for chunk in read_chunks(file) for entry in chunk.entries]


def read_folder(path: str | os.PathLike[str]) -> Iterator[Entry]:
    """The entries of a folder, with no store involved."""
    for name in sorted(folder.stamps(os.fspath(path))):
        if file := folder.read_file(os.fspath(path), name):
            yield from entries_in(file)


def _unparsed(data: bytes, diagnostic: Diagnostic) -> Reading:
    return Reading(data, diagnostics=[diagnostic])
