"""Beliefs that cite nothing, or only places that should be in the ARA and are not."""

import re
from collections.abc import Collection
from functools import cache

from epistemic.audit.citation_parser import ParsedSource, parse_source
from epistemic.audit.citation_resolver import CitationResolver
from epistemic.model.ids import NUMBERED_ID, NUMBERED_SLUG
from epistemic.store.view import View
from epistemic.store.where import Where

_ONLY_IDS = re.compile(rf"[\W_]*(?:(?:{NUMBERED_SLUG}|{NUMBERED_ID}\b)[\W_]*)+")
_ONLY_A_FOLDER = re.compile(r"[\s`\[]*((?:[\w.-]+/)+(?:[\w-]+)?)[\s`\].]*")
# A claim that is written as prose cites a path under evidence/, or a folder of results with its last slash.
_PATH_IN_PROSE = re.compile(
    r"(?<![\w./-])(?:(?:\.\./|ara/)*evidence/[\w./-]*[\w/]|(?!logic/|src/)(?:[\w.-]+/){2,}(?![\w/-]))"
)


def find_ungrounded(view: View, among: Collection[int] | None = None) -> dict[int, str]:
    """The reason for each ungrounded belief, by serial. A proof in words or outside the ARA is trusted."""
    resolver = cache(lambda ara: CitationResolver(view.within(ara)))
    found = {}
    unlinked = Where(serial=view.without_linked_grounds(among))
    for belief in view.read(
        unlinked, only=("proof", "evidence_basis", "code_ref", "sources", "statement", "body")
    ):
        written = [*filter(None, (belief.proof, belief.evidence_basis, belief.code_ref)), *belief.sources]
        grounds = [source for source in map(parse_source, written) if not source.is_pending]
        prose = f"{belief.statement or ''}\n{belief.body}"
        grounds = grounds or list(map(parse_source, _PATH_IN_PROSE.findall(prose)))
        missing = [_missing(resolver(belief.ara), source) for source in grounds]
        if not grounds:
            found[belief.serial] = "cites nothing"
        elif all(missing):
            names = list(dict.fromkeys(name for names in missing for name in names))
            found[belief.serial] = (
                f"cites only {', '.join(names)}, which {'are' if names[1:] else 'is'} not here"
            )
    return found


def _missing(resolver: CitationResolver, source: ParsedSource) -> list[str]:
    """The places in this source, if all of them should be here and are not."""
    cited = [place for citation in source.citations for place in citation.places]
    if folder := _ONLY_A_FOLDER.fullmatch(source.text):
        return [folder[1]] if resolver.is_missing_folder(folder[1]) else []
    if _ONLY_IDS.fullmatch(source.text):
        return [place.text for place in cited if not resolver.view.find(place.text)]
    files = [place for place in cited if place.path or "://" in place.text]
    return [place.text for place in files] if all(resolver.locate(p).kind == "missing" for p in files) else []
