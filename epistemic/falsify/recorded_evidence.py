"""Judges a recorded verdict again on the evidence that the ARA kept, so that it can be plotted."""

import hashlib
import os
import posixpath
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from epistemic.audit.recorded_verdicts import RecordedFile, RecordedVerdict, recorded_files
from epistemic.falsify.checks import Check
from epistemic.falsify.estimate_text import finding_in_words
from epistemic.falsify.judge import judge
from epistemic.falsify.settings import Settings
from epistemic.falsify.verdicts import Verdict
from epistemic.model.ara_files import REGULAR_MODES
from epistemic.model.diagnostics import EpistemicError
from epistemic.store.view import View

_MOST_REMEMBERED = 256
_remembered: dict[tuple[object, ...], Verdict | str] = {}


def recorded_bytes(view: View, file: RecordedFile) -> bytes | None:
    """None if it is gone or changed. A log that has only grown still holds them."""
    stored = view.file(file.path) if file.path else None
    if stored is None or stored.mode not in REGULAR_MODES:
        return None
    data = stored.data[: file.size]
    return data if hashlib.sha256(data).hexdigest() == file.sha256 else None


def judged_again(view: View, recorded: RecordedVerdict) -> Verdict | str:
    """The verdict with its plots, if it comes out as it was recorded. Otherwise why not, after "since"."""
    files = recorded_files(recorded.node)
    if not recorded.falsified_when or not files:
        return "it records no clause and no evidence file" if not files else "it records no clause"
    if recorded.node.ara not in view.aras:
        return f"its evidence is in {recorded.node.ara}"
    view = view.within(recorded.node.ara)
    digests = [view.digest_of(f.path) if f.path and f.path.isprintable() else None for f in files]
    for file, digest in zip(files, digests, strict=True):
        if digest is None:
            return f"{file.path} is not here" if file.path else f"{file.name} was too large to keep"
    key = (*_as_recorded(recorded), recorded.holds_when, recorded.falsified_when, *files, *digests)
    found = _remembered.pop(key, None) or _judge(view, recorded, files)
    _remembered[key] = found
    if len(_remembered) > _MOST_REMEMBERED:
        del _remembered[next(iter(_remembered))]
    return found


def _judge(view: View, recorded: RecordedVerdict, files: Sequence[RecordedFile]) -> Verdict | str:
    with TemporaryDirectory(prefix="epistemic-") as folder:
        names, places = [], list(dict.fromkeys(posixpath.dirname(file.path or "") for file in files))
        for file in files:
            if (data := recorded_bytes(view, file)) is None:
                return f"{file.path} has changed since it was recorded"
            # Files that were joined lie in one folder, and so join again.
            names.append(name := f"{places.index(posixpath.dirname(file.path or ''))}/{file.name}")
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(data)
        check = Check(recorded.node, recorded.holds_when, recorded.falsified_when)
        settings = Settings(within=os.path.realpath(folder), plots=True)
        try:
            (verdict,) = verdicts = judge([check], names, settings).verdicts
            if not _agrees(verdict, recorded):  # `--decimal` is not recorded
                verdicts = [
                    judge([check], names, settings._replace(decimal=m)).verdicts[0] for m in (".", ",")
                ]
        except EpistemicError:
            return "its evidence can't be read"
    agreeing = [each for each in verdicts if _agrees(each, recorded)]
    if len(agreeing) == 1:
        return agreeing[0]
    if agreeing:
        return "its numbers can be read with a decimal point or a decimal comma"
    if verdict.error:
        return "its clause can't be run on its evidence"
    return "its evidence does not give the recorded result when it is read again"


def _as_recorded(recorded: RecordedVerdict) -> tuple[str, int, int, str | None]:
    return recorded.verdict, recorded.trials, recorded.counterexamples, recorded.finding


def _agrees(verdict: Verdict, recorded: RecordedVerdict) -> bool:
    found = verdict.verdict, verdict.trials, verdict.counterexamples, finding_in_words(verdict)
    return verdict.is_result and found == _as_recorded(recorded)
