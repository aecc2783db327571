"""The `crystallize` and `add` operations, which turn an observation into a belief or a dead end."""

from dataclasses import replace
from typing import Any

from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import ChangesetBuilder
from epistemic.discipline.entry_lookup import kind_named
from epistemic.discipline.field_validation import logic_fields, trace_fields
from epistemic.discipline.revise import log_refutation
from epistemic.discipline.status_transitions import check_provenance, known_status
from epistemic.discipline.trace_operations import new_observation, staged_observation
from epistemic.model.changeset import Changeset, SetFields
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry, implied_title
from epistemic.model.fields import field_name
from epistemic.model.kinds import LinkType, kind_of
from epistemic.model.status import PROVENANCES
from epistemic.model.text import joined_with

_PARTS_OF_A_CLAIM = {
    "statement": "what it asserts",
    "conditions": "where it holds",
    "falsification": "what would disprove it",
}


def crystallize(builder: ChangesetBuilder, operation: op.Crystallize) -> Changeset:
    observation = staged_observation(builder, operation.observation)
    kind = operation.kind or _potential_kind(builder, observation)
    made = _promote(builder, operation, observation, kind, operation.title)
    builder.changes.edits.append(SetFields(observation, _promotion(made, operation.signal)))
    return builder.finish(made.id)


def _potential_kind(builder: ChangesetBuilder, observation: Entry) -> str:
    """The observation's `potential_type` if that names a kind, and otherwise claim."""
    potential = observation.potential_type or "claim"
    try:
        return potential if field_name(potential) == "dead_end" else kind_named(builder.view, potential)
    except EpistemicError:
        return "claim"


def add(builder: ChangesetBuilder, operation: op.Add) -> Changeset:
    nodes = [head.id for head in builder.because if head.kind == "node"]
    observation = new_observation(
        builder, operation.title, {"potential_type": operation.kind, "bound_to": nodes}
    )
    made = _promote(builder, operation, observation, operation.kind, operation.title)
    promoted = observation.fields | _promotion(made, operation.signal)
    builder.add(replace(observation, fields=promoted), "staged")
    return builder.finish(made.id)


def check_claim_is_complete(fields: dict[str, Any]) -> None:
    if lacking := [name for name in _PARTS_OF_A_CLAIM if not (fields.get(name) or "").strip()]:
        message = f"a claim needs {joined_with([f'`{name}`' for name in lacking], 'and')}."
        hint = f"Say {joined_with([_PARTS_OF_A_CLAIM[name] for name in lacking], 'and')}."
        raise EpistemicError("incomplete-claim", message, hint)


def _promotion(made: Entry, signal: str) -> dict[str, Any]:
    return {"promoted": True, "promoted_to": f"{made.file}:{made.id}", "crystallized_via": signal}


def _promote(
    builder: ChangesetBuilder, operation: op.WithFields, observation: Entry, kind: str, title: str | None
) -> Entry:
    content = observation.content or observation.title
    bound = [id for id in observation.names(LinkType.BOUND_TO) if builder.view.find(id)]
    behind = list(dict.fromkeys([*builder.because_ids, *bound]))
    provenance = _provenance(builder, operation, observation)
    if field_name(kind) in ("dead_end", "dead_ends"):
        fields = {"hypothesis": content, "evidence": behind} | trace_fields(
            builder.view, operation.entry_fields
        )
        return builder.log("dead_end", title or observation.title, fields | {"provenance": provenance})
    kind = kind_named(builder.view, kind)
    fields = logic_fields(builder.view, operation.entry_fields)
    if "provenance" in fields:
        raise EpistemicError(
            "invalid-operation", "`provenance` is no field to set here.", "Give it beside `op`."
        )
    body = fields.pop("body", None) or ""
    title = fields.pop("title", None) or title or implied_title(fields) or observation.title
    defaults: dict[str, Any]
    if kind == "claim":
        check_claim_is_complete(fields)
        _check_first_status(builder, known_status(kind, fields.get("status") or "hypothesis"))
        defaults = {
            "status": "hypothesis",
            "proof": f"[{', '.join(behind or [observation.id])}]",
            "depends_on": [],
        }
    elif statuses := kind_of(kind).statuses:
        known_status(kind, fields.get("status") or statuses[0])
        defaults = {"status": statuses[0], "rationale": None if fields.get("statement") else content}
    else:
        defaults, body = {}, body or ("" if fields else content)
    made = builder.new_entry(kind, title, defaults | fields | {"provenance": provenance}, body.strip())
    builder.add_belief(made, "crystallized")
    if made.status == "refuted":
        log_refutation(builder, made, None)
    return made


def _provenance(builder: ChangesetBuilder, operation: op.Operation, observation: Entry) -> str:
    """The observation's provenance, unless the operation gives one or a person affirms it."""
    held = observation.provenance if observation.provenance in PROVENANCES else "ai-suggested"
    if "provenance" in operation.model_fields_set:
        check_provenance(builder, held, operation.provenance)
        return operation.provenance
    return "user-revised" if builder.signal == "verbal-affirmation" and held != "user" else str(held)


def _check_first_status(builder: ChangesetBuilder, status: str) -> None:
    if status == "hypothesis":
        return
    if status not in ("supported", "refuted"):
        message = f"a claim starts as hypothesis, supported or refuted, and not as {status}."
        raise EpistemicError("status-step", message, "Crystallize it as a hypothesis, then revise it.")
    shown = ("experiment", "dead_end") if status == "refuted" else ("experiment",)
    if not any(head.kind == "node" and head.type in shown for head in builder.because):
        hint = "Name the logged experiment that shows it in `because`, or leave the status out."
        raise EpistemicError("no-evidence", f"a claim starts as {status} only on an experiment.", hint)
