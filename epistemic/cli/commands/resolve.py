"""Settle a contradiction, on more evidence or on a person's word.

epistemic resolve C01 --because N05 --status refuted
epistemic resolve C01 --signal user-directive --reason "That run was misconfigured."
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.write_options import (
    add_field_option,
    add_id_list,
    add_write_options,
    fields_from,
    run_operation,
)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the contested belief, or the node that records it")
    add_id_list(parser, "--because", "the second piece of evidence")
    parser.add_argument("--status", help="what the belief becomes (default: it stands)")
    parser.add_argument("--reason", metavar="TEXT", help="why, for the record")
    parser.add_argument("--signal", help="user-directive for a person's word (default: empirical-resolution)")
    add_field_option(parser)
    add_write_options(parser)


def run(options: Namespace) -> int:
    names = ("id", "because", "status", "reason", "signal")
    return run_operation(options, "resolve", *names, set=fields_from(options.set))
