"""Records a batch of operations: all of it, or none."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeAlias

from epistemic.discipline.batch_validation import members_of, operation_from
from epistemic.discipline.near_duplicates import echo_of
from epistemic.discipline.operation_rules import changes_for
from epistemic.discipline.operations import WithFields
from epistemic.discipline.session_record import close_turn, open_turn
from epistemic.model.changeset import AddEntry, Changeset
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.receipt import Receipt
from epistemic.store.view import View
from epistemic.workspace.journal import despite_outside_edits
from epistemic.workspace.transaction import Transaction, writing
from epistemic.workspace.workspace import Workspace

Batch: TypeAlias = Sequence[Mapping[str, Any]] | Mapping[str, Any]
_FEW = 10  # with more to look up, a batch would be slow to say that it has landed


def record(
    workspace: Workspace,
    batch: Batch | Callable[[View], Batch],
    *,
    dry_run: bool = False,
    as_person: bool = True,
) -> Receipt:
    """A function in place of the batch is called under the lock, so that it may decide on what is there."""

    def attempt() -> Receipt:
        with writing(workspace, dry_run=dry_run) as transaction:
            members = members_of(batch(transaction.view) if callable(batch) else batch)
            receipt, findings = _record(transaction, members, as_person)
            _warn_of_echoes(transaction.view, findings, receipt, at_once=dry_run or len(findings) > _FEW)
            if dry_run:
                receipt = receipt._replace(diff=transaction.diff())
        return receipt

    return despite_outside_edits(attempt)


def _record(transaction: Transaction, members: Sequence[Any], as_person: bool) -> tuple[Receipt, list[Entry]]:
    """Each operation sees what those before it did. Also gives the entries made in the writer's own words."""
    receipt = Receipt([], [])
    turn = open_turn(transaction.view, datetime.now())
    notes, findings = [], []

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
            findings += [
                e.entry for e in changes.edits if isinstance(e, AddEntry) and e.entry.id == changes.id
            ]
    apply(close_turn(turn, notes))
    return receipt, findings


def _warn_of_echoes(view: View, findings: list[Entry], receipt: Receipt, *, at_once: bool) -> None:
    """The search decides nothing, so other writers need not wait for it: it can follow the commit."""

    def warn(view: View) -> None:
        receipt.diagnostics.extend(filter(None, (echo_of(view, entry) for entry in findings)))

    def warn_later() -> None:
        with suppress(EpistemicError), view.db.reading():  # a batch that has landed must not seem refused
            warn(View(view.db, view.aras))

    if at_once:
        warn(view)
    elif findings:
        view.db.afterwards(warn_later)
