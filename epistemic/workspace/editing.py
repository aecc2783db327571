"""Works out the chunks that an edit leaves, and proves that they say what was meant and no more.

The edit is first tried on the one chunk that it concerns, so that its cost does not grow with the
file. Where that chunk does not read the same by itself, it is tried on the whole file.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from epistemic.export.splice import spliced, unwritable
from epistemic.importers.ara import read_chunks
from epistemic.model.changes import AddEntry, AddToLog, Edit, ExtendRecord, SetFields
from epistemic.model.diagnostics import FAULTS, EpistemicError
from epistemic.model.entities import Entry, implied_title
from epistemic.model.fields import as_text
from epistemic.model.files import Chunk, File, Mode
from epistemic.model.vocabulary import home_of
from epistemic.store.database import Bindings
from epistemic.store.view import View


class Rewrite(NamedTuple):
    """Chunks in place of those from `start` up to `stop`; with no `stop`, the whole file."""

    start: int
    stop: int | None
    chunks: list[Chunk]


def path_of(edit: Edit) -> str:
    return edit.entry.file if isinstance(edit, AddEntry | SetFields) else edit.path


def rewrite(view: View, edit: Edit) -> Rewrite:
    path = path_of(edit)
    if fault := view.fault_in(path):
        hint = "Mend the file first: one that does not parse is not written to."
        raise EpistemicError(fault.code, fault.message, hint, file=path, line=fault.line)
    if (position := _position(view, edit)) is not None and (near := _within_chunk(view, edit, position)):
        return near
    file = view.file(path) or File(path, b"")
    chunks = _attempt(file, edit, None if isinstance(edit, ExtendRecord) else _entries(view, path))
    if chunks is None or file.mode not in (Mode.FILE, Mode.EXECUTABLE):
        raise unwritable(path, edit.entry.line if isinstance(edit, SetFields) else None)
    return Rewrite(0, None, chunks)


def _position(view: View, edit: Edit) -> int | None:
    path, bind = path_of(edit), Bindings()
    home = home_of(path)
    if isinstance(edit, SetFields) and edit.entry.kind != "concept":
        heads = [
            head for head in view.find(edit.entry.id) if (head.file, head.line) == (path, edit.entry.line)
        ]
        found = view.select("e.position", view.db.among("e.serial", (h.serial for h in heads), bind), bind)
    elif (
        isinstance(edit, AddEntry | AddToLog) and home and home.kind != "concept"
    ):  # a term's level is the file's
        entries = "TRUE" if isinstance(edit, AddToLog) else "e.kind <> 'section'"
        found = view.select(
            "e.position", f"e.file = {bind(path)} AND {entries}", bind, "ORDER BY e.position DESC LIMIT 1"
        )
    else:
        return None
    return found[0][0] if found else None


def _within_chunk(view: View, edit: Edit, position: int) -> Rewrite | None:
    path = path_of(edit)
    data, line = view.chunk(path, position)
    before = _entries(view, path, position)
    if isinstance(edit, SetFields):
        edit = edit._replace(entry=edit.entry.model_copy(update={"line": edit.entry.line - line + 1}))
    try:
        chunks = _attempt(File(path, data), edit, before)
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
    bind = Bindings()
    within = "" if position is None else f" AND e.position = {bind(position)}"
    return view.entries_where(f"e.file = {bind(path)}{within}", bind)


def _attempt(file: File, edit: Edit, before: list[Entry] | None) -> list[Chunk] | None:
    chunks = read_chunks(spliced(file, edit))
    after = [entry for chunk in chunks for entry in chunk.entries]
    if any(found.code in FAULTS for chunk in chunks for found in chunk.diagnostics):
        return None
    if before is None:
        return chunks if isinstance(edit, ExtendRecord) and after and _holds(after[0], edit) else None
    return chunks if _is_just(edit, before, after) else None


def _holds(record: Entry, edit: ExtendRecord) -> bool:
    ends = {
        name: as_text((record.fields.get(name) or [])[-len(items) :]) for name, items in edit.lists.items()
    }
    return ends == {name: as_text(items) for name, items in edit.lists.items()}


def _is_just(edit: Edit, before: list[Entry], after: list[Entry]) -> bool:
    """Whether the one difference between the entries is the one asked for."""
    logged = isinstance(edit, AddToLog) or (isinstance(edit, SetFields) and edit.entry.kind == "section")
    old, new = (
        {n: _gist(e) for n, e in enumerate(es) if logged or e.kind != "section"} for es in (before, after)
    )
    lost, gained = (
        Counter(old.values()) - Counter(new.values()),
        Counter(new.values()) - Counter(old.values()),
    )
    if isinstance(edit, SetFields):
        if set(lost) - {_gist(edit.entry)} or gained.total() != lost.total():
            return False
        read = next((after[n] for n, gist in new.items() if gist in gained), edit.entry)
        return _says(read, edit.entry, edit.fields)
    if lost or gained.total() != 1:
        return False
    read = next(after[n] for n, gist in new.items() if gist in gained)
    return not isinstance(edit, AddEntry) or _says(read, edit.entry, {})


def _says(read: Entry, entry: Entry, changes: dict[str, Any]) -> bool:
    meant = {"title": entry.title, "body": entry.body} | entry.fields | changes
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


def _gist(entry: Entry) -> tuple[object, ...]:
    fields = frozenset((name, as_text(value)) for name, value in entry.fields.items())
    return entry.id, entry.kind, entry.title, fields, entry.body
