"""Entries and fields as markdown that reads back as it went in."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from epistemic.importers.ara import read_chunks
from epistemic.model.entities import Entry
from epistemic.model.fields import MARKDOWN_FIELDS, Shape, as_text
from epistemic.model.files import File
from epistemic.model.ids import slug
from epistemic.model.vocabulary import CLAIMS

_FIELDS = {field.name: field for field in MARKDOWN_FIELDS}
_HARMLESS = re.compile(r"[^\W_](?:[^\x00-\x1f<&*|:：\\`]*[^\s\x00-\x1f<&*|:：\\`])?")
_UNSAFE = r"[\x01-\x08\x0b-\x1f\ufeff]|&(?=#)|<(?=!--)|(?<=--)>"
_STRUCTURE = rf"{_UNSAFE}|\n|^\s|\s$|\*(?=\*)|[:：|]|\\$|^[`~]"
_EVERYTHING = rf"{_STRUCTURE}|[!-,/;-@\[-`{{-~«»，；、。]|^\S|\.$"


class Style(NamedTuple):
    """How a file spells its entries. The default is the official dialect."""

    heading: str = "## {id}: {title}"
    label: str = "- **{label}**: "
    below_heading: bool = False
    """A blank line under the heading."""
    spaced: bool = False
    """A blank line between fields."""
    bracketed: bool = True
    """Lists of ids stand in brackets."""


OFFICIAL = Style()


def escape(text: str, pattern: str = _UNSAFE) -> str:
    """Character references mean nothing to a reader of structure, and a viewer shows the character."""
    return re.sub(pattern, lambda match: f"&#{ord(match[0]):02};", text)


def label_of(name: str) -> str:
    return _FIELDS[name].label if name in _FIELDS else name.replace("_", " ").capitalize()


def in_official_order(fields: dict[str, Any]) -> list[str]:
    closing = [name for name in ("depends_on", "tags", "last_revised", "taste") if name in fields]
    known = [name for name in _FIELDS if name in fields and name not in closing]
    return known + [name for name in fields if name not in _FIELDS] + closing


def field_text(name: str, value: Any, prefix: str, style: Style = OFFICIAL) -> str | None:
    """The lines of one field after this label, in the plainest spelling that reads back the same.

    None if no spelling does, as for a name that can't be a label.
    """
    if (
        name in _FIELDS
        and _FIELDS[name].shape is Shape.TEXT
        and _HARMLESS.fullmatch(str(value))
        and prefix[-1] == " "
    ):
        return f"{prefix}{value}\n"
    for spelling in _spellings(name, value, style):
        text = "\n".join(line.rstrip(" ") for line in f"{prefix}{spelling}".split("\n")) + "\n"
        if _reads_back(text, name, value, style):
            return text
    return None


def entry_text(entry: Entry, style: Style = OFFICIAL, labels: dict[str, str] | None = None) -> str:
    """`labels` holds the file's own word for a field, where that is not the official one."""
    fields = []
    for name in in_official_order(entry.fields):
        value, label = entry.fields[name], (labels or {}).get(name) or label_of(name)
        own = field_text(name, value, style.label.format(label=label), style)
        fields.append(own or field_text(name, value, OFFICIAL.label.format(label=label_of(name))) or "")
    text = heading_text(entry, style) + "\n" * style.below_heading
    if entry.body:
        text += _body_text(entry) + "\n" * bool(fields)
    comments = "".join(f"<!-- {comment} -->\n" for comment in entry.comments)
    return text + ("\n" if style.spaced else "").join(fields) + comments


def heading_text(entry: Entry, style: Style) -> str:
    title = escape(entry.title, rf"{_UNSAFE}|\n|^\s|\s$|(?<=\s)#+$|^[:：—–|*.)-]")
    if entry.title.count("**") % 2:
        title = escape(title, r"\*")
    if entry.id != slug(entry.title):
        return style.heading.format(id=entry.id, title=title).rstrip(" ") + "\n"
    if re.match(r"\W*[A-Z][\w.-]*\s*([:：—–|.)-]|$)", title) and re.search(r"[\d-]", title):
        title = escape(title, r"^\w")  # or a term such as `L2: the maze` would get an id
    return f"{style.heading.split()[0]} {title}\n"


def section_text(entry: Entry, level: int) -> str:
    heading = f"{'#' * level} {entry.title}\n\n" if entry.title else ""
    comments = "".join(f"<!-- {comment} -->\n" for comment in entry.comments)
    return (heading + (f"{escape(entry.body, '&(?=#)')}\n" if entry.body else "") + comments).rstrip(
        "\n"
    ) + "\n"


def _body_text(entry: Entry) -> str:
    line_starts = rf"(?m){_UNSAFE}|^[^\w\n]|[:：]"
    for body in (escape(entry.body), escape(entry.body, line_starts), escape(entry.body, _EVERYTHING)):
        read = _read(f"## C1: t\n{body}\n\n- **Taste**: end\n")
        if read and (read.body, read.fields) == (entry.body, {"taste": "end"}):
            break
    return f"{body}\n"


def _spellings(name: str, value: Any, style: Style) -> Iterator[str]:
    shape = _FIELDS[name].shape if name in _FIELDS else Shape.TEXT
    if isinstance(value, list):
        for pattern in (_UNSAFE, _STRUCTURE, _EVERYTHING):
            items = [escape(str(item), pattern) for item in value]
            if shape is Shape.SOURCES:
                yield f"[{'; '.join(items)}]"
                yield "".join(f"\n  - {item}" for item in items)
            elif shape is Shape.IDS:
                yield f"[{', '.join(items)}]" if style.bracketed else ", ".join(items) or "none"
            else:
                yield ", ".join(items)
        return
    text = as_text(value) or ""
    if shape is Shape.CODE:
        yield from (f"`{escape(text)}`", f"`` {escape(text)} ``")
    plain = escape(text)
    yield plain.replace("\n", "\n  ")
    yield "\n  " + plain.replace("\n", "\n  ")
    yield re.sub(r"(?<=[^\n])\n(?!\n|\s*(?:[-*+|]|\d+\.) )", "\\\\\n", plain).replace("\n", "\n  ")
    yield escape(text, _STRUCTURE)
    yield escape(text, _EVERYTHING)


def _reads_back(text: str, name: str, value: Any, style: Style) -> bool:
    """Between two other fields, so that it is seen to swallow neither."""
    before, after = (style.label.format(label=label) + "x\n" for label in _neighbours(name))
    read = _read(f"## C1: t\n{before}{text}{after}")
    return read is not None and not read.body and read.fields.get(name) == value and len(read.fields) == 3


def _neighbours(name: str) -> list[str]:
    return [label for label in ("Bounds", "Taste", "Rationale") if label.lower() != name][:2]


def _read(text: str) -> Entry | None:
    chunks = read_chunks(File(CLAIMS, text.encode()))
    faultless = all(found.code == "unclear-reference" for found in chunks[0].diagnostics)
    alone = len(chunks) == 1 and len(chunks[0].entries) == 1 and not chunks[0].entries[0].comments
    return chunks[0].entries[0] if faultless and alone else None
