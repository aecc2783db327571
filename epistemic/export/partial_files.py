"""Writes a file that holds only some of its entries. It is made from their fields alone."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from epistemic.export.canonical import canonical_file, has_dialect
from epistemic.export.markdown_text import section_text
from epistemic.export.yaml_text import ROOT_KEYS, entry_mapping, mapping_text
from epistemic.importers.ara_file import entries_in
from epistemic.model.ara_files import File
from epistemic.model.entities import Entry
from epistemic.model.fields import as_text
from epistemic.model.ids import slug
from epistemic.model.kinds import Syntax, home_of
from epistemic.model.text import one_line

_LOG_KEYS = {"session_index": "sessions", "aliases": "aliases"}
_SESSION_DATES = ("date", "timestamp")


def partial_file(path: str, entries: Sequence[Entry]) -> tuple[File, Entry | None]:
    """The file, and the first entry, if any, that has no official form. Not for evidence, which is whole."""
    home = home_of(path)
    assert home
    if home.syntax is Syntax.RECORD:
        return canonical_file(path, [_session_with(entries[0], entries[1:])])[0], None
    if home.syntax is Syntax.ENTRIES:
        entries = [_without_inner_entries(entry) if entry.kind == "section" else entry for entry in entries]
    if has_dialect(path, entries):
        return canonical_file(path, entries)
    if home.syntax is Syntax.LINES:
        text = "".join(json.dumps(entry_mapping(entry), ensure_ascii=False) + "\n" for entry in entries)
    elif home.syntax is Syntax.LIST:
        name = re.sub(r".*/|\.\w+$", "", path.lower())
        text = _log_text(entries, ROOT_KEYS.get(home.kind) or _LOG_KEYS.get(name, "entries"))
    else:
        level = 1 if home.kind == "concept" else 2  # there, a heading of level 2 would be read as a concept
        text = "\n".join(section_text(entry, level) for entry in entries)
    return File(path, text.encode()), None


def session_stub(session: Entry) -> Entry:
    """The session's id and date alone, to hold a revision that is kept without it."""
    fields = {name: session.fields[name] for name in _SESSION_DATES if name in session.fields}
    return replace(session, title="", fields=fields, references=())


def _without_inner_entries(section: Entry) -> Entry:
    """A section's table rows or list items may be entries too. Those that are kept are written apart."""
    heading = f"# {one_line(section.title) or 'Section'}\n"
    lines = section.body.split("\n")
    inner = entries_in(File(section.file, (heading + section.body).encode()))
    starts = {entry.line - 2 for entry in inner if entry.kind != "section"}
    kept, is_inner = [], False
    for number, line in enumerate(lines):
        is_inner = number in starts or (is_inner and line[:1].isspace())
        if not is_inner:
            kept.append(line)
    return replace(section, body="\n".join(kept).strip())


def _session_with(session: Entry, revisions: Sequence[Entry]) -> Entry:
    """Each revision is written with its id, which would otherwise follow from its place in the list."""
    fields = {name: value for name, value in session.fields.items() if "logic_revisions" not in name}
    if revisions:
        fields["logic_revisions"] = [{"id": revision.id, **revision.fields} for revision in revisions]
    return replace(session, fields=fields)


def _log_text(sections: Sequence[Entry], root_key: str) -> str:
    """`#top` holds the keys beside the list, and `#end` the comments below it. The rest are its items."""
    mapping: dict[str, Any] = {}
    items = []
    for section in sections:
        name = section.id.partition("#")[2]
        if name == "top":
            mapping |= section.fields
        elif section.fields or section.title:
            items.append(_log_item(replace(section, id=name)))
    comments = [
        f"# {text}\n" for section in sections if section.id.endswith("#end") for text in section.comments
    ]
    return mapping_text({**mapping, root_key: items}) + "".join(["\n", *comments] if comments else [])


def _log_item(section: Entry) -> dict[str, Any]:
    item = entry_mapping(section)
    if section.title == as_text(section.fields.get("turn")):
        item.pop("title", None)
    if section.id == slug(section.title):
        item.pop("id", None)
    return item
