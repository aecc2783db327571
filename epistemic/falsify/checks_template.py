"""Writes a checks file to fill in: each belief's prose as a comment, above blank clauses."""

import json
import re
from collections.abc import Iterator

from epistemic.export.table_rendering import cell, cut, wrap
from epistemic.falsify.verdicts import Report, Verdict
from epistemic.query.language.unparse import unparse_column

_WIDTH = 100
_PLAIN_KEY = re.compile(r"[A-Za-z][\w.:-]*\w")
_PREAMBLE = """\
# Fill in the clauses that the evidence can decide, and leave the rest blank. Then run:
#   epistemic validate EVIDENCE --checks THIS-FILE
#
#   holds_when: level <= 4
#   falsified_when: tile = "wall" but budget_after = budget_before
#
# The rows where the part before `but` holds are the trials. A bare word is a column, and text takes
# double quotes. Put single quotes around a whole clause that starts with [ or ", or that holds ` #`.
# Also: and or not, in (…), between … and …, contains, is missing, abs sqrt log round, prev(x),
# count() sum mean median std min max quantile(x, 0.95) corr(x, y) slope(y by x) last(x by step),
# argmax(name by score), overall(mean(x)), `val_loss rises along step`, and a last `per episode`.
#
# To compare noisy results, ask for an interval, and say what is repeated (`over run` for a log of steps):
#
#   falsified_when: mean(y where arm = "a") <= mean(y where arm = "b") with 95% confidence paired by seed"""


def draft_checks(report: Report) -> str:
    qualify = len({verdict.ara for verdict in report}) > 1
    entries = {f"{v.ara}:{v.id}" if qualify else v.id: v for v in report if not v.falsified_when}
    blocks = [_PREAMBLE, "\n".join(_columns(report)), *("\n".join(_entry(*each)) for each in entries.items())]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _columns(report: Report) -> Iterator[str]:
    for source in {tuple(source.columns): source for source in report.evidence}.values():
        yield f"# Columns of {cell(source.file)}, with their first values:"
        for name, values in source.columns.items():
            if name:
                yield f"#   {cell(unparse_column(name))}: {cut(cell(', '.join(values)), 60)}".rstrip()


def _entry(id: str, verdict: Verdict) -> Iterator[str]:
    status = f" ({verdict.status})" if verdict.status else ""
    yield from _comment(f"{verdict.title}{status}", "")
    yield f"{id if _PLAIN_KEY.fullmatch(id) else json.dumps(id)}:"
    if verdict.conditions:
        yield from _comment(f"Conditions: {verdict.conditions}", "  ")
    yield "  holds_when:"
    if verdict.falsification:
        yield from _comment(f"Falsification: {verdict.falsification}", "  ")
    yield "  falsified_when:"


def _comment(text: str, indent: str) -> list[str]:
    return wrap(cell(text), _WIDTH, f"{indent}# ")
