"""`use` and `update`: read the sources, then move the pins in one write."""

import os
import re
import secrets
from datetime import UTC, datetime

from epistemic.audit.changed_premises import pin_files
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.pin import Pin, parse_pin, read_pin, without_conflicts
from epistemic.model.upstream_names import LOCAL_PREFIX, PIN_FILE, PIN_NAME, pin_folder
from epistemic.store.view import View
from epistemic.upstream.nested_pins import files_of_pin, is_same_ara
from epistemic.upstream.pin_mover import PinMover
from epistemic.upstream.pinned_files import Chain, PinnedAra
from epistemic.upstream.reports import UpdateReport
from epistemic.upstream.sources import is_path, read_source
from epistemic.workspace.transaction import Transaction, transact
from epistemic.workspace.workspace import Workspace


def use(workspace: Workspace, name: str, given: Pin, *, replace: bool) -> UpdateReport:
    """`given` has the source as the user typed it. To use the same source again is to update it."""
    _refuse_name(name)
    with workspace.reading() as view:
        view.only_ara()
        held = pins_in(view).get(name)
        is_taken = bool(view.paths_from(f"{pin_folder(name)}/")) and held is None
    source = os.path.expanduser(given.source)
    if is_path(source) and not os.path.isabs(source) and os.path.lexists(source) and source[0] != "-":
        real = os.path.realpath(source)
        source = os.path.relpath(real, workspace.folder) if workspace.folder else real
    elif is_path(source) and not os.path.isabs(source):  # it is refused below, in the user's own spelling
        read_source(given, os.getcwd())
    id = held.id if held and held.id else secrets.token_hex(6)
    given = given._replace(source=source, subfolder=given.subfolder.rstrip("/").removeprefix("./"), id=id)
    aras = read_source(given, workspace.folder)
    if is_same_ara(aras[()].pin, workspace.folder):
        raise EpistemicError("bad-source", "an ARA can't use itself.", "Name its entries by their bare ids.")
    if (is_taken or (held and held.origin != aras[()].pin.origin)) and not replace:
        message = f"{pin_folder(name)}/ already holds {held.source if held else 'other files'}."
        raise EpistemicError("pin-exists", message, "Pick another name, or add --replace.")
    return _move_pins(workspace, {name: aras}, dry_run=False)


def update(workspace: Workspace, name: str | None, *, check: bool) -> UpdateReport:
    """Every source is read before anything is written, so one that fails leaves all the pins as they were."""
    with workspace.reading() as view:
        view.only_ara()
        names, files = view.pin_names(), pin_files(view)
    if name is not None and name not in names:
        listing = (
            f"There is {', '.join(names)}." if names else "Pin one with `epistemic use SOURCE --as NAME`."
        )
        raise EpistemicError(
            "unknown-pin", f"nothing is pinned as {name}.", did_you_mean(name, names, listing)
        )
    sources = {}
    for each in names if name is None else [name]:
        pin = _pin_to_update(each, files.get(each))
        try:
            sources[each] = read_source(pin, workspace.folder)
        except EpistemicError as error:
            error.message = f"{each}: {error.message}"
            raise
    return _move_pins(workspace, sources, dry_run=check) if sources else UpdateReport([], [], [], [])


def pins_in(view: View) -> dict[str, Pin]:
    pins = {name: read_pin(without_conflicts(file.data)) for name, file in pin_files(view).items()}
    return {name: pin for name, pin in pins.items() if pin}


def _pin_to_update(name: str, file: File | None) -> Pin:
    try:
        if not file:
            raise EpistemicError("invalid-pin", "this record is missing.")
        if not (pin := parse_pin(without_conflicts(file.data))).source:
            raise EpistemicError("invalid-pin", "this record has no `source`.")
    except EpistemicError as error:
        error.file = f"{pin_folder(name)}/{PIN_FILE}"
        error.hint = error.hint or f"Mend it, or pin it again: epistemic use SOURCE --as {name} --replace"
        raise
    return pin


def _move_pins(
    workspace: Workspace, sources: dict[str, dict[Chain, PinnedAra]], *, dry_run: bool
) -> UpdateReport:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")

    def move(transaction: Transaction) -> UpdateReport:
        held = pins_in(transaction.view)
        mover = PinMover(transaction, held)
        for name, aras in sources.items():
            files = files_of_pin(name, aras, workspace.folder, held.values())
            mover.add(name, aras[()].pin._replace(read_at=now), files)
        return mover.move()

    return transact(workspace, move, dry_run=dry_run)


def _refuse_name(name: str) -> None:
    if not re.fullmatch(PIN_NAME, name):
        hint = "Use up to 40 lower-case letters, digits, - and _, starting with a letter."
        raise EpistemicError("invalid-name", f"{name!r} can't be the name of a pin.", hint)
    if re.fullmatch(LOCAL_PREFIX, name):
        message = f"`{name}:C05` could be a place in this ARA, as `trace:N08` is."
        raise EpistemicError("invalid-name", message, "Pick another name, such as the lab's.")
