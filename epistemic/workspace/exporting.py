"""Exports an ARA: whole, in the official dialect, or in part."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from epistemic.export.canonical import canonical_file, has_dialect
from epistemic.export.destination import real_place, refuse_inside, write_export
from epistemic.export.empty_ara import EMPTY_TREE
from epistemic.export.personal_paths import personal_paths
from epistemic.export.secret_warnings import secret_warning
from epistemic.importers.folder import SKIPPED
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.kinds import home_of
from epistemic.query.run import heads_selected
from epistemic.store.view import View
from epistemic.store.where import Where
from epistemic.workspace.ara_source import AraSource
from epistemic.workspace.ignored_files import IgnoredFiles
from epistemic.workspace.recipes_only import recipe_files
from epistemic.workspace.slicing import slice_files
from epistemic.workspace.workspace import refuse_unread

_UNREAD = ("invalid-yaml", "not-utf8", "not-an-entry", "ragged-row", "conflict-marker", "unclosed-block")


class ExportOptions(NamedTuple):
    """The arguments of `Store.export`."""

    canonical: bool = False
    select: str | None = None
    recipes_only: bool = False
    include_ignored: bool = False


def export(view: View, origin: AraSource | None, dest: str, options: ExportOptions) -> list[Diagnostic]:
    """`origin` is the folder or archive of which the view is a cache, if it is one."""
    refuse_inside(view.folder, dest)
    chosen = None if options.select is None else heads_selected(view, options.select)
    chosen = chosen and [head for head in chosen if head.ara in view.aras]  # premises upstream come along
    if chosen is None:
        refuse_unread(view)
    elif not chosen:
        raise EpistemicError("empty-selection", "the query selects nothing.", "Try it with `query` first.")
    else:
        view = view.within(*sorted({head.ara for head in chosen}))
    ara, found = view.only_ara(), view.diagnostics()
    files: Iterable[File]
    if options.recipes_only:
        files = recipe_files(view, chosen)
    elif chosen:
        files = slice_files(view, options.select or "", chosen, options.include_ignored, found)
    else:
        files = _all_files(view, origin) if options.include_ignored else _unignored_files(view, found)
        files = _canonical(view, files, found) if options.canonical else files
    files = _warning_of_private_text(files, found)
    if view.folder or chosen or options.recipes_only:
        write_export(files, dest)
    else:  # a whole copy of a store's ARA, which may come back by `sync`
        from epistemic.workspace.sync_base import SyncBase

        sync_base = SyncBase(view.db, ara, real_place(dest))
        write_export(sync_base.noting(files), dest)
        view.db.afterwards(sync_base.record_if_allowed)
    return found


def _unignored_files(view: View, found: list[Diagnostic]) -> Iterator[File]:
    ignored, modes = IgnoredFiles.in_store(view), view.paths()
    left_out = ignored.left_out_of(modes)
    found += ignored.note(left_out)
    return filter(None, (view.file(path) for path in modes if path not in left_out))


def _all_files(view: View, origin: AraSource | None) -> Iterator[File]:
    """A cache holds an ignored folder as an empty one, so its files are read from the disk."""
    stamps = {path: stamp for path, (_, stamp) in view.file_states().items()}
    skipped = tuple(f"{path}/" for path, stamp in stamps.items() if stamp == SKIPPED)
    files: Iterable[File] = (file for file in view.files() if stamps[file.path] != SKIPPED)
    if origin and skipped:
        files = chain(
            files, origin.read([path for path in origin.stamps({}) if f"{path}/".startswith(skipped)])
        )
    for file in files:
        if file.mode is Mode.UNREAD:
            message, hint = f"this file was not read: {file.data.decode()}.", "Leave out --include-ignored."
            raise EpistemicError("unread-file", message, hint, file=file.path)
        yield file


def _warning_of_private_text(files: Iterable[File], found: list[Diagnostic]) -> Iterator[File]:
    for file in files:
        found.extend(filter(None, (secret_warning(file), personal_paths(file))))
        yield file


def _canonical(view: View, files: Iterable[File], found: list[Diagnostic]) -> Iterator[File]:
    """A file is kept as it is, with a warning, wherever rewriting it would lose something."""
    if not any((home := home_of(path)) and home.kind == "node" for path in view.paths()):
        yield EMPTY_TREE  # the official parser reads no ARA without one
    faults = {fault.file: fault.line for fault in reversed(found) if fault.code in _UNREAD}
    for file in files:
        entries = view.entries_where(Where(file=file.path))
        if not has_dialect(file.path, entries):
            yield file
            continue
        rendered, altered = canonical_file(file.path, entries)
        if altered or file.path in faults:
            why = f"{altered.id} has no official form" if altered else "part of it could not be read"
            line = altered.line if altered else faults[file.path]
            found.append(
                Diagnostic("not-canonical", f"this file is exported as it is: {why}.", file.path, line)
            )
        yield file if altered or file.path in faults else rendered._replace(mode=file.mode)
