"""JSON Lines, ARC toolkit recordings, and JSON documents that hold a list of records."""

import codecs
import json
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import duckdb

from epistemic.importers.evidence.cells import Reading
from epistemic.importers.evidence.database import Database
from epistemic.importers.evidence.table import MAX_LINE_BYTES, SAMPLE_ROWS, Table, column_key, read_document
from epistemic.model.diagnostics import EpistemicError

MAX_COLUMNS = 5000
_DEEPEST_PATH = 8
_HEAD_BYTES = 2 << 20
_SURVEYED_WHOLE = 16 << 20
_BY_LINE = (".jsonl", ".ndjson")
_PLAIN_KEY = re.compile(r"/[\w .-]+")
_BETWEEN_RECORDS = re.compile(r"[\s,]*")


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

    def look_for(self, names: Iterable[str]) -> None:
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
        return self.opening(column)

    def opening(self, column: str) -> list[str]:
        return [value for name in self._aliases(column) for value in self._values[name]]

    def cells(self, readings: Sequence[Reading]) -> str:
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
            raise _malformed(self.file, line, error, cut_off=not text.endswith(b"\n")) from None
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


def json_table(database: Database, file: str, path: str) -> JsonTable:
    """A file with a record a line is read in place. Any other layout is copied into that one."""
    with open(path, "rb") as data:
        marked = data.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        data.seek(len(codecs.BOM_UTF8) if marked else 0)
        start = data.tell()
        lines = (line.strip() for line in iter(lambda: data.readline(MAX_LINE_BYTES), b"") if line.strip())
        first, second = next(lines, b""), next(lines, b"")
        if not first:
            raise EpistemicError("no-table", "this file is empty.", file=file)
        is_record = first.startswith(b"{") and first.endswith(b"}") and b"\r" not in first
        if is_record and (second or file.lower().endswith(_BY_LINE)):
            if marked:
                data.seek(start)
                with open(path := database.scratch_file(), "wb") as copy:
                    shutil.copyfileobj(data, copy)
            return JsonTable(database, file, path)
    text, starts = read_document(file, path), []
    line, counted = 1, 0
    with open(path := database.scratch_file(), "w", encoding="utf-8") as out:
        try:
            for start, end in _records_in(text):
                line, counted = line + text.count("\n", counted, start), start
                starts.append(line)
                out.write(text[start:end].replace("\n", " ") + "\n")
        except json.JSONDecodeError as error:
            last = text.rstrip().count("\n") + 1
            raise _malformed(file, min(error.lineno, last), error, error.pos >= len(text.rstrip())) from None
        except (ValueError, RecursionError) as error:
            raise _malformed(file, line, error, cut_off=False) from None
    if not starts:
        raise EpistemicError("no-table", "this file has no records.", file=file)
    return JsonTable(database, file, path, starts)


def _records_in(text: str) -> list[tuple[int, int]]:
    """The records' spans: in a list, in an object's only list of them, or one after another."""
    decode = json.JSONDecoder().raw_decode

    def skip(at: int) -> int:
        gap = _BETWEEN_RECORDS.match(text, at)
        return gap.end() if gap else at

    def values(at: int, closer: str) -> list[tuple[int, int]]:
        spans = []
        while text[(at := skip(at)) : at + 1] != closer:
            spans.append((at, at := decode(text, at)[1]))
        return spans

    spans = values(0, "")
    if len(spans) == 1 and text[spans[0][0]] == "{":
        lists, at = [], spans[0][0] + 1
        while text[(at := skip(at))] != "}":
            start = skip(text.index(":", decode(text, at)[1]) + 1)
            value, at = decode(text, start)
            if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
                lists.append((start, at))
        spans = lists if len(lists) == 1 else spans
    return [each for span in spans for each in (values(span[0] + 1, "]") if text[span[0]] == "[" else [span])]


def _malformed(file: str, line: int, error: Exception, cut_off: bool) -> EpistemicError:
    if cut_off:
        hint = "If the run is over, mend or remove that line."
        return EpistemicError("cut-off", "the last line is cut off.", hint, file=file, line=line)
    cause = (
        error.msg
        if isinstance(error, json.JSONDecodeError)
        else "it nests too deeply, or a number is too long"
    )
    return EpistemicError("invalid-json", f"this is not valid JSON ({cause}).", file=file, line=line)
