"""The pictures that an entry cites. They come from the store, so never from outside the ARA."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from epistemic.model.ara_files import REGULAR_MODES
from epistemic.model.entities import Entry
from epistemic.model.fields import as_text
from epistemic.store.view import View

MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}

_MOST = 12
_WORD = re.compile(r"[^\s\"'`()\[\]<>«»,;:*|]+")


def media_type(view: View, path: str) -> str | None:
    """None unless this is a picture that the ARA itself holds: a symbolic link is not one."""
    type = MEDIA_TYPES.get(posixpath.splitext(path)[1].lower())
    return type if type and "\0" not in path and view.mode_of(path) in REGULAR_MODES else None


def figures_of(view: View, entry: Entry, evidence: list[Entry]) -> list[str]:
    """The pictures that the entry or its evidence names, or that have an evidence file's name."""
    paths = dict.fromkeys(path for each in (entry, *evidence) for path in _candidates(each))
    return [path for path in paths if media_type(view, path)][:_MOST]


def _candidates(entry: Entry) -> Iterator[str]:
    if entry.kind == "evidence":
        yield entry.file
        yield from (posixpath.splitext(entry.file)[0] + suffix for suffix in MEDIA_TYPES)
    for word in _WORD.findall(f"{entry.body}\n{as_text(entry.fields)}"):
        name = unquote(word.rstrip("."))
        if name.lower().endswith(tuple(MEDIA_TYPES)):
            yield posixpath.normpath(posixpath.join(posixpath.dirname(entry.file), name))
            yield posixpath.normpath(name)
