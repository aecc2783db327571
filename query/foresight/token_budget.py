"""Fits the sections of a brief into a number of tokens.

Sections take turns, each in proportion to its share, so that what one leaves goes to the rest. Every
line is first admitted in its shortest form, and only then are lines lengthened.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from epistemic.model.text import shortened

BYTES_PER_TOKEN = 4
"""Bytes of UTF-8, so that scripts which take more tokens for each character count for more."""

_READABLE = 100
_SHORTEST = 24  # a line that must be cut to less says nothing


class Line(NamedTuple):
    text: str
    least: int
    most: int
    """With `least`, how many of its characters to show."""
    ids: tuple[str, ...] = ()
    order: tuple[object, ...] = ()
    """Where it stands among those that are shown."""
    headline: str = ""
    """A complete short form, to show in place of a cut one."""
    aside: bool = False
    """It is a note about the section, and is not counted among its lines."""

    def cut(self, room: int) -> str:
        return (room == self.least and self.headline) or shortened(self.text, room, at_word=True)


@dataclass
class Section:
    name: str
    share: float
    lines: Sequence[Line]
    """Those that matter most come first."""
    ask: str = ""
    """A query for what is left out."""
    total: int = 0
    """How many lines there would be, if more than were read."""
    rooms: list[int] = field(default_factory=list)
    """The length of each line that is shown."""

    def shown(self) -> list[tuple[Line, str]]:
        cut = [(line, line.cut(room)) for line, room in zip(self.lines, self.rooms, strict=False)]
        return sorted(cut, key=lambda pair: pair[0].order)

    def heading(self, count: int) -> str:
        total = self.total or sum(not line.aside for line in self.lines)
        count -= sum(line.aside for line in self.lines[:count])
        ask = f"; ask: {self.ask}" * bool(self.ask)
        return f"## {self.name}" + f" ({count} of {total:,}{ask})" * (count < total)


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))


def clipped(text: str, size: int) -> str:
    """At most that many bytes."""
    room = min(len(text), size)
    while size_of(cut := shortened(text, room, at_word=True)) > size:
        if room <= 1:
            return ""
        room = min(room - 1, room * size // size_of(cut))
    return cut


def fit(sections: Sequence[Section], size: int) -> tuple[str, list[str]]:
    """The text, of at most `size` bytes, and the ids of the entries in it."""
    sections = [section for section in sections if section.lines]
    _fill(sections, size)
    if not all(section.rooms for section in sections):
        _fill(sections, size - min(size_of(_left_out_note(sections)) + 1, size // 4))
        if not sections[0].rooms:  # the first section matters more than the note on what is missing
            _fill(sections, size)
    absent = [section for section in sections if not section.rooms]
    lines: list[str] = []
    ids: list[str] = []
    for section in sections:
        if shown := section.shown():
            lines += [section.heading(len(shown)), *(text for _, text in shown)]
            ids += [id for line, text in shown for id in line.ids if id.rpartition(":")[2] in text]
    text = "\n".join(lines)
    if absent and (note := clipped(_left_out_note(absent), size - size_of(text) - bool(text))):
        text = f"{text}\n{note}".lstrip()
    return text, list(dict.fromkeys(ids))


def _left_out_note(sections: Sequence[Section]) -> str:
    return f"Left out: {'; '.join(section.name.lower() for section in sections)}."


def _fill(sections: Sequence[Section], size: int) -> None:
    spent = [0] * len(sections)
    for section in sections:
        section.rooms = []
    for steps in (_shortest_forms, _longer_forms):
        queues = {
            at: steps(section, int(size * section.share / sum(other.share for other in sections)))
            for at, section in enumerate(sections)
        }
        while queues:
            at = min(queues, key=lambda at: spent[at] / sections[at].share)
            step = next(queues[at], None)
            cost = _take(sections[at], *step, size - sum(spent)) if step else None
            if cost is None:
                del queues[at]
            spent[at] += cost or 0


def _shortest_forms(section: Section, due: int) -> Iterator[tuple[int, int]]:
    """In a small budget, no line starts out longer than its whole section's share."""
    return ((number, min(line.least, max(due, _READABLE))) for number, line in enumerate(section.lines))


def _longer_forms(section: Section, _due: int) -> Iterator[tuple[int, int]]:
    """Every line grows by a part before any grows by more."""
    for part in (0, 0.25, 0.5, 1):
        for number, line in enumerate(section.lines[: len(section.rooms)]):
            yield number, line.least + int(part * (line.most - line.least))


def _take(section: Section, number: int, room: int, left: int) -> int | None:
    """Gives a line that room, and returns the cost; None if it can't be had. A first line is cut to fit."""
    line = section.lines[number]
    if number < len(section.rooms):
        overhead = -size_of(line.cut(section.rooms[number]))
    else:
        before = size_of(section.heading(number)) if number else -1
        overhead = size_of(section.heading(number + 1)) - before + 1
    while not section.rooms and room > _SHORTEST and overhead + size_of(line.cut(room)) > left:
        room -= 1
    if (cost := overhead + size_of(line.cut(room))) > left:
        return None
    section.rooms[number : number + 1] = [room]
    return cost
