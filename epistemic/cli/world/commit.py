"""Send a plan to a real environment, an action at a time, and stop at the first surprise.

epistemic world commit theory.py history.jsonl --env gym:FrozenLake-v1 --plan 1,1,2 --reason "…"

Exits 1 on a surprise, which is staged in the ARA as an observation.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import open_store
from epistemic.cli.world import _arguments as arguments


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("program", nargs="?", metavar="PROGRAM", help="it predicts each step. A probe may do without")
    add("history", metavar="HISTORY", help="each transition is added to it. It is made if it is new")
    add("--plan", required=True, metavar="A,B", help="the actions, between commas or as a JSON list")
    add("--reason", required=True, metavar="TEXT", help="why these actions are taken")
    add("--tests", metavar="IDS", help="the claims that they put at risk")
    add("--probe", action="store_true", help="an experiment: send it even if the program fails its backtest")
    add("--resume", action="store_true", help="first replay the history's last run, to go on from its end")
    arguments.add_environment_options(parser)
    arguments.add_program_options(parser)


def run(options: Namespace) -> int:
    from epistemic.world.playthrough import Playthrough

    program = options.program and arguments.program_at(options.program, options)
    plan = arguments.actions_of("--plan", options.plan) or []
    with (
        open_store(options) as store,
        Playthrough(arguments.environment_of(options), options.history, store, resume=options.resume) as game,
    ):
        commit = game.commit(
            program or None,
            plan,
            reason=options.reason,
            tests=arguments.ids_of(options.tests),
            probe=options.probe,
            limits=arguments.limits_of(options),
        )
    arguments.report(commit, options, commit.recorded)
    return 1 if commit.surprise else 0
