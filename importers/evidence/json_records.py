"""Reads JSON Lines, including ARC toolkit recordings. Other formats of records are copied into this one."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import duckdb

from epistemic.importers.evidence.cell_types import TypedColumn
from epistemic.importers.evidence.duckdb_connection import MAX_LINE_BYTES, DuckDB
from epistemic.importers.evidence.row_places import Place
from epistemic.importers.evidence.table import (
    SAMPLE_ROWS,
    Table,
    alternatives_of,
    cell_text,
    column_key,
    cut_off,
    select_cells,
)
from epistemic.model.diagnostics import EpistemicError, not_utf8

MAX_COLUMNS = 5000
_DEEPEST_PATH = 8
_HEAD_BYTES = 2 << 20
_LARGEST_SEARCHED_WHOLE = 16 << 20
_PLAIN_KEY = re.compile(r"/[\w .-]+")


class JsonTable(Table):
    """A record a line. Nested keys are columns too, with dots in their names."""

    is_one_record = False
    """Whether the file is one object, such as a run's settings, and not a list that has one record so far."""

    def __init__(self, database: DuckDB, file: str, path: str, starts: list[int] | None = None) -> None:
        super().__init__(database, file, path)
        self._starts = starts  # the records' lines, where `path` is a copy laid out differently
        self.suffix = ".json" if starts else ".jsonl"
        self._pointers: dict[str, list[str]] = {}
        self._values: dict[str, list[str]] = {}
        self._spelt_twice: set[str] = set()  # the keys of spellings that occur together in a record
        self._first_record: dict[str, Any] = {}
        self._selected: set[str] = set()  # the columns whose cells were asked for
        self._is_recording = self._knows_all_columns = False
        read = 0
        for row, (line, text) in enumerate(self._lines()):
            record = self._decode(text, line)
            if row == 0:
                self._first_record = record
                data = record.get("data")
                self._is_recording = isinstance(data, dict) and bool({"frame", "action_input"} & data.keys())
            self._add_columns(record)
            if row >= SAMPLE_ROWS or (read := read + len(text)) > _HEAD_BYTES:
                break
        else:
            self._knows_all_columns = True

    def find_late_columns(self, names: Iterable[str]) -> None:
        if self._knows_all_columns:
            return
        names = [each for name in names for each in alternatives_of(name)]
        mentions = "true"
        if os.path.getsize(self.path) > _LARGEST_SEARCHED_WHOLE:
            for name in names:
                self._add_other_nesting(name)
            absent = [name for name in names if not self.spellings(name)]
            if not absent:
                return
            # A key beyond ASCII may be written in escapes.
            words = (
                re.escape(name.rpartition(".")[2]) if name.isascii() else r"\\u|[^ -~]" for name in absent
            )
            mentions = f"regexp_matches(json, {self.database.text('|'.join(words))}, 'i')"
        self._add_columns_from(
            f"SELECT min(json::VARCHAR) AS shape FROM {self._objects()} WHERE {mentions} "
            f"GROUP BY json_structure(json) ORDER BY shape LIMIT {MAX_COLUMNS}"
        )

    def columns_named(self, name: str) -> list[str]:
        found = super().columns_named(name)
        return found or (super().columns_named(name.removeprefix("data.")) if self._is_recording else [])

    def column(self, name: str) -> str:
        found = self.spellings(name)
        keys = set(map(column_key, found))
        return super().column(name) if len(keys) > 1 or keys & self._spelt_twice else found[0]

    def first_record(self) -> list[tuple[str, str]]:
        """The column and the text of each cell in it."""
        return [(name, cell_text(value)) for name, _, value in _flattened(self._first_record)]

    def sample(self, column: str) -> list[str]:
        if not self._knows_all_columns and not any(self._values[name] for name in self._aliases(column)):
            value = f"json_extract_string(json, {self.database.text(self._pointers[column][0])})"
            self._add_columns_from(
                f"SELECT json FROM {self._objects()} WHERE {value} IS NOT NULL LIMIT {SAMPLE_ROWS}"
            )
        return self.first_values(column)

    def first_values(self, column: str) -> list[str]:
        return [value for name in self._aliases(column) for value in self._values[name]]

    def cells(self, wanted: Sequence[TypedColumn]) -> str:
        columns = [self.column(each.column) for each in wanted]
        self._selected = set(columns) - self.columns_no_clause_names
        by_column = [
            [p for name in self._aliases(column) for p in self._pointers[name]] for column in columns
        ]
        pointers = tuple(dict.fromkeys(pointer for each in by_column for pointer in each)) or ("/",)
        if all(map(_PLAIN_KEY.fullmatch, pointers)) and len(set(map(str.lower, pointers))) == len(pointers):
            # A quarter faster, but it knows neither nested keys nor letter case.
            types = self.database.text_columns([pointer[1:] for pointer in pointers])
            place, source = "#{}", f"read_json({self._options()}, records = true, columns = {types})"
        else:
            place, source = "found[{}]", (
                f"(SELECT json_extract_string(json, {self.database.text(pointers)}) AS found "
                f"FROM {self._objects()} "
                "WHERE CASE WHEN prefix(json, '{') THEN true ELSE error('no record') END)"
            )  # fmt: skip
        cells = []
        for column, own in zip(columns, by_column, strict=True):
            values = ", ".join(place.format(pointers.index(pointer) + 1) for pointer in own)
            cell = f"coalesce({values})"
            if len(own) > 1 and column in self._selected:  # `fault` then finds the line
                differ = f"least({values}) != greatest({values})"
                cell = f"CASE WHEN {differ} THEN error('two keys give one column') ELSE {cell} END"
            cells.append(cell)
        return f"{select_cells(cells)} FROM {source}"

    def places(self, rows: Collection[int]) -> dict[int, Place]:
        wanted = set(rows)
        lines = zip(range(max(wanted, default=-1) + 1), self._lines(), strict=False)
        return {row: Place(self.file, line) for row, (line, _) in lines if row in wanted}

    def fault(self, complaint: str) -> EpistemicError:
        # DuckDB's own line numbers leave out blank lines.
        try:
            for line, text in self._lines():
                self._refuse_two_values(self._decode(text, line), line)
        except EpistemicError as error:
            return error
        return super().fault(complaint)

    def _refuse_two_values(self, record: dict[str, Any], line: int) -> None:
        """`{"a.b": 1, "a": {"b": 9}}` gives one column two values."""
        seen: dict[str, str] = {}
        for name, _, value in _flattened(record):
            name = name.removeprefix("data.") if self._is_recording else name
            text = cell_text(value)
            if name in self._selected and text and seen.setdefault(name, text) != text:
                message = f"two keys here are the column {name}: one has {seen[name]}, the other {text}."
                raise self.refusal("ambiguous-column", message, "Rename one of them.", line)

    def _add_other_nesting(self, name: str) -> None:
        """In a file too large to search whole, `a.b` is read both as one key and as a key within a key."""
        for column in self.columns_named(name) if "." in name and not self._is_recording else ():
            key = column.replace("~", "~0").replace("/", "~1")
            others = {f"/{key}", f"/{key.replace('.', '/')}"}.difference(self._pointers[column])
            self._pointers[column] += sorted(others)

    def _aliases(self, column: str) -> list[str]:
        """`Loss` in some records and `loss` in others are one column."""
        return [column] if column_key(column) in self._spelt_twice else self.columns_named(column)

    def _objects(self) -> str:
        return f"read_json_objects({self._options()})"

    def _options(self) -> str:
        return (
            f"{self.database.path(self.path)}, format = 'newline_delimited', compression = 'uncompressed', "
            f"hive_partitioning = false, maximum_object_size = {MAX_LINE_BYTES}"
        )

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        with open(self.path, "rb", buffering=1 << 20) as data:
            for number, text in enumerate(iter(lambda: data.readline(MAX_LINE_BYTES + 1), b""), 1):
                if not text.isspace():
                    yield self._starts[number - 1] if self._starts else number, text

    def _decode(self, text: bytes, line: int) -> dict[str, Any]:
        def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            if len(record := dict(pairs)) < len(pairs):
                keys = [key for key, _ in pairs]
                repeated = next(key for key in keys if keys.count(key) > 1)
                raise self.refusal("ambiguous-column", f"the key {repeated} is given twice.", line=line)
            return record

        if len(text) > MAX_LINE_BYTES:
            raise self.refusal("too-large", f"a line may hold up to {MAX_LINE_BYTES >> 20} MB.", line=line)
        try:
            record = json.loads(text.decode(), object_pairs_hook=without_repeats)
        except UnicodeDecodeError:
            raise not_utf8(self.file, line) from None
        except (ValueError, RecursionError) as error:
            raise malformed(self.file, line, error, is_cut_off=not text.endswith(b"\n")) from None
        if not isinstance(record, dict):
            raise self.refusal(
                "invalid-json", "this is not a record.", 'A row reads {"column": value}.', line
            )
        return record

    def _add_columns_from(self, sql: str) -> None:
        try:
            records = [json.loads(text) for (text,) in self.database.rows(sql)]
        except (duckdb.Error, ValueError, RecursionError) as error:
            raise self.fault(str(error)) from None
        for record in records:
            self._add_columns(record if isinstance(record, dict) else {})

    def _add_columns(self, record: dict[str, Any]) -> None:
        seen: set[str] = set()
        for name, pointer, value in _flattened(record):
            name = name.removeprefix("data.") if self._is_recording else name
            if (key := column_key(name)) in seen:
                self._spelt_twice.add(key)
            seen.add(key)
            if name not in self._pointers:
                if len(self.columns) == MAX_COLUMNS:
                    raise self.refusal("too-large", f"a table may have up to {MAX_COLUMNS:,} columns.")
                self.columns.append(name)
                self._pointers[name], self._values[name] = [], []
            if pointer not in self._pointers[name]:
                self._pointers[name].append(pointer)
            if isinstance(value, str):
                self.textual.add(name)
            elif isinstance(value, list | dict):
                self.nested.add(name)
                value = "[…]"
            if value is not None:
                self._values[name].append(str(value).lower() if isinstance(value, bool) else str(value))


