"""Renders entries and fields as markdown, escaped just enough to read back the same."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from epistemic.importers.ara_file import read_chunks
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import FAULTS
from epistemic.model.entities import Entry
from epistemic.model.fields import MARKDOWN_FIELDS, Shape, as_text
from epistemic.model.ids import slug
from epistemic.model.kinds import CLAIMS, KINDS
from epistemic.model.text import one_line

BUILDS_ON = "Builds on"
_FIELDS = {field.name: field for field in MARKDOWN_FIELDS}
# The official labels that depend on the kind of entry, or that no known field has.
_LABELS_BY_KIND = {
    "claim": {"falsification": "Falsification criteria"},
    "concept": {"conditions": "Boundary conditions"},
    "experiment": {"proof": "Evidence"},
    "problem": {"proof": "Evidence"},
    "related_work": {"doi": "DOI"},
}
_HARMLESS = re.compile(r"[^\W_][^\x00-\x1f<&*|:：\\`\ufeff]*(?<!\s)")
_HARMLESS_TITLE = re.compile(r"[A-Za-z][\w ,]*(?<!\s)")

# What is escaped. Each is tried only if the one before it does not read back the same.
_UNSAFE = r"[\x01-\x08\x0b-\x1f\ufeff]|&(?=#\d)|<(?=!--)"
_STRUCTURE = rf"{_UNSAFE}|\n|^\s|\s$|\*(?=\*)|[:：|]|\\$|^[`~]"
_EVERYTHING = rf"{_STRUCTURE}|[!-,/;-@\[-`{{-~«»，；、。—–]|^\S|\.$"
_LINE_STARTS = rf"(?m){_UNSAFE}|^[^\w\n]|[:：]"
_FIRST_LETTER = rf"{_UNSAFE}|^\S"
_WRAP = re.compile(r"(?<=[^\n])\n(?!\n| *(?:[-*+|]|\d+\.) )")  # a line break that a reader would join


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
    """Writes each match as a character reference: no parser takes it for markup, and viewers show it."""
    return re.sub(pattern, _reference, text)


def _reference(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"&#{code:02};" if code <= 0xFFFF else match[0]  # no markup lies above U+FFFF


def official_style(kind: str) -> Style:
    return Style(heading="### {id}: {title}") if kind == "problem" else OFFICIAL


def label_of(name: str, kind: str = "") -> str:
    """The official label of a field, on an entry of this kind."""
    if own := _LABELS_BY_KIND.get(kind, {}).get(name):
        return own
    return _FIELDS[name].label if name in _FIELDS else name.replace("_", " ").capitalize()


def in_official_order(fields: dict[str, Any]) -> list[str]:
    closing = [name for name in ("depends_on", "tags", "last_revised", "taste") if name in fields]
    known = [name for name in _FIELDS if name in fields and name not in closing]
    return known + [name for name in fields if name not in _FIELDS] + closing


def field_text(name: str, value: Any, prefix: str, style: Style = OFFICIAL) -> str | None:
    """The lines of one field after this label, in the plainest spelling that reads back the same.

    None if no spelling does, as for a name that can't be a label.
    """
    is_prose = name in _FIELDS and _FIELDS[name].shape is Shape.TEXT and isinstance(value, str)
    if is_prose and prefix.endswith(" ") and _HARMLESS.fullmatch(value):
        return f"{prefix}{value}\n"
    for spelling in _spellings(name, value, style):
        text = "\n".join(line.rstrip(" ") for line in f"{prefix}{spelling}".split("\n")) + "\n"
        if _reads_back(text, name, value, style):
            return text
    return None


def entry_text(entry: Entry, style: Style | None = None, labels: dict[str, str] | None = None) -> str:
    """`labels` holds the file's own word for a field, where that is not the official one."""
    style, fields = style or official_style(entry.kind), []
    for name, official, value in _labelled_values(entry):
        label = (labels or {}).get(name) or official
        label = official if BUILDS_ON.lower() in (official.lower(), label.lower()) else label
        own = field_text(name, value, style.label.format(label=label), style)
        fields.append(own or field_text(name, value, OFFICIAL.label.format(label=official)) or "")
    text = heading_text(entry, style) + "\n" * style.below_heading
    if entry.body:
        text += _body_text(entry) + "\n" * bool(fields)
    return text + ("\n" if style.spaced else "").join(fields) + _comments_text(entry)


