"""Reads the `.wandb` log that Weights & Biases keeps in each local run folder, online or offline."""

import json
import os
import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from google.protobuf.message import DecodeError

from epistemic.importers.evidence.trackers.protobuf_messages import message_classes
from epistemic.importers.evidence.trackers.runs import Run, flattened
from epistemic.model.diagnostics import EpistemicError

_NAMES = {"key": (1, "string"), "nested_key": (2, "string[]"), "value_json": (16, "string")}
_TYPED_VALUES = {
    "boolean": (4, "bool"),
    "integer": (5, "sint64"),
    "number": (6, "double"),
    "text": (7, "string"),
}
# From wandb_internal.proto.
_MESSAGES = message_classes({
    "Record": {"history": (2, "History"), "summary": (3, "Changes"), "config": (5, "Changes"),
               "run": (17, "Run"), "exit": (18, "Exit")},
    "Run": {"run_id": (1, "string"), "project": (3, "string"), "config": (4, "Changes"),
            "run_group": (6, "string"), "job_type": (7, "string"), "display_name": (8, "string")},
    "Exit": {"exit_code": (1, "int32"), "not_complete": (3, "bool")},
    "Changes": {"update": (1, "Item[]"), "remove": (2, "Item[]")},
    "Item": _NAMES,
    "History": {"item": (1, "HistoryItem[]"), "step": (2, "Step")},
    "HistoryItem": _NAMES | _TYPED_VALUES | {"json": (8, "string")},
    "Step": {"num": (1, "int64")},
})  # fmt: skip
# The file is a LevelDB log: blocks of chunks, each with a checksum, a length and its part in a record.
_FILE_HEADER = b":W&B\xe1\xbe\x00"
_BLOCK_BYTES = 32768
_CHUNK_HEADER = struct.Struct("<IHB")
_WHOLE_RECORD, _LAST_PART = 1, 4


def read_wandb(paths: Sequence[str], with_steps: bool) -> Iterator[Run]:
    """A run that was resumed has a folder for each start, and the same file name in each."""
    logs: dict[str, list[str]] = {}
    for path in sorted(paths, key=lambda path: (_start_of(path), path)):
        logs.setdefault(os.path.basename(path), []).append(path)
    for name, parts in logs.items():
        id = name.removeprefix("run-").removesuffix(".wandb")
        run = Run(id, id, {"state": "running", "run_id": id})
        for path in parts:
            try:
                for record in _records(path, run):
                    _apply(_MESSAGES["Record"].FromString(record), run, with_steps)
            except (DecodeError, ValueError, RecursionError):
                raise _damaged(path) from None
        yield run


def _start_of(path: str) -> str:
    """From a folder called `run-20260309_095800-ID` or `offline-run-…`."""
    return os.path.basename(os.path.dirname(path)).removeprefix("offline-")


def _apply(record: Any, run: Run, with_steps: bool) -> None:
    if record.HasField("history"):
        values = _metrics(record.history.item)
        step = int(values.pop("_step", record.history.step.num))
        run.metrics |= values
        if with_steps:
            run.points += [(name, step, value) for name, value in values.items()]
    elif record.HasField("summary"):
        _change(run.metrics, record.summary, _metrics)
        run.metrics.pop("_step", None)  # a clause that names it wants every step, and not the last
    elif record.HasField("config"):
        _change(run.params, record.config, _values)
    elif record.HasField("run"):
        started = record.run
        run.name = started.display_name or run.name
        facts = {"project": started.project, "group": started.run_group, "job_type": started.job_type}
        run.facts |= {"state": "running"} | {name: value for name, value in facts.items() if value}
        _change(run.params, started.config, _values)
    elif record.HasField("exit") and not record.exit.not_complete:
        run.facts["state"] = "failed" if record.exit.exit_code else "finished"


def _change(values: dict[str, Any], changes: Any, read: Callable[[Any], dict[str, Any]]) -> None:
    values |= read(changes.update)
    for item in changes.remove:
        values.pop(_name_of(item), None)


def _values(items: Sequence[Any]) -> dict[str, Any]:
    """Without W&B's own bookkeeping."""
    values = (each for item in items for each in flattened(_name_of(item), _value_of(item)))
    return {name: value for name, value in values if not name.startswith("_wandb")}


def _metrics(items: Sequence[Any]) -> dict[str, Any]:
    """Without images, histograms and other media, which are the records that have a `_type`."""
    values = _values(items)
    media = tuple(name.removesuffix("_type") for name in values if name.endswith("._type"))
    return {name: value for name, value in values.items() if not name.startswith(media)}


def _name_of(item: Any) -> str:
    return ".".join(item.nested_key) or item.key


def _value_of(item: Any) -> Any:
    if text := item.value_json or getattr(item, "json", ""):
        return json.loads(text)
    return next((value for field, value in item.ListFields() if field.name in _TYPED_VALUES), None)


def _records(path: str, run: Run) -> Iterator[bytes]:
    parts: list[bytes] = []
    with open(path, "rb") as data:
        if not _FILE_HEADER.startswith(data.read(len(_FILE_HEADER))):
            message = "this is not a W&B log of a version that can be read."
            raise EpistemicError("unreadable-evidence", message, file=path)
        while True:
            if (left_in_block := -data.tell() % _BLOCK_BYTES) < _CHUNK_HEADER.size:
                data.read(left_in_block)
            header = data.read(_CHUNK_HEADER.size)
            if len(header) < _CHUNK_HEADER.size:
                break
            checksum, length, part = _CHUNK_HEADER.unpack(header)
            if len(chunk := data.read(length)) < length:
                break
            if checksum != zlib.crc32(header[-1:] + chunk):
                raise _damaged(path)
            parts.append(chunk)
            if part in (_WHOLE_RECORD, _LAST_PART):
                yield b"".join(parts)
                parts = []
    if header or parts:
        run.warnings.append(("cut-off", f"{os.path.basename(path)} ends within a record, which is left out."))


def _damaged(path: str) -> EpistemicError:
    return EpistemicError(
        "unreadable-evidence", "this W&B log is damaged.", "Move its folder away.", file=path
    )
