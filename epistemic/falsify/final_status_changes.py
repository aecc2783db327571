"""Whether a verdict's evidence is strong enough for a change of status that can't be undone."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from epistemic.audit.recorded_verdicts import RecordedVerdict, recorded_files
from epistemic.falsify.checks import Check
from epistemic.falsify.interval_decisions import (
    LEVEL_FOR_FINAL_MOVES,
    Comparison,
    Outcome,
    supports_final_move,
)
from epistemic.falsify.judge import judge
from epistemic.falsify.kept_evidence import EvidenceArchive
from epistemic.falsify.new_results import NewResult
from epistemic.falsify.parsed_clauses import Clause, clause_of, columns_in, terms
from epistemic.falsify.recorded_evidence import recorded_bytes
from epistemic.falsify.settings import Settings
from epistemic.importers.evidence.table import column_key
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import counted, some_of
from epistemic.query.language.functions import is_aggregate
from epistemic.query.language.syntax import Call
from epistemic.store.view import View

FINAL = ("refuted", "retired", "confirmed")


class FinalMoves:
    def __init__(self, view: View, archive: EvidenceArchive, settings: Settings) -> None:
        self._view, self._archive, self._settings = view, archive, settings

    def objection(self, check: Check, new: NewResult, earlier: Sequence[RecordedVerdict]) -> str | None:
        """Why the result is too weak, in words that follow "since". None if it is strong enough."""
        verdict = new.verdict
        if verdict.weaknesses:
            return verdict.weaknesses[0].reason
        if new.outcome == "survived" and verdict.undecided:
            return f"{counted(verdict.undecided, 'row')} could not be decided"
        if not verdict.confidence:
            return None
        outcome: Outcome = "falsified" if new.outcome == "falsified" else "survived"
        level, anytime = verdict.confidence.percent / 100, verdict.confidence.anytime
        if level < LEVEL_FOR_FINAL_MOVES:
            return f"a final move needs at least {LEVEL_FOR_FINAL_MOVES:.0%} confidence"
        looks = [each for each in earlier if _is_earlier_look(each, check, new)]
        if not looks:
            strong = supports_final_move(verdict.comparisons, outcome, level, anytime=anytime)
            return None if strong else "the stricter interval that a final move needs does not agree"
        before = f"it was recorded before ({some_of([look.node.id for look in looks], 3)})"
        if not all(estimator.anytime_method for estimator, _ in verdict.comparisons):
            return f"{before}, and {verdict.estimates[0].method} has no interval for repeated looks"
        comparisons = self._on_all_evidence(check, new, looks)
        if not comparisons:
            return f"{before}, on evidence that can't be read with this"
        if not supports_final_move(comparisons, outcome, level, anytime=True):
            return f"{before}, and the anytime interval over all its evidence does not agree"
        return None

    def _on_all_evidence(
        self, check: Check, new: NewResult, looks: Sequence[RecordedVerdict]
    ) -> list[Comparison]:
        """Runs the clause on the earlier and the new files together. Empty if one is lost or unusable."""
        earlier = {
            file.sha256: file
            for look in looks
            for file in recorded_files(look.node)
            if not any(now.starts_with(file.sha256, file.size or 0) for now in new.files)
        }
        if not earlier:
            return new.verdict.comparisons
        with TemporaryDirectory(prefix="epistemic-") as folder:
            paths = []
            for n, file in enumerate(earlier.values()):
                # A file under evidence/ is cited where it is, and may have been overwritten since.
                if (data := recorded_bytes(self._view, file)) is None:
                    return []
                paths.append(path := _new_file(folder, n, file.name))
                path.write_bytes(data)
            for n, snapshot in enumerate(new.files, len(earlier)):
                paths.append(path := _new_file(folder, n, self._archive.name_of(snapshot)))
                os.link(snapshot.copy, path)
            settings = Settings(
                decimal=self._settings.decimal, all_columns=True, repeated_rows_count_once=True
            )
            (verdict,) = judge([replace(check, tested_on=())], paths, settings)
        # A file that was recorded under other clauses may lack a column of these, and is then no evidence.
        needed = {
            file.sha256
            for look in looks
            if _columns(check) <= _columns(_as_recorded(check, look))
            for file in recorded_files(look.node)
        }
        optional = {str(n) for n, sha256 in enumerate(earlier) if sha256 not in needed}
        is_whole = all(Path(each.file).parent.name in optional for each in verdict.skipped)
        return verdict.comparisons if is_whole else []


def _is_earlier_look(recorded: RecordedVerdict, check: Check, new: NewResult) -> bool:
    """Whether it put an interval on a column that this check measures, and on other evidence.

    How the clauses are spelt, and their margin, level and scope, make no difference: each such look was a
    chance to refute the claim in error. The very same files are one look, so that a clause can be mended.
    """
    if not recorded.finding or recorded.hashes == new.hashes:
        return False
    then, now = _measured_columns(_as_recorded(check, recorded)), _measured_columns(check)
    return bool(then & now) or not (then and now)


def _as_recorded(check: Check, recorded: RecordedVerdict) -> Check:
    return replace(check, holds_when=recorded.holds_when, falsified_when=recorded.falsified_when)


def _clause(check: Check) -> Clause:
    """People edit recorded clauses too. One that does not parse counts as empty."""
    with suppress(EpistemicError):
        if clause := clause_of(check):
            return clause
    return Clause(None, None, None)


def _columns(check: Check) -> set[str]:
    return set(map(column_key, _clause(check).columns))


def _measured_columns(check: Check) -> set[str]:
    """Those whose values are aggregated, without those that only pick or group the rows."""
    calls = (term for term in terms(_clause(check).outcome) if isinstance(term, Call) and is_aggregate(term))
    return {column_key(name) for call in calls for name in columns_in(*call.arguments)}


def _new_file(folder: str, number: int, name: str) -> Path:
    os.mkdir(own := Path(folder, str(number)))
    return own / name
