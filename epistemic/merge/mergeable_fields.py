"""Fields that both sides may change without a conflict."""

import re
from typing import Any

from epistemic.model.fields import as_text

_ONLY_INCREASES = re.compile(r"last_revised|last_turn|last_updated|updated|ended|(\w+_)?count")
_JOINED = ("summary", "conflict", "taste")


def latest_is_theirs(field: str, base: Any, ours: Any, theirs: Any, *, in_day_record: bool) -> bool | None:
    """For a field that only moves one way, such as `Last revised`, whether theirs has moved further."""
    if ours is None or theirs is None or not (in_day_record or field == "last_revised"):
        return None
    if _numbers(ours) == _numbers(theirs):
        return None
    if field == "started" or (field == "timestamp" and base is None):  # both sides began the day
        return _numbers(theirs) < _numbers(ours)
    return _numbers(theirs) > _numbers(ours) if _ONLY_INCREASES.fullmatch(field) else None


def combined(field: str, base: Any, ours: Any, theirs: Any, *, in_day_record: bool) -> Any:
    """A value that holds both changes; None if there is none."""
    if all(map(_is_list_of_words, (base, ours, theirs))):
        before, kept = set(base or ()), set(theirs or ())
        known = before | set(ours or ())
        staying = [item for item in ours or () if item in kept or item not in before]
        return [*staying, *(item for item in theirs or () if item not in known)] or None
    if field in _JOINED and (in_day_record or field != "summary") and type(ours) is type(theirs) is str:
        return _joined(base if isinstance(base, str) else "", ours, theirs)
    if in_day_record and type(ours) is type(theirs) is int:
        return max(ours, theirs)
    start = {"promoted": False, "stale": False, "status": "open"}.get(field)
    if base is None and start is not None:
        return theirs if ours == start else ours if theirs == start else None
    return None


def _joined(base: str, ours: str, theirs: str) -> str:
    if ours.startswith("- ") and theirs.startswith("- "):
        held = {*ours.split("\n"), *base.split("\n")}
        remarks = re.split(r"\n(?=- )", theirs)
        return "\n".join([ours, *(remark for remark in remarks if not held.issuperset(remark.split("\n")))])
    added = theirs.removeprefix(base).lstrip("; \n")
    gap = "\n" if added.startswith("- ") else " " if ours.endswith((".", "!", "?")) else "; "
    return ours if added in ours else theirs if ours in theirs else f"{ours}{gap}{added}"


def _is_list_of_words(value: Any) -> bool:
    return value is None or (isinstance(value, list) and all(isinstance(item, str) for item in value))


def _numbers(value: Any) -> list[int]:
    return [int(digits) for digits in re.findall(r"[0-9]{1,18}", as_text(value) or "")]
