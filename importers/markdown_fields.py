"""The labelled fields of one markdown entry, in every style that people label them."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from epistemic.importers.markdown_outline import Outline
from epistemic.importers.markdown_tables import is_rule
from epistemic.model.fields import Field, Shape, field_name, labelled_field

_COLON = "[:：]"
_EMOJI = r"(?:[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?\s*)?"
_LEAD = rf"(?P<indent>[\s>]*+)(?P<bullet>[-*+•–]\s++|-(?=\*\*)|\d+[.)]\s++)?{_EMOJI}"
_QUALIFIER = r"(?:\s?[(（](?P<qualifier>[^()（）]{1,60})[)）])?"
_BOLD = re.compile(
    rf"""{_LEAD} (?:\*\*\*?|__|<b>|<strong>)
    (?P<label>[^*:：]{{1,60}}?) \s?(?P<inner>[:：.]?)\s? (?:\*\*\*?|__|</b>|</strong>)
    {_QUALIFIER} \s*+ (?P<outer>{_COLON}|[—–=-](?=\s+\S))? \s*""",
    re.VERBOSE,
)
_PLAIN = re.compile(
    rf"""{_LEAD} [*_`]{{0,2}} (?P<label>[^\W\d][\w /-]{{0,40}}?) [*_`]? {_QUALIFIER}
    \s? {_COLON}(?!//) (?:[*_](?=\s|$))? \s*""",
    re.VERBOSE,
)
_DASHED = re.compile(rf"{_LEAD}(?(bullet)|(?!))(?P<label>[A-Z][\w ]{{0,30}}?) [—–] ")
_SUBHEADING = re.compile(rf"#{{2,6}}\s++\**(?P<label>[^*:：]{{1,40}})\**(?:{_COLON}[*\s]*|\s*$)")
_TABLE_ROW = re.compile(r"\|\s*+(?P<bold>\**)(?P<label>[^*|:]{1,40})[*:\s]*+\|(?=[^|]*\|\s*$)\s*")
_USUAL = re.compile(r"(?:- )?\*\*[\w ]{1,40}(?:\*\*:|:\*\*) (?=\S)")

_INLINE_BOLD = re.compile(
    rf"(?:[\s|·•;]|(?<=[。；]))\*\*(?P<label>[^*:：]{{1,40}})(?:[:：.]\*\*|\*\*\s?{_COLON})\s*"
)
_INLINE_PLAIN = re.compile(rf"(?:[.;|·•,]\s|[。；，]|\s\s)(?P<label>[^\W\d][\w ]{{0,24}}?){_COLON}\s*")
_MOST_ON_A_LINE = 30

_RULE = re.compile(r"\s*([-*_])(\s*\1){2,}\s*")
_BLOCK = re.compile(r"\s*([-*+•]\s|\d+[.)]\s|\||>|#|```|~~~)")
_MID_SENTENCE = re.compile(
    r"""(?: [,，、(（—–] | \b(?: an?|the|and|or|but|not|of|to|in|on|by|for|from|with|as|is|are|was|were|be
                              | that|than|called|namely|because|its|their|mas|de|que|um|uma ) )$""",
    re.VERBOSE,
)
_LINE_BREAK = re.compile(r"<br ?/?>$")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")  # scripts that wrap anywhere
_ESCAPE = re.compile(r"&#(\d{1,5});")

_BRIEF = frozenset({Shape.WORD, Shape.IDS, Shape.WORDS})
_SHORT = _BRIEF | {Shape.CODE}


class Label(NamedTuple):
    text: str
    known: Field | None
    style: str
    """`bold`, `plain`, `heading` or `table`; `paragraph` for a statement that has no label."""
    indent: int
    bulleted: bool
    end: int
    """The column at which the value starts."""
    qualifier: str | None = None


@dataclass(slots=True)
class ParsedField:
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
        if text.endswith((">", "\\", "*")):
            text = self._without_closing_markup(text)
        return f"{text} ({self.label.qualifier})" if self.label.qualifier else text

    def _without_closing_markup(self, text: str) -> str:
        text = _LINE_BREAK.sub("", text)
        if self.shape in _BRIEF:
            text = text.removesuffix("\\")
        if self.label.style == "plain" and text.count("**") == 1:  # `**Status: supported**`
            text = text.removesuffix("**")
        return text.rstrip()


def unescape(text: str) -> str:
    """`&#42;` is how a value holds a character that would otherwise be taken for structure."""
    return _ESCAPE.sub(_character, text) if "&#" in text else text


def _character(match: re.Match[str]) -> str:
    code = int(match[1])
    return match[0] if code == 0 or 0xD800 <= code <= 0xDFFF else chr(code)


