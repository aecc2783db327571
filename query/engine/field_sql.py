"""What a field's name means in a query: its SQL, and how to give its value back."""

import json
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.fields import MARKDOWN_LABELS, YAML_KEYS, field_name
from epistemic.query.engine.standing_field import StandingField
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import NUMBER, TEXT, ValueType
from epistemic.store.database import Bind
from epistemic.store.view import View
from epistemic.store.where import COLUMNS

_ONLY_SOMETIMES = {
    "depth": "Only `depend on` gives a depth.",
    "via": "`via` is shown for `depend on`, and can't be filtered or sorted on.",
    "changed": "Only `changed since` gives it.",
    "applies": "Only `hold when` gives it.",
}


class TypedSql(NamedTuple):
    """Compiled SQL with a type."""

    sql: str
    type: ValueType
    field: str | None = None
    """The field that it is, if it is nothing more."""
    listed: bool = False
    """It may be the JSON text of a list."""


class Fields:
    def __init__(self, view: View, bind: Bind) -> None:
        self._view, self._bind = view, bind
        self.standing = StandingField(view, bind)
        self.derived: dict[str, Callable[[], TypedSql]] = {
            "standing": lambda: TypedSql(self.standing.sql(), TEXT, "standing"),
            "dependents": lambda: self._dependents_term,
        }
        """Fields that this query works out, such as `depth`. Each is compiled only if it is named."""
        self.shown: dict[str, Callable[[int], Any]] = {"standing_reason": self.standing.reason}
        """Fields that can only be shown, each a function of an entry's serial."""
        self.joined = ""
        """What the statement must join to its entries for the fields that have been named."""

    @cached_property
    def _dependents(self) -> dict[int, int]:
        from epistemic.query.engine.dependents_field import dependent_counts

        return dependent_counts(self._view, self.standing.candidates())

    @cached_property
    def _dependents_term(self) -> TypedSql:
        counts = self._view.db.ranked(self._dependents, self._bind)
        # Grouping makes SQLite index the counts once, instead of scanning them for each entry.
        indexed = f"SELECT serial, max(rank) AS rank FROM ({counts}) AS counts GROUP BY serial"
        self.joined = f" LEFT JOIN ({indexed}) AS dependents ON dependents.serial = e.serial"
        return TypedSql("coalesce(dependents.rank, 0)", NUMBER, "dependents")

    def term(self, name: s.Name) -> TypedSql:
        if field_name(name.text) in self.shown:
            message = f"`{name.text}` can be shown, but not filtered or sorted on."
            raise EpistemicError("type-error", message, f"Try: … with {name.text}", span=name.span)
        meanings = self._meanings(name)
        first = meanings[0]
        if first in self.derived:
            return self.derived[first]()
        if first == "line":
            return TypedSql(self._view.line(), NUMBER, first)
        if len(meanings) == 1 and first in COLUMNS:
            return TypedSql(f"e.{first}", TEXT, first)
        texts = [f"e.{meaning}" if meaning in COLUMNS else self._extra(meaning) for meaning in meanings]
        return TypedSql(
            texts[0] if len(texts) == 1 else f"coalesce({', '.join(texts)})", TEXT, first, listed=True
        )

    def output(self, name: s.Name) -> tuple[str, Callable[[Any], Any]]:
        """SQL to select, and what makes a row's value of it: lists stay lists."""
        if shown := self.shown.get(field_name(name.text)):
            return "e.serial", shown
        meanings = self._meanings(name)
        if meanings == ["dependents"]:
            counts = self._dependents
            return "e.serial", lambda serial: counts.get(serial, 0)
        if meanings == ["standing"] and (word := self.standing.required) != "sound":
            return "e.serial", lambda serial: word
        if meanings == ["comments"]:
            return "e.comments", lambda text: json.loads(text or "[]")
        if any(meaning in self.derived or meaning in (*COLUMNS, "line") for meaning in meanings):
            term = self.term(name)
            return term.sql, _list_or_text if term.listed else lambda value: value
        keys = ["status" if meaning == "status_text" else meaning for meaning in meanings]

        def member(text: str | None) -> Any:
            extra = json.loads(text or "{}")
            return next((extra[key] for key in keys if key in extra), None)

        return "e.extra", member

    def _extra(self, name: str) -> str:
        text = self._view.db.json_text("e.extra", "status" if name == "status_text" else name, self._bind)
        return f"nullif(nullif({text}, '[]'), '')"

    def _meanings(self, name: s.Name) -> list[str]:
        """Usually one. `evidence` is a node's own field, and another word for a claim's proof."""
        word = field_name(name.text)
        if word in self.derived or word in (*COLUMNS, "line", "status_text"):
            return [word]
        known = [labels[word].name for labels in (YAML_KEYS, MARKDOWN_LABELS) if word in labels]
        if word in known:
            return list(dict.fromkeys(known))
        if (
            found := [extra for extra in self._extras if field_name(extra) == word and '"' not in extra]
            + known
        ):
            return list(dict.fromkeys(found))
        if word == "day":  # only now, since an ARA may have its own field of that name
            self.derived["day"] = lambda: TypedSql("substr(e.timestamp, 1, 10)", TEXT, "day")
            return [word]
        hint = _ONLY_SOMETIMES.get(word)
        if "-" in name.text and not name.bracketed:
            hint = f"To subtract, put spaces around the sign: {name.text.replace('-', ' - ')}"
        choices = [*self.derived, *self.shown, *self._view.field_names(), "dependencies"]
        hint = hint or did_you_mean(name.text, choices, "`show` an entry to see its fields.")
        raise EpistemicError("unknown-field", f"no entry has a field `{name.text}`.", hint, span=name.span)

    @cached_property
    def _extras(self) -> list[str]:
        return self._view.extra_names()


def _list_or_text(text: str | None) -> Any:
    try:
        return json.loads(text) if text and text.startswith('["') else text
    except ValueError:
        return text
