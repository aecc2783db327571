"""Records a batch of operations: all of it, or none."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeAlias

from epistemic.discipline.batch import members_of, operation_from
from epistemic.discipline.daybook import close_turn, open_turn
from epistemic.discipline.rules import changes_for
from epistemic.model.changes import Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.receipt import Receipt
from epistemic.store.view import View
from epistemic.workspace.journal import OutsideEditError
from epistemic.workspace.transaction import Transaction, writing
from epistemic.workspace.workspace import Workspace

Batch: TypeAlias = Sequence[Mapping[str, Any]] | Mapping[str, Any]
_TRIES = 5


def record(
    workspace: Workspace,
    batch: Batch | Callable[[View], Batch],
    *,
    dry_run: bool = False,
    as_person: bool = True,
) -> Receipt:
    """A function in place of the batch is called under the lock, so that it may decide on what is there.

    If an editor saves a file while the batch is being written, the batch is tried again on top of that.
    """
    tries = 0
    while True:
        try:
            with writing(workspace, dry_run=dry_run) as transaction:
                members = members_of(batch(transaction.view) if callable(batch) else batch)
                receipt = _record(transaction, members, as_person)
                if dry_run:
                    receipt = receipt._replace(diff=transaction.diff())
            return receipt
        except OutsideEditError:
            if (tries := tries + 1) == _TRIES:
                raise


def _record(transaction: Transaction, members: Sequence[Any], as_person: bool) -> Receipt:
    """Each operation sees what those before it did."""
    receipt = Receipt([], [])
    turn = open_turn(transaction.view, datetime.now())
    notes = []

    def apply(changes: Changeset) -> None:
        for edit in changes.edits:
            transaction.apply(edit)
        receipt.diagnostics.extend(changes.warnings)

    for number, member in enumerate(members, 1):
        try:
            changes = changes_for(
                transaction.view, turn, operation_from(member, receipt.ids, as_person=as_person)
            )
            apply(changes)
        except EpistemicError as refusal:
            if len(members) > 1:
                refusal.message = f"operation {number} of {len(members)}: {refusal.message}"
            raise
        receipt.ids.append(changes.id)
        notes += changes.notes
    apply(close_turn(transaction.view, turn, notes))
    return receipt
