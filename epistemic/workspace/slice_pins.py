"""The part of upstream/ that a slice needs: the pinned entries that its own rest on, and their records."""

from collections.abc import Iterator
from itertools import groupby

from epistemic.export.partial_files import partial_file
from epistemic.model.ara_files import File
from epistemic.model.entities import Entry
from epistemic.model.kinds import LinkType
from epistemic.model.pin import read_pin
from epistemic.model.upstream_names import KEY_SEPARATOR, PIN_FILE, is_pin_key, owner_of, path_in_owner
from epistemic.store.link_traversal import closure
from epistemic.store.view import View


def pinned_files(view: View, kept: list[Entry]) -> Iterator[File]:
    """`kept` has the slice's own entries, and the pinned ones that their argument needs."""
    own_ids = {entry.id for entry in kept if view.holds(entry.ara)}
    needed = _pinned_entries(view, kept)
    for (key, path), group in groupby(needed, lambda entry: (entry.ara, entry.file)):
        entries = list(group)
        file = (
            view.within(key).file(path) if entries[0].kind == "evidence" else partial_file(path, entries)[0]
        )
        if file:
            yield file._replace(path=path_in_owner(key, path))
    used = {entry.ara for entry in needed}
    keys = view.db.pin_keys(view.only_ara()) if used else []
    used |= {key for key in keys for other in used if other.startswith(key + KEY_SEPARATOR)}
    for key in keys:
        # A used pin keeps the records of its own pins, which say what its names stand for.
        record = view.within(key).file(PIN_FILE) if used & {key, key.rpartition(KEY_SEPARATOR)[0]} else None
        if record and (pin := read_pin(record.data)):
            pin = pin._replace(rewordings=tuple(item for item in pin.rewordings if item.dependent in own_ids))
            yield File(path_in_owner(key, PIN_FILE), pin.to_bytes())


def _pinned_entries(view: View, kept: list[Entry]) -> list[Entry]:
    """In the files' order. Any other that one of our entries links to comes too, or the link would dangle."""
    links = view.foreign_links({entry.serial for entry in kept if view.holds(entry.ara)})
    linked = [link.target for link in links if link.type != LinkType.MENTIONS]
    serials = closure(view, [LinkType.DEPENDS_ON], linked, forward=True)
    heads = view.heads(serials | {entry.serial for entry in kept if not view.holds(entry.ara)})
    return view.entries([h.serial for h in heads if is_pin_key(h.ara) and view.holds(owner_of(h.ara))])
