"""What counts as evidence, and when two entries report the same finding."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from epistemic.audit.recorded_verdicts import recorded_files
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.fields import Role, as_text, fields_with
from epistemic.model.kinds import LinkType
from epistemic.store.view import View

_EVIDENCE_KINDS = ("node", "evidence", "observation", "prediction", "experiment")
_TYPES_WITHOUT_A_FINDING = ("question", "handoff")
_TYPES_THAT_RETELL = ("decision", "dead_end", "insight", "pivot")
# A retry gets a new time, new ids and perhaps a new status.
_DIFFER_IN_A_RETRY = {
    *fields_with(Role.BOOKKEEPING),
    "resolved_by",
    "same_as",
    "settled_timestamp",
    "because",
}


def is_evidence(head: EntryHeader) -> bool:
    """False for a belief, a question, a handoff, an unresolved node and an open prediction."""
    pending = (head.kind, head.status) in (("node", "unresolved"), ("prediction", "open"))
    return head.kind in _EVIDENCE_KINDS and head.type not in _TYPES_WITHOUT_A_FINDING and not pending


def entries_named(view: View, ids: Iterable[str]) -> list[Entry]:
    return view.entries([head.serial for id in ids for head in view.find(id)])


def distinct_findings(view: View, entries: Iterable[Entry]) -> set[str]:
    """A key for each different finding behind these entries.

    An observation or a decision counts as the findings that it rests on. Entries that hold the same
    evidence files, or that say the same word for word, are one finding.
    """
    found, seen, pending = set(), set(), list(entries)
    while pending:
        entry = pending.pop()
        if (entry.file, entry.id) in seen:
            continue
        seen.add((entry.file, entry.id))
        if retold := _entries_retold_by(view, entry):
            pending += retold
        else:
            found.add(_file_hashes(view, entry) or _words(view, entry) or entry.id)
    return found


def _entries_retold_by(view: View, entry: Entry) -> list[Entry]:
    if entry.kind == "observation":
        ids = entry.names(LinkType.BOUND_TO)
    else:
        ids = entry.names(LinkType.CITES) if entry.type in _TYPES_THAT_RETELL else []
    named = entries_named(view, ids)
    return [other for other in named if other.kind in _EVIDENCE_KINDS and other.id != entry.id]


def _file_hashes(view: View, entry: Entry) -> str:
    if entry.kind == "evidence" and (own := view.file(entry.file)):
        return hashlib.sha256(own.data).hexdigest()
    # A logged run lists its outputs in the same shape, and is one finding with the verdicts on them.
    as_evidence = replace(entry, fields={"evidence_files": entry.fields.get("outputs")})
    files = recorded_files(entry) or recorded_files(as_evidence)
    return "+".join(sorted({file.sha256 for file in files if file.sha256}))


def _words(view: View, entry: Entry) -> str:
    """All that it says and the files that it cites, whatever the spacing and letter case."""
    said = (as_text(value) for name, value in sorted(entry.fields.items()) if name not in _DIFFER_IN_A_RETRY)
    cited = (
        place
        for place in entry.names(LinkType.CITES)
        if not any(head.kind == "node" for head in view.find(place.rpartition("#")[2]))
    )
    return " ".join(" ".join(filter(None, (entry.title, *said, entry.body, *cited))).casefold().split())
