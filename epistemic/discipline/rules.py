"""The rule for each operation."""

from collections.abc import Callable
from typing import Any

from epistemic.discipline import (
    contradictions,
    crystallizing,
    forecasts,
    journey,
    reshaping,
    resolving,
    revising,
)
from epistemic.discipline import operations as op
from epistemic.discipline.daybook import Turn
from epistemic.discipline.draft import Draft
from epistemic.model.changes import Changeset
from epistemic.store.view import View

_RULES: dict[type[op.Operation], Callable[[Draft, Any], Changeset]] = {
    op.Log: journey.log,
    op.Observe: journey.observe,
    op.Crystallize: crystallizing.crystallize,
    op.Add: crystallizing.add,
    op.Revise: revising.revise,
    op.Refute: revising.refute,
    op.Acknowledge: revising.acknowledge,
    op.Contradict: contradictions.contradict,
    op.Resolve: resolving.resolve,
    op.Split: reshaping.split,
    op.Merge: reshaping.merge,
    op.Close: journey.close,
    op.Defer: journey.defer,
    op.Session: journey.session,
    op.Handoff: journey.handoff,
    op.Taste: journey.taste,
    op.Attach: journey.attach,
    op.Predict: forecasts.predict,
    op.Settle: forecasts.settle,
}


def changes_for(view: View, turn: Turn, operation: op.Operation) -> Changeset:
    """Reads, and writes nothing. A refusal is an `EpistemicError` that names the rule."""
    return _RULES[type(operation)](Draft(view, turn, operation), operation)
