"""Finds the conflicts that a merge left on record, and that nobody has settled since."""

from collections.abc import Iterator

from epistemic.audit.check_codes import SEVERITIES
from epistemic.importers.yaml_values import load
from epistemic.model.ara_files import CONFLICTS
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.fields import as_text
from epistemic.store.view import View


def unsettled_merges(view: View) -> Iterator[Diagnostic]:
    if not (file := view.file(CONFLICTS)):
        return
    try:
        top, source = load(CONFLICTS, file.data)
    except EpistemicError:  # the reader reports it
        return
    listed = top.data.get("conflicts") if top and isinstance(top.data, dict) else None
    latest = {}
    for value in listed.data if listed and isinstance(listed.data, list) else ():
        if isinstance(item := value.plain(), dict):
            place = " ".join(filter(None, (as_text(item.get(key)) for key in ("entry", "field"))))
            latest[place] = item.get("kept"), source.line_at(value.start)
    code, hint = (
        "unsettled-merge",
        "Merge again with --keep. If you settled it by hand, add `kept: ours` here.",
    )
    for place, (kept, line) in latest.items():
        if not kept:
            message = f"a merge conflict over {place} is not settled."
            yield Diagnostic(code, message, CONFLICTS, line, SEVERITIES[code], hint, view.only_ara())
