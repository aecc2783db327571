"""Finds the place that a source names: in the ARA, or else in the repository around it."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from epistemic.audit.citation_parser import CitedPlace
from epistemic.model.ara_files import REGULAR_MODES
from epistemic.model.entities import EntryHeader
from epistemic.model.fields import as_text
from epistemic.model.ids import NUMBERED_ID, NUMBERED_SLUG, index_key
from epistemic.model.text import one_line
from epistemic.model.upstream_names import is_pin_key
from epistemic.store.link_resolution import same_place
from epistemic.store.view import View
from epistemic.store.where import Where

LARGEST_FILE = 16 * 2**20
_OWN_FOLDERS = ("logic", "trace", "staging", "evidence")
_EXTRA_LINES = 20  # lines that a quote may run over the ones cited


class Location(NamedTuple):
    """Where a place turned out to be. `missing` is one that should be in the ARA, and is not."""

    kind: Literal["entries", "file", "outside", "missing", "external"]
    path: str = ""
    heads: tuple[EntryHeader, ...] = ()


class CitationResolver:
    """Looks up places in one ARA. The cost depends on the size of the place, and not of the ARA."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._ara = view.only_ara()

    def locate(self, place: CitedPlace) -> Location:
        if place.path is None:
            heads = tuple(self.view.find(place.anchor) if place.anchor else ())
            return Location("entries", heads=heads) if heads else Location("external")
        if place.anchor and (foreign := self.view.find_foreign(f"{place.path}:{place.anchor}")) is not None:
            return Location("entries", heads=tuple(foreign)) if foreign else Location("missing")
        path = self._within_ara(place.path)
        if heads := self._entries_named(path, place.anchor):
            return Location("entries", heads=heads)
        # In markdown, `#c01-flat-loaf` is the anchor of a heading, and no id.
        id_pattern = NUMBERED_ID if path.endswith(".md") else f"{NUMBERED_ID}|{NUMBERED_SLUG}"
        names_entry = re.fullmatch(id_pattern, place.anchor or "") is not None
        if stored := self._stored_file(path):
            is_missing = names_entry and stored.startswith(("logic/", "trace/exploration_tree", "staging/"))
            return Location("missing" if is_missing else "file", stored)
        if outside := self._repository_file(place.path):
            return Location("outside", outside)
        belongs_in_ara = self._should_be_here(path) and not re.search(r"\*|…|\.\.\.", path)
        return Location("missing" if belongs_in_ara and not self.view.mode_of(path) else "external")

    def _should_be_here(self, path: str) -> bool:
        """Whether the path is in one of the ARA's own folders. A pin holds no data or figures."""
        top = path.partition("/")[0]
        is_left_behind = is_pin_key(self._ara) and top == "evidence" and not path.lower().endswith(".md")
        return top in _OWN_FOLDERS and not is_left_behind

    def is_missing_folder(self, path: str) -> bool:
        """Whether a cited folder should be in the ARA, and is neither there nor in the repository."""
        inner = self._within_ara(path)
        if not self._should_be_here(inner) or self.view.mode_of(inner):
            return False
        start = f"{inner}/" if path.endswith("/") else inner  # `evidence/table2` may be table2.md
        in_repository = self._root is not None and os.path.isdir(os.path.join(self._root, inner))
        return not in_repository and not self.view.paths_from(start)

    def _within_ara(self, path: str) -> str:
        """The path from the ARA's root: `../evidence/a.md` and `ara/evidence/a.md` are `evidence/a.md`."""
        path = posixpath.normpath(path)
        inner = re.sub(rf"^(\.\./)*((ara|{re.escape(self._ara)})/)?", "", path)
        return inner if inner.partition("/")[0] in (*_OWN_FOLDERS, "PAPER.md") else path

    def _entries_named(self, path: str, anchor: str | None) -> tuple[EntryHeader, ...]:
        if anchor is None:
            return ()
        for id in dict.fromkeys((anchor, anchor.rpartition(".")[0])):  # `N08.result`
            alike = self.view.heads_where(Where(key=[index_key(id)]))
            heads = [head for head in alike if len(path) <= len(head.file) and same_place(path, head.file)]
            # Sections are skipped: one ends at the next heading, but a citation includes its subheadings.
            if heads := [head for head in heads if head.kind != "section"]:
                return tuple([head for head in heads if head.id == id] or heads)
        return ()

    def _stored_file(self, path: str) -> str | None:
        if self.view.mode_of(path) in REGULAR_MODES:
            return path
        if path.lower().endswith("readme.md") and "/" not in path:
            return None  # the repository's, and not the index of evidence
        named = [head.file for head in self.view.find(path) if head.kind == "evidence"]
        return named[0] if len(named) == 1 and same_place(path, named[0]) else None

    @cached_property
    def _root(self) -> str | None:
        if is_pin_key(self._ara):  # another ARA's paths do not lead into our repository
            return None
        if self.view.root:
            return os.path.realpath(self.view.root)
        folder = self.view.folder and os.path.realpath(self.view.folder)
        while folder and not os.path.exists(os.path.join(folder, ".git")):
            folder = None if os.path.dirname(folder) == folder else os.path.dirname(folder)
        return folder

    def _repository_file(self, path: str) -> str | None:
        """The real path of a file under the root. None if a link or `..` leads out of the root."""
        if root := self._root:
            for start in filter(None, (self.view.folder, root)):
                real = os.path.realpath(os.path.join(start, path))
                if real.startswith(os.path.join(root, "")) and os.path.isfile(real):
                    return real
        return None

    def texts_of(self, head: EntryHeader) -> Iterator[str]:
        """The texts in which to look for a quote: the entry's values, and then its raw lines."""
        (entry,) = self.view.read(Where(serial=[head.serial]))
        values = entry.title, *map(as_text, entry.fields.values()), entry.body
        title, *texts = dict.fromkeys(value or "" for value in values)
        is_implied = any(one_line(text).startswith(title.rstrip("…")) for text in texts)
        yield "\n".join(texts if is_implied else [title, *texts])
        own = self.view if entry.ara == self._ara else self.view.within(entry.ara)
        if entry.kind == "session" or own.count(Where(file=entry.file, position=entry.position)) == 1:
            yield _decoded_text(own.chunk(entry.file, entry.position)[0]) or ""

    def read(self, location: Location, lines: tuple[int, int] | None = None) -> tuple[str, int] | None:
        """A file's text around `lines`, and its first line. None if it is not text, or too large."""
        if location.kind == "outside":
            try:
                with open(location.path, "rb") as file:
                    data, first = file.read(LARGEST_FILE + 1), 1
            except OSError:
                return None
        else:
            data, first = self._stored_bytes(location.path, lines)
        text = _decoded_text(data) if len(data) <= LARGEST_FILE else None
        if text is None or lines is None:
            return None if text is None else (text, first)
        skipped = max(0, lines[0] - _EXTRA_LINES - first)
        kept = re.split(r"\r\n?|\n", text)[skipped : max(0, lines[1] + _EXTRA_LINES - first)]
        return "\n".join(kept), first + skipped

    def _stored_bytes(self, path: str, lines: tuple[int, int] | None) -> tuple[bytes, int]:
        if lines is None:
            file = self.view.file(path)
            return file.data if file else b"", 1
        low, first = self.view.chunk_at(path, lines[0] - _EXTRA_LINES)
        high, _ = self.view.chunk_at(path, lines[1] + _EXTRA_LINES)
        return b"".join(data for _, data in self.view.chunks(path, low, high)), first


def _decoded_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
