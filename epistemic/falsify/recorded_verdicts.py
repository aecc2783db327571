"""What earlier experiments in the ARA say of a belief, so that no evidence counts twice."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from epistemic.falsify.evidence_snapshots import Snapshot
from epistemic.falsify.verdicts import Tally, Verdict
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language.parser import parse_falsifier, parse_scope
from epistemic.query.language.unparse import unparse
from epistemic.store.view import View


class Earlier(NamedTuple):
    node: str
    hashes: frozenset[str]
    files: list[dict[str, Any]]
    verdict: dict[str, Any]

    @property
    def falsified(self) -> bool:
        return self.verdict.get("verdict") == "falsified"

    @property
    def tally(self) -> Tally:
        return Tally(self.verdict.get("trials", 0), self.verdict.get("counterexamples", 0))

    def ran(self, verdict: Verdict) -> bool:
        """It had these clauses, or proposed this scope: evidence is no test of a scope fitted to it."""
        scopes = [self.verdict.get("holds_when"), *_items(self.verdict.get("proposed"))]
        same_falsifier = _falsifier(self.verdict.get("falsified_when")) == _falsifier(verdict.falsified_when)
        return same_falsifier and _scope(verdict.holds_when) in map(_scope, scopes)

    def disagrees(self, verdict: Verdict, tallies: Mapping[frozenset[str], Tally]) -> bool:
        """These clauses now give other counts on its files, as they may with another --decimal.

        `tallies` are by the hashes that they come from.
        """
        own = [tally for hashes, tally in tallies.items() if hashes <= self.hashes]
        has_all = self.hashes == frozenset[str]().union(
            *(hashes for hashes in tallies if hashes <= self.hashes)
        )
        same_scope = _scope(self.verdict.get("holds_when")) == _scope(verdict.holds_when)
        return has_all and same_scope and Tally.of(own) != self.tally

    def has_counterexamples(self, tally: Tally, examples: Sequence[dict[str, Any]]) -> bool:
        """The same ones: on the same lines of a log that has grown, or anywhere in one saved another way."""
        if tally.counterexamples != self.tally.counterexamples:
            return False
        keys = ("values",) if tally == self.tally else ("line", "values")
        own, now = (
            Counter(tuple(str(example.get(key)) for key in keys) for example in side)
            for side in (_records(self.verdict.get("examples")), examples)
        )
        return bool(own) and own <= now

    def is_part_of(self, files: Mapping[str, Sequence[Snapshot]]) -> bool:
        """Each of its files is the start of one of these, which are listed by name."""
        return all(
            isinstance(size := own.get("bytes"), int)
            and any(file.starts_with(str(own.get("sha256")), size) for file in files.get(name, ()))
            for own in self.files
            for name in [posixpath.basename(str(own.get("path") or own.get("name")))]
        )


def ledger_of(view: View) -> dict[str, list[Earlier]]:
    """By the belief's id, the oldest first."""
    ledger: dict[str, list[Earlier]] = {}
    for node in view.entries_where("e.kind = 'node' AND e.extra LIKE '%\"evidence_files\":%'"):
        files = list(_records(node.fields.get("evidence_files")))
        hashes = frozenset(str(file.get("sha256")) for file in files)
        for verdict in _records(node.fields.get("verdicts")):
            ledger.setdefault(str(verdict.get("id")), []).append(Earlier(node.id, hashes, files, verdict))
    return ledger


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _records(value: Any) -> Iterator[dict[str, Any]]:
    return (item for item in _items(value) if isinstance(item, dict))


def _scope(text: Any) -> str:
    """A spelling that spaces, quotes and the case of keywords do not change."""
    try:
        return unparse(parse_scope(str(text or "true")))
    except EpistemicError:
        return str(text)


def _falsifier(text: Any) -> list[str | None]:
    try:
        parsed = parse_falsifier(str(text))
    except EpistemicError:
        return [str(text)]
    return [unparse(part) if part else None for part in (parsed.trial, parsed.outcome, *parsed.per)]
