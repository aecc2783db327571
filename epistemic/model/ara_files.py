"""An ARA's files, as the store keeps them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry

MAX_FILE_BYTES = 256 * 2**20
OWN_FOLDER = ".epistemic"
CONFLICTS = "trace/merge_conflicts.yaml"

# The limits on evidence that one command copies into an ARA: for a file, and for all of them.
LARGEST_KEPT = 16 << 20
MOST_KEPT_BYTES = 256 << 20
MOST_KEPT_FILES = 2000


class Mode(StrEnum):
    FILE = "file"
    EXECUTABLE = "executable"
    LINK = "link"  # its data is the path that it points to
    FOLDER = "folder"  # an empty one
    UNREAD = "unread"  # it exists, but the store does not hold it; its data says why


REGULAR_MODES = (Mode.FILE, Mode.EXECUTABLE)
"""Those of a file whose data is its contents."""


class File(NamedTuple):
    path: str
    """Within the ARA, with forward slashes."""
    data: bytes
    mode: Mode = Mode.FILE


@dataclass(slots=True)
class Chunk:
    """Whole lines of a file, and what they say. A file is its chunks, joined."""

    data: bytes
    line: int = 1
    entries: list[Entry] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)


class Reading(NamedTuple):
    """What a file says. Its entries may be made one at a time, so that a long file's are never all held."""

    data: bytes
    entries: Iterable[Entry] = ()
    """To be gone through once."""
    diagnostics: Sequence[Diagnostic] = ()
    """Complete only when the entries have been gone through."""
    starts: Sequence[int] = (1,)
    """The first line of each chunk."""

    def position_of(self, line: int) -> int:
        """Which chunk holds this line."""
        return bisect_right(self.starts, line) - 1

    def chunks(self) -> list[Chunk]:
        entries = list(self.entries)
        chunks = list(self.chunks_without_entries())
        for entry in entries:
            chunks[self.position_of(entry.line)].entries.append(entry)
        return chunks

    def chunks_without_entries(self) -> Iterator[Chunk]:
        diagnostics = defaultdict(list)
        for found in self.diagnostics:
            diagnostics[self.position_of(found.line or 1)].append(found)
        lines = self.data.splitlines(keepends=True) if self.starts[1:] else [self.data]
        for position, (start, stop) in enumerate(pairwise([*self.starts, len(lines) + 1])):
            yield Chunk(b"".join(lines[start - 1 : stop - 1]), start, [], diagnostics.get(position, []))


def count_line_ends(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
