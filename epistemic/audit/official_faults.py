"""The record of one thing that the official ARA tools would refuse, and how such faults are reported."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from epistemic.audit.check_codes import SEVERITIES
from epistemic.model.changeset import SetFields
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.text import some_of

Fix: TypeAlias = SetFields | Callable[[str], str]
"""An edit to one entry, or a function from the file's text to its mended text."""

FIX_HINT = "`check --official --fix` mends this."
CANONICAL_HINT = "`export --canonical` writes a copy in the official dialect."


class OfficialFault(NamedTuple):
    code: str
    message: str
    file: str
    line: int = 1
    id: str = ""
    """The entry that has the fault, if one has."""
    hint: str = FIX_HINT
    fix: Fix | None = None


def as_diagnostics(faults: Iterable[OfficialFault], ara: str) -> Iterator[Diagnostic]:
    """One diagnostic for all the entries of a file that have the same fault."""
    alike = defaultdict(list)
    for fault in faults:
        alike[fault.code, fault.message, fault.file, fault.hint].append(fault)
    for (code, message, file, hint), same in alike.items():
        ids = some_of([fault.id for fault in same if fault.id])
        line = min(fault.line for fault in same)
        yield Diagnostic(
            code, f"{ids}: {message}" if ids else message, file, line, SEVERITIES[code], hint, ara
        )
