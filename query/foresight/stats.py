"""How much an ARA holds, and how that grew."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from epistemic.model.answer import Row
from epistemic.model.ids import match_key
from epistemic.query.foresight.cards import cards_where
from epistemic.store.database import Bindings
from epistemic.store.view import View

MOST_PERIODS = 31

_GROWING = ("claim", "heuristic", "recipe", "node", "dead_end", "observation", "prediction", "session")
_CREATED = ("created", "crystallized", "added", "new")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Stats(NamedTuple):
    counts: dict[str, int]
    """Entries, by kind."""
    statuses: dict[str, dict[str, int]]
    """For each kind, by status."""
    types: dict[str, int]
    """Nodes, by type."""
    links: dict[str, int]
    growth: list[Row]
    """For each day on which something was added (month or year, in a long project), the totals by its end."""
    undated: dict[str, int]
    """What no record gives a date, and so is in no row of `growth`."""

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def stats(view: View) -> Stats:
    counts: Counter[str] = Counter()
    types: Counter[str] = Counter()
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    added: dict[str, Counter[str]] = defaultdict(Counter)
    columns = "e.kind, e.type, e.status, substr(e.timestamp, 1, 10), count(*)"
    for kind, type, status, day, count in view.select(columns, rest="GROUP BY 1, 2, 3, 4"):
        counts[kind] += count
        if status:
            statuses[kind][status] += count
        if kind == "node" and type:
            types[type] += count
        if _DAY.match(day or "") and kind not in ("claim", "heuristic", "recipe"):
            added[day].update(
                dict.fromkeys([kind, *["dead_end"] * (kind == "node" and type == "dead_end")], count)
            )
    for kind, day in _births(view):
        added[day][kind] += 1
    totals = {kind: (counts + Counter(dead_end=types["dead_end"]))[kind] for kind in _GROWING}
    growth = _growth(added, [kind for kind in _GROWING if any(day[kind] for day in added.values())])
    last = growth[-1] if growth else {}
    bind = Bindings()
    links = view.db.rows(
        f"SELECT l.type, count(*) FROM link AS l WHERE {view.scope('l', bind)} GROUP BY 1", bind
    )
    return Stats(
        _largest_first(counts),
        {kind: _largest_first(statuses[kind]) for kind in sorted(statuses)},
        _largest_first(types),
        _largest_first(dict(links)),
        growth,
        {kind: total - last.get(kind, 0) for kind, total in totals.items() if total > last.get(kind, 0)},
    )


def _births(view: View) -> Iterator[tuple[str, str]]:
    """The kind and day of each belief whose creation is in a day's record. No date is guessed."""
    born: dict[tuple[str, str], str] = {}
    for card in cards_where(view, "e.kind IN ('session', 'revision')"):
        touched = [
            item.get("id")
            for name, items in card.fields.items()
            if "_touched" in name and isinstance(items, list)
            for item in items
            if isinstance(item, dict) and str(item.get("action")).lower().startswith(_CREATED)
        ]
        for id in [card.text("entry")] if card.text("field").lower() == "created" else touched:
            if _DAY.match(card.day):
                key = card.head.ara, match_key(str(id))
                born[key] = min(born.get(key, card.day), card.day)
    if born:
        for ara, id, kind in view.select("e.ara, e.id, e.kind", "e.kind IN ('claim', 'heuristic', 'recipe')"):
            if day := born.get((ara, match_key(id))):
                yield kind, day


def _growth(added: dict[str, Counter[str]], kinds: list[str]) -> list[Row]:
    days = sorted(day for day, new in added.items() if any(new[kind] for kind in kinds))
    width = next((width for width in (10, 7) if len({day[:width] for day in days}) <= MOST_PERIODS), 4)
    totals: Counter[str] = Counter()
    rows = {}
    for day in days:
        totals += added[day]
        rows[day[:width]] = {"period": day[:width]} | {kind: totals[kind] for kind in kinds}
    return list(rows.values())


def _largest_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
