"""Unpacks the evidence that an ARA in a store or an archive holds, so that `Tested on` finds it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from epistemic.export.destination import write_file_within
from epistemic.falsify.checks import Check
from epistemic.importers.cited_files import PathPatterns, folders_above, patterns_within_ara
from epistemic.importers.evidence.file_discovery import EvidenceFile, matching_files, passed_over
from epistemic.importers.evidence.folder_contents import FORMATS
from epistemic.model.ara_files import REGULAR_MODES, Mode
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.text import some_of
from epistemic.store.view import View


class PackedEvidence:
    def __init__(self, view: View, scratch: str, within: str | None) -> None:
        self._view, self._scratch, self._within = view, os.path.realpath(scratch), within
        self._found: dict[tuple[str, tuple[str, ...], tuple[str, ...]], tuple[EvidenceFile, ...]] = {}
        self._not_held = set[str]()
        self._passed_over = set[str]()

    def added_to(self, check: Check) -> Check:
        if not (check.falsified_when and check.tested_on):
            return check
        if (key := (check.belief.ara, check.tested_on, check.bases)) not in self._found:
            self._found[key] = tuple(self._files_for(check))
        return replace(check, packed=self._found[key])

    def diagnostics(self) -> Iterator[Diagnostic]:
        if self._passed_over:
            yield passed_over(self._passed_over)
        if self._not_held:  # an error, so that a verdict on a part of the evidence can't pass for a whole one
            message = f"`Tested on` takes in {some_of(sorted(self._not_held))}, whose data is not held here."
            hint = "Validate the ARA's own folder, or name the evidence."
            yield Diagnostic("packed-evidence", message, severity="error", hint=hint)

    def _files_for(self, check: Check) -> Iterator[EvidenceFile]:
        ara = check.belief.ara
        top = os.path.join(self._scratch, str(self._view.aras.index(ara)))
        patterns, on_disk = patterns_within_ara(check.tested_on), self._paths_on_disk(check)

        def name_of(path: str) -> str:
            return os.path.normpath(os.path.join(f"<{ara}>", path))

        for path in self._unpack(self._view.within(ara), patterns, Path(top)):
            if not _namesakes(path, on_disk):
                self._not_held.add(name_of(path))
        unread = set[str]()
        for file in matching_files(patterns, [top], top, unread):
            if not all(_is_on_disk_too(path, top, on_disk) for path in file.members or [file.path]):
                yield file._replace(name=name_of(file.name))
        self._passed_over.update(map(name_of, unread))

    def _paths_on_disk(self, check: Check) -> dict[str, list[str]]:
        """What `Tested on` matches outside the ARA, by file name."""
        paths: dict[str, list[str]] = {}
        with suppress(EpistemicError):  # the verdict reports it
            for file in matching_files(check.tested_on, check.bases, self._within, set()):
                for path in file.members or [file.path]:
                    paths.setdefault(os.path.basename(path), []).append(path)
        return paths

    @staticmethod
    def _unpack(view: View, patterns: Sequence[str], top: Path) -> list[str]:
        """Writes the files that match. Gives the evidence that is a link, or that was never read in."""
        tested, not_held = PathPatterns(patterns), []
        named = {place for pattern in patterns for place in (pattern, *folders_above(pattern))}
        for path, mode in view.paths().items():
            # SQLite keeps a tracker's latest runs in a second file.
            is_tested = any(map(tested.matches, (path, path.removesuffix("-wal"), *folders_above(path))))
            if mode in REGULAR_MODES:
                if is_tested and not (top / path).exists() and (file := view.file(path)):
                    write_file_within(top, file)
            elif mode is not Mode.FOLDER and (
                path in named or (is_tested and os.path.splitext(path)[1].lower() in FORMATS)
            ):
                not_held.append(path)
        return not_held


def _namesakes(path: str, on_disk: dict[str, list[str]]) -> list[str]:
    """The files on disk that could be a working copy of the one at this path in the ARA."""
    ending = os.sep + os.path.normpath(path.removeprefix("evidence/"))
    return [other for other in on_disk.get(os.path.basename(path), ()) if other.endswith(ending)]


def _is_on_disk_too(unpacked: str, top: str, on_disk: dict[str, list[str]]) -> bool:
    """A working copy that is the same, or has grown, stands for it. Its rows would otherwise count twice."""
    for other in _namesakes(Path(unpacked).relative_to(top).as_posix(), on_disk):
        data = Path(unpacked).read_bytes()
        with suppress(OSError), open(other, "rb") as copy:
            if copy.read(len(data)) == data:
                return True
    return False
