"""Reads a markdown file into entries: one for each heading, table row with an id, or glossary term."""

import re
from collections.abc import Iterator
from itertools import pairwise

from epistemic.importers.markdown_document import RULES, MarkdownDocument
from epistemic.importers.markdown_fields import unescape
from epistemic.importers.markdown_headings import BELIEFS, NO_HEADING, Block, alias_in
from epistemic.importers.markdown_outline import Outline
from epistemic.importers.markdown_rows import ESSENTIAL_FIELDS, Row, read_row, warn_of_unread_table
from epistemic.importers.markdown_values import FieldCollector
from epistemic.importers.references import RawField, references_in
from epistemic.importers.source_text import Source
from epistemic.model.ara_files import Reading
from epistemic.model.entities import Entry, make_entry
from epistemic.model.ids import match_key, slug
from epistemic.model.kinds import KINDS, plural_of

_MOST_TEMPLATE_PROSE = 200  # characters; a file with no entries and less prose than this is only a template
_REPORT_EVERY = 200


def read_markdown(source: Source, kind: str) -> Reading:
    document = MarkdownDocument(source, kind)
    return source.reading(_entries(document), (block.start + 1 for block in document.blocks[1:]))


def _entries(document: MarkdownDocument) -> Iterator[Entry]:
    """Those of the blocks, and then those of the table rows that sum up no block."""
    source, kind = document.source, document.kind
    rows: dict[str, list[Row]] = {}
    for row in document.entry_rows:
        rows.setdefault(match_key(row.id), []).append(row)
    sections, has_own = [], False
    for number, block in enumerate(document.blocks, 1):
        summaries = rows.pop(match_key(block.id), []) if rows and block.id else []
        if entry := _entry(source, block, summaries):
            if entry.kind == "section":
                sections.append(entry)
            else:
                has_own = True
            yield entry
        if not number % _REPORT_EVERY:
            source.report(number / len(document.blocks))
    tabled = [entry for alike in rows.values() for entry in _entries_of_rows(source, kind, alike)]
    yield from sorted(tabled, key=lambda entry: entry.line)
    if kind in (*BELIEFS, "concept") and not (tabled or has_own):
        _warn_of_no_entries(source, kind, sections)
    if kind == "section":  # notes hold nothing but prose, and all of it was read
        source.diagnostics[:] = [found for found in source.diagnostics if found.code != "unclosed-block"]
    else:
        source.warn_of_conflict_markers()


def _entry(source: Source, block: Block, rows: list[Row]) -> Entry | None:
    """The entry of one block, if it is not empty. `rows` are the table rows that have the same id."""
    outline, heading, kind, id, title = block.outline, block.heading, block.kind, block.id, block.title
    line = max(block.start + 1, 1)
    labelled, prose = block.read()
    values = FieldCollector(source)
    values.parts.append(RawField(title, line, None, title))
    for found in labelled:
        values.add(found.name, found.label.known, found.text, found.first + 1, "\n".join(found.lines))
    for row in rows:
        values.fill_from(read_row(source, row)[1], line)
    if kind == "claim":
        values.take_status_from(title)
    if id and (alias := alias_in(heading.text, id)):
        values.fields.setdefault("alias", alias)
    if kind == "section" and heading.level == NO_HEADING:
        message = (
            "these fields repeat those of the entry above; they are kept as text, and belong to no entry."
        )
        source.warn("missing-heading", message, line, "Put a heading with an id above them.")
        id = f"{source.path}#no-heading"
    if body := _body([outline.lines[index] for index in prose if index not in outline.hidden]):
        values.parts += _prose_parts(outline, prose)
    if kind in BELIEFS and not values.fields.keys() >= ESSENTIAL_FIELDS:
        warn_of_unread_table(source, outline, range(block.text_start, block.stop), values)
    comments: list[str] = []
    for index in range(line - 1, block.stop) if outline.comments else ():
        comments += outline.comments.get(index, ())
        values.parts += (RawField(comment, index + 1) for comment in outline.comments.get(index, ()))
    if not (id or title or body or comments or values.fields):
        return None
    fields = values.joined()
    title = unescape(title) or fields.pop("title", "")
    id = id or _implied_id(source, kind, title, line)
    references = references_in(values.parts, id, line, source)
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


def _implied_id(source: Source, kind: str, title: str, line: int) -> str:
    if kind == "section":
        return f"{source.path}#{slug(title) if title else 'top'}"
    if kind in BELIEFS:
        message = f"this {kind} has no id; it goes by `{slug(title)}`."
        source.warn("missing-id", message, line, f"Head it `## {KINDS[kind].prefix}01: title`.")
    return slug(title)


def _body(lines: list[str]) -> str:
    """Joins prose lines, without the blank lines and rules at the end."""
    while lines and lines[-1].strip() in ("", *RULES):
        lines.pop()
    if not lines:
        return ""
    text = "\n".join(line.rstrip() for line in lines)
    return unescape(re.sub(r"\n{3,}", "\n\n", text).lstrip("\n"))


def _prose_parts(outline: Outline, prose: list[int]) -> Iterator[RawField]:
    breaks = [n for n in range(1, len(prose)) if prose[n] != prose[n - 1] + 1]
    for first, stop in pairwise([0, *breaks, len(prose)]):
        text = "\n".join(outline.lines[prose[first] : prose[stop - 1] + 1])
        yield RawField(text, prose[first] + 1, None, text)


def _entries_of_rows(source: Source, kind: str, rows: list[Row]) -> Iterator[Entry]:
    """The rows of one id. In the first table that has it, each is an entry; later tables only add fields."""
    own = [(row, *read_row(source, row)) for row in rows if row.table == rows[0].table]
    for later in rows[len(own) :]:
        own[0][2].fill_from(read_row(source, later)[1], rows[0].line)
    for row, title, values in own:
        id, line = row.id, row.line
        references = references_in([RawField(title, line), *values.parts], id, line, source)
        yield make_entry(kind, id, title, values.joined(), file=source.path, line=line, references=references)


def _warn_of_no_entries(source: Source, kind: str, sections: list[Entry]) -> None:
    prefix, prose = KINDS[kind].prefix, "".join(entry.title + entry.body for entry in sections)
    if (
        len(prose) > _MOST_TEMPLATE_PROSE
        or len(sections) > 1
        or re.search(rf"(?<![A-Za-z]){prefix}\d|\*\*", prose)
    ):
        message = f"no {plural_of(kind)} were found in this file; its text is kept as sections."
        source.warn("no-entries", message, 1, f"Head each one `## {f'{prefix}01: ' if prefix else ''}title`.")
