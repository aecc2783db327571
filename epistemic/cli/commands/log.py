"""Add a fact of the journey to the exploration tree.

epistemic log question "Does warmup matter?"
epistemic log experiment "No warmup" --result "It diverged at step 300." --parent N01

It prints the new node's id. What you make of a fact is for `epistemic observe`.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.write_options import (
    add_field_option,
    add_id_list,
    add_write_options,
    fields_from,
    run_operation,
)
from epistemic.model.kinds import NODE_TYPES

_TEXTS = {
    "description": "of a question",
    "result": "of an experiment",
    "choice": "of a decision",
    "hypothesis": "of a dead end: what was hoped",
    "failure_mode": "of a dead end: how it failed",
    "lesson": "of a dead end: what it taught",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("type", metavar="TYPE", help=", ".join(NODE_TYPES))
    parser.add_argument("title", metavar="TITLE", help="one line, in quotes")
    for name, help in _TEXTS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", metavar="TEXT", help=help)
    parser.add_argument("--evidence", metavar="PLACE", action="append", help="a file or id that shows it")
    parser.add_argument("--parent", metavar="ID", help="the node that it falls under")
    add_id_list(parser, "--depends-on", "what it builds on")
    add_field_option(parser)
    add_write_options(parser)


def run(options: Namespace) -> int:
    names = ("type", "title", *_TEXTS, "evidence", "parent", "depends_on")
    return run_operation(options, "log", *names, fields=fields_from(options.set))
