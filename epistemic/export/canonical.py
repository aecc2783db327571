"""Renders a file in the official dialect, from its entries' typed fields alone."""

from collections.abc import Sequence
from itertools import takewhile, zip_longest
from typing import Any

from epistemic.export.canonical_tree import official_tree
from epistemic.export.markdown_text import entry_text, section_text
from epistemic.export.yaml_text import ROOT_KEYS, entry_mapping, item_text, mapping_text
from epistemic.importers.ara_file import entries_in
from epistemic.model.ara_files import File
from epistemic.model.entities import Entry, implied_title
from epistemic.model.kinds import Syntax, home_of

_SESSION_HEAD = ("date", "timestamp", "started", "last_turn", "turn_count", "summary")


def has_dialect(path: str, entries: Sequence[Entry]) -> bool:
    """Whether the file has an official form. Notes, logs, figures and code have none."""
    home = home_of(path)
    rendered = home is not None and home.syntax in (Syntax.ENTRIES, Syntax.LIST, Syntax.RECORD)
    is_tree = home is not None and home.kind == "node"
    return is_tree or (rendered and any(entry.kind != "section" for entry in entries))


def canonical_file(path: str, entries: Sequence[Entry]) -> tuple[File, Entry | None]:
    """The file, and the first entry, if any, that would not read back the same from it."""
    home = home_of(path)
    assert home
    if home.syntax is Syntax.LIST:
        text, entries = _list_text(entries, home.kind)
    elif home.syntax is Syntax.RECORD:
        text = _session_text(entries[0])
    else:
        text = _markdown_text(entries)
    file = File(path, text.encode())
    pairs = zip_longest(entries, entries_in(file))
    altered = (was or now for was, now in pairs if not (was and now) or _content(was) != _content(now))
    return file, next(altered, None)


def _content(entry: Entry) -> tuple[object, ...]:
    fields = dict(entry.fields)
    if entry.kind != "node" and isinstance(entry.dependencies, list):  # those of other ARAs are written last
        fields["depends_on"] = sorted(entry.dependencies, key=str)
    return entry.id, entry.kind, entry.title, fields, entry.body, entry.comments


def _markdown_text(entries: Sequence[Entry]) -> str:
    # Among concepts, a section's heading at the concepts' level would be read as one of them.
    lower = 1 if any(entry.kind == "concept" for entry in entries) else 2
    parts: list[str] = []
    for entry in entries:
        level = lower if any(part.startswith("#") for part in parts[:2]) else 1
        parts.append(section_text(entry, level) if entry.kind == "section" else entry_text(entry))
    return "\n".join(parts)


def _list_text(entries: Sequence[Entry], kind: str) -> tuple[str, list[Entry]]:
    """The text, and the entries that it should read back as. Sections stay above or below the list."""
    items = [entry for entry in entries if entry.kind != "section"]
    above = list(takewhile(lambda entry: entry.kind == "section", entries))
    below = [entry for entry in entries[len(above) :] if entry.kind == "section"]
    if kind == "node":
        listed, items = official_tree(items)
    else:
        listed = "\n".join(_comments(item, "  ") + item_text(entry_mapping(item), 2) for item in items)
    top, end = ("".join(_comments(s, "") + mapping_text(s.fields) for s in part) for part in (above, below))
    root = f"{ROOT_KEYS[kind]}:{'' if items else ' []'}\n"
    return f"{top}{root}{listed}{end}", [*above, *items, *below]


def _comments(entry: Entry, margin: str) -> str:
    return "".join(f"{margin}# {comment}\n" for comment in entry.comments)


def _session_text(session: Entry) -> str:
    head: dict[str, Any] = {"id": session.id}
    if session.title != implied_title(session.fields):
        head["title"] = session.title
    head |= {name: session.fields[name] for name in _SESSION_HEAD if name in session.fields}
    rest = (mapping_text({name: value}) for name, value in session.fields.items() if name not in head)
    return "\n".join([mapping_text({"session": head}), *rest])
