"""Decides which files are left out: those that a .gitignore ignores, and that no entry lives in or cites.

The parsers and the schema are imported late, since a query on a folder may come through here.
"""

import posixpath
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from epistemic.importers.cited_files import PathPatterns, cited_paths, folders_above, tested_on_paths
from epistemic.importers.folder import SKIPPED, read_file
from epistemic.importers.gitignore import IgnoreRules, is_gitignore
from epistemic.model.ara_files import Chunk, File, Mode
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry
from epistemic.model.kinds import KINDS, Syntax, home_of
from epistemic.model.text import some_of
from epistemic.model.upstream_names import split_pinned_path
from epistemic.store.view import View
from epistemic.workspace.ara_source import AraSource

_MOST_NAMED = 50
_HINT = "Add --include-ignored to bring it along."
_RULES_APPLIED = "applied"
"""In a store, the stamp of a .gitignore whose rules were applied. Any change to the file clears it."""


class IgnoredFiles:
    """The entries are asked for only once a file is found to be ignored."""

    def __init__(self, read: Callable[[str], File | None], entries: Callable[[], Iterable[Entry]]) -> None:
        self._read, self._read_entries = read, entries
        self._rules = IgnoreRules(read)

    @classmethod
    def in_store(cls, view: View) -> "IgnoredFiles":
        return cls(view.file, view.entries_naming_files)

    @classmethod
    def among(cls, paths: Iterable[str], read: Callable[[str], File | None]) -> "IgnoredFiles":
        """For files that are in no store, such as a folder's."""

        def entries() -> Iterable[Entry]:
            files = (read(path) for path in paths if home_of(path) and not ignored.is_ignored(path))
            return [entry for file in files for entry in _entries_in(file)]

        ignored = cls(read, entries)
        return ignored

    @classmethod
    def in_origin(cls, origin: AraSource) -> "IgnoredFiles":
        return cls.among(origin.stamps({}), origin.file_reader())

    def is_ignored(self, path: str, *, is_folder: bool = False) -> bool:
        """Whether a .gitignore ignores it, and no entry lives in it. It may still be cited."""
        return self._rules.ignores(path, is_folder=is_folder) and not self._holds_entries(path)

    def is_left_out(self, path: str, *, is_folder: bool = False) -> bool:
        return self.is_ignored(path, is_folder=is_folder) and not self._is_cited(path)

    def left_out_of(self, modes: Mapping[str, Mode]) -> set[str]:
        """Those of these paths that are left out."""
        return {path for path, mode in modes.items() if self.is_left_out(path, is_folder=mode is Mode.FOLDER)}

    def left_out_of_both(self, other: "IgnoredFiles", modes: Mapping[str, Mode]) -> set[str]:
        """For two copies of an ARA: the paths that either ignores, and that neither cites."""
        return {
            path
            for path, mode in modes.items()
            if any(side.is_ignored(path, is_folder=mode is Mode.FOLDER) for side in (self, other))
            and not any(side._is_cited(path) for side in (self, other))
        }

    def may_be_cited_within(self, folder: str) -> bool:
        """Whether an entry could cite something in this ignored folder."""
        return self._is_in_cited_folder(folder) or any(
            patterns.may_match_within(folder) for patterns in (self._cited, self._tested)
        )

    def note(self, left_out: Iterable[str], hint: str = _HINT) -> list[Diagnostic]:
        """Names what was left out, if anything was. An ignored folder is named in place of its files."""
        names = sorted({self._name_for(path) for path in left_out})
        message = f"left out what a .gitignore ignores: {some_of(names, _MOST_NAMED)}."
        return [Diagnostic("ignored-file", message, severity="note", hint=hint)] if names else []

    def _name_for(self, path: str) -> str:
        folders = [
            folder
            for folder in (path, *folders_above(path))
            if self._rules.ignores(folder, is_folder=True) and not self.may_be_cited_within(folder)
        ]
        return f"{folders[-1]}/" if folders and folders[-1] != path else path

    def _holds_entries(self, path: str) -> bool:
        """Sections and evidence do not count, or every markdown file and every log would."""
        if split_pinned_path(path):
            return True
        home = home_of(path)
        if home is None or home.syntax in (Syntax.PROSE, Syntax.EVIDENCE):
            return path.lower() == "paper.md"
        if home.syntax is not Syntax.ENTRIES or home.kind in KINDS:
            return True
        return any(entry.kind != "section" for entry in _entries_in(self._read(path)))

    def _is_cited(self, path: str) -> bool:
        # A file under evidence/ may be cited by the end of its path.
        parts = path.split("/")
        endings = ["/".join(parts[at:]) for at in range(len(parts) if parts[0] == "evidence" else 1)]
        if any(map(self._cited.matches, endings)) or self._tested.matches(path):
            return True
        return self._is_in_cited_folder(path) or self._is_data_in_tested_folder(path)

    def _is_in_cited_folder(self, path: str) -> bool:
        """Only a folder that is itself ignored counts: to cite `src/` is not to cite src/node_modules."""
        folders = self._cited.matched_folders(path) + self._tested.matched_folders(path)
        return any(self._rules.ignores(folder, is_folder=True) for folder in folders)

    def _is_data_in_tested_folder(self, path: str) -> bool:
        if not self._tested.matched_folders(path) or self._rules.ignores(
            posixpath.dirname(path), is_folder=True
        ):
            return False
        from epistemic.importers.evidence.folder_contents import PLAIN_FORMATS

        return posixpath.splitext(path)[1].lower() in PLAIN_FORMATS

    @cached_property
    def _entries(self) -> list[Entry]:
        entries = list(self._read_entries())
        ignored = set(filter(self.is_ignored, {entry.file for entry in entries}))
        return [entry for entry in entries if entry.file not in ignored]

    @cached_property
    def _cited(self) -> PathPatterns:
        return cited_paths(self._entries)

    @cached_property
    def _tested(self) -> PathPatterns:
        return tested_on_paths(self._entries)


