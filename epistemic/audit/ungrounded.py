"""Beliefs that cite nothing, or only places that should be in the ARA and are not."""

import json
import re
from collections.abc import Collection

from epistemic.audit.beliefs import beliefs_where
from epistemic.audit.citation_parser import citations_in, is_pending
from epistemic.audit.citation_resolver import Places
from epistemic.model.fields import as_text
from epistemic.model.ids import NUMBERED_ID, NUMBERED_SLUG
from epistemic.store.view import View

_OTHER_END = "CROSS JOIN entry AS o WHERE l.ara = e.ara AND o.ara = l.ara"
_FACTS = "('node', 'observation', 'evidence')"
# It cites an entry, names a fact of the journey, or a fact names it as what it shows.
_UNLINKED = (
    "e.kind IN ('claim', 'heuristic')"
    " AND NOT EXISTS (SELECT 1 FROM link AS l WHERE l.ara = e.ara AND l.type = 'cites'"
    " AND l.source = e.serial)"
    f" AND NOT EXISTS (SELECT 1 FROM link AS l {_OTHER_END} AND l.type = 'mentions'"
    f" AND l.source = e.serial AND o.serial = l.target AND o.kind IN {_FACTS})"
    f" AND NOT EXISTS (SELECT 1 FROM link AS l {_OTHER_END} AND l.type IN ('verifies', 'promoted_to')"
    f" AND l.target = e.serial AND o.serial = l.source AND o.kind IN {_FACTS})"
)
_ONLY_IDS = re.compile(rf"[\W_]*(?:(?:{NUMBERED_SLUG}|{NUMBERED_ID}\b)[\W_]*)+")
_ONLY_A_FOLDER = re.compile(r"[\s`\[]*((?:[\w.-]+/)+(?:[\w-]+)?)[\s`\].]*")
# A claim that is written as prose cites a path under evidence/, or a folder of results with its last slash.
_PATH_IN_PROSE = re.compile(
    r"(?<![\w./-])(?:(?:\.\./|ara/)*evidence/[\w./-]*[\w/]|(?!logic/|src/)(?:[\w.-]+/){2,}(?![\w/-]))"
)


def groundless(view: View, among: Collection[int] | None = None) -> dict[int, str]:
    """Why, by serial. A proof in words, or one outside the ARA, is taken on trust."""
    places = {ara: Places(View(view.db, [ara], view.folder, view.root)) for ara in view.aras}
    found = {}
    columns = "e.ara, e.proof, e.extra, e.statement, e.body"
    for serial, ara, proof, extra, statement, body in beliefs_where(view, columns, among, _UNLINKED):
        fields = json.loads(extra or "{}")
        sources = fields.get("sources")
        written = [proof, fields.get("evidence_basis"), fields.get("code_ref")]
        written += sources if isinstance(sources, list) else [sources]
        grounds = [text for text in map(as_text, written) if text and not is_pending(text)]
        grounds = grounds or _PATH_IN_PROSE.findall(f"{statement or ''}\n{body or ''}")
        missing = [_missing(places[ara], text) for text in grounds]
        if not grounds:
            found[serial] = "cites nothing"
        elif all(missing):
            names = list(dict.fromkeys(name for names in missing for name in names))
            found[serial] = f"cites only {', '.join(names)}, which {'are' if names[1:] else 'is'} not here"
    return found


def _missing(places: Places, text: str) -> list[str]:
    """The places in this text, if all of them should be here and are not."""
    cited = [place for citation in citations_in(text) for place in citation.places]
    if folder := _ONLY_A_FOLDER.fullmatch(text):
        return [folder[1]] if places.is_missing_folder(folder[1]) else []
    if _ONLY_IDS.fullmatch(text):
        return [place.text for place in cited if not places.view.find(place.text)]
    files = [place for place in cited if place.path or "://" in place.text]
    return [place.text for place in files] if all(places.locate(p).kind == "missing" for p in files) else []
