"""What counts as evidence, and when two pieces are the same."""

from collections.abc import Iterable

from epistemic.model.entities import Entry
from epistemic.model.vocabulary import LinkType
from epistemic.store.view import Head, View

_KINDS = ("node", "evidence", "observation", "prediction", "experiment")
_NO_FINDING = ("question", "handoff")
_RETELLINGS = ("decision", "dead_end", "insight", "pivot")


def is_evidence(head: Head) -> bool:
    """A belief is none, and nor is what only asks or expects."""
    pending = (head.kind, head.status) in (("node", "unresolved"), ("prediction", "open"))
    return head.kind in _KINDS and head.type not in _NO_FINDING and not pending


def entries_named(view: View, ids: Iterable[str]) -> list[Entry]:
    return view.entries([head.serial for id in ids for head in view.find(id)])


def pieces(view: View, entries: Iterable[Entry]) -> set[str]:
    """The different findings behind these entries.

    An observation or a decision only retells what it rests on, and the same files are the same finding.
    """
    found, seen, pending = set(), set(), list(entries)
    while pending:
        entry = pending.pop()
        if (entry.file, entry.id) in seen:
            continue
        seen.add((entry.file, entry.id))
        if retold := _retold(view, entry):
            pending += retold
        else:
            found.add(_hashes(entry) or entry.id)
    return found


def _retold(view: View, entry: Entry) -> list[Entry]:
    if entry.kind == "observation":
        ids = entry.names(LinkType.BOUND_TO)
    else:
        ids = entry.names(LinkType.CITES) if getattr(entry, "type", None) in _RETELLINGS else []
    return [other for other in entries_named(view, ids) if other.kind in _KINDS and other.id != entry.id]


def _hashes(entry: Entry) -> str:
    files = entry.fields.get("evidence_files")
    listed = files if isinstance(files, list) else []
    return "+".join(sorted(str(file.get("sha256")) for file in listed if isinstance(file, dict)))
