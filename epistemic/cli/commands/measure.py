"""Compute figures from results, or see what a source holds. It needs no ARA.

epistemic measure mlflow.db
epistemic measure 'mean(acc) as m, count() as n where frac = 1 per model' results.csv
epistemic measure 'mean(acc) per model with 95% confidence' runs/ --format markdown
epistemic measure 'run, acc order by acc desc limit 5' mlruns

The expressions are those of `Falsified when`.
"""

import glob
import os
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from epistemic.cli.evidence_options import add_decimal_option, decimal_mark
from epistemic.cli.output import REFUSED, paint, print_answer, print_error, terminal_width
from epistemic.cli.progress import progress_line
from epistemic.export.answer_rendering import FORMATS
from epistemic.model.diagnostics import EpistemicError

if TYPE_CHECKING:
    from epistemic.model.answer import Answer


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "evidence",
        nargs="+",
        metavar="EVIDENCE",
        help="files, folders or -. Before them, in quotes, the expressions to compute",
    )
    parser.add_argument("--format", choices=FORMATS, default="table", help="how to print the rows")
    add_decimal_option(parser)


def run(options: Namespace) -> int:
    from epistemic.falsify.measurement import measure
    from epistemic.falsify.settings import Settings

    first, *rest = options.evidence
    if not rest and "(" in first and not _names_evidence(first):
        raise EpistemicError("usage", "no evidence is named.", "Give a file or folder after the expression.")
    text, evidence = (first, rest) if rest and not _names_evidence(first) else ("", options.evidence)
    try:
        answer = measure(text, evidence, Settings(decimal=decimal_mark(options), progress=progress_line))
    except EpistemicError as error:
        print_error(error, as_json=options.json, text=text)
        return REFUSED
    _print(answer, "json" if options.json else options.format)
    return REFUSED if any(each.severity == "error" for each in answer.diagnostics) else 0


def run_measure(line: str, format: str) -> None:
    """The REPL's `measure mean(acc) per model from "results.csv"`."""
    from epistemic.falsify.measurement import measure
    from epistemic.falsify.settings import Settings
    from epistemic.query.language.parser import parse_measure

    asked, evidence = parse_measure(line)
    if "-" in evidence:
        raise EpistemicError("usage", "the REPL is already reading standard input.", "Name a file.")
    _print(measure(asked, evidence, Settings(progress=progress_line)), format)


def _names_evidence(word: str) -> bool:
    path = os.path.expanduser(word.removeprefix("sqlite:///"))
    return word == "-" or os.path.exists(path) or ("*" in word and any(glob.iglob(path, recursive=True)))


def _print(answer: "Answer", format: str) -> None:
    from epistemic.falsify.measurement import rounded
    from epistemic.falsify.source_description import Description

    if format == "table" and isinstance(answer, Description):
        print_answer(answer, format, answer.as_text(terminal_width(), paint))
    else:
        print_answer(answer if format in ("json", "csv") else rounded(answer), format)
