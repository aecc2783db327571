"""Bring in another copy of this ARA, such as a git branch's.

epistemic merge theirs --base base
epistemic merge --git other-branch

Entries are merged field by field. Incoming ids that are taken get new numbers, and references follow.
A conflict keeps both sides and exits 1.
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import plain, print_diagnostics, print_json, say
from epistemic.model.text import counted, some_of

if TYPE_CHECKING:
    from epistemic.merge.merge_report import MergeReport

_MOST_LISTED = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("other", metavar="OTHER", nargs="?", help="the other copy: a folder or .zip")
    parser.add_argument("--base", metavar="DIR", help="the version that both copies came from")
    parser.add_argument("--git", metavar="REF", help="the branch to bring in or, beside OTHER, the base")
    add_settling_options(parser, "ours", "theirs")
    add_store_options(parser)


def run(options: Namespace) -> int:
    with open_store(options) as store:
        report = store.merge(
            options.other,
            base=options.base,
            git=options.git,
            keep=sides_to_keep(options),
            dry_run=options.dry_run,
        )
    return print_report(report, options)


def add_settling_options(parser: ArgumentParser, ours: str, theirs: str) -> None:
    help = f"settle all conflicts ({ours} or {theirs}) or some (C07={theirs}, C07.conditions={ours})"
    parser.add_argument("--keep", metavar="SIDE", action="append", default=[], help=help)
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")


def sides_to_keep(options: Namespace) -> dict[str, str]:
    return {name: side for name, _, side in (choice.rpartition("=") for choice in options.keep)}


def print_report(report: "MergeReport", options: Namespace) -> int:
    if options.json:
        print_json(report.to_json())
        return int(bool(report.conflicts))
    for line in report.diff.splitlines():
        say(plain(line))
    print_diagnostics(report.diagnostics)
    if report.renumbered and report.changed:
        arrows = [f"{old} → {new}" for old, new in report.renumbered.items()]
        say(plain(f"Renumbered: {some_of(arrows, _MOST_LISTED)}"))
    if report.changed:
        verb = "Would change" if options.dry_run else "Changed"
        say(plain(f"{verb}: {some_of(report.changed, _MOST_LISTED)}"))
    else:
        say("Nothing was changed." if report.conflicts else "Already up to date.")
    if count := len(report.conflicts):
        say(f"{counted(count, 'conflict')} to settle. Both sides are kept.")
    return int(bool(report.conflicts))
