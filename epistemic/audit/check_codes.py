"""The codes of `check`, and how much each matters."""

from epistemic.model.diagnostics import Diagnostic, Severity
from epistemic.model.entities import EntryHeader

SEVERITIES: dict[str, Severity] = {
    # Part of the ARA could not be read, or was read with a doubt.
    **dict.fromkeys(("invalid-yaml", "invalid-json", "not-utf8", "unread-file", "conflict-marker"), "error"),
    **dict.fromkeys(("unclosed-block", "ragged-row", "duplicate-field", "unclear-reference"), "warning"),
    **dict.fromkeys(("missing-id", "no-entries", "not-an-entry", "link-not-followed"), "warning"),
    "unread-table": "warning",
    "missing-heading": "warning",
    # It was read, and does not hold together.
    "duplicate-id": "error",
    "dangling-ref": "error",
    "invalid-clause": "error",
    "evidence-changed": "error",
    "invalid-pin": "error",
    "dependency-cycle": "warning",
    "missing-falsifier": "warning",
    "missing-scope": "warning",
    "quote-not-found": "warning",
    "number-not-in-quote": "warning",
    "missing-source": "warning",
    "refuted-premise": "warning",
    "premise-changed": "warning",
    "open-contradiction": "warning",
    "ungrounded": "warning",
    "stale-observation": "warning",
    "external-source": "note",
    "unsettled-merge": "note",
    # With --official: the official ARA tools would refuse it, or miss it.
    **dict.fromkeys(("official-file", "official-tree", "official-node", "official-label"), "error"),
    **dict.fromkeys(("official-link", "official-taste"), "warning"),
    "official-content": "note",
}


def finding(code: str, head: EntryHeader, message: str, hint: str, line: int | None = None) -> Diagnostic:
    """The message follows the entry's id. It holds no line number, since a baseline knows findings by it."""
    return Diagnostic(
        code, f"{head.id} {message}", head.file, line or head.line, SEVERITIES[code], hint, head.ara
    )
