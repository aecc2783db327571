"""The parts of the page, as HTML. The server shows two at a time; the single file holds them all."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from epistemic.model.answer import Answer, Row
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import EntryHeader
from epistemic.query.foresight.project_state import last_handoff, newest_steps
from epistemic.query.foresight.stats import stats
from epistemic.store.slice_notice import slice_notice
from epistemic.store.view import View
from epistemic.web.answer_subgraph import AnsweredQuery
from epistemic.web.claim_graph import Graph
from epistemic.web.entry_page import EntryPage
from epistemic.web.growth_charts import curves_of
from epistemic.web.template_rendering import render
from epistemic.web.tree_outline import Tree

VIEWS = ("claims", "tree", "growth")
MOST_ROWS = 200

_LATEST_STEPS = 3

StatusCounts = dict[str, Counter[str | None]]
"""For each kind, how many entries have each status."""


class PageSections:
    def __init__(self, view: View, figure_source: Callable[[str, str], Markup], *, served: bool) -> None:
        """`figure_source` gives the attribute that tells an <img> its picture, from an ARA and a path."""
        self._view, self._figure_source, self._served = view, figure_source, served
        self._slice_notice = slice_notice(view)

    def graph(
        self,
        graph: Graph,
        status_counts: StatusCounts,
        asked: AnsweredQuery | None = None,
        *,
        focused: bool = False,
    ) -> Markup:
        past = asked.when.text if asked and asked.when else ""
        values = {
            "total": status_counts["claim"].total(),
            "past": past,
            "named": asked.named if asked else [],
        }
        return self._render("graph.html", graph=graph, focused=focused, **values)

    def tree(self, tree: Tree, status_counts: StatusCounts) -> Markup:
        return self._render("tree.html", tree=tree, total=status_counts["node"].total())

    def growth(self) -> Markup:
        counted = stats(self._view)
        return self._render("growth.html", stats=counted, curves=curves_of(self._view, counted))

    def ara_list(self) -> Markup:
        views = [self._view.within(ara) for ara in self._view.aras]
        return self._render(
            "ara_list.html", aras=[(v.aras[0], v.title_or_name(), count_statuses(v)) for v in views]
        )

    def overview(self, status_counts: StatusCounts, graph: Graph | None) -> Markup:
        view = self._view
        values: dict[str, Any] = {"title": f"{len(view.aras):,} ARAs", "steps": [], "handoff": None}
        if len(view.aras) == 1:
            steps = newest_steps(view)[:_LATEST_STEPS]
            values = {"title": view.title_or_name(), "steps": steps, "handoff": last_handoff(view)}
        return self._render(
            "overview.html", status_counts=status_counts, graph=graph, unread=view.diagnostics(), **values
        )

    def answer(self, asked: AnsweredQuery) -> Markup:
        return self._render(
            "answer.html", asked=asked, answer=asked.answer, rows=asked.answer.rows[:MOST_ROWS]
        )

    def entry(self, pages: Sequence[EntryPage], falls: Answer | None, *, is_answer: bool = False) -> Markup:
        """Several, if they share an id. `falls` is what refuting it would undermine."""
        return self._render("entry.html", pages=pages, falls=falls, is_answer=is_answer)

    def refusal(self, error: EpistemicError, text: str = "") -> Markup:
        return self._render("refusal.html", error=error, text=text)

    def key(self, entry: EntryHeader | Row) -> str:
        if isinstance(entry, EntryHeader):
            return self._view.name_of(entry)
        return self._view.name_in(entry["ara"], str(entry["id"]))

    def to(self, **changes: str) -> str:
        """A link. The script adds the rest of the present address to it."""
        return f"{'?' if self._served else '#'}{urlencode(changes, errors='replace')}"

    def _render(self, template: str, **values: Any) -> Markup:
        values["slice_notice"] = self._slice_notice
        return render(
            template, key=self.key, to=self.to, served=self._served, source=self._figure_source, **values
        )


def count_statuses(view: View) -> StatusCounts:
    status_counts: StatusCounts = defaultdict(Counter)
    for kind, status, count in view.count_by(("kind", "status")):
        status_counts[kind][status] += count
    return status_counts


def best_view(heads: Sequence[EntryHeader], status_counts: StatusCounts) -> str:
    """For these entries or, with none, for the ARA: a young one has a journey and no beliefs yet."""
    kinds = {head.kind for head in heads} or {kind for kind in ("claim", "node") if status_counts[kind]}
    return "tree" if kinds == {"node"} else "claims"
