"""Find a shortest plan in a program, or prove that there is none.

Exits 1 if the goal is unreachable, or if a limit ends the search.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import listed_words, open_store
from epistemic.cli.world import _arguments as arguments
from epistemic.cli.world import _display as display


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("program", metavar="PROGRAM", help="a Python file, here or under the ARA's src/")
    arguments.add_search_options(parser)
    on_the_way = "go by way of a state for which this function of the program is true. It may be repeated"
    parser.add_argument("--goal", action="append", metavar="FUNCTION", help=on_the_way)
    arguments.add_record_options(parser, "keep a plan as a recipe, and an impossibility as a dead end")
    parser.add_argument("--title", help="with --record: the title of the recipe or dead end")


def run(options: Namespace) -> int:
    from epistemic.world.planning import plan

    encodes, recorded = arguments.encoded_ids(options), None
    program = arguments.program_at(options.program, options)
    start, limits = arguments.start_of(options), arguments.limits_of(options)
    actions = arguments.actions_of("--actions", options.actions)
    goals = listed_words(",".join(options.goal or ()))
    with display.showing_progress(limits):
        result = plan(program, start, actions=actions, goals=goals, limits=limits)
    if options.record:
        from epistemic.world.result_recording import record_plan

        with open_store(options) as store:
            recorded = record_plan(store, result, encodes=encodes, title=options.title)
    display.report(result, options, recorded)
    return 0 if result.outcome == "found" else 1
