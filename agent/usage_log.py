"""Logs the tokens of each of Claude's replies, in a file beside the history."""

import json
import os
from datetime import UTC, datetime
from functools import partial

from epistemic.agent.claude_client import Usage
from epistemic.api import Store
from epistemic.model.ara_files import MAX_FILE_BYTES
from epistemic.model.diagnostics import EpistemicError
from epistemic.world.history_writer import append_to
from epistemic.world.json_lines import records_in
from epistemic.world.program import read_bytes
from epistemic.world.program_storage import appender_for

_COUNTS = ("context", "input_tokens", "output_tokens")


class UsageLog:
    def __init__(self, store: Store, history: str) -> None:
        self.file = f"{os.path.splitext(history)[0]}.ledger.jsonl"
        self.context = self.input_tokens = self.output_tokens = 0
        self._append = appender_for(store, self.file) or partial(append_to, self.file)
        self._append(b"")  # a ledger that can't be written is refused before any token is spent
        data = read_bytes(self.file, MAX_FILE_BYTES)
        for line, row in records_in(self.file, data):
            if not all(type(row.get(key)) is int and row[key] >= 0 for key in _COUNTS):
                message = f"a row needs whole numbers for {', '.join(_COUNTS)}."
                raise EpistemicError("invalid-ledger", message, "Mend the row.", file=self.file, line=line)
            self._count(row["context"], Usage(row["input_tokens"], row["output_tokens"]))
        if data[-1:] not in b"\r\n":
            self._append(b"\n")

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def add(self, context: int, model: str, usage: Usage, *, actions: int, levels: int) -> None:
        """`actions` and `levels` are the totals as the reply arrived."""
        row = {"timestamp": datetime.now(UTC).isoformat(timespec="seconds"), "model": model}
        counts = dict(zip(_COUNTS, (context, *usage), strict=True)) | {"actions": actions, "levels": levels}
        self._append(f"{json.dumps(row | counts)}\n".encode())
        self._count(context, usage)

    def _count(self, context: int, usage: Usage) -> None:
        self.context = max(self.context, context)
        self.input_tokens += usage.input
        self.output_tokens += usage.output
