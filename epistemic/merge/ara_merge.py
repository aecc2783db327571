"""Merges two copies of an ARA against the version that they last shared."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from epistemic.merge.ara_version import ALIASES, CONFLICTS, Copy
from epistemic.merge.entry_matching import Identities
from epistemic.merge.field_history import Mark, Memory, differences, file_value, mark, unseen_revisions
from epistemic.merge.field_resolution import Conflict, Judge, Side
from epistemic.merge.file_merge import merge_file, set_aside
from epistemic.merge.line_citations import LineCitations
from epistemic.merge.merge_log import (
    BOTH,
    Alias,
    Item,
    aliases_in,
    conflict_item,
    conflicts_on_record,
    disputes_with,
    joined_rows_item,
    with_aliases,
    with_conflicts,
)
from epistemic.merge.parts import Place
from epistemic.merge.renumbering import Renumbering
from epistemic.merge.session_index import recounted
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.vocabulary import some_of


class Incoming(NamedTuple):
    """The other copy, whose ids give way."""

    copy: Copy
    key: str
    """Tells it from other copies, from one merge to the next."""
    label: str


@dataclass
class Merged:
    files: dict[str, File]
    """The whole result, with our side of each open conflict."""
    base: Copy
    theirs: Copy
    """With `base`, in our numbering."""
    their_side: dict[str, File] = field(default_factory=dict)
    """The files with open conflicts, with their side of each."""
    renumbered: dict[str, str] = field(default_factory=dict)
    conflicts: list[Conflict] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def open_conflicts(self) -> list[Conflict]:
        return [conflict for conflict in self.conflicts if not conflict.kept]


def three_way(
    base: Copy | None,
    ours: Copy,
    incoming: Incoming,
    *,
    keep: Mapping[str, Side] | None = None,
    memory: Memory | None = None,
    both_ways: bool = False,
    name: str = "ara",
) -> Merged:
    """With `both_ways` the incoming copy is to get the result too, so `their_side` is worked out.

    `name` is the ARA's own, with which a source may start a path.
    """
    memory = memory or Memory()
    identities = Identities(base, ours, incoming.copy, incoming.key, memory)
    base = identities.our_base
    renumbering = Renumbering(identities.their_base, incoming.copy, identities.renamings)
    theirs = renumbering.renumbered()
    on_record = conflicts_on_record(ours)
    disputes = disputes_with(incoming.key, ours) if both_ways else {}
    judge = Judge(
        memory,
        ours_left=unseen_revisions(ours, theirs),
        theirs_left=unseen_revisions(theirs, ours),
        is_behind=identities.is_behind,
        open={value for value, kept in on_record.items() if not kept},
        declined={value for value, kept in on_record.items() if kept == Side.OURS and not both_ways},
        disputed=disputes.keys(),
        keep=keep or {},
        joined_here={value for value, kept in on_record.items() if kept == BOTH},
        joined_there={value for value, kept in conflicts_on_record(theirs).items() if kept == BOTH},
    )
    if citations := LineCitations(base, ours, theirs, (name, incoming.label)):
        blanked = citations.without_numbers()
        base, ours, theirs = citations.moved_to(_merged_files(blanked, judge.afresh(), []), blanked)
    undeleted = [Place(path) for path, file in base.files.items() if _is_missed(file, ours, theirs)]
    files = _merged_files([base, ours, theirs], judge, undeleted)
    warnings = [*renumbering.doubts, *citations.warnings, *judge.warnings]
    merged = Merged(files, base, theirs, conflicts=judge.conflicts, diagnostics=warnings)
    merged.renumbered = {renaming.old: renaming.new for renaming in identities.renamings}
    if both_ways:
        other = judge.afresh(undecided=Side.THEIRS)
        paths = {conflict.file for conflict in merged.open_conflicts}
        merged.their_side = {
            path: merge_file(path, base, ours, theirs, other, []) or ours.files[path] for path in paths
        }
    _record_aliases(merged, ours, identities, incoming)
    _record_joined_rows(merged, judge, incoming)
    if both_ways:  # each folder's disputes are its own, though another may hold the same value
        news = [c for c in merged.conflicts if c.kept or c.place not in disputes]
    else:
        news = [c for c in merged.conflicts if on_record.get(mark(c.place, c.theirs), "unknown") != c.kept]
    _record_conflicts(merged, ours, news, disputes, incoming)
    merged.files |= {file.path: file for file in recounted(ours, theirs, merged.files)}
    merged.diagnostics += _not_deleted(undeleted, incoming.label)
    _check_paths(merged.files)
    return merged


def _merged_files(versions: list[Copy], judge: Judge, undeleted: list[Place]) -> dict[str, File]:
    base, ours, theirs = versions
    changed = (merge_file(path, base, ours, theirs, judge, undeleted) for path in sorted(theirs.files))
    return ours.files | {file.path: file for file in changed if file}


def brought_in(merged: Merged) -> Iterator[Mark]:
    """For `Memory.brought`: what the incoming copy had changed."""
    base = merged.base
    refused = {conflict.file for conflict in merged.conflicts if conflict.kept is not Side.THEIRS}
    for path, file in merged.theirs.files.items():
        if file != base.files.get(path):
            if path not in refused:
                yield mark(Place(path), file_value(file))
            if document := merged.theirs.document(path):
                changes = differences(base.document(path), document, within_new=True)
                yield from (mark(place, value) for place, _, value in changes)


def _record_aliases(merged: Merged, ours: Copy, identities: Identities, incoming: Incoming) -> None:
    listed = {(alias.original, alias.target) for alias in aliases_in(ours)} if identities.renamings else set()
    aliases = [
        Alias(incoming.key, incoming.label, r.old, r.new, identities.fingerprint_of(r.path, r.old))
        for r in identities.renamings
        if (r.old, r.new) not in listed
    ]
    if aliases:
        merged.files[ALIASES] = with_aliases(merged.files.get(ALIASES), aliases)


def _record_joined_rows(merged: Merged, judge: Judge, incoming: Incoming) -> None:
    runs = ((joiner.path, digest) for joiner in judge.joiners for digest in joiner.joined)
    if items := [joined_rows_item(*run, incoming.key, incoming.label) for run in runs]:
        merged.files[CONFLICTS] = with_conflicts(merged.files.get(CONFLICTS), items)


def _record_conflicts(
    merged: Merged, ours: Copy, news: list[Conflict], disputes: Mapping[Place, Item], incoming: Incoming
) -> None:
    files, clashing = merged.files, {conflict.place for conflict in merged.conflicts}
    items = [conflict_item(conflict, incoming.key, incoming.label) for conflict in news]
    items += [item | {"kept": "agreed"} for place, item in disputes.items() if place not in clashing]
    if items:
        files[CONFLICTS] = with_conflicts(files.get(CONFLICTS), items)
    for conflict in news:
        loser = (ours if conflict.kept is Side.THEIRS else merged.theirs).files.get(conflict.file)
        if loser and conflict.place == Place(conflict.file):
            files[set_aside(loser)] = loser._replace(path=set_aside(loser))


def _is_missed(file: File, ours: Copy, theirs: Copy) -> bool:
    return file.path in ours.files and file.path not in theirs.files and file.mode is not Mode.FOLDER


def _not_deleted(places: list[Place], label: str) -> Iterator[Diagnostic]:
    names = list(dict.fromkeys(place.entry for place in places))
    if names:
        message = f"{label} lacks all or part of {some_of(names)}. Nothing was deleted."
        yield Diagnostic("not-deleted", message, severity="note")


def _check_paths(files: dict[str, File]) -> None:
    """An empty folder that has gained a file is no longer listed; a file can't gain one."""
    for path in list(files):
        while path := path.rpartition("/")[0]:
            if path in files and files.pop(path).mode is not Mode.FOLDER:
                message = "this is a folder on one side, and a file or a link on the other."
                raise EpistemicError("path-clash", message, "Rename one of them.", file=path)
