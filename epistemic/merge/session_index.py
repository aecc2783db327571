"""Corrects the counts in the session index after both sides wrote on the same day."""

from collections.abc import Iterator, Mapping

from epistemic.export.splice import set_fields
from epistemic.importers.ara_file import entries_in
from epistemic.merge.ara_version import AraVersion, is_index
from epistemic.model.ara_files import File
from epistemic.model.kinds import Syntax, home_of

_COUNTED = {"events_count": "events_logged", "open_threads": "open_threads"}


def recounted(ours: AraVersion, theirs: AraVersion, merged: Mapping[str, File]) -> Iterator[File]:
    """Each count is ours, plus what the merge added to that day's list."""
    gained = {}
    for path, file in merged.items():
        home, our, their = home_of(path), ours.files.get(path), theirs.files.get(path)
        if home and home.syntax is Syntax.RECORD and our and their and file not in (our, their):
            for before, after in zip(entries_in(our)[:1], entries_in(file)[:1], strict=False):
                gained[after.id] = {
                    count: _length(after.fields.get(listed)) - _length(before.fields.get(listed))
                    for count, listed in _COUNTED.items()
                }
    for path in filter(is_index, ours.files if gained else ()):
        file = merged[path]
        held = {entry.id: entry.fields for entry in entries_in(ours.files[path])}
        for entry in reversed(entries_in(file)):  # from the end, so that the lines above stay put
            counts = held.get(entry.id, {})
            gains = gained.get(entry.id.partition("#")[2], {})
            if changes := {n: counts[n] + gain for n, gain in gains.items() if type(counts.get(n)) is int}:
                file = set_fields(file, entry, changes)
        yield file


def _length(value: object) -> int:
    return len(value) if isinstance(value, list) else 0
