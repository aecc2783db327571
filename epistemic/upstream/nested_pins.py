"""Lays out a source and the ARAs that it pins under upstream/NAME/, with no copy of the ARA that uses it."""

import os
import posixpath
from collections.abc import Collection
from urllib.parse import unquote

from epistemic.model.pin import Pin
from epistemic.model.upstream_names import MAX_PIN_DEPTH, PIN_FILE, pin_folder
from epistemic.upstream.git_fetch import is_git_url
from epistemic.upstream.pinned_files import MAX_ARAS, Chain, PinnedAra, past_limit
from epistemic.upstream.sources import is_path


def files_of_pin(
    name: str, aras: dict[Chain, PinnedAra], folder: str | None, own_pins: Collection[Pin]
) -> dict[str, bytes]:
    """Every file under upstream/NAME/ but its own record. `folder` is that of the ARA that uses it."""
    top = aras[()].pin
    spellings = {_place_of(pin, folder): pin for pin in own_pins}
    # An ARA that holds this very pin is the one that is being updated.
    ourselves = {chain[:-1] for chain, ara in aras.items() if chain[1:] and top.id and ara.pin.id == top.id}
    files = {f"{pin_folder(name)}/{path}": data for path, data in aras[()].files.items()}
    kept: set[Chain] = {()}
    for chain in sorted(aras.keys() - kept):
        if chain[:-1] not in kept:
            continue
        pin = _seen_from_user(aras[chain].pin, top)._replace(read_at="", rewordings=()).moved_under((name,))
        place = _place_of(pin, folder)
        if chain in ourselves or (folder and place == folder):
            pin = Pin(id=pin.id, same_as=".")
        elif not pin.same_as:
            kept.add(chain)
            files |= {f"{pin_folder(name, *chain)}/{path}": data for path, data in aras[chain].files.items()}
            if place and (own := spellings.get(place)):
                pin = pin._replace(source=own.source, subfolder=own.subfolder)
        if len(chain) >= MAX_PIN_DEPTH or len(kept) > MAX_ARAS:
            raise past_limit(f"{MAX_ARAS} ARAs that it builds on, {MAX_PIN_DEPTH - 1} deep")
        files[f"{pin_folder(name, *chain)}/{PIN_FILE}"] = pin.to_bytes()
    return files


def _seen_from_user(pin: Pin, top: Pin) -> Pin:
    """A relative path in a source's own pin starts at that source. Ours start at our folder."""
    if not is_path(pin.source) or os.path.isabs(pin.source):
        return pin
    if is_git_url(top.source):
        inner = posixpath.normpath(posixpath.join(top.subfolder, pin.source))
        return pin._replace(source=top.source, subfolder="" if inner == "." else inner)
    return pin._replace(source=os.path.normpath(os.path.join(top.source, top.subfolder, pin.source)))


def _place_of(pin: Pin, folder: str | None) -> str | None:
    """The folder on this machine that a pin's source is, if it is one. Nothing in it is read."""
    path = unquote(pin.source.removeprefix("file://")) if pin.source.startswith("file:///") else pin.source
    if not is_path(path) or pin.name_in_store or not (path + pin.subfolder).isprintable():
        return None
    return os.path.realpath(os.path.join(folder or "/", path, pin.subfolder))


def is_same_ara(pin: Pin, folder: str | None) -> bool:
    return folder is not None and _place_of(pin, folder) == folder
