"""How ids are spelt, matched and ordered."""

import re

# C01, N07b, RQ1, T-C01, R-L1, C1.2; and names such as RW-Muon.
NUMBERED_ID = r"[A-Z]{1,4}(?:[-_][A-Z]{1,4})?[-_]?\d+(?:\.\d+)*[A-Za-z]?"
NAMED_ID = r"[A-Z]{1,3}-[A-Z][A-Za-z0-9]*(?:-[A-Za-z0-9]+)*"
# Words joined by `-` or `_`. One with a number after its first letters, as n2-cold-proof or exp-03, is seldom
# anything but an id. Any other, as cold-proof, is taken for one only where an id is expected.
SLUG = r"[A-Za-z][A-Za-z0-9]*+(?:[-_][A-Za-z0-9]++)++"
NUMBERED_SLUG = rf"(?=[A-Za-z]{{1,4}}\d|[a-z]{{1,10}}(?:[-_]end)?[-_]\d){SLUG}"

LONGEST_UNCUT_SLUG = 70
"""A longer one may come from a title that `slug` cut within a word."""

_USUAL = re.compile(r"([A-Z]{1,4})0{0,9}(0|[1-9][0-9]{0,17})")
_DIGITS = re.compile(r"[0-9]+")
_PADDING = re.compile(r"(?<![0-9])0+(?=[0-9])")
_LONGEST_KEY = 200  # keys are indexed, and PostgreSQL bounds an index row


def match_key(id: str) -> str:
    """What `c6` and `C06` share: an id without its case and zero padding."""
    return _PADDING.sub("", id.casefold())[:_LONGEST_KEY]


def index_key(id: str) -> str:
    """How the store finds and sorts an id: N99 before N100, and a path or `path#id` by its last part."""
    if usual := _USUAL.fullmatch(id):  # the same key, in a third of the time
        letters, number = usual.groups()
        return f"{letters.lower()}{len(number):02}{number}"
    name = id.rpartition("/")[2].rpartition("#")[2]
    return _DIGITS.sub(lambda digits: f"{len(digits[0]):02}{digits[0]}", match_key(name))


def slug(title: str) -> str:
    """The id of an entry that has only a heading: `Key-box (target)` is `key-box-target`."""
    return "-".join(re.findall(r"\w+", title.casefold()))[:80] or "untitled"
