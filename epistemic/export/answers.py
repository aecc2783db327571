"""An answer as text. With the defaults it is plain and uncut, as a pipe or an agent wants it."""

from collections.abc import Iterator
from typing import Any

from epistemic.export.tables import (
    Paint,
    as_csv,
    as_markdown,
    as_table,
    cell,
    cut,
    labelled,
    plain,
    text_of,
    unpainted,
    width_of,
    wrap,
)
from epistemic.model.answer import Answer, Row

FORMATS = ("table", "csv", "markdown")

_SHOWN_APART = ("id", "kind", "title", "status", "file", "line", "ara", "body", "comments", "links")
# A link read from the entry that states it, and from the entry that it names.
_LINK_WORDS = {
    "depends_on": ("depends on", "premise of"),
    "child_of": ("child of", "parent of"),
    "cites": ("cites", "cited by"),
    "verifies": ("verifies", "verified by"),
    "bound_to": ("bound to", "gave rise to"),
    "promoted_to": ("promoted to", "promoted from"),
    "contradicts": ("contradicts", "contradicted by"),
    "supersedes": ("supersedes", "superseded by"),
    "mentions": ("mentions", "mentioned by"),
}


def render_answer(
    answer: Answer, format: str = "table", *, width: int | None = None, paint: Paint = unpainted
) -> str:
    """The rows and, in a `table`, the summary and notes. Diagnostics are left to the caller."""
    if format != "table":
        render = as_csv if format == "csv" else as_markdown
        return render(_data_columns(answer), answer.rows)
    if answer.form == "entries":
        body = "\n\n".join("\n".join(_entry(row, width, paint)) for row in answer)
    elif answer.form == "sql":
        body = "\n\n".join(map(_statement, answer))
    else:
        body = as_table(answer.columns, answer.rows, width=width, paint=paint) if answer.rows else ""
    summary = [paint(line, "aside") for line in wrap(plain(answer.summary), width)]
    notes = [line for note in answer.notes for line in wrap(plain(note), width)]
    return "\n".join(filter(None, (body, *summary, *notes)))


def _data_columns(answer: Answer) -> list[str]:
    """A file outlives the terminal, so its rows say where they came from; whole entries stay whole."""
    held = dict.fromkeys(key for row in answer for key in row)
    more = held if answer.form == "entries" else (key for key in ("file", "line") if key in held)
    return list(dict.fromkeys((*answer.columns, *more)))


def _statement(row: Row) -> str:
    parameters = f"\n-- parameters: {row['parameters']}" if row.get("parameters") else ""
    return plain(f"{row['sql'].strip()};{parameters}")


def _entry(row: Row, width: int | None, paint: Paint) -> Iterator[str]:
    id, status = cell(row["id"]), cell(row.get("status"))
    first, *rest = wrap(f"{id}  {cell(row['title'])}", width)
    yield paint(id, "id") + paint(first[len(id) :], "heading") if first.startswith(id) else first
    yield from (paint(line, "heading") for line in rest)
    facts = ", ".join(filter(None, (cell(row["kind"]), status, cell(f"{row['file']}:{row['line']}"))))
    for line in wrap(facts, width, "  "):
        yield line.replace(f" {status},", f" {paint(status, status)},", 1)
    for name, value in row.items():
        if name not in _SHOWN_APART and (text := _field_text(value)):
            yield from labelled(cell(name), text, width, paint, "  ")
    if row.get("body"):
        yield from wrap(plain(row["body"].strip()), width, "  ")
    for comment in row.get("comments") or ():
        yield from labelled("comment", cell(comment), width, paint, "  ")
    yield from _links(row.get("links") or [], width, paint)


def _field_text(value: Any) -> str:
    """A list of sentences takes a line for each."""
    if isinstance(value, list) and len(value) > 1 and any(" " in text_of(item) for item in value):
        return "".join(f"\n- {cell(item)}" for item in value)
    return plain(text_of(value)).strip()


def _links(links: list[Row], width: int | None, paint: Paint) -> Iterator[str]:
    def words(link: Row) -> str:
        return _LINK_WORDS.get(link["type"], (link["type"],) * 2)[link["direction"] == "in"]

    if links:
        yield ""
    room = max((len(words(link)) for link in links), default=0)
    for link in links:
        verb, id = words(link).ljust(room), cell(link["id"])
        title = cell(link.get("title"))
        title = "" if id.endswith(f"/{title}") else title  # a file with no title but its name
        if width is not None:
            id = cut(id, max(width - room - 4, 1))
            left = width - room - width_of(id) - 6
            title = cut(title, left) if left > 1 else ""
        yield f"  {paint(verb, 'aside')}  {paint(id, 'id')}  {title}".rstrip()