def table_of_records(database: DuckDB, file: str, records: Iterable[tuple[int, dict[str, Any]]]) -> JsonTable:
    """A table of records that were read from another format. Each comes with its line."""
    return table_of_texts(database, file, ((line, json.dumps(record)) for line, record in records))


def table_of_texts(database: DuckDB, file: str, records: Iterable[tuple[int, str]]) -> JsonTable:
    """The same, for records that are JSON text already, without line breaks."""
    lines = []
    with open(path := database.scratch_file(), "w", encoding="utf-8") as out:
        for line, text in records:
            lines.append(line)
            out.write(text + "\n")
    return JsonTable(database, file, path, lines)


def _flattened(record: dict[str, Any], name: str = "", pointer: str = "") -> Iterator[tuple[str, str, Any]]:
    for key, value in record.items():
        inner = f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}"
        yield name + key.strip(), inner, value
        if isinstance(value, dict) and inner.count("/") < _DEEPEST_PATH:
            yield from _flattened(value, f"{name}{key.strip()}.", inner)


def malformed(file: str, line: int, error: Exception, is_cut_off: bool) -> EpistemicError:
    if is_cut_off:
        return cut_off(file, line)
    cause = (
        error.msg
        if isinstance(error, json.JSONDecodeError)
        else "it nests too deeply, or a number is too long"
    )
    return EpistemicError("invalid-json", f"this is not valid JSON ({cause}).", file=file, line=line)
