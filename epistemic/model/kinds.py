"""The kinds of entry, each declared once with its traits, and the files that hold them."""

import re
from enum import Flag, StrEnum, auto
from typing import NamedTuple

from epistemic.model.status import CLAIM_STATUSES, HEURISTIC_STATUSES
from epistemic.model.upstream_names import split_pinned_path

CLAIMS = "logic/claims.md"
TREE = "trace/exploration_tree.yaml"
STAGING = "staging/observations.yaml"
SESSIONS = "trace/sessions"
TASTE_LOG = "trace/taste_log.yaml"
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


class Trait(Flag):
    NONE = 0
    JOURNEY = auto()  # a record of what happened. Every other kind is a belief, and has a standing
    FACT = auto()  # a part of the journey that can ground a belief
    ASSERTED = auto()  # says that something is so, and can support or warn against a forecast
    TESTABLE = auto()  # `validate` runs its falsifier
    GRADED = auto()  # has a fixed list of statuses, needs grounds, and is recognized by its fields alone
    PRACTICE = auto()  # says how to work
    RELIES_ON_MENTIONS = auto()  # is undermined when a claim that it names falls
    BACKGROUND = auto()  # context for a forecast
    COUNTED = auto()  # its growth is charted
    UNNAMED = auto()  # its id is a path or is made up on reading, so nobody types it


class Kind(NamedTuple):
    name: str
    plural: str
    prefix: str = ""
    """The letters that its ids usually start with."""
    home: str = ""
    """The file that a new one goes into."""
    traits: Trait = Trait.NONE
    heading_words: str = ""
    """Words that may stand for the prefix in a heading: `Claim 7` is C7."""
    statuses: tuple[str, ...] = ()
    """Those that may be written, starting with that of a new entry. If there are none, any may be."""
    when_refuted: str = "refuted"
    when_merged: str = "withdrawn"
    weight: float = 1
    """How much it counts among the grounds of a forecast."""


T = Trait
_HYPOTHESIS = T.ASSERTED | T.TESTABLE | T.COUNTED
KINDS = {
    kind.name: kind
    for kind in (
        Kind("claim", "claims", "C", CLAIMS, _HYPOTHESIS | T.GRADED,
             "claim|afirmação|alegação|声明|主张|论断|命题", CLAIM_STATUSES, weight=1.5),
        Kind("concept", "concepts", "", "logic/concepts.md", T.BACKGROUND, weight=0.7),
        Kind("heuristic", "heuristics", "H", "logic/solution/heuristics.md",
             _HYPOTHESIS | T.GRADED | T.PRACTICE | T.RELIES_ON_MENTIONS, "heuristic|heurística|启发式",
             HEURISTIC_STATUSES, when_refuted="retired", when_merged="retired", weight=1.3),
        Kind("recipe", "recipes", "R", "logic/solution/recipes.md",
             T.ASSERTED | T.PRACTICE | T.RELIES_ON_MENTIONS | T.COUNTED, "recipe"),
        Kind("experiment", "experiments", "E", "logic/experiments.md", T.NONE, "experiment|experimento|实验"),
        Kind("constraint", "constraints", "K", "logic/solution/constraints.md", T.ASSERTED | T.PRACTICE,
             "constraint"),
        Kind("architecture", "architecture", "A", "logic/solution/architecture.md", T.BACKGROUND),
        Kind("related_work", "related work", "RW", "logic/related_work.md"),
        Kind("problem", "problems", "G", "logic/problem.md", T.BACKGROUND),
        Kind("node", "nodes", "N", TREE, T.JOURNEY | T.FACT | T.COUNTED),
        Kind("observation", "observations", "O", STAGING, T.JOURNEY | T.FACT | T.BACKGROUND | T.COUNTED,
             weight=0.7),
        Kind("prediction", "predictions", "P", PREDICTIONS, _HYPOTHESIS, weight=1.5),
        Kind("session", "sessions", traits=T.JOURNEY | T.COUNTED),
        Kind("revision", "revisions", traits=T.JOURNEY | T.UNNAMED),
        Kind("evidence", "evidence", traits=T.JOURNEY | T.FACT | T.UNNAMED),
        Kind("section", "sections", traits=T.JOURNEY | T.UNNAMED),
    )
}  # fmt: skip
NODE_TYPES = ("question", "experiment", "decision", "dead_end", "pivot", "insight")


def kind_of(name: str) -> Kind:
    """A kind that only one ARA has, named after its file, is a belief with no traits."""
    return KINDS.get(name) or Kind(name, plural_of(name))


def kinds_with(trait: Trait) -> tuple[str, ...]:
    return tuple(kind.name for kind in KINDS.values() if trait in kind.traits)


JOURNEY = kinds_with(Trait.JOURNEY)
DOCUMENT_KINDS = (*kinds_with(Trait.UNNAMED), "session")
"""Their entries are files or parts of files, and not things that the research made."""
LOGIC_KINDS = tuple(kind.name for kind in KINDS.values() if kind.home.startswith("logic/"))


class FileLayout(NamedTuple):
    """How a file is read, and the kind of its entries."""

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


def home_of(path: str) -> FileLayout | None:
    """What the file at this path within an ARA holds, if it holds entries at all."""
    if split_pinned_path(path):  # its entries are another ARA's
        return None
    path = path.lower()
    if "/._" in f"/{path}":  # the resource forks that macOS leaves beside files
        return None
    for pattern, syntax, kind in _LAYOUT:
        if re.fullmatch(pattern, path):
            return FileLayout(syntax, kind or _kind_named_by(path))
    return None


def holds_entries(path: str) -> bool:
    """Whether the file is a place for entries other than sections of prose and evidence."""
    home = home_of(path)
    return home is not None and home.syntax not in (Syntax.EVIDENCE, Syntax.PROSE)


def _kind_named_by(path: str) -> str:
    stem = re.sub(r"\W+", "_", path.rpartition("/")[2].removesuffix(".md"))
    for kind in KINDS.values():
        if stem in (kind.name, kind.plural):
            # logic/observations.md holds no staged observations, nor logic/evidence.md evidence files.
            return kind.name if kind.name in LOGIC_KINDS else f"logic_{kind.name}"
    return stem if stem.endswith(("ss", "is", "us")) else stem.removesuffix("s")


def plural_of(kind: str) -> str:
    if kind in KINDS:
        return KINDS[kind].plural
    words = kind.replace("_", " ")
    if re.search("[^aeiou]y$", words):
        return f"{words[:-1]}ies"
    return words if words.endswith("s") else f"{words}s"
