"""Records a batch of operations: all of it, or none."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeAlias

from epistemic.discipline.batch_validation import members_of, operation_from
from epistemic.discipline.near_duplicates import find_near_duplicate
from epistemic.discipline.operation_rules import changes_for
from epistemic.discipline.operations import WithFields
from epistemic.discipline.session_record import close_turn, open_turn
from epistemic.model.changeset import AddEntry, Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.receipt import Receipt
from epistemic.store.view import View
from epistemic.workspace.transaction import Transaction, transact
from epistemic.workspace.workspace import Workspace

Batch: TypeAlias = Sequence[Mapping[str, Any]] | Mapping[str, Any]
_MOST_COMPARED_AFTER_COMMIT = 10  # with more, a batch that has landed would be slow to say so


def record(
    workspace: Workspace,
    batch: Batch | Callable[[View], Batch],
    *,
    dry_run: bool = False,
    as_person: bool = True,
) -> Receipt:
    """A function in place of the batch is called under the lock, so that it may decide on what is there."""

    def apply(transaction: Transaction) -> Receipt:
        members = members_of(batch(transaction.view) if callable(batch) else batch)
        receipt, new_entries = apply_batch(transaction, members, as_person)
        at_once = dry_run or len(new_entries) > _MOST_COMPARED_AFTER_COMMIT
        _warn_of_near_duplicates(transaction.view, new_entries, receipt, at_once=at_once)
        return receipt._replace(diff=transaction.diff()) if dry_run else receipt

    return transact(workspace, apply, dry_run=dry_run)


def apply_batch(
    transaction: Transaction, members: Sequence[Any], as_person: bool = True
) -> tuple[Receipt, list[Entry]]:
    """Applies the operations in turn. Also gives the new entries whose text the caller wrote."""
    receipt = Receipt([], [])
    turn = open_turn(transaction.view, datetime.now())
    notes, new_entries = [], []

    def apply(changes: Changeset) -> None:
        for edit in changes.edits:
            transaction.apply(edit)
        receipt.diagnostics.extend(changes.warnings)

    for number, member in enumerate(members, 1):
        try:
            operation = operation_from(member, receipt.ids, as_person=as_person)
            apply(changes := changes_for(transaction.view, turn, operation))
        except EpistemicError as refusal:
            if len(members) > 1:
                refusal.message = f"operation {number} of {len(members)}: {refusal.message}"
            raise
        receipt.ids.append(changes.id)
        notes += changes.notes
        if isinstance(operation, WithFields):
            new_entries += [
                e.entry for e in changes.edits if isinstance(e, AddEntry) and e.entry.id == changes.id
            ]
    apply(close_turn(turn, notes))
    return receipt, new_entries


def _warn_of_near_duplicates(
    view: View, new_entries: list[Entry], receipt: Receipt, *, at_once: bool
) -> None:
    """Unless `at_once`, the search follows the commit, so that other writers need not wait for it."""

    def warn(view: View) -> None:
        receipt.diagnostics.extend(filter(None, (find_near_duplicate(view, entry) for entry in new_entries)))

    def warn_later() -> None:
        with suppress(EpistemicError), view.db.reading():  # a batch that has landed must not seem refused
            warn(View(view.db, view.aras))

    if at_once:
        warn(view)
    elif new_entries:
        view.db.afterwards(warn_later)
