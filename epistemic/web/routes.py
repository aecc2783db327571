"""Makes the page for an address. It reads the store, and knows nothing of HTTP."""

import hashlib
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from markupsafe import Markup

from epistemic.api import Store
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.entities import EntryHeader
from epistemic.query.engine.entry_names import entries_named
from epistemic.query.engine.selection_compiler import view_as_of
from epistemic.store.view import View
from epistemic.web.answer_subgraph import AnsweredQuery, ask, heads_of_rows
from epistemic.web.claim_graph import MOST_FOCUS, Graph, claim_graph
from epistemic.web.entry_page import consequences_of, entry_pages_of, named
from epistemic.web.figures import media_type
from epistemic.web.page_sections import VIEWS, PageSections, best_view, count_statuses
from epistemic.web.template_rendering import render
from epistemic.web.tree_outline import exploration_tree

if TYPE_CHECKING:
    from epistemic.falsify.verdicts import Report

T = TypeVar("T")

_MOST_LIT, _MOST_KEPT = 1000, 32
_AN_ID = re.compile(r"([\w-]+:)?[A-Za-z][A-Za-z-]{0,3}\d+")


class Address(NamedTuple):
    """All that a page depends on. Each is a parameter of its URL."""

    ara: str = ""
    view: str = ""
    q: str = ""
    entry: str = ""
    whatif: str = ""
    test: str = ""


class Site:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._version = ""
        self._cache: dict[tuple[object, ...], Any] = {}

    def version(self) -> str:
        """A text that changes whenever the store may have changed."""
        with self._store.workspace.reading() as view:
            return self._note_version(view)

    def figure(self, ara: str, path: str) -> tuple[str, bytes] | None:
        with self._store.workspace.reading() as everything:
            view = _narrowed(everything, ara)
            type = media_type(view, path)
            file = view.file(path) if type else None
            return (type, file.data) if type and file else None

    def page(self, address: Address) -> str:
        found = None
        if address.test and address.test == address.entry:  # evidence is read while other pages are served
            from epistemic.web.unrecorded_verdict import unrecorded_report

            found = unrecorded_report(self._store, address.entry)
        with self._store.workspace.reading() as everything:
            version = self._note_version(everything)
            view = _narrowed(everything, address.ara) if address.ara else everything
            shown, stage, side, lit = self._contents(view, address, found)
            name = view.aras[0] if len(view.aras) == 1 else "All ARAs"
            values = {"view": shown, "stage": stage, "side": side, "lit": lit, "version": version}
            return render("served.html", address=address, name=name, many=len(everything.aras) > 1, **values)

    def _contents(
        self, view: View, address: Address, found: "Report | EpistemicError | None"
    ) -> tuple[str, Markup, Markup, list[str]]:
        """The view that is shown, its drawing, the panel beside it, and the keys that light up."""
        sections = PageSections(view, partial(_figure_source, view), served=True)
        status_counts = self._cached(view, "status_counts", lambda: count_statuses(view))
        side, asked, chosen = None, None, []
        if text := address.q.strip():
            if _AN_ID.fullmatch(text):  # in a box above a graph, it asks for that entry
                text = f"show {text}"
            try:
                asked = self._cached(view, ("ask", text), lambda: ask(view, text, _MOST_LIT))
                side = self._cached(view, ("answer", text), partial(sections.answer, asked))
            except EpistemicError as error:
                side = sections.refusal(error, text)
        falling, past = [], asked.past if asked else ""
        if entry := address.entry or (asked and asked.shown):
            try:
                chosen = entries_named(view, named(entry))
                pages, falls = entry_pages_of(view, chosen), None
                if address.whatif:
                    falls = self._cached(view, ("if", *chosen), lambda: consequences_of(view, pages))
                    falling = heads_of_rows(view, falls.rows if falls else [])
                tested = "" if found is None else sections.unrecorded_verdict(found)
                side = sections.entry(pages, falls, is_answer=not address.entry, past=past, tested=tested)
            except EpistemicError as error:
                side = sections.refusal(error)
        answered = [*asked.named, *asked.heads] if asked else []
        # A drawing of part of the ARA stays on an answer while its first entries are looked at in turn.
        stays = not falling and set(chosen) <= set(answered[:MOST_FOCUS])
        focus = list(dict.fromkeys(answered if stays else [*chosen, *falling]))
        shown = (
            address.view
            if address.view in VIEWS
            else best_view(asked.heads if asked else chosen, status_counts)
        )
        if shown == "growth":
            stage = self._cached(view, ("growth", past), lambda: sections.growth(status_counts, past))
        elif len(view.aras) != 1 and not focus:
            stage = sections.ara_list()
        elif shown == "tree":
            stage = sections.tree(exploration_tree(view, focus), past)
        else:
            stage = sections.graph(self._graph(view, focus, asked), status_counts, asked, focused=bool(focus))
        if side is None:
            side = self._cached(view, "overview", lambda: sections.overview(status_counts))
        return shown, stage, side, [sections.key(head) for head in asked.heads] if asked else []

    def _graph(self, view: View, focus: list[EntryHeader], asked: AnsweredQuery | None) -> Graph:
        if asked is None:
            return self._cached(view, ("graph", *focus), lambda: claim_graph(view, focus))
        return claim_graph(view_as_of(view, asked.when), focus, [*asked.named, *asked.heads], asked.types)

    def _note_version(self, view: View) -> str:
        version = hashlib.sha256(ascii(view.change_marker()).encode()).hexdigest()[:16]
        if version != self._version:
            self._version, self._cache = version, {}
        return version

    def _cached(self, view: View, name: object, make: Callable[[], T]) -> T:
        """Calls `make` once for each version of the store. It is for work that grows with the store."""
        key = (name, *view.aras)
        kept: T = self._cache.pop(key) if key in self._cache else make()
        self._cache[key] = kept
        if len(self._cache) > _MOST_KEPT:
            del self._cache[next(iter(self._cache))]
        return kept


def _narrowed(view: View, ara: str) -> View:
    if ara not in view.aras:
        hint = did_you_mean(ara, view.aras, f"There is {', '.join(view.aras) or 'none'}.")
        raise EpistemicError("unknown-ara", f"there is no ARA named {ara} here.", hint)
    return view.within(ara)


def _figure_source(view: View, ara: str, path: str) -> Markup:
    """The address changes with the picture, so that an open page shows one that is drawn again."""
    digest = view.within(ara).digest_of(path) or ""
    return Markup('src="figure?{}"').format(urlencode({"ara": ara, "path": path, "v": digest[:12]}))
