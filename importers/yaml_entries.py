"""Reads YAML lists into entries: the exploration tree, staged observations and the logs."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from epistemic.importers.field_shapes import shaped
from epistemic.importers.official_spellings import drop_assumed_support_level, normalize_node_fields
from epistemic.importers.references import RawField, references_in
from epistemic.importers.source_text import Source
from epistemic.importers.yaml_comments import assign_comments
from epistemic.importers.yaml_document import YamlDocument, first_line, last_line_with_comments
from epistemic.importers.yaml_edges import edge_links
from epistemic.importers.yaml_layout import Item, Layout, children_of
from epistemic.importers.yaml_recovery import parse_leniently
from epistemic.importers.yaml_values import Value, free_name
from epistemic.model.ara_files import Reading
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry, Reference, implied_id, implied_title, make_entry
from epistemic.model.fields import Field, as_text, field_name, yaml_field
from epistemic.model.ids import slug
from epistemic.model.kinds import LinkType, plural_of

_OTHER_DATE = re.compile(r"(?!\d{4}-\d\d).{0,20}\b(?:19|20)\d\d\b")
_HEADER_SIZE = 100  # values and characters; a file with no more than this is only empty so far
_REPORT_EVERY = 200


def read_yaml_list(source: Source, kind: str) -> Reading:
    document = YamlDocument(source, kind, parse_leniently(source))
    layout, items = document.layout, document.items
    for value in layout.not_entries:
        source.warn("not-an-entry", f"this item is no {kind}: it has no fields.", source.line_at(value.start))
    cuts, below = list(_cuts(source, layout)), []
    if items and "#" in source.text:
        below = assign_comments(document, cuts)
    beside = {"top": layout.other, "edges": layout.edges}
    # A section past a limit makes the whole file unread, so they are made before any entry is given out.
    sections = [_section(source, name, values) for name, values in beside.items() if values]
    footers = [_footer(source, below)] if below else []
    entries = _checked(document, chain(sections, _entries(document), footers))
    # A log grows in the chunk of its last section, so what stands below its list gets no chunk to itself.
    return source.reading(entries, cuts[:-1] if kind == "section" else cuts)


def _entries(document: YamlDocument) -> Iterator[Entry]:
    for number, item in enumerate(document.items, 1):
        yield _entry(document.source, document.kind, item)
        if not number % _REPORT_EVERY:
            document.source.report((1 + number / len(document.items)) / 2)


def _checked(document: YamlDocument, entries: Iterable[Entry]) -> Iterator[Entry]:
    """The same entries. After the last come the warnings about the file as a whole."""
    source, kind, other = document.source, document.kind, document.layout.other
    yield from with_dates_checked(source, entries)
    holds_something = "text" in other or any(value.size > _HEADER_SIZE for value in other.values())
    if not document.items and kind != "section" and holds_something:
        hint = f"List them under `{'tree' if kind == 'node' else plural_of(kind)}:`."
        source.warn("no-entries", f"no {plural_of(kind)} were found in this file.", 1, hint)


def with_dates_checked(source: Source, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Warns, once for a file, of a date such as `01/02/2026`, which could be either of two days."""
    unclear = None
    for entry in entries:
        if not unclear and (time := entry.timestamp) and not time.isdigit() and _OTHER_DATE.match(time):
            unclear = entry
        yield entry
    if unclear:
        message = f"`{unclear.timestamp}` is kept as text; history places only dates such as 2026-01-31."
        source.warn("unclear-date", message, unclear.line, "Write year, month and day in that order.")


