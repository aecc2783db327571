"""Merges two copies of an ARA against the version that they last shared."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from epistemic.merge.ara_version import ALIASES, AraVersion
from epistemic.merge.entry_matching import EntryMatcher
from epistemic.merge.field_history import (
    MergeMemory,
    ValueHash,
    differences,
    file_value,
    unseen_revisions,
    value_hash,
)
from epistemic.merge.field_resolution import Conflict, FieldResolver, Side
from epistemic.merge.file_merge import conflict_copy_path, merge_file
from epistemic.merge.identical_rows import like_row_warnings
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
from epistemic.merge.parts import FieldAddress
from epistemic.merge.pin_merge import merge_pins, without_pins
from epistemic.merge.renumbering import Renumbering
from epistemic.merge.session_index import recounted
from epistemic.model.ara_files import CONFLICTS, File, Mode
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.text import some_of


class Incoming(NamedTuple):
    """The other copy. Where an id collides, its entry is the one that is renumbered."""

    copy: AraVersion
    key: str
    """Identifies this copy from one merge to the next."""
    label: str


@dataclass
class Merged:
    files: dict[str, File]
    """The whole result, with our side of each open conflict."""
    base: AraVersion
    theirs: AraVersion
    """Both this and `base` have been renumbered to our ids."""
    their_side: dict[str, File] = field(default_factory=dict)
    """The files with open conflicts, with their side of each."""
    renumbered: dict[str, str] = field(default_factory=dict)
    conflicts: list[Conflict] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def open_conflicts(self) -> list[Conflict]:
        return [conflict for conflict in self.conflicts if not conflict.kept]


def three_way(
    base: AraVersion | None,
    ours: AraVersion,
    incoming: Incoming,
    *,
    keep: Mapping[str, Side] | None = None,
    memory: MergeMemory | None = None,
    both_ways: bool = False,
    name: str = "ara",
) -> Merged:
    """`both_ways` is for a sync: the incoming copy gets the result too, so `their_side` is filled in.

    `name` is the ARA's own, with which a source may start a path.
    """
    memory = memory or MergeMemory()
    pins = merge_pins(base, ours, incoming.copy, keep or {})
    base, ours = base and without_pins(base), without_pins(ours)
    incoming = incoming._replace(copy=without_pins(incoming.copy))
    matcher = EntryMatcher(base, ours, incoming.copy, incoming.key, memory)
    base = matcher.our_base
    renumbering = Renumbering(matcher.their_base, incoming.copy, matcher.renamings)
    theirs = renumbering.renumbered()
    on_record = conflicts_on_record(ours)
    disputes = disputes_with(incoming.key, ours) if both_ways else {}
    resolver = FieldResolver(
        memory,
        our_past_values=unseen_revisions(ours, theirs),
        their_past_values=unseen_revisions(theirs, ours),
        is_stale=matcher.is_stale,
        open={value for value, kept in on_record.items() if not kept},
        declined={value for value, kept in on_record.items() if kept == Side.OURS and not both_ways},
        disputed=disputes.keys(),
        keep=keep or {},
        joined_here={value for value, kept in on_record.items() if kept == BOTH},
        joined_there={value for value, kept in conflicts_on_record(theirs).items() if kept == BOTH},
    )
    if citations := LineCitations(base, ours, theirs, (name, incoming.label)):
        blanked = citations.without_numbers()
        base, ours, theirs = citations.moved_to(_merged_files(blanked, resolver.restarted(), []), blanked)
    undeleted = [
        FieldAddress(path) for path, file in base.files.items() if _is_missing_from_theirs(file, ours, theirs)
    ]
    files = _merged_files([base, ours, theirs], resolver, undeleted)
    warnings = [*renumbering.warnings, *citations.warnings, *resolver.warnings]
    warnings += like_row_warnings(base, ours, theirs, memory.merged_in)
    merged = Merged(files, base, theirs, conflicts=resolver.conflicts, diagnostics=warnings)
    merged.renumbered = {renaming.old: renaming.new for renaming in matcher.renamings}
    if both_ways:
        other = resolver.restarted(undecided=Side.THEIRS)
        paths = {conflict.file for conflict in merged.open_conflicts}
        merged.their_side = {
            path: merge_file(path, base, ours, theirs, other, []) or ours.files[path] for path in paths
        }
    _record_aliases(merged, ours, matcher, incoming)
    _record_joined_rows(merged, resolver, incoming)
    if both_ways:  # conflicts are recorded for each folder, even if another folder has the same value
        unrecorded = [c for c in merged.conflicts if c.kept or c.place not in disputes]
    else:
        unrecorded = [
            c for c in merged.conflicts if on_record.get(value_hash(c.place, c.theirs), "unknown") != c.kept
        ]
    _record_conflicts(merged, ours, unrecorded, disputes, incoming)
    merged.files |= {file.path: file for file in recounted(ours, theirs, merged.files)}
    merged.diagnostics += _not_deleted(undeleted, incoming.label)
    merged.files |= pins.files
    merged.diagnostics += pins.diagnostics
    _check_paths(merged.files)
    return merged


def _merged_files(
    versions: list[AraVersion], resolver: FieldResolver, undeleted: list[FieldAddress]
) -> dict[str, File]:
    base, ours, theirs = versions
    changed = (merge_file(path, base, ours, theirs, resolver, undeleted) for path in sorted(theirs.files))
    return ours.files | {file.path: file for file in changed if file}


def hashes_merged_in(merged: Merged) -> Iterator[ValueHash]:
    """For `MergeMemory.merged_in`: the hashes of the values that the incoming copy had changed."""
    base = merged.base
    refused = {conflict.file for conflict in merged.conflicts if conflict.kept is not Side.THEIRS}
    for path, file in merged.theirs.files.items():
        if file != base.files.get(path):
            if path not in refused:
                yield value_hash(FieldAddress(path), file_value(file))
            if document := merged.theirs.parts(path):
                changes = differences(base.parts(path), document, within_new=True)
                yield from (value_hash(place, value) for place, _, value in changes)


def _record_aliases(merged: Merged, ours: AraVersion, matcher: EntryMatcher, incoming: Incoming) -> None:
    listed = {(alias.original, alias.target) for alias in aliases_in(ours)} if matcher.renamings else set()
    aliases = [
        Alias(incoming.key, incoming.label, r.old, r.new, matcher.fingerprint_of(r.path, r.old))
        for r in matcher.renamings
        if (r.old, r.new) not in listed
    ]
    if aliases:
        merged.files[ALIASES] = with_aliases(merged.files.get(ALIASES), aliases)


def _record_joined_rows(merged: Merged, resolver: FieldResolver, incoming: Incoming) -> None:
    runs = ((joiner.path, digest) for joiner in resolver.joiners for digest in joiner.joined)
    if items := [joined_rows_item(*run, incoming.key, incoming.label) for run in runs]:
        merged.files[CONFLICTS] = with_conflicts(merged.files.get(CONFLICTS), items)


def _record_conflicts(
    merged: Merged,
    ours: AraVersion,
    unrecorded: list[Conflict],
    disputes: Mapping[FieldAddress, Item],
    incoming: Incoming,
) -> None:
    files, clashing = merged.files, {conflict.place for conflict in merged.conflicts}
    items = [conflict_item(conflict, incoming.key, incoming.label) for conflict in unrecorded]
    items += [item | {"kept": "agreed"} for place, item in disputes.items() if place not in clashing]
    if items:
        files[CONFLICTS] = with_conflicts(files.get(CONFLICTS), items)
    for conflict in unrecorded:
        loser = (ours if conflict.kept is Side.THEIRS else merged.theirs).files.get(conflict.file)
        if loser and conflict.place == FieldAddress(conflict.file):
            files[conflict_copy_path(loser)] = loser._replace(path=conflict_copy_path(loser))


def _is_missing_from_theirs(file: File, ours: AraVersion, theirs: AraVersion) -> bool:
    return file.path in ours.files and file.path not in theirs.files and file.mode is not Mode.FOLDER


def _not_deleted(places: list[FieldAddress], label: str) -> Iterator[Diagnostic]:
    names = list(dict.fromkeys(place.entry for place in places))
    if names:
        message = f"{label} lacks all or part of {some_of(names)}. Nothing was deleted."
        yield Diagnostic("not-deleted", message, severity="note")


def _check_paths(files: dict[str, File]) -> None:
    """Unlists an empty folder that has gained a file, and refuses a path that is both file and folder."""
    for path in list(files):
        while path := path.rpartition("/")[0]:
            if path in files and files.pop(path).mode is not Mode.FOLDER:
                message = "this is a folder on one side, and a file or a link on the other."
                raise EpistemicError("path-clash", message, "Rename one of them.", file=path)
