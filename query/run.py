"""From a query's text to its answer."""

from typing import TYPE_CHECKING

from epistemic.model.answer import Answer
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.query.engine.listing import count_entries, list_entries
from epistemic.query.engine.plan import heads_of
from epistemic.query.language import syntax as s
from epistemic.query.language.parser import parse_query
from epistemic.store.view import Head, View

if TYPE_CHECKING:
    from epistemic.model.entities import Entry

MOST_DIAGNOSTICS = 50
_LONGEST_PARAMETER = 80


def answer(view: View, text: str) -> Answer:
    result = _run(view, parse_query(text))
    unread = view.diagnostics()
    if len(unread) > MOST_DIAGNOSTICS:
        first = unread[MOST_DIAGNOSTICS]
        message = f"{len(unread) - MOST_DIAGNOSTICS:,} more places could not be read."
        unread[MOST_DIAGNOSTICS:] = [
            Diagnostic("more-diagnostics", message, first.file, first.line, ara=first.ara)
        ]
    result.diagnostics[:0] = unread
    return result


def heads_selected(view: View, text: str) -> list[Head]:
    """The entries that a query lists or shows."""
    match parse_query(text):
        case s.Selection() as selection:
            return heads_of(view, selection)
        case s.Show(targets):
            return list(dict.fromkeys(head for target in targets for head in heads_of(view, target)))
        case query:
            rows = _run(view, query).rows
    if not all("id" in row for row in rows):
        hint = "Ask for entries, as in `claims where id = C07`."
        raise EpistemicError("not-entries", "this query does not give entries.", hint)
    found = (
        head
        for row in rows
        for head in View(view.db, [row["ara"]]).find(row["id"])
        if head.kind == row["kind"]
    )
    return list(dict.fromkeys(found))


def entries_of(view: View, text: str) -> list["Entry"]:
    return view.entries([head.serial for head in heads_selected(view, text)])


def _run(view: View, query: s.Query) -> Answer:
    """The rarer forms are loaded when they are asked for."""
    match query:
        case s.Selection():
            return list_entries(view, query)
        case s.Count():
            return count_entries(view, query)
        case s.Show():
            from epistemic.query.engine.showing import show_entries

            return show_entries(view, query)
        case s.Path() | s.Cycles():
            from epistemic.query.engine.graph import find_cycles, find_path

            return find_path(view, query) if isinstance(query, s.Path) else find_cycles(view)
        case s.Foresight():
            from epistemic.query.foresight.run import foresee

            return foresee(view, query)
        case s.Explain():
            return _explain(view, query.query)


def _explain(view: View, query: s.Query) -> Answer:
    """Runs the query, since each level of a walk follows from the last, and gives each statement once."""
    view.line()  # what the view asks once for itself is no part of the query
    outer, view.db.trace = view.db.trace, []
    try:
        _run(view, query)
        trace = view.db.trace
    finally:
        view.db.trace = outer
    rows: dict[str, dict[str, object]] = {}
    runs = [sql for sql, _ in trace]
    for sql, parameters in trace:
        named = parameters if isinstance(parameters, dict) else dict(enumerate(parameters, 1))
        shown = {str(name): _shortened(value) for name, value in named.items()}
        rows.setdefault(sql, {"sql": sql, "parameters": shown, "runs": runs.count(sql)})
    return Answer(list(rows.values()), ("sql", "parameters", "runs"), form="sql")


def _shortened(value: object) -> object:
    return f"{str(value)[:_LONGEST_PARAMETER]}…" if len(str(value)) > _LONGEST_PARAMETER else value
