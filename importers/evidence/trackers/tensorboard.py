"""Reads the scalars and hyperparameters in TensorBoard's event files. Each folder of them is a run."""

import os
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import google_crc32c
from google.protobuf.message import DecodeError

from epistemic.importers.evidence.trackers.protobuf_messages import message_classes
from epistemic.importers.evidence.trackers.runs import Run, flattened
from epistemic.importers.evidence.yaml_records import read_yaml_record
from epistemic.model.diagnostics import EpistemicError

# From event.proto, summary.proto and tensor.proto, and the hparams plugin's plugin_data.proto.
_MESSAGES = message_classes({
    "Event": {"step": (2, "int64"), "summary": (5, "Summary"), "session_log": (7, "SessionLog")},
    "SessionLog": {"status": (1, "int32")},
    "Summary": {"value": (1, "Value[]")},
    "Value": {"tag": (1, "string"), "simple_value": (2, "float"), "tensor": (8, "Tensor"),
              "metadata": (9, "Metadata")},
    "Metadata": {"plugin_data": (1, "PluginData")},
    "PluginData": {"plugin_name": (1, "string"), "content": (2, "bytes")},
    "Tensor": {"dtype": (1, "int32"), "tensor_content": (4, "bytes"), "float_val": (5, "float[]"),
               "double_val": (6, "double[]"), "int_val": (7, "int32[]"), "int64_val": (10, "int64[]")},
    "HParamsPluginData": {"session_start_info": (3, "SessionStartInfo")},
    "SessionStartInfo": {"hparams": (1, "HParam[]")},
    "HParam": {"key": (1, "string"), "value": (2, "HParamValue")},
    "HParamValue": {"number_value": (2, "double"), "string_value": (3, "string"), "bool_value": (4, "bool")},
})  # fmt: skip
_SESSION_START = 1
_TENSOR_TYPES = {
    1: ("<f", "float_val"),
    2: ("<d", "double_val"),
    3: ("<i", "int_val"),
    9: ("<q", "int64_val"),
}
_RECORD_HEADER = struct.Struct("<QI")  # the length, and its checksum
_FLOAT32 = struct.Struct("<f")
_TIME_STAMP = re.compile(r"\d{10}\.\d+")  # the name of the folder that `add_hparams` makes


@dataclass
class _Folder:
    event_files: list[str] = field(default_factory=list)
    config_files: list[str] = field(default_factory=list)


def read_tensorboard(root: str, paths: Sequence[str], with_steps: bool) -> Iterator[Run]:
    """`paths` are the event files under `root`, and the files of settings that lie beside them."""
    folders: dict[str, _Folder] = {}
    for path in sorted(paths):  # an event file's name starts with the time at which it was opened
        folder = folders.setdefault(os.path.dirname(path), _Folder())
        is_config = path.endswith((".json", ".yaml", ".yml"))
        (folder.config_files if is_config else folder.event_files).append(path)
    stamped: dict[str, list[str]] = {}
    for path in folders:
        if _TIME_STAMP.fullmatch(os.path.basename(path)):
            stamped.setdefault(os.path.dirname(path), []).append(path)
    hparams_folders = {run: only[0] for run, only in stamped.items() if len(only) == 1 and run in folders}
    parents = {os.path.dirname(path) for path in folders}
    params: dict[str, dict[str, Any]] = {}
    for path in sorted(folders.keys() - hparams_folders.values()):
        name = os.path.basename(os.path.abspath(root)) if path == root else os.path.relpath(path, root)
        run = _read_run(name.replace(os.sep, "/"), folders[path], with_steps)
        if path in hparams_folders:
            added = _read_run(run.name, folders[hparams_folders[path]], with_steps=False)
            run.params |= added.params
            run.metrics = added.metrics | run.metrics
            run.warnings += added.warnings
        # Keras logs the hyperparameters in one folder, and the metrics in `train` and `validation` under it.
        run.params = params[path] = params.get(os.path.dirname(path), {}) | run.params
        if run.metrics or path not in parents:
            yield run


