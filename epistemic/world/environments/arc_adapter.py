"""Adapts a game of the ARC toolkit to the Environment protocol."""

import logging
import os
from typing import Any

from epistemic.model.diagnostics import EpistemicError
from epistemic.world.environments.protocol import Step
from epistemic.world.program import Json


class ArcEnvironment:
    """Wraps what `Arcade.make` gives. Observations and actions are as in a backtest of a recording."""

    def __init__(self, game: Any, seed: int | None = None) -> None:
        """`seed` is the one that the game was made with, for the history to record."""
        self.game, self._seed = game, seed
        self._untouched = True
        self.restarted = False
        """Whether the last reset restarted the whole game, and not only the level."""

    @property
    def epistemic_identity(self) -> dict[str, Json]:
        seed = {} if self._seed is None else {"seed": self._seed}
        return {"name": f"arc:{self.game.info.game_id}", "baselines": self.baselines, **seed}

    @property
    def baselines(self) -> list[int]:
        return list(self.game.info.baseline_actions or [])

    def reset(self) -> Json:
        # The toolkit has reset the game in making it, and its scorecard would count another as a play.
        opening = self.game.observation_space if self._untouched else None
        self._untouched = False
        now = _checked(opening or self.game.reset())
        self.restarted = bool(now.full_reset)
        return now.frame[-1]

    def step(self, action: Json) -> Step:
        from arcengine import GameAction

        data = dict(action) if isinstance(action, dict) else {"id": action}
        name = str(data.pop("id", ""))
        offered = [each.name for each in self.game.action_space]
        if name not in offered:
            raise ValueError(f"the game has no action {action!r}, only {', '.join(offered)}")
        GameAction[name].validate_data(data)
        self._untouched = False
        levels_before = self.game.observation_space.levels_completed
        now = _checked(self.game.step(GameAction[name], data))
        won = now.levels_completed > levels_before
        info = {"state": now.state.name, "levels_completed": now.levels_completed, "actions": offered}
        over = now.state.name in ("WIN", "GAME_OVER")
        return Step(now.frame[-1], won, over, new_level=won, info=info, frames=list(now.frame[:-1]))


def open_game(folder: str, seed: int, recordings: str | None) -> ArcEnvironment:
    """The one game under this folder, played offline."""
    from arc_agi import Arcade, OperationMode

    # This setting, which the toolkit also reads from ./.env, outranks the mode that we ask for.
    if os.environ.get("OPERATION_MODE", "").strip().lower() == "competition":
        message = "OPERATION_MODE=competition would take the toolkit online."
        raise EpistemicError("not-offline", message, "Unset it, in the environment and in .env.")
    arcade = Arcade(
        operation_mode=OperationMode.OFFLINE,
        environments_dir=os.path.abspath(folder),
        recordings_dir=os.path.abspath(recordings or "."),
        logger=logging.getLogger(__name__),  # its own writes to stdout
    )
    games = sorted(game.game_id for game in arcade.get_environments())
    if len(games) != 1:
        hint = "Name the folder that holds one game's metadata.json."
        raise EpistemicError("which-game", f"{folder} holds {', '.join(games) or 'no game'}.", hint)
    game = arcade.make(games[0], seed=seed, save_recording=recordings is not None)
    _checked(game and game.observation_space)
    return ArcEnvironment(game, seed)


def _checked(frames: Any) -> Any:
    if frames is None:
        raise RuntimeError("the game failed, as the toolkit's log tells")
    if not frames.frame:
        raise RuntimeError("the game is over, and needs a reset")
    return frames
