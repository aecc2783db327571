"""The parts of `predictions.jsonl`: a line makes a prediction, and a later one settles it."""

import json
from collections.abc import Iterator
from typing import Any, Self

from epistemic.export.text_patches import Patch
from epistemic.importers.source_text import Source
from epistemic.merge.parts import Document, Part, Role, UnmergeableError, numbered
from epistemic.model.fields import as_text
from epistemic.model.ids import match_key


class PredictionParts(Document):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.root = Part(Role.RECORD, "", "", 0, len(source.text))
        self._made: list[Part] = []
        self._lines = numbered(self._read())
        self.entries = {part.key: part for part in self._made}

    def children(self, part: Part) -> list[Part] | None:
        return self._lines if part is self.root else None

    def value(self, part: Part) -> Any:
        return part.node if part is not self.root else self.text(part).strip() or None

    def insertion(self, parent: Part, after: Part | None, other: Self, new: Part) -> Patch:
        """Always at the end, since a later line overrides an earlier."""
        return Patch(self._lines[-1].end, self._lines[-1].end, "\n" + other.text(new))

    def replacement(self, part: Part, other: Self, new: Part) -> Patch:
        return Patch(part.start, part.end, other.text(new))

    def rewriting(self, part: Part, value: Any) -> Patch:
        raise UnmergeableError

    def _read(self) -> Iterator[Part]:
        made = set()
        for number, (start, line) in enumerate(
            zip(self.source.line_starts, self.source.lines, strict=True), 1
        ):
            if not line.strip():
                continue
            try:
                record = dict(json.loads(line))
            except (ValueError, TypeError, RecursionError):
                self.source.warn("invalid-json", "this line is not a JSON object.", number)
                continue
            id, span = as_text(record.get("id")), (start, start + len(line))
            if id is None:
                yield Part(Role.RECORD, "", repr(sorted(record.items())), *span, record)
            elif id not in made or "statement" in record:
                made.add(id)
                self._made.append(Part(Role.ENTRY, id, match_key(id), *span, record))
                yield self._made[-1]
            else:  # two sides that settle it alike agree, whenever and why they did
                outcome = {"outcome": record["outcome"]} if "outcome" in record else record
                yield Part(Role.ENTRY, id, (match_key(id), "settled"), *span, outcome)
