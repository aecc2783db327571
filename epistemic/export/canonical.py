"""A file in the official dialect, from its entries' typed fields alone."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from epistemic.export.markdown_text import entry_text, section_text
from epistemic.export.yaml_text import ROOT_KEYS, entry_mapping, item_text, mapping_text
from epistemic.importers.ara_file import entries_in
from epistemic.model.ara_files import File
from epistemic.model.entities import Entry, implied_title
from epistemic.model.vocabulary import Syntax, home_of

_SESSION_HEAD = ("date", "timestamp", "started", "last_turn", "turn_count", "summary")


def has_dialect(path: str, entries: Sequence[Entry]) -> bool:
    """Notes, logs, figures and code have no official form."""
    home = home_of(path)
    rendered = home is not None and home.syntax in (Syntax.ENTRIES, Syntax.LIST, Syntax.RECORD)
    return rendered and any(entry.kind != "section" for entry in entries)


def canonical_file(path: str, entries: Sequence[Entry]) -> tuple[File, Entry | None]:
    """The file, and the first entry, if any, that would not read back the same from it."""
    home = home_of(path)
    assert home
    if home.syntax is Syntax.LIST:
        entries = _with_parents(entries)
        text = _list_text(entries, ROOT_KEYS[home.kind])
    elif home.syntax is Syntax.RECORD:
        text = _session_text(entries[0])
    else:
        text = _markdown_text(entries)
    file = File(path, text.encode())
    pairs = zip_longest(entries, entries_in(file))
    altered = (was or now for was, now in pairs if not (was and now) or _gist(was) != _gist(now))
    return file, next(altered, None)


def _gist(entry: Entry) -> tuple[object, ...]:
    return entry.id, entry.kind, entry.title, entry.fields, entry.body, entry.comments


def _markdown_text(entries: Sequence[Entry]) -> str:
    # A heading among concepts would become one, were it at their level.
    lower = 1 if any(entry.kind == "concept" for entry in entries) else 2
    parts: list[str] = []
    for entry in entries:
        level = lower if any(part.startswith("#") for part in parts[:2]) else 1
        parts.append(section_text(entry, level) if entry.kind == "section" else entry_text(entry))
    return "\n".join(parts)


def _list_text(entries: Sequence[Entry], root: str) -> str:
    """Flat, with `parent`: nesting would change the order of the entries."""
    first = next(entry for entry in entries if entry.kind != "section")
    parts = []
    for entry in entries:
        comments = [f"# {comment}\n" for comment in entry.comments]
        if entry.kind == "section":
            parts.append("".join(comments) + (mapping_text(entry.fields) if entry.fields else ""))
        else:
            above = f"{root}:\n" if entry is first else "\n"
            parts.append("  ".join([above, *comments]) + item_text(entry_mapping(entry), 2))
    return "".join(parts)


def _with_parents(entries: Sequence[Entry]) -> list[Entry]:
    """Officially `children` nests nodes. A child that is named by its id gets a `parent` instead."""
    counts = Counter(entry.id for entry in entries)
    fields = {entry.id: dict(entry.fields) for entry in entries if counts[entry.id] == 1}
    for id, own in fields.items():
        if not isinstance(own.get("children"), list):
            continue
        kept = []
        for child in own.pop("children"):
            adoptable = isinstance(child, str) and child in fields
            if not adoptable or fields[child].setdefault("parent", [id]) != [id]:
                kept.append(child)
        if kept:
            own["children"] = kept
    return [entry.model_copy(update={"fields": fields.get(entry.id, entry.fields)}) for entry in entries]


def _session_text(session: Entry) -> str:
    head: dict[str, Any] = {"id": session.id}
    if session.title != implied_title(session.fields):
        head["title"] = session.title
    head |= {name: session.fields[name] for name in _SESSION_HEAD if name in session.fields}
    rest = (mapping_text({name: value}) for name, value in session.fields.items() if name not in head)
    return "\n".join([mapping_text({"session": head}), *rest])
