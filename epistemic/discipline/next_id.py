"""The next free id, in the ARA's own style."""

import re
from collections.abc import Iterator
from itertools import count

from epistemic.discipline.entry_lookup import last_in
from epistemic.model.fields import as_text
from epistemic.model.ids import index_key, match_key
from epistemic.model.vocabulary import KINDS, LinkType
from epistemic.store.database import Bindings
from epistemic.store.view import View

_NUMBERED = re.compile(r"(\D+)(\d{1,18})\D?")


def free_ids(view: View, kind: str, path: str) -> Iterator[str]:
    """Above the highest in use, and past any that the record shows was once taken."""
    prefix = _prefix(view, kind, path)
    highest = _highest(view, prefix)
    digits = highest[2] if highest else "00"
    for number in count(int(digits) + 1):
        id = f"{highest[1] if highest else prefix}{number:0{len(digits)}}"
        if not view.find(id) and not _was_taken(view, id):
            yield id


def has_numbered_ids(view: View, path: str) -> bool:
    last = _last_id(view, path)
    return last[:1].isupper() and _NUMBERED.fullmatch(last) is not None


def _last_id(view: View, path: str) -> str:
    last = last_in(view, path, but="section")
    return last.entry.id if last else ""


def _prefix(view: View, kind: str, path: str) -> str:
    usual = (KINDS[kind].prefix if kind in KINDS else "") or kind[0].upper()
    last = _NUMBERED.fullmatch(_last_id(view, path))
    if not last or last[1] == usual or not re.fullmatch(r"[A-Za-z]+([-_][A-Za-z]*)?", last[1]):
        return usual
    highest = _highest(view, usual)
    in_use = highest is not None and any(head.file == path for head in view.find(highest[0]))
    return usual if in_use else last[1]


def _highest(view: View, prefix: str) -> re.Match[str] | None:
    """Among entries of any kind: a node may be O01 too."""
    stem, below = index_key(prefix), ":"  # the character after the digits
    while True:
        bind = Bindings()
        within = f"e.key >= {bind(stem + '0')} AND e.key < {bind(stem + below)}"
        rows = view.select("e.id, e.key", within, bind, "ORDER BY e.key DESC LIMIT 20")
        for id, _ in rows:
            if (match := _NUMBERED.fullmatch(id)) and match[1].casefold() == prefix.casefold():
                return match
        if not rows:
            return None
        below = rows[-1][1][len(stem) :]


def _was_taken(view: View, id: str) -> bool:
    """Something links to it, or a day's record lists it, though the entry was removed by hand."""
    bind = Bindings()
    rows = view.db.rows(
        "SELECT r.type, e.kind, e.serial FROM reference AS r CROSS JOIN entry AS e"
        f" WHERE {view.scope('r', bind)} AND r.target_key = {bind(index_key(id))}"
        " AND e.ara = r.ara AND e.serial = r.owner",
        bind,
    )
    if any(link != LinkType.MENTIONS or kind == "revision" for link, kind, _ in rows):
        return True
    records = view.entries([serial for _, kind, serial in rows if kind == "session"])
    items = (
        item
        for record in records
        for value in record.fields.values()
        if isinstance(value, list)
        for item in value
    )
    return any(
        isinstance(item, dict) and match_key(as_text(item.get("id")) or "") == match_key(id) for item in items
    )
