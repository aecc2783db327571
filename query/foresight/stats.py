"""How much an ARA holds, and how that grew."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from epistemic.model.answer import Row
from epistemic.model.ids import match_key
from epistemic.model.kinds import LOGIC_KINDS, Trait, kinds_with
from epistemic.model.revisions import Revision
from epistemic.store.view import View
from epistemic.store.where import Where

MOST_PERIODS = 31

_DATED_BY_SESSIONS = tuple(kind for kind in kinds_with(Trait.COUNTED) if kind in LOGIC_KINDS)
_GROWING = [*kinds_with(Trait.COUNTED)]
_GROWING.insert(_GROWING.index("node") + 1, "dead_end")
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
    """The entries that have no recorded date, and so are in no row of `growth`."""

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def stats(view: View) -> Stats:
    counts: Counter[str] = Counter()
    types: Counter[str] = Counter()
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    added: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, type, status, day, count in view.count_by(("kind", "type", "status", "day")):
        counts[kind] += count
        if status:
            statuses[kind][status] += count
        if kind == "node" and type:
            types[type] += count
        if _DAY.match(day or "") and kind not in _DATED_BY_SESSIONS:
            added[day][kind] += count
            added[day]["dead_end"] += count * (kind == "node" and type == "dead_end")
    for kind, day in _creation_days(view):
        added[day][kind] += 1
    totals = {kind: (counts + Counter(dead_end=types["dead_end"]))[kind] for kind in _GROWING}
    growth = _growth(added, [kind for kind in _GROWING if any(day[kind] for day in added.values())])
    last = growth[-1] if growth else {}
    return Stats(
        _largest_first(counts),
        {kind: _largest_first(statuses[kind]) for kind in sorted(statuses)},
        _largest_first(types),
        _largest_first(view.link_counts()),
        growth,
        {kind: total - last.get(kind, 0) for kind, total in totals.items() if total > last.get(kind, 0)},
    )


def _creation_days(view: View) -> Iterator[tuple[str, str]]:
    """The kind and day of each belief whose creation is in a day's record. No date is guessed."""
    born: dict[tuple[str, str], str] = {}
    for entry in view.read(Where(("session", "revision"))):
        touched = [
            item.get("id")
            for name, items in entry.fields.items()
            if "_touched" in name and isinstance(items, list)
            for item in items
            if isinstance(item, dict) and str(item.get("action")).lower().startswith(_CREATED)
        ]
        revision = Revision.of(entry.fields)
        for id in [revision.entry.strip()] if revision.label.strip().lower() == "created" else touched:
            if _DAY.match(entry.day):
                key = entry.ara, match_key(str(id))
                born[key] = min(born.get(key, entry.day), entry.day)
    if born:
        for ara, id, kind in view.columns(("ara", "id", "kind"), Where(_DATED_BY_SESSIONS)):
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
