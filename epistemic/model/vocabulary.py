"""Which kinds of entry there are, and which file holds each. Light enough for every start-up."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

CLAIMS = "logic/claims.md"
TREE = "trace/exploration_tree.yaml"
STAGING = "staging/observations.yaml"
SESSIONS = "trace/sessions"
PREDICTIONS = "predictions.jsonl"


class LinkType(StrEnum):
    DEPENDS_ON = "depends_on"
    CHILD_OF = "child_of"
    CITES = "cites"
    VERIFIES = "verifies"
    BOUND_TO = "bound_to"
    PROMOTED_TO = "promoted_to"
    CONTRADICTS = "contradicts"
    SUPERSEDES = "supersedes"
    MENTIONS = "mentions"


class Syntax(StrEnum):
    """How a file is read."""

    ENTRIES = "entries"  # markdown whose headings may open entries
    PROSE = "prose"  # markdown that holds sections only
    EVIDENCE = "evidence"  # one entry for the whole file
    LIST = "list"  # YAML with an entry for each item
    RECORD = "record"  # YAML that is one entry
    LINES = "lines"  # JSON Lines


class Kind(NamedTuple):
    name: str
    plural: str
    prefix: str = ""
    """The letters that its ids usually start with."""
    home: str = ""
    """The file that a new one goes into."""


KINDS = {
    kind.name: kind
    for kind in (
        Kind("claim", "claims", "C", CLAIMS),
        Kind("concept", "concepts", "", "logic/concepts.md"),
        Kind("heuristic", "heuristics", "H", "logic/solution/heuristics.md"),
        Kind("recipe", "recipes", "R", "logic/solution/recipes.md"),
        Kind("experiment", "experiments", "E", "logic/experiments.md"),
        Kind("constraint", "constraints", "K", "logic/solution/constraints.md"),
        Kind("architecture", "architecture", "A", "logic/solution/architecture.md"),
        Kind("related_work", "related work", "RW", "logic/related_work.md"),
        Kind("problem", "problems", "G", "logic/problem.md"),
        Kind("node", "nodes", "N", TREE),
        Kind("observation", "observations", "O", STAGING),
        Kind("session", "sessions"),
        Kind("revision", "revisions"),
        Kind("evidence", "evidence"),
        Kind("prediction", "predictions", "P", PREDICTIONS),
        Kind("section", "sections"),
    )
}
NODE_TYPES = ("question", "experiment", "decision", "dead_end", "pivot", "insight")


class Home(NamedTuple):
    syntax: Syntax
    kind: str


# The first pattern that fits a path, in lower case, decides. No kind: it is named after the file.
_LAYOUT = (
    (r"logic/(solution/)?[^/]+\.md", Syntax.ENTRIES, ""),
    (r"trace/exploration_tree\.ya?ml", Syntax.LIST, "node"),
    (r"staging/observations\.ya?ml", Syntax.LIST, "observation"),
    (r"trace/(sessions/)?(session_index|pm_reasoning_log|taste_log|aliases)\.ya?ml", Syntax.LIST, "section"),
    (r"trace/sessions/[^/]+\.ya?ml", Syntax.RECORD, "session"),
    (r"predictions\.jsonl", Syntax.LINES, "prediction"),
    (r"evidence/(.+/)?[^./][^/]*", Syntax.EVIDENCE, "evidence"),
    (r".+\.md", Syntax.PROSE, "section"),
)


def home_of(path: str) -> Home | None:
    """What the file at this path within an ARA holds, if it holds entries at all."""
    path = path.lower()
    if "/._" in f"/{path}":  # the resource forks that macOS leaves beside files
        return None
    for pattern, syntax, kind in _LAYOUT:
        if re.fullmatch(pattern, path):
            return Home(syntax, kind or _kind_named_by(path))
    return None


def _kind_named_by(path: str) -> str:
    stem = re.sub(r"\W+", "_", path.rpartition("/")[2].removesuffix(".md"))
    for kind in KINDS.values():
        if stem in (kind.name, kind.plural):
            # logic/observations.md holds no staged observations, nor logic/evidence.md evidence files.
            return kind.name if kind.home.startswith("logic/") else f"logic_{kind.name}"
    return stem if stem.endswith(("ss", "is", "us")) else stem.removesuffix("s")


def plural_of(kind: str) -> str:
    if kind in KINDS:
        return KINDS[kind].plural
    words = kind.replace("_", " ")
    if re.search("[^aeiou]y$", words):
        return f"{words[:-1]}ies"
    return words if words.endswith("s") else f"{words}s"


def counted(count: int, noun: str) -> str:
    """`1 dead end`, `2,000 claims`."""
    return f"{count:,} {noun.replace('_', ' ') if count == 1 else plural_of(noun)}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    """`C01, C02 and 3 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
