"""Where judged evidence is kept in an ARA."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from epistemic.falsify.evidence_snapshots import EvidenceSnapshot
from epistemic.falsify.verdicts import Example, SourceTable
from epistemic.importers.evidence.file_discovery import EXCERPT_SUFFIX, KEPT_DIGITS, KEPT_FOLDER
from epistemic.importers.evidence.folder_contents import FORMATS, PACKED_SUFFIXES
from epistemic.model.ara_files import LARGEST_KEPT, MOST_KEPT_BYTES, MOST_KEPT_FILES, REGULAR_MODES
from epistemic.store.view import View

_LONGEST_NAME = 60


class EvidenceArchive:
    """Decides on each file's place, and gathers the operations that put it there."""

    def __init__(self, view: View, sources: Sequence[SourceTable]) -> None:
        self._view = view
        self._suffixes = {source.path: source.suffix for source in sources}
        self._places: dict[tuple[str, str], str | None] = {}
        self._copied = 0
        self.attachments: dict[str, bytes] = {}

    def place(self, snapshot: EvidenceSnapshot) -> str | None:
        """Its path in the ARA. None if it is too large to keep."""
        if snapshot.identity not in self._places:
            self._places[snapshot.identity] = self._held(snapshot) or self._keep(snapshot)
        return self._places[snapshot.identity]

    def describe(self, snapshot: EvidenceSnapshot) -> dict[str, Any]:
        """An item of a node's `evidence_files`."""
        path = self.place(snapshot)
        where = {"path": path} if path else {"name": self.name_of(snapshot)}
        return where | {"sha256": snapshot.sha256, "bytes": snapshot.size}

    def excerpt(self, id: str, examples: Sequence[Example]) -> str:
        """Keeps the counterexamples from files that are not kept."""
        data = "".join(json.dumps(example.to_json()) + "\n" for example in examples).encode()
        return self._attach(hashlib.sha256(data).hexdigest(), _plain_name(id) + EXCERPT_SUFFIX, data)

    def name_of(self, snapshot: EvidenceSnapshot) -> str:
        """The name to record: without its folder, which could be personal, and with its format's suffix."""
        stem, suffix = os.path.splitext(name := os.path.basename(snapshot.file.name.rstrip(os.sep)))
        if snapshot.suffix or suffix.lower() not in (*FORMATS, *PACKED_SUFFIXES):
            stem, suffix = name, snapshot.suffix or self._suffixes.get(snapshot.file.path, "")
        return _plain_name(stem) + suffix

    def _held(self, snapshot: EvidenceSnapshot) -> str | None:
        """Where the ARA has these bytes already: as the file itself, or as an earlier copy."""
        view, file = self._view, Path(snapshot.file.path)
        paths = view.paths_from(f"{KEPT_FOLDER}/{snapshot.folder_digest[:KEPT_DIGITS]}/")
        if view.folder and file.is_relative_to(Path(view.folder, "evidence")):
            paths.append(file.relative_to(view.folder).as_posix())
        for path in filter(str.isprintable, paths):
            held = view.file(path)
            is_file = held is not None and held.mode in REGULAR_MODES
            if held and is_file and hashlib.sha256(held.data).hexdigest() == snapshot.sha256:
                return path
        return None

    def _keep(self, snapshot: EvidenceSnapshot) -> str | None:
        full = self._copied + snapshot.size > MOST_KEPT_BYTES or len(self.attachments) >= MOST_KEPT_FILES
        if full or snapshot.size > LARGEST_KEPT:
            return None
        self._copied += snapshot.size
        return self._attach(snapshot.folder_digest, self.name_of(snapshot), Path(snapshot.copy).read_bytes())

    def _attach(self, digest: str, name: str, data: bytes) -> str:
        path = f"{KEPT_FOLDER}/{digest[:KEPT_DIGITS]}/{name}"
        # Neither an edited copy nor a joined file of the same name is overwritten.
        while self.attachments.get(path, data) != data or (
            (held := self._view.file(path)) and held.data != data
        ):
            path = f"{os.path.dirname(path)}/_{os.path.basename(path)}"
        self.attachments[path] = data
        return path


def _plain_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "_", name).strip("._")[:_LONGEST_NAME] or "evidence"
