"""JSON files in any layout, brought to a record a line."""

import codecs
import json
import re
import shutil
from typing import Any, NamedTuple

from epistemic.importers.evidence.duckdb_connection import Database
from epistemic.importers.evidence.json_records import JsonTable, malformed
from epistemic.importers.evidence.table import MAX_LINE_BYTES, read_document
from epistemic.model.diagnostics import EpistemicError

_BY_LINE = (".jsonl", ".ndjson")
_BETWEEN_RECORDS = re.compile(r"[\s,]*")


class _Records(NamedTuple):
    spans: list[tuple[int, int]]
    key: str | None
    """Of the list that holds them, if that lies within an object."""
    beside: list[str]
    """That object's other keys."""


def json_table(database: Database, file: str, path: str) -> JsonTable:
    """A file with a record a line is read in place. Any other layout is copied into that one."""
    with open(path, "rb") as data:
        start = len(codecs.BOM_UTF8) if data.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8 else 0
        data.seek(start)
        lines = (line.strip() for line in iter(lambda: data.readline(MAX_LINE_BYTES), b"") if line.strip())
        first, second = next(lines, b""), next(lines, b"")
        if not first:
            raise EpistemicError("no-table", "this file is empty.", file=file)
        is_record = first.startswith(b"{") and first.endswith(b"}") and b"\r" not in first
        if not (is_record and (second or file.lower().endswith(_BY_LINE))):
            return _document_table(database, file, read_document(file, path))
        if start:
            data.seek(start)
            with open(path := database.scratch_file(), "wb") as copy:
                shutil.copyfileobj(data, copy)
    return JsonTable(database, file, path)


def _document_table(database: Database, file: str, text: str) -> JsonTable:
    try:
        records = _records_in(text)
    except json.JSONDecodeError as error:
        last = text.rstrip().count("\n") + 1
        raise malformed(file, min(error.lineno, last), error, error.pos >= len(text.rstrip())) from None
    except (ValueError, RecursionError) as error:
        raise malformed(file, 1, error, is_cut_off=False) from None
    if not records.spans:
        raise EpistemicError("no-table", "this file has no records.", file=file)
    starts, line, counted = [], 1, 0
    with open(path := database.scratch_file(), "w", encoding="utf-8") as out:
        for start, end in records.spans:
            line, counted = line + text.count("\n", counted, start), start
            starts.append(line)
            out.write(text[start:end].replace("\n", " ") + "\n")
    table = JsonTable(database, file, path, starts)
    if records.beside:
        twice = [key for key in records.beside if table.spellings(key)]
        left_out = ", ".join((twice or records.beside)[:8])
        message = (
            f"the rows are the records under {records.key}; what stands beside it ({left_out}) is not read."
        )
        table.warn("outer-keys", message, starts[0], "warning" if twice else "note")
    return table


def _records_in(text: str) -> _Records:
    """In a list, in an object's only list of them, or one after another."""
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
        lists, others, at = [], [], spans[0][0] + 1
        while text[(at := skip(at))] != "}":
            key, at = decode(text, at)
            value, at = decode(text, start := skip(text.index(":", at) + 1))
            if _is_list_of_records(value):
                lists.append((key, start))
            else:
                others.append(key)
        if len(lists) == 1:
            return _Records(values(lists[0][1] + 1, "]"), lists[0][0], others)
    inner = (values(start + 1, "]") if text[start] == "[" else [(start, end)] for start, end in spans)
    return _Records([span for each in inner for span in each], None, [])


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)
