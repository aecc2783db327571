"""Find a shortest plan in a program, or prove that there is none.

Exits 1 if the goal is unreachable, or if a limit ends the search.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import open_store
from epistemic.cli.world import _arguments as arguments


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("program", metavar="PROGRAM", help="a Python file, here or under the ARA's src/")
    arguments.add_search_options(parser)
    arguments.add_record_options(parser, "keep a plan as a recipe, and an impossibility as a dead end")
    parser.add_argument("--title", help="with --record: the title of the recipe or dead end")


def run(options: Namespace) -> int:
    from epistemic.world.planning import plan

    encodes, recorded = arguments.encoded_ids(options), None
    result = plan(
        arguments.program_at(options.program, options),
        arguments.start_of(options),
        actions=arguments.actions_of("--actions", options.actions),
        limits=arguments.limits_of(options),
    )
    if options.record:
        from epistemic.world.result_recording import record_plan

        with open_store(options) as store:
            recorded = record_plan(store, result, encodes=encodes, title=options.title)
    arguments.report(result, options, recorded)
    return 0 if result.outcome == "found" else 1