def _entries_in(file: File | None) -> list[Entry]:
    from epistemic.importers.ara_file import entries_in

    return entries_in(file) if file else []


def apply_ignore_rules(view: View, ignored: IgnoredFiles | None = None) -> None:
    """Drops the entries of the files that are left out, and reads them from files that no longer are.

    Every file keeps its bytes. The caller has a write transaction open.
    """
    db, ara = view.db, view.only_ara()
    states, parsed, modes = view.file_states(), view.parsed_paths(), view.paths()
    left_out = (ignored or IgnoredFiles.in_store(view)).left_out_of(modes)
    unparsed = {path for path in modes.keys() - parsed - left_out if _is_worth_parsing(path, modes[path])}
    if paths := sorted((left_out & parsed) | unparsed):
        from epistemic.importers.ara_file import read_chunks
        from epistemic.store.writer import Writer

        writer = Writer(db, ara)
        for file in filter(None, map(view.file, paths)):
            chunks = [Chunk(file.data)] if file.path in left_out else read_chunks(file)
            writer.put_file(file.path, file.mode, chunks, *states[file.path])
        writer.finish()
    for path, state in states.items():
        if is_gitignore(path) and state.stamp is None:
            db.set_stamp(ara, path, state.digest, _RULES_APPLIED)


def apply_ignore_rules_if_any(view: View) -> None:
    """After a merge into a store, which may have changed the rules, or what is cited."""
    if view.folder is None and any(map(is_gitignore, view.paths())):
        apply_ignore_rules(view)


def cache_skipped_files(view: View, paths: Iterable[str]) -> None:
    """Reads into a cache those of these files that lie in skipped folders, for a merge to compare."""
    skipped = {path for path, (_, stamp) in view.file_states().items() if stamp == SKIPPED}
    for path in paths if view.folder and skipped else ():
        if not skipped.isdisjoint(folders_above(path)) and (file := read_file(view.folder or "", path)):
            from epistemic.store.writer import Writer

            Writer(view.db, view.only_ara()).put_file(path, file.mode, [Chunk(file.data)])


def _is_worth_parsing(path: str, mode: Mode) -> bool:
    """Whether a file is of a sort that can be left out, and otherwise gives entries or diagnostics."""
    home = home_of(path) if mode is not Mode.FOLDER else None
    gives_entries = home is not None and home.syntax in (Syntax.ENTRIES, Syntax.PROSE, Syntax.EVIDENCE)
    return gives_entries or mode in (Mode.LINK, Mode.UNREAD)
