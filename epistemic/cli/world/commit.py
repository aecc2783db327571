"""Send a plan to a real environment, an action at a time, and stop at the first surprise.

epistemic world commit theory.py history.jsonl --env gym:FrozenLake-v1 --plan 1,1,2 --reason "…"

With no --plan, the program plans the actions: under chance, again after each one.
Exits 1 on a surprise, which is staged in the ARA as an observation.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import listed_words, open_store
from epistemic.cli.output import say
from epistemic.cli.world import _arguments as arguments
from epistemic.cli.world import _display as display


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("program", nargs="?", metavar="PROGRAM", help="it predicts each step. A probe may do without")
    add("history", metavar="HISTORY", help="each transition is added to it. It is made if it is new")
    add("--plan", metavar="A,B", help="the actions, between commas or as a JSON list (default: plan them)")
    add("--max-actions", type=int, metavar="N", help="send no more than this (with no --plan: 500)")
    add("--reason", required=True, metavar="TEXT", help="why these actions are taken")
    add("--tests", metavar="IDS", help="the claims that they put at risk")
    add("--probe", action="store_true", help="an experiment: send it even if the program fails its backtest")
    arguments.add_run_options(parser)
    display.add_png_option(parser)
    arguments.add_environment_options(parser)
    arguments.add_program_options(parser, searches=True)


def run(options: Namespace) -> int:
    from epistemic.world.observation_image import as_png
    from epistemic.world.observation_text import changes_text
    from epistemic.world.run_restarts import refuse_plan_for_last_run

    program = arguments.program_at(options.program, options) if options.program else None
    plan, limits = arguments.actions_of("--plan", options.plan), arguments.limits_of(options)
    with (
        open_store(options) as store,
        arguments.playthrough_of(options, store, resume=options.resume) as game,
    ):
        before, seen_before = game.observation, game.has_begun
        if options.png:
            as_png(before)  # what can't be drawn is refused before any action is sent
        if not (options.resume or options.restart):
            refuse_plan_for_last_run(game.history, before, program, plan, limits)
        with display.showing_progress(limits):
            commit = game.commit(
                program,
                plan,
                reason=options.reason,
                tests=listed_words(options.tests),
                probe=options.probe,
                limits=limits,
                max_actions=options.max_actions,
            )
    display.report(commit, options, commit.recorded)
    if not options.json:
        now = commit.observation
        whole = commit.won or not seen_before
        say(f"Observation: {display.draw(now) if whole else changes_text(before, now, display.draw)}")
    display.save_png(commit.observation, options)
    return 1 if commit.surprise else 0
