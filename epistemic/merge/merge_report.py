"""The report of a merge: new ids, conflicts with their hints, and the files changed."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from epistemic.merge.ara_merge import Merged
from epistemic.merge.ara_version import ALIASES, AraVersion
from epistemic.merge.field_resolution import Conflict
from epistemic.model.ara_files import CONFLICTS
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.fields import as_text
from epistemic.model.text import one_line, shortened

CONFLICT = "merge-conflict"
_LONGEST_SHOWN = 200


class SideNames(NamedTuple):
    """A command, and its words for the two sides."""

    command: str
    ours: str
    theirs: str


@dataclass(frozen=True)
class MergeReport:
    renumbered: dict[str, str]
    """Each incoming id that was changed, with its new id."""
    diagnostics: list[Diagnostic]
    changed: list[str]
    """The paths of the files that were written."""
    diff: str = ""
    """For a dry run, what would change."""

    @property
    def conflicts(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.code == CONFLICT]

    def to_json(self) -> dict[str, object]:
        diagnostics = [found.to_json() for found in self.diagnostics]
        reply = {"renumbered": self.renumbered, "diagnostics": diagnostics, "changed": self.changed}
        return {**reply, "diff": self.diff} if self.diff else dict(reply)


def report_of(merged: Merged, changed: Iterable[str], words: SideNames, diff: str) -> MergeReport:
    conflicts = [_described(conflict, words) for conflict in merged.open_conflicts]
    conflicts.sort(key=lambda found: (found.file, found.line))
    return MergeReport(merged.renumbered, conflicts + merged.diagnostics, sorted(set(changed)), diff)


def unshared_report(merged: Merged, ours: AraVersion, theirs: AraVersion, words: SideNames) -> MergeReport:
    """The report for two sides with no shared base. They may be different ARAs, so nothing is written."""
    found = [_described(conflict, words) for conflict in merged.open_conflicts]
    named = {conflict.file for conflict in found} | {ALIASES, CONFLICTS}
    hint = (
        f"Add --keep {words.ours} or --keep {words.theirs}: both get every entry, and that side wins"
        " where a field differs."
    )
    for path in sorted(ours.files.keys() | theirs.files.keys()):
        if ours.files.get(path) != theirs.files.get(path) and (path not in named or not found):
            message = f"this file differs, and the {words.ours} has shared nothing with this {words.theirs}."
            found.append(Diagnostic(CONFLICT, message, path, 1, "error", hint))
    return MergeReport({}, found, [])


def _described(conflict: Conflict, words: SideNames) -> Diagnostic:
    entry, field = conflict.place
    if conflict.ours is None and not field:
        subject = "this file" if entry == conflict.file else entry
        message = f"{subject} was removed or renamed in {words.ours}, and edited in {words.theirs}."
        name = entry
    elif (entry, field) == (conflict.file, ""):
        message = "both sides changed this file, and the two versions can't be combined safely."
        name = entry
    else:
        sides = f"{words.ours} has {_shown(conflict.ours)}; {words.theirs} has {_shown(conflict.theirs)}"
        message = f"{' '.join(filter(None, (entry, field[:_LONGEST_SHOWN])))}: {sides}."
        name = f"{entry}.{field}" if field.isidentifier() else entry
    options = (f"--keep {shlex.quote(f'{name}={side}')}" for side in words[1:])
    hint = f"Run the {words.command} again with {' or '.join(options)}."
    return Diagnostic(CONFLICT, message, conflict.file, conflict.line, "error", hint)


def _shown(value: Any) -> str:
    text = one_line(as_text(value))
    return f"«{shortened(text, _LONGEST_SHOWN)}»" if text else "nothing"
