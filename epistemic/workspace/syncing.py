"""Merges a store's ARA and a folder both ways.

The folder is the incoming side, since others may already cite the store's ids. It is written before
the store commits. A crash between the two leaves the old base, and the same merge is simply done again.
"""

from epistemic.merge.ara_merge import Incoming, Merged, three_way
from epistemic.merge.ara_version import AraVersion, is_text
from epistemic.merge.field_history import MergeMemory
from epistemic.merge.field_resolution import Side
from epistemic.merge.line_merge import line_end, with_line_ends_of
from epistemic.merge.merge_report import MergeReport, SideNames, report_of, unshared_report
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import EpistemicError
from epistemic.store.sync_tables import LAST_PEER, SyncTables, aras_shared_with
from epistemic.workspace import journal
from epistemic.workspace.ara_source import AraSource
from epistemic.workspace.folder_import import garbage_collection_paused
from epistemic.workspace.ignored_files import IgnoredFiles, apply_ignore_rules_if_any
from epistemic.workspace.merging import Keep, PathLike, choices_in, dropped_from_pins, put_changes
from epistemic.workspace.sync_base import SyncBase, peer_key
from epistemic.workspace.transaction import Transaction, transact
from epistemic.workspace.workspace import Workspace

_SIDE_NAMES = SideNames("sync", "store", "folder")


def sync(workspace: Workspace, path: PathLike, *, keep: Keep = None, dry_run: bool = False) -> MergeReport:
    choices, origin = choices_in(keep, _SIDE_NAMES), AraSource(path)
    _check_sides(workspace, origin)

    with (
        workspace.turn,
        garbage_collection_paused(),
        journal.locked_and_recovered(origin.path, shared=dry_run),
    ):
        one = Workspace(workspace.db, None, _name_in_store(workspace, origin), workspace.progress)
        return transact(one, lambda tx: _exchange(tx, origin, choices, dry_run), dry_run=dry_run)


def _exchange(tx: Transaction, origin: AraSource, choices: dict[str, Side], dry_run: bool) -> MergeReport:
    db, ara = tx.view.db, tx.view.only_ara()
    ignored, stored, on_disk = IgnoredFiles.in_origin(origin), tx.view.paths(), origin.modes()
    left_out = ignored.left_out_of_both(IgnoredFiles.in_store(tx.view), stored | on_disk)
    store = AraVersion(filter(None, (tx.view.file(path) for path in stored if path not in left_out)))
    folder = AraVersion(origin.read(on_disk.keys() - left_out))
    sync_base = SyncBase(db, ara, origin.path)
    shared = sync_base.base(store.files, folder.files)
    shared = [file for file in shared or () if file.path not in left_out]
    base = AraVersion(shared) if shared or not folder.files or not store.files else None
    memory = MergeMemory(superseded=SyncTables(db, ara).hashes(LAST_PEER))
    incoming = Incoming(folder, sync_base.key, origin.name)
    merged = three_way(base, store, incoming, keep=choices, memory=memory, both_ways=True, name=ara)
    if base is None and folder.files != store.files and (merged.open_conflicts or not choices):
        return unshared_report(merged, store, folder, _SIDE_NAMES)
    _follow_line_ends(merged, base or AraVersion(), folder)
    changed = put_changes(tx, store, merged, _SIDE_NAMES)
    result = merged.files | merged.their_side
    to_write: dict[str, File | None] = dict.fromkeys(dropped_from_pins(folder, merged))
    to_write |= {path: file for path, file in result.items() if file != folder.files.get(path)}
    sync_base.record(merged.files.values())
    apply_ignore_rules_if_any(tx.view)
    merged.diagnostics += ignored.note(left_out, "Each side keeps its own.")
    if to_write and not dry_run:
        journal.commit(origin.path, {path: folder.files.get(path) for path in to_write}, to_write)
    return report_of(merged, [*changed, *to_write], _SIDE_NAMES, tx.diff() if dry_run else "")


def _check_sides(workspace: Workspace, origin: AraSource) -> None:
    if workspace.origin:
        hint = "Give one with --store. For two folders, use `merge`."
        raise EpistemicError("no-store", "a sync is between a folder and a store.", hint)
    if origin.is_archive:
        hint = "Bring it in with `merge`, or export it to a folder first."
        raise EpistemicError("read-only", "an archive can't be written to.", hint)
    workspace.refuse_store_inside(origin)


def _name_in_store(workspace: Workspace, origin: AraSource) -> str:
    """The ARA that the folder was shared with, or else the one of its name, or else the only one."""
    with workspace.reading() as view:
        shared = [ara for ara in aras_shared_with(view.db, peer_key(origin.path)) if ara in view.aras]
        if len(shared) == 1:
            return shared[0]
        return origin.name if origin.name in view.aras else view.only_ara()


def _follow_line_ends(merged: Merged, base: AraVersion, folder: AraVersion) -> None:
    """The merge keeps the store's line ends; but where the folder changed them, that is an edit too."""
    for path, old in base.files.items():
        model: File | None = folder.files.get(path)
        if model and line_end(model.data) != line_end(old.data) and is_text(model):
            for files in (merged.files, merged.their_side):
                if path in files and is_text(files[path]):
                    files[path] = files[path]._replace(data=with_line_ends_of(model.data, files[path].data))
