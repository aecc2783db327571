"""Reads an entry's `Tested on`: its patterns, and the folders that they start from."""

import re
from functools import lru_cache
from pathlib import Path

_ITEM = re.compile(r"`([^`]+)`|((?:\[[^\]]*\]|[^,;`\n])+)")


def tested_on_patterns(text: str) -> tuple[str, ...]:
    """The patterns of a `Tested on`. If any are in backticks, the rest is prose."""
    found = _ITEM.findall(text)
    quoted = [code.strip() for code, _ in found if code]
    return tuple(quoted or filter(None, (re.sub(r"^\s*[-*] ", "", bare).strip() for _, bare in found)))


@lru_cache(maxsize=16)
def tested_on_bases(folder: str) -> tuple[str, ...]:
    """The ARA, its evidence, its parent and its repository. Not the current folder, which varies."""
    ara = Path(folder)
    repository = next((parent for parent in ara.parents if (parent / ".git").exists()), ara)
    return tuple(map(str, dict.fromkeys((ara, ara / "evidence", ara.parent, repository))))
