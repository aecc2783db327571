"""`check --fix`: mends the findings that need no judgement, as one write."""

import codecs
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from epistemic.audit.check_rules import check
from epistemic.audit.moved_quotes import corrected_sources
from epistemic.audit.official_faults import OfficialFault, as_diagnostics
from epistemic.audit.official_rules import official_faults
from epistemic.discipline.entry_lookup import refuse_unparsed
from epistemic.importers.ara_file import entries_in
from epistemic.importers.source_text import Source
from epistemic.model.ara_files import REGULAR_MODES, File
from epistemic.model.changeset import PutBytes, SetFields
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.receipt import FixReport
from epistemic.workspace.batch_recording import apply_batch
from epistemic.workspace.transaction import Transaction, transact
from epistemic.workspace.workspace import Workspace

_REASON = "`check --fix` found the quoted words in exactly one other place."


def fix(workspace: Workspace, *, official: bool, dry_run: bool, ignored: Collection[str] = ()) -> FixReport:
    """Findings with an `ignored` code are not mended."""

    def mend(transaction: Transaction) -> FixReport:
        # The dialect comes first, since a revision adds a field in the dialect that it finds.
        fixed = [*_fix_official_faults(transaction, ignored)] if official else []
        if "quote-not-found" not in ignored:
            fixed += _fix_moved_quotes(transaction)
        remaining = check(transaction.view, official=official)
        return FixReport(fixed, remaining, transaction.diff() if dry_run else None)

    return transact(workspace, mend, dry_run=dry_run)


def _fix_moved_quotes(transaction: Transaction) -> Iterator[Diagnostic]:
    """Each is a revision, so the day's record keeps the source as it was."""
    view, operations = transaction.view, []
    for entry, sources, moves in corrected_sources(view):
        if view.fault_in(entry.file):
            continue
        change = {"set": {"sources": sources}, "signal": "terminology-drift", "reason": _REASON}
        operations.append({"op": "revise", "id": entry.id, "provenance": "ai-executed", **change})
        for old, new in moves:
            message = f"{entry.id}: the quote is in {new}, and not in {old}."
            yield Diagnostic("quote-not-found", message, entry.file, entry.line, ara=entry.ara)
    apply_batch(transaction, operations)


def _fix_official_faults(transaction: Transaction, ignored: Collection[str]) -> Iterator[Diagnostic]:
    faults = [fault for fault in official_faults(transaction.view) if fault.code not in ignored]
    # Entries that share a fault share its function, which mends the whole file.
    outcomes: dict[tuple[str, str], bool] = {}
    mended: list[OfficialFault] = []
    for fault in faults:
        with suppress(EpistemicError):  # what can't be written safely stays among the findings
            if isinstance(fault.fix, SetFields):
                current = transaction.view.entry(fault.fix.entry.serial)
                transaction.apply(SetFields(current, fault.fix.fields))
                mended.append(fault)
            elif fault.fix:
                if (fault.file, fault.message) not in outcomes:
                    outcomes[fault.file, fault.message] = _rewrite_file(transaction, fault.file, fault.fix)
                mended += [fault] * outcomes[fault.file, fault.message]
    return (found._replace(hint=None) for found in as_diagnostics(mended, transaction.view.only_ara()))


def _rewrite_file(transaction: Transaction, path: str, mend: Callable[[str], str]) -> bool:
    """Keeps the file's byte-order mark, line ends and entries. Where it can't, it gives False."""
    refuse_unparsed(transaction.view, path)
    old = transaction.view.file(path) or File(path, b"")
    mark = codecs.BOM_UTF8 if old.data.startswith(codecs.BOM_UTF8) else b""
    line_end = "\r\n" if b"\r\n" in old.data else "\n"
    text = Source(path, old.data).text
    before, after = (mark + each.replace("\n", line_end).encode() for each in (text, mend(text)))
    is_plain_file = old.mode in REGULAR_MODES
    if not is_plain_file or before != old.data or _content(old) != _content(File(path, after)):
        return False
    transaction.apply(PutBytes(path, after))
    return True


def _content(file: File) -> list[tuple[object, ...]]:
    """What the file's entries say. Prose and the evidence index may gain text."""
    entries = (entry for entry in entries_in(file) if entry.kind not in ("section", "evidence"))
    return [(entry.id, entry.title, entry.fields, entry.body) for entry in entries]
