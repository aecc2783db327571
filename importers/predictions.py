"""`predictions.jsonl`: a line makes a prediction, and a later line with its id settles it."""

import json
import math
from collections.abc import Iterator
from typing import Any

from epistemic.importers.references import RawField, references_in
from epistemic.importers.source_text import Source
from epistemic.importers.yaml_values import MAX_FIELD_NESTING
from epistemic.model.ara_files import Reading
from epistemic.model.entities import make_entry
from epistemic.model.fields import (
    as_text,
    yaml_field,
)


def prediction_lines(source: Source) -> Iterator[tuple[int, str | None, dict[str, Any], bool]]:
    """Each record, with its line, its id, and whether it settles an earlier prediction."""
    made = set()
    for line, text in enumerate(source.lines, 1):
        if text.strip() and (record := _record(source, text, line)):
            id = as_text(record.get("id"))
            yield line, id, record, id is not None and id in made and "statement" not in record
            made.add(id)


def read_predictions(source: Source) -> Reading:
    made: list[tuple[int, dict[str, Any], list[RawField]]] = []
    by_id: dict[str | None, int] = {}
    for line, id, record, settling in prediction_lines(source):
        if not settling:
            by_id[id] = len(made)
            made.append((line, {}, []))
        _, fields, parts = made[by_id[id]]
        for key, value in record.items():
            known = yaml_field(key)
            name = known.name if known else key
            if settling and name in ("timestamp", "provenance"):
                name = f"settled_{name}"
            fields[name] = value
            parts.append(RawField(value, line, known))
    entries = []
    for line, fields, parts in made:
        id, title = as_text(fields.pop("id", None)), as_text(fields.pop("title", None))
        references = references_in(parts, id, line, source)
        entries.append(
            make_entry("prediction", id, title, fields, file=source.path, line=line, references=references)
        )
    return source.reading(entries)


def _record(source: Source, text: str, line: int) -> dict[str, Any] | None:
    try:
        record = json.loads(text, parse_constant=str, parse_float=_finite)
        storable = b"\\u0000" not in json.dumps(record, ensure_ascii=False).encode()
        if isinstance(record, dict) and storable and _depth(record) <= MAX_FIELD_NESTING:
            return record
    except (ValueError, RecursionError):
        pass
    source.warn("invalid-json", "this line is not a JSON object that can be read, and was skipped.", line)
    return None


def _finite(number: str) -> float | str:
    return float(number) if math.isfinite(float(number)) else number


def _depth(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + max(map(_depth, inner), default=0)
