"""The viewer as one HTML file, which needs no server and fetches nothing."""

import tempfile
from base64 import b64encode
from collections import Counter
from pathlib import Path

from markupsafe import Markup

from epistemic.api import Store
from epistemic.export.destination import refuse_inside, write_single_file
from epistemic.export.personal_paths import personal_paths
from epistemic.export.secret_warnings import secret_warning
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import EntryHeader
from epistemic.model.text import counted, joined_with
from epistemic.store.view import View
from epistemic.store.where import BELIEF, EVERYTHING, Where
from epistemic.web.claim_graph import claim_graph
from epistemic.web.entry_page import consequences_of, entry_pages_of
from epistemic.web.figures import media_type
from epistemic.web.page_sections import PageSections, best_view, count_statuses
from epistemic.web.template_rendering import asset, policy_hash, render
from epistemic.web.tree_outline import exploration_tree

MOST_CLAIMS = 250
"""More than the server draws whole, since a file can't be asked for another part."""
MOST_ENTRIES = 3000
MOST_PLOTTED = 100
MOST_FIGURE_BYTES = 15 * 2**20


def export_page(
    store: Store, dest: str, *, select: str | None = None, recipes_only: bool = False
) -> list[Diagnostic]:
    """A page of a slice is made from that slice alone, so it tells no more than its export would."""
    refuse_inside(store.workspace.folder, dest)
    if select is None and not recipes_only:
        page, found = _page_of(store)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            store.export(Path(scratch, "slice"), select=select, recipes_only=recipes_only)
            with Store.at(Path(scratch, "slice.db"), create=True) as sliced:
                names = store.names
                sliced.import_ara(Path(scratch, "slice"), name=names[0] if len(names) == 1 else None)
                page, found = _page_of(sliced)
    write_single_file(page.encode(errors="replace"), dest)
    return found


def _page_of(store: Store) -> tuple[str, list[Diagnostic]]:
    with store.workspace.reading() as view:
        file = _SingleFile(view)
        return file.page(), file.warnings


class _SingleFile:
    def __init__(self, view: View) -> None:
        self._view, self._name = view, view.only_ara()
        self._parts = PageSections(view, self._figure_source, served=False, most_plotted=MOST_PLOTTED)
        self._figures: dict[str, str] = {}
        self._room = MOST_FIGURE_BYTES
        self._warned: set[tuple[str, str]] = set()  # the code and the file of each warning
        self.warnings = view.diagnostics()

    def page(self) -> str:
        view, parts = self._view, self._parts
        status_counts, graph, tree = (
            count_statuses(view),
            claim_graph(view, most=MOST_CLAIMS),
            exploration_tree(view, []),
        )
        drawn = [card.head for card in graph.cards] + [step.head for step in tree.steps]
        total = sum(counts.total() for counts in status_counts.values())
        heads = self._heads_to_hold([head for head in drawn if head.ara in view.aras])
        upstream = [card.head for card in graph.cards if card.other_ara]
        left_out = ""
        if len(heads) < total:
            held = Counter(head.kind for head in heads)
            absent = {kind: counts.total() - held[kind] for kind, counts in status_counts.items()}
            kinds = joined_with([counted(count, kind) for kind, count in absent.items() if count], "and")
            left_out = f"This page holds {len(heads):,} of {total:,} entries. It leaves out {kinds}."
        if left_out or not (graph.whole and tree.whole):
            share = f"{len(heads):,} of" if left_out else "all"
            drawing = "" if graph.whole and tree.whole else "draws only the latest part, and "
            message = f"the page {drawing}holds {share} {total:,} entries."
            hint = "Choose another part with --select, or use `epistemic serve`."
            self.warnings.append(Diagnostic("page-partial", message, hint=hint))
        parts.read_doubts(heads)  # one walk for all is much quicker than one for each panel
        sharing: dict[str, list[EntryHeader]] = {}
        for head in (*heads, *upstream):
            sharing.setdefault(view.name_of(head), []).append(head)
        entries = {key: self._entry(heads) for key, heads in sharing.items()}
        if parts.unplotted:
            message = f"the page plots {MOST_PLOTTED} verdicts, and not the other {parts.unplotted:,}."
            self.warnings.append(Diagnostic("page-partial", message, hint="Choose a part with --select."))
        stages = {
            "claims": parts.graph(graph, status_counts),
            "tree": parts.tree(tree),
            "growth": parts.growth(status_counts),
        }
        overview = parts.overview(status_counts, left_out)
        codes = {code for code, _ in self._warned}  # these parts repeat the text of entries
        self._warned |= {(code, "PAPER.md") for code in codes}
        self._warn_of_private_text(
            File("PAPER.md", Markup().join([overview, *stages.values()]).encode()), None
        )
        style, script = asset("viewer.css"), asset("viewer.js")
        return render(
            "single_file.html",
            name=self._name,
            opening=best_view([], status_counts),
            stages=stages,
            overview=overview,
            entries=entries,
            left_out=left_out,
            figures=self._figures,
            style=Markup(style),
            script=Markup(script),
            policy=f"default-src 'none'; script-src {policy_hash(script)}; style-src {policy_hash(style)};"
            " img-src data:; form-action 'none'; base-uri 'none'",
        )

    def _heads_to_hold(self, drawn: list[EntryHeader]) -> list[EntryHeader]:
        """All that is drawn and then, while there is room, the last claims, beliefs, nodes and the rest."""
        serials = dict.fromkeys(head.serial for head in drawn)
        for where in (Where("claim"), Where(BELIEF), Where("node"), EVERYTHING):
            serials |= dict.fromkeys(self._view.column("serial", where, "last in store", MOST_ENTRIES))
        return self._view.heads(list(serials)[: max(MOST_ENTRIES, len(drawn))])

    def _entry(self, heads: list[EntryHeader]) -> Markup:
        pages = entry_pages_of(self._view, heads)
        html = self._parts.entry(pages, consequences_of(self._view, pages))
        self._warn_of_private_text(
            File(heads[0].file, html.unescape().encode(errors="replace")), heads[0].line
        )
        return html

    def _warn_of_private_text(self, shown: File, line: int | None) -> None:
        """Warns of secrets and personal paths in what the page shows, once for each file."""
        for warning in filter(None, (secret_warning(shown), personal_paths(shown))):
            if (warning.code, shown.path) not in self._warned:
                self._warned.add((warning.code, shown.path))
                self.warnings.append(warning._replace(line=line))

    def _figure_source(self, _ara: str, path: str) -> Markup:
        """A figure is in the file once, however many entries cite it."""
        if path not in self._figures and (file := self._view.file(path)):
            self._figures[path] = ""
            if len(file.data) > self._room:
                message = f"this is left out: a page holds {MOST_FIGURE_BYTES >> 20} MiB of figures."
                self.warnings.append(Diagnostic("page-partial", message, path))
            else:
                self._room -= len(file.data)
                self._figures[path] = (
                    f"data:{media_type(self._view, path)};base64,{b64encode(file.data).decode()}"
                )
                self._warn_of_private_text(file, None)
        return Markup('data-figure="{}"').format(path)
