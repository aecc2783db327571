"""Merges the pins under upstream/. Each is taken whole from one side, since a mixture is no revision."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from epistemic.merge.ara_version import AraVersion
from epistemic.merge.field_resolution import Side
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.pin import Pin, read_pin
from epistemic.model.upstream_names import PIN_FILE, pin_folder, split_pinned_path


class MergedPins(NamedTuple):
    files: dict[str, File]
    diagnostics: list[Diagnostic]


def is_pinned(file: File) -> bool:
    return file.mode is not Mode.FOLDER and split_pinned_path(file.path) is not None


def without_pins(version: AraVersion) -> AraVersion:
    files = [file for file in version.files.values() if not is_pinned(file)]
    return version if len(files) == len(version.files) else AraVersion(files)


def merge_pins(
    base: AraVersion | None, ours: AraVersion, theirs: AraVersion, keep: Mapping[str, Side]
) -> MergedPins:
    """Where both sides moved a pin, the one that read its source later wins."""
    merged = MergedPins({}, [])
    old_pins, our_pins, their_pins = map(_by_pin, (base or AraVersion(), ours, theirs))
    for folder in sorted({*our_pins, *their_pins}):
        old, our, their = old_pins[folder], our_pins[folder], their_pins[folder]
        if not their or _same(their, old) or _same(their, our):
            merged.files.update(our)
        elif not our or _same(our, old):
            merged.files.update(their)
        else:
            _merge_moved_pin(merged, folder, our, their, keep.get(folder) or keep.get(""))
    return merged


def _merge_moved_pin(
    merged: MergedPins, folder: str, our: dict[str, File], their: dict[str, File], kept: Side | None
) -> None:
    path = f"{folder}/{PIN_FILE}"
    our_pin, their_pin = ((path in side and read_pin(side[path].data)) or Pin() for side in (our, their))
    is_one_ara = our_pin.source and (
        our_pin.origin == their_pin.origin or our_pin.revision == their_pin.revision
    )
    if not is_one_ara and kept is None:
        hint = f"Pin one under another name, or choose with --keep {folder}=SIDE."
        raise EpistemicError("pin-conflict", "the two sides pin different sources here.", hint, file=path)
    takes_theirs = their_pin.read_at > our_pin.read_at if is_one_ara else kept is Side.THEIRS
    files, pin = (their, their_pin) if takes_theirs else (our, our_pin)
    merged.files.update(files)
    if is_one_ara:
        rewordings = tuple(sorted({*our_pin.rewordings, *their_pin.rewordings}))
        merged.files[path] = File(path, pin._replace(rewordings=rewordings).to_bytes())
    if our_pin.revision != their_pin.revision:
        message = f"both sides moved this pin; revision {pin.revision[:12]} is kept."
        hint = "Run `check`, and reread the premises of what the other side added."
        merged.diagnostics.append(Diagnostic("pin-moved", message, path, 1, hint=hint))


def _by_pin(version: AraVersion) -> dict[str, dict[str, File]]:
    pins: dict[str, dict[str, File]] = defaultdict(dict)
    for file in filter(is_pinned, version.files.values()):
        pins[pin_folder(file.path.split("/")[1])][file.path] = file
    return pins


def _same(one: dict[str, File], other: dict[str, File]) -> bool:
    """Git may have changed the line ends of either."""
    return one.keys() == other.keys() and all(
        file.data.splitlines() == other[path].data.splitlines() for path, file in one.items()
    )
