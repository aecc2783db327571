"""Runs one clause on some files, with no ARA."""

import json

from epistemic.falsify.checks import Check
from epistemic.falsify.judge import judge
from epistemic.falsify.settings import Settings
from epistemic.model.entities import make_entry

CLAIM = make_entry("claim", "C01", "It holds", {}, file="logic/claims.md", line=3)


def report_of(clause, *files, scope=None, **options):
    return judge([Check(CLAIM, scope, clause)], files, Settings(**options))


def verdict_of(clause, *files, **options):
    return report_of(clause, *files, **options)["C01"]


def figures(verdict):
    """The verdict, its trials, counterexamples and undecided rows, and the first counterexample's line."""
    first = verdict.first and verdict.first.line
    return verdict.verdict, verdict.trials, verdict.counterexamples, verdict.undecided, first


def fault(verdict):
    assert verdict.verdict == "error"
    return verdict.error.code, verdict.error.line


def write(folder, name, content):
    """`content` is bytes, text, or records for JSON Lines."""
    if isinstance(content, list):
        content = "".join(json.dumps(record) + "\n" for record in content)
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
