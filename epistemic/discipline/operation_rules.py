"""Maps each operation to the function that works out its changeset."""

from collections.abc import Callable
from typing import Any

from epistemic.discipline import (
    contradiction_recording,
    contradiction_resolution,
    crystallize,
    prediction_operations,
    revise,
    split_merge,
    trace_operations,
)
from epistemic.discipline import operations as op
from epistemic.discipline.changeset_builder import ChangesetBuilder
from epistemic.discipline.session_record import Turn
from epistemic.model.changeset import Changeset
from epistemic.store.view import View

_RULES: dict[type[op.Operation], Callable[[ChangesetBuilder, Any], Changeset]] = {
    op.Log: trace_operations.log,
    op.Observe: trace_operations.observe,
    op.Crystallize: crystallize.crystallize,
    op.Add: crystallize.add,
    op.Revise: revise.revise,
    op.Refute: revise.refute,
    op.Acknowledge: revise.acknowledge,
    op.Contradict: contradiction_recording.contradict,
    op.Resolve: contradiction_resolution.resolve,
    op.Split: split_merge.split,
    op.Merge: split_merge.merge,
    op.Close: trace_operations.close,
    op.Defer: trace_operations.defer,
    op.Session: trace_operations.session,
    op.Handoff: trace_operations.handoff,
    op.Taste: trace_operations.taste,
    op.Attach: trace_operations.attach,
    op.Predict: prediction_operations.predict,
    op.Settle: prediction_operations.settle,
}


def changes_for(view: View, turn: Turn, operation: op.Operation) -> Changeset:
    """Only reads the store. A refusal is an `EpistemicError` whose code names the rule."""
    return _RULES[type(operation)](ChangesetBuilder(view, turn, operation), operation)
