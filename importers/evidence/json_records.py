"""JSON Lines, ARC toolkit recordings among them."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import duckdb

from epistemic.importers.evidence.cell_types import TypedColumn
from epistemic.importers.evidence.duckdb_connection import Database
from epistemic.importers.evidence.table import MAX_LINE_BYTES, SAMPLE_ROWS, Table, column_key, cut_off
from epistemic.model.diagnostics import EpistemicError

MAX_COLUMNS = 5000
_DEEPEST_PATH = 8
_HEAD_BYTES = 2 << 20
_SURVEYED_WHOLE = 16 << 20
_PLAIN_KEY = re.compile(r"/[\w .-]+")


class JsonTable(Table):
    """A record a line. Nested keys are columns too, with dots in their names."""

    def __init__(self, database: Database, file: str, path: str, starts: list[int] | None = None) -> None:
        super().__init__(database, file, path)
        self._starts = starts  # the records' lines, where `path` is a copy laid out differently
        self.suffix = ".json" if starts else ".jsonl"
        self._pointers: dict[str, list[str]] = {}
        self._values: dict[str, list[str]] = {}
        self._side_by_side: set[str] = set()
        self._is_recording = self._surveyed = False
        read = 0
        for row, (line, text) in enumerate(self._lines()):
            record = self._decode(text, line)
            if row == 0:
                data = record.get("data")
                self._is_recording = isinstance(data, dict) and bool({"frame", "action_input"} & data.keys())
            self._learn(record)
            if row >= SAMPLE_ROWS or (read := read + len(text)) > _HEAD_BYTES:
                break
        else:
            self._surveyed = True

    def find_late_columns(self, names: Iterable[str]) -> None:
        if self._surveyed:
            return
        mentions = "true"
        if os.path.getsize(self.path) > _SURVEYED_WHOLE:
            absent = [name for name in names if not self.spellings(name)]
            if not absent:
                return
            # A key beyond ASCII may be written in escapes.
            words = (
                re.escape(name.rpartition(".")[2]) if name.isascii() else r"\\u|[^ -~]" for name in absent
            )
            mentions = f"regexp_matches(json, {self.database.text('|'.join(words))}, 'i')"
        self._learn_from(
            f"SELECT min(json::VARCHAR) AS shape FROM {self._objects()} WHERE {mentions} "
            f"GROUP BY json_structure(json) ORDER BY shape LIMIT {MAX_COLUMNS}"
        )

    def spellings(self, name: str) -> list[str]:
        found = super().spellings(name)
        return found or (super().spellings(name.removeprefix("data.")) if self._is_recording else [])

    def column(self, name: str) -> str:
        found = self.spellings(name)
        return super().column(name) if column_key(found[0]) in self._side_by_side else found[0]

    def sample(self, column: str) -> list[str]:
        if not self._surveyed and not any(self._values[name] for name in self._aliases(column)):
            value = f"json_extract_string(json, {self.database.text(self._pointers[column][0])})"
            self._learn_from(
                f"SELECT json FROM {self._objects()} WHERE {value} IS NOT NULL LIMIT {SAMPLE_ROWS}"
            )
        return self.first_values(column)

    def first_values(self, column: str) -> list[str]:
        return [value for name in self._aliases(column) for value in self._values[name]]

    def cells(self, readings: Sequence[TypedColumn]) -> str:
        wanted = [
            [
                pointer
                for name in self._aliases(self.column(reading.column))
                for pointer in self._pointers[name]
            ]
            for reading in readings
        ]
        pointers = tuple(dict.fromkeys(pointer for each in wanted for pointer in each)) or ("/",)
        if all(map(_PLAIN_KEY.fullmatch, pointers)) and len(set(map(str.lower, pointers))) == len(pointers):
            # A quarter faster, but it knows neither nested keys nor letter case.
            columns = self.database.text_columns([pointer[1:] for pointer in pointers])
            place, source = "#{}", f"read_json({self._options()}, records = true, columns = {columns})"
        else:
            place, source = "found[{}]", (
                f"(SELECT json_extract_string(json, {self.database.text(pointers)}) AS found "
                f"FROM {self._objects()} "
                "WHERE CASE WHEN prefix(json, '{') THEN true ELSE error('no record') END)"
            )  # fmt: skip
        cells = "".join(
            f"coalesce({', '.join(place.format(pointers.index(pointer) + 1) for pointer in each)}) AS c{n}, "
            for n, each in enumerate(wanted)
        )
        return f"SELECT {cells} 1 FROM {source}"

    def lines(self, rows: Collection[int]) -> dict[int, int]:
        wanted = set(rows)
        lines = zip(range(max(wanted, default=-1) + 1), self._lines(), strict=False)
        return {row: line for row, (line, _) in lines if row in wanted}

    def fault(self, complaint: str) -> EpistemicError:
        # DuckDB's own line numbers leave out blank lines.
        try:
            for line, text in self._lines():
                self._decode(text, line)
        except EpistemicError as error:
            return error
        return super().fault(complaint)

    def _aliases(self, column: str) -> list[str]:
        """`Loss` in some records and `loss` in others are one column."""
        return [column] if column_key(column) in self._side_by_side else self.spellings(column)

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
            raise self.refusal("not-utf8", "this is not UTF-8 text.", "Save it as UTF-8.", line) from None
        except (ValueError, RecursionError) as error:
            raise malformed(self.file, line, error, is_cut_off=not text.endswith(b"\n")) from None
        if not isinstance(record, dict):
            raise self.refusal(
                "invalid-json", "this is not a record.", 'A row reads {"column": value}.', line
            )
        return record

    def _learn_from(self, sql: str) -> None:
        try:
            records = [json.loads(text) for (text,) in self.database.rows(sql)]
        except (duckdb.Error, ValueError, RecursionError) as error:
            raise self.fault(str(error)) from None
        for record in records:
            self._learn(record if isinstance(record, dict) else {})

    def _learn(self, record: dict[str, Any]) -> None:
        seen: set[str] = set()
        for name, pointer, value in _flattened(record):
            name = name.removeprefix("data.") if self._is_recording else name
            if (key := column_key(name)) in seen:
                self._side_by_side.add(key)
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
