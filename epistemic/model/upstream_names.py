"""How other ARAs are named: in a reference (`lab:C05`), in a path (`upstream/lab/`), and in the store.

The store keeps a pinned ARA apart from the one that pins it, under the key `ours/upstream/lab`.
"""

import re

UPSTREAM = "upstream"
PIN_FILE = "pin.json"
PIN_NAME = r"[a-z][a-z0-9_-]{0,39}"
MAX_PIN_DEPTH = 16
KEY_SEPARATOR = f"/{UPSTREAM}/"

# Before a colon, these words name a place or a kind of entry in the same ARA, as in `trace:N08`.
LOCAL_PREFIX = (
    "(?:trace|tree|logic|staging|evidence|src|upstream|id|see|dead_end|claim|concept|heuristic|recipe"
    "|experiment|constraint|architecture|related_work|problem|node|observation|prediction|session|revision"
    "|section|exploration_tree)s?"
)

_FOREIGN_ID = re.compile(rf"(?!{LOCAL_PREFIX}:)([\w-]+):([^\s:/#]+)")
_PINNED_PATH = re.compile(
    rf"((?:{UPSTREAM}/{PIN_NAME}/){{1,{MAX_PIN_DEPTH}}})"
    r"((?i:(?:logic|trace|staging|evidence)/.+|paper\.md|predictions\.jsonl)|pin\.json)",
    re.DOTALL,
)


def split_foreign_id(text: str | None) -> tuple[str, str] | None:
    """The name and the id in `lab:C05`. None for any other text."""
    found = _FOREIGN_ID.fullmatch(text) if text and ":" in text else None
    return (found[1], found[2]) if found else None


def split_pinned_path(path: str) -> tuple[str, str] | None:
    """`upstream/lab/logic/claims.md` gives `upstream/lab` and `logic/claims.md`. None if it is in no pin."""
    found = _PINNED_PATH.fullmatch(path) if path.startswith(UPSTREAM) else None
    return (found[1][:-1], found[2]) if found else None


def pin_folder(*names: str) -> str:
    """The folder of a pin. With several names, each is pinned by the one before."""
    return "/".join(f"{UPSTREAM}/{name}" for name in names)


def pin_key(ara: str, name: str) -> str:
    return f"{ara}{KEY_SEPARATOR}{name}"


def is_pin_key(ara: str) -> bool:
    return KEY_SEPARATOR in ara


def owner_of(ara: str) -> str:
    """The ARA in whose folder this one lies, or itself if it is no pin."""
    return ara.partition(KEY_SEPARATOR)[0]


def shown_name(ara: str) -> str:
    """What users call it: `lab` for a pin, and `lab:base` for a pin of that pin."""
    return ":".join(ara.split(KEY_SEPARATOR)[1:]) or ara


def path_in_owner(ara: str, file: str) -> str:
    """The path of a file of this ARA, from the top of its owner's folder."""
    return f"{ara[len(owner_of(ara)) + 1 :]}/{file}" if is_pin_key(ara) else file
