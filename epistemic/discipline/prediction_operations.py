"""Predictions, and their settling. Each is a line added to `predictions.jsonl`."""

import json
from typing import Any

from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import Draft
from epistemic.discipline.entry_lookup import entry_named, refuse_unparsed
from epistemic.discipline.field_validation import check_citations, check_clauses
from epistemic.model.ara_files import File
from epistemic.model.changeset import Changeset, PutBytes
from epistemic.model.diagnostics import EpistemicError


def predict(draft: Draft, operation: op.Predict) -> Changeset:
    fields = operation.model_dump(exclude_none=True)
    check_clauses(fields)
    check_citations(draft.view, operation.basis)
    prediction = draft.new("prediction", None, fields)
    _append(draft, prediction.file, {"id": prediction.id, "timestamp": draft.turn.timestamp} | fields)
    draft.event("prediction", prediction, "direct")
    return draft.done(prediction.id)


def settle(draft: Draft, operation: op.Settle) -> Changeset:
    prediction = entry_named(draft.view, operation.id, "prediction")
    if prediction.status != "open":
        message = f"{prediction.id} is {prediction.status} already, and that is final."
        raise EpistemicError("final-status", message, "Make a new prediction.")
    verdict = {
        "outcome": operation.outcome,
        "because": ", ".join(draft.grounds),
        "provenance": draft.provenance,
    } | ({"explanation": draft.reason} if draft.reason else {})
    _append(draft, prediction.file, {"id": prediction.id, "timestamp": draft.turn.timestamp} | verdict)
    draft.event("settlement", prediction, "direct")
    return draft.done(prediction.id)


def _append(draft: Draft, path: str, record: dict[str, Any]) -> None:
    refuse_unparsed(draft.view, path)
    held = (draft.view.file(path) or File(path, b"")).data
    end = b"\r\n" if b"\r\n" in held else b"\n"
    line = json.dumps(record, ensure_ascii=False).translate(
        {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    )
    gap = end if held and not held.endswith(b"\n") else b""
    draft.changes.edits.append(PutBytes(path, held + gap + line.encode() + end))
