"""Reads a list or an object that a client sent as a string of JSON, as some MCP clients and models do."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_origin

from pydantic import BaseModel

from epistemic.model.fields import Shape, known_field

_HOLDING_FIELDS = ("set", "fields", "parts")


def decoded(value: Any) -> Any:
    """The object, or the list of texts or objects, that this string spells. Any other value is unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value)
            if isinstance(parsed, dict) or all(isinstance(item, str | dict) for item in parsed):
                return parsed
    return value


def with_decoded_arguments(model: type[BaseModel], given: Mapping[str, Any]) -> dict[str, Any]:
    """Decodes only where the model takes a list or an object, so that other text stays text."""
    takes = {name: get_origin(field.annotation) for name, field in model.model_fields.items()}
    return {
        name: decoded(value) if takes.get(name) in (list, dict) else value for name, value in given.items()
    }


def with_decoded_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Decodes the fields that hold lists, in an operation itself or under `set`, `fields` or `parts`."""
    result = _decoded_lists(fields)
    for name in result.keys() & _HOLDING_FIELDS:
        held = result[name]
        result[name] = list(map(_decoded_lists, held)) if isinstance(held, list) else _decoded_lists(held)
    return dict(result)


def _decoded_lists(fields: Any) -> Any:
    if not isinstance(fields, Mapping):
        return fields
    return {name: decoded(value) if _holds_a_list(str(name)) else value for name, value in fields.items()}


def _holds_a_list(name: str) -> bool:
    known = known_field(name)
    if known is None:
        return False
    return known.link is not None or known.shape in (Shape.IDS, Shape.WORDS) or known.name == "alternatives"
