"""Reads around broken YAML, so that a fault costs at most its own line.

The text is cut into pieces, a key or an item each, by indentation alone. Each is parsed by itself,
and a value that is no YAML is kept as text. The pieces are then put together, each in the open
collection whose indentation is nearest to its own.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from epistemic.importers.source_text import Source
from epistemic.importers.yaml_values import MAX_NESTING, ParsedYaml, Value, keep_repeated, parse
from epistemic.model.text import one_line

_LINE = re.compile(
    r"""(?P<indent>[ \t]*)
    (?P<dash>-(?:[ \t]+|$|(?=id:)))?
    (?: (?P<key>"[^"]{0,200}" | '[^']{0,200}' | [^\s"'\[{\#-][^\#]{0,200}?) \ ?: (?:[ \t]+|$) )?
    (?P<value>.*)""",
    re.VERBOSE,
)
_STRUCTURE = re.compile(r"\s*(?:- *)?[\w-]+:(?:\s|$)")
_NO_VALUE = re.compile(r"(?:[&!]\S*+\s*+)*+(?:#.*)?")
_TAB = "  "
_MOST_WARNINGS = 20
_HINT = "Check its quotes, colons and indentation."


def parse_leniently(source: Source) -> ParsedYaml:
    parsed = parse(source.text, source)
    if parsed.fault or parsed.swallows_entries:
        fault, assembled = parsed.fault, _Assembler(source).run()
        if fault or assembled.warnings:  # otherwise the quote was meant
            parsed = assembled
        if source.warn_of_conflict_markers():  # the other faults follow from the markers
            return parsed
        if fault and not parsed.warnings:
            parsed.warnings.append(("invalid-yaml", f"{fault[0]}; it was read by its indentation.", fault[1]))
    for code, message, at in parsed.warnings[:_MOST_WARNINGS]:
        source.warn(code, message, source.line_at(at), _HINT if code == "invalid-yaml" else None)
    if rest := parsed.warnings[_MOST_WARNINGS:]:
        source.warn("invalid-yaml", f"{len(rest)} more faults follow from here.", source.line_at(rest[0][2]))
    return parsed


@dataclass
class _Piece:
    """A key or a list item, with its value unless that is a block collection."""

    start: int
    """Where it starts in the text, after any dash."""
    indent: int
    column: int
    """Its indentation after any dash."""
    is_item: bool
    key: str | None
    value: Value | None = None


@dataclass
class _OpenCollection:
    """A block collection that can still grow."""

    value: Value
    column: int

    @property
    def is_list(self) -> bool:
        return type(self.value.data) is list


class _Assembler:
    def __init__(self, source: Source) -> None:
        self._source = source
        root = Value(None, 0, 0)
        self._parsed = ParsedYaml([root])
        self._open: list[_OpenCollection] = []
        self._awaiting: _OpenCollection | None = _OpenCollection(root, -1)
        """The empty value that the next piece fills, if that piece is indented further."""

    def run(self) -> ParsedYaml:
        for piece in self._pieces():
            self._place(piece)
        return self._parsed

    def _warn(self, message: str, at: int) -> None:
        self._parsed.warnings.append(("invalid-yaml", message, at))

    def _pieces(self) -> Iterator[_Piece]:
        lines, number = self._source.lines, 0
        while number < len(lines):
            first, number = number, number + 1
            if lines[first].strip()[:1] in ("", "#") or lines[first].rstrip() in ("---", "..."):
                continue
            match = _LINE.match(lines[first])
            assert match
            indent, dash = _width(match["indent"]), match["dash"] or ""
            column = indent + (max(len(dash), 2) if dash else 0)
            start = self._source.line_starts[first] + len(match["indent"]) + len(dash)
            piece = _Piece(start, indent, column, bool(dash), match["key"] and match["key"].strip("\"' "))
            if not _NO_VALUE.fullmatch(match["value"]):
                number = self._read_value(piece, first, match.start("value"))
            yield piece

    def _read_value(self, piece: _Piece, first: int, column: int) -> int:
        """Reads a piece's value, and returns the line that follows it."""
        source = self._source
        start = source.line_starts[first] + column
        stop = self._value_stop(piece, first)
        problem = self._parse_value(piece, start, stop)
        if problem and source.text[start] not in "|>":  # perhaps a field below is only indented too far
            stop = next((n for n in range(first + 1, stop) if _STRUCTURE.match(source.lines[n])), stop)
            problem = self._parse_value(piece, start, stop)
        if problem:
            text = source.text[start : self._source.end_of_line(stop)]
            piece.value = Value(_as_written(text), start, start + len(text), size=len(text))
            self._parsed.scalars_with_hash.append((start, piece.value.end))
            self._warn(f"{problem}; this value was read as plain text.", start)
        return stop

    def _value_stop(self, piece: _Piece, first: int) -> int:
        lines, stop = self._source.lines, first + 1
        margin = piece.column if piece.key else piece.indent
        is_placed = piece.key or piece.is_item or self._awaiting
        for number in range(first + 1, len(lines)) if is_placed else ():
            if bare := lines[number].lstrip():
                beside_prose = not (piece.key or piece.is_item or _STRUCTURE.match(bare))
                if _width(lines[number][: -len(bare)]) + beside_prose <= margin and bare[0] not in "]}":
                    break
                stop = number + 1
        return stop

    def _parse_value(self, piece: _Piece, start: int, stop: int) -> str | None:
        """Parses the value alone under a dummy key. Returns the error message, if any."""
        key = "k: "
        text = self._source.text[start : self._source.end_of_line(stop)]
        parsed = parse(key + text, self._source, start - len(key))
        if parsed.fault:
            return parsed.fault[0]
        piece.value = parsed.documents[0].data["k"]
        self._parsed.scalars_with_hash += parsed.scalars_with_hash
        self._parsed.warnings += parsed.warnings
        return None

    def _place(self, piece: _Piece) -> None:
        value = piece.value or Value(None, piece.start, piece.start)
        value.key_start = piece.start if piece.key else -1
        if not (piece.key or piece.is_item):
            self._place_text(piece, value)
            return
        if piece.is_item and piece.key:
            placed = self._add_item(piece, Value({piece.key: value}, piece.start, value.end))
        else:
            placed = self._add_item(piece, value) if piece.is_item else self._add_key(piece, value)
        if not placed:
            self._warn("this line belongs to nothing above it, and was not read.", piece.start)
        for collection in self._open if placed else ():
            collection.value.end = max(collection.value.end, value.end)
            collection.value.size += value.size
        awaits = placed and piece.value is None
        self._awaiting = (
            _OpenCollection(value, piece.column if piece.key else piece.indent) if awaits else None
        )

    def _place_text(self, piece: _Piece, value: Value) -> None:
        awaiting = self._awaiting
        is_whole_file = not self._open and type(value.data) is str
        if awaiting and piece.indent > awaiting.column and not is_whole_file:
            awaiting.value.data, awaiting.value.end = value.data, value.end
            self._awaiting = None
        else:
            self._warn("this text stands under no key, and was not read.", piece.start)

    def _add_item(self, piece: _Piece, item: Value) -> bool:
        if not self._begin([], piece.indent, piece):
            if piece.key and not self._at(piece.indent, True) and (first := self._at(piece.column, False)):
                self._make_item(first)
            if not piece.key and type(item.data) is str and not self._at(piece.indent, True):
                return False
        listed = self._nearest(piece.indent, True, piece)
        if listed is None:
            return False
        listed.value.data.append(item)
        if piece.key or piece.value is None:
            self._close_within(listed)
        if piece.key:
            self._open.append(_OpenCollection(item, piece.column))
        return True

    def _add_key(self, piece: _Piece, value: Value) -> bool:
        self._begin({}, piece.column, piece)
        mapping = self._nearest(piece.column, False, piece)
        if mapping is None or piece.key is None:
            return False
        if piece.key == "id" and "id" in mapping.value.data:
            self._warn("a second `id`: is a `- ` missing here?", piece.start)
            listed = self._make_item(mapping)
            self._close_within(listed)
            mapping = _OpenCollection(Value({}, piece.start, value.end), piece.column)
            listed.value.data.append(mapping.value)
            self._open.append(mapping)
        if piece.key in mapping.value.data:
            self._parsed.warnings.append(keep_repeated(mapping.value, piece.key, value))
        else:
            mapping.value.data[piece.key] = value
        if piece.value is None:  # but a stray `note: x` at the margin must not end the list around it
            self._close_within(mapping)
        return True

    def _begin(self, data: list[Value] | dict[str, Value], column: int, piece: _Piece) -> bool:
        """Turns the empty value above into a collection, if this piece can be its first member."""
        awaiting, self._awaiting = self._awaiting, None
        if not awaiting or len(self._open) >= MAX_NESTING:
            return False
        flush_list = piece.is_item and awaiting.value.key_start >= 0
        if column + flush_list <= awaiting.column:
            return False
        awaiting.value.data, awaiting.value.start = data, piece.start
        self._open.append(_OpenCollection(awaiting.value, column))
        return True

    def _at(self, column: int, is_list: bool) -> _OpenCollection | None:
        return next((o for o in reversed(self._open) if (o.column, o.is_list) == (column, is_list)), None)

    def _nearest(self, column: int, is_list: bool, piece: _Piece) -> _OpenCollection | None:
        alike = (collection for collection in reversed(self._open) if collection.is_list == is_list)
        nearest = min(alike, key=lambda collection: abs(collection.column - column), default=None)
        if nearest and nearest.column != column:
            self._warn("this line is indented unlike its neighbours, and was put beside them.", piece.start)
            nearest.column = column
        return nearest

    def _close_within(self, collection: _OpenCollection) -> None:
        while self._open[-1] is not collection:
            self._open.pop()

    def _make_item(self, mapping: _OpenCollection) -> _OpenCollection:
        """Returns the list that a mapping stands in, making one if its dash was forgotten."""
        depth = next(depth for depth, collection in enumerate(self._open) if collection is mapping)
        if depth and self._open[depth - 1].is_list:
            return self._open[depth - 1]
        listed = _OpenCollection(mapping.value, mapping.column - 2)
        mapping.value = Value(listed.value.data, listed.value.start, listed.value.end)
        listed.value.data = [mapping.value]
        self._open.insert(depth, listed)
        return listed


def _width(indent: str) -> int:
    return len(indent.replace("\t", _TAB))


def _as_written(text: str) -> str:
    """On one line, without the quotes that were meant to enclose it."""
    text = one_line(text)
    if text[:1] in ("'", '"') and (text.endswith(text[0]) or text.count(text[0]) == 1):
        return text[1:].removesuffix(text[0])
    return text
