"""`reproduce`: finds the commands behind an entry, repeats them on consent, and compares what comes of it."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from itertools import product
from typing import Any, NamedTuple

from epistemic.discipline.entry_lookup import head_named
from epistemic.discipline.evidence_identity import entries_named
from epistemic.falsify.checks import Check
from epistemic.falsify.settings import DEFAULTS, Settings
from epistemic.falsify.verdicts import Verdict
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.kinds import LinkType
from epistemic.model.text import some_of
from epistemic.runs.logged_run import Run, run_and_log
from epistemic.runs.recorded_command import Command, records_in
from epistemic.store.view import View
from epistemic.store.where import Where
from epistemic.workspace.workspace import Workspace


class RecordedRun(NamedTuple):
    node: Entry
    command: Command

    def to_json(self) -> dict[str, Any]:
        noted = {name: self.node.fields.get(name) for name in ("git_commit", "git_dirty", "exit_code")}
        where = {"directory": self.command.directory, "output_patterns": self.command.output_patterns}
        return (
            {"id": self.node.id, "title": self.node.title, "command": self.command.arguments} | where | noted
        )


@dataclass
class Repeat:
    """A run, set beside the one that it repeats. An agreement is None if there was nothing to compare."""

    of: str
    run: Run
    outputs_agree: bool | None
    verdicts_agree: bool | None
    agrees: bool
    """It ended as before and wrote no fewer files, with the same verdicts or, lacking any, the same bytes."""
    differences: list[str]

    def to_json(self) -> dict[str, Any]:
        return self.run.to_json() | {name: value for name, value in vars(self).items() if name != "run"}


@dataclass
class Reproduction:
    commands: list[RecordedRun]
    repeats: list[Repeat] = field(default_factory=list)
    """Empty without consent."""

    @property
    def agrees(self) -> bool:
        return len(self.repeats) == len(self.commands) and all(repeat.agrees for repeat in self.repeats)

    def to_json(self) -> dict[str, Any]:
        return {
            "commands": [each.to_json() for each in self.commands],
            "ran": bool(self.repeats),
            "agrees": self.agrees if self.repeats else None,
            "repeats": [repeat.to_json() for repeat in self.repeats],
        }


def reproduce(
    workspace: Workspace,
    id: str,
    consent: Callable[[Sequence[RecordedRun]], bool],
    settings: Settings = DEFAULTS,
    output_to_stderr: bool = False,
) -> Reproduction:
    """Nothing is started, not even git, unless `consent` accepts the very commands that would run."""
    with workspace.reading() as view:
        reproduction = Reproduction(_runs_behind(view, id, workspace.folder))
    if not consent(reproduction.commands):
        return reproduction
    for node, command in reproduction.commands:
        fields = {"title": f"Repeat {node.id}: {node.title}"[:300], "repeats": node.id}
        run = run_and_log(workspace, command, fields, settings, output_to_stderr)
        reproduction.repeats.append(_compared(node, run))
        if run.was_stopped:
            break
    return reproduction


def _runs_behind(view: View, id: str, folder: str | None) -> list[RecordedRun]:
    """In the order in which they ran. Of a command that ran several times, the last that is no repeat."""
    head = head_named(view, id, code="unknown-id")
    if not view.holds(head.ara):
        hint = "Its command was written for their repository. To test its clause, use `validate --only`."
        raise EpistemicError("read-only", f"{id} is another ARA's, and nothing of theirs is run.", hint)
    entry = view.entry(head.serial)
    if command := Command.of(entry, folder):
        return [RecordedRun(entry, command)]
    grounds = _grounds_of(view, entry)
    nodes = view.entries_where(Where("node", has=("command",)))
    found = [
        run
        for node in sorted(nodes, key=lambda node: (node.timestamp or "", len(node.id), node.id))
        if (command := Command.of(node, folder))
        for run in [RecordedRun(node, command)]
        if node.serial in grounds or (not node.fields.get("repeats") and _feeds(run, entry, folder))
    ]
    if not found:
        hint = "`epistemic run` records one."
        if texts := [node.id for node in nodes if node.serial in grounds]:
            hint = f"The command in {some_of(texts)} is not a list of arguments, and no shell is ever used."
        raise EpistemicError("no-command", f"no command is on record behind {entry.id}.", hint)
    last = {(run.command.directory, *run.command.arguments): run.node.id for run in found}
    return [run for run in found if run.node.id in last.values()]


def _grounds_of(view: View, entry: Entry) -> set[int]:
    """The entry, and the nodes and observations that it rests on, as far back as the first command."""
    pending = [entry]
    for other in view.entries_where(Where(("node", "observation"), has=("verifies", "promoted_to"))):
        named = (*other.names(LinkType.VERIFIES), *other.names(LinkType.PROMOTED_TO))
        if entry.id in (re.split("[#:]", id)[-1] for id in named):
            pending.append(other)
    found = {each.serial for each in pending}
    while pending:
        current = pending.pop()
        links = (LinkType.CITES, LinkType.BOUND_TO, LinkType.DEPENDS_ON)
        ids = [id.rpartition("#")[2] for link in links for id in current.names(link)]
        for other in entries_named(view, ids) if "command" not in current.fields else ():
            if other.kind in ("node", "observation") and other.serial not in found:
                found.add(other.serial)
                pending.append(other)
    return found


def _feeds(run: RecordedRun, entry: Entry, folder: str | None) -> bool:
    """Whether the run tested the entry, or wrote a file under its `Tested on`. The file may be gone."""
    if any(each.get("id") == entry.id for each in records_in(run.node, "checked")):
        return True
    check = Check.of(entry, folder and os.path.realpath(folder))
    patterns = [os.path.abspath(os.path.join(*parts)) for parts in product(check.bases, check.tested_on)]
    written = (
        os.path.join(run.command.directory, str(o.get("path"))) for o in records_in(run.node, "outputs")
    )
    return any(
        fnmatch(path, pattern) or fnmatch(path, os.path.join(pattern, "*"))
        for path, pattern in product(map(os.path.normpath, written), patterns)
    )


def _compared(node: Entry, run: Run) -> Repeat:
    differences = []
    code, commit = node.fields.get("exit_code"), node.fields.get("git_commit")
    ends_alike = str(run.exit_code) == str(code or 0) and not run.was_stopped
    if not ends_alike:
        differences.append(f"It exited with {run.exit_code}, where {node.id} did with {code or 0}.")
    then = {str(each.get("path")): each.get("sha256") for each in records_in(node, "outputs")}
    now = {each["path"]: each["sha256"] for each in run.outputs}
    files = {
        "Not written this time": sorted(then.keys() - now.keys()),
        "With other bytes": sorted(name for name in then.keys() & now.keys() if then[name] != now[name]),
        "New": sorted(now.keys() - then.keys()),
    }
    differences += [f"{label}: {some_of(names, 5)}." for label, names in files.items() if names]
    checked = records_in(node, "checked")
    changes = list(_changed_verdicts(checked, {verdict.id: verdict for verdict in run.report}))
    differences += changes
    if commit and str(commit) != run.git_commit:
        differences.append(
            f"{node.id} ran at commit {str(commit)[:12]}, and this at {(run.git_commit or 'none')[:12]}."
        )
    outputs_agree = then == now if then or now else None
    has_results = any(verdict.is_result for verdict in run.report)
    verdicts_agree = False if changes else True if checked and has_results else None
    results_agree = outputs_agree is not False if verdicts_agree is None else verdicts_agree
    agrees = ends_alike and results_agree and len(now) >= len(then)
    return Repeat(node.id, run, outputs_agree, verdicts_agree, agrees, differences)


def _changed_verdicts(checked: Sequence[dict[str, Any]], verdicts: dict[str, Verdict]) -> Iterator[str]:
    for before in checked:
        id, outcome = str(before.get("id")), before.get("verdict")
        if not (verdict := verdicts.get(id)):
            yield f"{id} had the verdict {outcome}, and was not tested this time."
        elif verdict.verdict != outcome:
            clauses = (before.get("holds_when"), before.get("falsified_when"))
            why = " Its clauses have changed since." * (
                clauses != (verdict.holds_when, verdict.falsified_when)
            )
            why += " It ran on another number of files." * (
                str(before.get("files")) != str(len(verdict.files))
            )
            yield f"{id} went from {outcome} to {verdict.verdict}.{why}"