def read_fields(outline: Outline, start: int, stop: int, kind: str) -> tuple[list[ParsedField], list[int]]:
    """The fields within these lines of an entry of this kind, and the lines that stand in none."""
    fields: list[ParsedField] = []
    prose: list[int] = []
    current: ParsedField | None = None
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
        label = None if fenced else label_of(line)
        is_official = label and label.known and label.style == "bold" and label.bulleted and not label.indent
        if label and not is_official:
            is_wrapped = (
                not gap and index > start and _is_wrapped_text(label, current, outline.lines[index - 1])
            )
            label = None if is_wrapped or _is_table_header(label, outline.lines, index) else label
        if label and (
            is_official
            or (_starts_field(label, current, gap) and not _is_nested_repeat(label, current, fields))
        ):
            value = line[label.end :].rstrip(" |") if label.style == "table" else line[label.end :]
            fields.append(ParsedField(label, index, index, [value]))
            current = _split_shared_line(fields)
        elif current and (
            (fenced and len(current.lines) - 1 in current.fenced) or _continues(current, line, gap)
        ):
            current.lines += [""] * gap + [line]
            current.last = index
            if fenced:
                current.fenced.add(len(current.lines) - 1)
            elif not label and not _BLOCK.match(line):
                current = _split_shared_line(fields)
        else:
            current = None
            prose.append(index)
        gap = False
    if kind == "claim" and all(found.name != "statement" for found in fields):
        return _with_paragraph_as_statement(outline, fields, prose)
    return fields, prose


def _with_paragraph_as_statement(
    outline: Outline, fields: list[ParsedField], prose: list[int]
) -> tuple[list[ParsedField], list[int]]:
    """A claim with no Statement states itself in its first paragraph, unless that is under a subheading.

    A body that we write for such a claim starts with an escape, and stays a body.
    """
    paragraph: list[int] = []
    for index in prose:
        line = outline.lines[index]
        is_text = bool(line.strip()) and index not in outline.fenced and not _BLOCK.match(line)
        is_text = is_text and not _RULE.fullmatch(line) and not line.startswith("![")
        is_body = not paragraph and _ESCAPE.match(line)
        if is_body or line.startswith("#") or (paragraph and not (is_text and index == paragraph[-1] + 1)):
            break
        if is_text and (paragraph or not line[0].isspace()):
            paragraph.append(index)
    if not paragraph:
        return fields, prose
    first, last = paragraph[0], paragraph[-1]
    label = Label("Statement", labelled_field("statement"), "paragraph", 0, False, 0)
    statement = ParsedField(label, first, last, outline.lines[first : last + 1])
    in_order = sorted([statement, *fields], key=lambda found: found.first)
    return in_order, [index for index in prose if not first <= index <= last]


def label_of(line: str) -> Label | None:
    """The label that this line starts with, if it looks like one."""
    usual = _USUAL.match(line)
    return _usual_label(usual[0]) if usual else _any_label(line)


@lru_cache(maxsize=1024)
def _usual_label(start: str) -> Label | None:
    return _any_label(f"{start}value")


def _any_label(line: str) -> Label | None:
    if match := _BOLD.match(line):
        label = _label(match, "bold")
        mark = match["inner"] + (match["outer"] or "")
        if not label.known:
            return label if re.search(_COLON, mark) and _could_name_a_field(match) else None
        # Without a colon, `**Evidence** shows that…` is a sentence.
        unmistakable = mark or match.end() == len(line) or label.bulleted or label.known.shape in _SHORT
        return label if unmistakable else None
    if match := _PLAIN.match(line):
        label = _label(match, "plain")
        return label if label.known or (_could_name_a_field(match) and not label.text.islower()) else None
    for pattern, style in ((_DASHED, "plain"), (_SUBHEADING, "heading"), (_TABLE_ROW, "table")):
        if (match := pattern.match(line)) and (label := _label(match, style)).known:
            return label
    return None


def _is_table_header(label: Label, lines: list[str], index: int) -> bool:
    """`| **Status** | refuted |` is none, even above the rule: a table of fields needs some row on top."""
    if label.style != "table" or index + 1 == len(lines) or not is_rule(lines[index + 1]):
        return False
    name, value = lines[index][: label.end], lines[index][label.end :].rstrip(" |")
    return "**" not in name or labelled_field(value) is not None