def _read_run(name: str, folder: _Folder, with_steps: bool) -> Run:
    run = Run(name)
    for path in folder.config_files:
        try:
            run.params |= flattened("", read_yaml_record(path, path))
        except EpistemicError as error:
            run.warnings.append((error.code, f"{os.path.basename(path)} is left out: {error.message}"))
    plugins: dict[str, str] = {}  # only a tag's first value says which plugin it is for
    points: list[tuple[str, int, Any]] = []
    for path in folder.event_files:
        for event in _events(path, run):
            if event.session_log.status == _SESSION_START:  # a restart, which voids the steps it will redo
                points = [point for point in points if point[1] < event.step]
            for value in event.summary.value:
                if value.HasField("simple_value"):
                    points.append((value.tag, event.step, _Float32(value.simple_value)))
                    continue
                plugin = plugins.setdefault(value.tag, value.metadata.plugin_data.plugin_name)
                if plugin == "hparams":
                    run.params |= _hparams(value.metadata.plugin_data.content)
                elif plugin == "scalars":
                    points.append((value.tag, event.step, _scalar_in(value.tensor)))
    run.metrics = {tag: value for tag, _, value in points}
    run.metrics = {tag: _as_logged(value) for tag, value in run.metrics.items()}
    if with_steps:
        run.points = [(tag, step, _as_logged(value)) for tag, step, value in points]
    return run


def _events(path: str, run: Run) -> Iterator[Any]:
    """Each record is a length, a checksum of that, the event, and a checksum of the event."""
    parse = _MESSAGES["Event"].FromString
    with open(path, "rb") as data:
        while header := data.read(_RECORD_HEADER.size):
            if len(header) < _RECORD_HEADER.size:
                break
            length, checksum = _RECORD_HEADER.unpack(header)
            if checksum != _checksum(header[:8]):
                raise _damaged(path, data.tell())
            if length > 1 << 20 and length > os.path.getsize(path):
                break
            event, footer = data.read(length), data.read(4)
            if len(footer) < 4:
                break
            if int.from_bytes(footer, "little") != _checksum(event):
                raise _damaged(path, data.tell())
            try:
                yield parse(event)
            except DecodeError:
                raise _damaged(path, data.tell()) from None
        else:
            return
    run.warnings.append(("cut-off", f"{os.path.basename(path)} ends within an event, which is left out."))


def _checksum(data: bytes) -> int:
    crc: int = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def _damaged(path: str, byte: int) -> EpistemicError:
    message = f"this event file is damaged before byte {byte:,}."
    return EpistemicError("unreadable-evidence", message, "Move it out of the folder.", file=path)


def _hparams(content: bytes) -> dict[str, Any]:
    hparams = _MESSAGES["HParamsPluginData"].FromString(content).session_start_info.hparams
    values = {each.key: value for each in hparams for _, value in each.value.ListFields()}
    # Every number is stored as a double, and a seed should not read 3.0.
    return {
        key: int(v) if isinstance(v, float) and v.is_integer() else v for key, v in sorted(values.items())
    }


def _scalar_in(tensor: Any) -> float | None:
    if tensor.dtype not in _TENSOR_TYPES:
        return None
    layout, field_name = _TENSOR_TYPES[tensor.dtype]
    is_packed = len(tensor.tensor_content) == struct.calcsize(layout)
    values = struct.unpack(layout, tensor.tensor_content) if is_packed else getattr(tensor, field_name)
    value: float = values[0] if values else 0
    return _Float32(value) if layout == "<f" else value


class _Float32(float):
    """A value that was stored with single precision."""

    __slots__ = ()


def _as_logged(value: float | None) -> float | None:
    """0.9 is stored as 0.899999976, which is less than 0.9. This gives the shortest decimal that fits."""
    if not isinstance(value, _Float32):
        return value
    if not value.is_integer() or abs(value) > 2**24:
        for layout in ("%.6g", "%.7g", "%.8g"):
            if _FLOAT32.unpack(_FLOAT32.pack(short := float(layout % value)))[0] == value:
                return short
    return float(f"{value:.9g}")
