"""Reads around broken YAML, so that a fault costs its own field or entry and no more.

The text is cut into fields by indentation alone. Each is parsed by itself, and those that fail or
stand at an impossible depth are blanked. Nothing moves, so places in the rest stay true.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from epistemic.importers.source import Source
from epistemic.importers.yaml_values import Parsed, parse

_LINE = re.compile(r"""( *)((?:-(?: +|$))*)((?:"[^"]*"|'[^']*'|[^\s"'\[{#][^#]*?) *:(?:[ \t]|$))?(.*)""")
_NO_VALUE = re.compile(r"\s*([&!]\S*\s*)*(#.*)?")
_MOST_WARNINGS = 20


@dataclass
class _Piece:
    """A key or a list item, with the lines of its value unless that is a block collection."""

    first: int
    stop: int
    indent: int
    column: int
    """Where it starts after any dashes."""
    keyed: bool
    opens: bool

    @property
    def is_item(self) -> bool:
        return self.column > self.indent


def parse_leniently(source: Source) -> Parsed:
    parsed = parse(source.text, source)
    if parsed.fault:
        parsed = parse(_blank_faults(source), source)
    if parsed.fault:
        problem, at = parsed.fault
        source.warn("invalid-yaml", f"{problem}; nothing from here on was read.", source.line_at(at))
    for code, message, at in parsed.doubts:
        source.warn(code, message, source.line_at(at))
    return parsed


def _blank_faults(source: Source) -> str:
    lines = list(source.lines)
    faults = list(_faults(source))
    for piece, _, keep in faults:
        for number in range(piece.first, piece.stop):
            kept = lines[number][:keep] if number == piece.first else ""
            lines[number] = f"{kept}#".ljust(len(lines[number]))[: len(lines[number])]
    for piece, problem, _ in faults[:_MOST_WARNINGS]:
        first, last = piece.first + 1, piece.stop
        skipped = "this line was" if first == last else f"lines {first} to {last} were"
        hint = "Check its quotes, colons and indentation."
        source.warn("invalid-yaml", f"{problem}; {skipped} not read.", first, hint)
    if rest := faults[_MOST_WARNINGS:]:
        source.warn(
            "invalid-yaml", f"{len(rest)} more places from here on were not read.", rest[0][0].first + 1
        )
    return "\n".join(lines)


def _faults(source: Source) -> Iterator[tuple[_Piece, str, int]]:
    """Each bad piece, what is wrong, and how much of its first line may stay."""
    depths = _Depths()
    lost: _Piece | None = None
    for piece in _pieces(source.lines):
        if lost and piece.indent > lost.indent:  # these would otherwise pass for the previous entry's
            lost.stop = piece.stop
            continue
        if lost:
            yield lost, "this entry is indented unlike its neighbours", 0
            lost = None
        line = source.lines[piece.first]
        if not piece.keyed and not piece.is_item and not depths.expects_value(piece):
            yield piece, "a tab can't indent YAML" if line.lstrip(" ").startswith("\t") else "stray text", 0
        elif not depths.enter(piece):
            if piece.is_item or line.lstrip().startswith("-"):
                lost = piece
            else:
                yield piece, "this field is indented unlike its neighbours", 0
        elif fault := parse("\n".join(source.lines[piece.first : piece.stop]), source).fault:
            yield piece, fault[0], piece.column
    if lost:
        yield lost, "this entry is indented unlike its neighbours", 0


def _pieces(lines: list[str]) -> Iterator[_Piece]:
    piece: _Piece | None = None
    for number, line in enumerate(lines):
        bare = line.strip()
        if not bare or line.rstrip() in ("---", "..."):
            continue
        match = _LINE.match(line[:500])
        assert match
        indent = match.end(1)
        if piece and not piece.opens:
            own_column = piece.column if piece.keyed else piece.indent
            if indent > own_column or bare[0] in "]}":
                piece.stop = number + 1
                continue
        if bare.startswith("#"):
            continue
        if piece:
            yield piece
        piece = _Piece(
            number, number + 1, indent, match.end(2), bool(match[3]), bool(_NO_VALUE.fullmatch(match[4]))
        )
    if piece:
        yield piece


class _Depths:
    """The block collections that are open, as (column, is a list)."""

    def __init__(self) -> None:
        self._open: list[tuple[int, bool]] = []
        self._awaiting: int | None = -1

    def expects_value(self, piece: _Piece) -> bool:
        return self._awaiting is not None and piece.indent > self._awaiting >= 0

    def enter(self, piece: _Piece) -> bool:
        place = (piece.indent, piece.is_item)
        if place in self._open:
            del self._open[self._open.index(place) + 1 :]
        elif self._awaiting is not None and piece.indent + piece.is_item > self._awaiting:
            self._open.append(place)
        else:
            return False
        if piece.is_item and piece.keyed:
            self._open.append((piece.column, False))
        self._awaiting = (piece.column if piece.keyed else piece.indent) if piece.opens else None
        return True
