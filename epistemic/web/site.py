"""From an address to its page. It knows the store, and nothing of HTTP."""

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from markupsafe import Markup

from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.query.engine.names import entries_named
from epistemic.query.engine.plan import view_as_of
from epistemic.query.foresight.stats import stats
from epistemic.store.database import Bindings
from epistemic.store.view import Head, View
from epistemic.web.dossier import consequences_of, dossier_of, named
from epistemic.web.figures import media_type
from epistemic.web.graph import Graph, claim_graph
from epistemic.web.markup import render
from epistemic.web.parts import VIEWS, Parts, census_of
from epistemic.web.subgraph import STATED, Asked, ask, heads_of_rows
from epistemic.web.tree import exploration_tree
from epistemic.workspace.workspace import Workspace

T = TypeVar("T")

_MOST_LIT, _MOST_KEPT, _MOST_DUPLICATES = 1000, 16, 10
# What changes whenever another connection commits.
_COMMITS = {"sqlite": "PRAGMA data_version", "postgresql": "SELECT CAST(pg_current_snapshot() AS text)"}


class Address(NamedTuple):
    """All that a page depends on. Each is a parameter of its URL."""

    ara: str = ""
    view: str = ""
    q: str = ""
    entry: str = ""
    whatif: str = ""


class Site:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._version = ""
        self._kept: dict[tuple[object, ...], Any] = {}

    def version(self) -> str:
        """It changes when the store may have."""
        with self._workspace.reading() as view:
            return self._note_version(view)

    def figure(self, ara: str, path: str) -> tuple[str, bytes] | None:
        with self._workspace.reading() as everything:
            view = _narrowed(everything, ara)
            type = media_type(view, path)
            file = view.file(path) if type else None
            return (type, file.data) if type and file else None

    def page(self, address: Address) -> str:
        with self._workspace.reading() as everything:
            version = self._note_version(everything)
            view = _narrowed(everything, address.ara) if address.ara else everything
            shown, stage, side, lit = self._contents(view, address)
            name = view.aras[0] if len(view.aras) == 1 else "All ARAs"
            values = {"view": shown, "stage": stage, "side": side, "lit": lit, "version": version}
            return render("served.html", address=address, name=name, many=len(everything.aras) > 1, **values)

    def _contents(self, view: View, address: Address) -> tuple[str, Markup, Markup, list[str] | None]:
        """The view that is shown, its drawing, the panel beside it, and the keys that light up."""
        parts = Parts(view, _figure_source, served=True)
        census = self._remembered(view, "census", lambda: census_of(view))
        side, asked, chosen = None, None, []
        if text := address.q.strip():
            try:
                asked = self._remembered(view, ("ask", text), lambda: ask(view, text, _MOST_LIT))
                side = parts.answer(asked)
            except EpistemicError as error:
                side = parts.refusal(error, text)
        if address.entry:
            try:
                chosen = entries_named(view, named(address.entry))[:_MOST_DUPLICATES]
                dossiers = [dossier_of(view, head) for head in chosen]
                side = parts.entry(dossiers, with_consequences=bool(address.whatif))
            except EpistemicError as error:
                side = parts.refusal(error)
        focus = _focus(view, asked, chosen, supposing=bool(address.whatif))
        shown = address.view if address.view in VIEWS else _best_view(asked.heads if asked else chosen)
        graph: Graph | None = None
        if shown == "growth":
            stage = parts.growth(self._remembered(view, "stats", lambda: stats(view)))
        elif len(view.aras) != 1 and not focus:
            stage = parts.shelf()
        elif shown == "tree":
            stage = parts.tree(exploration_tree(view, focus), census)
        else:
            when, types = (asked.when, asked.types) if asked else (None, STATED)
            # In a whole graph, choosing another kind of entry must not move the claims about.
            guests = [*asked.named, *asked.heads] if asked else []
            graph = claim_graph(view_as_of(view, when), focus, guests, types)
            stage = parts.graph(graph, census, focused=bool(focus), past=when.text if when else "")
        if side is None and graph is None and len(view.aras) == 1:
            graph = claim_graph(view)
        lit = [parts.key(head) for head in asked.heads] if asked and asked.heads else None
        return shown, stage, side or parts.overview(census, graph), lit

    def _note_version(self, view: View) -> str:
        db, bind = view.db, Bindings()
        state = (
            db.value(_COMMITS[db.driver.partition("+")[0]]),
            db.rows("SELECT name, next_serial FROM ara ORDER BY name"),
            db.rows(
                f"SELECT path, digest FROM file AS f WHERE {view.scope('f', bind)} ORDER BY ara, path", bind
            ),
        )
        version = hashlib.sha256(ascii(state).encode()).hexdigest()[:16]
        if version != self._version:
            self._version, self._kept = version, {}
        return version

    def _remembered(self, view: View, name: object, make: Callable[[], T]) -> T:
        """What costs as much as the store is large is made once for each version."""
        key = (name, *view.aras)
        kept: T = self._kept.pop(key) if key in self._kept else make()
        self._kept[key] = kept
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return kept


def _narrowed(view: View, ara: str) -> View:
    if ara not in view.aras:
        hint = did_you_mean(ara, view.aras, f"There is {', '.join(view.aras) or 'none'}.")
        raise EpistemicError("unknown-ara", f"there is no ARA named {ara} here.", hint)
    return View(view.db, [ara], view.folder, view.root)


def _focus(view: View, asked: Asked | None, chosen: list[Head], *, supposing: bool) -> list[Head]:
    """What a drawing of part of the ARA is centred on, the most wanted first."""
    if chosen and supposing:
        falls = consequences_of(view, f"{chosen[0].ara}:{chosen[0].id}")
        return [*chosen, *heads_of_rows(view, falls.rows)]
    return list(dict.fromkeys([*chosen, *asked.named, *asked.heads])) if asked else chosen


def _best_view(heads: list[Head]) -> str:
    return "tree" if heads and all(head.kind == "node" for head in heads) else "claims"


def _figure_source(ara: str, path: str) -> Markup:
    return Markup('src="figure?{}"').format(urlencode({"ara": ara, "path": path}))
