"""Staged observations that nobody has come back to."""

import json
from bisect import bisect_right

from epistemic.model.fields import as_text
from epistemic.model.vocabulary import LinkType
from epistemic.store.database import Bindings
from epistemic.store.view import View

IDLE_DAYS = 3


def stale_observations(view: View) -> list[int]:
    """The open ones that are marked stale, or that nothing has named for three recorded days."""
    stale = []
    for own in (View(view.db, [ara]) for ara in view.aras):
        recorded = own.select("e.timestamp", "e.kind = 'session'")
        days = sorted({timestamp[:10] for (timestamp,) in recorded if timestamp})
        staged = own.select("e.serial, e.timestamp, e.extra", "e.kind = 'observation' AND e.status = 'open'")
        last_named = _last_named(own, [serial for serial, *_ in staged])
        for serial, timestamp, extra in staged:
            last = max(timestamp or "", last_named.get(serial, ""))[:10]
            marked = (as_text(json.loads(extra or "{}").get("stale")) or "").casefold() in ("true", "yes")
            if marked or (last and len(days) - bisect_right(days, last) >= IDLE_DAYS):
                stale.append(serial)
    return stale


def _last_named(view: View, serials: list[int]) -> dict[int, str]:
    links = view.links([LinkType.MENTIONS, LinkType.CITES, LinkType.DEPENDS_ON], targets=serials)
    bind = Bindings()
    naming = view.db.among("e.serial", {link.source for link in links}, bind)
    times = dict(view.select("e.serial, e.timestamp", naming, bind))
    last: dict[int, str] = {}
    for link in links:
        last[link.target] = max(last.get(link.target, ""), times[link.source] or "")
    return last
