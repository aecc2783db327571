"""Checks the fields that a write gives an entry: their names and shapes, their links and their quotes."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from epistemic.audit.quote_verification import check_source
from epistemic.discipline.entry_lookup import head_named, refuse_foreign
from epistemic.importers.id_lists import read_id_list
from epistemic.importers.references import PLACE
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.fields import MARKDOWN_LABELS, YAML_KEYS, Field, Shape, as_text, field_name, texts_in
from epistemic.model.ids import NUMBERED_ID, NUMBERED_SLUG
from epistemic.model.kinds import LinkType
from epistemic.query.language.parser import parse_falsifier, parse_scope
from epistemic.store.link_traversal import walk
from epistemic.store.view import View

# Only the operations that maintain these may set them, so that none can be forged.
_RESERVED_FIELDS = (
    "id", "kind", "timestamp", "children", "promoted", "promoted_to", "crystallized_via", "stale",
    "contradicts", "refutes", "conflict", "acknowledged", "superseded_by", "last_revised", "taste",
    "earlier_status", "resolved_by", "premises_reviewed",
)  # fmt: skip
_CLAUSES = {"holds_when": parse_scope, "falsified_when": parse_falsifier}
_TYPO_SIMILARITY = 0.85
_CITED_ID = rf"(?=[A-Za-z]{{1,2}}\d+-[a-z]){NUMBERED_SLUG}|{NUMBERED_ID}"


def logic_fields(view: View, given: dict[str, Any], entry: Entry | None = None) -> dict[str, Any]:
    """The checked fields for an entry under logic/. What `entry` already says is not checked again."""
    fields = _by_field_name(given, MARKDOWN_LABELS, entry)
    for name, value in fields.items():
        known = MARKDOWN_LABELS.get(name)
        if value is not None:
            fields[name] = _in_shape(name, value, known.shape if known else Shape.TEXT)
    _check(view, fields, MARKDOWN_LABELS, entry)
    return fields


def trace_fields(view: View, given: dict[str, Any]) -> dict[str, Any]:
    """The checked fields for a node or an observation. A value may be any JSON."""
    fields = {
        name: value for name, value in _by_field_name(given, YAML_KEYS, None).items() if value is not None
    }
    for name, value in fields.items():
        if name in YAML_KEYS and YAML_KEYS[name].shape in (Shape.IDS, Shape.WORDS):
            fields[name] = _in_shape(name, value, YAML_KEYS[name].shape)
    if clash := next((name for name in ("provenance", "type", "title") if name in fields), None):
        raise EpistemicError(
            "invalid-operation", f"`{clash}` is no field to set here.", "Give it beside `op`."
        )
    _check(view, fields, YAML_KEYS, None)
    return fields


def check_clauses(fields: dict[str, Any]) -> None:
    for name, parse in _CLAUSES.items():
        try:
            if fields.get(name):
                parse(str(fields[name]))
        except EpistemicError as error:
            raise EpistemicError(
                "invalid-clause", f"`{name}` does not parse: {error.message}", error.hint
            ) from None


def _by_field_name(given: dict[str, Any], labels: dict[str, Field], entry: Entry | None) -> dict[str, Any]:
    fields = {}
    for key, value in given.items():
        name = labels[field_name(key)].name if field_name(key) in labels else field_name(key)
        if name in _RESERVED_FIELDS:
            hint = "Other operations set it: see contradict, refute, acknowledge, merge and taste."
            raise EpistemicError("reserved-field", f"`{key}` can't be set directly.", hint)
        if not name or name in fields:
            raise EpistemicError(
                "invalid-operation", f"`{key}` {'is given twice' if name else 'is no name'}."
            )
        if (
            name not in labels
            and not (entry and name in entry.fields)
            and (meant := _likely_typo_for(name, labels))
        ):
            raise EpistemicError("unknown-field", f"there is no field `{key}`.", f"Did you mean {meant}?")
        fields[name] = value
    return fields


def _likely_typo_for(name: str, labels: dict[str, Field]) -> str | None:
    """The known name that this one nearly is. Any other unknown name is a field of the user's own."""
    names = [*(field.name for field in labels.values()), "title", "because", "signal"]
    return None if name in names else next(iter(get_close_matches(name, names, 1, _TYPO_SIMILARITY)), None)


