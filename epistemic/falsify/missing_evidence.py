"""Says what to do when the evidence that was named, or that `Tested on` names, is not there."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence

from epistemic.audit.recorded_verdicts import RecordedVerdict, recorded_files
from epistemic.falsify.checks import Check
from epistemic.falsify.verdicts import Verdict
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


def missing_evidence_notes(
    verdicts: Iterable[Verdict], recorded: Mapping[str, Sequence[RecordedVerdict]], folder: str | None
) -> Iterator[Diagnostic]:
    """An ARA that was sent to someone often holds its evidence, though not where `Tested on` looks."""
    lacking = [verdict for verdict in verdicts if verdict.lacks_its_files]
    if folder is None:
        if lacking:
            message = "files inside an archive or a store are not read as evidence."
            hint = "To test on them, unpack the ARA with `epistemic export DIR`, and validate that folder."
            yield Diagnostic("packed-evidence", message, severity="note", hint=hint)
        return
    for verdict in lacking:
        # Only the last recording, since an earlier one may hold the same rows.
        for last in recorded.get(verdict.id, ())[-1:]:
            if paths := _kept_paths(last, folder):
                message = f"the ARA holds the evidence that {last.node.id} last tested {verdict.id} on."
                hint = f"To use it, add: {shlex.join([*paths, '--only', verdict.id])}"
                if len(paths) > _MOST_FILES_IN_A_HINT:
                    hint = f"To use it, name the `evidence_files` of {last.node.id}."
                yield Diagnostic("kept-evidence", message, severity="note", hint=hint)


def _kept_paths(recorded: RecordedVerdict, folder: str) -> list[str]:
    """All its files, or none: a part of them could give another verdict."""
    paths = [os.path.join(folder, file.path or "") for file in recorded_files(recorded.node)]
    return paths if all(map(os.path.isfile, paths)) else []
