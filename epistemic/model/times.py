"""The times that entries record. They are free text, to the day, the minute or the second."""

import re

from epistemic.model.entities import Entry
from epistemic.model.fields import as_text

TIME = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)(?:[T ](\d\d?):(\d\d)(:\d\d)?)?")
UNDATED = "~"
"""It sorts after every time, since what has no date may be the latest."""
_STAMPS = ("timestamp", "last_revised", "settled_timestamp")


def time_in(value: object) -> str | None:
    """The first day or time in a value, spelt so that text order is time order. Zones are not converted."""
    found = TIME.search(as_text(value) or "")
    if not found:
        return None
    year, month, day, hour, minute, second = found.groups()
    clock = f"T{hour:0>2}:{minute}{second or ''}" if hour else ""
    return f"{year}-{month:0>2}-{day:0>2}{clock}"


def comment_time(comment: str) -> str | None:
    """A date that heads a comment is when it was written."""
    return time_in(comment) if re.match(r"[A-Z\W]*\d{4}-\d\d-\d\d", comment) else None


def event_lists(session: Entry) -> list[tuple[str, list[object]]]:
    """The lists of events in a session's record, also under keys such as `turn9_claims_touched`."""
    return [
        (key, items)
        for key, items in session.fields.items()
        if isinstance(items, list) and ("events_logged" in key or "claims_touched" in key)
    ]


def latest_time(entry: Entry) -> str | None:
    """No event that this entry records is later. None if it records none.

    A promotion has no time of its own. That of a promoted observation is left out, since there are many.
    """
    fields = entry.fields
    if entry.kind in ("revision", "session") and not time_in(fields.get("timestamp")):
        return UNDATED
    if fields.get("promoted_to") and (entry.kind, entry.status) != ("observation", "promoted"):
        return UNDATED
    times = [time_in(fields[name]) for name in _STAMPS if name in fields]
    times += map(comment_time, entry.comments)
    if entry.kind == "session":
        items = (item for _, items in event_lists(entry) for item in items if isinstance(item, dict))
        times += map(time_in, {as_text(item["timestamp"]) for item in items if "timestamp" in item})
    return max(filter(None, times), default=None) if times else None
