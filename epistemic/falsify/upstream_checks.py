"""Runs another ARA's clause on our evidence: `validate --only lab:C07`."""

from collections.abc import Iterable
from dataclasses import replace

from epistemic.falsify.checks import Check
from epistemic.falsify.status_changes import StatusChange
from epistemic.model.entities import Entry
from epistemic.model.kinds import Trait
from epistemic.model.upstream_names import path_in_owner, shown_name
from epistemic.store.view import View


def upstream_checks(view: View, ids: Iterable[str]) -> list[Check]:
    """Each goes by its whole name. Its `Tested on` is left out: those are their paths, and not ours."""
    heads = (head for id in ids if len(view.aras) == 1 for head in view.find_foreign(id.strip()) or ())
    serials = [
        head.serial for head in dict.fromkeys(heads) if head.has(Trait.TESTABLE) and head.ara not in view.aras
    ]
    return [replace(Check.of(_as_named_here(view, entry)), tested_on=()) for entry in view.entries(serials)]


def _as_named_here(view: View, entry: Entry) -> Entry:
    file = path_in_owner(entry.ara, entry.file)
    return replace(entry, id=view.name_of(entry), ara=shown_name(entry.ara), file=file)


def upstream_change_for(entry: Entry, falsified: bool, grounds: str) -> StatusChange:
    """Its status is its authors' to set. All that we can record is a contradiction."""
    if falsified and not entry.is_fallen:
        return StatusChange("contested", {"op": "contradict", "reason": grounds})
    return StatusChange()
