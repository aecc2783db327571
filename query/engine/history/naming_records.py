"""Finds the revisions and sessions that may name some entries, through the text index."""

import re
from itertools import product

from epistemic.model.entities import EntryHeader
from epistemic.model.ids import LONGEST_UNCUT_SLUG, NUMBERED_ID
from epistemic.store.text_index import MOST_TERMS, as_phrase
from epistemic.store.view import View
from epistemic.store.where import Where

RECORD_KINDS = ("revision", "session")
_MOST_ZEROS = 6
_MOST_NUMBERS = 6


def records_naming(view: View, heads: list[EntryHeader]) -> set[int] | None:
    """The serials of the records that hold any of these ids. None if all records must be read."""
    records = Where(RECORD_KINDS)
    if view.count(records, up_to=len(heads)) < len(heads):  # to read a record costs about as much as a search
        return None
    spellings = [_spellings(head) for head in heads]
    if not all(spellings):
        return None
    terms = sorted({term for own in spellings for term in own})
    searches = (" ".join(terms[at : at + MOST_TERMS]) for at in range(0, len(terms), MOST_TERMS))
    return {serial for search in searches for serial in view.matches(search, records, every=False)}


def _spellings(head: EntryHeader) -> list[str]:
    """How the text index may hold an id, however it is padded. Empty if that can't be told."""
    name = head.id.rpartition("/")[2].rpartition("#")[2]
    is_from_title = head.kind not in RECORD_KINDS and not re.fullmatch(NUMBERED_ID, name)
    if len(name) > LONGEST_UNCUT_SLUG or not (name + head.title * is_from_title).isascii():
        return []
    parts = re.split(r"([0-9]+)", as_phrase(name))
    if len(parts) > 2 * _MOST_NUMBERS + 1:
        return []
    choices = [[part] for part in parts]
    for at in range(1, len(parts), 2):
        bare = parts[at].lstrip("0") or "0"
        # An id with more than two numbers is a date or a hash, which is copied and not padded.
        choices[at] += ["0" * zeros + bare for zeros in range(1 + _MOST_ZEROS * (len(parts) <= 5))]
    return [term for spelling in product(*map(set, choices)) if (term := "".join(spelling))]
