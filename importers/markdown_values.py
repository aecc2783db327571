"""Collects the fields of one markdown entry, and warns of misspelt and repeated labels."""

import re
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain
from typing import Any

from epistemic.importers.field_shapes import shaped
from epistemic.importers.markdown_fields import unescape
from epistemic.importers.references import RawField
from epistemic.importers.source_text import Source
from epistemic.model.fields import MARKDOWN_LABELS, Field, Shape, as_text
from epistemic.model.status import CLAIM_STATUSES, status_of

_PROSE = (Shape.TEXT, Shape.WORD)
_SPELLCHECKED = ("status", "dependencies", "depends_on", "statement", "falsification")
_STATUS_IN_TITLE = re.compile(
    rf"""(?: [(\[] | (?P<label>\bstatus[*_]*[:：][*_\ ]*) ) (?P<word>{"|".join(CLAIM_STATUSES)})
    (?(label) [*_.)\]]*$ | [)\]] )""",
    re.IGNORECASE | re.VERBOSE,
)


class FieldCollector:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.fields: dict[str, Any] = {}
        self.parts: list[RawField] = []
        """The fields and prose in which links are looked for."""
        self._repeats: dict[str, list[Any]] = {}

    def add(self, name: str, known: Field | None, text: str, line: int, written: str) -> None:
        """`text` is the value with its escapes; `written` has the file's own line breaks too."""
        value = text if not known or known.shape in _PROSE else shaped(known.shape, text)
        if "&#" in text:
            value = list(map(unescape, value)) if isinstance(value, list) else unescape(value)
        self.parts.append(RawField(value, line, known, written or " "))
        if not known and (meant := _misspelt_label(name)):
            message = f"`{name}` is kept as a field of its own, and not read as {meant}."
            self._source.warn("unknown-label", message, line, f"Did you mean {meant}?")
        if name in self.fields:
            self._add_again(name, value, line)
        else:
            self.fields[name] = value

    def fill_from(self, other: "FieldCollector", line: int) -> None:
        """Adds the fields other than prose that a summary row has and the entry lacks, at this line."""
        for part in other.parts:
            if part.field and part.field.shape is not Shape.TEXT and part.field.name not in self.fields:
                self.fields[part.field.name] = part.value
                self.parts.append(part._replace(line=line))

    def take_status_from(self, title: str) -> None:
        if "status" not in self.fields and (status := _STATUS_IN_TITLE.search(title)):
            self.fields["status"] = status["word"]

    def joined(self) -> dict[str, Any]:
        """The fields, with the values of one that is given again joined to its first."""
        fields = dict(self.fields)
        for name, repeats in self._repeats.items():
            values: list[Any] = [fields.get(name), *repeats]
            if all(isinstance(value, list) for value in values):
                fields[name] = list(chain.from_iterable(values))
            else:
                fields[name] = "\n\n".join(filter(None, map(as_text, values)))
        return fields

    def _add_again(self, name: str, value: Any, line: int) -> None:
        earlier = self.fields[name]
        if name == "status":
            self.fields[name] = value
            if earlier != value:
                self._repeats.setdefault("earlier_status", []).append(earlier)
            if status_of(earlier) != status_of(value):
                message = f"a second Status, `{value}`, overrides `{earlier}`."
                self._source.warn("duplicate-field", message, line, "Keep one.")
            return
        if name == "statement":
            message = "a second Statement is joined to the first."
            self._source.warn("duplicate-field", message, line, "Is a heading missing above it?")
        self._repeats.setdefault(name, []).append(value)


@lru_cache(maxsize=1024)
def _misspelt_label(name: str) -> str | None:
    near = get_close_matches(name, _SPELLCHECKED, n=1, cutoff=0.82)
    return MARKDOWN_LABELS[near[0]].label if near and not name.startswith(f"{near[0]}_") else None
