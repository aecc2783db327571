"""Finds the rows in a JSON file: a record a line, a list of records, records keyed by name, or columns."""

import codecs
import json
import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from epistemic.importers.evidence.duckdb_connection import MAX_LINE_BYTES, DuckDB
from epistemic.importers.evidence.json_records import JsonTable, malformed, table_of_records, table_of_texts
from epistemic.importers.evidence.table import Layouts, read_document
from epistemic.model.diagnostics import EpistemicError

KEY, OUTER_KEY = "key", "outer_key"
_BY_LINE = (".jsonl", ".ndjson")
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_MOST_SECTIONS = 1000
_LONGEST_SHARED_VALUE = 10_000  # characters
_decode = json.JSONDecoder().raw_decode

_Rows: TypeAlias = list[tuple[int, dict[str, Any]]]
"""Records, each with its line."""


class _Member(NamedTuple):
    """A value within a list or an object, and where it is in the text."""

    key: str
    value: Any
    start: int
    end: int
    line: int


def json_layouts(database: DuckDB, file: str, path: str, name: str) -> Layouts:
    """A file with a record a line is read in place. Any other layout is copied into that one.

    `name` is the file's name without the suffix of any compression.
    """
    with open(path, "rb") as data:
        start = len(codecs.BOM_UTF8) if data.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8 else 0
        data.seek(start)
        lines = (line.strip() for line in iter(lambda: data.readline(MAX_LINE_BYTES), b"") if line.strip())
        first, second = next(lines, b""), next(lines, b"")
        if not first:
            raise EpistemicError("no-table", "this file is empty.", file=file)
        is_record = first.startswith(b"{") and first.endswith(b"}") and b"\r" not in first
        if not (is_record and (second or name.lower().endswith(_BY_LINE))):
            return _Document(database, file, read_document(file, path)).layouts()
        if start:
            data.seek(start)
            with open(path := database.scratch_file(), "wb") as copy:
                shutil.copyfileobj(data, copy)
    return iter([[JsonTable(database, file, path)]])


