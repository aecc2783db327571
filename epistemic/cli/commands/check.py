"""Find broken links, false quotes, and claims on refuted premises.

epistemic check
epistemic check --strict --ignore missing-scope
epistemic check --write-baseline known.json
epistemic check --strict --baseline known.json

Exits 1 on an error or, with --strict, on a warning.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import plain, print_diagnostics, print_json, say
from epistemic.model.diagnostics import Diagnostic, EpistemicError, did_you_mean
from epistemic.model.vocabulary import counted


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_store_options(parser)
    add("--strict", action="store_true", help="exit 1 on a warning too")
    add("--ignore", metavar="CODE", action="append", default=[], help="leave out findings with these codes")
    add("--root", metavar="DIR", help="where paths outside the ARA start (default: its git repository)")
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="report only the findings that FILE lacks")
    baseline.add_argument("--write-baseline", metavar="FILE", help="accept today's findings into FILE")


def run(options: Namespace) -> int:
    from epistemic.audit.baseline import baseline_text, new_findings
    from epistemic.audit.check_rules import check

    if options.root is not None and not os.path.isdir(options.root):
        raise EpistemicError("usage", f"--root {options.root} is not a folder.", "Check the path.")
    with open_store(options) as store:
        store.workspace.root = options.root
        with store.workspace.reading() as view:
            found, several = check(view), len(view.aras) > 1
    ignored = _codes(options.ignore, found)
    shown = found = [finding for finding in found if finding.code not in ignored]
    if options.write_baseline is not None:
        _write(Path(options.write_baseline), baseline_text(found))
        shown = []
    elif options.baseline is not None:
        shown = new_findings(found, Path(options.baseline).read_bytes(), options.baseline)
    if options.json:
        print_json({"diagnostics": [finding.to_json() for finding in shown]})
    else:
        named = (f._replace(file=f"{f.ara}:{f.file}") if several else f for f in shown)
        print_diagnostics(named, sys.stdout)
        say(plain(_summary(shown, len(found) - len(shown), options.baseline or options.write_baseline)))
    failing = ("error", "warning") if options.strict else ("error",)
    return int(any(finding.severity in failing for finding in shown))


def _codes(given: list[str], found: list[Diagnostic]) -> set[str]:
    from epistemic.audit.check_codes import SEVERITIES

    codes = {code for listed in given for code in listed.lower().replace(",", " ").split()}
    for code in sorted(codes - SEVERITIES.keys() - {finding.code for finding in found}):
        hint = did_you_mean(code, SEVERITIES, f"There are {', '.join(SEVERITIES)}.")
        raise EpistemicError("usage", f"no finding has the code {code}.", hint)
    return codes


def _write(path: Path, text: str) -> None:
    """It replaces an earlier baseline, and nothing else."""
    from epistemic.audit.baseline import new_findings

    if path.is_file() and (held := path.read_bytes()):
        try:
            new_findings([], held, str(path))
        except EpistemicError as error:
            error.hint = "It was left as it is. Give another name."
            raise
    path.write_text(text, encoding="utf-8")


def _summary(shown: list[Diagnostic], known: int, baseline: str | None) -> str:
    counts = Counter(finding.severity for finding in shown)
    parts = [counted(n, word) for word in ("error", "warning", "note") if (n := counts[word])]
    summary = ", ".join(parts) or f"No {'new ' * bool(baseline)}findings"
    return f"{summary}; {known:,} known in {baseline}." if baseline else f"{summary}."
