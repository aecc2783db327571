"""`show`: whole entries, with their links both ways."""

from collections import defaultdict

from epistemic.audit.recorded_verdicts import recorded_verdicts
from epistemic.audit.standing import standings
from epistemic.model.answer import Answer, Row
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.fields import MARKDOWN_FIELDS, YAML_FIELDS, field_name
from epistemic.model.kinds import LinkType
from epistemic.model.upstream_names import path_in_owner
from epistemic.query.engine.entry_names import caveats_of
from epistemic.query.engine.filters import Filter
from epistemic.query.engine.listing import columns_for, row_of
from epistemic.query.engine.selection_compiler import heads_in, view_as_of
from epistemic.query.language import syntax as s
from epistemic.store.database import Bindings
from epistemic.store.view import View

_LINK_ORDER = {link.value: place for place, link in enumerate(LinkType)}


def show_entries(view: View, show: s.Show) -> Answer:
    view = view_as_of(view, show.as_of, show)
    heads = heads_in(view, show.targets)
    serials = [head.serial for head in heads]
    unsound = standings(view, serials)
    links = _links(view, heads)
    rows = []
    for head, entry in zip(heads, view.entries(serials), strict=True):
        row = row_of(head)
        official = [field.name for field in (MARKDOWN_FIELDS if entry.file.endswith(".md") else YAML_FIELDS)]
        for name in dict.fromkeys([*(name for name in official if name in entry.fields), *entry.fields]):
            value = entry.fields[name]
            if name == "status" and value != row["status"]:
                row["status_text"] = value
            elif name == "provenance" and value != entry.provenance:
                row[name], row["provenance_text"] = entry.provenance, value
            elif name not in ("status", "type") or name not in row:
                row[f"{name}_field" if name in (*row, "body", "comments", "links") else name] = value
        if standing := unsound.get(head.serial):
            row |= {"standing": standing.word, "standing_reason": standing.reason}
        rows.append(row | {"body": entry.body, "comments": list(entry.comments), "links": links[head.serial]})
    add_fields(view, heads, rows, show.fields)
    duplicates = view.duplicates(head.serial for head in heads if head.duplicate)
    summary = "" if rows else "no entries"
    return Answer(rows, columns_for(view, rows), summary, caveats_of(view, serials), duplicates, "entries")


def add_fields(view: View, heads: list[EntryHeader], rows: list[Row], names: tuple[s.Name, ...]) -> None:
    """What `with` asks for, on rows that no single SELECT gave."""
    for name in names:
        bind = Bindings()
        fields = Filter(view, bind).fields
        fields.standing.candidates = lambda: [head.serial for head in heads]
        sql, value_of = fields.output(name)
        values = dict(
            view.select(
                f"e.serial, {sql}",
                view.db.among("e.serial", (h.serial for h in heads), bind),
                bind,
                by_serial=True,
            )
        )
        for head, row in zip(heads, rows, strict=True):
            row[field_name(name.text)] = value_of(values[head.serial])


def _links(view: View, heads: list[EntryHeader]) -> dict[int, list[Row]]:
    serials = {head.serial: head for head in heads}
    ends = [("out", link.source, link.target, link) for link in view.links(sources=serials)]
    ends += [("in", link.target, link.source, link) for link in view.links(targets=serials)]
    others = view.heads_by_serial({other for _, _, other, _ in ends})
    tests = view.read_by_serial({link.source for *_, link in ends if link.type == LinkType.VERIFIES})
    found: dict[int, list[Row]] = defaultdict(list)
    seen: set[tuple[object, ...]] = set()
    for direction, own, other, link in sorted(
        ends, key=lambda end: (_LINK_ORDER[end[3].type], end[0] == "in")
    ):
        pair = (direction, own, other)
        if (link.type, *pair) in seen or (link.type == LinkType.MENTIONS and pair in seen):
            continue
        seen |= {pair, (link.type, *pair)}
        head = others[other]
        place = {
            "file": path_in_owner((serials[own] if direction == "out" else head).ara, link.file),
            "line": link.line,
        }
        if link.type == LinkType.VERIFIES:
            tested = head if direction == "out" else serials[own]
            test = tests[link.source]
            place["outcome"] = outcome_of(test, view.name_beside(test.ara, tested.ara, tested.id))
        found[own].append(
            {
                "type": link.type,
                "direction": direction,
                "id": view.name_beside(serials[own].ara, head.ara, head.id),
                "kind": head.kind,
                "title": head.title,
            }
            | place
        )
    return found


def outcome_of(test: Entry, tested: str) -> str | None:
    """What a test says of the entry with this id: its recorded verdict, or else how far it has come."""
    if verdicts := recorded_verdicts(test, tested):
        return verdicts[-1].verdict
    if test.is_dead_end:
        return "dead end"
    is_plan = test.kind == "experiment" and not test.result
    return test.status or ("planned" if is_plan else None)
