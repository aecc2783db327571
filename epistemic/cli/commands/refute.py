"""Refute a belief, and keep it on file as a dead end.

epistemic refute C01 --because N03 --lesson "Warmup only delays it."

One event does not demote a supported claim: it becomes contested, unless --signal is user-directive.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.write_options import add_id_list, add_write_options, run_operation
from epistemic.model.kinds import Trait, kinds_with
from epistemic.model.text import joined_with


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help=f"a {joined_with(kinds_with(Trait.GRADED), 'or')}")
    add_id_list(parser, "--because", "the experiment that shows it")
    parser.add_argument("--lesson", metavar="TEXT", help="what the dead end teaches")
    parser.add_argument("--signal", help="what licenses it (default: empirical-resolution)")
    add_write_options(parser)


def run(options: Namespace) -> int:
    return run_operation(options, "refute", "id", "because", "lesson", "signal")
