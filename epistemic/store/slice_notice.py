"""Tells whether an ARA is a slice of a larger one, and what was left out, from its PAPER.md."""

import re
from collections import Counter

from epistemic.model.diagnostics import Diagnostic
from epistemic.model.kinds import KINDS
from epistemic.model.text import some_of
from epistemic.store.view import View

SLICE_SENTENCE = "This is part of a larger ARA"
LEFT_OUT_HEADING = "## Left out"
EVIDENCE_LEFT_HEADING = "## Evidence left behind"

_COUNT = re.compile(r"^- (.+?) \((\d{1,12})\)", re.MULTILINE)
_MOST_KINDS = 3


def left_out_counts(view: View) -> Counter[str]:
    """How many entries the slices in view left out, by the plural of their kind. Empty for a whole ARA."""
    counts = Counter[str]()
    for text in _slice_notes(view).values():
        listed = text.partition(f"\n{LEFT_OUT_HEADING}")[2].partition("\n#")[0]
        counts.update({plural: int(count) for plural, count in _COUNT.findall(listed)})
    return counts


def slice_notice(view: View) -> str | None:
    """A sentence to put beside an answer, or None if nothing in view is a slice."""
    if not (counts := left_out_counts(view)):
        return None
    first = [KINDS[kind].plural for kind in ("claim", "heuristic", "node")]
    plurals = sorted(counts, key=lambda plural: [*first, plural].index(plural))
    listed = [f"{plural} ({counts[plural]:,})" for plural in plurals[:_MOST_KINDS]]
    if others := sum(counts[plural] for plural in plurals[_MOST_KINDS:]):
        listed.append(f"other entries ({others:,})")
    names = list(_slice_notes(view))
    subject = "This" if len(view.aras) == 1 else some_of(names)
    is_a_slice = "is a slice of a larger ARA" if len(names) == 1 else "are slices of larger ARAs"
    return f"{subject} {is_a_slice}, so answers may be incomplete. Left out: {', '.join(listed)}."


def missing_evidence_warnings(view: View) -> list[Diagnostic]:
    """One for each slice that could not bring all the files that its entries are tested on."""
    message = "this slice lacks some files under `Tested on`, so a verdict may differ from the original's."
    return [
        Diagnostic("evidence-left-out", message, "PAPER.md", text.count("\n", 0, at) + 2, ara=ara)
        for ara, text in _slice_notes(view).items()
        if (at := text.find(f"\n{EVIDENCE_LEFT_HEADING}")) >= 0
    ]


def _slice_notes(view: View) -> dict[str, str]:
    """The PAPER.md of each ARA that is a slice. For any other ARA, this costs one look-up in an index."""
    notes = view.rare_rows("SELECT e.ara, e.file FROM entry AS e WHERE e.key = 'left-out'", "e")
    papers = {ara: view.within(ara).file(path) for ara, path in sorted(notes) if path.lower() == "paper.md"}
    texts = {ara: paper.data.decode(errors="replace") for ara, paper in papers.items() if paper}
    return {ara: text for ara, text in texts.items() if SLICE_SENTENCE in text}
