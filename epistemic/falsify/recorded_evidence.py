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

MOST_BYTES = 64 << 20
"""Of one recording. More would hold up the viewer."""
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
    if not files:
        return "it names no evidence file"
    if recorded.node.ara not in view.aras:
        return f"its evidence is in {recorded.node.ara}"
    view = view.within(recorded.node.ara)
    digests = [view.digest_of(f.path) if f.path and f.path.isprintable() else None for f in files]
    for file, digest in zip(files, digests, strict=True):
        if digest is None:
            return f"{file.path} is not here" if file.path else f"{file.name} was too large to keep"
    if sum(file.size or 0 for file in files) > MOST_BYTES:
        return f"it is over {MOST_BYTES >> 20} MiB; `validate --html` draws evidence of any size"
    key = (*_as_recorded(recorded), recorded.holds_when, recorded.falsified_when, *files, *digests)
    found = _remembered.pop(key, None) or _judge(view, recorded, files)
    _remembered[key] = found
    if len(_remembered) > _MOST_REMEMBERED:
        del _remembered[next(iter(_remembered))]
    return found


def _judge(view: View, recorded: RecordedVerdict, files: Sequence[RecordedFile]) -> Verdict | str:
    with TemporaryDirectory(prefix="epistemic-") as folder:
        names = _scratch_names(files)
        for file, name in zip(files, names, strict=True):
            if (data := recorded_bytes(view, file)) is None:
                return f"{file.path} has changed since it was recorded"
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


def _scratch_names(files: Sequence[RecordedFile]) -> list[str]:
    """Files that were joined share a folder, and so join again. A plot may show these names."""
    places = [posixpath.dirname(file.path or "") for file in files]
    names = [file.name for file in files]
    if len(set(names)) == len(set(places)) == len(files) and "-" not in names:
        return names
    numbers = {place: n for n, place in enumerate(dict.fromkeys(places), 1)}
    return [f"{numbers[place]}/{name}" for place, name in zip(places, names, strict=True)]


def _as_recorded(recorded: RecordedVerdict) -> tuple[str, int, int, str | None]:
    return recorded.verdict, recorded.trials, recorded.counterexamples, _figures_in(recorded.finding)


def _figures_in(finding: str | None) -> str | None:
    """Without the group, which may be a file that then had another name."""
    return finding and finding.rpartition(" = ")[2]


def _agrees(verdict: Verdict, recorded: RecordedVerdict) -> bool:
    found = verdict.verdict, verdict.trials, verdict.counterexamples, _figures_in(finding_in_words(verdict))
    return verdict.is_result and found == _as_recorded(recorded)
