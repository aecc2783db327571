"""Change fields of a belief, with the before and after on record.

epistemic revise C01 status=testing --because N02
epistemic revise C01 "falsified_when=warmup > 0 but loss > 4" --signal user-directive

It needs the evidence (--because), or a --signal, such as user-directive for your own word.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.write_options import add_id_list, add_write_options, fields_from, run_operation


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a claim, or any other entry under logic/")
    parser.add_argument("changes", metavar="FIELD=TEXT", nargs="*", help="such as status=testing")
    parser.add_argument(
        "--set", metavar="FIELD=TEXT", action="append", default=[], help="the same, as an option"
    )
    parser.add_argument("--signal", help="what licenses it (default with --because: empirical-resolution)")
    add_id_list(parser, "--because", "what shows it")
    add_write_options(parser)


def run(options: Namespace) -> int:
    signal = options.signal or ("empirical-resolution" if options.because else None)
    changes = fields_from(options.changes + options.set)
    return run_operation(options, "revise", "id", "because", set=changes, signal=signal)
