"""The labelled fields of one markdown entry, in every style that people label them."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from epistemic.importers.markdown_outline import Outline
from epistemic.model.fields import MARKDOWN_LABELS, Field, Shape, field_name

_LEAD = r"(?P<indent>[\s>]*)(?P<bullet>[-*+•–]\s+|\d+[.)]\s+)?"
_QUALIFIER = r"(?:\s*[(（](?P<qualifier>[^()（）]{1,60})[)）])?"
_BOLD = re.compile(
    _LEAD + r"(\*\*|__)(?P<label>[^*:：]{1,60}?)\s*(?P<inner>[:：.]?)\s*\3" + _QUALIFIER
    + r"\s*(?P<outer>[:：]|[—–-](?=\s+\S))?\s*"
)  # fmt: skip
_PLAIN = re.compile(
    _LEAD + r"[*_`]{0,2}(?P<label>[^\W\d][\w -]{0,40}?)[*_`]?" + _QUALIFIER + r"\s*[:：](?!//)[*_]?\s*"
)
_SUBHEADING = re.compile(r"(?P<indent>)(?P<bullet>)#{2,6}\s+\**(?P<label>[^*:：]{1,40})[*:：\s]*$")
_TABLE_ROW = re.compile(r"(?P<indent>)(?P<bullet>)\|\s*\**(?P<label>[^*|:]{1,40})[*:\s]*\|(?=[^|]*\|\s*$)\s*")
_INLINE_BOLD = re.compile(r"[\s|·•;]\s*\*\*([^*:：]{1,40})(?:[:：]\*\*|\*\*\s*[:：])\s*")
_INLINE_PLAIN = re.compile(r"(?:[.;|·•,]\s+|[。；，]|\s\s)([^\W\d][\w ]{0,24}?)[:：]\s*")
_RULE = re.compile(r"\s*([-*_])(\s*\1){2,}\s*")
_BLOCK = re.compile(r"\s*([-*+•]\s|\d+[.)]\s|\||>|#|```|~~~)")
_ESCAPE = re.compile(r"&#(\d{1,5});")
_SHORT = (Shape.WORD, Shape.IDS, Shape.WORDS, Shape.CODE)


class Label(NamedTuple):
    text: str
    known: Field | None
    style: str
    """`bold`, `plain`, `heading` or `table`."""
    indent: int
    bulleted: bool
    end: int
    """The column at which the value starts."""
    qualifier: str | None = None


@dataclass
class Labelled:
    """A field as it stands in the file."""

    label: Label
    first: int
    last: int
    lines: list[str]
    fenced: set[int] = field(default_factory=set)
    """Which of `lines` are code."""
    stop: int | None = None
    """The column at which it ends, if another field shares its line."""

    @property
    def name(self) -> str:
        return self.label.known.name if self.label.known else field_name(self.label.text)

    @property
    def shape(self) -> Shape:
        return self.label.known.shape if self.label.known else Shape.TEXT

    @property
    def text(self) -> str:
        """Its value with wrapped lines joined. Escapes are still in it."""
        text = self.lines[0].strip() if len(self.lines) == 1 else _unwrap(self.lines, self.fenced)
        return f"{text} ({self.label.qualifier})" if self.label.qualifier else text


def unescape(text: str) -> str:
    """`&#42;` is how a value holds a character that would otherwise be taken for structure."""
    return _ESCAPE.sub(_character, text) if "&#" in text else text


def _character(match: re.Match[str]) -> str:
    code = int(match[1])
    return match[0] if code == 0 or 0xD800 <= code <= 0xDFFF else chr(code)


def read_fields(outline: Outline, start: int, stop: int) -> tuple[list[Labelled], list[int]]:
    """The fields within these lines, and the lines that stand in none."""
    fields: list[Labelled] = []
    prose: list[int] = []
    current: Labelled | None = None
    gap = False
    for index in range(start, stop):
        line = outline.lines[index]
        if index in outline.hidden:
            continue
        fenced = index in outline.fenced
        if not fenced and not line.strip():
            gap = True
            prose.append(index)
            continue
        if not fenced and (label := label_of(line)) and _starts_field(label, current, gap):
            value = line[label.end :].rstrip(" |") if label.style == "table" else line[label.end :]
            fields.append(Labelled(label, index, index, [value]))
            current = _split_shared_line(fields)
        elif current and (
            (len(current.lines) - 1 in current.fenced and fenced) or _continues(current, line, gap)
        ):
            current.lines += [""] * gap + [line]
            current.last = index
            if fenced:
                current.fenced.add(len(current.lines) - 1)
            elif current.shape in _SHORT:
                current = _split_shared_line(fields)
        else:
            current = None
            prose.append(index)
        gap = False
    return fields, prose


def label_of(line: str) -> Label | None:
    if match := _BOLD.match(line):
        label = _label(match, "bold")
        mark = match["inner"] + (match["outer"] or "")
        if label.known:
            return label if mark or match.end() == len(line) or label.known.shape in _SHORT else None
        return label if re.search("[:：]", mark) and _could_name_a_field(match) else None
    if match := _PLAIN.match(line):
        label = _label(match, "plain")
        return label if label.known or (_could_name_a_field(match) and not label.text.islower()) else None
    for pattern, style in ((_SUBHEADING, "heading"), (_TABLE_ROW, "table")):
        if (match := pattern.match(line)) and (label := _label(match, style)).known:
            return label
    return None


def _label(match: re.Match[str], style: str) -> Label:
    text, qualifier = match["label"].strip(), match.groupdict().get("qualifier")
    known = MARKDOWN_LABELS.get(field_name(text))
    if not known and (qualified := re.fullmatch(r"(.+?)\s*[(（](.+)[)）]", text)):
        known = MARKDOWN_LABELS.get(field_name(qualified[1])) or MARKDOWN_LABELS.get(field_name(qualified[2]))
        translated = field_name(qualified[2]) in MARKDOWN_LABELS
        qualifier = qualified[2] if known and not translated else qualifier
    indent = len(match["indent"].expandtabs(4))
    return Label(text, known, style, indent, bool(match["bullet"]), match.end(), qualifier)


def _could_name_a_field(match: re.Match[str]) -> bool:
    words = field_name(match["label"]).split("_")
    numbered = (match["bullet"] or "")[:1].isdigit()
    return words != [""] and len(words) <= 4 and not numbered and not match["qualifier"]


def _starts_field(label: Label, current: Labelled | None, gap: bool) -> bool:
    """Whether a line that looks labelled starts a field, or is part of the current one's value."""
    if current is None:
        return bool(label.known) or label.style == "bold"
    above = current.label
    short = label.known is not None and label.known.shape in _SHORT
    if label.style in ("heading", "table"):
        return label.style == "heading" or above.style == "table" or short
    if label.indent > above.indent + 1:
        return short and (label.style == "bold" or (label.bulleted and above.style == "plain"))
    if label.style == "bold":
        return bool(label.known) or above.bulleted or not label.bulleted
    alike = label.bulleted == above.bulleted
    if above.style == "plain":
        return bool(label.known) or alike
    capital = not label.text.islower()
    return (short and capital) or bool(label.known and alike and (label.bulleted or (capital and gap)))