def _in_shape(name: str, value: Any, shape: Shape) -> Any:
    if shape is Shape.IDS and isinstance(value, str):
        listed = read_id_list(value)
        if not listed.exact:
            raise EpistemicError(
                "invalid-operation", f"`{name}` takes a list of ids.", 'Write ["C01", "C02"].'
            )
        value = listed.ids
    if shape is Shape.WORDS and isinstance(value, str):
        value = [word.strip() for word in value.split(",")]
    if shape in (Shape.IDS, Shape.WORDS, Shape.SOURCES):
        items = list(dict.fromkeys(texts_in(value)))
        # Premises in other ARAs are written last, under `Builds on`.
        return sorted(items, key=lambda id: ":" in id) if name == "depends_on" else items
    if name == "proof" and isinstance(value, list):
        return f"[{', '.join(texts_in(value))}]"
    if isinstance(value, list):
        items = texts_in(value)
        return ", ".join(items) if shape is Shape.CODE else "\n".join(f"- {item}" for item in items) or None
    return as_text(value)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _check(view: View, fields: dict[str, Any], labels: dict[str, Field], entry: Entry | None) -> None:
    check_clauses(fields)
    for name, value in fields.items():
        known = labels.get(name)
        held = _items(entry.fields.get(name)) if entry else []
        new = [text for item in _items(value) if item not in held and (text := as_text(item))]
        if known and known.shape is Shape.IDS:
            own = entry.names(known.link) if entry and known.link else []
            heads = [head_named(view, id, ("node",)) for id in new if id not in own]
            for head in heads if known.link is LinkType.CHILD_OF else ():
                refuse_foreign(view, head)
            premises = [head.serial for head in heads]
            if entry and known.link is LinkType.DEPENDS_ON:
                _refuse_cycle(view, entry, premises)
        elif name == "sources":
            for source in new:
                _check_quotes(view, source)
        elif (known and known.link) or name == "same_as":
            check_citations(view, new, as_text(held) or "")


def check_citations(view: View, texts: Iterable[str], held: str = "") -> None:
    """Evidence may be any words. A bare id, or an id in a file of this ARA, must exist."""
    cited_before = set(re.findall(_CITED_ID, held))
    for text in texts:
        items = [item.strip() for item in text.strip("[] ").split(",")]
        ids = [item for item in items if re.fullmatch(_CITED_ID, item)]
        if len(ids) == len(items) or (text.startswith("[") and "«" not in text):
            for id in ids:
                if id not in cited_before:
                    head_named(view, id)
        for item in items:
            if item not in held and view.find_foreign(item) is not None:
                head_named(view, item)
        if "«" in text and "←" in text:
            _check_quotes(view, text)
        else:
            for place in PLACE.finditer(text):
                if place["anchor"] and place[0] not in held:
                    _check_quotes(view, f"cited ← {place[0]}")


def _check_quotes(view: View, source: str) -> None:
    for check in (check for check in check_source(view, source) if check.inside):
        if check.outcome == "missing-place":
            hint = "Cite a place that exists, or write `label ← [pending: why]`."
            raise EpistemicError("dangling-ref", f"there is no {check.place} in this ARA.", hint)
        if check.outcome == "not-found":
            hint = (
                f"They stand in {check.found_at}."
                if check.found_at
                else "Quote it exactly; `...` skips words."
            )
            raise EpistemicError(
                "quote-not-found", f"the words «{check.quote}» are not in {check.place}.", hint
            )


def _refuse_cycle(view: View, entry: Entry, premises: list[int]) -> None:
    own = entry.serial
    reach = walk(view, [LinkType.DEPENDS_ON], premises, forward=True)
    if own not in premises and own not in reach.depth:
        return
    chain, at = [entry.id], own
    while at not in premises:
        at, id = reach.via[at]
        chain.append(id)
    loop = " → ".join([entry.id, *reversed(chain)])
    raise EpistemicError("dependency-cycle", f"this would close the cycle {loop}.", "Leave that premise out.")
