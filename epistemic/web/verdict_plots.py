"""The plots of a verdict, drawn: for the viewer, the exported page and the report of `validate` alike."""

from collections.abc import Sequence
from typing import NamedTuple

from epistemic.audit.recorded_verdicts import RecordedVerdict
from epistemic.falsify.history_plot import history_plot
from epistemic.falsify.recorded_evidence import judged_again
from epistemic.falsify.verdicts import Verdict
from epistemic.store.view import View
from epistemic.web.plot_drawing import Drawing, drawing_of


class VerdictPlots(NamedTuple):
    drawings: list[Drawing]
    why_none: str | None
    """Why the evidence is not drawn, in words that follow "since". The history may be drawn all the same."""


def recorded_plots(view: View, recordings: Sequence[RecordedVerdict]) -> VerdictPlots:
    """Of the last of these, from the evidence that the ARA kept."""
    return _drawn(view, recordings, recordings[-1], judged_again(view, recordings[-1]))


def fresh_plots(view: View, verdict: Verdict, recordings: Sequence[RecordedVerdict]) -> VerdictPlots:
    """Of a verdict that was judged with `Settings.plots`."""
    return _drawn(view, recordings, verdict, verdict)


def _drawn(
    view: View,
    recordings: Sequence[RecordedVerdict],
    latest: RecordedVerdict | Verdict,
    judged: Verdict | str,
) -> VerdictPlots:
    why_none: str | None
    if isinstance(judged, str):
        plots, why_none, history = [], judged, history_plot(view, recordings, latest, None)
    else:
        plots, history = judged.plots, history_plot(view, recordings, latest, judged)
        why_none = None if plots else "no plot fits its clause"
    return VerdictPlots([drawing_of(plot) for plot in (*plots, history) if plot], why_none)
