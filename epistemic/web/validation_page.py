"""A report of `validate` as one HTML file, which has no script and fetches nothing."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from markupsafe import Markup

from epistemic.export.personal_paths import personal_paths
from epistemic.export.secret_warnings import secret_warning
from epistemic.falsify.repeated_evidence import verdicts_by_id
from epistemic.falsify.report_text import (
    account,
    headline,
    recording_lines,
    reported_as,
    summary,
    value_in_words,
    worst_verdicts_first,
)
from epistemic.falsify.verdicts import Estimated, Example, Report, Verdict
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import Diagnostic
from epistemic.store.view import View
from epistemic.web.template_rendering import asset, policy_hash, render
from epistemic.web.verdict_plots import VerdictPlots, fresh_plots

MOST_PLOTTED = 200


class VerdictSection(NamedTuple):
    name: str
    outcome: str
    verdict: Verdict
    headline: str
    plots: VerdictPlots | None
    details: list[str | list[list[str]]]
    """Sentences, and tables whose first row is their heading."""


def _table(verdict: Verdict, examples: Sequence[Example]) -> list[list[str]]:
    labels = list(examples[0].values)
    rows = [
        [str(each.place), *(value_in_words(each.values.get(label)) for label in labels)] for each in examples
    ]
    return [["counterexample at" if verdict.examples else "group at", *labels], *rows]


def sections_of(view: View, report: Report) -> list[VerdictSection]:
    """The worst first."""
    recordings = {ara: verdicts_by_id(view.within(ara)) for ara in view.aras}
    qualify, sections, room = len(view.aras) > 1, [], MOST_PLOTTED
    for verdict in worst_verdicts_first(report):
        plots = None
        if verdict.is_result and (room := room - 1) >= 0:
            earlier = recordings.get(verdict.ara if qualify else view.aras[0], {}).get(verdict.id, [])
            plots = fresh_plots(view, verdict, earlier)
        elif verdict.is_result:
            plots = VerdictPlots([], f"a report plots its first {MOST_PLOTTED} verdicts")
        name = f"{verdict.ara}:{verdict.id}" if qualify else verdict.id
        lead = headline(verdict)
        details = [
            part if isinstance(part, str) else _table(verdict, part)
            for part in account(verdict, with_clauses=False)
            if not isinstance(part, Estimated) and part != lead
        ]
        sections.append(VerdictSection(name, reported_as(verdict), verdict, lead, plots, details))
    return sections


def validation_page(view: View, report: Report, file: str) -> tuple[str, list[Diagnostic]]:
    """The page, and warnings of what in it may be private. `file` is where it will be written."""
    style = asset("viewer.css")
    page = render(
        "validation.html",
        name=", ".join(view.aras) if view.aras[1:] else view.title_or_name(),
        today=date.today().isoformat(),
        summary=summary(report),
        sections=sections_of(view, report),
        report=report,
        files=list(dict.fromkeys(file for verdict in report for file in verdict.files)),
        recording=list(recording_lines(report.recorded, None, "")) if report.recorded else [],
        style=Markup(style),
        policy=f"default-src 'none'; style-src {policy_hash(style)}; img-src data:; base-uri 'none'",
    )
    shown = File(file, page.unescape().encode(errors="replace"))
    return page, [each._replace(line=None) for each in (secret_warning(shown), personal_paths(shown)) if each]
