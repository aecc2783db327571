"""An entry with all of its text, read without the typed models, which are slow to load."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from epistemic.audit.beliefs import JOURNEY
from epistemic.model.fields import TEXT_COLUMNS, as_text
from epistemic.model.ids import index_key
from epistemic.model.status import FALLEN
from epistemic.store.database import Bindings
from epistemic.store.view import Head, View

# SQL conditions on an entry `e`.
HELD = f"coalesce(e.status, '') NOT IN {FALLEN!r}"
ASSERTED = "e.kind IN ('claim', 'heuristic', 'recipe', 'constraint', 'prediction')"
DEAD_END = "e.kind = 'node' AND e.type = 'dead_end'"

_GIST = (
    "statement", "lesson", "result", "choice", "to", "content", "rationale", "failure_mode", "definition",
    "steps", "description", "summary", "expected_outcome", "hypothesis", "body",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Card:
    head: Head
    fields: dict[str, Any]
    """Its prose outside any field is `body`."""

    def text(self, name: str) -> str:
        """A field on one line; empty if it has none."""
        return " ".join((as_text(self.fields.get(name)) or "").split())

    def items(self, name: str) -> list[str]:
        """A field that is a list, or should be."""
        value = self.fields.get(name)
        texts = map(as_text, value if isinstance(value, list) else [value])
        return [" ".join(text.split()) for text in texts if text]

    def passages(self, *names: str) -> dict[str, str]:
        return {name: text for name in names if (text := self.text(name))}

    def gist(self) -> dict[str, str]:
        """The one passage that best says what it holds."""
        for name in _GIST:
            if text := self.text(name):
                return {name: text}
        longest = max(self.fields, key=lambda name: len(self.text(name)), default="")
        return self.passages(longest) if len(self.text(longest).split()) > 3 else {}

    @property
    def is_belief(self) -> bool:
        return self.head.kind not in JOURNEY

    @property
    def is_fallen(self) -> bool:
        return self.is_belief and self.head.status in FALLEN

    @property
    def is_dead_end(self) -> bool:
        return self.head.kind == "node" and self.head.type == "dead_end"

    @property
    def is_failure(self) -> bool:
        return self.is_dead_end or self.is_fallen

    @property
    def day(self) -> str:
        return self.text("timestamp")[:10]

    def follows(self, other: "Card") -> bool:
        """Clocks in real traces run backwards at times, so a higher id counts as later too."""
        own, others = self.text("timestamp"), other.text("timestamp")
        return bool(others and own > others) or index_key(self.head.id) > index_key(other.head.id)


def cards_where(view: View, condition: str, bind: Bindings | None = None, rest: str = "") -> list[Card]:
    columns = ", ".join(f"e.{name}" for name in (*TEXT_COLUMNS, "body", "extra"))
    cards = []
    for row in view.select(f"{view.head_columns}, {columns}", condition, bind, rest):
        *texts, extra = row[10:]
        fields = {name: text for name, text in zip((*TEXT_COLUMNS, "body"), texts, strict=True) if text}
        cards.append(Card(Head(*row[:10]), fields | json.loads(extra or "{}")))
    return cards


def read_cards(view: View, serials: Iterable[int]) -> dict[int, Card]:
    """By serial, in the order given."""
    bind, wanted = Bindings(), list(dict.fromkeys(serials))
    found = {
        card.head.serial: card for card in cards_where(view, view.db.among("e.serial", wanted, bind), bind)
    }
    return {serial: found[serial] for serial in wanted}


def place_of(head: Head) -> tuple[str, str, int, str]:
    """Sorts entries as their files have them, the same on every engine."""
    return head.ara, head.file, head.line, head.id
