"""Validates the beliefs of a workspace and, if asked, records what it finds."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from epistemic.falsify.checks import Check, GivenClauses, only_these, overridden
from epistemic.falsify.evidence_snapshots import Snapshots
from epistemic.falsify.judge import judge
from epistemic.falsify.missing_evidence import kept_evidence_notes, refuse_ids_as_evidence
from epistemic.falsify.packed_evidence import PackedEvidence
from epistemic.falsify.repeated_evidence import mark_fitted_scope, scope_proposers, verdicts_by_id
from epistemic.falsify.settings import DEFAULTS, Settings
from epistemic.falsify.upstream_checks import upstream_checks
from epistemic.falsify.verdicts import Dependent, Proposal, Report, Verdict
from epistemic.importers.evidence.file_discovery import confined
from epistemic.importers.evidence.table import column_key
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.kinds import Trait, kinds_with
from epistemic.query.language.unparse import unparse_value
from epistemic.query.run import answer
from epistemic.store.slice_notice import missing_evidence_warnings
from epistemic.store.where import Where

if TYPE_CHECKING:
    from epistemic.workspace.workspace import Workspace


def validate(
    workspace: "Workspace",
    evidence: Iterable[str | os.PathLike[str]] | os.PathLike[str] = (),
    settings: Settings = DEFAULTS,
) -> Report:
    """Runs each clause on the evidence or, given none, on the files under its `Tested on`."""
    checks, accept = settings.checks, settings.accept
    record = settings.record or accept is not None
    if settings.dry_run and not record:
        raise EpistemicError("usage", "a dry run shows what would be recorded.", "Add --record or --accept.")
    if settings.folder and isinstance(checks, str | os.PathLike):
        checks = confined(os.fspath(checks), settings.folder)
    given = GivenClauses.read(checks)
    accepting, _, column = (accept or "").partition("=")
    with workspace.reading() as view:
        if record:
            view.only_ara()
        if upstream_checks(view, [accepting]):
            hint = "To dispute it, use --only with --record."
            raise EpistemicError("read-only", f"only its authors can give {accepting} a new scope.", hint)
        entries = [e for kind in kinds_with(Trait.TESTABLE) for e in view.entries_where(Where(kind))]
        only = [settings.only] if isinstance(settings.only, str) else list(settings.only or ())
        upstream = upstream_checks(view, [*only, *given.ids])
        recorded = verdicts_by_id(view)
        unread = answer(view, "claims limit 1").diagnostics + missing_evidence_warnings(view)
    known = [Check.of(entry, workspace.folder) for entry in entries] + upstream
    chosen = _chosen(known, given, settings.only if accept is None else accepting)
    evidence = [evidence] if isinstance(evidence, str | os.PathLike) else list(evidence)
    refuse_ids_as_evidence(evidence, known, settings.folder)
    fitted = [scope_proposers(check, recorded) for check in chosen]
    with ExitStack() as stack:
        snapshots = (
            Snapshots(stack.enter_context(TemporaryDirectory(prefix="epistemic-")))
            if record or any(fitted)
            else None
        )
        of_packed: list[Diagnostic] = []
        if not workspace.folder and not evidence:
            scratch = stack.enter_context(TemporaryDirectory(prefix="epistemic-"))
            with workspace.reading() as view:
                packed = PackedEvidence(view, scratch, settings.folder)
                chosen = list(map(packed.added_to, chosen))
            of_packed += packed.diagnostics()
        report = to_record = judge(chosen, evidence, settings, snapshots)
        report.diagnostics += of_packed
        report.diagnostics += [diagnostic._replace(severity="warning") for diagnostic in unread]
        report.diagnostics += kept_evidence_notes(report, recorded, workspace.folder)
        _add_dependents(workspace, report)
        for verdict, proposers in zip(report, fitted, strict=True):
            if snapshots and verdict.verdict == "survived":
                mark_fitted_scope(verdict, proposers, snapshots)
        if snapshots and record:
            from epistemic.falsify.verdict_recording import record_report

            proposal = None if accept is None else _accepted(report.verdicts[0], column.strip())
            if proposal and proposal.direction == "wider":  # the trials that justify it are out of scope
                widened = [replace(check, holds_when=proposal.holds_when) for check in chosen]
                to_record = judge(widened, evidence, settings, snapshots)
            report.recorded = record_report(workspace, chosen, to_record, snapshots, proposal, settings)
    return report


def _chosen(known: Sequence[Check], given: GivenClauses, only: str | Iterable[str] | None) -> list[Check]:
    """A prediction is run unasked only while it is open and has a clause."""
    chosen = overridden(known, given)
    if only is not None:
        chosen = only_these(chosen, [only] if isinstance(only, str) else only)
    return [
        check
        for check in chosen
        if check.belief.kind != "prediction"
        or check.named
        or (check.belief.status == "open" and check.falsified_when)
    ]


def _add_dependents(workspace: "Workspace", report: Report) -> None:
    with workspace.reading() as view:
        for verdict in report:
            if verdict.verdict == "falsified":
                name = f"{verdict.ara}:{verdict.id}" if len(view.aras) > 1 else verdict.id
                rows = answer(view, f"what depends on {unparse_value(name)}").rows
                for row in rows:
                    row["id"] = view.name_beside(verdict.ara, row["ara"], row["id"])
                verdict.dependents = [
                    Dependent(row["id"], row["kind"], row["title"], row["status"], row["depth"])
                    for row in rows
                ]


def _accepted(verdict: Verdict, column: str) -> Proposal:
    if verdict.error:
        raise verdict.error
    if not verdict.can_be_rescoped:
        state = "a prediction" if verdict.kind == "prediction" else verdict.status
        hint = "Stage what you found, and crystallize a new claim."
        raise EpistemicError("final-status", f"{verdict.id} is {state}, so its scope stays.", hint)
    for proposal in verdict.proposals:
        if column_key(column) in ("", column_key(proposal.column or "")):
            return proposal
    columns = [proposal.column for proposal in verdict.proposals if proposal.column]
    hint = f"There is one for {', '.join(columns)}." if columns else f"Its verdict is {verdict.verdict}."
    message = f"this evidence proposes no new scope for {verdict.id}{f' by {column}' * bool(column)}."
    raise EpistemicError("no-proposal", message, hint)
