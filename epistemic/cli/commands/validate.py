"""Test claims against tables of results, by each one's `Falsified when`.

epistemic validate new_runs.csv
epistemic validate new_runs.csv --record
epistemic validate runs/ --checks checks.yaml --junit verdicts.xml
epistemic validate new_runs.csv --html report.html
epistemic validate runs.jsonl --draft

Exits 1 if a claim is falsified (with --strict, also if one is left open), and 2 if a clause or a file is
unusable.
"""

import os
import shlex
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from epistemic.cli.ara_options import add_only_option, add_store_options, open_store
from epistemic.cli.evidence_options import add_decimal_option, decimal_mark
from epistemic.cli.output import paint, plain, print_first_diagnostics, print_json, say, terminal_width
from epistemic.cli.progress import progress_line
from epistemic.cli.write_options import print_receipt
from epistemic.export.ownership import make_folders, write_text
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.receipt import Receipt

if TYPE_CHECKING:
    from epistemic.api import Store
    from epistemic.falsify.verdicts import Report


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "evidence",
        nargs="*",
        metavar="EVIDENCE",
        help="files, folders or - (default: each claim's `Tested on`)",
    )
    add_store_options(parser)
    add("--checks", metavar="FILE", help="YAML with clauses to use in place of the entries' own")
    add_only_option(parser, "test")
    add("--record", action="store_true", help="keep the evidence, log the verdicts, and apply the rules")
    add("--accept", metavar="ID[=COLUMN]", help="give this entry the scope that is proposed, and record why")
    add(
        "--strict", action="store_true", help="also exit 1 if an entry is untested, inconclusive or undecided"
    )
    add("--dry-run", action="store_true", help="show what --record or --accept would change")
    add(
        "--draft",
        metavar="FILE",
        nargs="?",
        const="checks.yaml",
        help="write a checks file to fill in (checks.yaml)",
    )
    add("--junit", metavar="FILE", help="also write the verdicts as JUnit XML")
    add("--html", metavar="FILE", help="also write a report with plots, as one file to send")
    add_decimal_option(parser)
    add(
        "--all-columns",
        action="store_true",
        help="seek a narrower scope in every column of large evidence too",
    )


def run(options: Namespace) -> int:
    from epistemic.falsify.settings import Settings
    from epistemic.falsify.validation import validate

    if options.junit and os.path.isfile(options.junit) and not _is_xml(options.junit):
        hint = "--junit takes the name of the report to write, such as verdicts.xml."
        raise EpistemicError("exists", f"{options.junit} is not a report, and is left as it is.", hint)
    if options.html and os.path.lexists(options.html) and not _is_html_report(options.html):
        hint = "--html takes the name of the report to write, such as report.html."
        raise EpistemicError("exists", f"{options.html} is not a report, and is left as it is.", hint)
    if options.draft and (options.record or options.accept):
        raise EpistemicError(
            "usage", "--draft records nothing.", "Fill in the draft, then record with --checks."
        )
    if options.only and options.accept:
        raise EpistemicError("usage", "--accept runs the one entry that it names.", "Leave --only out.")
    given = {name: value for name, value in vars(options).items() if name in Settings._fields}
    with open_store(options) as store:
        settings = Settings(**given)._replace(decimal=decimal_mark(options), progress=progress_line)
        report = validate(store.workspace, options.evidence, settings._replace(plots=bool(options.html)))
        if options.html:
            _write_html(store, report, options.html)
    if options.junit:
        _write_junit(report, options.junit)
    if options.draft:
        return _write_draft(report, options.draft, options.json)
    print_report(report, options.json, _command(options), _repeated(options, "ara", "store", "name"))
    return report.exit_code


def _command(options: Namespace) -> str:
    """What runs the same clauses on the same evidence again."""
    words = ["epistemic", "validate", *options.evidence, *["--all-columns"] * options.all_columns]
    return shlex.join(words) + _repeated(options, "checks", "decimal")


def _repeated(options: Namespace, *names: str) -> str:
    """These options as they were given, except for a store's URL, which may hold a password."""
    given = {name: value for name in names if (value := getattr(options, name))}
    if "://" in given.get("store", ""):
        given["store"] = "URL"
    return "".join(f" --{name} {shlex.quote(value)}" for name, value in given.items())


def run_test(store: "Store", text: str, as_json: bool) -> int:
    """The REPL's `test C07 against "runs.jsonl"`, perhaps with clauses to try."""
    from epistemic.falsify.settings import Settings
    from epistemic.falsify.validation import validate
    from epistemic.query.language.parser import parse_test

    test = parse_test(text)
    if "-" in test.evidence:
        raise EpistemicError("usage", "the REPL is already reading standard input.", "Name a file.")
    clauses = {"holds_when": test.holds_when, "falsified_when": test.falsified_when}
    id = test.entry.text
    report = validate(store.workspace, test.evidence, Settings({id: clauses}, id, progress=progress_line))
    print_report(report, as_json)
    return report.exit_code


def print_report(report: "Report", as_json: bool, command: str | None = None, place: str = "") -> None:
    from epistemic.falsify.report_text import render_report

    if as_json:
        print_json(report.to_json())
        return
    say(render_report(report, width=terminal_width(), paint=paint, command=command, place=place))
    if report.recorded and report.recorded.diff:
        ids = report.recorded.nodes or [effect.id for effect in report.recorded.effects]
        print_receipt(Receipt(ids, [], report.recorded.diff), as_json=False)
    told = {(v.error.file, v.error.line, v.error.code) for v in report if v.error}
    untold = [d for d in report.diagnostics if (d.file, d.line, d.code) not in told]
    untold.sort(key=lambda diagnostic: ("error", "warning", "note").index(diagnostic.severity))
    print_first_diagnostics(untold)


def _write_draft(report: "Report", file: str, as_json: bool) -> int:
    from epistemic.falsify.checks_template import draft_checks

    for fault in (diagnostic for diagnostic in report.diagnostics if diagnostic.severity == "error"):
        raise EpistemicError(fault.code, fault.message, fault.hint, file=fault.file, line=fault.line)
    draft = draft_checks(report)
    if file != "-":
        try:
            write_text(file, draft)
        except FileExistsError:
            hint = (
                "Name the evidence first, and a new file or - last: epistemic validate EVIDENCE --draft FILE"
            )
            raise EpistemicError("exists", f"{file} is already there, and is left as it is.", hint) from None
    if as_json:
        print_json(report.to_json() | {"draft": draft})
    elif file == "-":
        say(plain(draft).rstrip("\n"))
    else:
        say(plain(f"Wrote {file}. Fill in its clauses, then validate with --checks {file}."))
    return 0


def _write_junit(report: "Report", file: str) -> None:
    from epistemic.falsify.junit_report import as_junit

    make_folders(os.path.dirname(file))
    write_text(file, as_junit(report), overwrite=True)


def _write_html(store: "Store", report: "Report", file: str) -> None:
    from epistemic.web.validation_page import validation_page

    with store.workspace.reading() as view:
        page, warnings = validation_page(view, report, file)
    report.diagnostics += warnings
    make_folders(os.path.dirname(file))
    write_text(file, page, overwrite=True)


def _is_html_report(file: str) -> bool:
    """An empty file counts, so that `mktemp` can name it."""
    if not os.path.isfile(file):
        return False
    with open(file, "rb") as data:
        start = data.read(200)
    return not start or b'content="epistemic validate"' in start


def _is_xml(file: str) -> bool:
    with open(file, "rb") as data:
        return data.read(1) in (b"", b"<")
