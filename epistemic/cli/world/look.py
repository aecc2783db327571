"""Show an observation: where a history ends, one of its lines, or how an environment starts.

epistemic world look history.jsonl --png now.png
epistemic world look --env gym:FrozenLake-v1

It writes nothing to the history, and needs no ARA.
"""

import os
from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import add_store_options
from epistemic.cli.output import print_json, say
from epistemic.cli.world import _arguments as arguments
from epistemic.cli.world import _display as display
from epistemic.model.diagnostics import EpistemicError


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("history", nargs="?", metavar="HISTORY", help="JSON Lines of transitions, or an ARC recording")
    add("--line", type=int, metavar="N", help="show this transition, with the frames of its animation")
    display.add_png_option(parser)
    arguments.add_environment_options(parser, required=False)
    arguments.add_run_options(parser)
    add_store_options(parser)


def run(options: Namespace) -> int:
    from epistemic.world.planning import end_of

    if not (options.history or options.env) or (options.line is not None and not options.history):
        raise EpistemicError("usage", "there is nothing to look at.", "Name a history, or give --env.")
    if options.line is not None:
        _show_transition(options)
    elif options.env and (options.resume or options.restart or not _has_rows(options.history)):
        _show_environment(options)
    else:
        end = end_of(arguments.history_at(options.history, options))
        display.report_observation(end.observation, options, over=end.over)
    return 0


def _has_rows(history: str | None) -> bool:
    return history is not None and os.path.exists(history) and os.path.getsize(history) > 0


def _show_environment(options: Namespace) -> None:
    options.history = options.history or os.devnull
    with arguments.playthrough_of(options, None, resume=options.resume) as game:
        display.report_observation(game.observation, options, over=game.over, diagnostics=game.warnings)


def _show_transition(options: Namespace) -> None:
    from epistemic.world.observation_text import transition_text

    row = arguments.history_at(options.history, options).transition_at(options.line)
    display.save_png(row.after, options)
    if options.json:
        keys = ("line", "before", "action", "frames", "after", "won", "over", "reward")
        print_json({key: getattr(row, key) for key in keys})
    else:
        say(transition_text(row, display.draw))
