"""Find broken links, false quotes, and claims on refuted premises.

epistemic check
epistemic check --strict --ignore missing-scope
epistemic check --official
epistemic check --fix --dry-run
epistemic check --write-baseline known.json
epistemic check --strict --baseline known.json

Exits 1 on an error or, with --strict, on a warning.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from epistemic.cli.ara_options import add_store_options, listed_words, open_store
from epistemic.cli.output import plain, print_diagnostics, print_json, say
from epistemic.cli.write_options import print_diff
from epistemic.export.ownership import write_text
from epistemic.model.diagnostics import Diagnostic, EpistemicError, did_you_mean
from epistemic.model.receipt import FixReport
from epistemic.model.text import counted


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_store_options(parser)
    add("--strict", action="store_true", help="exit 1 on a warning too")
    add("--ignore", metavar="CODE", action="append", default=[], help="leave out findings with these codes")
    add("--root", metavar="DIR", help="where paths outside the ARA start (default: its git repository)")
    add("--official", action="store_true", help="also report what the official ARA tools would refuse")
    add("--fix", action="store_true", help="mend the findings that need no judgement, and report the rest")
    add("--dry-run", action="store_true", help="with --fix: show the diff, and change nothing")
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="report only the findings that FILE lacks")
    baseline.add_argument("--write-baseline", metavar="FILE", help="accept today's findings into FILE")


def run(options: Namespace) -> int:
    from epistemic.audit.baseline import baseline_text, new_findings
    from epistemic.store.slice_notice import slice_notice

    if options.root is not None and not os.path.isdir(options.root):
        raise EpistemicError("usage", f"--root {options.root} is not a folder.", "Check the path.")
    if options.dry_run and (not options.fix or options.write_baseline is not None):
        raise EpistemicError("usage", "--dry-run goes with --fix, and not with --write-baseline.")
    known = None if options.baseline is None else Path(options.baseline).read_bytes()
    with open_store(options) as store:
        store.workspace.root = options.root
        found = store.check(official=options.official)
        with store.workspace.reading() as view:
            several, notice = len(view.aras) > 1, slice_notice(view)
        ignored, report = _codes(options.ignore, found), None
        if options.fix:
            if known is not None:  # a bad baseline is refused before anything is written
                new_findings([], known, options.baseline)
            report = store.fix(official=options.official, ignore=ignored, dry_run=options.dry_run)
            found = report.diagnostics
    shown = found = [finding for finding in found if finding.code not in ignored]
    if options.write_baseline is not None:
        _write(Path(options.write_baseline), baseline_text(found))
        shown = []
    elif known is not None:
        shown = new_findings(found, known, options.baseline)
    if options.json:
        reply = (report.to_json() if report else {}) | {"diagnostics": [f.to_json() for f in shown]}
        print_json(reply | {"notes": [notice]} if notice else reply)
    else:
        if report:
            _print_fixes(report)
        named = (f._replace(file=f"{f.ara}:{f.file}") if several else f for f in shown)
        print_diagnostics(named, sys.stdout)
        say(plain(_summary(shown, len(found) - len(shown), options.baseline or options.write_baseline)))
        if notice:
            say(plain(notice))
    failing = ("error", "warning") if options.strict else ("error",)
    return int(any(finding.severity in failing for finding in shown))


def _print_fixes(report: FixReport) -> None:
    print_diff(report.diff or "")
    verb = "fixed" if report.diff is None else "would fix"
    for fixed in report.fixed:
        say(plain(f"{fixed.file}:{fixed.line}: {verb} {fixed.code}: {fixed.message}"))
    if not report.fixed:
        say("Nothing can be fixed mechanically.")
    elif report.diff is not None:
        say("A dry run: nothing was written. These findings would remain:")


def _codes(given: list[str], found: list[Diagnostic]) -> set[str]:
    from epistemic.audit.check_codes import SEVERITIES

    codes = {code for listed in given for code in listed_words(listed.lower())}
    for code in sorted(codes - SEVERITIES.keys() - {finding.code for finding in found}):
        hint = did_you_mean(code, SEVERITIES, f"There are {', '.join(SEVERITIES)}.")
        raise EpistemicError("usage", f"no finding has the code {code}.", hint)
    return codes


def _write(path: Path, text: str) -> None:
    """Overwrites an earlier baseline, but refuses to overwrite any other file."""
    from epistemic.audit.baseline import new_findings

    if path.is_file() and (held := path.read_bytes()):
        try:
            new_findings([], held, str(path))
        except EpistemicError as error:
            error.hint = "It was left as it is. Give another name."
            raise
    write_text(path, text, overwrite=True)


def _summary(shown: list[Diagnostic], known: int, baseline: str | None) -> str:
    counts = Counter(finding.severity for finding in shown)
    parts = [counted(n, word) for word in ("error", "warning", "note") if (n := counts[word])]
    summary = ", ".join(parts) or f"No {'new ' * bool(baseline)}findings"
    return f"{summary}; {known:,} known in {baseline}." if baseline else f"{summary}."
