"""Brings another copy of an ARA into this one."""

import os
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple, TypeAlias

from epistemic.audit.dependency_cycles import dependency_cycles
from epistemic.audit.reference_rules import dangling_references
from epistemic.discipline.session_record import close_turn, open_turn
from epistemic.export.markdown_text import label_of
from epistemic.merge.ara_merge import Incoming, Merged, hashes_merged_in, three_way
from epistemic.merge.ara_version import AraVersion
from epistemic.merge.field_history import MergeMemory
from epistemic.merge.field_resolution import Conflict, Side
from epistemic.merge.merge_report import MergeReport, SideNames, report_of
from epistemic.merge.pin_merge import is_pinned
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.text import some_of
from epistemic.store.sync_tables import SyncTables
from epistemic.store.view import View
from epistemic.workspace import git_source, journal
from epistemic.workspace.ara_source import AraSource
from epistemic.workspace.folder_import import garbage_collection_paused
from epistemic.workspace.ignored_files import IgnoredFiles, apply_ignore_rules_if_any, cache_skipped_files
from epistemic.workspace.sync_base import peer_key
from epistemic.workspace.transaction import Transaction, transact
from epistemic.workspace.verified_edits import path_of
from epistemic.workspace.workspace import Workspace

PathLike: TypeAlias = str | os.PathLike[str]
Keep: TypeAlias = str | Mapping[str, str] | None
"""The side that wins every conflict, or the side for each entry, `entry.field` or file."""

_SIDE_NAMES = SideNames("merge", "ours", "theirs")


class _OtherVersions(NamedTuple):
    base: AraVersion
    incoming: Incoming


def merge(
    workspace: Workspace,
    other: PathLike | None = None,
    *,
    base: PathLike | None = None,
    git: str | None = None,
    keep: Keep = None,
    dry_run: bool = False,
) -> MergeReport:
    """`git` alone names the other copy, and git finds the base. Beside `other`, it names the base."""
    choices = choices_in(keep, _SIDE_NAMES)
    others = _read_others(workspace, other, base, git)

    def bring_in(tx: Transaction) -> MergeReport:
        tables, key = SyncTables(workspace.db, tx.view.only_ara()), others.incoming.key
        (old, incoming), notes = _without_ignored(tx.view, others)
        ours = AraVersion(tx.view.files())
        memory = MergeMemory(merged_in=tables.hashes(key))
        merged = three_way(old, ours, incoming, keep=choices, memory=memory, name=tx.view.only_ara())
        changed = put_changes(tx, ours, merged, _SIDE_NAMES)
        apply_ignore_rules_if_any(tx.view)
        merged.diagnostics += notes
        tables.add_hashes(key, hashes_merged_in(merged))
        return report_of(merged, changed, _SIDE_NAMES, tx.diff() if dry_run else "")

    with garbage_collection_paused():
        return transact(workspace, bring_in, dry_run=dry_run)


def _without_ignored(view: View, others: _OtherVersions) -> tuple[_OtherVersions, list[Diagnostic]]:
    """The other copies without their ignored files, and a note that names those."""
    theirs = others.incoming.copy.files
    ignored = IgnoredFiles.among(theirs, theirs.get)
    modes = {path: file.mode for path, file in (others.base.files | theirs).items()}
    left_out = ignored.left_out_of_both(IgnoredFiles.in_store(view), modes)
    cache_skipped_files(view, theirs.keys() - left_out)
    if not left_out:
        return others, []
    base, copy = (
        AraVersion(file for file in files.values() if file.path not in left_out)
        for files in (others.base.files, theirs)
    )
    notes = ignored.note(left_out & theirs.keys(), "Each side keeps its own.")
    return _OtherVersions(base, others.incoming._replace(copy=copy)), notes


def put_changes(tx: Transaction, ours: AraVersion, merged: Merged, side_names: SideNames) -> list[str]:
    """Writes the merged files and returns their paths. Adds the day's record and any warning to `merged`."""
    changed = [path for path, file in merged.files.items() if file != ours.files.get(path)]
    changed[:0] = dropped_from_pins(ours, merged)
    if changed:
        _put_files(tx, changed, merged)
        for path in _record_choices(tx, merged.conflicts, side_names):
            if file := tx.view.file(path):
                merged.files[path] = file
                changed.append(path)
    return changed


def dropped_from_pins(side: AraVersion, merged: Merged) -> list[str]:
    """The only files that a merge removes: those of a pin that its later revision does not have."""
    return [path for path, file in side.files.items() if path not in merged.files and is_pinned(file)]