def _entry(source: Source, kind: str, item: Item) -> Entry:
    line = first_line(source, item.value)
    fields: dict[str, Any] = {}
    parts = [RawField(comment, line) for comment in item.comments]
    own = _own_values(source, kind, item)
    names = _names(tuple(own), tuple(item.value.data))
    for (value, plain), (name, known) in zip(own.values(), names.items(), strict=True):
        fields[name] = shaped(known.shape, plain) if known else plain
        if name != "id":
            parts.append(RawField(fields[name], max(line, source.line_at(value.key_start)), known))
    id, title = as_text(fields.pop("id", item.id)), as_text(fields.pop("title", None))
    id, title = id and id.strip(), title and title.strip()
    if kind == "section":
        title = title or implied_title(fields) or as_text(fields.get("turn")) or ""
        id = f"{source.path}#{id or slug(title)}"
    elif kind == "node" and not id:
        source.warn("missing-id", "this node has no id, so nothing can link to it.", line, "Give it an `id`.")
    references = references_in(parts, id, line, source)
    if kind == "node":
        drop_assumed_support_level(fields, item.comments)
        normalize_node_fields(fields)
    if item.parent and not _names_its_one_parent(item, fields):
        fields["parent"] = fields.get("parent") or [item.parent.id]
        if not any((r.type, r.target) == (LinkType.CHILD_OF, item.parent.id) for r in references):
            references += (Reference(LinkType.CHILD_OF, item.parent.id),)
    item.id = id or implied_id(kind, title or implied_title(fields), fields)
    return make_entry(
        kind,
        item.id,
        title,
        fields,
        file=source.path,
        line=line,
        comments=item.comments,
        references=references,
    )


def _names_its_one_parent(item: Item, fields: dict[str, Any]) -> bool:
    """Whether it has a single `parent`. That overrides nesting, since a dead end's child stands beside it."""
    parent = item.value.data.get("parent")
    return parent is not None and fields.get("parent") == [parent.data]


def _own_values(source: Source, kind: str, item: Item) -> dict[str, tuple[Value, Any]]:
    """Each key's value, as it stands and as plain data, but without the nodes nested in it."""
    nesting = {key for key, _ in children_of(item)} if kind == "node" else set()
    own = {}
    for key, value in item.value.data.items():
        try:
            plain = _beside_children(value) if key in nesting else value.plain()
        except EpistemicError as limit:
            source.warn(limit.code, f"`{key}` was not read: {limit.message}", source.line_at(value.start))
            continue
        if plain or key not in nesting:
            own[key] = value, plain
    return own


@lru_cache(maxsize=256)  # the entries of a file have few sets of keys
def _names(keys: tuple[str, ...], all_keys: tuple[str, ...]) -> dict[str, Field | None]:
    """For each of these keys of a mapping, the name that it is kept under, and the field that it is."""
    names: dict[str, Field | None] = {}
    present = set(all_keys)
    for key in keys:
        name, known = field_name(key) or key, yaml_field(key)
        if known and (known.name in names or (known.label != name and known.label in present)):
            # `outcome` beside `result` is a field of its own, and not another word for it.
            known = known if known.link else None
        elif known:
            name = known.name
        names[free_name(name, names)] = known
    return names


def _beside_children(value: Value) -> list[Any]:
    """The ids in a list that also nests nodes."""
    items = value.data if type(value.data) is list else []
    return [item.plain() for item in items if type(item.data) is not dict and item.data is not None]


def _section(source: Source, name: str, values: dict[str, Value]) -> Entry:
    """A section for the keys that are outside any entry."""
    fields = {key: value.plain() for key, value in values.items()}
    title, line = ", ".join(fields)[:200], min(first_line(source, value) for value in values.values())
    links = tuple(edge_links(source, values.values(), line)) if name == "edges" else ()
    id = f"{source.path}#{name}"
    return make_entry("section", id, title, fields, file=source.path, line=line, references=links)


def _footer(source: Source, comments: list[tuple[str, int]]) -> Entry:
    line = comments[0][1]
    references = references_in((RawField(*comment) for comment in comments), None, line, source)
    id, texts = f"{source.path}#end", [text for text, _ in comments]
    return make_entry(
        "section", id, "", {}, file=source.path, line=line, comments=texts, references=references
    )


def _cuts(source: Source, layout: Layout) -> Iterator[int]:
    """A chunk for each item of a block list, with the blank lines and comments above it."""
    for listed in layout.lists:
        if not listed.style and listed.data:
            yield (
                source.line_at(listed.key_start) + 1 if listed.key_start >= 0 else first_line(source, listed)
            )
            yield from (last_line_with_comments(source, item) + 1 for item in listed.data)
