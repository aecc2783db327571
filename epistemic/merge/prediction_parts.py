"""The parts of `predictions.jsonl`: a line makes a prediction, and a later one settles it."""

from collections.abc import Iterator
from typing import Any, Self

from epistemic.export.text_patches import Patch
from epistemic.importers.predictions import prediction_lines
from epistemic.importers.source_text import Source
from epistemic.merge.parts import FileParts, Part, PartRole, UnmergeableError, numbered
from epistemic.model.ids import match_key


class PredictionParts(FileParts):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.root = Part(PartRole.RECORD, "", "", 0, len(source.text))
        self._lines = numbered(self._read())
        self.entries = {part.key: part for part in self._lines if part.name and "id" in part.node}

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
        for line, id, record, settles in prediction_lines(self.source):
            span = self.source.line_starts[line - 1], self.source.end_of_line(line)
            if id is None:
                yield Part(PartRole.RECORD, "", repr(sorted(record.items())), *span, record)
            elif settles:  # two sides that give the same outcome agree, whenever and why they did
                rest = {key: value for key, value in record.items() if key != "id"}
                said = {"outcome": record["outcome"]} if "outcome" in record else rest
                yield Part(PartRole.ENTRY, id, (match_key(id), "settled"), *span, said)
            else:
                yield Part(PartRole.ENTRY, id, match_key(id), *span, record)
