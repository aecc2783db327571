"""What an MCP client can attach to a conversation: the brief, the findings of `check`, and any entry."""

import json
from typing import NamedTuple
from urllib.parse import quote, unquote

from epistemic.agent.answer_text import answer_text
from epistemic.agent.ara_tools import briefing_text
from epistemic.agent.tool_definition import clipped
from epistemic.api import Store
from epistemic.export.table_rendering import plain
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import counted, one_line, shortened
from epistemic.store.where import DEAD_ENDS, Where

BRIEF_URI = "epistemic://brief"
CHECK_URI = "epistemic://check"
ENTRY_URI = "epistemic://entry/{id}"
_ENTRY_PREFIX = ENTRY_URI.removesuffix("{id}")
_LISTED_KINDS = (Where("claim"), Where("heuristic"), DEAD_ENDS)
_MAX_LISTED_OF_A_KIND = 50
_MAX_TITLE_LENGTH = 120


class Resource(NamedTuple):
    uri: str
    name: str
    description: str


def listed_resources(store: Store) -> list[Resource]:
    """Only some entries are listed, since a client may put the whole list before its model."""
    resources = [
        Resource(BRIEF_URI, "brief", "What a fresh context must know"),
        Resource(CHECK_URI, "check", "Broken links, false quotes, and claims on refuted premises"),
    ]
    with store.workspace.reading() as view:
        for kind in _LISTED_KINDS:
            for entry in view.read(kind, "highest id", _MAX_LISTED_OF_A_KIND, only=("title",)):
                name, title = view.name_of(entry), plain(one_line(entry.title or ""))
                uri = _ENTRY_PREFIX + quote(name, safe="")
                resources.append(Resource(uri, name, shortened(title, _MAX_TITLE_LENGTH)))
    return resources


def resource_text(store: Store, uri: str) -> str:
    if uri == BRIEF_URI:
        return plain(briefing_text(store))
    if uri == CHECK_URI:
        return clipped(plain(_findings_text(store)), narrowing="`epistemic check` prints them all.")
    if uri.startswith(_ENTRY_PREFIX) and uri != _ENTRY_PREFIX:
        quoted_id = json.dumps(unquote(uri.removeprefix(_ENTRY_PREFIX)), ensure_ascii=False)
        return plain(answer_text(store.query(f"show {quoted_id}")))
    hint = f"There are {BRIEF_URI}, {CHECK_URI} and {ENTRY_URI}."
    raise EpistemicError("unknown-resource", f"there is no resource {uri}.", hint)


def _findings_text(store: Store) -> str:
    """Errors come first, since the end of a long text is cut."""
    findings = sorted(store.check(), key=lambda finding: finding.severity != "error")
    errors = sum(finding.severity == "error" for finding in findings)
    return "\n".join(
        (f"{counted(len(findings), 'finding')}, {counted(errors, 'error')}.", *map(str, findings))
    )
