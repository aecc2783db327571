"""Gathers the files under `Tested on`, so that a slice can be tested again."""

import os
import posixpath
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from epistemic.importers.cited_files import PathPatterns, tested_on_paths
from epistemic.importers.evidence.file_discovery import matching_files
from epistemic.importers.folder import printable, read_file
from epistemic.importers.tested_on import tested_on_bases, tested_on_patterns
from epistemic.model.ara_files import (
    LARGEST_KEPT,
    MOST_KEPT_BYTES,
    MOST_KEPT_FILES,
    REGULAR_MODES,
    File,
    Mode,
)
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.kinds import Syntax, home_of
from epistemic.store.view import View
from epistemic.workspace.ignored_files import IgnoredFiles

OUTSIDE_FOLDER = "outside"
"""In a slice, holds the evidence that lay beside the ARA."""


class SliceEvidence:
    """`files` holds what comes along, by its path in the slice. `left` says why each other file does not."""

    def __init__(self, view: View, include_ignored: bool) -> None:
        self._view, self._modes = view, view.paths()
        self._ignored = None if include_ignored else IgnoredFiles.in_store(view)
        self._bases = tested_on_bases(view.folder) if view.folder else ()
        self._size = 0
        self.files: dict[str, File] = {}
        self.left: dict[str, str] = {}

    def add(self, entry: Entry) -> str | None:
        """Gathers the entry's files. Gives a new `Tested on` if its own would miss them in the slice."""
        patterns = tested_on_patterns(entry.tested_on or "")
        try:
            found = dict(self._on_disk(patterns) if self._bases else self._in_store(entry))
        except EpistemicError as limit:
            self.left[", ".join(patterns)] = limit.message.rstrip(".")
            return None
        if patterns and not found:
            self.left[", ".join(patterns)] = "no file matches it here"
        for path, outside_path in found.items():
            if path not in self.files and path not in self.left and (why := self._bring(path, outside_path)):
                self.left[path] = why
        brought = [path for path in found if path in self.files]
        moved = self._patterns_for(patterns, brought) if self._bases and brought else patterns
        if moved == patterns:
            return None
        return moved[0] if len(moved) == 1 else ", ".join(f"`{pattern}`" for pattern in moved)

    def _in_store(self, entry: Entry) -> Iterator[tuple[str, None]]:
        """With no folder to look into, nothing tells a tracker's files from others, so all of them come."""
        tested = tested_on_paths([entry])
        for path, mode in self._modes.items() if entry.tested_on else ():
            if mode is not Mode.FOLDER and (tested.matches(path) or tested.matched_folders(path)):
                yield path, None

    def _on_disk(self, patterns: tuple[str, ...]) -> Iterator[tuple[str, str | None]]:
        """Each file that `validate` would read: its path in the slice and, if not in the ARA, on the disk."""
        for match in matching_files(patterns, self._bases, None, set()):
            for place in map(os.path.realpath, match.members or [match.path]):
                path = self._path_in_slice(place)
                is_in_ara = Path(place).is_relative_to(self._bases[0])
                yield printable(path or os.path.basename(place)), None if is_in_ara else place

    def _path_in_slice(self, place: str) -> str | None:
        """None for a place beyond the project: an ARA must not make an export hand over just any file."""
        ara, project, path = self._bases[0], os.path.commonpath(self._bases), Path(os.path.normpath(place))
        if path.is_relative_to(ara):
            return path.relative_to(ara).as_posix()
        if path.is_relative_to(project):
            return f"{OUTSIDE_FOLDER}/{path.relative_to(project).as_posix()}"
        return None

    def _bring(self, path: str, outside_path: str | None) -> str | None:
        """Gives the reason if the file stays behind."""
        home = home_of(path)
        if outside_path and not self._path_in_slice(outside_path):
            return "it lies outside the ARA's project"
        if outside_path and path in self._modes:
            return "the ARA has another file at that path"
        if not outside_path and self._ignored and self._ignored.is_left_out(path):
            return "a .gitignore ignores it"
        if path.lower() == "paper.md" or (home and home.syntax not in (Syntax.EVIDENCE, Syntax.PROSE)):
            return "it holds other entries"
        file = read_file("", outside_path) if outside_path else self._view.file(path)
        if file is None or file.mode not in REGULAR_MODES:
            return file.data.decode() if file and file.mode is Mode.UNREAD else "it is not a plain file"
        if len(file.data) > LARGEST_KEPT:
            return f"it is larger than {LARGEST_KEPT >> 20} MiB"
        if self._size + len(file.data) > MOST_KEPT_BYTES or len(self.files) >= MOST_KEPT_FILES:
            return f"a slice brings at most {MOST_KEPT_FILES:,} such files, and {MOST_KEPT_BYTES >> 20} MiB"
        self._size += len(file.data)
        self.files[path] = file._replace(path=path)
        return None

    def _patterns_for(self, patterns: tuple[str, ...], brought: list[str]) -> tuple[str, ...]:
        """Patterns that find these files from within the slice: the same ones, if they all do."""
        moved: list[str] = []
        unfound = set(brought)
        for pattern, base in product(patterns, self._bases):
            in_slice = self._path_in_slice(os.path.join(base, pattern))
            if in_slice and (found := _matching(in_slice, unfound)):
                unfound -= found
                moved.append(in_slice)
        as_written = {
            posixpath.normpath(posixpath.join(*both)) for both in product(("", "evidence"), patterns)
        }
        return patterns if not unfound and set(moved) <= as_written else (*moved, *sorted(unfound))


def _matching(pattern: str, paths: set[str]) -> set[str]:
    patterns = PathPatterns([pattern])
    return {path for path in paths if patterns.matches(path) or patterns.matched_folders(path)}