def _labelled_values(entry: Entry) -> Iterator[tuple[str, str, Any]]:
    """Each field's name, official label and value, in the official order."""
    for name in in_official_order(entry.fields):
        value, label = entry.fields[name], label_of(name, entry.kind)
        if name == "depends_on" and (foreign := foreign_premises(value)):
            yield name, label, [id for id in value if id not in foreign]
            value, label = foreign, BUILDS_ON
        yield name, label, value


def foreign_premises(value: Any) -> list[str]:
    """Under Dependencies, the official tools would take `other:C05` for this ARA's own C05."""
    return [id for id in value if ":" in id] if isinstance(value, list) else []


def heading_text(entry: Entry, style: Style) -> str:
    """An id that the reader would derive from the title is not written."""
    named = entry.id != slug(entry.title)
    template = style.heading if named else f"{style.heading.split()[0]} {{title}}"
    for pattern in (_UNSAFE, _FIRST_LETTER, _STRUCTURE, _EVERYTHING):
        heading = template.format(id=entry.id, title=escape(entry.title, pattern)).rstrip(" ") + "\n"
        if (named and _HARMLESS_TITLE.fullmatch(entry.title)) or _heading_reads_back(heading, entry):
            break
    return heading


def section_text(entry: Entry, level: int) -> str:
    heading = f"{'#' * level} {escape(entry.title)}\n\n" if entry.title else ""
    body = f"{escape(entry.body, '&(?=#[0-9])')}\n" if entry.body else ""
    return f"{heading}{body}{_comments_text(entry)}".rstrip("\n") + "\n"


def _comments_text(entry: Entry) -> str:
    comments = (one_line(comment).replace("-->", "-- >") for comment in entry.comments)
    return "".join(f"<!-- {comment} -->\n" for comment in comments)


def _heading_reads_back(heading: str, entry: Entry) -> bool:
    """Whether this heading gives the entry's id and title, and no status that it lacks."""
    home = KINDS[entry.kind].home if entry.kind in KINDS else f"logic/{entry.kind}.md"
    fields = {"statement": "x", "rationale": "x"}
    read = _read(f"{heading}- **Statement**: x\n- **Rationale**: x\n", home)
    if read is None or (read.id, read.title, read.body) != (entry.id, entry.title or "x", ""):
        return False
    return read.fields == fields or "status" in entry.fields


def _body_text(entry: Entry) -> str:
    for pattern in (_UNSAFE, _LINE_STARTS, _EVERYTHING):
        body = escape(entry.body, pattern)
        reads = (_read(f"## C1: t\n{gap}{body}\n\n- **Statement**: end\n") for gap in ("", "\n"))
        if all(read and (read.body, read.fields) == (entry.body, {"statement": "end"}) for read in reads):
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
    yield _WRAP.sub("\\\\\n", plain).replace("\n", "\n  ")
    yield escape(text, _STRUCTURE)
    yield escape(text, _EVERYTHING)


def _reads_back(text: str, name: str, value: Any, style: Style) -> bool:
    """Whether the field reads back with this value between two other fields, and swallows neither."""
    before, after = (style.label.format(label=label) + "x\n" for label in _neighbours(name))
    read = _read(f"## C1: t\n{before}{text}{after}")
    return read is not None and not read.body and read.fields.get(name) == value and len(read.fields) == 3


def _neighbours(name: str) -> list[str]:
    return [label for label in ("Bounds", "Taste", "Rationale") if label.lower() != name][:2]


def _read(text: str, path: str = CLAIMS) -> Entry | None:
    """The entry in this text, if the text reads as exactly one entry with no fault and no comment."""
    chunks = read_chunks(File(path, text.encode()))
    faultless = not any(found.code in FAULTS for found in chunks[0].diagnostics)
    alone = len(chunks) == 1 and len(chunks[0].entries) == 1 and not chunks[0].entries[0].comments
    return chunks[0].entries[0] if faultless and alone else None
