"""The Python API. Every other door goes through it."""

import os
from typing import TYPE_CHECKING, Self, TypeAlias

from epistemic.model.answer import Answer
from epistemic.model.diagnostics import Diagnostic, EpistemicError, Span
from epistemic.query.engine.names import entries_named
from epistemic.query.run import answer, entries_of, heads_selected
from epistemic.query.language.syntax import Constant
from epistemic.workspace.mirror import Progress
from epistemic.workspace.workspace import Workspace, refuse_unread

if TYPE_CHECKING:
    import networkx

    from epistemic.model.entities import Entry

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
        with self.workspace.reading() as view:
            return answer(view, text)

    def entries(self, query: str = "entries") -> list["Entry"]:
        """The entries that a query lists, typed and whole."""
        with self.workspace.reading() as view:
            return entries_of(view, query)

    def get(self, id: str) -> "Entry":
        """The one entry with this id or title."""
        with self.workspace.reading() as view:
            heads = entries_named(view, Constant(id, id, Span(0, len(id))))
            if len(heads) > 1:
                places = ", ".join(f"{head.file}:{head.line}" for head in heads)
                raise EpistemicError("duplicate-id", f"{id} names the entries at {places}.", "Use `entries`.")
            return view.entries([heads[0].serial])[0]

    def import_ara(
        self, path: PathLike, *, name: str | None = None, replace: bool = False
    ) -> list[Diagnostic]:
        """Reads a folder or archive into this store, and gives what could not be understood."""
        return self.workspace.import_ara(path, name, replace)

    def export(
        self,
        dest: PathLike,
        *,
        canonical: bool = False,
        select: str | None = None,
        recipes_only: bool = False,
    ) -> list[Diagnostic]:
        """Writes the ARA to a new folder or .zip: byte for byte, in the official dialect, or a slice of it."""
        from epistemic.workspace.exporting import export

        with self.workspace.reading() as view:
            chosen = None if select is None else (select, heads_selected(view, select))
            if not chosen:
                refuse_unread(view)
            return export(view, os.fspath(dest), self.workspace.folder, canonical, chosen, recipes_only)

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        """A node for each entry, and an edge, keyed by its type, for each link."""
        from epistemic.query.engine.network import to_networkx

        with self.workspace.reading() as view:
            return to_networkx(view)

    def close(self) -> None:
        self.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
