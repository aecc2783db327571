"""The parts of the page, as HTML. The server shows two at a time; the single file holds them all."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from markupsafe import Markup

from epistemic.audit.recorded_verdicts import RecordedVerdict
from epistemic.model.answer import Answer, Row
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import EntryHeader
from epistemic.model.text import counted
from epistemic.query.engine.selection_compiler import view_as_of
from epistemic.query.foresight.project_state import last_handoff, newest_steps
from epistemic.query.foresight.stats import stats
from epistemic.store.slice_notice import slice_notice
from epistemic.store.view import View
from epistemic.web.answer_subgraph import AnsweredQuery, heads_of_rows
from epistemic.web.claim_graph import Graph
from epistemic.web.doubts import claims_in_doubt, held_standings
from epistemic.web.entry_page import EntryPage
from epistemic.web.growth_charts import curves_of
from epistemic.web.template_rendering import render
from epistemic.web.tree_outline import Tree

if TYPE_CHECKING:
    from epistemic.falsify.verdicts import Report
    from epistemic.web.verdict_plots import VerdictPlots

VIEWS = ("claims", "tree", "growth")
MOST_ROWS = 200
MOST_CLAIMS_JUDGED = 5000
"""Beyond this, finding every standing after each write would hold up a served overview too long."""

_LATEST_STEPS = 3

StatusCounts = dict[str, Counter[str | None]]
"""For each kind, how many entries have each status."""
Doubts = dict[tuple[str, int | None], str]
"""The standing of each listed entry that is in doubt, by its key and, if its id is a duplicate, its line."""


class PageSections:
    def __init__(
        self,
        view: View,
        figure_source: Callable[[str, str], Markup],
        *,
        served: bool,
        most_plotted: int | None = None,
    ) -> None:
        """`figure_source` gives the attribute that tells an <img> its picture, from an ARA and a path."""
        self._view, self._figure_source, self._served = view, figure_source, served
        self._slice_notice = slice_notice(view)
        self._standing_words: dict[int, str] = {}
        self._most_plotted, self._plotted = most_plotted, 0
        self.unplotted = 0

    def graph(
        self,
        graph: Graph,
        status_counts: StatusCounts,
        asked: AnsweredQuery | None = None,
        *,
        focused: bool = False,
    ) -> Markup:
        values: dict[str, Any] = {
            "total": status_counts["claim"].total(),
            "past": asked.past if asked else "",
            "named": asked.named if asked else [],
        }
        return self._render("graph.html", graph=graph, focused=focused, **values)

    def tree(self, tree: Tree, past: str = "") -> Markup:
        """`past` is the time that the query asked about, here and below. What is shown is still today's."""
        return self._render("tree.html", tree=tree, past=past)

    def growth(self, status_counts: StatusCounts, past: str = "") -> Markup:
        totals = stats(self._view)
        untyped = status_counts["node"].total() - sum(totals.types.values())
        return self._render(
            "growth.html",
            stats=totals,
            curves=curves_of(self._view, totals),
            status_counts=status_counts,
            node_types=+Counter({**totals.types, "with no type": untyped}),
            past=past,
        )

    def ara_list(self) -> Markup:
        views = [self._view.within(ara) for ara in self._view.aras]
        return self._render(
            "ara_list.html", aras=[(v.aras[0], v.title_or_name(), count_statuses(v)) for v in views]
        )

    def overview(self, status_counts: StatusCounts, left_out: str = "") -> Markup:
        """`left_out` tells what a single file does not hold."""
        view = self._view
        values: dict[str, Any] = {"title": f"{len(view.aras):,} ARAs", "steps": [], "handoff": None}
        in_doubt, listed = None, []
        if len(view.aras) == 1:
            steps = newest_steps(view)[:_LATEST_STEPS]
            values = {"title": view.title_or_name(), "steps": steps, "handoff": last_handoff(view)}
        claims = status_counts["claim"].total()
        if len(view.aras) == 1 and claims and (claims <= MOST_CLAIMS_JUDGED or not self._served):
            in_doubt = claims_in_doubt(view)
            groups = *in_doubt.by_standing.values(), in_doubt.resting_on_contested
            listed = [head for group in groups for head in group.heads]
        values |= {"status_counts": status_counts, "unread": view.diagnostics(), "left_out": left_out}
        return self._render("overview.html", self.read_doubts(listed), in_doubt=in_doubt, **values)

    def answer(self, asked: AnsweredQuery) -> Markup:
        rows = asked.answer.rows[:MOST_ROWS]
        then = view_as_of(self._view, asked.when)
        heads = heads_of_rows(then, rows)
        words = {serial: standing.word for serial, standing in held_standings(then, heads).items()}
        doubts = self._doubts_by_key(heads, words)
        return self._render("answer.html", doubts, asked=asked, answer=asked.answer, rows=rows)

    def entry(
        self,
        pages: Sequence[EntryPage],
        falls: Answer | None,
        *,
        is_answer: bool = False,
        past: str = "",
        tested: str = "",
    ) -> Markup:
        """Several, if they share an id. `falls` and `tested` are what its two buttons gave."""
        listed = [head for page in pages for head in page.listed]
        doubts = self.read_doubts([*listed, *(heads_of_rows(self._view, falls.rows) if falls else [])])
        values: dict[str, Any] = {"falls": falls, "is_answer": is_answer, "past": past, "tested": tested}
        return self._render("entry.html", doubts, pages=pages, plots_of=self._plots, **values)

    def unrecorded_verdict(self, found: "Report | EpistemicError") -> Markup:
        from epistemic.web.validation_page import sections_of

        values: dict[str, Any] = {"error": found, "sections": [], "diagnostics": []}
        if not isinstance(found, EpistemicError):
            values = {
                "error": None,
                "sections": sections_of(self._view, found),
                "diagnostics": found.diagnostics,
            }
        return self._render("unrecorded_verdict.html", **values)

    def _plots(self, verdicts: Sequence[RecordedVerdict]) -> "VerdictPlots":
        # matplotlib and DuckDB load only when there is a verdict to draw.
        from epistemic.web.verdict_plots import VerdictPlots, recorded_plots

        if self._plotted == self._most_plotted:
            self.unplotted += 1
            return VerdictPlots([], f"this page plots only {counted(self._plotted, 'verdict')}")
        self._plotted += 1
        return recorded_plots(self._view, verdicts)

    def refusal(self, error: EpistemicError, text: str = "") -> Markup:
        """Of the query `text` or, with none, of the chosen entry."""
        doubts = self.read_doubts(heads_of_rows(self._view, list(error.passages or ())))
        closed = self.to(q="") if text else self.to(entry="", whatif="")
        return self._render("refusal.html", doubts, error=error, text=text, closed=closed)

    def read_doubts(self, heads: Sequence[EntryHeader]) -> Doubts:
        """Reads each entry's standing once, however many panels list the entry."""
        unread = [head for head in heads if head.serial not in self._standing_words]
        self._standing_words |= {head.serial: "" for head in unread}
        self._standing_words |= {
            serial: standing.word for serial, standing in held_standings(self._view, unread).items()
        }
        return self._doubts_by_key(heads, self._standing_words)

    def _doubts_by_key(self, heads: Iterable[EntryHeader], words: dict[int, str]) -> Doubts:
        return {
            (self.key(head), head.line if head.duplicate else None): word
            for head in heads
            if (word := words.get(head.serial))
        }

    def key(self, entry: EntryHeader | Row) -> str:
        if isinstance(entry, EntryHeader):
            return self._view.name_of(entry)
        return self._view.name_in(entry["ara"], str(entry["id"]))

    def to(self, **changes: str) -> str:
        """A link. The script adds the rest of the present address to it."""
        return f"{'?' if self._served else '#'}{urlencode(changes, errors='replace')}"

    def _render(self, template: str, doubts: Doubts | None = None, **values: Any) -> Markup:
        values |= {"slice_notice": self._slice_notice, "doubts": doubts or {}}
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
