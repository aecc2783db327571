"""Gathers the files under `Tested on`, so that a slice can be tested again."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from epistemic.importers.cited_files import PathPatterns, stored_paths_tested_on
from epistemic.importers.evidence.file_discovery import EvidenceFile, matching_files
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
from epistemic.model.kinds import holds_entries
from epistemic.store.view import View
from epistemic.workspace.ignored_files import IgnoredFiles
from epistemic.workspace.slice_trackers import is_part_of_tracker, tracker_rows_for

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
            matches = matching_files(patterns, self._bases, None, set())
            if any(match.is_tracker for match in matches):
                return self._add_with_trackers(entry, matches)
            found = dict((self._on_disk(m.path) for m in matches) if self._bases else self._in_store(entry))
        except EpistemicError as limit:
            self.left[", ".join(patterns)] = limit.message.rstrip(".")
            return None
        if patterns and not found:
            self.left[", ".join(patterns)] = "no file matches it here"
        brought = self._bring_all(found)
        moved = self._patterns_for(patterns, brought) if self._bases and brought else patterns
        return None if moved == patterns else _as_tested_on(moved)

    def without_cited_trackers(self, entries: list[Entry]) -> list[Entry]:
        """Cited evidence is copied whole, which a tracker's files must not be."""
        cited = filter(None, (self._view.file(entry.file) for entry in entries if entry.kind == "evidence"))
        trackers = {file.path for file in cited if is_part_of_tracker(file, self._modes)}
        self.left |= dict.fromkeys(sorted(trackers), "a tracker's files never come whole")
        return [entry for entry in entries if entry.file not in trackers]

    def _add_with_trackers(self, entry: Entry, matches: list[EvidenceFile]) -> str | None:
        """Brings only what the clause runs on, and of a tracker only its rows: it holds deleted runs too."""
        rows, others = tracker_rows_for(entry, matches)
        brought = self._bring_all(dict(self._on_disk(file.path) for file in others))
        for tracker, file in rows:
            places = map(os.path.realpath, tracker.members or [tracker.path])
            why = next(filter(None, (self._why_private(*self._on_disk(place)) for place in places)), None)
            if why := why or (None if file.path in self.files else self._add_file(file)):
                self.left[self._on_disk(tracker.path)[0]] = why
            else:
                brought.append(file.path)
        return _as_tested_on(brought) if brought else None

    def _bring_all(self, found: dict[str, str | None]) -> list[str]:
        """Gives the paths of those that come along."""
        for path, outside_path in found.items():
            if path not in self.files and path not in self.left and (why := self._bring(path, outside_path)):
                self.left[path] = why
        return [path for path in found if path in self.files]

    def _in_store(self, entry: Entry) -> Iterator[tuple[str, None]]:
        return ((path, None) for path in stored_paths_tested_on(entry, self._modes))

    def _on_disk(self, place: str) -> tuple[str, str | None]:
        """A file's path in the slice and, if it is not in the ARA, on the disk."""
        path, is_in_ara = self._path_in_slice(place), Path(place).is_relative_to(self._bases[0])
        return printable(path or os.path.basename(place)), None if is_in_ara else place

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
        if why := self._why_private(path, outside_path):
            return why
        if outside_path and path in self._modes:
            return "the ARA has another file at that path"
        if path.lower() == "paper.md" or holds_entries(path):
            return "it holds other entries"
        file = read_file("", outside_path) if outside_path else self._view.file(path)
        if file is None or file.mode not in REGULAR_MODES:
            return file.data.decode() if file and file.mode is Mode.UNREAD else "it is not a plain file"
        if not self._bases and is_part_of_tracker(file, self._modes):
            return "it is a tracker's, whose rows can be brought only from the ARA's folder"
        return self._add_file(file._replace(path=path))

    def _why_private(self, path: str, outside_path: str | None) -> str | None:
        if outside_path and not self._path_in_slice(outside_path):
            return "it lies outside the ARA's project"
        if not outside_path and self._ignored and self._ignored.is_left_out(path):
            return "a .gitignore ignores it"
        return None

    def _add_file(self, file: File) -> str | None:
        """Gives the reason if it is past a limit."""
        if len(file.data) > LARGEST_KEPT:
            return f"it is larger than {LARGEST_KEPT >> 20} MiB"
        if self._size + len(file.data) > MOST_KEPT_BYTES or len(self.files) >= MOST_KEPT_FILES:
            return f"a slice brings at most {MOST_KEPT_FILES:,} such files, and {MOST_KEPT_BYTES >> 20} MiB"
        self._size += len(file.data)
        self.files[file.path] = file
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


def _as_tested_on(patterns: Sequence[str]) -> str:
    return patterns[0] if len(patterns) == 1 else ", ".join(f"`{pattern}`" for pattern in patterns)


def _matching(pattern: str, paths: set[str]) -> set[str]:
    patterns = PathPatterns([pattern])
    return {path for path in paths if patterns.matches(path) or patterns.matched_folders(path)}
