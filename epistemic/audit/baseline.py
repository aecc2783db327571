"""Findings that an ARA already had, so that `check` can report only the new ones."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from epistemic.model.diagnostics import Diagnostic, EpistemicError

_LINE_NUMBER = re.compile(r"(\.\w+:|\blines? )\d+(?:[-–]\d+)?")
_KEPT = ("code", "file", "message")


def baseline_text(findings: list[Diagnostic]) -> str:
    """A finding a line, with no line numbers, so that its diffs show only what came and went."""
    keys = (*_KEPT, "ara") if len({found.ara for found in findings}) > 1 else _KEPT
    known = sorted(_key(found.to_json(), keys) for found in findings)
    lines = [f"\n  {json.dumps(dict(zip(keys, key, strict=True)), ensure_ascii=False)}" for key in known]
    return f'{{"diagnostics": [{",".join(lines)}\n]}}\n'


def new_findings(findings: list[Diagnostic], baseline: bytes, path: str) -> list[Diagnostic]:
    """Each finding in the baseline hides one equal finding, on any line of its file."""
    try:
        listed = json.loads(baseline)["diagnostics"]
        # One ARA's name is its folder's, which differs from one checkout to the next.
        keys = (*_KEPT, "ara") if len({item.get("ara") for item in listed}) > 1 else _KEPT
        known = Counter(_key(item, keys) for item in listed)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        hint = "Write one with: epistemic check --write-baseline FILE"
        line = getattr(error, "lineno", None)
        raise EpistemicError(
            "invalid-baseline", "this is not a baseline.", hint, file=path, line=line
        ) from None
    new = []
    for found in findings:
        key = _key(found.to_json(), keys)
        known[key] -= 1
        if known[key] < 0:
            new.append(found)
    return new


def _key(found: Mapping[str, Any], keys: Iterable[str]) -> tuple[str, ...]:
    return tuple(_LINE_NUMBER.sub(r"\1…", " ".join((found[key] or "").split())) for key in keys)