def _label(match: re.Match[str], style: str) -> Label:
    groups = match.groupdict()
    text, qualifier = match["label"].strip(), groups.get("qualifier")
    known = labelled_field(text)
    if not known and (qualified := re.fullmatch(r"(.+?)\s*[(（](.+)[)）]", text)):
        known = labelled_field(qualified[1]) or labelled_field(qualified[2])
        qualifier = qualified[2] if known else qualifier
    if qualifier and (labelled_field(qualifier) or qualifier in ("s", "ies")):  # a translation, or a plural
        qualifier = None
    indent = len(groups.get("indent", "").expandtabs(4))
    return Label(text, known, style, indent, bool(groups.get("bullet")), match.end(), qualifier)


def _could_name_a_field(match: re.Match[str]) -> bool:
    words = field_name(match["label"]).split("_")
    numbered = (match["bullet"] or "")[:1].isdigit()
    return words != [""] and len(words) <= 4 and not numbered and not match["qualifier"]


def _is_wrapped_text(label: Label, current: ParsedField | None, line_above: str) -> bool:
    """Whether bold words and a colon open this line only because a sentence was wrapped there."""
    if label.style != "bold" or label.bulleted or (current and current.shape is not Shape.TEXT):
        return False
    above = line_above.rstrip()
    mid_sentence = _MID_SENTENCE.search(above[-12:]) is not None
    lower_case = label.text[0].islower() and not (current and current.label.text[0].islower())
    if label.known:
        return lower_case and mid_sentence
    in_paragraph = above[-1:].isalnum() and not above.startswith("#")
    if mid_sentence or (lower_case and (current or in_paragraph)):
        return True
    # Among bulleted fields, a line with no bullet is no field unless the sentence above it has ended.
    return current is not None and current.label.bulleted and above[-1:].isalnum()


def _starts_field(label: Label, current: ParsedField | None, gap: bool) -> bool:
    """Whether a line that looks labelled starts a field, or is part of the current one's value."""
    if current is None:
        return bool(label.known) or label.style == "bold" or (label.bulleted and not label.indent)
    above = current.label
    if label.known and label.style == "bold" and not label.indent:
        return True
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


def _is_nested_repeat(label: Label, current: ParsedField | None, fields: list[ParsedField]) -> bool:
    """A `Status` indented under `Proof` is the proof's, where the entry has one already."""
    nested = current is not None and label.indent > current.label.indent + 1
    return nested and any(found.label.known is label.known for found in fields[:_MOST_ON_A_LINE])


def _continues(current: ParsedField, line: str, gap: bool) -> bool:
    if (
        _RULE.fullmatch(line)
        or (line.startswith("#") and re.match(r"#+\s", line))
        or current.label.style == "table"
    ):
        return False
    indented = len(line) - len(line.lstrip()) > current.label.indent
    if indented or not (current.lines[0] or current.lines[-1]):
        return True
    if current.label.bulleted:
        listing = not current.lines[0].strip()
        return listing if _BLOCK.match(line) and line[0] != "|" else not gap
    if not gap:
        return True
    return current.shape not in _SHORT and (bool(current.label.known) or _BLOCK.match(line) is not None)


def _split_shared_line(fields: list[ParsedField]) -> ParsedField:
    """`**Status:** supported. Provenance: user` is two fields. Splits them, and returns the last."""
    most = len(fields) + _MOST_ON_A_LINE
    while len(fields) < most:
        current = fields[-1]
        value = current.lines[-1]
        match = _next_label(current, value) if ":" in value or "：" in value or "**" in value else None
        if not match:
            break
        column = current.label.end if len(current.lines) == 1 else 0
        current.lines[-1] = value[: match.start()].rstrip(" \t|·•;,")
        current.stop = column + len(current.lines[-1])
        text, end = match["label"], column + match.end()
        label = current.label._replace(text=text, known=labelled_field(text), end=end, qualifier=None)
        fields.append(ParsedField(label, current.last, current.last, [value[match.end() :]]))
    return fields[-1]


def _next_label(current: ParsedField, value: str) -> re.Match[str] | None:
    """The next label on the same line. Within prose it must be bold; after a word or list it need not."""
    brief = current.shape in _BRIEF
    found = []
    for pattern in (_INLINE_BOLD, _INLINE_PLAIN) if brief else (_INLINE_BOLD,):
        for match in islice(pattern.finditer(value), _MOST_ON_A_LINE):
            before = value[: match.start()]
            set_off = brief and pattern is _INLINE_BOLD and before.rstrip().endswith(("|", "·", "•"))
            if (labelled_field(match["label"]) or set_off) and not _leaves_open(before):
                found.append(match)
                break
    return min(found, key=lambda match: match.start(), default=None)


def _leaves_open(text: str) -> bool:
    return text.count("(") > text.count(")") or text.count("«") > text.count("»") or text.count("`") % 2 == 1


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
            text += ["" if _UNSPACED.match(before[-1] + line.lstrip()[0]) else " ", line.strip()]
    return "".join(text).strip()
