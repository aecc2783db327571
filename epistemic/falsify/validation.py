"""Validates the beliefs of a workspace. Nothing is written."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from epistemic.falsify.checks import Check, ChecksSource, only_these, overridden
from epistemic.falsify.judge import judge
from epistemic.falsify.pool import Progress
from epistemic.falsify.spelling import spell_value
from epistemic.falsify.verdicts import Dependent, Report
from epistemic.importers.evidence.files import confined
from epistemic.importers.evidence.numbers import Mark
from epistemic.model.entities import Belief
from epistemic.query.run import answer, entries_of

if TYPE_CHECKING:
    from epistemic.workspace.workspace import Workspace


def validate(
    workspace: "Workspace",
    evidence: Iterable[str | os.PathLike[str]] = (),
    *,
    checks: ChecksSource | None = None,
    only: str | Iterable[str] | None = None,
    decimal: Mark | None = None,
    all_columns: bool = False,
    within: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Report:
    """Runs each claim's and heuristic's clauses on the evidence or, given none, on what it is bound to."""
    with workspace.reading() as view:
        beliefs = [entry for kind in ("claims", "heuristics") for entry in entries_of(view, kind)]
        unread = answer(view, "claims limit 1").diagnostics
    chosen = [Check.of(belief, workspace.folder) for belief in beliefs if isinstance(belief, Belief)]
    within = None if within is None else os.path.realpath(within)
    if within and isinstance(checks, str | os.PathLike):
        checks = confined(os.fspath(checks), within)
    if checks is not None:
        chosen = overridden(chosen, checks)
    if only is not None:
        chosen = only_these(chosen, [only] if isinstance(only, str) else only)
    evidence = [evidence] if isinstance(evidence, str | os.PathLike) else evidence
    report = judge(
        chosen, evidence, decimal=decimal, all_columns=all_columns, within=within, progress=progress
    )
    report.diagnostics += [diagnostic._replace(severity="warning") for diagnostic in unread]
    with workspace.reading() as view:
        for verdict in report:
            if verdict.verdict == "falsified":
                rows = answer(view, f"what depends on {spell_value(f'{verdict.ara}:{verdict.id}')}")
                verdict.dependents = [
                    Dependent(row["id"], row["kind"], row["title"], row["status"], row["depth"])
                    for row in rows
                ]
    return report