def _put_files(tx: Transaction, paths: list[str], merged: Merged) -> None:
    """Writes these files, and warns of any dependency cycle or dangling link that the merge adds."""
    old_dangling = {(found.file, found.message) for found in dangling_references(tx.view)}
    old_cycles = [{head.id for head in cycle} for cycle in dependency_cycles(tx.view)]
    for path in paths:
        if path in merged.files:
            tx.put_file(merged.files[path])
        else:
            tx.remove_file(path)
    merged.diagnostics += (
        found._replace(severity="warning")
        for found in dangling_references(tx.view)
        if (found.file, found.message) not in old_dangling
    )
    for cycle in dependency_cycles(tx.view):
        if not any({head.id for head in cycle} <= old for old in old_cycles):
            message = f"the merge closes a dependency cycle through {some_of([head.id for head in cycle])}."
            hint = "Take one of these dependencies out with `revise`."
            merged.diagnostics.append(
                Diagnostic("dependency-cycle", message, cycle[0].file, cycle[0].line, "warning", hint)
            )


def _record_choices(tx: Transaction, conflicts: list[Conflict], side_names: SideNames) -> list[str]:
    """Records each `--keep` over a belief's field as a revision from the value that lost."""
    chosen = [c for c in conflicts if c.kept and c.file.startswith("logic/") and c.place.field.isidentifier()]
    if not chosen:
        return []
    turn = open_turn(tx.view, datetime.now())
    notes = []
    for _, _, (entry, field), ours, theirs, kept in chosen:
        side, before, after = (
            (side_names.ours, theirs, ours) if kept is Side.OURS else (side_names.theirs, ours, theirs)
        )
        revision = {"turn": turn.number, "timestamp": turn.timestamp, "entry": entry}
        revision |= {
            "field": label_of("body" if field == "text" else field),
            "before": before,
            "after": after,
        }
        revision |= {"signal": "user-directive", "provenance": "user"}
        notes.append(("logic_revisions", revision | {"reason": f"{side_names.command} --keep {side}"}))
    edits = close_turn(turn, notes).edits
    for edit in edits:
        tx.apply(edit)
    return list(map(path_of, edits))


def choices_in(keep: Keep, side_names: SideNames) -> dict[str, Side]:
    sides = {side_names.ours: Side.OURS, side_names.theirs: Side.THEIRS}
    named = {"": keep} if isinstance(keep, str) else keep or {}
    for side in named.values():
        if side not in sides:
            hint = f"Write --keep {side_names.ours}, or --keep C07={side_names.theirs} for one entry."
            raise EpistemicError("usage", f"the side to keep is {' or '.join(sides)}, not `{side}`.", hint)
    return {name: sides[side] for name, side in named.items()}


def _read_others(
    workspace: Workspace, other: PathLike | None, base: PathLike | None, git: str | None
) -> _OtherVersions:
    if (base is None) == (git is None) or (other is None and git is None):
        hint = "Write `merge OTHER --base DIR`, or `merge --git BRANCH`."
        raise EpistemicError(
            "usage", "a merge needs the other copy, and the version that both came from.", hint
        )
    if other is not None:
        origin = AraSource(other)
        incoming = Incoming(AraVersion(_read(origin)), peer_key(origin.path), origin.name)
        if git is None:
            return _OtherVersions(AraVersion(_read(AraSource(base))), incoming)
        folder = workspace.folder or origin.path
        return _OtherVersions(
            AraVersion(git_source.files_at(folder, git_source.commit_named(folder, git))), incoming
        )
    if workspace.folder is None or git is None:
        hint = "Use --ara, or give the other copy as a folder."
        raise EpistemicError("usage", "--git needs an ARA that is a folder in a git repository.", hint)
    folder = workspace.folder
    commit = git_source.commit_named(folder, git)
    theirs = git_source.files_at(folder, commit)
    if not theirs:
        raise EpistemicError("no-ara", f"{git} has nothing at this ARA's path.", "Check it out, and name it.")
    shared = git_source.files_at(folder, git_source.fork_point(folder, commit))
    return _OtherVersions(AraVersion(shared), Incoming(AraVersion(theirs), peer_key(f"git {git}"), git))


def _read(origin: AraSource) -> list[File]:
    with journal.locked_and_recovered(origin.path, shared=True):
        return list(origin.read())
