"""Answers that list or count entries."""

from collections.abc import Iterable, Sequence
from itertools import compress
from operator import attrgetter
from typing import Any

from epistemic.model.answer import Answer, Row
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import EntryHeader
from epistemic.model.fields import field_name
from epistemic.model.kinds import KINDS, LinkType
from epistemic.query.engine.entry_names import EarlierView, caveats_of
from epistemic.query.engine.listed_columns import read_columns
from epistemic.query.engine.selection_compiler import Plan
from epistemic.query.language import syntax as s
from epistemic.store.link_traversal import Reach
from epistemic.store.view import View

_HEADER_VALUES = attrgetter(*EntryHeader.__dataclass_fields__)


def row_of(head: EntryHeader) -> Row:
    """The keys that every entry's row has."""
    return _rows([_HEADER_VALUES(head)])[0]


def _rows(heads: Iterable[Sequence[Any]]) -> list[Row]:
    rows = []
    for _, ara, id, kind, title, status, type, file, line, _ in heads:
        row = {
            "id": id,
            "kind": kind,
            "title": title,
            "status": status,
            "file": file,
            "line": line,
            "ara": ara,
        }
        if kind == "node":
            row["type"] = type
        rows.append(row)
    return rows


def columns_for(
    view: View, rows: list[Row], before: Sequence[str] = (), after: Sequence[str] = ()
) -> tuple[str, ...]:
    """A table shows the kind, type and status only where they tell rows apart, or say something."""
    shown = ["ara", "id"] if len(view.aras) > 1 else ["id"]
    shown += before
    kinds = {row["kind"] for row in rows}
    shown += ["kind"] * (len(kinds) > 1)
    shown += ["type"] * ("node" in kinds and len({row.get("type") for row in rows}) > 1)
    shown += ["status"] * any(row["status"] for row in rows)
    return tuple(dict.fromkeys([*shown, "title", *after]))


def list_entries(view: View, selection: s.Selection) -> Answer:
    plan = Plan(view, selection)
    present, view = view, plan.view
    named = [name for name in plan.fields if not (plan.reach and field_name(name.text) == "via")]
    outputs = {field_name(name.text): plan.filter.fields.output(name) for name in named}
    found = read_columns(plan, [sql for sql, _ in outputs.values()])
    serials, is_duplicate = found[0], found[9]
    rows = _rows(zip(*found[:10], strict=True))
    for (name, (_, value_of)), values in zip(outputs.items(), found[10:], strict=True):
        for row, value in zip(rows, map(value_of, values), strict=True):
            row[name] = value
    columns = [name for name in outputs if name != "changes"]  # `change` says it in a line
    notes = plan.notes + caveats_of(view, serials, _kinds(plan))
    summary, before = plan.noun.counted(len(rows)), []
    if plan.reach:
        before = ["depth"]
        if indirect := _add_depths(rows, plan.reach, serials):
            direct = len(rows) - indirect
            summary += f": {direct:,} directly, {indirect:,} through others" if direct else ", through others"
            columns.insert(0, "via")
        if _asks_about_unnamed_premises(plan) and "premise" not in outputs:
            premises = _nearest_premises(plan.reach)
            for row, serial in zip(rows, serials, strict=True):
                row["premise"] = premises[serial]
            columns.insert(0, "premise")
    answer = Answer(rows, columns_for(view, rows, before, columns), summary, notes)
    if not rows:
        answer.notes += _notes_on_empty(present, plan, selection)
    if duplicates := [*compress(serials, is_duplicate), *(h.serial for h in plan.named if h.duplicate)]:
        answer.diagnostics += view.duplicates(duplicates)
    return answer


def _kinds(plan: Plan) -> list[str]:
    return [plan.noun.kind or "node"] if plan.noun.kind or plan.noun.type else list(KINDS)


def _asks_about_unnamed_premises(plan: Plan) -> bool:
    """Unless the query names just one premise, a row must say which one it depends on."""
    linked, named = next(each for each in plan.links if each[0].link == LinkType.DEPENDS_ON)
    return not linked.inverse and (len(named) > 1 or isinstance(linked.targets[0], s.Selection))


def _nearest_premises(reach: Reach) -> dict[int, str]:
    """For each entry reached, the id at the end of its shortest chain."""
    premises: dict[int, str] = {}
    for serial in sorted(reach.depth, key=reach.depth.__getitem__):
        before, id = reach.via[serial]
        premises[serial] = premises.get(before, id) if reach.depth[serial] > 1 else id
    return premises


def _add_depths(rows: list[Row], reach: Reach, serials: Sequence[int]) -> int:
    """Gives how many are reached only through others."""
    depths, vias = reach
    indirect = 0
    for row, serial in zip(rows, serials, strict=True):
        row["depth"] = depth = depths[serial]
        row["via"] = vias[serial][1] if depth > 1 else None
        indirect += depth > 1
    return indirect


def _notes_on_empty(view: View, plan: Plan, selection: s.Selection) -> list[str]:
    if view.db.trace is not None:  # `explain` gives the statements of the query alone
        return []
    from epistemic.query.engine.empty_answers import notes_on_empty

    return notes_on_empty(view, plan, selection)


def count_entries(view: View, count: s.Count) -> Answer:
    plan = Plan(view, count.selection)
    plan.apply_limit()
    total = plan.rows("count(*)", rest="")[0][0]
    answer = Answer([{"count": total}], ("count",), plan.noun.counted(total), plan.notes)
    if isinstance(plan.view, EarlierView):
        answer.notes += plan.view.caveats(plan.serials(), _kinds(plan))
    if not total:
        answer.notes += _notes_on_empty(view, plan, count.selection)
    if not count.by:
        return answer
    terms = {field_name(name.text): plan.filter.field(name) for name in count.by}
    by_tag = any(term.field == "tags" for term in terms.values())
    keys = ["t.tag" if term.field == "tags" else term.sql for term in terms.values()]
    groups = plan.rows(
        ", ".join([*keys, "count(*)"]),
        joined=" LEFT JOIN tag AS t ON t.ara = e.ara AND t.serial = e.serial" if by_tag else "",
        rest=f"GROUP BY {', '.join(str(n + 1) for n in range(len(keys)))}",
    )
    groups.sort(key=lambda group: (-group[-1], [(value is None, value) for value in group[:-1]]))
    answer.columns = (*terms, "count")
    for order in reversed(count.order):
        _sort_groups(groups, answer.columns, order)
    answer.rows = [dict(zip(answer.columns, group, strict=True)) for group in groups[: count.limit]]
    return answer


def _sort_groups(groups: list[Any], columns: tuple[str, ...], order: s.Order) -> None:
    by = order.expression
    if not isinstance(by, s.Name) or field_name(by.text) not in columns:
        hint = f"Order by {' or '.join(columns)}."
        raise EpistemicError("unknown-field", "the groups have no such column.", hint, span=by.span)
    at = columns.index(field_name(by.text))
    groups.sort(
        key=lambda group: ((group[at] is None) != order.descending, group[at]), reverse=order.descending
    )
