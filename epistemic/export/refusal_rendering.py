"""What follows the message of a refused query: its other suggestions, and the passages that match it."""

from epistemic.export.answer_rendering import passages_text
from epistemic.export.table_rendering import Paint, cell, unpainted
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.upstream_names import split_pinned_path


def leads_text(error: EpistemicError, width: int | None = None, paint: Paint = unpainted) -> str:
    """Empty if there are none. A suggestion that the hint already gives is not repeated."""
    suggestions = error.suggestions or []
    others = [query for query in suggestions if error.hint != f"Try: {query}"]
    lines = [
        f"{'Or' if at or others != suggestions else 'Try'}: {cell(query)}" for at, query in enumerate(others)
    ]
    if error.passages:
        is_pinned = any(split_pinned_path(row["file"]) for row in error.passages)
        with_ara = is_pinned or len({row["ara"] for row in error.passages}) > 1
        lines += [
            paint("Passages with these words:", "aside"),
            passages_text(error.passages, with_ara, width, paint),
        ]
    return "\n".join(lines)
