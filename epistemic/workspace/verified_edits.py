"""Splices an edit into a file's text, reads the result back, and keeps it only if it says what was meant.

So that its cost does not grow with the file, an edit is tried on the least text first: an excerpt of a long
subtree, then the one chunk that it concerns. If these read differently by themselves, the whole file is used.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from epistemic.discipline.entry_lookup import entries_with_id, last_entry_in, refuse_unparsed
from epistemic.export.splice import spliced, unwritable
from epistemic.export.splice_markdown import SUMMARISED
from epistemic.importers.ara_file import read_chunks
from epistemic.importers.official_spellings import normalize_node_fields
from epistemic.model.ara_files import REGULAR_MODES, Chunk, File
from epistemic.model.changeset import AddEntry, AddToLog, Edit, ExtendRecord, SetFields
from epistemic.model.diagnostics import FAULTS, EpistemicError
from epistemic.model.entities import Entry, implied_title
from epistemic.model.fields import as_text
from epistemic.model.kinds import LinkType, home_of
from epistemic.store.view import View
from epistemic.store.where import Where
from epistemic.store.writer import ChunkPatch
from epistemic.workspace.tree_excerpts import excerpt_around


class Rewrite(NamedTuple):
    """Chunks in place of those from `start` up to `stop`; with no `stop`, the whole file."""

    start: int
    stop: int | None
    chunks: list[Chunk]


def path_of(edit: Edit) -> str:
    return edit.entry.file if isinstance(edit, AddEntry | SetFields) else edit.path


def rewrite(view: View, edit: Edit) -> Rewrite | ChunkPatch:
    path = path_of(edit)
    refuse_unparsed(view, path)
    position = now = None
    if isinstance(edit, SetFields):  # an earlier edit of the same operation may have moved it
        now = _current_version(view, edit.entry)
        edit = edit._replace(entry=now)
        position = None if _has_a_summary_row(view, edit, now.serial) else now.position
    elif isinstance(edit, AddEntry) and edit.under:
        now = _current_version(view, edit.under)
        edit, position = edit._replace(under=now), now.position
    elif isinstance(edit, AddEntry | AddToLog):
        last = last_entry_in(view, path, except_kind="section" if isinstance(edit, AddEntry) else "")
        position = last.position if last else None
    if now and now.kind == "node" and (patch := _within_excerpt(view, edit, now)):
        return patch
    home = home_of(path)
    # Which headings are terms depends on the whole file.
    is_local = home is not None and home.kind != "concept"
    if is_local and position is not None and (near := _within_chunk(view, edit, position)):
        return near
    file = view.file(path) or File(path, b"")
    chunks = _splice_and_verify(file, edit, None if isinstance(edit, ExtendRecord) else _entries(view, path))
    if chunks is None or file.mode not in REGULAR_MODES:
        raise unwritable(path, edit.entry.line if isinstance(edit, SetFields) else None)
    return Rewrite(0, None, chunks)


def _current_version(view: View, entry: Entry) -> Entry:
    if alike := entries_with_id(view, entry.file, entry.id):
        return min(alike, key=lambda found: abs(found.line - entry.line))
    raise unwritable(entry.file, entry.line)


def _has_a_summary_row(view: View, edit: SetFields, serial: int) -> bool:
    """Whether a table elsewhere in the file may repeat a field that changes."""
    path = edit.entry.file
    if not path.lower().endswith(".md") or not SUMMARISED & edit.fields.keys() - {"last_revised"}:
        return False
    naming = {link.source for link in view.links([LinkType.MENTIONS], targets=[serial])}
    mentions = view.columns(("kind", "file", "body"), Where(serial=naming)) if naming else []
    return any((kind, file) == ("section", path) and "|" in (body or "") for kind, file, body in mentions)


def _within_excerpt(view: View, edit: Edit, node: Entry) -> ChunkPatch | None:
    """`node` is the one that the edit changes, or nests a new node in."""
    excerpt = excerpt_around(view, node.file, node.position, node.serial)
    if excerpt is None:
        return None
    try:
        edit = _at_line(edit, excerpt.nodes[excerpt.target].line)
        chunks = _splice_and_verify(excerpt.file, edit, excerpt.nodes)
    except EpistemicError:
        return None
    changed = excerpt.target if isinstance(edit, SetFields) else len(excerpt.nodes) - 1
    return excerpt.patch(chunks, changed) if chunks else None


def _existing_entry(edit: Edit) -> Entry | None:
    """The entry that the splicer must find in the text."""
    return edit.entry if isinstance(edit, SetFields) else edit.under if isinstance(edit, AddEntry) else None


def _at_line(edit: Edit, line: int) -> Edit:
    """The same edit, for a piece of the file in which its existing entry starts on this line."""
    if isinstance(edit, SetFields):
        return edit._replace(entry=replace(edit.entry, line=line))
    if isinstance(edit, AddEntry) and edit.under:
        return edit._replace(under=replace(edit.under, line=line))
    return edit


def _within_chunk(view: View, edit: Edit, position: int) -> Rewrite | None:
    path = path_of(edit)
    data, line = view.chunk(path, position)
    before = _entries(view, path, position)
    if existing := _existing_entry(edit):
        edit = _at_line(edit, existing.line - line + 1)
    try:
        chunks = _splice_and_verify(File(path, data), edit, before)
    except EpistemicError:
        return None
    # A comment below the last item of a list is that item's, though it stands in the next chunk.
    if chunks is None or _comments(before) - _comments(entry for chunk in chunks for entry in chunk.entries):
        return None
    if len(chunks) > 1 and not chunks[0].entries:  # the blank lines above an item are its own
        lead, first = chunks[:2]
        chunks[:2] = [
            Chunk(lead.data + first.data, lead.line, first.entries, lead.diagnostics + first.diagnostics)
        ]
    unchanged = int(chunks[0].data == data and len(chunks[0].entries) == len(before))
    return Rewrite(position + unchanged, position + 1, chunks[unchanged:])


def _comments(entries: Iterable[Entry]) -> set[str]:
    return {comment for entry in entries for comment in entry.comments}


def _entries(view: View, path: str, position: int | None = None) -> list[Entry]:
    return view.read(Where(file=path, position=position), "first in file")


def _splice_and_verify(file: File, edit: Edit, before: list[Entry] | None) -> list[Chunk] | None:
    chunks = read_chunks(spliced(file, edit))
    after = [entry for chunk in chunks for entry in chunk.entries]
    if any(found.code in FAULTS for chunk in chunks for found in chunk.diagnostics):
        return None
    if before is None:
        return (
            chunks
            if isinstance(edit, ExtendRecord) and after and _ends_with_new_items(after[0], edit)
            else None
        )
    return chunks if _is_the_only_change(edit, before, after) else None


def _ends_with_new_items(record: Entry, edit: ExtendRecord) -> bool:
    ends = {
        name: as_text((record.fields.get(name) or [])[-len(items) :]) for name, items in edit.lists.items()
    }
    return ends == {name: as_text(items) for name, items in edit.lists.items()}


def _is_the_only_change(edit: Edit, before: list[Entry], after: list[Entry]) -> bool:
    """Whether the one difference between the entries is the one asked for."""
    concerns_a_section = isinstance(edit, AddToLog) or (
        isinstance(edit, SetFields) and edit.entry.kind == "section"
    )
    if not concerns_a_section:  # prose around an entry may shift, and a table holds its rows
        before, after = ([e for e in entries if e.kind != "section"] for entries in (before, after))
    lost, gained = _without(before, after), _without(after, before)
    if isinstance(edit, SetFields):
        only_it = all(_content(entry) == _content(edit.entry) for entry in lost) and len(gained) == len(lost)
        return only_it and _reads_as_meant(gained[0] if gained else edit.entry, edit.entry, edit.fields)
    if lost or len(gained) != 1:
        return False
    return not isinstance(edit, AddEntry) or _reads_as_meant(gained[0], edit.entry, {})


def _without(entries: list[Entry], others: list[Entry]) -> list[Entry]:
    """The entries that are left when each of the others cancels one with the same content."""
    unmatched, left = Counter(map(_content, others)), []
    for entry in entries:
        unmatched[content := _content(entry)] -= 1
        if unmatched[content] < 0:
            left.append(entry)
    return left


def _reads_as_meant(read: Entry, entry: Entry, changes: dict[str, Any]) -> bool:
    meant = {"title": entry.title, "body": entry.body} | entry.fields | changes
    if entry.kind == "node":
        meant = {name: value for name, value in meant.items() if value is not None}
        normalize_node_fields(meant)
    said = {"title": read.title, "body": read.body} | read.fields
    if "title" not in changes and entry.title == implied_title(entry.fields):
        del meant["title"], said["title"]
    # A table has no room for the date of a revision, and a tree with one root gives a node its parent.
    excused = {"last_revised"} - said.keys() | {"parent"} - meant.keys()
    same = all(
        as_text(meant.get(name)) == as_text(said.get(name)) for name in (meant.keys() | said.keys()) - excused
    )
    return (
        same and (read.id, read.kind) == (entry.id, entry.kind) and set(entry.comments) <= set(read.comments)
    )


def _content(entry: Entry) -> tuple[object, ...]:
    fields = frozenset((name, as_text(value)) for name, value in entry.fields.items())
    return entry.id, entry.kind, entry.title, fields, entry.body
