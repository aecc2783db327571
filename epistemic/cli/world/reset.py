"""Start another episode in a history's last run, write that to the history, and show the observation.

epistemic world reset history.jsonl --env gym:FrozenLake-v1

With --restart, or in a new history, it begins a new run. Go on with `world commit --resume`.
"""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from epistemic.cli.ara_options import add_store_options, open_store, store_location
from epistemic.cli.world import _arguments as arguments
from epistemic.cli.world import _display as display
from epistemic.model.diagnostics import Diagnostic, EpistemicError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "history", metavar="HISTORY", help="the reset is added to it. It is made if it is new"
    )
    display.add_png_option(parser)
    arguments.add_environment_options(parser)
    arguments.add_run_options(parser)
    add_store_options(parser)


def run(options: Namespace) -> int:
    from epistemic.world.observation_image import as_png

    with ExitStack() as stack:
        try:  # a history inside an ARA is written through that ARA, and any other needs none
            store = stack.enter_context(open_store(options))
        except EpistemicError as error:
            if error.code != "no-ara" or options.ara or store_location(options):
                raise
            store = None
        game = stack.enter_context(arguments.playthrough_of(options, store, resume=not options.restart))
        if options.png:
            as_png(game.observation)  # what can't be drawn is refused before anything is written
        if not game.has_begun:
            game.write_opening()
        elif game.is_at_level_start:
            message, hint = "this is the start already, so nothing was reset.", "--restart begins a new run."
            game.warnings.append(Diagnostic("nothing-to-reset", message, severity="note", hint=hint))
        else:
            game.reset()
    display.report_observation(game.observation, options, diagnostics=game.warnings)
    return 0
