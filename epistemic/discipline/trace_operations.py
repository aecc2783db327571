"""Operations that only add to the journey."""

import re
from typing import Any

from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import Draft
from epistemic.discipline.contradiction_recording import contested_by
from epistemic.discipline.entry_lookup import entry_named, head_named, is_belief
from epistemic.discipline.field_validation import trace_fields
from epistemic.model.ara_files import MAX_FILE_BYTES, Mode
from epistemic.model.changeset import AddToLog, Changeset, PutBytes, SetFields
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.entities import Entry, column_value
from epistemic.model.fields import as_text
from epistemic.model.status import NODE_STATUSES
from epistemic.query.foresight.project_state import last_threads

REASONING_LOG = "trace/pm_reasoning_log.yaml"
TASTE_LOG = "trace/taste_log.yaml"
_ATTACHABLE = re.compile(r"(evidence|src)(/(?!\.)[^/\\\x00-\x1f\ud800-\udfff]{1,200}){1,20}")


def log(draft: Draft, operation: op.Log) -> Changeset:
    fields = _with_grounds(draft, trace_fields(draft.view, operation.entry_fields), "evidence")
    node_type = column_value("type", operation.type) or "note"
    if node_type.removesuffix("s") in ("claim", "heuristic", "observation"):
        hint = "Stage it with `observe`, and `crystallize` it at closure."
        raise EpistemicError("not-a-fact", "an interpretation does not go straight to the trace.", hint)
    if (status := fields.get("status", "open")) not in NODE_STATUSES:
        choices = did_you_mean(str(status), NODE_STATUSES, f"A node is {', '.join(NODE_STATUSES)}.")
        raise EpistemicError("unknown-status", f"`{status}` is no status of a node.", choices)
    return draft.done(draft.log(node_type, operation.title, fields).id)


def observe(draft: Draft, operation: op.Observe) -> Changeset:
    fields = _with_grounds(draft, trace_fields(draft.view, operation.entry_fields), "bound_to")
    if "content" in fields:
        raise EpistemicError("invalid-operation", "`content` is given twice.")
    return draft.done(draft.add(new_observation(draft, operation.content, fields), "staged").id)


def _with_grounds(draft: Draft, fields: dict[str, Any], name: str) -> dict[str, Any]:
    """What `because` names joins the field that links to it."""
    if not draft.because:
        return fields
    held = fields.get(name) or []
    listed = held if isinstance(held, list) else [held]
    return fields | {name: listed + [id for id in draft.grounds if id not in listed]}


def new_observation(draft: Draft, content: str, fields: dict[str, object]) -> Entry:
    stamp = {"timestamp": draft.turn.timestamp, "provenance": draft.provenance, "content": content}
    defaults: dict[str, object] = {"potential_type": "unknown", "bound_to": []}
    return draft.new("observation", None, stamp | defaults | fields | {"promoted": False, "stale": False})


def handoff(draft: Draft, operation: op.Handoff) -> Changeset:
    title = operation.title or f"Handoff of {draft.turn.timestamp.replace('T', ' ')}"
    fields = operation.model_dump(include={"hypothesis", "next_tries", "ruled_out"})
    return draft.done(draft.log("handoff", title, fields).id)


def close(draft: Draft, operation: op.Close) -> Changeset:
    if operation.thread and not operation.id:
        draft.note("threads_closed", thread := _open_thread(draft, operation.thread))
        if why := "; ".join(filter(None, (draft.reason, ", ".join(draft.grounds)))):
            _log_reasoning(draft, f"Closed “{thread}”: {why}")
        return draft.done(draft.turn.session)
    if operation.thread or not operation.id:
        raise EpistemicError(
            "invalid-operation", "`close` needs `id` or `thread`, and not both.", op.Close.__doc__
        )
    node = entry_named(draft.view, operation.id, "node")
    if node.status == "resolved":
        draft.warn("no-change", f"{node.id} is already resolved.", node)
    elif contested_by(draft.view, node):
        raise EpistemicError(
            "open-contradiction", f"{node.id} records a contradiction.", "Settle it with `resolve`."
        )
    else:
        resolve_node(draft, node, ", ".join(draft.grounds) or None)
        if draft.reason:
            _log_reasoning(draft, f"Closed {node.id}: {draft.reason}")
    return draft.done(node.id)


def resolve_node(draft: Draft, node: Entry, by: str | None) -> None:
    draft.changes.edits.append(SetFields(node, {"status": "resolved"} | ({"resolved_by": by} if by else {})))
    draft.event("closure", node, "direct")


