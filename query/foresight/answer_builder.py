"""Builds an answer that stands alone and keeps within its size, and says what that left out."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from epistemic.export.answer_rendering import grounds_text
from epistemic.model.answer import Answer, Row
from epistemic.model.vocabulary import some_of
from epistemic.query.engine.listing import row_of
from epistemic.query.foresight.cards import Card
from epistemic.query.language import syntax as s
from epistemic.store.view import View

# The most characters of one passage. Passages are shortened before any row is given up.
_ROOMS = (700, 500, 380, 300, 240, 190, 150)
_LEADING_ROWS = 2  # these keep twice the room of the rest
_NOTE_ROOM = 220
_MOST_LISTED = 6


class Size(NamedTuple):
    rows: int
    characters: int


class Ground(NamedTuple):
    """An entry, and why it is in the answer."""

    card: Card
    role: str
    reason: str
    passages: dict[str, Any]
    """Text, or lists of text or of rows, which are shortened to fit."""
    facts: dict[str, Any] = {}  # noqa: RUF012
    """Values for programs. The reason says the same in words."""
    priority: float = 0
    """The highest is the first to be left out; of equals, the last."""


def reply(
    view: View,
    query: s.Foresight,
    grounds: Sequence[Ground],
    size: Size,
    summary: str,
    notes: Sequence[str] = (),
    unread: Counter[str] | None = None,
) -> Answer:
    """`unread` counts, by role, the rows that were too far down to be made at all."""
    ranked = sorted(range(len(grounds)), key=lambda at: grounds[at].priority)[: most_rows(query, size)]
    spare = size.characters - len(summary) - sum(len(note) + 1 for note in notes) - _NOTE_ROOM
    several = len(view.aras) > 1

    def rows_at(room: int) -> dict[int, Row]:
        return {at: _row(grounds[at], room * (1 + (n < _LEADING_ROWS))) for n, at in enumerate(ranked)}

    for room in _ROOMS:
        rows = rows_at(room)
        lengths = [len(grounds_text(row, grounds[at].passages, several)) + 1 for at, row in rows.items()]
        if query.limit is not None or sum(lengths) <= spare:
            break
    else:
        while len(rows) > 1 and sum(lengths) > spare:
            rows.popitem()
            lengths.pop()
    shown = [rows[at] for at in sorted(rows)]
    texts = dict.fromkeys(name for at in sorted(rows) for name in grounds[at].passages)
    columns = (*["ara"] * several, "id", "role", "status", "title", "reason", *texts)
    answer = Answer(shown, columns, summary, list(notes), form="grounds")
    left_out = Counter(ground.role for at, ground in enumerate(grounds) if at not in rows) + (
        unread or Counter()
    )
    if left_out:
        roles = ", ".join(f"{role} {count:,}" for role, count in left_out.items())
        total = len(rows) + left_out.total()
        answer.notes.append(
            f"Left out {left_out.total():,} of {total:,} rows ({roles}). Add `limit {total}` for all."
        )
    if any(_row(grounds[at], None) != row for at, row in rows.items()):
        answer.notes.append("… marks a cut; `show ID` gives the whole entry.")
    if duplicates := [grounds[at].card.head.serial for at in rows if grounds[at].card.head.duplicate]:
        answer.diagnostics = view.duplicates(duplicates)
    return answer


def most_rows(query: s.Foresight, size: Size) -> int:
    return size.rows if query.limit is None else query.limit


def shortened(text: str, room: int) -> str:
    """Cut at a word, where there is one near."""
    if len(text) <= room:
        return text
    space = text.rfind(" ", room * 2 // 3, room)
    return f"{text[: space if space > 0 else max(room - 1, 0)].rstrip(' ,;:—-(')}…"


def listed(names: Sequence[str], most: int = _MOST_LISTED) -> str:
    return some_of([shortened(name, 48) for name in names], most)


def _row(ground: Ground, room: int | None) -> Row:
    passages = {name: _fitted(value, room) for name, value in ground.passages.items()}
    return row_of(ground.card.head) | {"role": ground.role, "reason": ground.reason} | ground.facts | passages


def _fitted(value: Any, room: int | None) -> Any:
    match value:
        case str() if room:
            return shortened(value, room)
        case list():
            return [_fitted(item, room) for item in value]
        case dict():
            return {name: _fitted(item, room) for name, item in value.items()}
    return value
