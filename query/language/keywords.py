"""The language's words as people type them, for suggestions, completion and highlighting."""

# One spelling for each terminal that the grammar gives as a pattern.
PHRASES = {
    "DEPENDS_ON": "depend on",
    "CHILD_OF": "children of",
    "CITES": "cite",
    "VERIFIES": "verify",
    "BOUND_TO": "bound to",
    "PROMOTED_TO": "promoted to",
    "CONTRADICTS": "contradict",
    "SUPERSEDES": "supersede",
    "MENTIONS": "mention",
    "PARTICIPLE": "cited by",
    "_AS_OF": "as of",
    "_CHANGED": "changed",
    "_BE": "are",
    "_DO": "does",
    "_HOLD": "hold",
    "_WHICH": "that",
    "ASCENDING": "asc",
    "DESCENDING": "desc",
    "MISSING": "missing",
}

OPENINGS = (
    "which", "what", "how many", "count", "show", "path from", "cycles", "history of", "explain", "why",
    "has", "predict", "find",
)  # fmt: skip
CLAUSES = (
    "depend on", "directly", "cite", "mention", "verify", "contradict", "supersede", "bound to",
    "promoted to", "children of", "are", "tagged", "about", "where", "hold when", "order by", "limit",
    "with", "changed since", "as of",
)  # fmt: skip
