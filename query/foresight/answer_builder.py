"""Builds a foresight answer within a size limit, with a note on what was left out."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from epistemic.export.answer_rendering import grounds_text
from epistemic.model.answer import Answer, Row, key_of
from epistemic.model.entities import Entry
from epistemic.model.text import shortened, some_of
from epistemic.query.engine.listing import row_of
from epistemic.query.foresight.passages import excerpt
from epistemic.query.language import syntax as s
from epistemic.store.view import View

# The most characters of one passage. Passages are shortened before any row is left out.
_PASSAGE_LENGTHS = (700, 500, 380, 300, 240, 190, 150)
_LEADING_ROWS = 2  # these keep twice the length of the rest
_NOTE_LENGTH = 220
_MOST_LISTED = 6
TITLE_ONLY = ""


class Size(NamedTuple):
    rows: int
    characters: int


class AnswerItem(NamedTuple):
    """An entry, and why it is in the answer."""

    entry: Entry
    role: str
    reason: str
    passages: dict[str, Any]
    """Text, or lists of text or of rows, which are shortened to fit."""
    facts: dict[str, Any] = {}  # noqa: RUF012
    """Extra keys for the row. `reason` says the same in words."""
    priority: float = 0
    """Items with higher numbers are left out first, and among equal ones, the later."""
    folded: str | None = None
    """Unless a `limit` is given, the text has only its id, in a line with this label; or `TITLE_ONLY`."""
    topic: str = ""
    """A passage that is too long is cut to the part that has most of these words, and not to its start."""


def build_answer(
    view: View,
    query: s.Foresight,
    items: Sequence[AnswerItem],
    size: Size,
    summary: str,
    notes: Sequence[str] = (),
    unread: Counter[str] | None = None,
) -> Answer:
    """`unread` counts, by role, the entries that ranked too low to be read."""
    ranked = sorted(range(len(items)), key=lambda at: items[at].priority)[: most_rows(query, size)]
    spare = size.characters - len(summary) - sum(len(note) + 1 for note in notes) - _NOTE_LENGTH
    several = len(view.aras) > 1

    def rows_at(room: int) -> dict[int, Row]:
        return {at: _row(items[at], room * (1 + (n < _LEADING_ROWS))) for n, at in enumerate(ranked)}

    folded = {at: label for at in ranked if query.limit is None and (label := items[at].folded) is not None}
    spare -= sum(len(label) + len(": and 100 more\n") for label in set(folded.values()) if label)

    def length_of(at: int, row: Row) -> int:
        if folded.get(at):
            return len(view.name_of(items[at].entry)) + len(", ")
        return len(grounds_text(row, () if at in folded else items[at].passages, several)) + 1

    for room in _PASSAGE_LENGTHS:
        rows = rows_at(room)
        lengths = [length_of(at, row) for at, row in rows.items()]
        if query.limit is not None or sum(lengths) <= spare:
            break
    else:
        while len(rows) > 1 and sum(lengths) > spare:
            rows.popitem()
            lengths.pop()
    shown = [rows[at] for at in sorted(rows)]
    texts = dict.fromkeys(name for at in sorted(rows) for name in items[at].passages)
    columns = (*["ara"] * several, "id", "role", "status", "title", "reason", *texts)
    answer = Answer(shown, columns, summary, list(notes), form="grounds")
    answer.folded = {key_of(row): folded[at] for at, row in rows.items() if at in folded}
    left_out = Counter(item.role for at, item in enumerate(items) if at not in rows) + (unread or Counter())
    if left_out:
        roles = ", ".join(f"{role} {count:,}" for role, count in left_out.items())
        total = len(rows) + left_out.total()
        answer.notes.append(
            f"Left out {left_out.total():,} of {total:,} rows ({roles}). Add `limit {total}` for all."
        )
    if any(_row(items[at], None) != row for at, row in rows.items() if at not in folded):
        answer.notes.append("… marks a cut; `show ID` gives the whole entry.")
    if duplicates := [items[at].entry.serial for at in rows if items[at].entry.duplicate]:
        answer.diagnostics = view.duplicates(duplicates)
    return answer


def most_rows(query: s.Foresight, size: Size) -> int:
    return size.rows if query.limit is None else query.limit


def listed(names: Sequence[str], most: int = _MOST_LISTED) -> str:
    return some_of([shortened(name, 48, at_word=True) for name in names], most)


def _row(item: AnswerItem, room: int | None) -> Row:
    passages = {name: _fitted(value, room, item.topic) for name, value in item.passages.items()}
    return row_of(item.entry) | {"role": item.role, "reason": item.reason} | item.facts | passages


def _fitted(value: Any, room: int | None, topic: str = "") -> Any:
    match value:
        case str() if room:
            return excerpt(value, room, topic)
        case list():
            return [_fitted(item, room) for item in value]
        case dict():
            return {name: _fitted(item, room) for name, item in value.items()}
    return value
