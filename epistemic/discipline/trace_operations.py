"""The operations that add to the trace, the staged observations and the evidence."""

import re
from typing import Any

from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import ChangesetBuilder
from epistemic.discipline.contradiction_recording import contested_by
from epistemic.discipline.entry_lookup import entry_named, head_named
from epistemic.discipline.field_validation import trace_fields
from epistemic.model.ara_files import MAX_FILE_BYTES, REGULAR_MODES
from epistemic.model.changeset import AddToLog, Changeset, PutBytes, SetFields
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.entities import Entry
from epistemic.model.fields import column_value
from epistemic.model.kinds import TASTE_LOG, Trait, kinds_with
from epistemic.model.status import NODE_STATUSES
from epistemic.model.text import one_line
from epistemic.query.foresight.project_state import last_threads
from epistemic.store.view import View
from epistemic.store.where import Where

REASONING_LOG = "trace/pm_reasoning_log.yaml"
_ATTACHABLE = re.compile(r"(evidence|src)(/(?!\.)[^/\\\x00-\x1f\ud800-\udfff]{1,200}){1,20}")


def log(builder: ChangesetBuilder, operation: op.Log) -> Changeset:
    fields = _with_because_ids(builder, trace_fields(builder.view, operation.entry_fields), "evidence")
    node_type = column_value("type", operation.type) or "note"
    if node_type.removesuffix("s") in (*kinds_with(Trait.GRADED), "observation"):
        hint = "Stage it with `observe`, and `crystallize` it at closure."
        raise EpistemicError("not-a-fact", "an interpretation does not go straight to the trace.", hint)
    if (status := fields.get("status", "open")) not in NODE_STATUSES:
        choices = did_you_mean(str(status), NODE_STATUSES, f"A node is {', '.join(NODE_STATUSES)}.")
        raise EpistemicError("unknown-status", f"`{status}` is no status of a node.", choices)
    return builder.finish(builder.log(node_type, operation.title, fields).id)


def observe(builder: ChangesetBuilder, operation: op.Observe) -> Changeset:
    fields = _with_because_ids(builder, trace_fields(builder.view, operation.entry_fields), "bound_to")
    if "content" in fields:
        raise EpistemicError("invalid-operation", "`content` is given twice.")
    return builder.finish(builder.add(new_observation(builder, operation.content, fields), "staged").id)


def _with_because_ids(builder: ChangesetBuilder, fields: dict[str, Any], name: str) -> dict[str, Any]:
    """The fields, with the ids that `because` names added to the field of this name."""
    if not builder.because:
        return fields
    held = fields.get(name) or []
    listed = held if isinstance(held, list) else [held]
    return fields | {name: listed + [id for id in builder.because_ids if id not in listed]}


def new_observation(builder: ChangesetBuilder, content: str, fields: dict[str, object]) -> Entry:
    stamp = {"timestamp": builder.turn.timestamp, "provenance": builder.provenance, "content": content}
    defaults: dict[str, object] = {"potential_type": "unknown", "bound_to": []}
    return builder.new_entry(
        "observation", None, stamp | defaults | fields | {"promoted": False, "stale": False}
    )


def handoff(builder: ChangesetBuilder, operation: op.Handoff) -> Changeset:
    title = operation.title or f"Handoff of {builder.turn.timestamp.replace('T', ' ')}"
    fields = operation.model_dump(include={"hypothesis", "next_tries", "ruled_out"})
    return builder.finish(builder.log("handoff", title, fields).id)


def close(builder: ChangesetBuilder, operation: op.Close) -> Changeset:
    if operation.thread and not operation.id:
        builder.note("threads_closed", thread := _open_thread(builder, operation.thread))
        if why := "; ".join(filter(None, (builder.reason, ", ".join(builder.because_ids)))):
            _log_reasoning(builder, f"Closed “{thread}”: {why}")
        return builder.finish(builder.turn.session)
    if operation.thread or not operation.id:
        raise EpistemicError(
            "invalid-operation", "`close` needs `id` or `thread`, and not both.", op.Close.__doc__
        )
    node = entry_named(builder.view, operation.id, "node")
    if node.status == "resolved":
        builder.warn("no-change", f"{node.id} is already resolved.", node)
    elif contested_by(builder.view, node):
        raise EpistemicError(
            "open-contradiction", f"{node.id} records a contradiction.", "Settle it with `resolve`."
        )
    else:
        resolve_node(builder, node, ", ".join(builder.because_ids) or None)
        if builder.reason:
            _log_reasoning(builder, f"Closed {node.id}: {builder.reason}")
    return builder.finish(node.id)


def resolve_node(builder: ChangesetBuilder, node: Entry, by: str | None) -> None:
    builder.changes.edits.append(
        SetFields(node, {"status": "resolved"} | ({"resolved_by": by} if by else {}))
    )
    builder.note_event("closure", node, "direct")


