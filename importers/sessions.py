"""Reads a day's record, and the revisions that it holds."""

import re
from collections.abc import Iterator
from typing import Any

from epistemic.importers.references import RawField, references_in
from epistemic.importers.source_text import Source
from epistemic.importers.yaml_document import first_line
from epistemic.importers.yaml_entries import with_dates_checked
from epistemic.importers.yaml_recovery import parse_leniently
from epistemic.importers.yaml_values import Value, free_name
from epistemic.model.ara_files import Reading
from epistemic.model.entities import Entry, make_entry
from epistemic.model.fields import as_text

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def read_session(source: Source) -> Reading:
    values: dict[str, Value] = {}
    for document in parse_leniently(source).documents:
        if type(document.data) is dict:
            _gather(values, document.data)
        elif document.data is not None:
            _gather(values, {"events_logged" if type(document.data) is list else "summary": document})
    if not values:
        return source.reading([])
    fields = {name: value.plain() for name, value in values.items()}
    id = as_text(fields.pop("id", None)) or source.path.rpartition("/")[2].rpartition(".")[0]
    if not fields.get("timestamp") and (day := _DAY.search(f"{fields.get('date')} {id} {source.path}")):
        fields["timestamp"] = day[0]
    parts = [
        RawField(fields[name], first_line(source, value)) for name, value in values.items() if name in fields
    ]
    title = as_text(fields.pop("title", None))
    session = make_entry(
        "session", id, title, fields, file=source.path, line=1, references=references_in(parts, id, 1, source)
    )
    entries = [session, *_revisions(source, session, values)]
    return source.reading(with_dates_checked(source, entries))


def _gather(values: dict[str, Value], mapping: dict[str, Value]) -> None:
    """The keys under `session:` and those beside it, as one set of fields."""
    for name, value in mapping.items():
        if name == "session" and type(value.data) is dict:
            _gather(values, value.data)
            continue
        if name in ("session", "session_id") and "id" not in values:
            name = "id"
        values[free_name(name, values)] = value


def _revisions(source: Source, session: Entry, values: dict[str, Value]) -> Iterator[Entry]:
    """The items of each list whose key contains `logic_revisions`, such as `turn9_logic_revisions`."""
    lists = (
        value.data for name, value in values.items() if "logic_revisions" in name and type(value.data) is list
    )
    items = (item for listed in lists for item in listed if type(item.data) is dict)
    for number, item in enumerate(items, 1):
        fields: dict[str, Any] = item.plain()
        fields.setdefault("timestamp", session.timestamp)
        fields.setdefault("session", session.id)
        line = source.line_at(item.start)
        title = " ".join(filter(None, (as_text(fields.get(key)) for key in ("entry", "field"))))
        references = references_in([RawField(fields.get("entry"), line)], None, line, source)
        # A slice holds only some of a record's revisions, so there each states its id.
        states_id = re.fullmatch(rf"{re.escape(session.id)}\.\d+", str(fields.get("id")))
        id = fields.pop("id") if states_id else f"{session.id}.{number}"
        yield make_entry("revision", id, title, fields, file=source.path, line=line, references=references)
