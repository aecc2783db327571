"""What `world play` and `mcp --world` share: the person's choice of environment, budget and limits."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from epistemic.cli.output import print_diagnostics
from epistemic.cli.world import _arguments as arguments
from epistemic.model.diagnostics import EpistemicError
from epistemic.world.program import Limits

if TYPE_CHECKING:
    from epistemic.agent.play_session import Player
    from epistemic.api import Store


def add_player_options(parser: ArgumentParser, *, required: bool = True) -> None:
    """There is no --trusted: a model's program never runs natively."""
    arguments.add_environment_options(parser, required=required)
    add = parser.add_argument
    add("--task", default="", metavar="TEXT", help="what the player is told: the goal, and the actions")
    arguments.add_run_options(parser)
    add("--max-actions", type=int, default=500, metavar="N", help="of the whole history (%(default)s)")
    arguments.add_limit_options(parser, Limits(seconds=30), searches=True)


def check_positive(options: Namespace, *names: str) -> None:
    for name in names:
        if getattr(options, name) < 1:
            raise EpistemicError("usage", f"--{name.replace('_', '-')} must be at least 1.")


@contextmanager
def open_player(store: "Store", options: Namespace) -> Iterator["Player"]:
    from epistemic.agent.play_session import Player

    check_positive(options, "max_actions")
    limits = arguments.limits_of(options)
    limits.check()
    _refuse_writable_environment(store, options.env)
    with arguments.playthrough_of(options, store, resume=options.resume) as game:
        print_diagnostics(game.warnings)
        yield Player(store, game, task=options.task, max_actions=options.max_actions, limits=limits)


def _refuse_writable_environment(store: "Store", environment: str) -> None:
    """Refuses an environment whose code the player could overwrite, since that code runs natively."""
    kind, _, rest = environment.partition(":")
    folder = store.workspace.folder
    if kind == "gym" or folder is None:
        return
    from pathlib import Path

    code = Path(rest).resolve() if kind == "arc" else Path(environment.rpartition(":")[0]).resolve().parent
    writable = [Path(folder, name).resolve() for name in ("src", "evidence")]
    # The toolkit looks for games all the way down.
    searched = kind == "arc" and writable[0].is_relative_to(code)
    if searched or any(map(code.is_relative_to, writable)):
        message = "the environment's code would be within reach of the player, who writes to the ARA."
        raise EpistemicError("environment-in-ara", message, "Keep it in a folder of its own, beside the ARA.")
