"""Upstream premises that were reworded or narrowed after a belief came to rest on them.

`update` notes each in the pin's record, with a hash of the dependent. It is pending until that changes.
"""

import hashlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from epistemic.audit.check_codes import SEVERITIES, finding
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.fields import Role, fields_with, texts_in
from epistemic.model.kinds import LinkType
from epistemic.model.pin import Pin, Rewording, parse_pin, read_pin
from epistemic.model.upstream_names import PIN_FILE, pin_folder, pin_key
from epistemic.store.view import View

# These change without anyone looking at the premise again, or concern another premise.
_NO_REVISION = ("last_revised", "acknowledged", "holds_regardless", "premises_reviewed", "conflict", "taste")


class ChangedPremise(NamedTuple):
    dependent: Entry
    premise: Entry
    changed: str
    """Such as `reworded`."""
    review_mark: str
    """What `acknowledge` adds to the dependent, to say that it stands on these words too."""


def wording_fields(entry: Entry) -> list[str]:
    """The fields that say what an entry asserts, and where. A title counts only if there is no other text."""
    return [*(entry.main_passage() or ["title"]), *fields_with(Role.SCOPE)]


def rewording_of(premise: Entry, changed: str, dependent: Entry) -> Rewording:
    words = [premise.text(name) if name != "title" else premise.title for name in wording_fields(premise)]
    return Rewording(premise.id, changed, _hash(words)[:6], dependent.id, _content_hash(dependent))


def _content_hash(entry: Entry) -> str:
    names = sorted({*entry.fields, "body"}.difference(_NO_REVISION, ["depends_on"]))
    return _hash([entry.title, *map(entry.text, names), *sorted(texts_in(entry.dependencies))])


def _hash(texts: list[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode(errors="replace")).hexdigest()[:12]


def pin_files(view: View) -> dict[str, File]:
    """The record of each pin that has one, by name."""
    files = {name: view.file(f"{pin_folder(name)}/{PIN_FILE}") for name in view.pin_names()}
    return {name: file for name, file in files.items() if file}


def pin_records(view: View) -> dict[str, Pin | None]:
    """None for one that can't be read."""
    return {name: read_pin(file.data) for name, file in pin_files(view).items()}


def premises_upstream(view: View) -> list[tuple[Entry, Entry, str]]:
    """Each of our entries with a premise in another ARA, that premise, and how the entry names it."""
    links = [link for link in view.foreign_links() if link.type == LinkType.DEPENDS_ON]
    entries = view.read_by_serial(serial for link in links for serial in (link.owner, link.target))
    return [(entries[link.owner], entries[link.target], link.written) for link in links]


def changed_premises(view: View, pins: Mapping[str, Pin | None] | None = None) -> Iterator[ChangedPremise]:
    """The changed premises that are not yet reviewed in the one ARA in view, by `pins` or by all its pins."""
    noted = {
        (pin_key(view.only_ara(), name), item.premise, item.dependent_hash): item
        for name, pin in (pin_records(view) if pins is None else pins).items()
        for item in (pin.rewordings if pin else ())
    }
    for dependent, premise, written in premises_upstream(view) if noted else ():
        if item := noted.get((premise.ara, premise.id, _content_hash(dependent))):
            mark = f"{written} (wording {item.wording})"
            if mark not in dependent.text("premises_reviewed") and written not in texts_in(
                dependent.acknowledged
            ):
                yield ChangedPremise(dependent, premise, item.changed, mark)


def changed_premise_findings(view: View) -> Iterator[Diagnostic]:
    for dependent, premise, changed, _ in changed_premises(view):
        name = view.name_of(premise)
        hint = f"Read `show {name}`. Then revise {dependent.id} or, if it stands, `acknowledge` the link."
        yield finding("premise-changed", dependent, f"rests on {name}, which was {changed} since.", hint)


def invalid_pins(view: View) -> Iterator[Diagnostic]:
    for name, file in pin_files(view).items():
        try:
            parse_pin(file.data)
        except EpistemicError as error:
            hint = f"Mend it. If git left a conflict in it, `epistemic update {name}` settles that."
            found = error.as_diagnostic(SEVERITIES[error.code])
            yield found._replace(file=file.path, hint=error.hint or hint, ara=view.only_ara())
