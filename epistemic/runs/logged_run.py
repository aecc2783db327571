"""`run`: runs a command, logs it as an experiment, and validates the entries bound to what it wrote."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from epistemic.falsify.checks import Check
from epistemic.falsify.settings import DEFAULTS, Settings
from epistemic.falsify.validation import validate
from epistemic.falsify.verdicts import Report
from epistemic.importers.evidence.file_discovery import matching_files
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.kinds import Trait, kinds_with
from epistemic.model.text import counted, shortened
from epistemic.runs.process import Exit, execute
from epistemic.runs.provenance import Stamps, git_state, hash_of, stamps_of
from epistemic.runs.recorded_command import Command, without_secrets
from epistemic.store.where import Where
from epistemic.workspace.batch_recording import record
from epistemic.workspace.workspace import Workspace

_LONGEST_DEFAULT_TITLE = 120


@dataclass
class Run:
    """A command that ran, and what came of it."""

    id: str
    exit_code: int
    """The command's own."""
    result: str
    """How it ended, in a sentence."""
    outputs: list[dict[str, Any]] = field(default_factory=list)
    """The `path`, `sha256` and `bytes` of each file that it wrote."""
    git_commit: str | None = None
    report: Report = field(default_factory=lambda: Report([]))
    was_stopped: bool = False

    def to_json(self) -> dict[str, Any]:
        own = {"id": self.id, "exit_code": self.exit_code, "result": self.result, "outputs": self.outputs}
        return own | self.report.to_json()


def run_and_log(
    workspace: Workspace,
    command: Command,
    node: Mapping[str, Any],
    settings: Settings = DEFAULTS,
    output_to_stderr: bool = False,
) -> Run:
    """`node` has the title, and any other fields of the experiment."""
    if not command.arguments:
        raise EpistemicError("usage", "there is no command to run.")
    arguments, directory = command.arguments_to_run(), command.directory
    log = {"op": "log", "type": "experiment", "provenance": "ai-executed", **node}
    log["title"] = without_secrets(node.get("title") or "") or shortened(str(command), _LONGEST_DEFAULT_TITLE)
    fields = command.as_fields(workspace.folder)
    record(workspace, [log | {"fields": fields}], dry_run=True)  # if it can't be logged, it must not start
    before = stamps_of(command.output_patterns, directory)
    fields |= git_state(directory, workspace.folder, before)
    ended = execute(arguments, directory, output_to_stderr)
    run = Run(
        "", ended.code, _ending(ended), git_commit=fields.get("git_commit"), was_stopped=bool(ended.signal)
    )
    try:
        _examine_outputs(workspace, command, before, run, settings)
    except (EpistemicError, OSError) as fault:
        run.report.diagnostics.append(Diagnostic("not-validated", str(fault), severity="error"))
    finally:  # even on Ctrl-C
        fields |= {"exit_code": ended.code, "duration_seconds": ended.seconds}
        fields |= {"outputs": run.outputs or None, "checked": _checked(run.report) or None}
        (run.id,) = record(workspace, [log | {"result": run.result, "fields": fields}]).ids
    if settings.record:
        _record_verdicts(workspace, run, settings)
    return run


def _ending(ended: Exit) -> str:
    how = f"was stopped ({ended.signal})" if ended.signal else f"exited with {ended.code}"
    return f"The command {how} after {ended.seconds:,.1f} s."


def _examine_outputs(
    workspace: Workspace, command: Command, before: Stamps, run: Run, settings: Settings
) -> None:
    """A file that an earlier run left behind is no output of this one."""
    written: Stamps = {}
    warnings = run.report.diagnostics
    for pattern in command.output_patterns:
        after = stamps_of([pattern], command.directory)
        written |= (new := {name: stamp for name, stamp in after.items() if before.get(name) != stamp})
        if not new:
            message = f"the command wrote no file that matches {pattern}."
            hint = "Those that were there before it are not counted." if after else None
            warnings.append(
                Diagnostic(
                    "no-output", message, severity="error" if settings.strict else "warning", hint=hint
                )
            )
    paths = {name: os.path.realpath(os.path.join(command.directory, name)) for name in sorted(written)}
    run.outputs = [
        {"path": name, "sha256": hash_of(path), "bytes": os.path.getsize(path)}
        for name, path in paths.items()
    ]
    if paths:
        run.result += f" It wrote {counted(len(paths), 'file')}."
    if paths and not run.was_stopped and (ids := _entries_bound_to(workspace, set(paths.values()))):
        run.report = validate(workspace, (), settings._replace(only=ids, record=False))
        run.report.diagnostics += warnings
        for verdict in run.report:
            verdict.named = False  # no one picked it out, so a refuted claim that fails again is no news


def _entries_bound_to(workspace: Workspace, paths: Collection[str]) -> list[str]:
    """Those with a clause whose `Tested on` takes in one of these files. A settled prediction is left out."""
    with workspace.reading() as view:
        entries = view.entries_where(Where(tuple(kinds_with(Trait.TESTABLE)), has=("tested_on",)))
    checks = [
        Check.of(entry, workspace.folder)
        for entry in entries
        if entry.falsified_when and (entry.kind != "prediction" or entry.status == "open")
    ]
    is_bound = {
        (patterns, bases): any(
            path in paths
            for file in matching_files(patterns, bases, None, set())
            for path in (file.path, f"{file.path}-wal", *file.members)  # SQLite may write only its log
        )
        for patterns, bases in {(check.tested_on, check.bases) for check in checks}
    }
    return [check.belief.id for check in checks if is_bound[check.tested_on, check.bases]]


def _checked(report: Report) -> list[dict[str, Any]]:
    """The verdicts that a repeat is compared with. Unlike recorded ones, they move no belief."""
    names = ("id", "verdict", "trials", "counterexamples", "holds_when", "falsified_when")
    return [
        {name: value for name in names if (value := getattr(verdict, name)) is not None}
        | {"files": len(verdict.files)}
        for verdict in report
    ]


def _record_verdicts(workspace: Workspace, run: Run, settings: Settings) -> None:
    """A command that failed may have written only part of its results, which can't count for a claim."""
    results = [verdict for verdict in run.report if verdict.is_result]
    ids = [verdict.id for verdict in results if verdict.verdict == "falsified" or not run.exit_code]
    if ids:
        run.report.recorded = validate(
            workspace, (), settings._replace(only=ids, produced_by=run.id)
        ).recorded
    if len(ids) < len(results):
        message = "the command failed, so only verdicts of `falsified` are recorded."
        hint = "If its outputs are whole, `epistemic validate --record` records the others."
        run.report.diagnostics.append(Diagnostic("not-recorded", message, severity="note", hint=hint))
