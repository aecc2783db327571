"""Reads JSON Lines with their line numbers. Nested values stay whole; the evidence reader flattens them."""

import json
from collections.abc import Iterator

from epistemic.model.diagnostics import EpistemicError, not_utf8
from epistemic.world.program import Json

_HINT = "Each line holds one whole JSON object."


def parse_json(text: str) -> Json:
    """Strictly: it raises ValueError for NaN, and for a key given twice."""
    try:
        return json.loads(text, parse_constant=_no_constant, object_pairs_hook=_no_repeats)
    except RecursionError:
        raise ValueError("it nests too deeply") from None
    except json.JSONDecodeError as fault:
        raise ValueError(f"{fault.msg.removesuffix(' at')} at column {fault.colno}") from None


def records_in(file: str, data: bytes) -> Iterator[tuple[int, dict[str, Json]]]:
    lines = data.splitlines(keepends=True)
    for number, line in enumerate(lines, 1):
        try:
            text = line.decode("utf-8-sig")
            if not text.strip():
                continue
            record = parse_json(text)
        except UnicodeDecodeError:
            raise not_utf8(file, number) from None
        except ValueError as fault:
            cut_off = number == len(lines) > 1 and not line.endswith(b"\n")
            hint = "If it was cut off, mend or remove it." if cut_off else _HINT
            message = f"this line is not valid JSON ({fault})."
            raise EpistemicError("invalid-json", message, hint, file=file, line=number) from None
        if not isinstance(record, dict):
            raise EpistemicError("invalid-json", "this line is not an object.", _HINT, file=file, line=number)
        yield number, record


def _no_constant(word: str) -> Json:
    raise ValueError(f"{word} is not a JSON number")


def _no_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return record
