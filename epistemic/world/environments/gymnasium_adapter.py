"""Adapts a Gymnasium environment to the Environment protocol."""

from collections.abc import Callable
from typing import Any

from epistemic.model.text import one_line
from epistemic.world.environments.identity import json_options
from epistemic.world.environments.protocol import Step
from epistemic.world.environments.win_condition import parse_win_condition
from epistemic.world.program import Json


class GymnasiumEnvironment:
    """Every episode starts from the same seed, so that a history can be replayed.

    `win` says which steps win: a condition such as "terminated and reward > 0", or a function of a dict
    with the same names.
    """

    def __init__(
        self, env: Any, seed: int = 0, win: str | Callable[[dict[str, Any]], bool] | None = None
    ) -> None:
        self.env, self.seed, self._win = env, seed, win
        self._is_win = parse_win_condition(win) if isinstance(win, str) else win
        self._total_reward = 0.0

    @property
    def epistemic_identity(self) -> dict[str, Json]:
        spec = getattr(self.env, "spec", None)
        options = {key: value for key, value in (spec.kwargs if spec else {}).items() if key != "render_mode"}
        name = spec.id if spec else type(getattr(self.env, "unwrapped", self.env)).__name__
        win = one_line(self._win) if isinstance(self._win, str) else None
        return {"name": f"gym:{name}", "seed": self.seed, "options": json_options(options), "win": win}

    def reset(self) -> Json:
        self._total_reward = 0.0
        return self.env.reset(seed=self.seed)[0]

    def step(self, action: Json) -> Step:
        member = _as_space_member(self.env.action_space, action)
        observation, reward, terminated, truncated, info = self.env.step(member)
        self._total_reward += float(reward)
        details = {"reward": float(reward), "terminated": bool(terminated), "truncated": bool(truncated)}
        won: bool | None
        if self._is_win:
            others = {"observation": observation, "total_reward": self._total_reward, "info": info}
            won = bool(self._is_win(details | others))
        elif "is_success" in info:  # Gymnasium has no notion of winning, but these two ways are common
            won = bool(info["is_success"])
        else:
            won = True if terminated and reward > 0 else None
        return Step(
            observation,
            won,
            over=bool(terminated or truncated),
            info=details,
            reward=float(reward),
            truncated=bool(truncated and not terminated),
        )

    def close(self) -> None:
        self.env.close()


def _as_space_member(space: Any, action: Json) -> Any:
    import numpy
    from gymnasium import spaces

    def converted(space: Any, action: Json) -> Any:
        if isinstance(space, spaces.Dict):
            return {key: converted(space[key], value) for key, value in action.items()}
        if isinstance(space, spaces.Tuple):
            return tuple(converted(*pair) for pair in zip(space, action, strict=True))
        if isinstance(space, spaces.Box | spaces.MultiDiscrete | spaces.MultiBinary):
            return numpy.asarray(action, dtype=space.dtype)
        return action

    if not space.contains(member := converted(space, action)):
        raise ValueError(f"{action!r} is not in its action space, {space}")
    return member
