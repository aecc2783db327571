"""An answer as text. With the defaults it is plain and uncut, as a pipe or an agent wants it."""

from collections.abc import Iterable, Iterator
from typing import Any

from epistemic.export.table_rendering import (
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
from epistemic.model.answer import Answer, Row, key_of
from epistemic.model.kinds import DOCUMENT_KINDS
from epistemic.model.text import some_of

FORMATS = ("table", "csv", "markdown")

_SHOWN_APART = ("id", "kind", "title", "status", "file", "line", "ara", "body", "comments", "links")
_HEADLINE = ("ara", "id", "role", "status", "title", "reason")
_LONGEST_TITLE, _LONGEST_STATUS = 130, 40
_MOST_FOLDED = 12  # ids in one line
_MOST_TITLED_MENTIONS, _MOST_NAMED_MENTIONS = 2, 8
ASKED_ABOUT = "asked about"
# A link read from the entry that states it, and from the entry that it names.
LINK_WORDS = {
    "depends_on": ("depends on", "premise of"),
    "child_of": ("child of", "parent of"),
    "cites": ("cites", "cited by"),
    "verifies": ("tests", "tested by"),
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
        body = "\n\n".join("\n".join(_entry(row, "ara" in answer.columns, width, paint)) for row in answer)
    elif answer.form == "grounds":
        body = "\n".join(_grounds(answer, width, paint))
    elif answer.form == "passages":
        body = passages_text(answer.rows, "ara" in answer.columns, width, paint)
    elif answer.form == "sql":
        body = "\n\n".join(map(_statement, answer))
    else:
        body = as_table(answer.columns, answer.rows, width=width, paint=paint) if answer.rows else ""
    summary = [paint(line, "aside") for line in wrap(plain(answer.summary), width)]
    notes = [line for note in answer.notes for line in wrap(plain(note), width)]
    reading = [paint(line, "aside") for line in wrap(reading_text(answer), width)]
    return "\n".join(filter(None, (*reading, body, *summary, *notes)))


def reading_text(answer: Answer) -> str:
    """How a question in other words was read. Empty for a query in plain form."""
    return f"Understood as: {cell(answer.understood_as)}" if answer.reworded else ""


def _grounds(answer: Answer, width: int | None, paint: Paint) -> Iterator[str]:
    with_ara = "ara" in answer.columns
    folded: dict[str, list[str]] = {}
    for row in answer:
        label = answer.folded.get(key_of(row))
        if label:
            folded.setdefault(label, []).append(_name(row, with_ara))
        else:
            yield grounds_text(row, answer.columns if label is None else (), with_ara, width, paint)
    for label, ids in folded.items():
        yield from labelled(cell(label), some_of(ids, _MOST_FOLDED), width, paint, "")


def _name(row: Row, with_ara: bool) -> str:
    return cell(f"{row['ara']}:{row['id']}" if with_ara else row["id"])


def passages_text(
    rows: Iterable[Row], with_ara: bool = False, width: int | None = None, paint: Paint = unpainted
) -> str:
    """Rows of `find`. Those of one entry stand together, and a table's header is given once."""
    by_entry: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        by_entry.setdefault((row["ara"], row["file"], row["id"]), []).append(row)
    lines = []
    for found in by_entry.values():
        lines += _headline(found[0], [row["passage"] for row in found], with_ara, width, paint)
        header = None
        for row in found:
            *above, text = map(cell, row["passage"].split("\n"))
            if above and above != header:
                lines += [paint(line, "aside") for line in wrap(above[0], width, "  ")]
            header = above
            if above or row["field"] in ("body", "title"):
                lines += wrap(text, width, "  ")
            else:
                lines += labelled(cell(row["field"]).replace("_", " "), text, width, paint, "  ")
    return "\n".join(lines)


def _headline(row: Row, texts: Iterable[Any], with_ara: bool, width: int | None, paint: Paint) -> list[str]:
    """What an entry is and where. Its title is left out if the id or one of `texts` says the same."""
    id = _name(row, with_ara)
    title = cell(row["title"])
    # An entry with no title of its own is titled by its opening words, and a file by its name.
    repeated = id.endswith(title) or any(cell(text).startswith(title[:80]) for text in texts)
    status = cut(cell(row.get("status")), _LONGEST_STATUS)
    what = ", ".join(filter(None, (cell(row.get("type") or row["kind"]).replace("_", " "), status)))
    headline = (
        f"{id} [{what}]",
        "" if repeated else cut(title, _LONGEST_TITLE),
        cell(
            f"(line {row['line']})" if row["id"].startswith(row["file"]) else f"({row['file']}:{row['line']})"
        ),
    )
    first, *rest = wrap(" ".join(filter(None, headline)), width, "    ")
    first = first.lstrip().replace(f", {status}]", f", {paint(status, status)}]", 1)
    return [paint(id, "id") + first[len(id) :] if first.startswith(id) else first, *rest]


def grounds_text(
    row: Row, columns: Iterable[str], with_ara: bool, width: int | None = None, paint: Paint = unpainted
) -> str:
    """A row of foresight: what it is and where, why it is there, and the passages that matter."""
    passages = {name: row[name] for name in columns if name not in _HEADLINE and row.get(name)}
    lines = _headline(row, passages.values(), with_ara, width, paint)
    if row["reason"] != ASKED_ABOUT:
        lines += labelled(cell(row["role"]), cell(row["reason"]), width, paint, "  ")
    for name, value in passages.items():
        for item in value if isinstance(value, list) else [value]:
            label, text = _citation(name, item) if isinstance(item, dict) else (name, item)
            lines += labelled(cell(label).replace("_", " "), cell(text), width, paint, "  ")
    return "\n".join(lines)


def _citation(name: str, cited: Row) -> tuple[str, str]:
    """A source with the outcome of its check, or another entry with its words."""
    if "outcome" not in cited:
        return name, f"{cited['id']} ({cited['file']}:{cited['line']}) {cited['text']}"
    elsewhere = f"; the words are in {cited['found_at']}" if cited.get("found_at") else ""
    if cited["quote"]:
        return f"quote, {cited['outcome']}", f"«{cited['quote']}» ({cited['place']}{elsewhere})"
    return f"source, {cited['outcome']}", cited["place"]


def _data_columns(answer: Answer) -> list[str]:
    """A file outlives the terminal, so its rows say where they came from; whole entries stay whole."""
    held = dict.fromkeys(key for row in answer for key in row)
    more = held if answer.form == "entries" else (key for key in ("file", "line") if key in held)
    return list(dict.fromkeys((*answer.columns, *more)))


def _statement(row: Row) -> str:
    parameters = f"\n-- parameters: {row['parameters']}" if row.get("parameters") else ""
    return plain(f"{row['sql'].strip()};{parameters}")


def _entry(row: Row, with_ara: bool, width: int | None, paint: Paint) -> Iterator[str]:
    id, status = _name(row, with_ara), cell(row.get("status"))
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
    """A line for each link. Mentions are often many, so only a few of them get one; the rest share a line."""
    lines: dict[tuple[str, str], str] = {}
    untitled: dict[str, dict[str, None]] = {}
    for link in links:
        verb = LINK_WORDS.get(link["type"], (link["type"],) * 2)[link["direction"] == "in"]
        id, title = cell(link["id"]), cell(link.get("title"))
        if link["type"] == "mentions" and (verb, id) not in lines:
            titled = sum(other == verb for other, _ in lines)
            if titled >= _MOST_TITLED_MENTIONS or link["kind"] in DOCUMENT_KINDS or "#" in id:
                untitled.setdefault(verb, {})[id] = None
                continue
        title = "" if id.endswith(f"/{title}") else title  # a file with no title but its name
        outcome = f"[{cell(link['outcome'])}] " if link.get("outcome") else ""
        lines.setdefault((verb, id), outcome + cut(title, _LONGEST_TITLE))
    if links:
        yield ""
    room = max(map(len, (*(verb for verb, _ in lines), *untitled)), default=0)
    for (verb, id), title in lines.items():
        if width is not None:
            id = cut(id, max(width - room - 4, 1))
            left = width - room - width_of(id) - 6
            title = cut(title, left) if left > 1 else ""
        yield f"  {paint(verb.ljust(room), 'aside')}  {paint(id, 'id')}  {title}".rstrip()
    for verb, ids in untitled.items():
        for line in wrap(f"{verb.ljust(room)}  {some_of(list(ids), _MOST_NAMED_MENTIONS)}", width, "  "):
            yield line.replace(verb, paint(verb, "aside"), 1)
