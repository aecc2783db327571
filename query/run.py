"""From a query's text to its answer."""

from epistemic.model.answer import Answer
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.entities import Entry, EntryHeader
from epistemic.query.engine.foreign_rows import show_other_aras
from epistemic.query.engine.listing import count_entries, list_entries
from epistemic.query.engine.selection_compiler import heads_in, heads_of, moment_in, view_as_of
from epistemic.query.language import syntax as s
from epistemic.query.language.parser import parse_query
from epistemic.store.slice_notice import slice_notice
from epistemic.store.view import View

MOST_DIAGNOSTICS = 50
_NOT_ABOUT_WORDING = ("too-long", "too-deep", "store-error")


def answer(view: View, text: str) -> Answer:
    query = None
    try:
        result = _run(view, query := parse_query(text))
        result.understood_as = text.strip().rstrip("?;？").rstrip()
    except EpistemicError as error:
        is_search = isinstance(query, s.Foresight) and query.text  # its wording was understood
        if is_search or error.code in _NOT_ABOUT_WORDING or any(map(_is_not_text, text)):
            raise
        result = _answer_to_question(view, text, error)
    if view.crosses_aras:
        show_other_aras(view, result)
    unread = view.diagnostics()
    if len(unread) > MOST_DIAGNOSTICS:
        first = unread[MOST_DIAGNOSTICS]
        message = f"{len(unread) - MOST_DIAGNOSTICS:,} more places could not be read."
        unread[MOST_DIAGNOSTICS:] = [
            Diagnostic("more-diagnostics", message, first.file, first.line, ara=first.ara)
        ]
    result.diagnostics[:0] = unread
    if notice := slice_notice(view):
        result.notes.append(notice)
    return result


def _is_not_text(character: str) -> bool:
    return character == "\0" or "\ud800" <= character <= "\udfff"


def _answer_to_question(view: View, text: str, error: EpistemicError) -> Answer:
    """Only text that fails in plain form pays for loading the phrasings."""
    from epistemic.query.phrasing.readings import Question
    from epistemic.query.phrasing.refusals import refusal_of

    question = Question(view, text, _run)
    if (result := question.answer()) is None:
        raise refusal_of(question, error) from None
    return result


def heads_selected(view: View, text: str) -> list[EntryHeader]:
    """The entries that a query lists or shows."""
    return _heads(view, parse_query(text))


def _heads(view: View, query: s.Query) -> list[EntryHeader]:
    if isinstance(query, s.Selection):
        return heads_of(view, query)
    if isinstance(query, s.Show):
        return heads_in(view_as_of(view, query.as_of), query.targets)
    rows = _run(view, query).rows
    if not all("id" in row for row in rows):
        hint = "Ask for entries, as in `claims where id = C07`."
        raise EpistemicError("not-entries", "this query does not give entries.", hint)
    found = (
        head for row in rows for head in view.within(row["ara"]).find(row["id"]) if head.kind == row["kind"]
    )
    return list(dict.fromkeys(found))


def entries_of(view: View, text: str) -> list[Entry]:
    """Whole entries, as they stood if the query says `as of`."""
    query = parse_query(text)
    when = moment_in(query) if isinstance(query, s.Selection) else getattr(query, "as_of", None)
    return view_as_of(view, when).entries([head.serial for head in _heads(view, query)])


def _run(view: View, query: s.Query) -> Answer:
    """The rarer forms are loaded when they are asked for."""
    match query:
        case s.Selection():
            return list_entries(view, query)
        case s.Count():
            return count_entries(view, query)
        case s.Show():
            from epistemic.query.engine.show import show_entries

            return show_entries(view, query)
        case s.Path() | s.Cycles():
            from epistemic.query.engine.paths_and_cycles import find_cycles, find_path

            return find_path(view, query) if isinstance(query, s.Path) else find_cycles(view, query)
        case s.History():
            from epistemic.query.engine.history.changes import history_of

            return history_of(view, heads_in(view, query.targets), query.limit)
        case s.Foresight():
            from epistemic.query.foresight.dispatch import foresee

            return foresee(view, query)
        case s.Explain():
            from epistemic.query.engine.explain import explain

            return explain(view, lambda: _run(view, query.query))
