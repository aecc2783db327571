"""The Python API. The command line, the REPL, the MCP server and the viewer each work on a `Store`.

`Store.workspace` is internal: they use it for what is not public, such as several reads of one snapshot.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

from epistemic.model.answer import Answer
from epistemic.model.diagnostics import Diagnostic, EpistemicError, Span
from epistemic.query.engine.entry_names import entries_named
from epistemic.query.language.syntax import Constant
from epistemic.query.run import answer, entries_of
from epistemic.workspace.folder_import import Progress, garbage_collection_paused
from epistemic.workspace.workspace import Workspace

if TYPE_CHECKING:
    import networkx

    from epistemic.falsify.checks import ChecksSource
    from epistemic.falsify.verdicts import Report
    from epistemic.merge.merge_report import MergeReport
    from epistemic.model.public_entries import Entry
    from epistemic.model.receipt import FixReport, Receipt
    from epistemic.query.foresight.brief import Brief
    from epistemic.query.foresight.stats import Stats
    from epistemic.runs.logged_run import Run
    from epistemic.runs.reproduction import Reproduction
    from epistemic.upstream.reports import UpdateReport

PathLike: TypeAlias = str | os.PathLike[str]


def open(
    path_or_url: PathLike | None = None,
    *,
    name: str | None = None,
    create: bool = False,
    progress: Progress | None = None,
) -> "Store":
    """Opens an ARA (a folder or a .zip), or a store (a SQLite file or a PostgreSQL URL).

    With no argument, it opens `./ara` or the ARA that holds the current folder. In a store, `name`
    picks one ARA, and `create` makes the store if it is not there.
    """
    if path_or_url is None:
        return Store.for_ara(None, progress=progress)
    place = os.path.expanduser(path_or_url)
    if os.path.isdir(place) or place.lower().endswith(".zip"):
        return Store.for_ara(place, progress=progress)
    return Store.at(place, name=name, create=create, progress=progress)


def init(path: PathLike = "ara", *, title: str | None = None) -> "Store":
    """Makes an empty ARA in a new or empty folder, and opens it."""
    from epistemic.workspace.init import start_ara

    return Store.for_ara(start_ara(os.fspath(path), title))


def measure(
    expressions: PathLike | None,
    /,
    *evidence: PathLike,
    decimal: Literal[".", ","] | None = None,
    within: PathLike | None = None,
) -> Answer:
    """Computes expressions on evidence. A source alone, or after None, is described."""
    from epistemic.falsify import measurement
    from epistemic.falsify.settings import Settings

    settings = Settings(decimal=decimal, within=within)
    if expressions is None or (evidence and isinstance(expressions, str)):
        return measurement.measure(expressions, evidence, settings)
    return measurement.measure(None, (expressions, *evidence), settings)


class Store:
    """One ARA, or a store of many. A refusal is always an `EpistemicError`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @classmethod
    def for_ara(cls, path: PathLike | None, *, progress: Progress | None = None) -> Self:
        """An ARA's folder or archive. It stays the only truth: each answer reflects its latest edits."""
        return cls(Workspace.for_ara(path, progress))

    @classmethod
    def at(
        cls,
        location: PathLike,
        *,
        name: str | None = None,
        create: bool = False,
        progress: Progress | None = None,
    ) -> Self:
        """A SQLite file or a PostgreSQL URL."""
        return cls(Workspace.at(os.fspath(location), name, create, progress))

    @property
    def names(self) -> list[str]:
        """The ARAs that a query runs over."""
        with self.workspace.reading() as view:
            return view.aras

    def query(self, text: str) -> Answer:
        """Answers one query. No query writes, or reads any file outside the ARA."""
        with self.workspace.reading() as view, garbage_collection_paused():
            return answer(view, text)

    def entries(self, query: str = "entries") -> list["Entry"]:
        """The entries that a query lists, typed and whole."""
        from epistemic.model.public_entries import public_entry

        with self.workspace.reading() as view, garbage_collection_paused():
            return list(map(public_entry, entries_of(view, query)))

    def get(self, id: str) -> "Entry":
        """The one entry with this id or title."""
        from epistemic.model.public_entries import public_entry

        with self.workspace.reading() as view:
            heads = entries_named(view, Constant(id, id, Span(0, len(id))))
            if len(heads) > 1:
                places = ", ".join(f"{head.file}:{head.line}" for head in heads)
                raise EpistemicError("duplicate-id", f"{id} names the entries at {places}.", "Use `entries`.")
            return public_entry(view.entry(heads[0].serial))

    def brief(self, *, tokens: int = 3000, about: str | None = None) -> "Brief":
        """What a fresh context must know, within a budget of tokens."""
        from epistemic.query.foresight.brief import brief

        with self.workspace.reading() as view, garbage_collection_paused():
            return brief(view, tokens=tokens, about=about)

    def stats(self) -> "Stats":
        """How many entries there are of each kind, and how that grew."""
        from epistemic.query.foresight.stats import stats

        with self.workspace.reading() as view:
            return stats(view)

    def check(self, *, official: bool = False) -> list[Diagnostic]:
        """What is wrong with the ARA: dangling ids, cycles, false quotes and the like.

        `official` adds what the official ARA checklist and parser would refuse.
        """
        from epistemic.audit.check_rules import check

        with self.workspace.reading() as view, garbage_collection_paused():
            return check(view, official=official)

    def fix(
        self, *, official: bool = False, ignore: Iterable[str] = (), dry_run: bool = False
    ) -> "FixReport":
        """Mends the findings of `check` that need no judgement, but for those with a code in `ignore`."""
        from epistemic.workspace.check_fixes import fix

        codes = {ignore} if isinstance(ignore, str) else set(ignore)
        return fix(self.workspace, official=official, dry_run=dry_run, ignored=codes)

    def validate(
        self,
        *evidence: PathLike,
        checks: "ChecksSource | None" = None,
        only: str | Sequence[str] | None = None,
        decimal: Literal[".", ","] | None = None,
        record: bool = False,
        accept: str | None = None,
        dry_run: bool = False,
        within: PathLike | None = None,
        strict: bool = False,
    ) -> "Report":
        """Runs each belief's `Falsified when` on the evidence or, given none, on what it is bound to.

        Only `record` and `accept` write. With `within`, no file outside that folder is read.
        """
        from epistemic.falsify.settings import Settings
        from epistemic.falsify.validation import validate

        settings = Settings(checks, only, decimal, record, accept, dry_run, within, strict=strict)
        return validate(self.workspace, evidence, settings._replace(progress=self.workspace.progress))

    def run(
        self,
        command: Sequence[PathLike],
        *,
        title: str | None = None,
        outputs: PathLike | Sequence[PathLike] = (),
        record: bool = False,
    ) -> "Run":
        """Runs a command in the current folder, logs it, and validates what is bound to its `outputs`."""
        from epistemic.falsify.settings import Settings
        from epistemic.runs.logged_run import run_and_log
        from epistemic.runs.recorded_command import Command

        if isinstance(command, str):
            raise EpistemicError(
                "usage", "a command is a list of arguments.", 'Write ["python", "train.py"].'
            )
        patterns = [outputs] if isinstance(outputs, str | os.PathLike) else outputs
        typed = Command.typed([str(word) for word in command], [str(pattern) for pattern in patterns])
        return run_and_log(self.workspace, typed, {"title": title}, Settings(record=record))

    def reproduce(self, id: str, *, yes: bool = False, record: bool = False) -> "Reproduction":
        """Lists the commands behind an entry. Only with `yes` does it run them, and compare the results."""
        from epistemic.falsify.settings import Settings
        from epistemic.runs.reproduction import reproduce

        return reproduce(self.workspace, id, lambda commands: yes, Settings(record=record))

    def record(self, operations: Sequence[Mapping[str, Any]], *, dry_run: bool = False) -> "Receipt":
        """Writes a batch of operations: all of it lands, or none. A dry run gives the diff instead."""
        from epistemic.workspace.batch_recording import record

        return record(self.workspace, operations, dry_run=dry_run)

    def log(self, type: str, title: str, **fields: Any) -> "Receipt":
        """Adds a fact of the journey to the tree."""
        return self._record_one("log", type=type, title=title, **fields)

    def observe(self, content: str, **fields: Any) -> "Receipt":
        """Stages an interpretation."""
        return self._record_one("observe", content=content, **fields)

    def crystallize(self, observation: str, *, signal: str, **fields: Any) -> "Receipt":
        """Promotes an observation to a claim, or to another `kind`, on a closure signal."""
        return self._record_one("crystallize", observation=observation, signal=signal, **fields)

    def revise(self, id: str, set: Mapping[str, Any], *, signal: str, **options: Any) -> "Receipt":
        """Sets fields of a belief, with the before and after on record."""
        return self._record_one("revise", id=id, set=set, signal=signal, **options)

    def refute(self, id: str, **options: Any) -> "Receipt":
        """Refutes a belief `because` of an experiment, and keeps it on file as a dead end."""
        return self._record_one("refute", id=id, **options)

    def _record_one(self, op: str, /, dry_run: bool = False, **given: Any) -> "Receipt":
        return self.record([{**given, "op": op}], dry_run=dry_run)

    def merge(
        self,
        other: PathLike | None = None,
        *,
        base: PathLike | None = None,
        git: str | None = None,
        keep: Literal["ours", "theirs"] | Mapping[str, str] | None = None,
        dry_run: bool = False,
    ) -> "MergeReport":
        """Brings in another copy of this ARA, given their common `base`, or a `git` revision of it."""
        from epistemic.workspace.merging import merge

        return merge(self.workspace, other, base=base, git=git, keep=keep, dry_run=dry_run)

    def sync(
        self,
        path: PathLike,
        *,
        keep: Literal["store", "folder"] | Mapping[str, str] | None = None,
        dry_run: bool = False,
    ) -> "MergeReport":
        """Merges this store and a folder, both ways."""
        from epistemic.workspace.syncing import sync

        return sync(self.workspace, path, keep=keep, dry_run=dry_run)

    def use(
        self,
        source: PathLike,
        name: str,
        *,
        ref: str | None = None,
        subfolder: str | None = None,
        source_name: str | None = None,
        replace: bool = False,
    ) -> "UpdateReport":
        """Pins another ARA under `upstream/NAME/`: a folder, a .zip, a git URL, or an ARA in a store."""
        from epistemic.model.pin import Pin
        from epistemic.upstream.pinning import use

        given = Pin(os.fspath(source), ref or "", subfolder or "", source_name or "")
        return use(self.workspace, name, given, replace=replace)

    def update(self, name: str | None = None, *, check: bool = False) -> "UpdateReport":
        """Reads the sources again and moves the pins, or this one. With `check`, it writes nothing."""
        from epistemic.upstream.pinning import update

        return update(self.workspace, name, check=check)

    def import_ara(
        self, path: PathLike, *, name: str | None = None, replace: bool = False, include_ignored: bool = False
    ) -> list[Diagnostic]:
        """Reads a folder or archive into this store, and gives what could not be understood."""
        return self.workspace.import_ara(path, name, replace, include_ignored)

    def export(
        self,
        dest: PathLike,
        *,
        canonical: bool = False,
        select: str | None = None,
        recipes_only: bool = False,
        include_ignored: bool = False,
    ) -> list[Diagnostic]:
        """Writes the ARA to a new folder or .zip: byte for byte, in the official dialect, or in part."""
        from epistemic.workspace.exporting import ExportOptions, export

        with self.workspace.reading() as view:
            options = ExportOptions(canonical, select, recipes_only, include_ignored)
            return export(view, self.workspace.origin, os.fspath(dest), options)

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        """A node for each entry, and an edge, keyed by its type, for each link."""
        from epistemic.query.engine.networkx_export import to_networkx

        with self.workspace.reading() as view:
            return to_networkx(view)

    def close(self) -> None:
        self.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
