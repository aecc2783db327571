"""Private copies of the evidence, so that the bytes recorded are those judged, even if a file grows."""

import hashlib
import os
from typing import NamedTuple

from epistemic.importers.evidence.file_discovery import EvidenceFile, copy_bytes
from epistemic.importers.evidence.run_folders import JoinedTable, folder_of
from epistemic.importers.evidence.table import Table
from epistemic.importers.evidence.trackers.run_tables import RunTable

_BLOCK = 1 << 20


class EvidenceSnapshot(NamedTuple):
    file: EvidenceFile
    copy: str
    sha256: str
    size: int
    suffix: str = ""
    """That of the copy's format, where the copy holds a tracker's rows and not a file's bytes."""
    join_digest: str = ""
    """The same for the files that were joined, which are kept in one folder so that they join again."""

    @property
    def folder_digest(self) -> str:
        return self.join_digest or self.sha256

    @property
    def identity(self) -> tuple[str, str]:
        """Snapshots that share it are kept as one file."""
        return self.folder_digest, self.sha256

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
        self.by_path: dict[str, EvidenceSnapshot] = {}
        self._rows: dict[RunTable, str] = {}

    def take(self, file: EvidenceFile) -> str:
        """Copies the file, once, and gives the copy's path."""
        if file.path in self.by_path:
            return self.by_path[file.path].copy
        copy = os.path.join(self._folder, str(len(self.by_path)))
        copy_bytes(file, copy)
        self._add(file, copy)
        return copy

    def paths_of(self, table: Table) -> list[str]:
        """The keys in `by_path` of the copies behind a table. A tracker's rows are written out for this."""
        if isinstance(table, JoinedTable):
            return self._joined_paths(table)
        if not isinstance(table, RunTable):
            return table.source_paths
        if table not in self._rows:
            copy = self._rows[table] = os.path.join(self._folder, str(len(self.by_path)))
            with open(copy, "w", encoding="utf-8", errors="replace", newline="") as out:
                table.write_rows(out)
            self._add(EvidenceFile(table.file, copy), copy, table.suffix)
        return [self._rows[table]]

    def _joined_paths(self, table: JoinedTable) -> list[str]:
        """The folder's name is in the digest, since two runs may have the very same files."""
        parts = [self.by_path[path] for path in table.source_paths]
        names = os.path.basename(folder_of(table.file)), *sorted(part.sha256 for part in parts)
        digest = hashlib.sha256(os.fsencode("/".join(names))).hexdigest()
        joined = {f"{digest}:{part.file.path}": part._replace(join_digest=digest) for part in parts}
        self.by_path |= joined
        return list(joined)

    def _add(self, file: EvidenceFile, copy: str, suffix: str = "") -> None:
        with open(copy, "rb") as data:
            digest = hashlib.file_digest(data, "sha256").hexdigest()
        self.by_path[file.path] = EvidenceSnapshot(file, copy, digest, os.path.getsize(copy), suffix)
