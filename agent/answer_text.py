"""Formats answers and receipts for a model: unpadded, of bounded size, and saying what was left out."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from epistemic.agent.tool_definition import MAX_REPLY, clipped
from epistemic.export.answer_rendering import reading_text, render_answer
from epistemic.export.table_rendering import cell, cut
from epistemic.model.answer import Answer, Row
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.receipt import Receipt
from epistemic.model.text import counted

_MOST_DIAGNOSTICS = 5
_LONGEST_DIAGNOSTIC = 300
_PAGING_NOTE_LENGTH = 250


def answer_text(answer: Answer, skip: int = 0, most: int = MAX_REPLY) -> str:
    """As many whole rows as fit in `most` characters, from `skip` on. The summary and notes always fit."""
    summary_lines = (
        reading_text(answer),
        cell(answer.summary),
        *map(cell, answer.notes),
        *warnings(answer.diagnostics),
    )
    summary = clipped("\n".join(filter(None, summary_lines)), most * 3 // 8)
    room, rows = most - len(summary) - _PAGING_NOTE_LENGTH, answer.rows[skip:]
    counts = range(1, min(len(rows), most // 4) + 1)
    fitting = bisect_right(counts, room, key=lambda count: len(_rows_text(answer, rows[:count])))
    shown = rows[: max(fitting, 1)]
    body = clipped(_rows_text(answer, shown), room, "Ask for single fields with `with`, or read the file.")
    return "\n".join(filter(None, (body, summary, _paging_note(answer, skip, len(shown)))))


def receipt_text(receipt: Receipt) -> str:
    ids = clipped(", ".join(receipt.ids), MAX_REPLY // 2) or "nothing"
    lead = f"Recorded {ids}." if receipt.diff is None else f"A dry run: it would give {ids}."
    return "\n".join(filter(None, (lead, *warnings(receipt.diagnostics), receipt.diff)))


def warnings(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    yield from (cut(cell(str(each)), _LONGEST_DIAGNOSTIC) for each in diagnostics[:_MOST_DIAGNOSTICS])
    if len(diagnostics) > _MOST_DIAGNOSTICS:
        yield f"Left out {len(diagnostics) - _MOST_DIAGNOSTICS:,} more warnings."


def _rows_text(answer: Answer, rows: list[Row]) -> str:
    if answer.form != "table" or not rows:
        return render_answer(replace(answer, rows=rows, summary="", notes=[], reworded=False))
    has_location = "file" in rows[0] and "line" in rows[0] and "file" not in answer.columns
    lines: list[list[object]] = [[*answer.columns, *["at"] * has_location]]
    for row in rows:
        place = [f"{row['file']}:{row['line']}"] if has_location else []
        lines.append([*(row.get(column) for column in answer.columns), *place])
    return "\n".join("|".join(cell(value).replace("|", r"\|") for value in line) for line in lines)


def _paging_note(answer: Answer, skip: int, shown: int) -> str:
    total, rest = len(answer), answer.rows[skip + shown :]
    if shown == total:
        return ""
    if not shown:
        return f"The answer has only {counted(total, 'row')}: give a lower `skip`."
    page = f"These are rows {skip + 1:,} to {skip + shown:,} of {total:,}."
    if not rest:
        return page
    roles = Counter(row["role"] for row in rest) if answer.form == "grounds" else Counter()
    among = f" ({', '.join(f'{role} {count:,}' for role, count in roles.most_common(4))})" if roles else ""
    return f"{page} Left out {len(rest):,}{among}: narrow the query, or repeat it with skip={skip + shown}."
