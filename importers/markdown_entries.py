"""Markdown files to entries: one for each heading, or for each row of a table of claims."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from epistemic.importers.id_lists import looks_like_id
from epistemic.importers.markdown_fields import read_fields, unescape
from epistemic.importers.markdown_headings import Opening, openings, split_heading
from epistemic.importers.markdown_outline import Heading, Outline, outline_of
from epistemic.importers.markdown_tables import is_rule, split_row
from epistemic.importers.references import Written, references_in
from epistemic.importers.shapes import shaped
from epistemic.importers.source import Source
from epistemic.model.entities import Entry, make_entry
from epistemic.model.fields import MARKDOWN_LABELS, Field, Shape, as_text, field_name
from epistemic.model.files import Chunk
from epistemic.model.ids import match_key, slug
from epistemic.model.status import status_of
from epistemic.model.vocabulary import KINDS, plural_of

_TITLE_COLUMNS = ("title", "name", "标题", "título")
_ESSAY = 200  # characters of prose; a file of claims that has fewer is only a template


def read_markdown(source: Source, kind: str) -> list[Chunk]:
    outline = outline_of(source)
    found = openings(outline, kind)
    if not found or found[0].heading.index:
        found.insert(0, Opening(Heading(-1, 0, ""), "section", None, ""))
    starts = [opening.heading.index for opening in found]
    spans = list(zip(found, [*starts[1:], len(outline.lines)], strict=True))
    entries = [entry for opening, stop in spans if (entry := _entry(source, outline, opening, stop))]
    if kind in ("claim", "heuristic"):
        entries += _tabled(source, outline, kind, spans, {match_key(entry.id) for entry in entries})
        _warn_of_essay(source, kind, entries)
    if kind == "section":  # notes hold nothing but prose, and all of it was read
        source.diagnostics = [found for found in source.diagnostics if found.code != "unclosed-block"]
    else:
        source.warn_of_conflict_markers()
    return source.chunks(
        sorted(entries, key=lambda entry: entry.line), (start + 1 for start in starts if start > 0)
    )


def _entry(source: Source, outline: Outline, opening: Opening, stop: int) -> Entry | None:
    heading, kind, id, title = opening
    start, line = heading.index + 1, max(heading.index + 1, 1)
    labelled, prose = (
        read_fields(outline, start, stop) if kind != "section" else ([], list(range(start, stop)))
    )
    parts = [Written(title, line, None, title)]
    fields: dict[str, Any] = {}
    for found in labelled:
        value = _value(found.shape, found.text)
        _add(fields, found.name, value, source, found.first + 1)
        parts.append(Written(value, found.first + 1, found.label.known, "\n".join(found.lines) or " "))
    body = _body([outline.lines[index] for index in prose if index not in outline.hidden])
    if body:
        parts += _prose_parts(outline, prose)
    comments: list[str] = []
    if outline.comments:
        for index in range(line - 1, stop):
            for comment in outline.comments.get(index, ()):
                comments.append(comment)
                parts.append(Written(comment, index + 1))
    if not (id or title or body or comments or fields):
        return None
    title = unescape(title)
    if kind == "section":
        id = f"{source.path}#{slug(title) if title else 'top'}"
    elif not id:
        id = slug(title)
        if kind == "claim":
            source.warn(
                "missing-id", f"this claim has no id; it goes by `{id}`.", line, "Head it `## C01: title`."
            )
    references = references_in(parts, id, line, source)
    return make_entry(
        kind,
        id,
        title,
        fields,
        file=source.path,
        line=line,
        body=body,
        comments=comments,
        references=references,
    )


def _value(shape: Shape, text: str) -> Any:
    value = shaped(shape, text)
    return [unescape(item) for item in value] if isinstance(value, list) else unescape(value)


def _add(fields: dict[str, Any], name: str, value: Any, source: Source, line: int) -> None:
    if name not in fields:
        fields[name] = value
    elif name == "status":
        earlier, fields[name] = fields[name], value
        if earlier != value:
            _add(fields, "earlier_status", earlier, source, line)
        if status_of(earlier) != status_of(value):
            message = f"a second Status, `{value}`, overrides `{earlier}`."
            source.warn("duplicate-field", message, line, "Keep one.")
    elif isinstance(value, list) and isinstance(fields[name], list):
        fields[name] += value
    else:
        fields[name] = "\n\n".join(filter(None, map(as_text, (fields[name], value))))


def _body(lines: list[str]) -> str:
    """Without the blank lines and rules that only part it from its neighbours."""
    while lines and lines[-1].strip() in ("", "---", "***", "___"):
        lines.pop()
    text = "\n".join(line.rstrip() for line in lines)
    return unescape(re.sub(r"\n{3,}", "\n\n", text).lstrip("\n"))


def _prose_parts(outline: Outline, prose: list[int]) -> Iterator[Written]:
    breaks = [n for n in range(1, len(prose)) if prose[n] != prose[n - 1] + 1]
    for first, stop in pairwise([0, *breaks, len(prose)]):
        text = "\n".join(outline.lines[prose[first] : prose[stop - 1] + 1])
        yield Written(text, prose[first] + 1, None, text)


def _tabled(
    source: Source, outline: Outline, kind: str, spans: list[tuple[Opening, int]], headed: set[str]
) -> Iterator[Entry]:
    """Rows of tables outside any entry. A row for an id that also has a heading is only a summary."""
    for opening, stop in spans:
        header: list[str] = []
        for index in range(max(opening.heading.index, 0) + 1, stop) if opening.kind == "section" else ():
            line = outline.lines[index]
            if index in outline.fenced or (line.strip() and "|" not in line):
                header = []
            elif is_rule(line):
                header = split_row(outline.lines[index - 1])
            elif header and line.strip():
                entry = _row(source, kind, header, split_row(line), index + 1)
                if entry and match_key(entry.id) not in headed:
                    yield entry


def _row(source: Source, kind: str, header: list[str], cells: list[str], line: int) -> Entry | None:
    prefix = KINDS[kind].prefix
    splits = [split_heading(cell, prefix) for cell in cells[:3]]
    at = next((n for n, split in enumerate(splits) if split and prefix in split[0].upper()), None)
    if at is None or not looks_like_id((split := splits[at] or ("", ""))[0]):
        return None
    id, title = split
    if len(cells) > len(header):
        message = f"the row of {id} has more cells than the header, so its fields may be misplaced."
        source.warn("ragged-row", message, line, r"Write a bar within a cell as `\|`.")
    fields: dict[str, Any] = {}
    parts = []
    for n, (label, cell) in enumerate(zip(header, cells, strict=False)):
        known: Field | None = MARKDOWN_LABELS.get(field_name(label))
        if field_name(label) in _TITLE_COLUMNS and n != at:
            title = cell
        elif n != at and cell and field_name(label):
            value = _value(known.shape if known else Shape.TEXT, cell)
            _add(fields, known.name if known else field_name(label), value, source, line)
            parts.append(Written(value, line, known, cell))
    references = references_in([Written(title, line), *parts], id, line, source)
    return make_entry(kind, id, title, fields, file=source.path, line=line, references=references)


def _warn_of_essay(source: Source, kind: str, entries: list[Entry]) -> None:
    prose = sum(len(entry.body) for entry in entries)
    names_one = re.search(rf"(?<![A-Za-z]){KINDS[kind].prefix}\d", "".join(e.title + e.body for e in entries))
    if all(entry.kind == "section" for entry in entries) and (
        prose > _ESSAY or names_one or len(entries) > 1
    ):
        message = f"no {plural_of(kind)} were found in this file; its text is kept as sections."
        source.warn("no-entries", message, 1, f"Head each one `## {KINDS[kind].prefix}01: title`.")
