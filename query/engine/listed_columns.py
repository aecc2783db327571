"""Reads a selection's rows a column at a time, since the driver is slow to hand over each value."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from epistemic.query.engine.selection_compiler import Plan


def read_columns(plan: Plan, extra: Sequence[str]) -> list[Sequence[Any]]:
    """The columns of an `EntryHeader` and then the `extra` ones, each in the selection's order."""
    view = plan.view
    header = view.head_column_list
    fixed = {sql: value for sql, value in _same_in_every_row(plan).items() if sql not in extra}
    wanted = [sql for sql in dict.fromkeys([*header, *extra]) if sql not in fixed]
    has_own_order = plan.order or plan.limit is not None or (plan.ranking and plan.ranks is None)
    found: dict[str, Sequence[Any]]
    if has_own_order or not set(extra) <= set(header):  # `Database.columns` gives only integers and text
        rows = plan.rows(", ".join(wanted))
        found = dict(zip(wanted, zip(*rows, strict=True) if rows else [()] * len(wanted), strict=True))
    else:
        found = _sorted(
            plan,
            dict(zip(wanted, view.db.columns(wanted, plan.source(ranked=False), plan.bind), strict=True)),
        )
    count = len(found["e.serial"])
    return [[fixed[sql]] * count if sql in fixed else found[sql] for sql in (*header, *extra)]


def _same_in_every_row(plan: Plan) -> dict[str, str | None]:
    view, noun = plan.view, plan.noun
    fixed: dict[str, str | None] = {}
    if len(view.searched) == 1 and not view.crosses_aras:
        fixed["e.ara"] = view.searched[0]
    if noun.kind and not noun.type:
        fixed["e.kind"] = noun.kind
        if noun.kind != "node":
            fixed["e.type"] = None  # only a node's row gives it
    return fixed


def _sorted(plan: Plan, columns: dict[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """By rank, and then as the files have them. Rows come nearly in order, so each pass is quick."""
    serials = columns["e.serial"]
    if len(serials) < 2:
        return columns
    keys = [columns[sql] for sql in ("e.serial", plan.view.line(), "e.file", "e.ara") if sql in columns]
    if plan.ranks is not None:
        keys.append(list(map(plan.ranks.__getitem__, serials)))
    order = list(range(len(serials)))
    for key in keys:
        order.sort(key=key.__getitem__)
    if order == list(range(len(serials))):
        return columns
    in_order = itemgetter(*order)
    return {sql: in_order(values) for sql, values in columns.items()}
