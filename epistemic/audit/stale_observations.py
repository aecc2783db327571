"""Staged observations that nobody has come back to."""

from bisect import bisect_right

from epistemic.model.entities import Entry
from epistemic.model.kinds import LinkType
from epistemic.model.text import one_line
from epistemic.store.view import View
from epistemic.store.where import Where

IDLE_DAYS = 3


def stale_observations(view: View) -> list[int]:
    """The open ones that are marked stale, or that nothing has named for three recorded days."""
    stale = []
    for own in map(view.within, view.aras):
        days = sorted(
            {timestamp[:10] for timestamp in own.column("timestamp", Where("session")) if timestamp}
        )
        is_open = Where("observation", status="open")
        staged = dict(own.columns(("serial", "timestamp"), is_open))
        flagged = own.read(is_open._replace(has=("stale",)), only=("stale",))
        marked = {entry.serial for entry in flagged if is_marked_stale(entry)}
        last_named = _last_named(own, list(staged))
        for serial, timestamp in staged.items():
            last = max(timestamp or "", last_named.get(serial, ""))[:10]
            if serial in marked or (last and len(days) - bisect_right(days, last) >= IDLE_DAYS):
                stale.append(serial)
    return stale


def is_marked_stale(observation: Entry) -> bool:
    return one_line(observation.stale).casefold() in ("true", "yes")


def _last_named(view: View, serials: list[int]) -> dict[int, str]:
    links = view.links([LinkType.MENTIONS, LinkType.CITES, LinkType.DEPENDS_ON], targets=serials)
    times = dict(view.columns(("serial", "timestamp"), Where(serial={link.source for link in links})))
    last: dict[int, str] = {}
    for link in links:
        last[link.target] = max(last.get(link.target, ""), times[link.source] or "")
    return last
