"""Find the cheapest experiment that tells rival programs apart.

Exits 1 if there is none, or if a limit ends the search.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.world import _arguments as arguments
from epistemic.cli.world import _display as display


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("programs", nargs="+", metavar="PROGRAM", help="two or more")
    arguments.add_search_options(parser)


def run(options: Namespace) -> int:
    from epistemic.world.planning import distinguish

    programs = [arguments.program_at(path, options) for path in options.programs]
    start, limits = arguments.start_of(options), arguments.limits_of(options)
    actions = arguments.actions_of("--actions", options.actions)
    with display.showing_progress(limits):
        result = distinguish(programs, start, actions=actions, limits=limits)
    display.report(result, options)
    return 0 if result.outcome == "found" else 1
