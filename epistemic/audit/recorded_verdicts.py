"""The verdicts and the evidence files that an experiment records, read from its fields.

People edit these fields too, so a value of the wrong shape counts as absent.
"""

from functools import lru_cache
from typing import Any, NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.fields import as_text
from epistemic.model.ids import match_key

WITHIN_NOISE = "within noise"


class RecordedFile(NamedTuple):
    """An item of a node's `evidence_files`."""

    path: str | None
    """Within the ARA. A file that was too large to keep has only a `name`."""
    name: str
    sha256: str
    size: int | None


class RecordedVerdict(NamedTuple):
    """An item of a node's `verdicts`."""

    node: Entry
    id: str
    verdict: str
    trials: int
    counterexamples: int
    holds_when: str | None
    falsified_when: str | None
    """None if a world program gave the verdict."""
    examples: list[dict[str, Any]]
    proposed: list[str]
    """The scopes that were fitted to its evidence."""
    includes: list[str]
    """Earlier experiments whose evidence is part of its own."""
    finding: str | None
    """For a clause with `confidence`, its estimates in a sentence."""
    needed: int | None
    """If it was inconclusive, about how many units a side would decide it."""
    within_noise: bool

    @property
    def falsified(self) -> bool:
        return self.verdict == "falsified"

    @property
    def hashes(self) -> frozenset[str]:
        return frozenset(file.sha256 for file in recorded_files(self.node))

    def has_falsifier(self, text: str | None) -> bool:
        return _normal_form(self.falsified_when) == _normal_form(text)

    def has_scope(self, text: str | None) -> bool:
        return _normal_form(self.holds_when) == _normal_form(text)

    def proposed_scope(self, text: str | None) -> bool:
        return _normal_form(text) in map(_normal_form, self.proposed)


def recorded_files(node: Entry) -> list[RecordedFile]:
    return [
        RecordedFile(
            path := as_text(file.get("path")),
            str(path or file.get("name")).rpartition("/")[2],
            str(file.get("sha256") or "").lower(),
            _count(file.get("bytes")),
        )
        for file in _items(node.evidence_files, dict)
    ]


def recorded_verdicts(node: Entry, id: str | None = None) -> list[RecordedVerdict]:
    """All that the node records, or those on one belief."""
    return [
        RecordedVerdict(
            node,
            id=str(item.get("id")),
            verdict=str(item.get("verdict")),
            trials=_count(item.get("trials")) or 0,
            counterexamples=_count(item.get("counterexamples")) or 0,
            holds_when=as_text(item.get("holds_when")),
            falsified_when=as_text(item.get("falsified_when")),
            examples=_items(item.get("examples"), dict),
            proposed=_items(item.get("proposed"), str),
            includes=_items(item.get("includes"), str),
            finding=as_text(item.get("finding")),
            needed=_count(item.get("needed")),
            within_noise=any(WITHIN_NOISE in doubt for doubt in _items(item.get("doubts"), str)),
        )
        for item in _items(node.verdicts, dict)
        if id is None or match_key(str(item.get("id"))) == match_key(id)
    ]


def _items(value: Any, type: type) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, type)]


def _count(value: Any) -> int | None:
    return int(str(value)) if str(value).isdecimal() and len(str(value)) < 19 else None


@lru_cache(maxsize=1024)
def _normal_form(clause: str | None) -> str:
    """One text for all spellings of a scope or a falsifier: `z == 1`, `Z=1` and `(z = 1.0)`."""
    from epistemic.query.language.parser import parse_falsifier
    from epistemic.query.language.unparse import unparse_falsifier

    try:
        parsed = parse_falsifier((clause or "true").strip("` "))
    except EpistemicError:
        return str(clause)
    return unparse_falsifier(parsed).lower()
