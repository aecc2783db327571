"""Rows as an HTML table, for a notebook. Whatever a cell holds stays text."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from epistemic.model.fields import as_text
from epistemic.model.text import shortened

MOST_ROWS = 100
_LONGEST_CELL = 500
_MOST_COLUMNS_OF_ONE_ROW = 8
_LONG_TEXT = 60


def notebook_table(columns: Sequence[str], rows: Sequence[Mapping[str, Any]], notes: Sequence[str]) -> str:
    """The notes follow the table, each as a paragraph. A single wide row is set down the page."""
    if len(rows) == 1 and len(columns) > _MOST_COLUMNS_OF_ONE_ROW:
        rows, columns = [{"field": name, "value": rows[0].get(name)} for name in columns], ("field", "value")
    lines = [_row("td", [row.get(column) for column in columns]) for row in rows[:MOST_ROWS]]
    table = f"<table><thead>{_row('th', columns)}</thead><tbody>{''.join(lines)}</tbody></table>"
    cut = [f"The first {MOST_ROWS} of {len(rows):,} rows are shown."] * (len(rows) > MOST_ROWS)
    paragraphs = "".join(f"<p>{_text(note)}</p>" for note in (*cut, *notes) if note)
    # The classes keep MathJax, in its old and new versions, from reading two $ signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{table * bool(rows)}{paragraphs}</div>'


def _row(tag: str, values: Sequence[Any]) -> str:
    cells = []
    for text in (shortened(as_text(value) or "", _LONGEST_CELL) for value in values):
        style = "text-align: left" + "; min-width: 22em" * (len(text) > _LONG_TEXT)  # or it is a word wide
        cells.append(f'<{tag} style="{style}">{_text(text)}</{tag}>')
    return f"<tr>{''.join(cells)}</tr>"


def _text(text: str) -> str:
    return escape(text.encode(errors="backslashreplace").decode())