def _open_thread(builder: ChangesetBuilder, words: str) -> str:
    """The whole text of the one open thread that holds these words."""
    threads = last_threads(builder.view)
    still_open = list(dict.fromkeys(threads.open)) if threads else []
    wanted = words.casefold().split()
    found = [thread for thread in still_open if thread.casefold().split() == wanted]
    found = found or [thread for thread in still_open if " ".join(wanted) in one_line(thread.casefold())]
    if not found:
        raise EpistemicError(
            "unknown-thread", f"no open thread holds “{words}”.", did_you_mean(words, still_open)
        )
    if len(found) > 1:
        hint = "Give more of one: " + "; ".join(thread[:80] for thread in found[:4])
        raise EpistemicError("unknown-thread", f"{len(found)} open threads hold “{words}”.", hint)
    return found[0]


def defer(builder: ChangesetBuilder, operation: op.Defer) -> Changeset:
    observation = staged_observation(builder, operation.observation)
    _log_reasoning(builder, f"{observation.id} stays staged: {operation.reason}")
    builder.note_event("deferral", observation, "staged")
    return builder.finish(observation.id)


def _log_reasoning(builder: ChangesetBuilder, note: str) -> None:
    builder.changes.edits.append(
        AddToLog(REASONING_LOG, "entries", {"turn": builder.turn.label, "notes": [note]})
    )


def staged_observation(builder: ChangesetBuilder, id: str) -> Entry:
    observation = entry_named(builder.view, id, "observation")
    if observation.status == "promoted":
        became = observation.promoted_to or "an entry"
        message = f"{id} has crystallized already, into {became}."
        raise EpistemicError("already-promoted", message, "Revise that, or stage a new observation.")
    return observation


def session(builder: ChangesetBuilder, operation: op.Session) -> Changeset:
    if not (operation.summary or operation.actions or operation.threads):
        raise EpistemicError("invalid-operation", "`session` needs `summary`, `actions` or `threads`.")
    if operation.summary:
        builder.note("summary", operation.summary)
    for action in operation.actions:
        builder.note(
            "ai_actions", {"turn": builder.turn.number, "action": action, "provenance": builder.provenance}
        )
    for thread in operation.threads:
        builder.note("open_threads", thread)
    return builder.finish(builder.turn.session)


def taste(builder: ChangesetBuilder, operation: op.Taste) -> Changeset:
    if operation.provenance not in op.PERSONS_PROVENANCES:
        raise EpistemicError(
            "not-a-person", "taste is a person's reaction.", "Stage your own view with `observe`."
        )
    head = head_named(builder.view, operation.id, code="unknown-id")
    entry = builder.view.entry(head.serial)
    item = {
        "id": _next_taste_id(builder.view),
        "turn": builder.turn.label,
        "timestamp": builder.turn.timestamp,
        "target": entry.id,
        "tag": operation.tag,
        "object": operation.object,
        "comment": operation.text,
    }
    builder.changes.edits.append(AddToLog(TASTE_LOG, "entries", item | {"provenance": operation.provenance}))
    builder.note_event("taste", entry, "direct")
    if entry.is_revisable:
        builder.signal = "verbal-declaration"
        remarks = filter(None, (entry.taste, f"- {builder.turn.day}: {operation.text}"))
        builder.change(entry, {"taste": "\n".join(remarks)}, "taste")
    return builder.finish(entry.id)


def _next_taste_id(view: View) -> str:
    ids: list[str] = view.column("id", Where(file=TASTE_LOG))
    numbers = (int(found[1]) for id in ids if (found := re.search(r"#T(\d{1,9})$", id)))
    return f"T{max(numbers, default=0) + 1:02}"


def attach(builder: ChangesetBuilder, operation: op.Attach) -> Changeset:
    path = operation.path
    if not _ATTACHABLE.fullmatch(path):
        raise EpistemicError("unsafe-path", f"{path!r} is not a plain path under evidence/ or src/.")
    held = builder.view.file(path)
    if (held and held.mode not in REGULAR_MODES) or builder.view.paths_from(f"{path}/"):
        raise EpistemicError("unsafe-path", f"{path} is taken by a folder or a link.", "Choose another name.")
    data = held.data + operation.text if held and operation.append else operation.text
    if len(data) > MAX_FILE_BYTES:
        raise EpistemicError("past-limit", f"{path} would pass the limit of {MAX_FILE_BYTES // 2**20} MiB.")
    if held and path.startswith("evidence/") and not operation.append and data != held.data:
        raise EpistemicError(
            "append-only", f"{path} holds other evidence, which stays.", "Choose another name."
        )
    if not held or data != held.data:
        builder.changes.edits.append(PutBytes(path, data))
    return builder.finish(path)