def _open_thread(draft: Draft, words: str) -> str:
    """The whole text of the one open thread that holds these words."""
    threads = last_threads(draft.view)
    still_open = list(dict.fromkeys(threads.open)) if threads else []
    wanted = words.casefold().split()
    found = [thread for thread in still_open if thread.casefold().split() == wanted]
    found = found or [
        thread for thread in still_open if " ".join(wanted) in " ".join(thread.casefold().split())
    ]
    if not found:
        raise EpistemicError(
            "unknown-thread", f"no open thread holds “{words}”.", did_you_mean(words, still_open)
        )
    if len(found) > 1:
        hint = "Give more of one: " + "; ".join(thread[:80] for thread in found[:4])
        raise EpistemicError("unknown-thread", f"{len(found)} open threads hold “{words}”.", hint)
    return found[0]


def defer(draft: Draft, operation: op.Defer) -> Changeset:
    observation = staged_observation(draft, operation.observation)
    _log_reasoning(draft, f"{observation.id} stays staged: {operation.reason}")
    draft.event("deferral", observation, "staged")
    return draft.done(observation.id)


def _log_reasoning(draft: Draft, note: str) -> None:
    draft.changes.edits.append(
        AddToLog(REASONING_LOG, "entries", {"turn": draft.turn.label, "notes": [note]})
    )


def staged_observation(draft: Draft, id: str) -> Entry:
    observation = entry_named(draft.view, id, "observation")
    if observation.status == "promoted":
        became = as_text(observation.fields.get("promoted_to")) or "an entry"
        message = f"{id} has crystallized already, into {became}."
        raise EpistemicError("already-promoted", message, "Revise that, or stage a new observation.")
    return observation


def session(draft: Draft, operation: op.Session) -> Changeset:
    if not (operation.summary or operation.actions or operation.threads):
        raise EpistemicError("invalid-operation", "`session` needs `summary`, `actions` or `threads`.")
    if operation.summary:
        draft.note("summary", operation.summary)
    for action in operation.actions:
        draft.note(
            "ai_actions", {"turn": draft.turn.number, "action": action, "provenance": draft.provenance}
        )
    for thread in operation.threads:
        draft.note("open_threads", thread)
    return draft.done(draft.turn.session)


def taste(draft: Draft, operation: op.Taste) -> Changeset:
    if operation.provenance not in op.PERSONS_PROVENANCES:
        raise EpistemicError(
            "not-a-person", "taste is a person's reaction.", "Stage your own view with `observe`."
        )
    head = head_named(draft.view, operation.id, code="unknown-id")
    entry = draft.view.entries([head.serial])[0]
    item = {
        "turn": draft.turn.label,
        "timestamp": draft.turn.timestamp,
        "target": entry.id,
        "comment": operation.text,
    }
    draft.changes.edits.append(AddToLog(TASTE_LOG, "entries", item | {"provenance": operation.provenance}))
    draft.event("taste", entry, "direct")
    if is_belief(entry):
        draft.signal = "verbal-declaration"
        remarks = filter(None, (as_text(entry.fields.get("taste")), f"- {draft.turn.day}: {operation.text}"))
        draft.change(entry, {"taste": "\n".join(remarks)}, "taste")
    return draft.done(entry.id)


def attach(draft: Draft, operation: op.Attach) -> Changeset:
    path = operation.path
    if not _ATTACHABLE.fullmatch(path):
        raise EpistemicError("unsafe-path", f"{path!r} is not a plain path under evidence/ or src/.")
    held = draft.view.file(path)
    if (held and held.mode not in (Mode.FILE, Mode.EXECUTABLE)) or draft.view.paths_from(f"{path}/"):
        raise EpistemicError("unsafe-path", f"{path} is taken by a folder or a link.", "Choose another name.")
    data = held.data + operation.text if held and operation.append else operation.text
    if len(data) > MAX_FILE_BYTES:
        raise EpistemicError("past-limit", f"{path} would pass the limit of {MAX_FILE_BYTES // 2**20} MiB.")
    if held and path.startswith("evidence/") and not operation.append and data != held.data:
        raise EpistemicError(
            "append-only", f"{path} holds other evidence, which stays.", "Choose another name."
        )
    if not held or data != held.data:
        draft.changes.edits.append(PutBytes(path, data))
    return draft.done(path)
