"""A short hint for a player who is stuck: what the ARA holds on this level, and on the idea at hand."""

import re

from epistemic.agent.ask import as_words
from epistemic.api import Store
from epistemic.model.answer import Row
from epistemic.model.text import one_line, shortened

_MOST_ENTRIES = 3
_LINE_ROOM = 200
_LEVEL = re.compile(r"\b(?:level[ _-]?|L)(\d{1,4})\b", re.IGNORECASE)


def stuck_hint(store: Store, level: int, idea: str) -> str:
    """Entries about this level, then those about none, each led by failures. Other levels are left out.

    An entry is taken to be about the first level that it names.
    """
    words = as_words(idea[:500])
    questions = [*[words] * any(map(str.isalnum, words)), f"level {level} L{level}"]
    on_level, general = {}, {}
    for question in questions:
        for row in store.query(f'has "{question}" been tried limit 20'):
            title = one_line(row.get("title"))
            if named := _LEVEL.search(title) or _LEVEL.search(" ".join(map(str, row.values()))):
                if int(named[1]) == level:
                    on_level[row["id"]] = row
            elif question == words:
                general[row["id"]] = row
    rows = [
        row
        for group in (on_level, general)
        for row in sorted(group.values(), key=lambda row: row.get("role") != "failed")
    ]
    if not rows:
        return f"The ARA holds nothing on level {level} or on this idea. Probe what you have not tried."
    lines = map(_line, rows[:_MOST_ENTRIES])
    return "\n".join([f"This has been tried, for level {level} (`query` can show more):", *lines])


def _line(row: Row) -> str:
    parts = f"{row['id']} {one_line(row.get('title'))}", one_line(row.get("lesson"))
    return shortened(" — ".join(filter(None, parts)), _LINE_ROOM)
