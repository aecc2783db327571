"""The other words that writers use for the keys of an operation."""

from typing import Any

from epistemic.discipline import operations as op
from epistemic.model.diagnostics import EpistemicError

_ENTRY = "entry claim target"
_GROUNDS = "evidence by with against"
_REASON = "why note rationale description resolution"
_SET = "fields changes"

_ANYWHERE = {"id": f"{_ENTRY} node", "because": _GROUNDS, "reason": _REASON, "set": _SET}
_OWN: dict[type[op.Operation], dict[str, str]] = {
    op.Log: {"title": "label name"},
    op.Observe: {"content": "text observation"},
    op.Crystallize: {"observation": "id"},
    op.Resolve: {"id": f"{_ENTRY} node contradiction", "status": "outcome"},
    op.Acknowledge: {"premise": "on dependency depends_on"},
    op.Split: {"parts": "into"},
    op.Merge: {"ids": "entries claims"},
    op.Close: {"thread": "open_thread"},
    op.Defer: {"observation": "id"},
    op.Session: {"threads": "open_threads", "actions": "ai_actions"},
    op.Handoff: {"next_tries": "next", "ruled_out": "ruled-out"},
    op.Taste: {"text": "comment reaction note"},
    op.Predict: {"falsifier": "falsification"},
    op.Settle: {"id": "prediction", "outcome": "status result"},
    op.Attach: {"text": "data"},
}
_SIDES_OF_A_MERGE = ("ids", "id", "from", "into", "with")


def with_standard_keys(operation: type[op.Operation], given: dict[str, Any]) -> dict[str, Any]:
    """The operation with each alias replaced by its key.

    An operation that takes unknown keys as fields of a new entry has only its own few aliases.
    """
    if operation is op.Merge:
        given = _with_all_sides(given)
    spellings = ({} if issubclass(operation, op.WithFields) else _ANYWHERE) | _OWN.get(operation, {})
    keys = {word: key for key in spellings.keys() & operation.model_fields for word in spellings[key].split()}
    written: dict[str, str] = {}
    for word in given:
        if (earlier := written.setdefault(keys.get(word, word), word)) != word:
            message = f"`{earlier}` and `{word}` are the same key here."
            raise EpistemicError("invalid-operation", message, "Give one of them.")
    return {key: given[word] for key, word in written.items()}


def _with_all_sides(given: dict[str, Any]) -> dict[str, Any]:
    sides = [given[key] for key in _SIDES_OF_A_MERGE if key in given]
    ids = [id for side in sides for id in (side if isinstance(side, list | tuple) else [side])]
    rest = {key: value for key, value in given.items() if key not in _SIDES_OF_A_MERGE}
    return rest | {"ids": ids} if len(sides) > 1 else given
