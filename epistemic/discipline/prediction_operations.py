"""The `predict` and `settle` operations. Each adds a line to `predictions.jsonl`."""

import json
from typing import Any

from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import ChangesetBuilder
from epistemic.discipline.entry_lookup import entry_named, refuse_unparsed
from epistemic.discipline.field_validation import check_citations, check_clauses
from epistemic.model.ara_files import File
from epistemic.model.changeset import Changeset, PutBytes
from epistemic.model.diagnostics import EpistemicError


def predict(builder: ChangesetBuilder, operation: op.Predict) -> Changeset:
    fields = operation.model_dump(exclude_none=True)
    check_clauses(fields)
    check_citations(builder.view, operation.basis)
    prediction = builder.new_entry("prediction", None, fields)
    _append(builder, prediction.file, {"id": prediction.id, "timestamp": builder.turn.timestamp} | fields)
    builder.note_event("prediction", prediction, "direct")
    return builder.finish(prediction.id)


def settle(builder: ChangesetBuilder, operation: op.Settle) -> Changeset:
    prediction = entry_named(builder.view, operation.id, "prediction")
    if prediction.status != "open":
        message = f"{prediction.id} is {prediction.status} already, and that is final."
        raise EpistemicError("final-status", message, "Make a new prediction.")
    verdict = {
        "outcome": operation.outcome,
        "because": ", ".join(builder.because_ids),
        "provenance": builder.provenance,
    } | ({"explanation": builder.reason} if builder.reason else {})
    _append(builder, prediction.file, {"id": prediction.id, "timestamp": builder.turn.timestamp} | verdict)
    builder.note_event("settlement", prediction, "direct")
    return builder.finish(prediction.id)


def _append(builder: ChangesetBuilder, path: str, record: dict[str, Any]) -> None:
    refuse_unparsed(builder.view, path)
    held = (builder.view.file(path) or File(path, b"")).data
    end = b"\r\n" if b"\r\n" in held else b"\n"
    line = json.dumps(record, ensure_ascii=False).translate(
        {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    )
    gap = end if held and not held.endswith(b"\n") else b""
    builder.changes.edits.append(PutBytes(path, held + gap + line.encode() + end))
