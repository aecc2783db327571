"""Markdown files to entries: one for each heading, row of a table of claims, or term of a glossary."""

import re
from collections.abc import Iterator
from itertools import pairwise

from epistemic.importers.markdown_fields import read_fields, unescape
from epistemic.importers.markdown_headings import BELIEFS, NO_HEADING, Opening, alias_in, openings
from epistemic.importers.markdown_outline import TOP, Heading, Outline, outline_of
from epistemic.importers.markdown_rows import NEVER_MISSED, Row, rows_in, warn_of_unread_table
from epistemic.importers.markdown_terms import Term, glossary
from epistemic.importers.markdown_values import Values
from epistemic.importers.references import Written, references_in
from epistemic.importers.source_text import Source
from epistemic.model.ara_files import Chunk
from epistemic.model.entities import Entry, make_entry
from epistemic.model.ids import match_key, slug
from epistemic.model.vocabulary import KINDS, plural_of

_IN_TABLES = (*BELIEFS, "experiment")
_ESSAY = 200  # characters of prose; a file of claims that has fewer is only a template
_REPORT_EVERY = 200


def read_markdown(source: Source, kind: str) -> list[Chunk]:
    outline = outline_of(source)
    found = openings(outline, kind)
    if not found or found[0].heading.index:
        found.insert(0, Opening(TOP, "section", None, ""))
    if kind == "concept":
        found = _with_listed_terms(outline, found)
    spans = _spans(outline, found)
    rows = _rows(source, outline, kind, spans) if kind in _IN_TABLES else {}
    entries = []
    for number, (opening, stop) in enumerate(spans, 1):
        summaries = rows.pop(match_key(opening.id), []) if rows and opening.id else []
        if entry := _entry(source, outline, opening, stop, summaries):
            entries.append(entry)
        if not number % _REPORT_EVERY:
            source.report(number / len(spans))
    entries += (entry for alike in rows.values() for entry in _tabled(source, kind, alike))
    if kind in (*BELIEFS, "concept"):
        _warn_of_essay(source, kind, entries)
    if kind == "section":  # notes hold nothing but prose, and all of it was read
        source.diagnostics = [found for found in source.diagnostics if found.code != "unclosed-block"]
    else:
        source.warn_of_conflict_markers()
    entries.sort(key=lambda entry: entry.line)
    return source.chunks(entries, (opening.heading.index + 1 for opening in found[1:]))


def _spans(outline: Outline, found: list[Opening]) -> list[tuple[Opening, int]]:
    return list(zip(found, outline.stops([opening.heading for opening in found]), strict=True))


def _with_listed_terms(outline: Outline, found: list[Opening]) -> list[Opening]:
    """Leaves in the outline only the definition of each term, as if it stood under a heading."""
    groups, every = glossary(outline), []
    for opening, stop in _spans(outline, found):
        terms = groups.get(opening.heading.index, []) if opening.kind == "section" else []
        every += [
            opening,
            *(Opening(Heading(t.index, NO_HEADING, ""), "concept", None, t.title) for t in terms),
        ]
        for term, end in zip(terms, [*(term.index for term in terms[1:]), stop], strict=False):
            outline.lines[term.index : end] = _definition(term, outline.lines[term.index : end])
    return every


def _definition(term: Term, lines: list[str]) -> list[str]:
    return [lines[0][term.end :], *(line.removeprefix(" " * term.margin) for line in lines[1:])]


def _entry(source: Source, outline: Outline, opening: Opening, stop: int, rows: list[Row]) -> Entry | None:
    """`rows` are those that sum it up in the file's tables."""
    heading, kind, id, title = opening
    start, line = heading.index + (heading.level != NO_HEADING), max(heading.index + 1, 1)
    labelled, prose = (
        ([], list(range(start, stop))) if kind == "section" else read_fields(outline, start, stop, kind)
    )
    values = Values(source)
    values.parts.append(Written(title, line, None, title))
    for found in labelled:
        values.add(found.name, found.label.known, found.text, found.first + 1, "\n".join(found.lines))
    for row in rows:
        values.fill_from(row.values, line)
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
    if kind in BELIEFS and not values.fields.keys() >= NEVER_MISSED:
        warn_of_unread_table(source, outline, range(start, stop), values)
    comments: list[str] = []
    for index in range(line - 1, stop) if outline.comments else ():
        comments += outline.comments.get(index, ())
        values.parts += (Written(comment, index + 1) for comment in outline.comments.get(index, ()))
    if not (id or title or body or comments or values.fields):
        return None
    fields = values.joined()
    title = unescape(title) or fields.pop("title", "")
    id = id or _implied_id(source, kind, title, line)
    references = references_in(values.parts, id, line, source)
    rest = {"body": body, "comments": comments, "references": references}
    return make_entry(kind, id, title, fields, file=source.path, line=line, **rest)


def _implied_id(source: Source, kind: str, title: str, line: int) -> str:
    if kind == "section":
        return f"{source.path}#{slug(title) if title else 'top'}"
    if kind in BELIEFS:
        message = f"this {kind} has no id; it goes by `{slug(title)}`."
        source.warn("missing-id", message, line, f"Head it `## {KINDS[kind].prefix}01: title`.")
    return slug(title)


def _body(lines: list[str]) -> str:
    """Without the blank lines and rules that only part it from its neighbours."""
    while lines and lines[-1].strip() in ("", "---", "***", "___"):
        lines.pop()
    if not lines:
        return ""
    text = "\n".join(line.rstrip() for line in lines)
    return unescape(re.sub(r"\n{3,}", "\n\n", text).lstrip("\n"))


def _prose_parts(outline: Outline, prose: list[int]) -> Iterator[Written]:
    breaks = [n for n in range(1, len(prose)) if prose[n] != prose[n - 1] + 1]
    for first, stop in pairwise([0, *breaks, len(prose)]):
        text = "\n".join(outline.lines[prose[first] : prose[stop - 1] + 1])
        yield Written(text, prose[first] + 1, None, text)


def _rows(
    source: Source, outline: Outline, kind: str, spans: list[tuple[Opening, int]]
) -> dict[str, list[Row]]:
    """The rows of tables that stand outside any entry, by id."""
    rows: dict[str, list[Row]] = {}
    for opening, stop in spans:
        if opening.kind == "section":
            for row in rows_in(source, outline, KINDS[kind].prefix, range(opening.heading.index + 1, stop)):
                rows.setdefault(match_key(row.id), []).append(row)
    return rows


def _tabled(source: Source, kind: str, rows: list[Row]) -> Iterator[Entry]:
    """The rows of one id. In the first table that has it, each is an entry; later tables only add fields."""
    own = [row for row in rows if row.header_line == rows[0].header_line]
    for later in rows[len(own) :]:
        own[0].values.fill_from(later.values, own[0].line)
    for id, title, line, _, values in own:
        references = references_in([Written(title, line), *values.parts], id, line, source)
        yield make_entry(kind, id, title, values.joined(), file=source.path, line=line, references=references)


def _warn_of_essay(source: Source, kind: str, entries: list[Entry]) -> None:
    if any(entry.kind != "section" for entry in entries):
        return
    prefix, prose = KINDS[kind].prefix, "".join(entry.title + entry.body for entry in entries)
    if len(prose) > _ESSAY or len(entries) > 1 or re.search(rf"(?<![A-Za-z]){prefix}\d|\*\*", prose):
        message = f"no {plural_of(kind)} were found in this file; its text is kept as sections."
        source.warn("no-entries", message, 1, f"Head each one `## {f'{prefix}01: ' if prefix else ''}title`.")
