"""Checks the form of a batch, and turns each of its members into an operation."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from epistemic.discipline.json_strings import decoded, with_decoded_arguments, with_decoded_fields
from epistemic.discipline.key_aliases import with_standard_keys
from epistemic.discipline.operations import OPERATIONS, PERSONS_PROVENANCES, PERSONS_SIGNALS, Operation
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.fields import MARKDOWN_LABELS, Shape, field_name, known_field

MAX_OPERATIONS = 10_000
MAX_TEXT = 100_000
MAX_NESTING = 12

# "$1" stands for an id only under these keys and in fields that link. Elsewhere it is an amount of money.
_ID_KEYS = ("id", "ids", "observation", "because", "premise", "same_as", "ruled_out")
_PLACEHOLDER = re.compile(r"«[^»]*»|(?:^|(?<=[:#\[])|(?<=,\s)|(?<=,))\$(\d{1,6})(?=$|[\],;]|\s«|\s\[)")


def members_of(batch: Any) -> Sequence[Any]:
    members = [batch] if isinstance(batch, Mapping) else batch
    if not isinstance(members, list | tuple):
        hint = 'Write a list such as [{"op": "observe", "content": "…"}].'
        raise EpistemicError("invalid-batch", "this is not a list of operations.", hint)
    if len(members) > MAX_OPERATIONS:
        raise EpistemicError(
            "past-limit", f"a batch holds at most {MAX_OPERATIONS:,} operations.", "Send it in parts."
        )
    return members


def operation_from(member: Any, ids: Sequence[str], *, as_person: bool) -> Operation:
    """The checked operation. `ids` holds what each earlier operation of the batch reported, for `$1`."""
    member = decoded(member)
    if not isinstance(member, Mapping) or not isinstance(name := member.get("op"), str):
        raise EpistemicError(
            "invalid-operation", "this operation has no `op`.", f"Give one of {', '.join(OPERATIONS)}."
        )
    if name in ("delete", "remove"):
        raise EpistemicError("no-delete", "nothing is ever deleted.", "Refute or withdraw it with `revise`.")
    if name not in OPERATIONS:
        hint = did_you_mean(name, OPERATIONS, f"There are {', '.join(OPERATIONS)}.")
        raise EpistemicError("invalid-operation", f"there is no operation `{name}`.", hint)
    given = {key: value for key, value in member.items() if key != "op" and value is not None}
    given = with_standard_keys(OPERATIONS[name], given)
    given = with_decoded_fields(with_decoded_arguments(OPERATIONS[name], given))
    if name != "attach":
        given = _checked(given, ids, 0, False)
    try:
        operation = OPERATIONS[name].model_validate(given)
    except ValidationError as error:
        raise _malformed(name, error) from None
    if not as_person:
        _refuse_a_persons_word(operation)
    return operation


def _checked(value: Any, ids: Sequence[str], depth: int, holds_ids: bool) -> Any:
    if depth > MAX_NESTING:
        raise EpistemicError("past-limit", f"a value nests deeper than the limit of {MAX_NESTING}.")
    if isinstance(value, str):
        if len(value) > MAX_TEXT:
            hint = "Keep long text as evidence, with `attach`."
            raise EpistemicError(
                "past-limit", f"a text is longer than the limit of {MAX_TEXT:,} characters.", hint
            )
        if re.search("[\0\ud800-\udfff]", value):
            raise EpistemicError("invalid-operation", "a text holds a NUL or half of a surrogate pair.")
        return _PLACEHOLDER.sub(lambda match: _id_for(match, ids), value) if holds_ids else value
    if isinstance(value, Mapping):
        keys = (_checked(str(key), ids, depth, False) for key in value)
        return {
            k: _checked(v, ids, depth + 1, _holds_ids(k)) for k, v in zip(keys, value.values(), strict=True)
        }
    if isinstance(value, list | tuple):
        return [_checked(item, ids, depth + 1, holds_ids) for item in value]
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise EpistemicError("invalid-operation", f"{value!r:.40} is not a JSON value.", "Give it as text.")


def _holds_ids(key: str) -> bool:
    known = known_field(key)
    return key in _ID_KEYS or (known is not None and (known.link is not None or known.shape is Shape.IDS))


def _id_for(match: re.Match[str], ids: Sequence[str]) -> str:
    if match[1] is None:
        return match[0]
    if not 1 <= int(match[1]) <= len(ids):
        raise EpistemicError("dangling-ref", f"{match[0]} names no earlier operation.", "$1 is the first.")
    return ids[int(match[1]) - 1]


def _malformed(name: str, error: ValidationError) -> EpistemicError:
    faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    fault, fields = faults[0], OPERATIONS[name].model_fields
    key = str(fault["loc"][0])
    if key == "signal" and key in fields:
        choices = ", ".join(re.findall(r"'([\w-]+)'", str(fields[key].annotation)))
        if name in ("crystallize", "add"):
            return EpistemicError(
                "no-closure",
                "a finding crystallizes only on a closure signal.",
                f"Give one of {choices}; until then it stays staged.",
            )
        return EpistemicError("no-signal", "a belief changes only on a signal.", f"Give one of {choices}.")
    if fault["type"] == "extra_forbidden":
        hint = did_you_mean(key, fields, f"It takes {', '.join(fields)}.")
        if "set" in fields and field_name(key) in MARKDOWN_LABELS:
            hint = f'Put it under `set`: "set": {{"{key}": …}}.'
        return EpistemicError("invalid-operation", f"there is no `{key}` in this operation.", hint)
    usage = f"{OPERATIONS[name].__doc__} It takes {', '.join(fields)}."
    if fault["type"] in ("missing", "string_pattern_mismatch", "string_too_short"):
        return EpistemicError("invalid-operation", f"`{name}` needs `{key}`.", usage)
    return EpistemicError("invalid-operation", f"`{key}`: {fault['msg'].lower()}.", usage)


def _refuse_a_persons_word(operation: Operation) -> None:
    """A person's provenance under `set` or `fields` needs no check here: it needs a person's signal too."""
    signal = getattr(operation, "signal", None)
    claimed = signal if signal in PERSONS_SIGNALS else operation.provenance
    if claimed in (*PERSONS_SIGNALS, *PERSONS_PROVENANCES):
        hint = "Record it as your own, or ask the person to record it."
        raise EpistemicError(
            "not-a-person", f"`{claimed}` is a person's word, which can't be given here.", hint
        )
