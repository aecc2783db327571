"""A batch of write operations, from JSON: one list, or objects one after another."""

import json
import re
from typing import Any

from epistemic.model.diagnostics import EpistemicError

MAX_BATCH_BYTES = 32 * 2**20
_SPACE = re.compile(r"\s*")


def read_batch(name: str, data: bytes) -> list[Any]:
    if len(data) > MAX_BATCH_BYTES:
        raise EpistemicError("past-limit", f"a batch is at most {MAX_BATCH_BYTES // 2**20} MiB.", file=name)
    decoder, operations, at = json.JSONDecoder(object_pairs_hook=_without_repeats), [], 0
    text = utf8_text(name, data)
    try:
        while (space := _SPACE.match(text, at)) and (at := space.end()) < len(text):
            value, at = decoder.raw_decode(text, at)
            operations += value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        message = f"{error.msg.lower()} (column {error.colno})."
        raise EpistemicError(
            "invalid-json", message, "Nothing was written.", file=name, line=error.lineno
        ) from None
    except (ValueError, RecursionError) as error:
        line = text.count("\n", 0, at) + 1
        message = "this nests too deeply." if isinstance(error, RecursionError) else f"{error}."
        raise EpistemicError("invalid-json", message, "Nothing was written.", file=name, line=line) from None
    if not text.strip():
        raise EpistemicError(
            "invalid-batch", "there is no batch here.", "See `epistemic record --help`.", file=name
        )
    return operations


def utf8_text(name: str, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line, hint = data.count(b"\n", 0, error.start) + 1, "Save it as UTF-8."
        raise EpistemicError("not-utf8", "this is not UTF-8.", hint, file=name, line=line) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"`{key}` is given twice in one object")
        members[key] = value
    return members
