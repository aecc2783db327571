"""Programs and histories in an ARA. A program lies under src/, and each claim that it encodes names it
in its `Code ref`. A history lies under evidence/. All is written through operations."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from epistemic.model.ara_files import REGULAR_MODES
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.entities import Entry
from epistemic.store.view import View
from epistemic.store.where import Where
from epistemic.workspace.batch_recording import record
from epistemic.workspace.workspace import Workspace
from epistemic.world.backtesting import Backtest
from epistemic.world.history import History, history_in
from epistemic.world.program import Json, Program, source_of

Operation = dict[str, Json]


class HasWorkspace(Protocol):
    """A `Store`."""

    @property
    def workspace(self) -> Workspace: ...


class SavedProgram(NamedTuple):
    path: str
    encodes: list[str]


def keep(
    store: HasWorkspace, program: Program, *, encodes: Sequence[str] = (), backtest: Backtest | None = None
) -> SavedProgram:
    """Puts the program in the ARA, in place of any of its name. `encodes`, if given, replaces its links.

    The result of a `backtest` of it is noted for the brief, and is no evidence on its claims.
    """
    kept = []

    def operations(view: View) -> list[Operation]:
        batch, claims = save_operations(view, program, encodes, replace=True)
        if batch and backtest:
            batch[0]["fields"] |= program_fields(program_path(view, program), program, backtest)
        kept.append(SavedProgram(program_path(view, program), [claim.id for claim in claims]))
        return batch

    write(store, operations)
    return kept[-1]


def write(store: HasWorkspace, operations: Callable[[View], list[Operation]]) -> list[str]:
    """Gives the ids of the entries that the batch made or challenged."""
    batch: list[Operation] = []

    def remembered(view: View) -> list[Operation]:
        batch[:] = operations(view)
        return batch

    ids = record(store.workspace, remembered, as_person=False).ids
    return [id for id, done in zip(ids, batch, strict=True) if id and done["op"] not in ("attach", "revise")]


# Programs


def kept_program(store: HasWorkspace, path: str, *, trusted: bool = False) -> Program:
    """The program at this path within the ARA."""
    return Program(path, source_of(path, _stored_bytes(store, path)), trusted)


def program_path(view: View, program: Program) -> str:
    return _path_in_ara(view, program.file, "src")


def program_fields(path: str, program: Program, backtest: Backtest | None) -> dict[str, Json]:
    """Node fields from which the brief names the current program, and says how its backtest stands."""
    fields = {"world_program": path, "program_sha256": program.sha256}
    if backtest:
        history = os.path.basename(backtest.history.file)
        result = f"predicts {backtest.matched:,} of {backtest.total:,} transitions of {history}"
        first = backtest.first_mismatch
        fields["backtest"] = f"{result}, and first fails at line {first.line}" if first else result
    return fields


def is_saved(view: View, program: Program) -> bool:
    """Whether the ARA holds this very program under src/."""
    held = view.file(path := program_path(view, program))
    return held is not None and source_of(path, held.data) == program.source


def save_operations(
    view: View, program: Program, encodes: Sequence[str], *, replace: bool = False
) -> tuple[list[Operation], list[Entry]]:
    """The operations that save and link this program, and its claims. They must come first in a batch."""
    path = program_path(view, program)
    held = view.file(path)
    changed = not is_saved(view, program)
    if changed and held and not (replace or encodes):
        hint = "Replace it with `world keep`, or give this program another name."
        raise EpistemicError("program-differs", f"the ARA holds another program as {path}.", hint)
    linked = {entry.id: entry for entry in with_field(view, "code_ref") if _encoded_by(entry, path)}
    claims = {entry.id: entry for entry in beliefs(view, encodes)} or linked
    relinked = [entry for id, entry in (linked | claims).items() if (id in linked) != (id in claims)]
    if not changed and not relinked:
        return [], list(claims.values())
    decision = {
        "op": "log",
        "type": "decision",
        "title": f"{'Revise' if held else 'Keep'} the program {program.name}",
        "choice": f"{path} encodes {', '.join(claims) or 'no claim yet'}.",
        "status": "resolved",
        "provenance": "ai-executed",
        "fields": {"code_ref": path, "program_sha256": program.sha256},
    }
    batch: list[Operation] = [decision]
    if changed:
        batch.append({"op": "attach", "path": path, "text": program.source})
    for entry in relinked:
        written = entry.code_ref or ""
        others = re.sub(rf"[,; ]*[\[`]*[\w./-]*{re.escape(path)}[\]`]*", "", written).strip(",; ")
        refs = ", ".join(filter(None, [others, path if entry.id in claims else ""]))
        change = {"set": {"code_ref": refs or None}, "signal": "artifact-commitment", "because": "$1"}
        batch.append({"op": "revise", "id": entry.id, **change})
    return batch, list(claims.values())


def beliefs(view: View, ids: Sequence[str]) -> list[Entry]:
    found = []
    for id in ids:
        heads = [head for head in view.find(id) if head.file.lower().startswith("logic/")]
        if len(heads) > 1:
            raise EpistemicError("duplicate-id", f"{id} names {len(heads)} entries.", "Give one a new id.")
        if not heads:
            hint = did_you_mean(id, view.column("id", Where("claim")))
            raise EpistemicError("unknown-id", f"there is no claim {id} in {view.only_ara()}.", hint)
        found.append(heads[0].serial)
    return view.entries(list(dict.fromkeys(found)))


def known_ids(store: HasWorkspace, ids: Sequence[str]) -> list[str]:
    with store.workspace.reading() as view:
        return [entry.id for entry in beliefs(view, ids)]


def _encoded_by(entry: Entry, path: str) -> bool:
    """Recipes are left out: a recipe names the program that found it, but the program does not encode it."""
    return entry.file.lower().startswith("logic/") and entry.kind != "recipe" and path in entry.code_files


# Histories


def kept_history(store: HasWorkspace, path: str) -> History:
    return history_in(path, _stored_bytes(store, path))


def appender_for(store: HasWorkspace, file: str) -> Callable[[bytes], object] | None:
    """A function that appends to this file through an operation, or None if it is outside the ARA."""
    with store.workspace.reading() as view:
        path = _relative_to_ara(view, file)
    if path is None:
        return None
    if not path.startswith("evidence/"):
        raise EpistemicError("usage", f"{file} is in the ARA.", "There, a history lies under evidence/.")
    return lambda data: write(store, lambda view: [_attach(path, data, append=True)])


def history_operations(view: View, history: History) -> tuple[list[Operation], str]:
    """The operations that copy this history into the ARA, and its path there."""
    check_not_truncated(view, history)
    path = _history_path(view, history)
    held = view.file(path)
    if held is None or (history.data.startswith(held.data) and held.data != history.data):
        return [_attach(path, history.data[len(held.data) if held else 0 :], append=bool(held))], path
    return ([], path) if held.data.startswith(history.data) else snapshot(path, history.data)


def snapshot(name: str, data: bytes) -> tuple[list[Operation], str]:
    """A copy of a file, with its hash in its name so that it never overwrites another."""
    stem, suffix = os.path.splitext(_safe_name(name))
    path = f"evidence/world/{stem}-{hashlib.sha256(data).hexdigest()[:8]}{suffix}"
    return [_attach(path, data)], path


def history_seal_fields(view: View, history: History) -> dict[str, Json]:
    """Node fields that hold the history's last hash. The chain alone can't show that rows were cut off."""
    if not history.rows[-1].chain:
        return {}
    return {"history": _history_path(view, history), "history_head": history.head}


def check_not_truncated(view: View, history: History) -> None:
    path, seals = _history_path(view, history), {row.chain for row in history.rows}
    for node in with_field(view, "history_head"):
        if node.history == path and node.history_head not in seals:
            message = f"this history no longer holds the rows that {node.id} recorded."
            hint = f"Restore it, from {path} or from version control. A new history needs a new file name."
            raise EpistemicError("history-rewritten", message, hint, file=history.file)


def _history_path(view: View, history: History) -> str:
    """A packed history is stored unpacked."""
    return _path_in_ara(view, history.file, "evidence").removesuffix(".gz")


def _attach(path: str, data: bytes, *, append: bool = False) -> Operation:
    return {"op": "attach", "path": path, "data": data, "append": append}


def _stored_bytes(store: HasWorkspace, path: str) -> bytes:
    with store.workspace.reading() as view:
        file = view.file(path)
    if file is None or file.mode not in REGULAR_MODES:
        raise EpistemicError("io-error", "there is no such file, here or in the ARA.", file=path)
    return file.data


def _path_in_ara(view: View, file: str, top: str) -> str:
    """Where a file belongs in the ARA: where it is, if that is under `top`."""
    path = _relative_to_ara(view, file) or (file if view.mode_of(file) else "")
    return path if path.startswith(f"{top}/") else f"{top}/world/{_safe_name(file)}"


def _relative_to_ara(view: View, file: str) -> str | None:
    real = os.path.realpath(file)
    if view.folder and real.startswith(view.folder + os.sep):
        return os.path.relpath(real, view.folder).replace(os.sep, "/")
    return None


def _safe_name(file: str) -> str:
    return re.sub(r"[^\w.-]", "_", os.path.basename(file))


def with_field(view: View, name: str) -> list[Entry]:
    return view.entries_where(Where(has=(name,)))
