"""Days and months as people write them, and the year that they leave out."""

import re
from contextlib import suppress
from datetime import date, timedelta

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3])
} | {"sept": 9}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_UNITS = ("day", "week", "month", "year", "morning", "afternoon", "evening", "night", "weekend")
TIME_WORDS = frozenset(
    (*_MONTHS, "today", "yesterday", "tomorrow", *_WEEKDAYS, *(f"{day}s" for day in _WEEKDAYS), *_UNITS)
)

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})"
_DAY = r"(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?: (?P<year>\d{4}))?"
# 3/9/2026 is absent: it is March in some countries and September in others.
_SPELLINGS = (
    rf"{_MONTH} {_DAY}{_YEAR}",
    rf"{_DAY} (?:of )?{_MONTH}{_YEAR}",
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
)
_YEARS_BACK = 9


class Calendar:
    """`recorded` is the first and last day on which the ARA recorded anything, as ISO text."""

    def __init__(self, today: date, recorded: tuple[str, str] = ("", "")) -> None:
        self._today, self._recorded = today, recorded

    def day(self, text: str) -> date | None:
        if (ago := self._days_ago(text)) is not None:
            return self._today - timedelta(ago)
        for spelling in _SPELLINGS:
            if found := re.fullmatch(spelling, text):
                month = _MONTHS.get(found["month"]) or int(found["month"])
                return self._dated(found["year"], month, int(found["day"]), len("2026-03-09"))
        return None

    def month(self, text: str) -> date | None:
        """Its first day."""
        if text == "this month":
            return self._today.replace(day=1)
        found = re.fullmatch(_MONTH + _YEAR, text)
        return self._dated(found["year"], _MONTHS[found["month"]], 1, len("2026-03")) if found else None

    def start_of_period(self, text: str) -> date | None:
        """The first day of a period that ends today, such as `the last 3 days`."""
        if text == "this week":
            return self._today - timedelta(self._today.weekday())
        found = re.fullmatch(
            r"(?:the )?(?:last|past) (\d{1,3} (?:day|week))s?|the (?:last|past) (day|week)", text
        )
        return self.day(f"{found[1] or f'1 {found[2]}'} ago") if found else None

    def _days_ago(self, text: str) -> int | None:
        if found := re.fullmatch(r"(\d{1,3}|a) (day|week)s? ago", text):
            return int(found[1].replace("a", "1")) * (7 if found[2] == "week" else 1)
        if (name := text.removeprefix("last ")) in _WEEKDAYS:
            return (self._today.weekday() - _WEEKDAYS.index(name)) % 7 or 7 * (name != text)
        return {"today": 0, "yesterday": 1}.get(text)

    def _dated(self, year: str | None, month: int, day: int, digits: int) -> date | None:
        """With no year, the latest such date within the ARA's records, or else the latest up to today."""
        dates = []
        for each in [int(year)] if year else range(self._today.year, self._today.year - _YEARS_BACK, -1):
            with suppress(ValueError):
                dates.append(date(each, month, day))
        first, last = (end[:digits] for end in self._recorded)
        recorded = [each for each in dates if first <= str(each)[:digits] <= last]
        return next(iter(recorded or [each for each in dates if year or each <= self._today]), None)
