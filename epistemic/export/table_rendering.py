"""Rows as text: an aligned table, CSV or markdown. Whatever a cell holds stays text."""

import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from epistemic.model.answer import Row
from epistemic.model.fields import as_text
from epistemic.model.text import one_line

Paint: TypeAlias = Callable[[str, str], str]
"""Takes text and what it means (`heading`, `aside`, `id`, or a status), and may colour it."""

# Control characters, line separators, lone surrogates, and the marks that reorder a line.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_GAP = "  "
_NARROWEST_TITLE = 24
_WIDEST_FIELD = 32  # in a terminal that is too narrow, a longer field goes beneath its row
_WIDEST_PADDING = 80  # where nothing is cut, one long cell does not widen every row
_PAINTED_BY_VALUE = ("status", "standing", "verdict", "applies", "severity")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
_MARKUP = re.compile(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])")


def unpainted(text: str, _meaning: str) -> str:
    return text


def plain(text: str) -> str:
    """The text with whatever a terminal would obey spelt out as an escape. Newlines and tabs stay."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def width_of(text: str) -> int:
    """The columns that printable text takes in a terminal."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _fitting(text: str, width: int) -> int:
    """How many of the text's characters fit in that many columns."""
    for count, character in enumerate(text):
        width -= _character_width(character)
        if width < 0:
            return count
    return len(text)


def cut(text: str, width: int) -> str:
    return text if _fitting(text, width) == len(text) else f"{text[: _fitting(text, width - 1)].rstrip()}…"


def wrap(text: str, width: int | None, indent: str = "") -> list[str]:
    """Indented lines, broken at a space where one is near. `textwrap` would miscount CJK."""
    lines = []
    for line in text.expandtabs(4).split("\n"):
        start = 0
        if width is not None:
            room = max(width - len(indent), 2)
            # Marks that take no room make a line longer than its width, so look further than that.
            while start + (count := _fitting(line[start : start + 4 * room], room)) < len(line):
                space = line.rfind(" ", start + count // 2 + 1, start + count + 1)
                lines.append(line[start : space if space > 0 else start + count])
                start = space + 1 if space > 0 else start + count
        lines.append(line[start:])
    return [f"{indent}{line}".rstrip() for line in lines]


def text_of(value: Any) -> str:
    """Any JSON value as text. Lists of words, such as ids and tags, take commas."""
    if isinstance(value, list) and all(isinstance(item, str) and " " not in item for item in value):
        return ", ".join(value)
    return as_text(value) or ""


def cell(value: Any) -> str:
    """Any JSON value on one printable line."""
    text = text_of(value)
    return text if text.isprintable() else plain(one_line(text))


def as_table(
    columns: Sequence[str], rows: Sequence[Row], *, width: int | None = None, paint: Paint = unpainted
) -> str:
    """An aligned table. With no `width`, a row is one line and nothing is cut.

    To fit a width, the title is cut, and fields that have no room go beneath their row, whole.
    """
    heading = {column: cell(column) for column in columns}
    body = [{column: cell(row.get(column)) for column in columns} for row in rows]
    natural = {column: max(width_of(row[column]) for row in (heading, *body)) for column in columns}
    if width is None:
        widths = {column: min(wanted, _WIDEST_PADDING) for column, wanted in natural.items()}
    else:
        widths = _fit(natural, width)

    def line(row: dict[str, str], meaning: str = "") -> str:
        parts = []
        for column, room in widths.items():
            text = row[column] if width is None else cut(row[column], room)
            padding = " " * (room - width_of(text))
            parts.append(paint(text, meaning or (text if column in _PAINTED_BY_VALUE else column)) + padding)
        return f" {_GAP.join(parts)}".rstrip()

    def lines() -> Iterator[str]:
        yield line(heading, "heading")
        for row in body:
            yield line(row)
            for column in columns:
                if column not in widths and row[column]:
                    yield from labelled(heading[column], row[column], width, paint, indent=" " * 6)

    return "\n".join(lines())


def labelled(label: str, text: str, width: int | None, paint: Paint, indent: str) -> list[str]:
    """`label: text`, with the lines after the first hanging further in."""
    first, *rest = wrap(f"{label}: {text}", width, f"{indent}  ")
    return [first[2:].replace(f"{label}:", paint(f"{label}:", "aside"), 1), *rest]


def _fit(natural: dict[str, int], width: int) -> dict[str, int]:
    """The columns that stay in the table, with their widths."""

    def spare(widths: dict[str, int]) -> int:
        return width - 1 - sum(widths.values()) - len(_GAP) * (len(widths) - 1)

    if spare(natural) >= 0:
        return natural
    first = next(iter(natural))
    widths = dict(natural)
    for column, most in (("title", _NARROWEST_TITLE), (first, _WIDEST_FIELD)):
        if column in widths:
            widths[column] = min(widths[column], most)
    others = [column for column in widths if column not in (first, "title")]
    for column in sorted(others, key=widths.__getitem__, reverse=True):
        if spare(widths) < 0 or widths[column] > _WIDEST_FIELD:
            del widths[column]
    for column in (first, "title"):
        if column in widths and spare(widths) > 0:
            widths[column] = min(natural[column], widths[column] + spare(widths))
    while spare(widths) < 0 and widths[widest := max(widths, key=widths.__getitem__)] > 1:
        widths[widest] -= 1
    return widths


def as_csv(columns: Sequence[str], rows: Sequence[Row]) -> str:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    import csv

    def inert(value: Any) -> str:
        text = plain(text_of(value))
        return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text

    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(inert, columns))
    writer.writerows([inert(row.get(column)) for column in columns] for row in rows)
    return out.getvalue().removesuffix("\n")


def as_markdown(columns: Sequence[str], rows: Sequence[Row]) -> str:
    """A GitHub table in which no cell is markup."""

    def line(values: Sequence[Any]) -> str:
        cells = (_MARKUP.sub(r"\\\g<0>", cell(value)) for value in values)
        return f"| {' | '.join(cells)} |"

    body = (line([row.get(column) for column in columns]) for row in rows)
    return "\n".join((line(columns), line(["---"] * len(columns)), *body))
