"""Private copies of the evidence, so that what is recorded is what was judged, though a run writes on."""

import hashlib
import os
from typing import NamedTuple

from epistemic.importers.evidence.file_discovery import EvidenceFile, copy_bytes

_BLOCK = 1 << 20


class Snapshot(NamedTuple):
    file: EvidenceFile
    copy: str
    sha256: str
    size: int

    def starts_with(self, sha256: str, size: int) -> bool:
        if size >= self.size:
            return sha256 == self.sha256
        digest = hashlib.sha256()
        with open(self.copy, "rb") as data:
            while size > 0:
                digest.update(data.read(min(size, _BLOCK)))
                size -= _BLOCK
        return digest.hexdigest() == sha256


class Snapshots:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.by_path: dict[str, Snapshot] = {}

    def take(self, file: EvidenceFile) -> str:
        """Gives the copy's path."""
        if file.path in self.by_path:
            return self.by_path[file.path].copy
        copy = os.path.join(self._folder, str(len(self.by_path)))
        copy_bytes(file, copy)
        with open(copy, "rb") as data:
            digest = hashlib.file_digest(data, "sha256").hexdigest()
        self.by_path[file.path] = Snapshot(file, copy, digest, os.path.getsize(copy))
        return copy
