"""Stage an interpretation, until closure.

epistemic observe "Warmup seems to prevent the divergence." --bound-to N02

It prints the observation's id. `epistemic crystallize` later makes a claim of it.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.write_options import add_id_list, add_write_options, run_operation


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("content", metavar="TEXT", help="what seems to be so, in quotes")
    parser.add_argument("--context", metavar="TEXT", help="what was being done when it was noticed")
    parser.add_argument("--potential-type", metavar="KIND", help="what it may become, such as claim")
    add_id_list(parser, "--bound-to", "the nodes that it arose from")
    add_write_options(parser)


def run(options: Namespace) -> int:
    return run_operation(options, "observe", "content", "context", "potential_type", "bound_to")
