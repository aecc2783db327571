"""Parses and compares points in time, which may be recorded to the day, the minute or the second."""

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.fields import as_text
from epistemic.model.ids import index_key
from epistemic.query.engine.entry_names import entries_named
from epistemic.query.language import syntax as s
from epistemic.store.view import View

_TIME = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)(?:[T ](\d\d?):(\d\d)(:\d\d)?)?")
_DAYS_AGO = {"today": 0, "yesterday": 1}
_HINT = "Give a day (2026-06-29), a time (2026-06-29T14:30), `today`, or the id of a session or node."


def time_in(value: object) -> str | None:
    """The first day or time in a value, spelt so that text order is time order. Zones are not converted."""
    found = _TIME.search(as_text(value) or "")
    if not found:
        return None
    year, month, day, hour, minute, second = found.groups()
    clock = f"T{hour:0>2}:{minute}{second or ''}" if hour else ""
    return f"{year}-{month:0>2}-{day:0>2}{clock}"


class Moment(NamedTuple):
    label: str
    time: str
    session: str | None = None
    """Set if it is the end of that session."""
    is_entry: bool = False

    def precedes(self, time: str | None, session: str | None = None) -> bool | None:
        """Whether something came after all of this moment. None if the record is too coarse to say."""
        if self.session and session and (not time or time[:10] == self.time[:10] or session == self.session):
            return index_key(session) > index_key(self.session)
        if time is None or (len(time) == 10 < len(self.time) and self.time.startswith(time)):
            return None
        return time[: len(self.time)] > self.time

    def starts(self, time: str | None, session: str | None = None) -> bool:
        """Whether something may have come since: from the start of a day or time, or after an entry."""
        if time is None:
            return False
        if self.is_entry:
            return self.precedes(time, session) is not False
        return time >= self.time or self.time.startswith(time)


def moment_of(view: View, given: s.Constant) -> Moment:
    text = given.text.strip()
    if text.casefold() in _DAYS_AGO:
        day = str(date.today() - timedelta(_DAYS_AGO[text.casefold()]))
        return Moment(day, day)
    if _TIME.fullmatch(text.upper()) and (time := time_in(text.upper())):
        try:
            datetime.fromisoformat(time)
        except ValueError:
            raise EpistemicError("bad-date", f"there is no {text}.", _HINT, span=given.span) from None
        return Moment(time, time)
    try:
        head = entries_named(view, s.Name(text, False, given.span))[0]
    except EpistemicError as error:
        if error.code == "ambiguous-id":
            raise
        raise EpistemicError("bad-date", f"`{text}` is not a time.", _HINT, span=given.span) from None
    entry = view.entry(head.serial)
    if not (time := time_in(entry.last_turn) or time_in(entry.timestamp)):
        raise EpistemicError("bad-date", f"{head.id} has no timestamp.", _HINT, span=given.span)
    return Moment(head.id, time, head.id if head.kind == "session" else None, is_entry=True)
