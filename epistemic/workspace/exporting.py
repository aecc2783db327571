"""Hands an ARA over, from the store alone."""

from collections.abc import Iterable, Iterator

from epistemic.discipline.entry_lookup import placed_in
from epistemic.export.canonical import canonical_file, has_dialect
from epistemic.export.destination import real_place, refuse_inside, write_export
from epistemic.export.personal_paths import personal_paths
from epistemic.export.secret_warnings import secret_warning
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.store.view import Head, View
from epistemic.workspace.recipes_only import recipe_files
from epistemic.workspace.slicing import slice_files

_UNREAD = ("invalid-yaml", "not-utf8", "not-an-entry", "ragged-row", "conflict-marker", "unclosed-block")


def export(
    view: View,
    dest: str,
    folder: str | None,
    canonical: bool,
    chosen: tuple[str, list[Head]] | None,
    recipes_only: bool = False,
) -> list[Diagnostic]:
    """`chosen` is a query and the entries that it selects."""
    refuse_inside(folder, dest)
    if chosen and (aras := sorted({head.ara for head in chosen[1]})):
        view = View(view.db, aras)
    elif chosen:
        raise EpistemicError("empty-selection", "the query selects nothing.", "Try it with `query` first.")
    view.only_ara()
    found = view.diagnostics()
    if recipes_only:
        files = recipe_files(view, chosen[1] if chosen else None)
    elif chosen:
        files = slice_files(view, *chosen, found)
    else:
        files = _canonical(view, found) if canonical else view.files()
    if folder or chosen or recipes_only:
        write_export(_screened(files, found), dest)
    else:  # a whole copy of a store's ARA, which may come back by `sync`
        from epistemic.workspace.sync_state import Sharing

        sharing = Sharing(view.db, view.only_ara(), real_place(dest))
        write_export(sharing.noting(_screened(files, found)), dest)
        view.db.afterwards(sharing.record_if_allowed)
    return found


def _screened(files: Iterable[File], found: list[Diagnostic]) -> Iterator[File]:
    for file in files:
        found.extend(filter(None, (secret_warning(file), personal_paths(file))))
        yield file


def _canonical(view: View, found: list[Diagnostic]) -> Iterator[File]:
    """A file is kept as it is, with a warning, wherever rewriting it would lose something."""
    faults = {fault.file: fault.line for fault in reversed(found) if fault.code in _UNREAD}
    for file in view.files():
        entries = [placed.entry for placed in placed_in(view, file.path)]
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
