"""An ARA's files, as the store keeps them."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry

MAX_FILE_BYTES = 256 * 2**20
OWN_FOLDER = ".epistemic"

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


@dataclass
class Chunk:
    """Whole lines of a file, and what they say. A file is its chunks, joined."""

    data: bytes
    line: int = 1
    entries: list[Entry] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