class _Document:
    def __init__(self, database: DuckDB, file: str, text: str) -> None:
        self._database, self._file, self._text = database, file, text

    def layouts(self) -> Layouts:
        try:
            values = list(self._values_from(0, 1, closer=""))
        except json.JSONDecodeError as error:
            text = self._text.rstrip()
            line = min(error.lineno, text.count("\n") + 1)
            raise malformed(self._file, line, error, is_cut_off=error.pos >= len(text)) from None
        except (ValueError, RecursionError) as error:
            raise malformed(self._file, 1, error, is_cut_off=False) from None
        if len(values) == 1 and isinstance(values[0].value, dict):
            yield from self._object_layouts(values[0])
        else:
            listed = (self._members(each) if isinstance(each.value, list) else [each] for each in values)
            yield [self._table([record for records in listed for record in records])]

    def _object_layouts(self, root: _Member) -> Layouts:
        members = self._members(root)
        lists = [member for member in members if _is_list_of_records(member.value)]
        if len(lists) == 1:
            yield [self._table_of_list(lists[0], members)]
        too_wide = None
        try:
            whole = self._table([root])
            whole.is_one_record, whole.is_fallback = True, len(lists) == 1
            yield [whole]
        except EpistemicError as error:
            if error.code != "too-large":
                raise
            too_wide = error  # as one record; it may still be keyed by name
        if by_column := self._rows_by_column(members):
            too_wide = None
            yield [table_of_records(self._database, self._file, rows) for rows in by_column]
        for layout in self._keyed_layouts(members, lists):
            if tables := [table_of_records(self._database, self._file, rows) for rows in layout if rows]:
                too_wide = None
                for table in tables:
                    table.is_fallback = True
                yield tables
        if too_wide and len(lists) != 1:
            raise too_wide

    def _table_of_list(self, records: _Member, members: Sequence[_Member]) -> JsonTable:
        table = self._table(self._members(records))
        if beside := [member.key for member in members if member is not records]:
            twice = [key for key in beside if table.columns_named(key)]
            left_out = ", ".join((twice or beside)[:8])
            message = f"the rows are the records under {records.key}, and not what is beside it ({left_out})."
            table.warn("outer-keys", message, records.line, "warning" if twice else "note")
        return table

    def _keyed_layouts(self, members: Sequence[_Member], lists: Sequence[_Member]) -> Iterator[list[_Rows]]:
        """The ways to read objects keyed by name. The columns that a clause names choose among them.

        In order: records one level down; records at the top; columns, as pandas saves them; bare numbers.
        """
        sections = [member for member in members if isinstance(member.value, dict)]
        keyed = [each for each in sections if _is_list_of_records([*each.value.values()])]
        keyed = [each for each in keyed if _are_alike(each.value.values())]
        # Harnesses key their settings and versions by the same names as their results.
        keyed = [each for each in keyed if each.key == "results"] or keyed
        tables = [*keyed, *(lists if len(lists) > 1 else ())]
        if len(tables) <= _MOST_SECTIONS:
            beside = _values_of(members, without=tables)
            yield [_keyed_rows(self._members(each), beside | {OUTER_KEY: each.key}) for each in tables]
        if len(sections) > 1 and _are_alike([section.value for section in sections]):
            yield [_keyed_rows(sections, _values_of(members, without=sections))]
        is_flat = len(sections) == len(members) and all(
            _are_scalars(each.value.values()) for each in sections
        )
        if is_flat and len({frozenset(each.value) for each in sections}) == 1:
            yield [self._rows_of_columns(sections, {})]
        results = [each for each in sections if each.key == "results"]
        scores = self._members(results[0]) if results else members
        if all(_is_number(score.value) for score in scores):
            yield [[(score.line, {KEY: score.key, "value": score.value}) for score in scores]]

    def _rows_by_column(self, members: Sequence[_Member]) -> list[_Rows]:
        """`{"loss": [3, 9]}`, with a table for each length of list, or pandas' orient="split"."""
        by_key = {member.key: member for member in members}
        if {"columns", "data"} <= by_key.keys() and _is_split(by_key["columns"].value, by_key["data"].value):
            names = list(map(str, by_key["columns"].value))
            rows = self._members(by_key["data"])
            return [[(row.line, dict(zip(names, row.value, strict=True))) for row in rows]]
        lists = [m for m in members if isinstance(m.value, list) and m.value and _are_scalars(m.value)]
        by_length: dict[int, list[_Member]] = {}
        for member in lists:
            by_length.setdefault(len(member.value), []).append(member)
        beside = _values_of(members, without=lists)
        return [
            self._rows_of_columns(columns, beside)
            for columns in by_length.values()
            if len(columns) == len(members) or any(_is_number(v) for each in columns for v in each.value)
        ]

    def _rows_of_columns(self, columns: Sequence[_Member], beside: dict[str, Any]) -> _Rows:
        """A row is placed at its value in the first column."""
        rows = []
        for position, cell in enumerate(self._members(columns[0])):
            index = cell.key if isinstance(columns[0].value, dict) else position
            key = {KEY: index} if isinstance(index, str) else {}
            rows.append((cell.line, beside | key | {column.key: column.value[index] for column in columns}))
        return rows

    def _table(self, records: Sequence[_Member]) -> JsonTable:
        if not records:
            raise EpistemicError("no-table", "this file has no records.", file=self._file)
        texts = ((each.line, self._text[each.start : each.end].replace("\n", " ")) for each in records)
        return table_of_texts(self._database, self._file, texts)

    def _members(self, container: _Member) -> list[_Member]:
        closer = "}" if isinstance(container.value, dict) else "]"
        return list(self._values_from(container.start + 1, container.line, closer))

    def _values_from(self, at: int, line: int, closer: str) -> Iterator[_Member]:
        """The values from `at` up to this closing bracket, or up to the end of the text."""
        text, counted = self._text, at
        while text[(at := self._skip(at)) : at + 1] != closer:
            key = ""
            if closer == "}":
                key, at = _decode(text, at)
                at = self._skip(text.index(":", at) + 1)
            line, counted = line + text.count("\n", counted, at), at
            value, at = _decode(text, at)
            yield _Member(key, value, counted, at, line)

    def _skip(self, at: int) -> int:
        gap = _BETWEEN_VALUES.match(self._text, at)
        return gap.end() if gap else at


def _keyed_rows(records: Sequence[_Member], beside: dict[str, Any]) -> _Rows:
    return [(each.line, beside | ({KEY: each.key} if each.key else {}) | each.value) for each in records]


def _values_of(members: Sequence[_Member], without: Sequence[_Member]) -> dict[str, Any]:
    """What stands beside a table, and is given to each of its rows: scalars and small flat objects."""
    starts = {member.start for member in without}
    others = (member for member in members if member.start not in starts)
    return {
        each.key: each.value
        for each in others
        if _are_scalars(each.value.values() if isinstance(each.value, dict) else [each.value])
        and each.end - each.start < _LONGEST_SHARED_VALUE
    }


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _are_alike(records: Collection[dict[str, Any]]) -> bool:
    """Whether there is one record, or some two share a key. The sections of a file of settings seldom do."""
    uses = Counter(key for record in records for key in record)
    return len(records) == 1 or max(uses.values(), default=0) > 1


def _are_scalars(values: Iterable[Any]) -> bool:
    return not any(isinstance(value, list | dict) for value in values)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _is_split(names: Any, rows: Any) -> bool:
    has_names = isinstance(names, list) and len(set(map(str, names))) == len(names)
    has_rows = isinstance(rows, list) and bool(rows)
    return has_names and has_rows and all(isinstance(row, list) and len(row) == len(names) for row in rows)
