"""Plots how a clause's result moved from one recording to the next."""

from collections.abc import Sequence
from typing import NamedTuple

from epistemic.audit.recorded_verdicts import RecordedVerdict
from epistemic.falsify.group_order import worst_first
from epistemic.falsify.plots import MOST_ROWS, Bar, Bars, IntervalRow, Intervals
from epistemic.falsify.recorded_evidence import judged_again
from epistemic.falsify.trial_plots import CORRECTED
from epistemic.falsify.verdicts import Verdict
from epistemic.model.text import counted
from epistemic.store.view import View

MOST_RECORDINGS = 8
_TITLE = "From one recording to the next"
_OTHER_SCOPE = "* Under another scope."


class _Result(NamedTuple):
    name: str
    day: str
    counts: RecordedVerdict | Verdict
    intervals: Intervals | None

    @property
    def label(self) -> str:
        return f"{self.name} · {self.day}" if self.day else self.name


def history_plot(
    view: View,
    recordings: Sequence[RecordedVerdict],
    latest: RecordedVerdict | Verdict,
    judged: Verdict | None,
) -> Intervals | Bars | None:
    """`recordings` are the oldest first. `latest` is the last of them, or a verdict that is not recorded.

    `judged` is `latest` with its plots, if its evidence could be read.
    """
    alike = [each for each in recordings if each.has_falsifier(latest.falsified_when)]
    shown, now = alike[-MOST_RECORDINGS:], _intervals(judged)
    if not latest.falsified_when or len(shown) < (1 if isinstance(latest, Verdict) else 2):
        return None
    results = []
    for each in shown:
        mark = "" if each.has_scope(latest.holds_when) else "*"
        day = (each.node.timestamp or "")[:10]
        results.append(
            _Result(each.node.id + mark, day, each, _intervals(judged_again(view, each)) if now else None)
        )
    if isinstance(latest, Verdict) and _figures(last := _Result("this run", "", latest, now)) != _figures(
        results[-1]
    ):
        results.append(last)
    if len(results) < 2:
        return None
    notes = [_OTHER_SCOPE] * any(not each.has_scope(latest.holds_when) for each in shown)
    if len(shown) < len(alike):
        notes.append(f"These are the last {len(shown)} of {len(alike):,} recordings.")
    if others := len(recordings) - len(alike):
        notes.append(f"Left out: {counted(others, 'recording')} of another clause.")
    if now:
        return _estimates(results, now, notes)
    if any(each.finding for each in shown):  # its groups may be undecided, and counts would hide that
        return None
    bars = (Bar(each.label, each.counts.trials, each.counts.counterexamples) for each in results)
    return Bars(_TITLE, tuple(bars), tuple(notes))


def _intervals(verdict: Verdict | str | None) -> Intervals | None:
    first = verdict.plots[0] if isinstance(verdict, Verdict) and verdict.plots else None
    return first if isinstance(first, Intervals) else None


def _figures(result: _Result) -> tuple[object, ...]:
    rows = result.intervals.rows if result.intervals else ()
    return result.counts.trials, result.counts.counterexamples, [(row.label, row.figures) for row in rows]


def _estimates(results: Sequence[_Result], now: Intervals, notes: list[str]) -> Intervals:
    """Each of the latest groups, through all the recordings. Of many, those that fared worst."""
    boundary = now.boundary if now.boundary_decides else None
    worst = sorted(now.rows, key=lambda row: worst_first(row.outcome, row.value, boundary))
    groups, rows = [row.label for row in now.rows if row in worst[: max(MOST_ROWS // len(results), 1)]], []
    for group in groups:
        for result in results:
            label = f"{group} · {result.name}" if group else result.label
            if result.intervals is None:
                rows.append(IntervalRow(label, "its evidence can't be drawn", result.counts.verdict))
            else:
                rows += [row._replace(label=label) for row in result.intervals.rows if row.label == group][:1]
    if len(groups) < len(now.rows):
        notes.append(f"It shows only the {counted(len(groups), 'group')} that fared worst.")
    earlier = (note for result in results if result.intervals for note in result.intervals.notes)
    notes += [note for note in earlier if note.endswith(CORRECTED)][-1:]
    return now._replace(title=_TITLE, rows=tuple(rows), notes=tuple(notes))