def _continues(current: Labelled, line: str, gap: bool) -> bool:
    if (
        _RULE.fullmatch(line)
        or (line.startswith("#") and re.match(r"#+\s", line))
        or current.label.style == "table"
    ):
        return False
    indented = len(line) - len(line.lstrip()) > current.label.indent
    if indented or not any(current.lines):
        return True
    if current.label.bulleted:
        listing = not current.lines[0].strip()
        return listing if _BLOCK.match(line) and line[0] != "|" else not gap
    if not gap:
        return True
    return current.shape not in _SHORT and (bool(current.label.known) or _BLOCK.match(line) is not None)


def _split_shared_line(fields: list[Labelled]) -> Labelled:
    """`**Status:** supported. Provenance: user` is two fields. Gives the last."""
    while True:
        current = fields[-1]
        value = current.lines[-1]
        if ":" not in value and "：" not in value:
            return current
        patterns = (_INLINE_BOLD, _INLINE_PLAIN) if current.shape in _SHORT[:3] else (_INLINE_BOLD,)
        matches = (m for pattern in patterns for m in pattern.finditer(value) if _stands_free(m, value))
        match = min(matches, key=lambda m: m.start(), default=None)
        if not match:
            return current
        column = current.label.end if len(current.lines) == 1 else 0
        current.lines[-1] = value[: match.start()].rstrip(" \t|·•;,")
        current.stop = column + len(current.lines[-1])
        known = MARKDOWN_LABELS[field_name(match[1])]
        label = current.label._replace(text=match[1], known=known, end=column + match.end(), qualifier=None)
        fields.append(Labelled(label, current.last, current.last, [value[match.end() :]]))


def _stands_free(match: re.Match[str], value: str) -> bool:
    if field_name(match[1]) not in MARKDOWN_LABELS:
        return False
    before = value[: match.start()]
    enclosed = (
        before.count("(") > before.count(")")
        or before.count("«") > before.count("»")
        or before.count("`") % 2
    )
    return not enclosed


def _unwrap(lines: list[str], fenced: set[int]) -> str:
    margin = min((len(line) - len(line.lstrip()) for line in lines[1:] if line.strip()), default=0)
    text = [lines[0].strip()]
    for number, line in enumerate(lines[1:], 1):
        before = text[-1]
        if number in fenced:
            text += ["\n", line[margin:]]
        elif before.endswith("\\") and not before.endswith("\\\\") and line.strip():
            text[-1:] = [before[:-1], "\n", line[margin:].rstrip()]
        elif (
            not before or not line.strip() or _BLOCK.match(line) or before[-1] == "|" or number - 1 in fenced
        ):
            text += ["\n", line[margin:].rstrip()]
        else:
            text += [" ", line.strip()]
    return "".join(text).strip()
