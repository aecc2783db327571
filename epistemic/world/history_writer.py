"""Appends rows to a history file. Each row carries a hash of itself and all earlier rows."""

import json
import os
from collections.abc import Callable
from functools import partial

from epistemic.export.ownership import opener_for_owner
from epistemic.model.ara_files import MAX_FILE_BYTES
from epistemic.model.diagnostics import EpistemicError
from epistemic.world.history import CHAIN, History, add_row, chain_hash, read_history
from epistemic.world.program import Json


class HistoryWriter:
    def __init__(self, file: str, append: Callable[[bytes], object] | None = None) -> None:
        """`append` replaces the direct write, for a history that lies inside an ARA."""
        self.history = read_history(file) if os.path.exists(file) else History(file)
        if self.history.is_recording:
            hint = "Name a new file for the history."
            raise EpistemicError("not-a-history", "only the toolkit adds to its recordings.", hint, file=file)
        if file.endswith(".gz") and self.history.data and os.path.getsize(file) != len(self.history.data):
            raise EpistemicError(
                "not-a-history", "rows can't be added to a packed file.", "Unpack it.", file=file
            )
        self._append, self._is_own = append or partial(append_to, file), append is None
        self._lines = len(self.history.data.splitlines())

    def check_writable(self) -> None:
        """Called before each action, so that no action is taken that could not be recorded."""
        file, size = self.history.file, len(self.history.data)
        if (os.path.getsize(file) if os.path.exists(file) else 0) != size:
            hint = "Give each playthrough a history of its own."
            raise EpistemicError("history-moved", "something else has changed this history.", hint, file=file)
        if size > MAX_FILE_BYTES * 0.9:
            raise EpistemicError("too-large", "this history is full.", "Start a new one.", file=file)
        if self._is_own:
            self._append(b"")

    def add(self, row: dict[str, Json]) -> None:
        history = self.history
        row = {**row, CHAIN: chain_hash(history.head, row)}
        unended = history.data[-1:] not in b"\r\n"
        data = b"\n" * unended + json.dumps(row, separators=(",", ":")).encode() + b"\n"
        self._append(data)
        history.data += data
        self._lines += 1
        add_row(history, self._lines, row)


def append_to(file: str, data: bytes) -> None:
    """It is on disk when this returns."""
    try:
        with open(file, "ab", opener=opener_for_owner) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as fault:
        hint = "Check its folder, its permissions and the space on its disk."
        raise EpistemicError("io-error", f"{fault.strerror}.", hint, file=file) from None
