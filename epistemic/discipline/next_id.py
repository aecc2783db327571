"""The next free id, in the ARA's own style."""

import re
from collections.abc import Iterator
from itertools import count

from epistemic.discipline.entry_lookup import last_entry_in
from epistemic.model.fields import as_text
from epistemic.model.ids import index_key, match_key
from epistemic.model.kinds import LinkType, kind_of
from epistemic.store.view import View
from epistemic.store.where import Where

_NUMBERED = re.compile(r"(\D+)(\d{1,18})\D?")


def free_ids(view: View, kind: str, path: str) -> Iterator[str]:
    """Ids above the highest in use, skipping any that the record shows was once taken."""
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
    last = last_entry_in(view, path, except_kind="section")
    return last.id if last else ""


def _prefix(view: View, kind: str, path: str) -> str:
    usual = kind_of(kind).prefix or kind[0].upper()
    last = _NUMBERED.fullmatch(_last_id(view, path))
    if not last or last[1] == usual or not re.fullmatch(r"[A-Za-z]+([-_][A-Za-z]*)?", last[1]):
        return usual
    if kind == "recipe" and re.search(r"[-_][A-Za-z]", last[1]):  # in R-L7 the number is a level, not a count
        return usual
    highest = _highest(view, usual)
    in_use = highest is not None and any(head.file == path for head in view.find(highest[0]))
    return usual if in_use else last[1]


def _highest(view: View, prefix: str) -> re.Match[str] | None:
    """The highest id with this prefix, among entries of any kind: a node may be called O01 too."""
    stem, below = index_key(prefix), ":"  # the character after the digits
    while True:
        ids = view.column("id", Where(key_between=(f"{stem}0", stem + below)), "highest id", 20)
        for id in ids:
            if (match := _NUMBERED.fullmatch(id)) and match[1].casefold() == prefix.casefold():
                return match
        if not ids:
            return None
        below = index_key(ids[-1])[len(stem) :]


def _was_taken(view: View, id: str) -> bool:
    """Whether an entry links to this id or a day's record lists it, as after a removal by hand."""
    stated = view.references_to(id)
    if any(reference.type != LinkType.MENTIONS or owner.kind == "revision" for owner, reference in stated):
        return True
    records = view.entries([owner.serial for owner, _ in stated if owner.kind == "session"])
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
