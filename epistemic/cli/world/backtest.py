"""Replay a history through a program, and show the first mismatch.

Exits 1 if the program gets any transition wrong.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import open_store
from epistemic.cli.world import _arguments as arguments
from epistemic.cli.world import _display as display


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("program", metavar="PROGRAM", help="a Python file, here or under the ARA's src/")
    parser.add_argument("history", metavar="HISTORY", help="JSON Lines of transitions, or an ARC recording")
    arguments.add_program_options(parser)
    arguments.add_record_options(
        parser, "make it evidence for or against the claims that the program encodes"
    )


def run(options: Namespace) -> int:
    from epistemic.world.backtesting import backtest

    encodes, recorded = arguments.encoded_ids(options), None
    program = arguments.program_at(options.program, options)
    history = arguments.history_at(options.history, options)
    result = backtest(program, history, limits=arguments.limits_of(options))
    if options.record:
        from epistemic.world.result_recording import credit_warnings, record_backtest

        with open_store(options) as store:
            recorded = record_backtest(store, result, encodes=encodes)
            result = result._replace(diagnostics=[*result.diagnostics, *credit_warnings(store, result)])
    display.report(result, options, recorded)
    return 0 if result.passed else 1
