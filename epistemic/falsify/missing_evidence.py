"""Says what to do when the evidence that was named, or that `Tested on` names, is not there."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence

from epistemic.audit.recorded_verdicts import RecordedVerdict, recorded_files
from epistemic.falsify.checks import Check
from epistemic.falsify.verdicts import Report
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.ids import match_key

_MOST_FILES_IN_A_HINT = 5


def refuse_ids_as_evidence(
    evidence: Iterable[str | os.PathLike[str]], known: Sequence[Check], within: str | None
) -> None:
    ids = {match_key(check.belief.id) for check in known}
    for name in (os.fspath(each) for each in evidence):
        if match_key(name) in ids and not os.path.exists(os.path.join(within or "", name)):
            hint = f"To test only that entry: --only {name}"
            raise EpistemicError("no-evidence", f"there is no file {name}.", hint)


def kept_evidence_notes(
    report: Report, recorded: Mapping[str, Sequence[RecordedVerdict]], folder: str | None
) -> Iterator[Diagnostic]:
    """An ARA that was sent to someone may hold its evidence, though not where `Tested on` looks."""
    for verdict in (verdict for verdict in report if verdict.lacks_its_files):
        # Only the last recording, since an earlier one may hold the same rows.
        for last in recorded.get(verdict.id, ())[-1:]:
            kept = [file.path or "" for file in recorded_files(last.node)]
            if not all(kept):
                continue  # a part of its files could give another verdict
            paths = [os.path.join(folder or "", path) for path in kept]
            if folder is None:
                hint = "To use it, first unpack the ARA with `epistemic export DIR`."
            elif not all(map(os.path.isfile, paths)):
                continue
            elif len(paths) > _MOST_FILES_IN_A_HINT:
                hint = f"To use it, name the `evidence_files` of {last.node.id}."
            else:
                hint = f"To use it, add: {shlex.join([*paths, '--only', verdict.id])}"
            message = f"the ARA holds the evidence that {last.node.id} last tested {verdict.id} on."
            yield Diagnostic("kept-evidence", message, severity="note", hint=hint)
