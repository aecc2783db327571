"""From an observation to a belief, at closure."""

from typing import Any

from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import Draft
from epistemic.discipline.entry_lookup import kind_named
from epistemic.discipline.field_validation import logic_fields, trace_fields
from epistemic.discipline.revise import log_refutation
from epistemic.discipline.status_transitions import check_provenance, known_status
from epistemic.discipline.trace_operations import new_observation, staged_observation
from epistemic.model.changeset import Changeset, SetFields
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry, implied_title
from epistemic.model.fields import as_text, field_name
from epistemic.model.status import PROVENANCES
from epistemic.model.vocabulary import LinkType

_PARTS_OF_A_CLAIM = {
    "statement": "what it asserts",
    "conditions": "where it holds",
    "falsification": "what would disprove it",
}


def crystallize(draft: Draft, operation: op.Crystallize) -> Changeset:
    observation = staged_observation(draft, operation.observation)
    kind = operation.kind or _potential_kind(draft, observation)
    made = _promote(draft, operation, observation, kind, operation.title)
    draft.changes.edits.append(SetFields(observation, _promotion(made, operation.signal)))
    return draft.done(made.id)


def _potential_kind(draft: Draft, observation: Entry) -> str:
    """What it was staged as, if that is a kind."""
    potential = as_text(observation.fields.get("potential_type")) or "claim"
    try:
        return potential if field_name(potential) == "dead_end" else kind_named(draft.view, potential)
    except EpistemicError:
        return "claim"


def add(draft: Draft, operation: op.Add) -> Changeset:
    nodes = [head.id for head in draft.because if head.kind == "node"]
    observation = new_observation(
        draft, operation.title, {"potential_type": operation.kind, "bound_to": nodes}
    )
    made = _promote(draft, operation, observation, operation.kind, operation.title)
    promoted = observation.fields | _promotion(made, operation.signal)
    draft.add(observation.model_copy(update={"fields": promoted}), "staged")
    return draft.done(made.id)


def check_whole_claim(fields: dict[str, Any]) -> None:
    if lacking := [name for name in _PARTS_OF_A_CLAIM if not (fields.get(name) or "").strip()]:
        message = f"a claim needs {_in_a_row([f'`{name}`' for name in lacking])}."
        hint = f"Say {_in_a_row([_PARTS_OF_A_CLAIM[name] for name in lacking])}."
        raise EpistemicError("incomplete-claim", message, hint)


def _in_a_row(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _promotion(made: Entry, signal: str) -> dict[str, Any]:
    return {"promoted": True, "promoted_to": f"{made.file}:{made.id}", "crystallized_via": signal}


def _promote(
    draft: Draft, operation: op.WithFields, observation: Entry, kind: str, title: str | None
) -> Entry:
    content = as_text(observation.fields.get("content")) or observation.title
    bound = [id for id in observation.names(LinkType.BOUND_TO) if draft.view.find(id)]
    behind = list(dict.fromkeys([*draft.grounds, *bound]))
    provenance = _provenance(draft, operation, observation)
    if field_name(kind) in ("dead_end", "dead_ends"):
        fields = {"hypothesis": content, "evidence": behind} | trace_fields(
            draft.view, operation.entry_fields
        )
        return draft.log("dead_end", title or observation.title, fields | {"provenance": provenance})
    kind = kind_named(draft.view, kind)
    fields = logic_fields(draft.view, operation.entry_fields)
    if "provenance" in fields:
        raise EpistemicError(
            "invalid-operation", "`provenance` is no field to set here.", "Give it beside `op`."
        )
    body = fields.pop("body", None) or ""
    title = fields.pop("title", None) or title or implied_title(fields) or observation.title
    defaults: dict[str, Any]
    if kind == "claim":
        check_whole_claim(fields)
        _check_first_status(draft, known_status(kind, fields.get("status") or "hypothesis"))
        defaults = {
            "status": "hypothesis",
            "proof": f"[{', '.join(behind or [observation.id])}]",
            "depends_on": [],
        }
    elif kind == "heuristic":
        known_status(kind, fields.get("status") or "active")
        defaults = {"status": "active", "rationale": None if fields.get("statement") else content}
    else:
        defaults, body = {}, body or ("" if fields else content)
    made = draft.new(kind, title, defaults | fields | {"provenance": provenance}, body.strip())
    draft.believe(made, "crystallized")
    if made.status == "refuted":
        log_refutation(draft, made, None)
    return made


def _provenance(draft: Draft, operation: op.Operation, observation: Entry) -> str:
    """The observation's, unless the operation gives its own or a person affirms it."""
    held = observation.provenance if observation.provenance in PROVENANCES else "ai-suggested"
    if "provenance" in operation.model_fields_set:
        check_provenance(draft, held, operation.provenance)
        return operation.provenance
    return "user-revised" if draft.signal == "verbal-affirmation" and held != "user" else str(held)


def _check_first_status(draft: Draft, status: str) -> None:
    if status == "hypothesis":
        return
    if status not in ("supported", "refuted"):
        message = f"a claim starts as hypothesis, supported or refuted, and not as {status}."
        raise EpistemicError("status-step", message, "Crystallize it as a hypothesis, then revise it.")
    shown = ("experiment", "dead_end") if status == "refuted" else ("experiment",)
    if not any(head.kind == "node" and head.type in shown for head in draft.because):
        hint = "Name the logged experiment that shows it in `because`, or leave the status out."
        raise EpistemicError("no-evidence", f"a claim starts as {status} only on an experiment.", hint)
