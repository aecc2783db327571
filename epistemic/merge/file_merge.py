"""Merges one file: by its parts if it has any, by its lines if it is text, and else as a whole."""

import re

from epistemic.importers.source_text import Source
from epistemic.merge.ara_version import AraVersion, is_text
from epistemic.merge.data_rows import is_data
from epistemic.merge.document_merge import DocumentMerge
from epistemic.merge.field_history import file_value
from epistemic.merge.field_resolution import FieldResolver, Side
from epistemic.merge.line_merge import merge_lines, with_line_ends_of
from epistemic.merge.parts import FieldAddress
from epistemic.merge.text_merge import merge_prose, table_spans
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.kinds import holds_entries

_MARKDOWN = (".md", ".markdown")
_LISTS_OF_LINES = (".txt", ".gitignore")


def merge_file(
    path: str,
    base: AraVersion,
    ours: AraVersion,
    theirs: AraVersion,
    resolver: FieldResolver,
    undeleted: list[FieldAddress],
) -> File | None:
    """Merges a file that theirs has. None means that our side stays as it is."""
    old, our, their = base.files.get(path), ours.files.get(path), theirs.files[path]
    if their in (old, our):
        return None
    for file in (our, their):
        if file and file.mode is Mode.UNREAD:
            message = f"this file was not read: {file.data.decode()}."
            raise EpistemicError(
                "unread-file", message, "Move it out of the ARA; nothing was merged.", file=path
            )
    if our is None:
        if old is None or old.mode is Mode.FOLDER:
            return their
        is_edited = with_line_ends_of(old.data, their.data) != old.data
        return _whole_file_conflict(None, their, resolver) if is_edited else None
    our_document, their_document = ours.parts(path), theirs.parts(path)
    if our_document and their_document and not (our == old and our_document.fault):
        _refuse_faults(our_document.fault, their_document.fault)
        if FieldAddress(path) in resolver.disputed:
            return _whole_file_conflict(our, their, resolver)
        noted = len(resolver.conflicts)
        merge = DocumentMerge(base.parts(path), our_document, their_document, resolver)
        undeleted += merge.undeleted
        # Where only they changed the file, their layout and order come along too.
        wholly_theirs = old and our.data == old.data and not merge.held_back
        data = with_line_ends_of(our.data, their.data) if wholly_theirs else merge.result()
        if data is not None:
            return File(path, data, _mode(old, our, their))
        del resolver.conflicts[noted:]
        resolver.joiners.pop()
        return _whole_file_conflict(our, their, resolver)
    if our != old and holds_entries(path):
        _refuse_faults(*(next(iter(Source(path, file.data).diagnostics), None) for file in (our, their)))
    return _merge_without_parts(old, our, their, resolver)


def conflict_copy_path(file: File) -> str:
    """Where the losing side of a conflict over a whole file is kept."""
    digest = (file_value(file) or "").partition(":")[2]
    return f"trace/conflicts/{digest[:12]}-{file.path.rpartition('/')[2]}.aside"


def _merge_without_parts(old: File | None, our: File, their: File, resolver: FieldResolver) -> File | None:
    side = resolver.winner(FieldAddress(our.path), *map(file_value, (old, our, their)))
    if not (is_text(our) and is_text(their)):
        if their.data == our.data or (side is Side.OURS and old and old.data == their.data):
            return our._replace(mode=_mode(old, our, their))
        if side is None:
            return _whole_file_conflict(our, their, resolver)
        return their if side is Side.THEIRS else None
    mode = _mode(old, our, their)
    base_lines, our_lines, their_lines = (_lines(file, our) for file in (old, our, their))
    if their_lines == our_lines or (old and their_lines == base_lines):
        return our._replace(mode=mode)
    is_markdown = our.path.lower().endswith(_MARKDOWN)
    holds_data = any(map(is_data, (our, their))) and not is_markdown
    keep_both = our.path.lower().endswith(_LISTS_OF_LINES) and not holds_data
    joiner = resolver.row_joiner(their)
    if side is None and old is None:  # both sides added the file, and one version may extend the other
        shorter, longer = sorted((our_lines, their_lines), key=len)
        is_prose = keep_both or (is_markdown and not any(table_spans("".join(shorter))))
        if longer[: len(shorter)] == shorter and (is_prose or (joiner.was_taken and longer is our_lines)):
            side = Side.OURS if longer is our_lines else Side.THEIRS
    if side is not None:
        return File(
            our.path, our.data if side is Side.OURS else with_line_ends_of(our.data, their.data), mode
        )
    if old is None or old.data == our.data or not is_text(old) or FieldAddress(our.path) in resolver.disputed:
        return _whole_file_conflict(our, their, resolver)
    if holds_data:
        if (rows := joiner.join(base_lines, our_lines, their_lines)) is None:
            return _whole_file_conflict(our, their, resolver)
        with_ours = with_theirs = "".join(rows)
    elif is_markdown:
        texts = (re.sub(r"\r\n?", "\n", "".join(lines)) for lines in (base_lines, our_lines, their_lines))
        old_text, our_text, their_text = texts
        with_ours, with_theirs = merge_prose(old_text, our_text, their_text, joiner)
    else:
        with_ours, with_theirs = map(
            "".join, merge_lines(base_lines, our_lines, their_lines, keep_both=keep_both)
        )
    if with_ours != with_theirs and _settle(our, their, resolver) is Side.THEIRS:
        with_ours = with_theirs
    data = with_line_ends_of(our.data, with_ours.encode())
    return File(our.path, data if our.data.endswith((b"\n", b"\r")) else data.rstrip(b"\r\n"), mode)


def _lines(file: File | None, model: File) -> list[str]:
    """The file's lines, each with the line end that `model` uses."""
    data = file.data if file else b""
    if data and not data.endswith((b"\n", b"\r")):
        data = data + with_line_ends_of(data, b"\n")
    return [
        line.decode(errors="replace")
        for line in with_line_ends_of(model.data, data).splitlines(keepends=True)
    ]


def _whole_file_conflict(our: File | None, their: File, resolver: FieldResolver) -> File | None:
    return their if _settle(our, their, resolver) is Side.THEIRS else None


def _settle(our: File | None, their: File, resolver: FieldResolver) -> Side:
    return resolver.settle(their.path, 1, FieldAddress(their.path), file_value(our), file_value(their))


def _mode(old: File | None, our: File, their: File) -> Mode:
    return their.mode if old and old.mode is our.mode else our.mode


def _refuse_faults(ours: Diagnostic | None, theirs: Diagnostic | None) -> None:
    for fault, whose in ((ours, "here"), (theirs, "in the incoming copy")):
        if fault:
            hint = f"Mend the file {whose} first; nothing was merged."
            raise EpistemicError(fault.code, fault.message, hint, file=fault.file, line=fault.line)
