"""`explain`: the SQL that a query runs."""

from collections.abc import Callable

from epistemic.model.answer import Answer
from epistemic.model.text import shortened
from epistemic.store.view import View

_LONGEST_PARAMETER = 81


def explain(view: View, run: Callable[[], object]) -> Answer:
    """Runs the query, since each level of a walk follows from the last, and gives each statement once."""
    view.line()  # the view's own one-off statement is no part of the query
    outer, view.db.trace = view.db.trace, []
    try:
        run()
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
    return shortened(str(value), _LONGEST_PARAMETER) if len(str(value)) > _LONGEST_PARAMETER else value
