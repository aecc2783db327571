"""The moment that a query names, and how recorded times compare with it."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.ids import index_key
from epistemic.model.times import TIME, UNDATED, time_in
from epistemic.query.engine.entry_names import EarlierView, entries_named
from epistemic.query.language import syntax as s
from epistemic.store.view import View

_DAYS_AGO = {"today": 0, "yesterday": 1}
_HINT = "Give a day (2026-06-29), a time (2026-06-29T14:30), `today`, or the id of a session or node."


class Moment(NamedTuple):
    label: str
    time: str
    session: str | None = None
    """Set if it is the end of that session."""
    is_entry: bool = False

    @property
    def earliest_after(self) -> str:
        """No time that may be after this moment sorts before this text."""
        is_whole_day = len(self.time) == 10 and not self.session
        return self.time[:10] + UNDATED * is_whole_day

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
    if TIME.fullmatch(text.upper()) and (time := time_in(text.upper())):
        try:
            datetime.fromisoformat(time)
        except ValueError:
            raise EpistemicError("bad-date", f"there is no {text}.", _HINT, span=given.span) from None
        return Moment(time, time)
    if isinstance(view, EarlierView):  # the entry that names the time may be later than `as of`
        view = view.present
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
